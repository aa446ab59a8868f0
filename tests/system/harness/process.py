"""Waiting, and processes that run beside a test."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any, Callable, Optional, Sequence, TypeVar, Union

DEADLINE = 60.0  # Seconds. It only ends a hang; no test measures speed.

Argument = Union[str, Path]
Value = TypeVar("Value")
Self = TypeVar("Self", bound="Background")


def wait_until(
    condition: Callable[[], Optional[Value]], what: str = "a condition", timeout: float = DEADLINE
) -> Value:
    """Polls until the condition gives a true value, and returns that."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def free_port() -> int:
    """For a listener that cannot be given port 0."""
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def status_of(pid: int) -> dict[str, str]:
    """The fields of /proc/PID/status."""
    lines = Path(f"/proc/{pid}/status").read_text(encoding="utf-8").splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def children_of(pid: int) -> list[int]:
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(path.read_bytes().rpartition(b") ")[2].split()[1]) == pid:
                found.append(int(path.parent.name))
    return found


def descriptors_of(pid: int) -> dict[int, str]:
    """What each open descriptor refers to."""
    found = {}
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found[int(link.name)] = os.readlink(link)
    return found


class Background:
    """A process with a scratch directory and a log, which runs for a `with` block."""

    process: "subprocess.Popen[bytes]"

    def __init__(self, command: Sequence[Argument] = (), **popen: Any) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="pmcd-test-")
        self._popen = popen
        self.directory = Path(self._scratch.name)
        self.directory.chmod(0o755)
        self.command = list(command)

    def __enter__(self: Self) -> Self:
        with open(self.directory / "log", "ab") as log:
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(self.command, **{**streams, **self._popen})
        try:
            self.wait_ready()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, failure: Optional[type[BaseException]], *_: object) -> None:
        try:
            if not failure:
                self.finish()
            elif failure is not unittest.SkipTest:
                print("".join(f"# log: {line}\n" for line in self.log.splitlines()[-40:]), end="")
        finally:
            self.close()

    def wait_ready(self) -> None:
        """Subclasses return when the process can be used."""

    def finish(self) -> None:
        """Subclasses judge how the process ends after a block that did not fail."""

    def close(self) -> None:
        with self.process:
            self.process.kill()
        self._scratch.cleanup()

    @property
    def pid(self) -> int:
        return self.process.pid

    @property
    def pids(self) -> list[int]:
        """Of all the processes that it consists of."""
        return [self.pid]

    @property
    def log(self) -> str:
        return (self.directory / "log").read_text(encoding="utf-8", errors="replace")

    def wait(self, condition: Callable[[], Optional[Value]], what: str) -> Value:
        """Like wait_until(), but fails at once if the process ends."""

        def checked() -> Optional[Value]:
            status = self.process.poll()
            value = condition()
            if not value and status is not None:
                raise AssertionError(f"exit status {status} before {what}:\n{self.log}")
            return value

        return wait_until(checked, what)

    def wait_log(self, text: str, since: int = 0) -> None:
        self.wait(lambda: text in self.log[since:], f"{text!r} in the log")

    def descriptors(self) -> dict[int, str]:
        return descriptors_of(self.pid)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Returns the exit status."""
        self.process.send_signal(how)
        return self.process.wait(DEADLINE)
