#!/usr/bin/env python3
"""One interrupt reads all that is counted on a CPU. The kernel's own tracepoint counts them."""

import contextlib
import os
import time
import unittest

import harness
from harness import Cgroup, Daemon, Workload, needs_bpf, needs_cgroups, needs_tool
from harness.perf import PerfStat, perf_knows
from harness.product import SHARED_READING

INTERRUPTS = "csd:csd_queue_cpu"
CPUS = sorted(os.sched_getaffinity(0))
HERE, THERE = CPUS[0], CPUS[-1]
SCRAPES = 40
GROUPS = [
    f"{{name: a, cpus: {THERE}, events: [page-faults, cpu-clock], metrics: {{x: page_faults / cpu_clock}}}}",
    f"{{name: b, cpus: {THERE}, events: [minor-faults, major-faults]}}",
    f"{{name: c, cpus: {THERE}, scope: system, events: [page-faults]}}",
]
FAULTS = ["pmcd_cpu_page_faults_total", "pmcd_cpu_minor_faults_total", "pmcd_system_page_faults_total"]


def config(groups, interval="1h"):
    return f"interval: {interval}\ngroups: [{', '.join(groups)}]"


def count_descriptors(daemon, kind):
    return sum(kind in target for target in daemon.descriptors().values())


@needs_bpf
@needs_tool("perf", "taskset", "setpriv")
@unittest.skipIf(HERE == THERE, "there is only one CPU")
class Gathering(unittest.TestCase):
    def setUp(self):
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        if not perf_knows(INTERRUPTS):
            self.skipTest(f"this kernel has no tracepoint {INTERRUPTS}")

    def start(self, groups, interval="1h", prefix=()):
        """On one CPU, its two processes wake each other without an interrupt."""
        prefix = ["taskset", "-c", str(HERE), *prefix]
        daemon = self.stack.enter_context(Daemon(config(groups, interval), "--log.level=debug", prefix=prefix))
        if "bpf_perf_event_read_value" in daemon.log:
            self.skipTest("this kernel lets no BPF program read a counter's times")
        return daemon

    def interrupts_a_scrape(self, daemon):
        perf = PerfStat(INTERRUPTS, "-p", str(daemon.pid))
        for _ in range(3):
            daemon.scrape()
        with perf.counting():
            for _ in range(SCRAPES):
                time.sleep(SHARED_READING)
                daemon.get("/metrics")
        return round(perf.total / SCRAPES)

    def assert_counts_faults(self, daemon, names=tuple(FAULTS)):
        """Other work faults on that CPU too, so perf counts around the two scrapes."""
        perf = PerfStat("page-faults", "-C", str(THERE))
        with Workload() as workload:
            workload.step(f"cpu {THERE}")
            with perf.counting():
                before = daemon.scrape()
                workload.faults(50000)
                after = daemon.scrape()
        for name in names:
            self.assertTrue(50000 <= after.total(name) - before.total(name) <= perf.total, name)

    def test_three_groups_share_an_interrupt(self):
        daemon = self.start(GROUPS)
        self.assertEqual(self.interrupts_a_scrape(daemon), 1)
        self.assert_counts_faults(daemon)

    def test_a_group_that_rests_at_ticks_is_fresh_in_a_scrape(self):
        daemon = self.start(GROUPS, interval="20ms")
        daemon.scrape_until(lambda now: now["pmcd_samples_total"] > 10)
        self.assert_counts_faults(daemon)

    def test_without_the_privilege_each_group_has_its_own(self):
        capabilities = "-all,+perfmon,+dac_read_search,+dac_override,+setuid,+setgid,+kill"
        daemon = self.start(GROUPS, prefix=["setpriv", f"--bounding-set={capabilities}"])
        if not daemon.scrape().has(FAULTS[0]):
            self.skipTest("above paranoid level 2, counting needs CAP_SYS_ADMIN")
        self.assertEqual(self.interrupts_a_scrape(daemon), 3)
        self.assert_counts_faults(daemon)

    @needs_cgroups
    def test_groups_of_cgroups_share_it_too_and_after_their_program_is_replaced(self):
        cgroup = self.stack.enter_context(Cgroup())
        workload = self.stack.enter_context(Workload())
        workload.step(f"cpu {THERE}")
        workload.faults(1)
        cgroup.add(workload.pid)
        daemon = self.start(GROUPS)
        with_one_program = None
        for events in "page-faults", "page-faults, cpu-clock":
            keys = f"scope: cgroup, backend: bpf, cpus: {THERE}, cgroups: ['{cgroup.path}']"
            self.assertTrue(daemon.reload(config([*GROUPS, f"{{name: d, {keys}, events: [{events}]}}"])))
            # Linux interrupts every CPU for each hook of the old program that it detaches.
            with_one_program = with_one_program or count_descriptors(daemon, "bpf-prog")
            daemon.wait(lambda: count_descriptors(daemon, "bpf-prog") == with_one_program, "the old program to go")
            self.assertEqual(self.interrupts_a_scrape(daemon), 1)
            before = daemon.scrape().value("pmcd_cgroup_page_faults_total")
            workload.faults(5000)
            self.assertAlmostEqual(daemon.scrape().value("pmcd_cgroup_page_faults_total") - before, 5000, delta=50)
            self.assert_counts_faults(daemon)

    def test_a_kept_group_joins_when_a_reload_adds_others_and_leaves_when_they_go(self):
        daemon = self.start(GROUPS[:1])
        self.assertEqual(count_descriptors(daemon, "bpf"), 0)
        self.assertTrue(daemon.reload(config(GROUPS)))
        self.assertEqual(self.interrupts_a_scrape(daemon), 1)
        self.assertTrue(daemon.reload(config(GROUPS[:1])))
        daemon.scrape_until(lambda _: count_descriptors(daemon, "bpf") == 0, "the program to go")
        self.assert_counts_faults(daemon, FAULTS[:1])

    def test_reloads_give_their_room_back(self):
        """A CPU has room for 448 words, and each round takes 12 new ones."""
        daemon = self.start(GROUPS)
        for number in range(60):
            self.assertTrue(daemon.reload(config([group.replace("name: ", f"name: n{number}") for group in GROUPS])))
            daemon.scrape()
            daemon.scrape()
        self.assertEqual(self.interrupts_a_scrape(daemon), 1)

    @needs_tool("unshare")
    def test_a_clock_that_is_not_the_kernels_gives_no_old_reading(self):
        if not os.path.exists("/proc/self/ns/time"):
            self.skipTest("this kernel has no time namespaces")
        daemon = self.start(GROUPS, prefix=["unshare", "--time", "--monotonic=-1", "env"])
        self.assertIn("pmcd's clock is not the kernel's", daemon.log)
        self.assert_counts_faults(daemon)


if __name__ == "__main__":
    harness.main()
