#!/usr/bin/env python3
"""The thread, pool and process scopes on the real kernel, against known page-fault counts."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
import uuid
from pathlib import Path

import harness
from harness import (
    WORKLOAD,
    Cgroup,
    Daemon,
    Workload,
    needs_bpf_for_tasks,
    needs_cgroups,
    needs_perf,
    needs_root,
    needs_tool,
    wait_until,
)

PROCESS = "pmcd_process_page_faults_total"
THREAD = "pmcd_thread_page_faults_total"
POOL = "pmcd_pool_page_faults_total"
CHURNED_THREADS = int(os.environ.get("PMCD_CHURNED_THREADS", "2000"))

# A line on stdin makes a second thread exec the arguments.
EXEC_FROM_A_THREAD = """
import os, sys, threading
def work():
    os.read(0, 1)
    os.execv(sys.argv[1], sys.argv[1:])
threading.Thread(target=work).start()
"""

# The leader ends, and a second thread touches as many pages as each line says.
ZOMBIE_LEADER = """
import ctypes, mmap, sys, threading
def work():
    for line in sys.stdin:
        with mmap.mmap(-1, int(line.split()[1]) * mmap.PAGESIZE + 1) as memory:
            for at in range(0, len(memory), mmap.PAGESIZE):
                memory[at] = 1
        print(0, flush=True)
threading.Thread(target=work).start()
ctypes.CDLL(None).pthread_exit(None)
"""


def settle(daemon):
    """Returns a scrape from after each group has looked at the processes afresh."""
    for _ in range(4):
        samples = daemon.scrape()["pmcd_samples_total"]
        found = daemon.scrape_until(lambda m, before=samples: m["pmcd_samples_total"] > before + 3)
    return found


class Launcher(Workload):
    """A program that execs the workload once it is told to."""

    def wait_ready(self):
        pass

    def launch(self):
        self.process.stdin.write(b"\n")
        self.step("faults 0")


class OnEitherBackend:
    def config(self, match, *scopes, top=""):
        keys = f"backend: {self.backend}, events: [page-faults], match: [{match}]"
        groups = [f"{{name: {scope}, scope: {scope}, {keys}}}" for scope in scopes]
        return f"interval: 20ms\n{top}\ngroups: [{', '.join(groups)}]\n"

    def setUp(self):
        self.name = f"w{uuid.uuid4().hex[:12]}"
        self.by_comm = f"{{comm: {self.name}}}"

    def assert_counts(self, daemon, workload, metric, slack=0, **labels):
        """Waits until the workload's faults arrive, and each of them once."""

        def arrived():
            before = daemon.scrape()
            workload.faults(1000)
            after = daemon.scrape()
            if not before.has(metric, **labels):
                return False
            rise = after.total(metric, **labels) - before.total(metric, **labels)
            self.assertLess(rise, 1500)
            return 1000 <= rise <= 1000 + slack

        daemon.wait(arrived, f"1000 faults in {metric}")

    def test_each_scope_gives_the_exact_count_and_keeps_that_of_an_ended_thread(self):
        with Workload(self.name) as work:
            tids = [work.thread(f"worker-{n}") for n in range(3)]
            with Daemon(self.config(self.by_comm, "thread", "pool", "process")) as daemon:
                tids.append(work.thread("worker-3"))
                daemon.scrape_until(lambda m: m.has(THREAD, tid=tids[3]))
                before = settle(daemon)
                for n, tid in enumerate(tids):
                    work.faults(1000 * (n + 1), tid)
                after = daemon.scrape()
                for n, tid in enumerate(tids):
                    labels = {"process": self.name, "pid": work.pid, "thread": f"worker-{n}"}
                    rise = after.value(THREAD, tid=tid, **labels) - before.value(THREAD, tid=tid)
                    self.assertEqual(rise, 1000 * (n + 1))
                self.assertEqual(after.value(THREAD, tid=work.pid), before.value(THREAD, tid=work.pid))
                self.assertEqual(after.total(POOL, pool="worker") - before.total(POOL, pool="worker"), 10000)
                self.assertEqual(after.value(PROCESS) - before.value(PROCESS), 10000)

                work.faults(500, tids[0])
                work.step(f"end {tids[0]}")
                last = settle(daemon).value(THREAD, tid=tids[0])
                self.assertAlmostEqual(last - after.value(THREAD, tid=tids[0]), 505, delta=5)

    def test_a_process_has_its_brief_threads_and_not_its_children(self):
        with Workload() as work, Daemon(self.config(f"{{pid: {work.pid}}}", "process")) as daemon:
            if "5.13" in daemon.log:
                self.skipTest("needs Linux 5.13")
            before = daemon.scrape().value(PROCESS)
            work.step("threads 200 faults 100")
            work.step("children 2 faults 5000")
            self.assertAlmostEqual(daemon.scrape().value(PROCESS) - before, 20250, delta=250)

    def test_threads_made_while_a_process_is_attached_are_each_counted_once(self):
        with Workload() as work, Daemon(self.config(self.by_comm, "process")) as daemon:
            makers = [work.thread("maker") for _ in range(300)]
            work.step(f"name {self.name}")
            tids = [work.step(f"in {maker} thread late") for maker in makers * 3]

            def each_counted():
                before = settle(daemon).value(PROCESS)
                for tid in tids:
                    work.faults(10, tid)
                rise = daemon.scrape().value(PROCESS) - before
                self.assertLess(rise, 10 * len(tids) + 10)
                return rise >= 10 * len(tids)

            daemon.scrape_until(lambda m: m.has(PROCESS))
            daemon.wait(each_counted, "every thread to be counted")

    def test_a_total_rises_across_a_restart_and_goes_after_linger(self):
        with Daemon(self.config(self.by_comm, "process")) as daemon:
            totals = [0]
            for _ in range(2):
                with Workload(self.name) as work:
                    self.assert_counts(daemon, work, PROCESS)
                totals.append(settle(daemon).value(PROCESS))
                self.assertGreaterEqual(totals[-1], totals[-2] + 1000)
            self.assertTrue(daemon.reload(self.config(self.by_comm, "process", top="linger: 50ms")))
            daemon.scrape_until(lambda m: not m.has(PROCESS))

    def test_any_bytes_in_a_name_give_a_valid_scrape(self):
        with Workload(self.name) as work, Daemon(self.config(self.by_comm, "thread", "pool")) as daemon:
            tid = work.thread("plain")
            daemon.scrape_until(lambda m: m.has(THREAD, tid=tid, thread="plain"))
            work.step(f"in {tid} name " + os.fsdecode(b'") Z \\\t\r\xff\xe2\x82'))
            wanted = '") Z \\\t' + "\ufffd" * 4
            daemon.scrape_until(lambda m: m.has(THREAD, thread=wanted) and m.has(POOL, pool=wanted))

    def test_a_thread_that_execs_is_counted_as_the_leader(self):
        with Launcher(prefix=[sys.executable, "-c", EXEC_FROM_A_THREAD]) as work:
            with Daemon(self.config(f"{{name: x, pid: {work.pid}}}", "thread", "process")) as daemon:
                daemon.scrape_until(lambda m: len(m.label_values(THREAD, "tid")) == 2)
                work.launch()
                self.assert_counts(daemon, work, THREAD, tid=work.pid)
                self.assert_counts(daemon, work, PROCESS)

    @needs_root
    def test_counting_resumes_after_a_setuid_exec(self):
        with tempfile.TemporaryDirectory() as directory:
            program = Path(shutil.copy(WORKLOAD, directory))
            os.chown(program, 65534, 65534)
            program.chmod(0o4755)
            with Launcher(prefix=["sh", "-c", f"read go; exec {program}"]) as work:
                with Daemon(self.config(f"{{name: x, pid: {work.pid}}}", "thread", "process")) as daemon:
                    work.launch()
                    if "Uid:\t0\t65534" not in Path(f"/proc/{work.pid}/status").read_text("utf-8"):
                        self.skipTest("setuid programs do not work here")
                    self.assert_counts(daemon, work, THREAD)
                    self.assert_counts(daemon, work, PROCESS)

    @needs_root
    @needs_tool("setpriv")
    def test_cap_perfmon_is_enough_for_the_threads_of_another_user(self):
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text("ascii")) > 2:
            self.skipTest("needs perf_event_paranoid=2 or less")
        prefix = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        prefix += ["--inh-caps=+perfmon", "--ambient-caps=+perfmon"]
        if self.backend == "bpf":
            prefix[-2:] = [f"{option},+bpf" for option in prefix[-2:]]
        yaml = self.config(f"{{comm: {self.name}, cmdline: workload}}", "thread", "process")
        with tempfile.TemporaryDirectory() as directory, Workload() as work:
            Path(directory).chmod(0o755)
            binary = Path(shutil.copy(harness.PMCD, directory))
            with Daemon(yaml, prefix=prefix, binary=binary) as daemon:
                work.step(f"name {self.name}")
                self.assert_counts(daemon, work, THREAD)
                self.assert_counts(daemon, work, PROCESS)

    def test_a_zombie_leader_does_not_hide_its_live_thread(self):
        with Workload(prefix=[sys.executable, "-c", ZOMBIE_LEADER, self.name]) as work:
            wait_until(lambda: ") Z " in Path(f"/proc/{work.pid}/stat").read_text("utf-8"))
            match = f"{{cmdline: ' {self.name} '}}"
            with Daemon(self.config(match, "thread", "process")) as daemon:
                self.assert_counts(daemon, work, THREAD, slack=20)
                self.assert_counts(daemon, work, PROCESS, slack=20)

    def test_the_id_of_a_thread_selects_no_process(self):
        with Workload() as work:
            match = f"{{name: thread, pid: {work.thread('t')}}}, {{name: leader, pid: {work.pid}}}"
            with Daemon(self.config(match, "process")) as daemon:
                self.assertEqual(settle(daemon).label_values(PROCESS, "process"), {"leader"})

    @needs_cgroups
    def test_a_process_is_selected_by_its_unit_or_a_cgroup_above_it(self):
        with Cgroup() as top, Workload() as first, Workload() as second:
            top.child(f"{self.name}.service").add(first.pid)
            top.child("batch").child("job").add(second.pid)
            match = f"{{name: unit, unit: {self.name}}}, {{name: tree, cgroup: {top.path}}}"
            with Daemon(self.config(match, "process")) as daemon:
                self.assert_counts(daemon, first, PROCESS, process="unit")
                self.assert_counts(daemon, second, PROCESS, process="tree")

    @needs_root
    @needs_tool("unshare")
    def test_the_procfs_of_another_pid_namespace_is_refused(self):
        if subprocess.run(["unshare", "--pid", "--fork", "true"], check=False).returncode:
            self.skipTest("cannot make a pid namespace")
        result = harness.run(
            *("once", "--for=10ms", "-c", "/dev/stdin"),
            input=self.config("{pid: 1}", "process"),
            prefix=["unshare", "--pid", "--fork"],
            status=1,
        )
        self.assertIn("another pid namespace", result.stderr)
        self.assertNotIn(PROCESS, result.stdout)

    def test_descriptors_memory_and_series_return_after_threads_come_and_go(self):
        def resident():
            status = Path(f"/proc/{daemon.pid}/status").read_text("utf-8")
            return int(status.split("RssAnon:")[1].split()[0])

        def counters():
            return sum("perf_event" in what for what in daemon.descriptors().values())

        def churn(count):
            for _ in range(count // 500):
                with Workload(self.name) as work:
                    tids = [work.thread(f"pool{n}x") for n in range(500)]
                    daemon.scrape_until(lambda m, last=tids[-1]: m.has(THREAD, tid=last))
            daemon.scrape_until(lambda m: m.keys() == at_rest.keys(), "the series to go")
            daemon.wait(lambda: counters() == descriptors, "the descriptors to close")
            return resident()

        yaml = self.config(self.by_comm, "thread", "pool", "process", top="linger: 20ms")
        with Daemon(yaml) as daemon:
            at_rest, descriptors = settle(daemon), counters()
            warm = churn(1500)
            end = churn(CHURNED_THREADS)
            print(f"# {CHURNED_THREADS} threads: {warm} KiB before, {end} KiB after")
            if "asan" not in Path(f"/proc/{daemon.pid}/maps").read_text("utf-8"):
                self.assertLess(end, warm + 3072)


@needs_perf
class Kernel(OnEitherBackend, unittest.TestCase):
    backend = "kernel"


@needs_bpf_for_tasks
class Bpf(OnEitherBackend, unittest.TestCase):
    backend = "bpf"


if __name__ == "__main__":
    harness.main()
