"""What counting costs the rest of the host."""

import contextlib
import re
import statistics
import subprocess
import sys
from argparse import Namespace
from typing import Callable, ContextManager, Mapping, Sequence

import cgroups
from figures import Report, Rounds, progress, ratios
from harness import BUILDDIR, Cgroup, Daemon
from programs import SOFTWARE, Floor, cpu_group

TRIPS = 2000
RUNS_A_ROUND = 21
RESOLUTION = 0.5  # Percent; the method gives less than this with nothing running.
VERDICT = re.compile(r"(.*): (\S+) \((\S+) to (\S+)\); target (\S+):")

Case = Callable[[], ContextManager[object]]


def time_cases(cases: Mapping[str, Case], rounds: int) -> tuple[Rounds, dict[str, Rounds]]:
    """A bare switch and what each case adds, in ns. Each run stands between two bare ones."""
    bare: list[float] = []
    added: dict[str, list[float]] = {name: [] for name in cases}
    with Cgroup() as top, cgroups.ping_pong([top.child("a"), top.child("b")], TRIPS) as measure:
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


def bench_cgroups(report: Report, options: Namespace) -> None:
    """The cgroup benchmark prints its own tables, and each verdict after its ratios."""
    progress("switches and readings of cgroups, by back end")
    command = [sys.executable, "-u", cgroups.__file__, f"--rounds={min(options.rounds, 5)}"]
    verdicts = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            if found := VERDICT.match(line):
                report.add(found[1], [float(n) for n in found.group(2, 3, 4)], float(found[5]))
                verdicts += 1
    if verdicts != 2:
        raise RuntimeError("the cgroup benchmark did not finish")


def bench_remote_reads(report: Report, options: Namespace) -> None:
    progress("reads of an idle CPU")
    command = [BUILDDIR / "tests/bench/remote-read"]
    runs = [subprocess.check_output(command).split() for _ in range(options.rounds)]
    for where, times in zip(("the reader's own", "another, idle"), zip(*runs)):
        report.add(f"A read of {where} CPU, µs", [int(time) / 1000 for time in times])
