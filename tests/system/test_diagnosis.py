#!/usr/bin/env python3
"""stat, top and the page on real services: one over its quota, one short of CPUs, and one idle."""

import contextlib
import json
import os
import re
import tempfile
import unittest
from pathlib import Path

import harness
from browser import Browser
from harness import BUILDDIR, PMCD, WORKLOAD, Background, Cgroup, Daemon, Quota, Workload
from harness import needs_bpf, needs_cgroups, needs_tool, run, wait_until, write
from terminal import Tmux

HOG = [WORKLOAD, f"cpu {min(os.sched_getaffinity(0))}", "spin 600000"]


@needs_cgroups
@needs_bpf
class Services(unittest.TestCase):
    def setUp(self):
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        self.limited, self.crowded, self.idle = (self.enter(Cgroup()) for _ in range(3))
        self.idle.add(self.enter(Workload()).pid)

    def enter(self, thing):
        return self.stack.enter_context(thing)

    def load(self):
        """Two hogs on one CPU wait half the time or more. Gives the pid of one of them."""
        pids = [self.enter(Background(HOG)).process.pid for _ in range(3)]
        for cgroup, pid in zip((self.limited, self.crowded, self.crowded), pids):
            cgroup.add(pid)
        self.enter(Quota(self.limited, pids[0], percent=1))
        return pids[1]

    def daemon(self):
        paths = [cgroup.path for cgroup in (self.limited, self.crowded, self.idle)]
        return self.enter(Daemon(json.dumps({"groups": [{"preset": "scheduler", "scope": "cgroup", "cgroups": paths}]})))

    def test_stat_names_the_cause_beside_the_times(self):
        pid = self.load()
        waits = r"s  runqueue-wait +[4-9]\d\.\d% of .*\n(.*\n)*Held back: waiting for a CPU\. "
        for subject, pattern in (
            (["-G", self.limited.path], r"s  throttled +[\d.]+% of .*\n(.*\n)*Held back: throttled\. "),
            (["-G", self.crowded.path], waits),
            (["-p", str(pid)], waits),
        ):
            wait_until(lambda: re.search(pattern, run("stat", *subject, "--for", "300ms").stderr), pattern)

    def test_stat_says_no_more_of_an_idle_service_than_it_knows(self):
        table = run("stat", "-G", self.idle.path, "--preset", "scheduler", "--for", "10ms").stderr
        self.assertEqual(re.findall(r"\d  preempted_(\w+) ", table), ["by_self", "by_neighbour", "by_system", "others"])
        self.assertRegex(table, r"s  throttled\n|Not counted: throttled: the cgroup has no cpu.stat")
        self.assertNotIn("Held back", table)

    @needs_tool("tmux", "chromium")
    @unittest.skipUnless((BUILDDIR / "pmcd-top").exists(), "pmcd was built without top")
    def test_top_and_the_page_name_the_cause(self):
        expected = {self.limited.path: "throttled", self.crowded.path: "waiting for a CPU", self.idle.path: ""}
        daemon, browser = self.daemon(), self.enter(Browser())
        tmux = self.enter(Tmux(PMCD, "top", "-I", "500ms", daemon.target))
        browser.open(f"http://{daemon.target}/")
        self.load()
        for path, verdict in expected.items():
            tmux.wait_for(rf"{path[-12:]} .*[%-] *{verdict}$")
        browser.wait(lambda: dict(zip(browser.texts("td.name bdi"), browser.texts("td.verdict"))) == expected, "the verdicts")
        self.assertIn("preempted by=neighbour /s", browser.texts("#top-cgroup th"))


class Hint(unittest.TestCase):
    def test_the_group_that_top_and_the_page_suggest_is_valid(self):
        with Daemon("groups: [{name: a, events: [cs]}]") as daemon, tempfile.TemporaryDirectory() as directory:
            group = json.loads(daemon.get("/figures.json").body)["noWork"].partition(": ")[2]
            plan = run("check", "-c", write(Path(directory, "pmcd.yaml"), f"groups: [{group}]")).stdout
        self.assertIn("pmcd_cgroup_cpu_clock_seconds_total", plan)


if __name__ == "__main__":
    harness.main()
