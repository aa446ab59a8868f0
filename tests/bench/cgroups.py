#!/usr/bin/env python3
"""What each cgroup back end adds to a switch between cgroups, and what a reading of all takes.

Needs root, pmcd and tests/bench/cgroups-load. All times are CPU time. Each round measures every
case in turn, and a figure is the median of the rounds, with the least and the most. Within a run,
the time of a switch is that of the least disturbed batch.
"""

import argparse
import contextlib
import os
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from harness import BUILDDIR, Cgroup, Daemon

LOAD = BUILDDIR / "tests/bench/cgroups-load"
EVENTS = "cpu-clock, page-faults, context-switches, cpu-migrations"
BACKENDS = ("kernel", "bpf")
WATCHED = (0, 10, 500, 1000)
INTERVAL_MS = 100
A_WHILE = 4  # Seconds.
SWITCH_TARGET = 0.6
READING_TARGET = 0.2


class Sample(NamedTuple):
    """The daemon's microseconds for one periodic sample."""

    reading: float
    discovery: float


def serve(backend: str, glob: str, watched: int, interval: str, events: str) -> Daemon:
    group = f"name: g, scope: cgroup, backend: {backend}, cgroups: ['{glob}'], events: [{events}]"
    limit = f"max_targets: {max(watched, 1)}"
    return Daemon(f"interval: {interval}\ngroups: [{{{group}, {limit}, required: true}}]")


def wait_for_targets(daemon: Daemon, count: int) -> None:
    daemon.scrape_until(lambda now: now.value("pmcd_targets") == count, f"{count} targets")


@contextlib.contextmanager
def ping_pong(cgroups: Sequence[Cgroup], trips: int) -> Iterator[Callable[[], float]]:
    """Gives a way to time a switch, in ns. One pair plays throughout, as no two are alike."""
    command = [str(LOAD), "pingpong", str(trips), *(str(c.directory) for c in cgroups[:2])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as load:

        def time_a_switch() -> float:
            assert load.stdin and load.stdout
            os.write(load.stdin.fileno(), b"\n")
            return float(load.stdout.readline())

        yield time_a_switch


def least_in_a_while(measure: Callable[[], float]) -> float:
    """Outlasts a shared machine's slow spells, and the second that Linux leaves its hooks in."""
    until = time.monotonic() + A_WHILE
    least = measure()
    while time.monotonic() < until:
        least = min(least, measure())
    return least


def thread_nanoseconds(pid: int) -> tuple[int, int]:
    """Of the loop, which reads, and of the workers, which look for cgroups."""
    used = {
        int(task.name): int((task / "schedstat").read_text("ascii").split()[0])
        for task in Path(f"/proc/{pid}/task").iterdir()
    }
    return used[pid], sum(used.values()) - used[pid]


def time_samples(daemon: Daemon, seconds: float) -> Sample:
    first = daemon.scrape().value("pmcd_samples_total")
    before = thread_nanoseconds(daemon.pid)
    time.sleep(seconds)
    after = thread_nanoseconds(daemon.pid)
    samples = daemon.scrape().value("pmcd_samples_total") - first
    return Sample(*((new - old) / samples / 1000 for old, new in zip(before, after)))


def spread(values: Sequence[float], digits: int = 0) -> str:
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def judge(what: str, bpf: Sequence[float], kernel: Sequence[float], target: float) -> bool:
    ratios = [ours / theirs for ours, theirs in zip(bpf, kernel)]
    met = statistics.median(ratios) <= target
    print(f"\n{what}, bpf/kernel: {spread(ratios, 2)}; target {target}: {'met' if met else 'MISSED'}")
    return met


def bench_switches(top: Cgroup, cgroups: Sequence[Cgroup], options: argparse.Namespace) -> bool:
    bare: list[float] = []
    added: dict[tuple[int, str], list[float]] = {(n, b): [] for n in WATCHED for b in BACKENDS}
    with ping_pong(cgroups, options.trips) as time_a_switch:
        for _ in range(options.rounds):
            bare.append(least_in_a_while(time_a_switch))
            for (watched, backend), times in added.items():
                glob = f"{top.path}/{'*' if watched else 'none'}"
                with serve(backend, glob, watched, "1h", options.events) as daemon:
                    wait_for_targets(daemon, watched)
                    times.append(least_in_a_while(time_a_switch))
        bare.append(least_in_a_while(time_a_switch))
    for times in added.values():
        times[:] = [during - min(around) for during, *around in zip(times, bare, bare[1:])]

    print(f"A switch between two cgroups without pmcd: {spread(bare)} ns\n")
    print("| Watched cgroups | kernel adds, ns | bpf adds, ns |\n|---|---|---|")
    for watched in WATCHED:
        print(f"| {watched} | {' | '.join(spread(added[watched, b]) for b in BACKENDS)} |")
    most = WATCHED[-1]
    what = f"Added to a switch with {most} cgroups"
    return judge(what, added[most, "bpf"], added[most, "kernel"], SWITCH_TARGET)


def bench_readings(top: Cgroup, cgroups: Sequence[Cgroup], options: argparse.Namespace) -> bool:
    """Every cgroup runs in every interval, so that none can be passed over as idle."""
    samples: dict[str, list[Sample]] = {backend: [] for backend in BACKENDS}
    stir = [str(LOAD), "stir", str(INTERVAL_MS - 10), *(str(c.directory) for c in cgroups)]
    with subprocess.Popen(stir, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as load:
        if not load.stdout or not load.stdout.readline():
            sys.exit("the load did not start")
        for backend in BACKENDS * options.rounds:
            glob, interval = f"{top.path}/*", f"{INTERVAL_MS}ms"
            with serve(backend, glob, len(cgroups), interval, options.events) as daemon:
                wait_for_targets(daemon, len(cgroups))
                samples[backend].append(time_samples(daemon, options.seconds))

    readings = {backend: [s.reading for s in samples[backend]] for backend in BACKENDS}
    print(f"\n| Back end | A reading of {len(cgroups)} cgroups, µs | Discovery, µs |\n|---|---|---|")
    for backend in BACKENDS:
        discovery = [sample.discovery for sample in samples[backend]]
        print(f"| {backend} | {spread(readings[backend])} | {spread(discovery)} |")
    return judge("A reading", readings["bpf"], readings["kernel"], READING_TARGET)


def main() -> int:
    benches = {"switch": bench_switches, "reading": bench_readings}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--trips", type=int, default=10000, help="of the ping-pong, a run")
    parser.add_argument("--seconds", type=float, default=2, help="of readings, a run")
    parser.add_argument("--events", default=EVENTS)
    parser.add_argument("--only", choices=benches)
    options = parser.parse_args()
    # Unwinding stops the daemon and removes the cgroups.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Cgroup() as top:
        # Under max_targets the first names win, so the two that play are always watched.
        cgroups = [top.child(f"{number:04}") for number in range(WATCHED[-1])]
        chosen = [bench for name, bench in benches.items() if options.only in (None, name)]
        met = [bench(top, cgroups, options) for bench in chosen]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
