"""Running pmcd: as a command, and as a daemon on loopback."""

import http.client
import re
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple, Optional, Sequence

from .exposition import Metrics, parse
from .paths import PMCD, write
from .process import DEADLINE, Argument, Background, children_of

LISTENING = re.compile(r"listening on https?://(\S+):(\d+)/metrics")
RELOAD_ENDED = re.compile(r"reloaded|reload failed")
FRONT_ENDED = re.compile(r"the front (.*); starting another in (\S+) s")
SHARED_READING = 0.011  # Seconds within which two scrapes may be given one reading.


def run(
    *arguments: Argument, status: Optional[int] = 0, prefix: Sequence[Argument] = (), **options: Any
) -> "subprocess.CompletedProcess[str]":
    """Runs pmcd to its end, which must be with that exit status unless it is None."""
    defaults: dict[str, Any] = {"encoding": "utf-8", "capture_output": True, "timeout": DEADLINE}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    result = subprocess.run([*prefix, PMCD, *arguments], check=False, **{**defaults, **options})
    if result.returncode < 0 or status not in (None, result.returncode):
        raise AssertionError(f"pmcd {arguments} exited with {result.returncode}:\n{result.stderr}")
    return result


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Daemon(Background):
    """pmcd serving a config for a `with` block, after which it must stop cleanly.

    With `listen=None` the config decides where it listens. A front that has to be replaced fails
    the test, unless `loses_fronts` is set.
    """

    def __init__(
        self,
        config: str,
        *arguments: Argument,
        listen: Optional[str] = "127.0.0.1:0",
        prefix: Sequence[Argument] = (),
        binary: Path = PMCD,
        loses_fronts: bool = False,
        **popen: Any,
    ) -> None:
        super().__init__(**popen)
        self.config = write(self.directory / "pmcd.yaml", config)
        self.command = [*prefix, binary, "-c", self.config, *arguments]
        if listen:
            self.command.append(f"--web.listen-address={listen}")
        self._stopped = False
        self._loses_fronts = loses_fronts

    def wait_ready(self) -> None:
        self.wait(lambda: LISTENING.search(self.log), "the daemon to listen")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self._stopped = True
        return super().stop(how)

    def finish(self) -> None:
        if not self._stopped and (status := self.stop()) != 0:
            raise AssertionError(f"the daemon ended with status {status}:\n{self.log}")
        if not self._loses_fronts and FRONT_ENDED.search(self.log):
            raise AssertionError(f"a front ended:\n{self.log[-6000:]}")

    @property
    def front(self) -> int:
        """The process that serves HTTP."""
        return self.wait(lambda: children_of(self.pid), "a front")[0]

    @property
    def pids(self) -> list[int]:
        return [self.pid, self.front]

    @property
    def address(self) -> tuple[str, int]:
        """The host and port that were logged last."""
        host, port = LISTENING.findall(self.log)[-1]
        return host.strip("[]"), int(port)

    @property
    def port(self) -> int:
        return self.address[1]

    @property
    def target(self) -> str:
        """HOST:PORT."""
        return ":".join(LISTENING.findall(self.log)[-1])

    def get(
        self, path: str, headers: Optional[Mapping[str, str]] = None, method: str = "GET"
    ) -> Response:
        connection = http.client.HTTPConnection(*self.address, timeout=DEADLINE)
        try:
            connection.request(method, path, headers=dict(headers or {}))
            reply = connection.getresponse()
            return Response(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def scrape(self, headers: Optional[Mapping[str, str]] = None) -> Metrics:
        """A reading taken after this call began."""
        time.sleep(SHARED_READING)
        response = self.get("/metrics", headers)
        if response.status != 200:
            raise AssertionError(f"the scrape was answered with status {response.status}")
        return parse(response.body.decode("utf-8"))

    def scrape_until(self, condition: Callable[[Metrics], object], what: str = "a scrape") -> Metrics:
        """The first scrape for which the condition holds."""
        return self.wait(lambda: found if condition(found := self.scrape()) else None, what)

    def reload(self, config: Optional[str] = None) -> bool:
        """Sends SIGHUP, waits for the outcome, and tells whether the config was taken."""
        if config is not None:
            write(self.config, config)
        since = len(self.log)
        self.process.send_signal(signal.SIGHUP)
        outcome = self.wait(lambda: RELOAD_ENDED.search(self.log, since), "the reload to end")
        return outcome[0] == "reloaded"
