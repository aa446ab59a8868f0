"""The programs that count the reference load, and how they are scraped and measured."""

import contextlib
import mmap
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Iterator, Sequence

from harness import BUILDDIR, Background, Daemon, free_port, parse

TRACING = Path("/sys/kernel/tracing")
SOFTWARE = ("context-switches", "cpu-migrations", "page-faults", "minor-faults", "major-faults")
# None of these fires on a scrape's path, where counting it would be billed to the program.
SUBSYSTEMS = "block compaction filelock jbd2 signal task vmscan writeback ext4 xfs btrfs".split()
N_TRACEPOINTS = 150
PERF_TYPES = {"software": 1, "tracepoint": 2}
STEADY_FAMILY = re.compile(rb"# HELP (process_max_fds|\w+_info|\w+_available) ")
MAPPING = re.compile(r"^([0-9a-f]+)-([0-9a-f]+) .*?^Rss: +(\d+)", re.M | re.S)
FRAME_MASK = (1 << 55) - 1
CONTENT_LENGTH = re.compile(rb"Content-Length: (\d+)")


def tracepoints() -> list[str]:
    files = [file for name in SUBSYSTEMS for file in sorted(TRACING.glob(f"events/{name}/*/id"))]
    if len(files) < N_TRACEPOINTS:
        sys.exit(f"this kernel has fewer than {N_TRACEPOINTS} tracepoints in {SUBSYSTEMS}")
    return [f"{file.parts[-3]}:{file.parts[-2]}" for file in files[:N_TRACEPOINTS]]


def reference_events() -> list[str]:
    return [*SOFTWARE, *tracepoints()]


def cpu_group(events: Sequence[str]) -> str:
    return f"{{name: reference, required: true, events: [{', '.join(events)}]}}"


class Client:
    """One kept-alive connection, with as little of Python as can be in a scrape."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))

    def receive(self) -> bytes:
        if not (data := self.socket.recv(1 << 16)):
            raise ConnectionError("the reply was cut short")
        return data

    def get(self, gzip: bool = False) -> bytearray:
        """The body as it was sent, with the framing of its chunks if it has any."""
        encoding = b"Accept-Encoding: gzip\r\n" if gzip else b""
        self.socket.sendall(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n%s\r\n" % encoding)
        reply = self.receive()
        while b"\r\n\r\n" not in reply:
            reply += self.receive()
        headers, start = reply.split(b"\r\n\r\n", 1)
        if not headers.startswith(b"HTTP/1.1 200") or gzip != (b"Encoding: gzip" in headers):
            raise ConnectionError(f"unexpected reply: {headers!r}")
        body, length = bytearray(start), CONTENT_LENGTH.search(headers)
        while len(body) < int(length[1]) if length else not body.endswith(b"\r\n0\r\n\r\n"):
            body += self.receive()
        return body


def cpu_microseconds(program: Background) -> float:
    """User and system time of all its threads. The id is that of clock_getcpuclockid(3)."""
    return sum(time.clock_gettime_ns(~pid << 3 | 2) for pid in program.pids) / 1000


def resident_frames(pid: int) -> set[int]:
    """The physical pages that a process has mapped. Only root is told their numbers."""
    frames: set[int] = set()
    with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:
        maps = Path(f"/proc/{pid}/smaps").read_text("utf-8")
        for start, end, kibibytes in MAPPING.findall(maps):
            if int(kibibytes) > 0:
                first, last = (int(address, 16) // mmap.PAGESIZE for address in (start, end))
                entries = memoryview(os.pread(pagemap.fileno(), 8 * (last - first), 8 * first))
                frames |= {entry & FRAME_MASK for entry in entries.cast("Q") if entry >> 63}
    return frames


def resident_mebibytes(program: Background) -> float:
    """A page that several of its processes map counts once."""
    frames = {frame for pid in program.pids for frame in resident_frames(pid)}
    return len(frames) * mmap.PAGESIZE / 2**20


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


def count_a_tick(program: Background, tracepoint: str, interval: float) -> Sequence[float]:
    """How often the program hits the tracepoint in each of three of its intervals."""
    window = ["-I", str(round(interval * 1000)), "--interval-count=3"]
    perf = ["perf", "stat", "-x,", "--log-fd=1", *window, "-e", tracepoint, "-p", pid_list(program)]
    return [hits(line.split(b",")[1]) for line in subprocess.check_output(perf).splitlines()]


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
    def __init__(self) -> None:
        self.port = free_port()
        options = [f"--web.listen-address=127.0.0.1:{self.port}", "--collector.disable-defaults"]
        options += ["--collector.perf", *(f"--collector.perf.tracepoint={t}" for t in tracepoints())]
        super().__init__(["prometheus-node-exporter", *options])

    def wait_ready(self) -> None:
        self.wait_log("Listening on")
        client = Client(self.port)
        with client.socket:
            if client.get().count(b"# TYPE node_perf_") < N_TRACEPOINTS:
                sys.exit(f"node_exporter does not count the load:\n{self.log}")


class PerfStat(Background):
    def __init__(self, interval_ms: int) -> None:
        super().__init__()
        output = ["-x,", "-o", str(self.directory / "log")]  # Unlike stderr, this is buffered.
        events = ",".join(reference_events())
        self.command = ["perf", "stat", "-a", "-A", *output, "-I", str(interval_ms), "-e", events]

    def wait_ready(self) -> None:
        self.wait_log(tracepoints()[-1])
