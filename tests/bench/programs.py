"""The programs that count the reference load, and how they are scraped and measured."""

import contextlib
import re
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Iterator, Sequence

from harness import BUILDDIR, Background, Daemon, free_port, parse
from loads import TRACEPOINTS

SOFTWARE = ("context-switches", "cpu-migrations", "page-faults", "minor-faults", "major-faults")
PERF_TYPES = {"software": 1, "tracepoint": 2}
STEADY_FAMILY = re.compile(rb"# HELP (process_max_fds|\w+_info|\w+_available) ")
CHUNK_FRAME = re.compile(rb"\r\n[0-9a-fA-F]+\r\n")
CONTENT_LENGTH = re.compile(rb"Content-Length: (\d+)")


def reference_events() -> list[str]:
    return [*SOFTWARE, *TRACEPOINTS]


def cpu_group(events: Sequence[str]) -> str:
    return f"{{name: reference, required: true, events: [{', '.join(events)}]}}"


class Client:
    """One kept-alive connection, with as little of Python as can be in a scrape."""

    def __init__(self, port: int, path: str = "/metrics") -> None:
        self.request = b"GET %s HTTP/1.1\r\nHost: localhost\r\n" % path.encode()
        self.socket = socket.create_connection(("127.0.0.1", port))

    def receive(self) -> bytes:
        if not (data := self.socket.recv(1 << 16)):
            raise ConnectionError("the reply was cut short")
        return data

    def get(self, gzip: bool = False) -> bytearray:
        """The body as it was sent, with the framing of its chunks if it has any."""
        encoding = b"Accept-Encoding: gzip\r\n" if gzip else b""
        self.socket.sendall(self.request + encoding + b"\r\n")
        reply = self.receive()
        while b"\r\n\r\n" not in reply:
            reply += self.receive()
        headers, start = reply.split(b"\r\n\r\n", 1)
        if not headers.startswith(b"HTTP/1.1 200") or not gzip and b"Encoding: gzip" in headers:
            raise ConnectionError(f"unexpected reply: {headers!r}")
        body, length = bytearray(start), CONTENT_LENGTH.search(headers)
        while len(body) < int(length[1]) if length else not body.endswith(b"\r\n0\r\n\r\n"):
            body += self.receive()
        return body

    def count(self, text: bytes) -> int:
        """How often a reply holds the text."""
        return CHUNK_FRAME.sub(b"", self.get()).count(text)


def cpu_microseconds(program: Background) -> float:
    """User and system time of all its threads. The id is that of clock_getcpuclockid(3)."""
    return sum(time.clock_gettime_ns(~pid << 3 | 2) for pid in program.pids) / 1000


def proportional_mebibytes(program: Background) -> float:
    """A page that several processes map is divided among them."""
    texts = (Path(f"/proc/{pid}/smaps_rollup").read_text("ascii") for pid in program.pids)
    return sum(int(text.split("Pss:")[1].split()[0]) for text in texts) / 1024


def wake_ups(program: Background) -> int:
    """How often its threads have gone to sleep."""
    files = (file for pid in program.pids for file in Path(f"/proc/{pid}/task").glob("*/status"))
    return sum(int(file.read_text("utf-8").split("\nvoluntary_ctxt_switches:")[1].split()[0]) for file in files)


def pid_list(program: Background) -> str:
    return ",".join(map(str, program.pids))


def hits(field: bytes) -> int:
    """perf has no number for a program that never ran."""
    return 0 if field == b"<not counted>" else int(field)


@contextlib.contextmanager
def counting(program: Background, tracepoint: str, counts: list[float]) -> Iterator[None]:
    """Appends how often the program hit the tracepoint during the block."""
    perf = ["perf", "stat", "-x,", "--log-fd=1", "-e", tracepoint, "-p", pid_list(program)]
    command = [*perf, "--", "sh", "-c", "echo; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout or not process.stdout.readline():
            sys.exit(f"perf cannot count {tracepoint}")
        yield
        count = process.communicate()[0].split(b",")[0]
    counts.append(hits(count))


class Floor(Background):
    """Has the groups and the body of a pmcd that gave this reply."""

    def __init__(self, body: bytes, interval_ms: int = 0, binary: str = "floor") -> None:
        super().__init__()
        split = next(STEADY_FAMILY.finditer(body)).start()
        head, tail = self.directory / "head", self.directory / "tail"
        head.write_bytes(body[:split])
        tail.write_bytes(body[split:])
        parts: dict[str, list[str]] = {}
        for event, _ in parse(body.decode()).select("pmcd_event_info"):
            code = f"{PERF_TYPES[event['pmu']]}:{event['config']}"
            parts.setdefault(event["part"], []).append(code)
        groups = [",".join(codes) for codes in parts.values()]
        self.command = [BUILDDIR / "tests/bench" / binary, str(interval_ms), head, tail, *groups]
        self.port = 0

    def wait_ready(self) -> None:
        self.port = int(self.wait(lambda: re.match(r"port (\d+)\n", self.log), "the floor")[1])


class NodeExporter(Background):
    """Its perf collector alone, which always has the five software events."""

    def __init__(self, tracepoints: Sequence[str]) -> None:
        self._n_events = len(SOFTWARE) + len(tracepoints)
        self.port = free_port()
        options = [f"--web.listen-address=127.0.0.1:{self.port}", "--collector.disable-defaults"]
        options += ["--collector.perf", *(f"--collector.perf.tracepoint={t}" for t in tracepoints)]
        super().__init__(["prometheus-node-exporter", *options])

    def wait_ready(self) -> None:
        self.wait_log("Listening on")
        client = Client(self.port)
        with client.socket:
            if client.count(b"# TYPE node_perf_") < self._n_events:
                sys.exit(f"node_exporter does not count the load:\n{self.log}")


class PerfStat(Background):
    def __init__(self, interval_ms: int) -> None:
        super().__init__()
        output = ["-x,", "-o", str(self.directory / "log")]  # Unlike stderr, this is buffered.
        events = ",".join(SOFTWARE)
        self.command = ["perf", "stat", "-a", "-A", *output, "-I", str(interval_ms), "-e", events]

    def wait_ready(self) -> None:
        self.wait_log(SOFTWARE[-1])
