"""What counting costs the rest of the host."""

import re
import statistics
import subprocess
import sys
from argparse import Namespace

import cgroups
from figures import Report, progress
from harness import BUILDDIR, Cgroup, Daemon
from programs import SOFTWARE, cpu_group

TRIPS = 10_000
RUNS_A_ROUND = 9
# Like hardware events, faults do not fire at a switch.
COUNTED = {"faults": [e for e in SOFTWARE if "faults" in e], "faults and switches": [*SOFTWARE]}
VERDICT = re.compile(r"(.*): (\S+) \((\S+) to (\S+)\); target (\S+):")


def bench_cpu_switches(report: Report, options: Namespace) -> None:
    """Each run with pmcd stands between two without, and their difference is the noise."""
    with Cgroup() as top:
        players = [top.child("ping"), top.child("pong")]
        for what, events in COUNTED.items():
            progress(f"switches with per-CPU counters of {what}")
            slowdowns, noise, added = [], [], []
            for _ in range(options.rounds * RUNS_A_ROUND):
                before = cgroups.switch_nanoseconds(players, TRIPS)
                with Daemon(f"groups: [{cpu_group(events)}]"):
                    during = cgroups.switch_nanoseconds(players, TRIPS)
                after = cgroups.switch_nanoseconds(players, TRIPS)
                added.append(during - (before + after) / 2)
                slowdowns.append(100 * (2 * during / (before + after) - 1))
                noise.append(100 * abs(after / before - 1))
            name = f"Per-CPU counters of {what}"
            report.add(f"{name}: % slower, against the noise", slowdowns, statistics.median(noise))
            report.add(f"{name}: ns added to a switch", added)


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
