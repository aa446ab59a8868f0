#!/usr/bin/env python3
"""The whole daemon, its libraries included, with one allocation after another failing.

PMCD_TEST_STRIDE=1 fails every allocation of a start and of a reload, and not every seventh.
"""

import contextlib
import gzip
import http.client
import itertools
import json
import mmap
import os
import struct
import tempfile
import unittest
from pathlib import Path

import harness
from harness import BUILDDIR, Cgroup, Daemon, Workload, needs_cgroups, parse

FAULTS = "pmcd_cgroup_page_faults_total"
STRIDE = int(os.environ.get("PMCD_TEST_STRIDE", "7"))
EVENTS = ("page-faults", "page-faults, context-switches")


@needs_cgroups
class FailedAllocation(unittest.TestCase):
    def setUp(self):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        self.file = stack.enter_context(tempfile.NamedTemporaryFile())
        self.file.truncate(struct.calcsize("l"))
        self.countdown = memoryview(mmap.mmap(self.file.fileno(), 0)).cast("l")
        self.cgroup = stack.enter_context(Cgroup())
        self.workload = stack.enter_context(Workload())
        self.workload.faults(1)
        self.cgroup.add(self.workload.pid)

    def config(self, backend, events=EVENTS[0]):
        return f"""
            interval: 1h
            groups:
              - {{name: c, scope: cgroup, backend: {backend}, cgroups: {self.cgroup.path},
                  events: [{events}]}}
              - {{name: p, scope: process, backend: {backend}, match: {{pid: {self.workload.pid}}},
                  events: [{events}]}}
            """

    def daemon(self, config):
        environment = {**os.environ, "PMCD_TEST_COUNTDOWN": self.file.name}
        return Daemon(config, binary=BUILDDIR / "tests/system/pmcd-failing", env=environment)

    def attempts(self, stride):
        """Arms a later allocation for each round, until a round ends before it is reached."""
        for number in itertools.count(1, stride):
            self.countdown[0] = number
            yield number
            if not self.reached:
                self.assertGreater(number, 1, "nothing was allocated")
                return

    def disarm(self):
        self.reached = self.countdown[0] <= 0
        self.countdown[0] = 0

    def start_and_count(self, number):
        daemon = self.daemon(self.config("kernel"))
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(daemon)
            except AssertionError as failure:
                self.assertEqual(daemon.process.returncode, 1, f"{number}: {failure}")
                self.assertNotIn("Sanitizer", str(failure))
                return
            finally:
                self.disarm()
            self.workload.faults(10)
            self.assertEqual(daemon.scrape().value(FAULTS), 10, number)

    def test_a_start_counts_or_exits_1(self):
        for number in self.attempts(STRIDE):
            self.start_and_count(number)

    def test_a_daemon_that_says_it_is_running_goes_on(self):
        """Its last allocations before it waits are those of the event loop itself."""
        with self.daemon(self.config("kernel")) as daemon:
            daemon.wait_log("is running")
            state = Path(f"/proc/{daemon.pid}/stat")
            daemon.wait(lambda: ") S " in state.read_text("ascii"), "the loop to wait")
            total = -self.countdown[0]
        for number in range(total - 8, total + 1):
            self.countdown[0] = number
            self.start_and_count(number)

    def test_a_reload_is_whole_or_not_at_all(self):
        for backend in ("kernel", "auto"):
            with self.daemon(self.config(backend)) as daemon:
                taken = expected = 0
                for number in self.attempts(STRIDE):
                    succeeded = daemon.reload(self.config(backend, EVENTS[(taken + 1) % 2]))
                    self.disarm()
                    taken += succeeded
                    self.workload.faults(10)
                    expected += 10
                    metrics = daemon.scrape()
                    self.assertEqual(metrics["pmcd_config_last_reload_successful"], succeeded)
                    for scope in ("cgroup", "process"):
                        self.assertEqual(metrics.value(f"pmcd_{scope}_page_faults_total"), expected)
                        switches = metrics.has(f"pmcd_{scope}_context_switches_total")
                        self.assertEqual(switches, taken % 2, number)
                self.assertTrue(succeeded)
                self.assertNotIn("Unknown error", daemon.log)

    def test_an_answer_is_whole_or_a_refusal(self):
        def faults(body):
            return parse(body.decode("utf-8")).has(FAULTS)

        requests = (
            ("/metrics", {}, faults),
            ("/metrics", {"Accept-Encoding": "gzip"}, lambda body: faults(gzip.decompress(body))),
            ("/status.json", {}, json.loads),
            ("/", {}, lambda body: b"</html>" in body),
        )
        for path, headers, is_whole in requests:
            with self.daemon(self.config("kernel")) as daemon:
                for number in self.attempts(1):
                    response = None
                    with contextlib.suppress(ConnectionError, http.client.BadStatusLine):
                        response = daemon.get(path, headers)
                    self.disarm()
                    if response and response.status != 503:
                        self.assertTrue(is_whole(response.body), f"{path} at {number}")
                self.assertEqual(response.status, 200)


if __name__ == "__main__":
    harness.main()
