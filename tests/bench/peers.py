"""Two more programs to compare with: the first release, and Performance Co-Pilot."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path
from typing import Sequence

from figures import progress
from harness import BUILDDIR, SRCDIR, Background, Daemon, free_port, write
from harness.process import children_of
from programs import Client

RELEASE = "0c9e742"
PCP = Path("/usr/lib/pcp")
PERFEVENT_DOMAIN = 127


class Released(Daemon):
    """It is built from the repository's history on first use, and has one process."""

    def __init__(self, config: str) -> None:
        tree = BUILDDIR / "released"
        if not (tree / "pmcd").exists():
            progress(f"building {RELEASE}")
            tree.mkdir(exist_ok=True)
            script = f'git -C "$0" archive {RELEASE} | tar -x && autoreconf -i && ./configure && make'
            subprocess.run(["sh", "-c", script, SRCDIR], cwd=tree, capture_output=True, check=True)
        super().__init__(config, binary=tree / "pmcd")

    @property
    def pids(self) -> list[int]:
        return [self.pid]


class Pcp(Background):
    """pmproxy serves what PCP's own daemon gets from its perfevent agent. All three are measured."""

    def __init__(self, events: Sequence[str]) -> None:
        super().__init__()
        self.port, inner_port = free_port(), free_port()
        self.path = f"/metrics?names=perfevent.hwcounters&hostspec=127.0.0.1:{inner_port}"
        self._stack = contextlib.ExitStack()
        self._n_events = len(events)

        agent = self.directory / "perfevent"
        agent.mkdir()
        write(agent / "perfevent.conf", "[perf]\n" + "".join(f"perf::{e}\n" for e in events))
        command = f"{PCP}/pmdas/perfevent/pmdaperfevent -d {PERFEVENT_DOMAIN} -U root -l {agent}/log"
        lines = [f"pmcd 2 dso pmcd_init {PCP}/pmdas/pmcd/pmda_pmcd.so\n"]
        lines.append(f"perfevent {PERFEVENT_DOMAIN} pipe binary {command}\n")
        agents, names = write(agent / "agents", "".join(lines)), agent / "names"
        kinds = (f"{kind} {PERFEVENT_DOMAIN}:*:*" for kind in ("hwcounters", "derived"))
        own = write(agent / "own", "root {\nperfevent\n}\nperfevent {\n%s\n}\n" % "\n".join(kinds))
        subprocess.run([PCP / "bin/pmnsmerge", PCP / "pmns/root_pmcd", own, names], check=True)
        parts = ("redis", "discover", "pmsearch", "pmseries")
        settings = "[pmproxy]\nredis.enabled = false\nsecure.enabled = false\n"
        settings += "".join(f"[{part}]\nenabled = false\n" for part in parts)

        def options(name: str, port: int) -> list[str]:
            places = "-s", f"{agent}/{name}.socket", "-l", "-"
            return [f"{PCP}/bin/{name}", *"-f -A -U root -i 127.0.0.1 -p".split(), str(port), *places]

        places = {f"PCP_{name}_DIR": str(self.directory) for name in ("PMDAS", "RUN", "LOG", "TMP")}
        self._popen = {"env": {**os.environ, **places}}
        inner = [*options("pmcd", inner_port), "-c", str(agents), "-n", str(names)]
        self._inner = Background(inner, **self._popen)
        self.command = [*options("pmproxy", self.port), "-c", write(agent / "proxy.conf", settings)]

    def wait_ready(self) -> None:
        self._stack.enter_context(self._inner)
        self._stack.callback(self._inner.stop)
        with contextlib.suppress(AssertionError):
            self.wait(self._counts, "PCP to count")
        if not self._counts():
            sys.exit(f"PCP does not count the load:\n{self.log}{self._inner.log}")

    def _counts(self) -> bool:
        with contextlib.suppress(ConnectionError):
            client = Client(self.port, self.path)
            with client.socket:
                return client.count(b"_value counter") >= self._n_events
        return False

    def close(self) -> None:
        self._stack.close()
        super().close()

    @property
    def pids(self) -> list[int]:
        return [self.pid, self._inner.pid, *children_of(self._inner.pid)]
