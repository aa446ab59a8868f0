#!/usr/bin/env python3
"""Threads, children and cgroups that come and go, on the real kernel.

The truth is the workload's own number of getpgid calls.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
import uuid
from pathlib import Path

import harness
from harness import (
    WITH_TRACEFS,
    WORKLOAD,
    Background,
    Cgroup,
    Daemon,
    Workload,
    needs_bpf_for_tasks,
    needs_cgroups,
    needs_tool,
    needs_tracefs,
)

CALLS = "{event: 'syscalls:sys_enter_getpgid', as: calls}"
FOUR_EVENTS = f"{CALLS}, page-faults, context-switches, cpu-clock"
CALLS_A_LIFE = 100
UNCOUNTED = "pmcd_uncounted_seconds_total"
DROPPED = "pmcd_targets_dropped"
POSTGRES = max((path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)
N_CPUS = os.sysconf("SC_NPROCESSORS_ONLN")


def calls(scope):
    return f"pmcd_{scope}_calls_total"


def counters(daemon):
    return {fd for fd, target in daemon.descriptors().items() if "perf_event" in target}


class Case(unittest.TestCase):
    def setUp(self):
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        self.name = f"w{uuid.uuid4().hex[:12]}"
        self.directory = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))

    def group(self, scope, keys=None, events=CALLS, name=None):
        keys = keys or f"match: {{comm: {self.name}}}"
        head = f"name: {name or scope}, scope: {scope}, backend: {self.backend}"
        return f"{{{head}, events: [{events}], {keys}}}"

    def config(self, *groups, top="interval: 100ms"):
        return f"{top}\ngroups: [{', '.join(groups)}]\n"

    def start(self, *groups, top="interval: 100ms", prefix=()):
        daemon = Daemon(self.config(*groups, top=top), prefix=[*WITH_TRACEFS, *prefix])
        self.stack.enter_context(daemon)
        # Procfs cannot tell whether a child of the same clock tick has inherited the counters.
        time.sleep(0.02)
        return daemon

    def workload(self, name=None, prefix=()):
        return self.stack.enter_context(Workload(name or self.name, prefix))

    def copy_of_workload(self, name):
        return shutil.copy(WORKLOAD, self.directory / name)

    def assert_calls(self, daemon, scope, truth, **labels):
        """A new target gets its series with the next scan, so this waits for them."""

        def total(metrics):
            return sum(value for _, value in metrics.select(calls(scope), **labels))

        with contextlib.suppress(AssertionError):
            harness.wait_until(lambda: total(daemon.scrape()) >= truth, timeout=15)
        self.assertEqual(total(daemon.scrape()), truth, f"{scope} {labels}\n{daemon.log}")

    def count_opens(self, daemon, work):
        """How often the daemon calls perf_event_open while `work` runs."""
        output = self.directory / "opens"
        trace = ["strace", "-f", "-e", "perf_event_open", "-o", output, "-p", str(daemon.pid)]
        with Background(trace) as tracer:
            tracer.wait_log("attached")
            work()
            tracer.stop()
        return output.read_text("utf-8").count("perf_event_open(")


class OnEitherBackend:
    def skip_without_inheritance(self, daemon):
        if "5.13" in daemon.log:
            self.skipTest("needs Linux 5.13")

    @needs_tool("strace")
    def test_a_thousand_new_threads_a_second_are_counted_with_no_opens(self):
        work = self.workload()
        daemon = self.start(self.group("process", events=FOUR_EVENTS))
        self.skip_without_inheritance(daemon)
        opens = self.count_opens(daemon, lambda: work.step("burst 1000 1000 live 500"))
        self.assert_calls(daemon, "process", 1000 * CALLS_A_LIFE)
        self.assertEqual(opens, 0)
        self.assertNotIn("hypervisor", daemon.log)

    def test_a_child_for_each_connection_is_counted_however_long_it_lives(self):
        work = self.workload()
        daemon = self.start(self.group("process"))
        self.skip_without_inheritance(daemon)
        for round_number, lifetime in enumerate((50, 500), 1):
            work.step(f"brood 100 3000 live {lifetime}")
            self.assert_calls(daemon, "process", round_number * 100 * CALLS_A_LIFE)

    def test_a_child_that_ends_while_a_scan_judges_it_is_counted_and_so_are_later_ones(self):
        work = self.workload(prefix=["bash", "-c", f'exec -a {self.name} "$0"'])
        daemon = self.start(self.group("process", f"match: {{cmdline: {self.name}}}"), top="interval: 10ms")
        self.skip_without_inheritance(daemon)
        work.step("brood 1000 500 all calls 1; faults 100")
        self.assert_calls(daemon, "process", 1000)

    def test_a_child_that_runs_another_program_is_counted_up_to_there(self):
        work = self.workload()
        daemon = self.start(self.group("process"))
        self.skip_without_inheritance(daemon)
        work.step(f"brood 20 1000 all calls 7; exec {self.copy_of_workload('other')} calls 1000")
        self.assert_calls(daemon, "process", 20 * 7)

    @needs_cgroups
    @needs_tool("setpriv")
    @unittest.skipUnless(POSTGRES, "needs Debian's postgresql")
    def test_postgresql_with_a_connection_for_each_query_has_the_faults_of_its_cgroup(self):
        def as_postgres(program, *arguments):
            return ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups", POSTGRES / program, *arguments]

        def run(*command):
            subprocess.run(as_postgres(*command), cwd="/", capture_output=True, check=True)

        def totals():
            now = daemon.scrape()
            return [now.value(f"pmcd_{scope}_page_faults_total") for scope in ("process", "cgroup")]

        def at_rest():
            return harness.wait_until(lambda: (found := totals()) == totals() and found)

        shutil.chown(self.directory, "postgres")
        data, socket = self.directory / "data", f"--host={self.directory}"
        run("initdb", "--no-sync", data)
        home = self.stack.enter_context(Cgroup())
        enter = ["sh", "-c", f'echo $$ >{home.directory}/cgroup.procs && exec "$@"', "sh"]
        options = "-D", data, "-k", self.directory, "-h", "", "-F", "--autovacuum=off"
        server = self.stack.enter_context(Background([*enter, *as_postgres("postgres", *options)], cwd="/"))
        self.stack.callback(server.stop)
        server.wait_log("ready to accept connections")
        query = harness.write(self.directory / "query.sql", "SELECT count(*) FROM pg_class")

        # The judge is always the kernel's own count for the cgroup.
        judge = f"{{name: c, scope: cgroup, backend: kernel, cgroups: {home.path}, events: [page-faults]}}"
        match = f"match: {{comm: postgres, cgroup: {home.path}}}"
        daemon = self.start(self.group("process", match, "page-faults"), judge, top="interval: 1s")
        self.skip_without_inheritance(daemon)
        before = at_rest()
        run("pgbench", socket, "--connect", "--no-vacuum", "--client=4", "--transactions=50", "-f", query)
        counted, truth = (new - old for old, new in zip(before, at_rest()))
        print(f"# PostgreSQL on {self.backend}: {counted:.0f} of {truth:.0f} page faults")
        self.assertGreater(truth, 10000)
        self.assertAlmostEqual(counted, truth, delta=truth / 1000)

    def test_two_groups_that_mean_different_processes_by_one_name_lose_nothing(self):
        first, second = (self.workload(prefix=["bash", "-c", f'exec -a {self.name}{n} "$0"']) for n in "ab")
        groups = (self.group("process", f"match: {{cmdline: {self.name}{n}}}", name=n) for n in "ab")
        daemon = self.start(*groups)
        first.step("calls 1000")
        second.step("calls 30")
        self.assert_calls(daemon, "process", 1030, process=self.name)
        self.assert_calls(daemon, "process", 30, group="b")

    def test_a_reload_that_gives_a_name_another_event_changes_its_help(self):
        self.workload()

        def group(event, words):
            return self.group("process", events=f"{{event: {event}, as: x, help: {words}}}")

        daemon = self.start(group("page-faults", "Faults."))
        self.assertTrue(daemon.reload(self.config(group("context-switches", "Switches."))))
        self.assertIn(b"# HELP pmcd_process_x_total Switches.\n", daemon.get("/metrics").body)

    @needs_cgroups
    def test_ended_threads_make_room_for_a_new_cgroup(self):
        work, top = self.workload(), self.stack.enter_context(Cgroup())
        groups = self.group("thread"), self.group("cgroup", f"cgroups: '{top.path}/*'")
        daemon = self.start(*groups, top="interval: 50ms\nlinger: 1h\nmax_series: 100")
        for _ in range(8):
            tids = [work.thread("brief") for _ in range(20)]
            daemon.scrape_until(lambda now: now.has(calls("thread"), tid=tids[-1]))
            for tid in tids:
                work.step(f"end {tid}")
        new = top.child("new")
        after = daemon.scrape_until(lambda now: now.has(calls("cgroup"), cgroup=new.path))
        self.assertLessEqual(len(after.select(calls("thread"))), 100)
        self.assertTrue(after.has(calls("thread"), tid=tids[-1]))
        self.assertEqual(after.total(DROPPED), 0)

    @needs_cgroups
    @needs_tool("strace", "taskset")
    def test_a_cpu_that_switches_between_cgroups_all_the_time_is_not_taken_for_offline(self):
        top = self.stack.enter_context(Cgroup())
        homes = [top.child(str(number)) for number in range(200)]
        daemon = self.start(self.group("cgroup", f"cgroups: '{top.path}/*'"))
        work = self.workload(prefix=["taskset", "-c", str(min(os.sched_getaffinity(0)))])
        one, other = (home.directory / "cgroup.procs" for home in homes[:2])
        opens = self.count_opens(daemon, lambda: work.step(f"volley 50000 {one} {other}"))
        self.assertEqual(opens, 0)
        for home in homes[:2]:
            self.assert_calls(daemon, "cgroup", 50000, cgroup=home.path)

    @needs_cgroups
    @needs_tool("prlimit")
    def test_a_reload_with_no_room_for_two_sets_of_descriptors_keeps_every_cgroup(self):
        top = self.stack.enter_context(Cgroup())
        n = max(300 // N_CPUS, 2)
        for number in range(n):
            top.child(str(number))
        group = self.group("cgroup", f"cgroups: '{top.path}/*'", "page-faults, cs")
        limit = ["prlimit", f"--nofile={n * N_CPUS * 2 * 4000 // 2400}"]
        daemon = self.start(group, top="interval: 1h", prefix=limit)
        self.assertTrue(daemon.reload(self.config(group, top="interval: 30m")))
        for _ in range(10):
            self.assertEqual(len(daemon.scrape().select("pmcd_cgroup_page_faults_total")), n)


@needs_tracefs
class Kernel(OnEitherBackend, Case):
    backend = "kernel"

    def test_what_it_misses_is_shown_and_logged(self):
        work = self.workload()
        daemon = self.start(self.group("pool"), self.group("process"), top="interval: 1s")
        work.step("threads 400 spin 1")
        found = daemon.scrape_until(lambda now: now.value(UNCOUNTED, group="pool") > 0.2)
        self.assertIn("group pool: its processes ran for", daemon.log)
        if "5.13" not in daemon.log:
            self.assertEqual(found.value(UNCOUNTED, group="process"), 0)

    def test_the_time_from_an_exec_to_the_next_scan_is_shown(self):
        work = self.workload()
        daemon = self.start(self.group("process"), top="interval: 2s")
        step = f"exec {self.copy_of_workload(self.name)} all spin 200; live 600000\n"
        work.process.stdin.write(step.encode())
        work.process.stdin.flush()

        def accounted(now):
            return now.value(UNCOUNTED) + now.value("pmcd_process_enabled_seconds_total") > 0.1

        daemon.scrape_until(accounted)


@needs_tracefs
@needs_bpf_for_tasks
class Bpf(OnEitherBackend, Case):
    backend = "bpf"

    def test_threads_that_live_a_millisecond_are_counted_in_every_scope_by_one_set_of_counters(self):
        work = self.workload()
        scopes = "thread", "pool", "process"
        keys = f"match: {{comm: {self.name}}}, max_targets: 2000"
        daemon = self.start(*(self.group(scope, keys) for scope in scopes))
        work.step("burst 1000 1000 all name brief; live 1")
        for scope in scopes:
            self.assert_calls(daemon, scope, 1000 * CALLS_A_LIFE)
        self.assert_calls(daemon, "pool", 1000 * CALLS_A_LIFE, pool="brief")
        last = daemon.scrape()
        each = [value for _, value in last.select(calls("thread"), thread="brief")]
        self.assertEqual(each, [CALLS_A_LIFE] * 1000)
        self.assertEqual(last.total(UNCOUNTED) + last.total(DROPPED), 0)
        # Each CPU has one more event, which tells the scans of new processes.
        self.assertLessEqual(len(counters(daemon)), 2 * N_CPUS)

    def test_a_process_is_counted_from_the_exec_or_the_name_that_makes_it_match(self):
        stranger = self.workload("stranger")
        daemon = self.start(self.group("process"), top="interval: 1s")
        program = self.copy_of_workload(self.name)
        stranger.step(f"brood 50 1000 all calls 1000; exec {program} calls 7")
        self.assert_calls(daemon, "process", 50 * 7)
        stranger.step(f"brood 50 1000 all calls 1000; name {self.name}; calls 3; name x; calls 1000")
        self.assert_calls(daemon, "process", 50 * 10)

    def test_a_process_that_has_ended_is_matched_by_its_command_line(self):
        stranger = self.workload("stranger")
        daemon = self.start(self.group("process", f"match: {{name: x, cmdline: '{self.name} calls 7'}}"))
        program = self.copy_of_workload(self.name)
        for number in (7, 1000):
            stranger.step(f"children 20 exec {program} calls {number}")
        self.assert_calls(daemon, "process", 20 * 7)

    @needs_cgroups
    def test_a_process_is_counted_while_it_is_in_the_cgroup_that_matches(self):
        top = self.stack.enter_context(Cgroup())
        if not (top.root / "cgroup.controllers").exists():
            self.skipTest("needs cgroup v2")
        inside, outside = (top.child(name).directory / "cgroup.procs" for name in ("in", "out"))
        work = self.workload()
        daemon = self.start(self.group("process", f"match: {{cgroup: {top.path}/in}}"))
        work.step(f"children 10 all calls 1000; join {inside}; calls 7; join {outside}; calls 1000")
        self.assert_calls(daemon, "process", 10 * 7)

    def test_a_thread_that_is_renamed_changes_pools_at_that_call(self):
        work = self.workload()
        daemon = self.start(self.group("pool"))
        work.step("threads 50 all name reader; calls 3; name writer; calls 20")
        self.assert_calls(daemon, "pool", 50 * 3, pool="reader")
        self.assert_calls(daemon, "pool", 50 * 20, pool="writer")

    def test_a_full_map_drops_targets_visibly_and_counting_goes_on(self):
        if N_CPUS > 16:
            self.skipTest("the maps of so many CPUs take too long to fill")
        work = self.workload()
        daemon = self.start(self.group("process"), top="interval: 500ms")
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            work.step("threads 17000 calls 1")
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        daemon.wait_log("a map of the BPF program was full")
        before = daemon.scrape()
        self.assertGreater(before.value(UNCOUNTED), 0)
        work.step("threads 10 calls 100")
        self.assert_calls(daemon, "process", before.value(calls("process")) + 1000)

    def test_once_has_the_processes_that_began_and_ended_while_it_ran(self):
        stranger = self.workload("stranger")
        config = harness.write(self.directory / "c.yaml", self.config(self.group("process"), top=""))
        command = [*WITH_TRACEFS, harness.PMCD, "once", "--for=1h", "-c", config]
        with Background(command) as once:
            once.wait_log("back end bpf")
            stranger.step(f"children 20 exec {self.copy_of_workload(self.name)} calls 7")
            once.stop()
            self.assertIn(f'{calls("process")}{{process="{self.name}"}} 140\n', once.log)

    def test_auto_takes_it_unless_the_program_has_no_room_for_the_groups(self):
        work = self.workload()
        self.backend = "auto"
        daemon = self.start(self.group("process"))
        self.assertIn("back end bpf", daemon.log)
        many = (self.group("cgroup", "cgroups: /none", "preempted-others", f"g{n}") for n in range(17))
        self.assertTrue(daemon.reload(self.config(self.group("process"), *many)))
        self.assertRegex(daemon.log, "group process: back end kernel, .* more events than")
        work.step("calls 10")
        self.assert_calls(daemon, "process", 10)


if __name__ == "__main__":
    harness.main()
