"""How long a scrape waits during a reload. These figures are wall-clock time."""

import contextlib
import os
import signal
import threading
import time
from argparse import Namespace
from typing import Callable, Iterator, NamedTuple

from figures import Report, print_table, progress, spread
from harness import Daemon, write
from harness.product import RELOAD_ENDED
from programs import SOFTWARE, Client, cpu_group, reference_events

GAP = 0.001  # Seconds between scrapes: short, so that no stall falls between two.
IDLE_SECONDS = 1.5
AFTERMATH_SECONDS = 0.1
THREADS = 1000
THREAD_EVENTS = (*SOFTWARE, "task-clock", "alignment-faults", "emulation-faults")


class Scrape(NamedTuple):
    milliseconds: float
    size: int  # Of the text, which tells whether the old config or the new one answered.


class Delay(NamedTuple):
    milliseconds: float
    idle_p99: float

    @property
    def ratio(self) -> float:
        return self.milliseconds / self.idle_p99


def scrape_while(port: int, condition: Callable[[], bool]) -> list[Scrape]:
    """Each on a new connection, as accepting one needs a descriptor."""
    scrapes = []
    while condition():
        began = time.perf_counter()
        client = Client(port)
        with client.socket:
            body = client.get(gzip=True)
        took = (time.perf_counter() - began) * 1000
        scrapes.append(Scrape(took, int.from_bytes(body[-4:], "little")))
        time.sleep(GAP)
    return scrapes


def scrape_for(port: int, seconds: float) -> list[Scrape]:
    end = time.monotonic() + seconds
    return scrape_while(port, lambda: time.monotonic() < end)


def idle_scrape(port: int) -> Scrape:
    """The one at the 99th percentile."""
    scrapes = sorted(scrape_for(port, IDLE_SECONDS))
    return scrapes[len(scrapes) * 99 // 100]


def worst_delay(before: str, after: str, descriptors: Callable[[int], bool]) -> Delay:
    """From SIGHUP until the open descriptors are as wanted, and a little longer.

    A scrape is held against the idle ones of the config that answered it.
    """
    with Daemon(f"groups: [{before}]") as daemon:
        port, table = daemon.port, f"/proc/{daemon.pid}/fd"
        old = idle_scrape(port)
        write(daemon.config, f"groups: [{after}]")
        daemon.process.send_signal(signal.SIGHUP)
        scrapes = scrape_while(port, lambda: not RELOAD_ENDED.search(daemon.log))
        if "reloaded" not in daemon.log:
            raise RuntimeError("the reload failed")
        scrapes += scrape_while(port, lambda: not descriptors(len(os.listdir(table))))
        scrapes += scrape_for(port, AFTERMATH_SECONDS)
        new = idle_scrape(port)

    def delay(scrape: Scrape) -> Delay:
        like = min(old, new, key=lambda idle: abs(idle.size - scrape.size))
        return Delay(scrape.milliseconds, like.milliseconds)

    return max(map(delay, scrapes), key=lambda found: found.ratio)


@contextlib.contextmanager
def sleeping_threads(count: int) -> Iterator[None]:
    end = threading.Event()
    try:
        for _ in range(count):
            threading.Thread(target=end.wait).start()
        yield
    finally:
        end.set()


def drop_tracepoints() -> Delay:
    kept = cpu_group(SOFTWARE)
    with Daemon(f"groups: [{kept}]") as small:
        small.scrape()
        few = len(small.descriptors()) + 2
    return worst_delay(cpu_group(reference_events()), kept, lambda count: count <= few)


def open_events() -> Delay:
    kept = cpu_group(SOFTWARE)
    events = ", ".join(THREAD_EVENTS)
    threads = f"scope: thread, backend: kernel, match: [{{pid: {os.getpid()}}}]"
    added = f"{{name: t, {threads}, events: [{events}]}}"
    many = THREADS * len(THREAD_EVENTS)
    with sleeping_threads(THREADS - 1):
        return worst_delay(kept, f"{kept}, {added}", lambda count: count >= many)


def bench_reloads(report: Report, options: Namespace) -> None:
    lines = []
    for what, measure, rounds in (
        ("drops 150 tracepoints", drop_tracepoints, min(options.rounds, 3)),
        ("opens 8,000 events", open_events, options.rounds),
    ):
        delays = []
        for number in range(rounds):
            progress(f"a reload that {what}: round {number + 1} of {rounds}")
            delays.append(measure())
        lines.append([what, *map(spread, zip(*delays))])
        report.add(f"Reload that {what}: worst scrape / idle p99", [d.ratio for d in delays], 10)
    print_table(["A reload that", "Worst scrape, ms", "Idle p99, ms"], lines)
