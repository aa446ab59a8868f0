"""Stand-ins for a daemon on hardware that this machine lacks, for `pmcd top` and the page."""

import http.server
import json
import random
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Mapping, Optional

from harness import BUILDDIR, SRCDIR, Daemon

SIMULATOR = BUILDDIR / "tests/system/simulated-host"
RECORDINGS = SRCDIR / "tests/system/recordings"
LEVEL_1 = ("retiring", "bad_speculation", "frontend_bound", "backend_bound")

Rates = dict[str, float]


class Host:
    """Series that rise at steady rates. Each is named by its line, less the value."""

    def __init__(self, rates: Rates, levels: Optional[Rates] = None, status: str = '{"groups":[]}') -> None:
        self.rates = rates
        self.levels = {"process_start_time_seconds": 1e9, **(levels or {})}
        self.status = status
        self.began = time.monotonic()

    def metrics(self) -> str:
        seconds = time.monotonic() - self.began
        values = dict(self.levels)
        for series, rate in self.rates.items():
            values[series] = values.get(series, 0) + rate * seconds
        return "".join(f"{series} {value!r}\n" for series, value in values.items())


def recorded(directory: Path) -> Host:
    """Goes on from the scrapes "before" and "after" as it went between them."""

    def read(name: str) -> Rates:
        lines = (directory / name).read_text("utf-8").splitlines()
        return {line.rpartition(" ")[0]: float(line.split()[-1]) for line in lines if line[0] != "#"}

    before, after = read("before"), read("after")
    seconds = float((directory / "seconds").read_text("ascii"))
    totals = [series for series in after if series.partition("{")[0].endswith("_total")]
    rates = {series: (after[series] - before[series]) / seconds for series in totals if series in before}
    return Host(rates, after, (directory / "status.json").read_text("utf-8"))


def simulated() -> Host:
    """What the collector makes of the 256 CPUs of simulated-host.c."""
    with tempfile.TemporaryDirectory(prefix="pmcd-test-") as directory:
        subprocess.run([SIMULATOR], cwd=directory, check=True, capture_output=True)
        return recorded(Path(directory))


def of_cgroups(cgroups: Mapping[str, Rates]) -> Host:
    return Host(
        {
            f"pmcd_cgroup_{count}_total{{cgroup={json.dumps(path, ensure_ascii=False)}}}": rate
            for path, rates in cgroups.items()
            for count, rate in rates.items()
        }
    )


def clocks(running: float, wait: float, throttled: float = 0) -> Rates:
    return {"cpu_clock_seconds": running, "runqueue_wait_seconds": wait, "throttled_seconds": throttled}


def slots(*level_1: float, **level_2: float) -> Rates:
    """Takes shares in percent."""
    shares = {**dict(zip(LEVEL_1, level_1)), **level_2}
    return {"topdown_slots": 1e11, **{f"topdown_{name}_slots": 1e9 * share for name, share in shares.items()}}


# The verdicts follow from the thresholds in docs/diagnosis.md.
DIAGNOSES: dict[str, tuple[Rates, str]] = {
    "/over-quota": ({**clocks(8, 9, 1), **slots(10, 5, 5, 80)}, "throttled"),
    "/under-quota": (clocks(9.2, 0, 0.8), "nothing seen"),
    "/crowded": ({**clocks(7.9, 2.1), **slots(10, 5, 5, 80)}, "waiting for a CPU"),
    "/hardly-crowded": (clocks(8.1, 1.9), "nothing seen"),
    "/starving": (clocks(0.0001, 5), "waiting for a CPU"),
    "/pointers": (slots(20, 5, 16, 59, memory_bound=44, core_bound=15), "memory"),
    "/divisions": (slots(50, 5, 5, 40, memory_bound=19, core_bound=21), "execution units"),
    "/level-1-only": (slots(59, 10, 10, 21), "back end"),
    "/large-code": (slots(55, 10, 16, 19), "front end"),
    "/branchy": (slots(40, 25, 14, 21, branch_mispredicts=24, machine_clears=1), "bad speculation"),
    "/smooth": ({**clocks(4, 0), **slots(53, 14, 14, 19, memory_bound=18)}, "nothing seen"),
    "/idle": (clocks(0.00001, 0.0001), ""),
    "/only-ipc": ({"cpu_clock_seconds": 4, "cycles": 8e9, "instructions": 1e8}, ""),
}


def random_cgroups(count: int) -> dict[str, Rates]:
    """Busy cgroups, each of which lacks some of the terms."""
    chance = random.Random(1)
    level_2 = "memory_bound core_bound fetch_latency fetch_bandwidth machine_clears".split()
    cgroups = {}
    for n in range(count):
        rates = clocks(5, chance.uniform(0, 1.5), chance.uniform(0, 0.65))
        rates.update(slots(*[chance.uniform(0, 30) for _ in LEVEL_1]))
        rates.update(slots(**{name: chance.uniform(0, 30) for name in level_2}))
        cgroups[f"/random-{n}"] = {"cycles": 1e10, **{k: v for k, v in rates.items() if chance.random() < 0.85}}
    return cgroups


class StandIn:
    """Serves `host` on loopback for a `with` block, and the page of a real daemon if given one."""

    def __init__(self, host: Host, daemon: Optional[Daemon] = None) -> None:
        self.host = host
        self.scrapes = 0
        stand_in = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                headers, body = stand_in._answer(self.path)
                try:
                    self.send_response(200)
                    for name, value in headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)
                except ConnectionError:
                    pass

            def log_message(self, *_: object) -> None:
                pass

        self._daemon = daemon
        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/"

    def _answer(self, path: str) -> tuple[dict[str, str], bytes]:
        if path == "/metrics":
            self.scrapes += 1
            return {}, self.host.metrics().encode()
        if path == "/status.json" or not self._daemon:
            return {}, self.host.status.encode()
        _, headers, body = self._daemon.get(path)
        return {name: headers[name] for name in ("Content-Type", "Content-Security-Policy") if name in headers}, body

    def __enter__(self) -> "StandIn":
        threading.Thread(target=self._server.serve_forever, args=(0.05,)).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
