"""Drives workload.c, whose head lists the steps."""

import os
import subprocess
from typing import Optional, Sequence

from .paths import WORKLOAD
from .process import DEADLINE, Argument, Background


class Workload(Background):
    """A process that does nothing between steps. `name` becomes its comm."""

    def __init__(self, name: Optional[str] = None, prefix: Sequence[Argument] = ()) -> None:
        super().__init__([*prefix, WORKLOAD], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._name = name

    def wait_ready(self) -> None:
        self.step(f"name {self._name}" if self._name else "faults 0")

    def step(self, line: str) -> int:
        """Returns the step's answer once it is done."""
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(os.fsencode(line) + b"\n")
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        if not answer:
            raise AssertionError(f"the workload ended at {line!r}: {self.log}")
        return int(answer)

    def faults(self, count: int, tid: Optional[int] = None) -> None:
        self.step(f"in {tid} faults {count}" if tid else f"faults {count}")

    def thread(self, name: str) -> int:
        """Starts a thread and returns its id."""
        return self.step(f"thread {name}")

    def exit(self) -> None:
        self.process.communicate(timeout=DEADLINE)
