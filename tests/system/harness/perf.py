"""`perf stat`, as a second opinion."""

import os
import subprocess
import unittest
from contextlib import contextmanager
from typing import Iterator

from .process import DEADLINE

BASE_UNITS = {"msec": 1e-3, "ns": 1e-9, "KiB": 2**10, "MiB": 2**20}


def perf_total(csv: str) -> float:
    """The sum of the counts that `perf stat -x ';'` printed, in pmcd's units."""
    rows = [line.split(";") for line in csv.splitlines() if line[:1].isdigit() and ";" in line]
    if not rows:
        raise unittest.SkipTest(f"perf counted nothing: {csv}")
    return sum(float(row[0]) * BASE_UNITS.get(row[1], 1) for row in rows)


def perf_knows(event: str) -> bool:
    trial = ["perf", "stat", "-x", ";", "-a", "-e", event, "true"]
    result = subprocess.run(trial, capture_output=True, text=True, check=False)
    return result.returncode == 0 and "<not supported>" not in result.stderr


class PerfStat:
    """Counts one event on a target, such as `-a` or `-p PID`, within `with stat.counting()`."""

    def __init__(self, event: str, *target: str) -> None:
        self._arguments = ["-e", event, *target]
        self.total = 0.0

    @contextmanager
    def counting(self) -> Iterator[None]:
        # perf starts cat once it counts, and stops when cat does.
        with subprocess.Popen(
            ["perf", "stat", "-x", ";", *self._arguments, "--", "cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, "LC_ALL": "C"},
        ) as perf:
            assert perf.stdin and perf.stdout
            print(file=perf.stdin, flush=True)
            perf.stdout.readline()
            yield
            self.total = perf_total(perf.communicate(timeout=DEADLINE)[1])
