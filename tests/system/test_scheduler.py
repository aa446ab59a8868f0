#!/usr/bin/env python3
"""The scheduler preset on the real kernel, against the kernel's own files."""

import contextlib
import json
import os
import re
import unittest
import uuid
from pathlib import Path

import harness
from harness import (
    SRCDIR,
    WORKLOAD,
    Background,
    Cgroup,
    Daemon,
    Prometheus,
    Quota,
    Workload,
    needs_bpf,
    needs_bpf_for_tasks,
    needs_cgroups,
    needs_perf,
    needs_tool,
)

CPU = max(os.sched_getaffinity(0))
PREEMPTED = "pmcd_cgroup_preempted_total"
THROTTLED = "pmcd_cgroup_throttled_seconds_total"


def wait_metric(scope):
    return f"pmcd_{scope}_runqueue_wait_seconds_total"


def wait_of(pid, tid=None):
    return int(Path(f"/proc/{pid}/task/{tid or pid}/schedstat").read_text("ascii").split()[1]) / 1e9


class Case(unittest.TestCase):
    def setUp(self):
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        self.name = f"w{uuid.uuid4().hex[:12]}"

    def enter(self, thing):
        return self.stack.enter_context(thing)

    def start(self, *groups):
        listed = (f"{{preset: scheduler, backend: {self.backend}, {group}}}" for group in groups)
        return self.enter(Daemon(f"interval: 100ms\ngroups: [{', '.join(listed)}]"))

    def service(self, cgroup=None):
        work = self.enter(Workload(self.name))
        work.step(f"cpu {CPU}")
        if cgroup:
            cgroup.add(work.pid)
        return work

    def hog(self, cgroup=None):
        join = [f"join {cgroup.directory}/cgroup.procs"] if cgroup else []
        return Background([WORKLOAD, f"cpu {CPU}", *join, "spin 600000"])

    def assert_within_2_percent(self, value, truth, what):
        print(f"# {what}: {value:.6f} s, and {truth:.6f} s by the kernel")
        self.assertGreater(truth, 0.05)
        self.assertAlmostEqual(value, truth, delta=truth * 0.02, msg=what)


class OnEitherBackend:
    def test_the_wait_of_threads_pools_and_processes_is_that_of_schedstat(self):
        work = self.service()
        tid = work.thread("worker")
        scopes = {"thread": {"tid": tid}, "pool": {"pool": "worker"}, "process": {}}
        daemon = self.start(*(f"name: {s}, scope: {s}, match: {{comm: {self.name}}}" for s in scopes))
        before, began = daemon.scrape(), [wait_of(work.pid, each) for each in (tid, work.pid)]
        with self.hog():
            work.step(f"in {tid} all spin 300; sleeps 100")
        after, ended = daemon.scrape(), [wait_of(work.pid, each) for each in (tid, work.pid)]
        for scope, labels in scopes.items():
            truth = ended[0] - began[0] if labels else sum(ended) - sum(began)
            rise = after.value(wait_metric(scope), **labels) - before.value(wait_metric(scope), **labels)
            self.assert_within_2_percent(rise, truth, f"{scope} on {self.backend}")

    @needs_cgroups
    def test_the_throttled_time_is_that_of_the_cgroup(self):
        cgroup = self.enter(Cgroup())
        work = self.service(cgroup)
        quota = self.enter(Quota(cgroup, work.pid))
        daemon = self.start(f"scope: cgroup, cgroups: {cgroup.path}")
        work.step("spin 50")

        def both():
            before, value = quota.throttled(), daemon.scrape().value(THROTTLED)
            return before == quota.throttled() and (value, before)

        self.assert_within_2_percent(*harness.wait_until(both), f"throttled on {self.backend}")


class Names(unittest.TestCase):
    def test_the_schedulers_events_are_not_shown_as_perf_events(self):
        self.assertNotIn("type=", harness.run("encode", "runqueue-wait").stdout)
        self.assertIsNone(json.loads(harness.run("encode", "--json", "throttled").stdout)[0]["type"])


@needs_perf
class Kernel(OnEitherBackend, Case):
    backend = "kernel"

    @needs_cgroups
    def test_what_no_file_of_a_cgroup_has_is_absent_with_the_reason(self):
        daemon = self.start(f"scope: cgroup, cgroups: {self.enter(Cgroup()).path}")
        found = daemon.scrape()
        self.assertTrue(found.has("pmcd_cgroup_cpu_clock_seconds_total"))
        self.assertFalse(found.has(wait_metric("cgroup")) or found.has(PREEMPTED))
        self.assertEqual(found.value("pmcd_event_available", event="runqueue-wait"), 0)
        self.assertIn("needs back end bpf", daemon.log)


@needs_bpf_for_tasks
class Bpf(OnEitherBackend, Case):
    backend = "bpf"


@needs_cgroups
@needs_bpf
class Cgroups(Case):
    backend = "bpf"

    def test_the_wait_and_the_preemptions_of_a_cgroup_are_those_of_its_task(self):
        def preemptions():
            status = Path(f"/proc/{work.pid}/status").read_text("utf-8")
            return int(status.split("nonvoluntary_ctxt_switches:")[1].split()[0])

        top = self.enter(Cgroup())
        victim, noisy = top.child("victim"), top.child("noisy")
        work = self.service(victim)
        daemon = self.start(f"scope: cgroup, cgroups: '{top.path}/**'")
        began = wait_of(work.pid), preemptions()
        with self.hog(noisy):
            work.step("spin 400")
        found = daemon.scrape()
        waited = found.value(wait_metric("cgroup"), cgroup=victim.path)
        self.assert_within_2_percent(waited, wait_of(work.pid) - began[0], "cgroup")
        lost = found.total(PREEMPTED, cgroup=victim.path)
        self.assertAlmostEqual(lost, preemptions() - began[1], delta=2 + lost * 0.02)

        by_neighbour = found.value(PREEMPTED, cgroup=victim.path, by="neighbour")
        self.assertGreater(by_neighbour, 0)
        self.assertEqual(found.value(PREEMPTED, cgroup=victim.path, by="self"), 0)
        self.assertGreaterEqual(found.value("pmcd_cgroup_preempted_others_total", cgroup=noisy.path), by_neighbour)
        # To the cgroup that holds both, they are its own.
        self.assertGreaterEqual(found.value(PREEMPTED, cgroup=top.path, by="self"), by_neighbour)
        self.assertEqual(found.value(PREEMPTED, cgroup=top.path, by="neighbour"), 0)

    @needs_tool("prometheus")
    def test_the_documented_query_tells_a_neighbour_from_a_quota_and_from_neither(self):
        def run(cgroup, step, cpu=CPU, percent=100, weight=10000):
            steps = f"cpu {cpu}", f"join {cgroup.directory}/cgroup.procs", step
            self.enter(Quota(cgroup, self.enter(Background([WORKLOAD, *steps])).pid, percent, weight))

        def culprits():
            return {labels["cgroup"]: labels["culprit"] for labels, _ in prometheus.query(query)}

        page = (SRCDIR / "docs/scheduler.md").read_text("utf-8")
        query = re.search(r"```promql\n(.*?)```", page, re.DOTALL)[1].replace("[5m]", "[2s]")
        victim, noisy, limited, calm = cgroups = [self.enter(Cgroup()) for _ in range(4)]
        daemon = self.start(f"scope: cgroup, cgroups: [{', '.join(c.path for c in cgroups)}]")
        prometheus = self.enter(Prometheus(daemon.target))
        prometheus.wait_for("up == 1")
        run(calm, "threads 10000 all spin 5; live 500", min(os.sched_getaffinity(0)))
        run(limited, "spin 600000", percent=10)
        run(victim, "spin 600000", weight=5000)
        run(noisy, "burst 3 0 spin 600000")
        wanted = {victim.path: noisy.path, noisy.path: noisy.path, limited.path: "its quota"}
        seen = []
        with contextlib.suppress(AssertionError):
            prometheus.wait(lambda: seen.append(culprits()) or seen[-1] == wanted, "the culprits")
        self.assertEqual(seen[-1], wanted)


if __name__ == "__main__":
    harness.main()
