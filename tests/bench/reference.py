"""pmcd beside its peers and the floor: a whole minute, and one scrape of many counters."""

import contextlib
import random
import time
from argparse import Namespace
from typing import Mapping, NamedTuple, Union

from figures import Report, Rounds, progress
from harness import BUILDDIR, Background, Daemon, has_pmu
from loads import TRACEPOINTS, Mover
from peers import RELEASE, Pcp, Released
from programs import (
    SOFTWARE,
    Client,
    Floor,
    NodeExporter,
    PerfStat,
    counting,
    cpu_group,
    cpu_microseconds,
    proportional_mebibytes,
    reference_events,
    wake_ups,
)

Server = Union[Daemon, Floor, NodeExporter, Pcp]

PAUSE = 0.012  # Seconds after each scrape; pmcd shares a reading for 10 ms.
SCRAPES = 40  # Of each program, in a round.
WARM_UP_SCRAPES = 30
COUNTED_SCRAPES = 10
SAMPLES_A_SCRAPE = 15
SCRAPES_A_MINUTE = 4
SYSCALL = "raw_syscalls:sys_enter"

SCRAPE = "CPU a scrape, µs"
GZIP_SCRAPE = "CPU a scrape with gzip, µs"
MINUTE = "CPU a minute, ms"
MEMORY = "Memory (PSS), MiB"
WAKE_UPS = "Wake-ups a minute, switches"


class Contest(contextlib.ExitStack):
    """Programs that run side by side, so that only the last to end waits for the tracepoints."""

    def __init__(self) -> None:
        super().__init__()
        self.programs: dict[str, Background] = {}
        self.clients: dict[str, Client] = {}
        self.order = random.Random(1)
        self.mover = Mover()

    def add(self, name: str, server: Server) -> None:
        self.programs[name] = self.enter_context(server)
        self.clients[name] = Client(server.port, server.path if isinstance(server, Pcp) else "/metrics")
        self.callback(self.clients[name].socket.close)

    def scrape_each(self, times: int, gzip: bool) -> None:
        """In shuffled order, as what ran just before decides how warm the caches are."""
        clients = list(self.clients.values())
        for _ in range(times):
            self.order.shuffle(clients)
            self.mover.move()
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
        contest.add(RELEASE, Released(daemon.config.read_text("utf-8")))
        contest.add("node_exporter", NodeExporter(TRACEPOINTS))
        contest.add("PCP", Pcp(reference_events()))
        contest.add("floor", Floor(body := daemon.get("/metrics").body))
        report.costs[SCRAPE] = time_scrapes(contest, options.rounds, gzip=False)
        report.costs[syscalls] = count_scrape_syscalls(contest)
        if (BUILDDIR / "tests/bench/floor-libdeflate").exists():
            contest.add("floor with libdeflate", Floor(body, binary="floor-libdeflate"))
        report.costs[GZIP_SCRAPE] = time_scrapes(contest, options.rounds, gzip=True)
        for measure, gzip in ("Reply, KiB", False), ("Reply with gzip, KiB", True):
            sizes = {name: [len(client.get(gzip))] for name, client in contest.clients.items()}
            report.costs[measure] = divided(sizes, 1024)
    for measure in SCRAPE, GZIP_SCRAPE:
        report.compare(measure, "node_exporter", 0.1)
        for peer in RELEASE, "PCP", "floor":
            report.compare(measure, peer)


class Minutes(NamedTuple):
    cpu: dict[str, Rounds]
    wake_ups: dict[str, Rounds]
    memory: dict[str, Rounds]


def time_minutes(contest: Contest, options: Namespace, rounds: int) -> Minutes:
    """A round is 15 intervals in real time, and then a scrape with gzip."""
    length = SAMPLES_A_SCRAPE * options.interval_ms / 1000
    cpu: dict[str, list[float]] = {}
    woken: dict[str, list[float]] = {name: [] for name in contest.programs}
    memory: dict[str, list[float]] = {name: [] for name in contest.programs}
    contest.scrape_each(3, gzip=True)
    time.sleep(length / 4)
    for number in range(rounds):
        progress(f"minutes: round {number + 1} of {rounds}")
        switches = {name: wake_ups(program) for name, program in contest.programs.items()}
        before = contest.cpu()
        time.sleep(length)
        contest.scrape_each(1, gzip=True)
        contest.note(cpu, before, 1000 / SCRAPES_A_MINUTE)
        for name, program in contest.programs.items():
            woken[name].append((wake_ups(program) - switches[name]) * SCRAPES_A_MINUTE)
            memory[name].append(proportional_mebibytes(program))
    return Minutes({**cpu}, {**woken}, {**memory})


def start_apart(contest: Contest, servers: Mapping[str, Server], interval_ms: int) -> None:
    """Each ticks at its own share of the interval, or one would wake the CPUs for the next."""
    interval, began = interval_ms / 1000, time.monotonic()
    for index, (name, server) in enumerate(servers.items()):
        time.sleep((began + index / len(servers) * interval - time.monotonic()) % interval)
        contest.add(name, server)


def bench_minutes(report: Report, options: Namespace) -> None:
    config = f"interval: {options.interval_ms}ms\ngroups: [{cpu_group(SOFTWARE)}]"
    with Contest() as contest:
        daemon = Daemon(config)
        peers: dict[str, Server] = {RELEASE: Released(config), "node_exporter": NodeExporter(()), "PCP": Pcp(SOFTWARE)}
        start_apart(contest, {"pmcd": daemon, **peers}, options.interval_ms)
        contest.add("floor", Floor(daemon.get("/metrics").body))
        contest.programs["perf stat"] = contest.enter_context(PerfStat(options.interval_ms))
        minutes = time_minutes(contest, options, options.rounds)
    report.costs.update(zip((MINUTE, WAKE_UPS, MEMORY), minutes))
    report.compare(MINUTE, "node_exporter", 0.6)
    report.compare(MEMORY, "node_exporter", 1 / 3)
    for peer in RELEASE, "PCP", "perf stat", "floor":
        report.compare(MINUTE, peer)


def bench_default_minutes(report: Report, options: Namespace) -> None:
    """Without a PMU, a formula of two software events stands in for IPC, so that ticks read."""
    groups = [
        "{preset: ipc}",
        "{name: kernel, events: [context-switches, cpu-migrations, page-faults]}",
    ]
    if not has_pmu():
        groups[0] = "{name: ipc, events: [cpu-clock, minor-faults], metrics: {x: minor_faults / cpu_clock}}"
    config = f"interval: {options.interval_ms}ms\ngroups: [{', '.join(groups)}]"
    with Contest() as contest:
        start_apart(contest, {"pmcd": Daemon(config), RELEASE: Released(config)}, options.interval_ms)
        minutes = time_minutes(contest, options, min(options.rounds, 5))
    measures = [measure.replace(",", " with IPC,") for measure in (MINUTE, WAKE_UPS, MEMORY)]
    report.costs.update(zip(measures, minutes))
    report.compare(measures[0], RELEASE, 1)
