#!/usr/bin/env python3
"""The real workers beside the loop. tests/run also runs this on a build with ThreadSanitizer."""

import contextlib
import json
import signal
import subprocess
import unittest

from harness import Background, Cgroup, Daemon, Workload, main, needs_cgroups, needs_perf, needs_tool

ROUNDS = 40


def config(cgroups, turn):
    """From one turn to the next some groups stay, some change, and some come or go."""
    events = ["task-clock", "page-faults", "context-switches"][: 1 + turn % 3]
    match = [{"name": "work", "comm": "workload"}, {"name": "short", "cmdline": "^sleep 0.0"}]
    groups = [
        {"name": "cpu", "events": ["cpu-clock"], "metrics": {"busy": "cpu_clock / seconds"}},
        {"name": "stays", "scope": "pool", "match": match, "events": ["task-clock"]},
        {"name": "thread", "scope": "thread", "match": match, "events": events},
        {"name": f"process{turn % 2}", "scope": "process", "match": match, "events": events},
        {"name": "auto", "scope": "cgroup", "cgroups": cgroups, "events": ["cpu-clock", *events[2:]]},
        {"name": f"kernel{turn // 4}", "scope": "cgroup", "cgroups": cgroups, "backend": "kernel",
         "events": ["page-faults"]},
    ]  # fmt: skip
    return json.dumps({"interval": "10ms", "linger": "50ms", "groups": groups})


class Races(unittest.TestCase):
    @needs_cgroups
    def test_reloads_and_scrapes_while_tasks_and_cgroups_come_and_go(self):
        with Cgroup() as top, Workload() as steady:
            cgroups = [top.path, top.path + "/*"]
            top.add(steady.pid)
            with Daemon(config(cgroups, 0), "--config.watch") as daemon:
                total = 0
                for turn in range(1, ROUNDS):
                    with top.child(f"c{turn}") as cgroup, Workload() as work:
                        cgroup.add(work.pid)
                        short = subprocess.Popen(["sleep", "0.03"])
                        for _ in range(3):
                            work.thread("worker")
                        if turn % 5 == 0:
                            self.assertFalse(daemon.reload("groups: ["))
                        daemon.reload(config(cgroups, turn))
                        daemon.process.send_signal(signal.SIGHUP)
                        metrics = daemon.scrape()
                        self.assertEqual(daemon.get("/status.json").status, 200)
                        short.wait()
                    now = metrics.select("pmcd_cpu_cpu_clock_seconds_total")[0][1]
                    self.assertGreater(now, total)
                    total = now
                self.assertEqual(daemon.stop(), 0, daemon.log[-6000:])
                self.assertNotIn("ThreadSanitizer", daemon.log)
                self.assertIn("group process1: counting", daemon.log)


class Stall(Background):
    """Makes a daemon's opens of one file hang, as they would behind a lock of the kernel's."""

    def __init__(self, daemon, path):
        super().__init__()
        self.command = ["strace", "-f", "-p", str(daemon.process.pid), "-P", path, "-e", "trace=openat",
                        "-e", "inject=openat:delay_enter=600s"]  # fmt: skip

    def wait_ready(self):
        self.wait(lambda: "openat(" in self.log, "the read to hang")

    def finish(self):
        self.stop(signal.SIGKILL)


class StuckReads(unittest.TestCase):
    @needs_perf
    @needs_tool("strace")
    def test_a_file_of_procfs_that_hangs_holds_up_no_reload(self):
        def group(name):
            match = [{"name": "work", "cmdline": "/workload"}]
            return json.dumps({"interval": "20ms", "groups": [
                {"name": name, "scope": "process", "match": match, "events": ["task-clock"]},
            ]})  # fmt: skip

        for name in ("cmdline", "stat"):
            with self.subTest(name), contextlib.ExitStack() as stack:
                stuck, _other = (stack.enter_context(Workload()) for _ in range(2))
                daemon = stack.enter_context(Daemon(group("before")))
                stack.enter_context(Stall(daemon, f"/proc/{stuck.pid}/task/{stuck.pid}/{name}"))
                self.assertTrue(daemon.reload(group("after")))
                self.assertTrue(daemon.scrape().has("pmcd_process_enabled_seconds_total", group="after"))


if __name__ == "__main__":
    main()
