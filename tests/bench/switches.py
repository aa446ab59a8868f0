"""What counting costs the rest of the host."""

import contextlib
import statistics
import subprocess
import time
from argparse import Namespace
from typing import Callable, ContextManager, Mapping, Sequence

from figures import Report, Rounds, progress, ratios
from harness import BUILDDIR, Cgroup, Daemon
from loads import LOAD, ping_pong
from peers import RELEASE, Released
from programs import SOFTWARE, Floor, cpu_group

TRIPS = 2000
RUNS_A_ROUND = 21
RESOLUTION = 0.5  # Percent; the method gives less than this with nothing running.
EVENTS = "cpu-clock, page-faults, context-switches, cpu-migrations"
WATCHED_CGROUPS = 1000
A_WHILE = 2  # Seconds.

Case = Callable[[], ContextManager[object]]


def time_cases(cases: Mapping[str, Case], rounds: int) -> tuple[Rounds, dict[str, Rounds]]:
    """A bare switch and what each case adds, in ns. Each run stands between two bare ones."""
    bare: list[float] = []
    added: dict[str, list[float]] = {name: [] for name in cases}
    with Cgroup() as top, ping_pong([top.child("a"), top.child("b")], TRIPS) as measure:
        for number in range(rounds):
            progress(f"switches with per-CPU counters: round {number + 1} of {rounds}")
            between = [measure()]
            runs: dict[str, list[float]] = {name: [] for name in cases}
            for name in [*cases] * RUNS_A_ROUND:
                with cases[name]():
                    during = measure()
                between.append(measure())
                runs[name].append(during - statistics.mean(between[-2:]))
            bare.append(statistics.median(between))
            for name in cases:
                added[name].append(statistics.median(runs[name]))
    return bare, {**added}


def bench_cpu_switches(report: Report, options: Namespace) -> None:
    """Of the software events, as of hardware events, only context-switches fires at a switch."""

    def counting(events: Sequence[str]) -> Daemon:
        return Daemon(f"groups: [{cpu_group(events)}]")

    with counting(SOFTWARE) as daemon:
        body = daemon.get("/metrics").body
    quiet, loud = "pmcd without context-switches", "pmcd with context-switches"
    kernel, own = "the floor with context-switches", "pmcd beyond the floor"
    cases: dict[str, Case] = {
        "nothing": contextlib.nullcontext,
        quiet: lambda: counting([event for event in SOFTWARE if event != "context-switches"]),
        loud: lambda: counting(SOFTWARE),
        kernel: lambda: Floor(body),
    }
    bare, added = time_cases(cases, options.rounds)
    added[own] = [ours - theirs for ours, theirs in zip(added[loud], added[kernel])]
    report.add("A switch, ns", bare)
    for name, times in added.items():
        limit = None if name in (loud, kernel) else RESOLUTION
        report.add(f"Added to a switch by {name}, ns", times)
        report.add(f"Added to a switch by {name}, %", [100 * x for x in ratios(times, bare)], limit)


def least_in_a_while(measure: Callable[[], float]) -> float:
    """Outlasts a shared machine's slow spells, and the second that Linux leaves its hooks in."""
    until = time.monotonic() + A_WHILE
    least = measure()
    while time.monotonic() < until:
        least = min(least, measure())
    return least


def watchers(top: Cgroup) -> dict[str, Callable[[], Daemon]]:
    def config(*groups: str) -> str:
        listed = (f"{{name: g{n}, required: true, {keys}}}" for n, keys in enumerate(groups))
        return f"interval: 1h\ngroups: [{', '.join(listed)}]"

    def cgroups(backend: str, glob: str = "*") -> str:
        return f"scope: cgroup, backend: {backend}, cgroups: '{top.path}/{glob}', events: [{EVENTS}]"

    def threads(backend: str, what: str = f"events: [{EVENTS}]") -> str:
        return f"scope: thread, backend: {backend}, match: {{comm: {LOAD.name}}}, {what}"

    unwatched = config(cgroups("bpf", "0999"))
    return {
        "cgroups by kernel": lambda: Daemon(config(cgroups("kernel"))),
        "cgroups by bpf": lambda: Daemon(config(cgroups("bpf"))),
        "cgroups by bpf in ten groups": lambda: Daemon(config(*[cgroups("bpf")] * 10)),
        "unwatched tasks": lambda: Daemon(unwatched),
        f"unwatched tasks under {RELEASE}": lambda: Released(unwatched),
        "threads by kernel": lambda: Daemon(config(threads("kernel"))),
        "threads by bpf": lambda: Daemon(config(threads("bpf"))),
        "threads by bpf with scheduler": lambda: Daemon(
            config(threads("bpf"), threads("bpf", "preset: scheduler"))
        ),
    }


def bench_watched_switches(report: Report, options: Namespace) -> None:
    """The two that play are in the first two of many cgroups."""
    bare: list[float] = []
    added: dict[str, list[float]] = {}
    with Cgroup() as top:
        cgroups = [top.child(f"{number:04}") for number in range(WATCHED_CGROUPS)]
        with ping_pong(cgroups, TRIPS) as measure:
            bare.append(least_in_a_while(measure))
            for number in range(min(options.rounds, 5)):
                progress(f"switches between watched tasks: round {number + 1}")
                during = {}
                for name, start in watchers(top).items():
                    with start():
                        during[name] = least_in_a_while(measure)
                bare.append(least_in_a_while(measure))
                for name, taken in during.items():
                    added.setdefault(name, []).append(taken - min(bare[-2:]))
    report.add("A switch between two cgroups, ns", bare)
    for name, times in added.items():
        report.add(f"Added to a switch between {name}, ns", times)
    for ours, theirs, at_most in (
        ("cgroups by bpf", "cgroups by kernel", 0.35),
        ("cgroups by bpf in ten groups", "cgroups by bpf", 1.2),
        ("unwatched tasks", f"unwatched tasks under {RELEASE}", 0.5),
        ("threads by bpf", "threads by kernel", 1),
    ):
        report.add(f"Added to a switch: {ours} / {theirs}", ratios(added[ours], added[theirs]), at_most)


def bench_remote_reads(report: Report, options: Namespace) -> None:
    progress("reads of an idle CPU")
    command = [BUILDDIR / "tests/bench/remote-read"]
    runs = [subprocess.check_output(command).split() for _ in range(options.rounds)]
    for where, times in zip(("the reader's own", "another, idle"), zip(*runs)):
        report.add(f"A read of {where} CPU, µs", [int(time) / 1000 for time in times])
