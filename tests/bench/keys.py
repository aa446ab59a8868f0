"""How soon `pmcd top` answers a key with 10,000 targets. These figures are wall-clock time."""

import time
from argparse import Namespace

from figures import Report, progress
from harness import PMCD
from stand_in import StandIn, of_cgroups, random_cgroups
from terminal import Pty

TARGETS = 10_000
GAP = 0.04  # Seconds between keys, so that they fall into every phase of a poll.
DOWN, PAGE_DOWN, END, HOME = b"\x1bOB", b"\x1b[6~", b"\x1bOF", b"\x1bOH"
# Each changes the screen: it moves, sorts by figures and by names, searches, and opens a target.
KEYS = [DOWN, PAGE_DOWN, END, HOME, b"r", b">", b">", b"<", b"<", b"<", b"r", b">"]
KEYS += [b"/", b"7", b"7", b"\x7f", b"\x7f", b"\r", b"\r", b"\r", b"?", b"?"]


def answer_time(terminal: Pty, key: bytes) -> float:
    time.sleep(GAP)
    terminal.read()
    start = time.perf_counter()
    terminal.type(key)
    if not terminal.read(timeout=10):
        raise AssertionError(f"{key!r} changed nothing on the screen")
    return 1000 * (time.perf_counter() - start)


def bench_keys(report: Report, options: Namespace) -> None:
    progress(f"keys in top, with {TARGETS:,} targets")
    with StandIn(of_cgroups(random_cgroups(TARGETS))) as host:
        with Pty([PMCD, "top", "-I", "1s", host.url]) as terminal:
            terminal.wait_for(b"throttled")
            terminal.wait(lambda: host.scrapes > 2, "frames with rates")
            rounds = [[answer_time(terminal, key) for key in 3 * KEYS] for _ in range(options.rounds)]
    report.add(f"Slowest key in top with {TARGETS:,} targets, ms", [max(times) for times in rounds], 100)
