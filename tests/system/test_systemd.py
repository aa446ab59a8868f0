#!/usr/bin/env python3
"""The daemon's side of systemd's protocols, against mocks; and the units, read by systemd."""

import os
import re
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import harness
from harness import BUILDDIR, PMCD, SRCDIR, Daemon, needs_tool, run, write
from harness.process import DEADLINE

CONFIG = "groups: [{name: faults, events: [page-faults]}]\n"
SERVICE = BUILDDIR / "systemd/pmcd-exporter.service"


def activating(*sockets):
    """Arguments of Daemon() or run() that pass the sockets as systemd does."""
    numbers = [each.fileno() for each in sockets]
    spares = " ".join(f"{200 + n}<&{fd}" for n, fd in enumerate(numbers))
    places = " ".join(f"{3 + n}<&{200 + n}-" for n in range(len(numbers)))
    script = f'LISTEN_PID=$$ LISTEN_FDS={len(numbers)} exec "$@" {spares} {places}'
    return {"prefix": ["bash", "-c", script, "bash"], "pass_fds": numbers}


class Scratch(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)


class Notify(Scratch):
    def setUp(self):
        super().setUp()
        self.manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.addCleanup(self.manager.close)
        self.manager.bind(str(self.directory / "notify"))
        self.manager.settimeout(DEADLINE)
        self.env = {**os.environ, "NOTIFY_SOCKET": self.manager.getsockname()}

    def message(self):
        return dict(line.split("=", 1) for line in self.manager.recv(4096).decode().splitlines())

    def test_start_reloads_and_stop_follow_the_protocol(self):
        with Daemon(CONFIG, env=self.env) as daemon:
            self.assertEqual(self.message(), {"READY": "1", "STATUS": "Serving 1 group"})
            for config, status in [
                ('"a\\nMAINPID=1": 1', r"^Reload failed.*pmcd.yaml:1:1: "),
                (CONFIG, r"^Serving 1 group$"),
            ]:
                asked = time.monotonic_ns() // 1000
                daemon.reload(config)
                reloading, ready = self.message(), self.message()
                self.assertEqual(reloading["RELOADING"], "1")
                self.assertTrue(asked <= int(reloading["MONOTONIC_USEC"]) <= time.monotonic() * 1e6)
                self.assertRegex(ready.pop("STATUS"), status)
                self.assertEqual(ready, {"READY": "1"})
            self.assertEqual(daemon.stop(), 0)
            self.assertEqual(self.message()["STOPPING"], "1")

    def test_a_failed_start_gives_its_cause_and_is_never_ready(self):
        run("-c", write(self.directory / "bad.yaml", "nope: 1\n"), env=self.env, status=2)
        message = self.message()
        self.assertRegex(message.pop("STATUS"), r"^Cannot start: .*bad.yaml:1:1: ")
        self.assertEqual(message, {})

    def test_the_watchdog_is_fed_while_nothing_else_happens(self):
        with Daemon(f"interval: 1h\n{CONFIG}", env={**self.env, "WATCHDOG_USEC": "400000"}):
            self.assertIn("READY", self.message())
            self.assertEqual([self.message() for _ in range(3)], [{"WATCHDOG": "1"}] * 3)

    def test_log_lines_carry_their_priority_under_the_journal(self):
        script = 'JOURNAL_STREAM=$(stat -L -c %d:%i /dev/fd/9) exec "$@"'
        with Daemon(CONFIG, prefix=["sh", "-c", f"exec 9>&2; {script}", "sh"]) as daemon:
            daemon.reload("nope: 1")
            self.assertRegex(daemon.log, r"(?m)^<6>listening on")
            self.assertRegex(daemon.log, r"(?m)^<3>reload failed")


@needs_tool("bash")
class Activation(Scratch):
    def test_passed_sockets_are_all_served_and_outlive_the_daemon(self):
        path = str(self.directory / "http")
        with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as local:
            local.bind(path)
            local.listen()
            for _ in range(2):
                with socket.socket(socket.AF_UNIX) as early:
                    early.settimeout(DEADLINE)
                    early.connect(path)
                    early.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
                    with Daemon(CONFIG, **activating(tcp, local)) as daemon:
                        self.assertIn(b"pmcd_build_info", early.makefile("rb").read())
                        self.assertTrue(daemon.reload(f"listen: 127.0.0.1:0\n{CONFIG}"))
                        self.assertEqual(daemon.address, tcp.getsockname())
                        self.assertTrue(daemon.scrape().has("pmcd_build_info"))

    def test_a_socket_of_the_wrong_kind_is_refused(self):
        with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
            config = write(self.directory / "pmcd.yaml", CONFIG)
            result = run("-c", config, status=1, **activating(datagrams))
        self.assertIn("not a listening stream socket", result.stderr)

    def test_sockets_meant_for_another_process_are_ignored(self):
        with Daemon(CONFIG, env={**os.environ, "LISTEN_PID": "1", "LISTEN_FDS": "1"}) as daemon:
            self.assertTrue(daemon.scrape().has("pmcd_build_info"))


@needs_tool("systemd-analyze")
class Units(Scratch):
    def analyze(self, *arguments):
        return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)

    def test_the_service_is_rated_2_2_or_better(self):
        result = self.analyze("security", "--offline=true", SERVICE)
        if "unrecognized option" in result.stderr:
            self.skipTest("needs systemd 250")
        exposure = re.search(r"exposure level .*: ([\d.]+)", result.stdout)[1]
        self.assertLessEqual(float(exposure), 2.2)

    def test_systemd_understands_every_line(self):
        service = re.sub(r"(?m)^(Exec\w+=)\S+", rf"\g<1>{PMCD}", SERVICE.read_text())
        result = self.analyze(
            "verify",
            "--man=no",
            write(self.directory / SERVICE.name, service),
            SRCDIR / "systemd/pmcd-exporter.socket",
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("pmcd", result.stdout + result.stderr)


if __name__ == "__main__":
    harness.main()
