"""pmcd beside its peers and the floor, on 5 software events and 150 tracepoints a CPU."""

import contextlib
import random
import time
from argparse import Namespace
from typing import Mapping, Union

from figures import Report, Rounds, progress
from harness import BUILDDIR, Background, Daemon
from programs import (
    SOFTWARE,
    Client,
    Floor,
    NodeExporter,
    PerfStat,
    count_a_tick,
    counting,
    cpu_group,
    cpu_microseconds,
    reference_events,
    resident_mebibytes,
)

Server = Union[Daemon, Floor, NodeExporter]

PAUSE = 0.012  # Seconds after each scrape; pmcd shares a reading for 10 ms.
SCRAPES = 40  # Of each program, in a round.
WARM_UP_SCRAPES = 30
COUNTED_SCRAPES = 10
SAMPLES_A_SCRAPE = 15
SCRAPES_A_MINUTE = 4
SYSCALL = "raw_syscalls:sys_enter"

SCRAPE = "CPU a scrape, µs"
GZIP_SCRAPE = "CPU a scrape with gzip, µs"
SAMPLE = "CPU a sample, µs"
MINUTE = "CPU a minute, ms"
RSS = "RSS, MiB"


class Contest(contextlib.ExitStack):
    """Programs that run side by side, so that only the last to end waits for the tracepoints."""

    def __init__(self) -> None:
        super().__init__()
        self.programs: dict[str, Background] = {}
        self.clients: dict[str, Client] = {}
        self.order = random.Random(1)

    def add(self, name: str, server: Server) -> None:
        self.programs[name] = self.enter_context(server)
        self.clients[name] = Client(server.port)
        self.callback(self.clients[name].socket.close)

    def scrape_each(self, times: int, gzip: bool) -> None:
        """In shuffled order, as what ran just before decides how warm the caches are."""
        clients = list(self.clients.values())
        for _ in range(times):
            self.order.shuffle(clients)
            for client in clients:
                client.get(gzip)
                time.sleep(PAUSE)

    def cpu(self) -> dict[str, float]:
        return {name: cpu_microseconds(program) for name, program in self.programs.items()}

    def note(self, costs: dict[str, list[float]], since: Mapping[str, float], per: float) -> None:
        for name, used in self.cpu().items():
            costs.setdefault(name, []).append((used - since[name]) / per)


def divided(counts: Mapping[str, Rounds], by: float) -> dict[str, Rounds]:
    return {name: [count / by for count in rounds] for name, rounds in counts.items()}


def reference_daemon(interval: str) -> Daemon:
    return Daemon(f"interval: {interval}\ngroups: [{cpu_group(reference_events())}]")


def time_scrapes(contest: Contest, rounds: int, gzip: bool) -> dict[str, Rounds]:
    costs: dict[str, list[float]] = {}
    contest.scrape_each(WARM_UP_SCRAPES, gzip)
    for number in range(rounds):
        progress(f"scrapes{' with gzip' if gzip else ''}: round {number + 1} of {rounds}")
        before = contest.cpu()
        contest.scrape_each(SCRAPES, gzip)
        contest.note(costs, before, SCRAPES)
    return dict(costs)


def count_scrape_syscalls(contest: Contest) -> dict[str, Rounds]:
    """Counting slows every call, so it is done apart from the timing."""
    counts: dict[str, list[float]] = {}
    for _ in range(3):
        with contextlib.ExitStack() as stack:
            for name, program in contest.programs.items():
                stack.enter_context(counting(program, SYSCALL, counts.setdefault(name, [])))
            contest.scrape_each(COUNTED_SCRAPES, gzip=True)
    return divided(counts, COUNTED_SCRAPES)


def bench_scrapes(report: Report, options: Namespace) -> None:
    syscalls = "Syscalls a scrape, calls"
    with Contest() as contest:
        contest.add("pmcd", daemon := reference_daemon("1h"))
        contest.add("node_exporter", NodeExporter())
        contest.add("floor", Floor(body := daemon.get("/metrics").body))
        report.costs[SCRAPE] = time_scrapes(contest, options.rounds, gzip=False)
        report.costs[syscalls] = count_scrape_syscalls(contest)
        if (BUILDDIR / "tests/bench/floor-libdeflate").exists():
            contest.add("floor with libdeflate", Floor(body, binary="floor-libdeflate"))
        report.costs[GZIP_SCRAPE] = time_scrapes(contest, options.rounds, gzip=True)
        for measure, gzip in ("Reply, KiB", False), ("Reply with gzip, KiB", True):
            sizes = {name: [len(client.get(gzip))] for name, client in contest.clients.items()}
            report.costs[measure] = divided(sizes, 1024)
    report.compare(SCRAPE, "node_exporter", 0.1)
    report.compare(GZIP_SCRAPE, "node_exporter", 0.25)
    report.compare(SCRAPE, "floor")
    report.compare(GZIP_SCRAPE, "floor")
    report.compare(syscalls, "node_exporter")
    report.compare(syscalls, "floor")


def bench_small_scrapes(report: Report, options: Namespace) -> None:
    """With few counters, what every scrape costs whatever it holds weighs most."""
    measure = "CPU a scrape of the 5 software events with gzip, µs"
    with Contest() as contest:
        contest.add("pmcd", daemon := Daemon(f"interval: 1h\ngroups: [{cpu_group(SOFTWARE)}]"))
        contest.add("floor", Floor(daemon.get("/metrics").body))
        report.costs[measure] = time_scrapes(contest, options.rounds, gzip=True)
    report.compare(measure, "floor")


def sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))


def start_samplers(contest: Contest, interval_ms: int) -> Daemon:
    """Each ticks at its own quarter of the interval, or one would wake the CPUs for the next."""
    interval = interval_ms / 1000

    def await_phase(share: float) -> None:
        time.sleep((began + share * interval - time.monotonic()) % interval)

    contest.add("pmcd", daemon := reference_daemon(f"{interval_ms}ms"))
    began = time.monotonic()
    contest.add("node_exporter", NodeExporter())
    floor = Floor(daemon.get("/metrics").body, interval_ms)
    await_phase(0.25)
    contest.add("floor", floor)
    await_phase(0.5)
    contest.programs["perf stat"] = contest.enter_context(PerfStat(interval_ms))
    contest.scrape_each(WARM_UP_SCRAPES, gzip=True)
    await_phase(0.8)
    return daemon


def bench_minutes(report: Report, options: Namespace) -> None:
    """A round is 15 samples in real time, and then a scrape with gzip."""
    interval = options.interval_ms / 1000
    samples: dict[str, list[float]] = {}
    minutes: dict[str, list[float]] = {}
    resident: dict[str, list[float]] = {}
    with Contest() as contest:
        daemon = start_samplers(contest, options.interval_ms)
        began = time.monotonic()
        for number in range(1, options.rounds + 1):
            progress(f"samples and minutes: round {number} of {options.rounds}")
            before = contest.cpu()
            sleep_until(began + number * SAMPLES_A_SCRAPE * interval)
            contest.note(samples, before, SAMPLES_A_SCRAPE)
            contest.scrape_each(1, gzip=True)
            contest.note(minutes, before, 1000 / SCRAPES_A_MINUTE)
            for name, program in contest.programs.items():
                resident.setdefault(name, []).append(resident_mebibytes(program))
        del samples["node_exporter"]
        progress("samples: counting system calls")
        syscalls = {name: count_a_tick(contest.programs[name], SYSCALL, interval) for name in samples}
        reads = count_a_tick(daemon, "syscalls:sys_enter_read", interval)
        groups = len(daemon.scrape().select("pmcd_cpu_enabled_seconds_total"))

    report.costs.update({SAMPLE: {**samples}, MINUTE: {**minutes}, RSS: {**resident}})
    report.costs["Syscalls a sample, calls"] = syscalls
    report.compare(SAMPLE, "floor", 1.2)
    report.compare(SAMPLE, "perf stat")
    report.add("Reads a part a CPU in a sample", [count / groups for count in reads], 1)
    report.compare(MINUTE, "floor")
    report.compare(MINUTE, "node_exporter")
    report.compare(MINUTE, "perf stat")
    report.compare(RSS, "node_exporter", 0.4)
    report.compare(RSS, "perf stat")
    report.compare(RSS, "floor")
