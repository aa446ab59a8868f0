"""Hosts with 10,000 threads, cgroups or processes."""

import contextlib
import os
import signal
from argparse import Namespace

from figures import Report, progress
from harness import WORKLOAD, Background, Cgroup, Daemon, Workload, wait_until
from harness.process import children_of, status_of
from loads import LOAD, stirring
from peers import RELEASE, Released
from reference import MINUTE, Contest, time_minutes

CROWD = 10_000
ACTIVE = CROWD // 100
ROUNDS = 3
MATCHES = {
    "pid": "pid: PID",
    "comm": "comm: wanted",
    "cmdline": "cmdline: wanted",
    "unit": "unit: wanted",
}


def compete(report: Report, options: Namespace, what: str, keys: str, at_most: float) -> None:
    """One event, as the release needs a descriptor for each event of each thread."""
    group = f"{{name: crowd, {keys}, events: [cpu-clock], max_targets: {2 * CROWD}}}"
    config = f"interval: {options.interval_ms}ms\ngroups: [{group}]"
    measure = MINUTE.replace(",", f" with {CROWD:,} {what},")
    with Contest() as contest:
        for name, daemon in ("pmcd", Daemon(config)), (RELEASE, Released(config)):
            contest.add(name, daemon)
            daemon.scrape_until(lambda now: now.value("pmcd_targets") >= CROWD, f"the {what}")
        report.costs[measure] = time_minutes(contest, options, min(options.rounds, ROUNDS)).cpu
    report.compare(measure, RELEASE, at_most)


def bench_crowds(report: Report, options: Namespace) -> None:
    progress(f"making {CROWD:,} cgroups and as many threads")
    with contextlib.ExitStack() as stack:
        top = stack.enter_context(Cgroup())
        cgroups = [top.child(f"{number}.service") for number in range(CROWD)]
        stack.enter_context(stirring(cgroups[:ACTIVE], 100))
        compete(report, options, "cgroups", f"scope: cgroup, cgroups: '{top.path}/*'", 1 / 2)

        sleepers = [str(WORKLOAD), "name sleeper", f"burst {CROWD - ACTIVE} 0 live 3600000"]
        pid = stack.enter_context(Background(sleepers)).pid
        wait_until(lambda: int(status_of(pid)["Threads"]) > CROWD - ACTIVE, "the threads")
        match = f"match: [{{comm: sleeper}}, {{comm: {LOAD.name}}}]"
        compete(report, options, "threads", f"scope: thread, {match}", 1 / 5)


def bench_discovery(report: Report, options: Namespace) -> None:
    """Each daemon looks for one process among a crowd that sleeps."""
    progress(f"making {CROWD:,} processes")
    sleepers = Background([str(WORKLOAD), f"brood {CROWD} 0 live 3600000"], start_new_session=True)
    with Contest() as contest:
        contest.callback(os.killpg, contest.enter_context(sleepers).pid, signal.SIGKILL)
        wait_until(lambda: len(children_of(sleepers.pid)) == CROWD, "the processes")
        wanted = contest.enter_context(Workload("wanted"))
        for key, entry in MATCHES.items():
            match = entry.replace("PID", str(wanted.pid))
            group = f"{{name: a, scope: process, backend: kernel, match: {{{match}}}, events: [cpu-clock]}}"
            contest.add(key, Daemon(f"interval: {options.interval_ms}ms\ngroups: [{group}]"))
        started = contest.cpu()
        minutes = time_minutes(contest, options, min(options.rounds, ROUNDS))
    for key in MATCHES:
        what = f"Matching by {key} among {CROWD:,} processes"
        report.add(f"{what}: CPU to start, ms", [started[key] / 1000])
        report.add(f"{what}: CPU a minute, ms", minutes.cpu[key])
