#!/usr/bin/env python3
"""The cgroup scope on the real kernel, on both back ends.

PMCD_TEST_CGROUPS=10000 sets how many cgroups come and go in the test for leaks.
"""

import contextlib
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness
from harness import WORKLOAD, Cgroup, Daemon, Workload, needs_bpf, needs_cgroups, needs_tool

FAULTS = "pmcd_cgroup_page_faults_total"
SWITCHES = "pmcd_cgroup_context_switches_total"
BACKENDS = ("kernel", "bpf")


def config(backend, *globs, interval="50ms", events="page-faults, context-switches", more=""):
    return f"""
        interval: {interval}
        linger: 1s
        groups:
          - name: cgroups
            scope: cgroup
            backend: {backend}
            cgroups: {json.dumps(globs)}
            events: [{events}]
            {more}
        """


def discover(daemon, *cgroups):
    return daemon.scrape_until(lambda now: all(now.has(FAULTS, cgroup=c.path) for c in cgroups))


def count_descriptors(daemon, kind):
    return sum(kind in target for target in daemon.descriptors().values())


def count_watches(daemon):
    fds = [fd for fd, target in daemon.descriptors().items() if "inotify" in target]
    texts = [Path(f"/proc/{daemon.pid}/fdinfo/{fd}").read_text("ascii") for fd in fds]
    return sum(text.count("inotify wd:") for text in texts)


def let_ticks_pass(daemon, count):
    end = daemon.scrape()["pmcd_samples_total"] + count
    daemon.scrape_until(lambda now: now["pmcd_samples_total"] >= end)


class Case(unittest.TestCase):
    def setUp(self):
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        self.top = self.stack.enter_context(Cgroup())
        self.all = f"{self.top.path}/**"

    def workload(self, cgroup):
        """One that has touched its own code and stack already."""
        workload = self.stack.enter_context(Workload())
        workload.faults(1)
        cgroup.add(workload.pid)
        return workload

    def assert_faults(self, before, after, cgroup, expected):
        counted = after.value(FAULTS, cgroup=cgroup.path) - before.value(FAULTS, cgroup=cgroup.path)
        self.assertTrue(expected <= counted <= expected * 1.01, f"{counted} for {expected}")


class OnEitherBackend:
    def test_only_the_busy_cgroup_and_its_parent_count(self):
        busy, idle = self.top.child("busy.service"), self.top.child("idle.service")
        workload = self.workload(busy)
        with Daemon(config(self.backend, self.all)) as daemon:
            before = discover(daemon, busy, idle)
            for cpu in sorted(os.sched_getaffinity(0))[:2] * 2:
                workload.step(f"cpu {cpu}")
                workload.faults(1000)
            after = daemon.scrape()
            self.assertIn(f"back end {self.backend}", daemon.log)
        self.assert_faults(before, after, busy, 4000)
        self.assert_faults(before, after, self.top, 4000)
        self.assert_faults(before, after, idle, 0)
        self.assertTrue(after.has("pmcd_cgroup_info", kind="service", unit="busy.service"))

    def test_descendants_count_however_brief_or_deep(self):
        workload = self.workload(self.top)
        with Daemon(config(self.backend, self.all, interval="1h")) as daemon:
            before = discover(daemon, self.top)
            for depth in (1, 2, 80):
                with self.top.child("brief") as leaf:
                    for _ in range(depth - 1):
                        leaf = leaf.child("d")
                    leaf.add(workload.pid)
                    workload.faults(1000)
            after = daemon.scrape()
        self.assert_faults(before, after, self.top, 3000)
        self.assertEqual(after.label_values(FAULTS, "cgroup"), {self.top.path})

    def test_a_path_that_is_made_again_continues_its_total(self):
        workload = self.workload(self.top)
        with Daemon(config(self.backend, self.all)) as daemon:
            for round_number in (1, 2):
                with self.top.child("service") as service:
                    # One scan finds both, and the marker shows when it has been.
                    discover(daemon, service, self.top.child(f"marker-{round_number}"))
                    service.add(workload.pid)
                    workload.faults(2000)
                    total = daemon.scrape().value(FAULTS, cgroup=service.path)
                self.assertAlmostEqual(total, 2000 * round_number, delta=20)

    def test_a_reload_neither_loses_nor_repeats_counts(self):
        workload = self.workload(self.top)
        with Daemon(config(self.backend, self.all, interval="1h")) as daemon:
            before = discover(daemon, self.top)
            for backend in (self.backend, "kernel", self.backend):
                workload.faults(1000)
                events = "page-faults, cpu-migrations"
                self.assertTrue(daemon.reload(config(backend, self.all, events=events)))
            workload.faults(1000)
            self.assert_faults(before, daemon.scrape(), self.top, 4000)

    def test_a_cgroup_past_the_limit_is_absent_and_counts_in_its_parent(self):
        child = self.top.child("child")
        workload = self.workload(child)
        with Daemon(config(self.backend, self.all, more="max_targets: 1")) as daemon:
            before = discover(daemon, self.top)
            workload.faults(1000)
            after = daemon.scrape()
        self.assert_faults(before, after, self.top, 1000)
        self.assertFalse(after.has(FAULTS, cgroup=child.path))
        self.assertEqual(after.value("pmcd_targets_dropped"), 1)

    def test_any_name_gives_a_valid_scrape(self):
        plain = self.top.child('a\\x2db "c"\t{}.service')
        self.top.child(os.fsdecode(b"\xff"))
        self.top.child(os.fsdecode(b"\xfe"))
        with Daemon(config(self.backend, f"{self.top.path}/*")) as daemon:
            found = discover(daemon, plain).label_values("pmcd_cgroup_info", "cgroup")
        self.assertEqual(found, {plain.path, f"{self.top.path}/\ufffd"})

    @needs_tool("unshare", "mount")
    def test_in_its_own_namespaces_it_sees_the_hosts_cgroups(self):
        service, container = self.top.child("service"), self.top.child("container")
        workload = self.workload(service)
        host = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        (host / "sys").mkdir()
        (host / "proc").mkdir()
        inside = (
            f"mount --rbind /sys {host}/sys && mount --rbind /proc {host}/proc && "
            'mount -t cgroup2 cgroup2 /sys/fs/cgroup && exec "$@"'
        )
        enter = f'echo $$ >{container.directory}/cgroup.procs && exec "$@"'
        prefix = ["sh", "-c", enter, "sh", "unshare", "-m", "-C", "sh", "-c", inside, "sh"]
        flags = f"--path.sysfs={host}/sys", f"--path.procfs={host}/proc"
        with Daemon(config(self.backend, self.all), *flags, prefix=prefix) as daemon:
            before = discover(daemon, service, container)
            workload.faults(1000)
            self.assert_faults(before, daemon.scrape(), service, 1000)

    def footprint(self, daemon):
        """Once only the top cgroup is left and the count of descriptors has come to rest."""
        metrics = daemon.scrape_until(lambda now: len(now.select(FAULTS)) == 1)
        cpus = os.sysconf("SC_NPROCESSORS_ONLN")
        most = (3 if self.backend == "kernel" else 2) * cpus
        daemon.wait(lambda: count_descriptors(daemon, "perf_event") <= most, "counters to close")
        status = Path(f"/proc/{daemon.pid}/status").read_text("ascii")
        return {
            "series": set(metrics),
            "descriptors": count_descriptors(daemon, "anon_inode"),
            "blocks": Path(f"/proc/{daemon.pid}/maps").read_text("utf-8").count("bpf-map"),
            "entries": self.count_map_entries(daemon),
        }, int(status.split("RssAnon:")[1].split()[0])

    def churn(self, daemon, workload, names):
        batch = [self.top.child(f"job-{name}.scope") for name in names]
        discover(daemon, batch[-1])
        batch[-1].add(workload.pid)
        workload.faults(10)
        self.top.add(workload.pid)
        for cgroup in batch:
            cgroup.remove()

    @needs_tool("bpftool")
    def test_cgroups_that_come_and_go_leave_nothing(self):
        workload = self.workload(self.top)
        total, size = int(os.environ.get("PMCD_TEST_CGROUPS", "600")), 200
        with Daemon(config(self.backend, self.all).replace("linger: 1s", "linger: 0s")) as daemon:
            state, _ = self.footprint(daemon)
            self.churn(daemon, workload, range(-size, 0))
            _, memory = self.footprint(daemon)
            for first in range(0, total, size):
                self.churn(daemon, workload, range(first, first + size))
            daemon.wait(lambda: self.footprint(daemon)[0] == state, f"the state {state}")
            grown = self.footprint(daemon)[1] - memory
            print(f"# {total} cgroups on {self.backend}: {memory} KiB, then {grown:+}")
            # A sanitizer keeps what is freed, and finds leaks itself.
            if "libasan" not in Path(f"/proc/{daemon.pid}/maps").read_text("utf-8"):
                self.assertLess(grown, 1024)

    def count_map_entries(self, daemon):
        entries = 0
        for fd, target in daemon.descriptors().items():
            if "bpf-map" not in target:
                continue
            with contextlib.suppress(FileNotFoundError):
                info = Path(f"/proc/{daemon.pid}/fdinfo/{fd}").read_text("ascii")
                if re.search(r"map_type:\s+1\n", info):
                    command = ["bpftool", "-j", "map", "dump", "id"]
                    dump = subprocess.check_output([*command, re.search(r"map_id:\s+(\d+)", info)[1]])
                    entries += len(json.loads(dump))
        return entries


@needs_cgroups
class Kernel(OnEitherBackend, Case):
    backend = "kernel"


@needs_cgroups
@needs_bpf
class Bpf(OnEitherBackend, Case):
    backend = "bpf"

    @needs_tool("bpftool")
    def test_descriptors_do_not_grow_with_cgroups(self):
        cgroups = [self.top.child(str(number)) for number in range(300)]
        workload = self.workload(cgroups[-1])
        with Daemon(config("bpf", self.all, more="cpus: 0")) as daemon:
            before = discover(daemon, *cgroups)
            workload.step("cpu 0")
            workload.faults(1000)
            self.assert_faults(before, daemon.scrape(), cgroups[-1], 1000)
            self.assertEqual(count_descriptors(daemon, "perf_event"), 2)
            self.assertLess(len(daemon.descriptors()), 60)
            self.assertEqual(self.count_map_entries(daemon), 301)

    @needs_tool("strace")
    def test_a_cpu_that_cannot_be_read_hides_the_counts_and_gives_the_cause(self):
        workload = self.workload(self.top)
        with Daemon(config("bpf", self.all)) as daemon:
            before = discover(daemon, self.top)
            fault = ["strace", "-o", os.devnull, "-e", "inject=bpf:error=ENOMEM", "-p", str(daemon.pid)]
            with harness.Background(fault) as tracer:
                during = daemon.scrape_until(lambda now: not now.has(FAULTS))
                workload.faults(1000)
                tracer.stop()
            after = discover(daemon, self.top)
        self.assertEqual(during.label_values("pmcd_event_available", "reason"), {"limit"})
        self.assertEqual(after.label_values("pmcd_event_available", "reason"), {""})
        self.assert_faults(before, after, self.top, 1000)

    @needs_tool("strace", "unshare", "mount")
    @unittest.skipUnless({0, 1} <= os.sched_getaffinity(0), "needs CPUs 0 and 1")
    def test_a_new_cpu_that_refuses_its_counters_gives_the_cause(self):
        online = Path(self.stack.enter_context(tempfile.NamedTemporaryFile()).name)
        online.write_text("0  \n", "ascii")
        inside = f'mount --bind {online} /sys/devices/system/cpu/online && exec "$@"'
        prefix = ["unshare", "-m", "sh", "-c", inside, "sh"]
        with Daemon(config("bpf", self.all), prefix=prefix) as daemon:
            daemon.scrape_until(lambda now: now["pmcd_samples_total"] > 1)
            fault = ["strace", "-f", "-o", os.devnull, "-e", "inject=perf_event_open:error=EACCES"]
            with harness.Background([*fault, "-p", str(daemon.pid)]) as tracer:
                tracer.wait_log("attached")
                with online.open("r+", encoding="ascii") as file:
                    file.write("0-1")
                during = daemon.scrape_until(lambda now: not now.has(FAULTS))
                tracer.stop()
            discover(daemon, self.top)
            self.assertIn("(permission): cannot count page-faults on CPU 1", daemon.log)
        self.assertEqual(during.label_values("pmcd_event_available", "reason"), {"permission"})

    def test_nothing_is_attached_without_a_cgroup_group(self):
        plain = "groups: [{name: cpus, events: [page-faults]}]"
        with Daemon(plain) as daemon:
            self.assertNotIn("libbpf", Path(f"/proc/{daemon.pid}/maps").read_text("utf-8"))
            self.assertEqual(count_descriptors(daemon, "bpf"), 0)
            self.assertTrue(daemon.reload(config("auto", self.all)))
            self.assertGreater(count_descriptors(daemon, "bpf"), 0)
            self.assertTrue(daemon.reload(plain))
            daemon.wait(lambda: count_descriptors(daemon, "bpf") == 0, "the program to go")

    @needs_tool("setpriv")
    def test_auto_takes_bpf_with_two_capabilities_and_says_why_not_with_one(self):
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text("ascii")) > 2:
            self.skipTest("above paranoid level 2, counting needs CAP_SYS_ADMIN")
        workload = self.workload(self.top)
        for held, note in (("+perfmon,+bpf", "back end bpf"), ("+perfmon", "needs CAP_BPF")):
            prefix = ["setpriv", f"--bounding-set=-all,{held}", "--inh-caps=-all"]
            with Daemon(config("auto", self.all), prefix=prefix) as daemon:
                before = discover(daemon, self.top)
                workload.faults(1000)
                self.assert_faults(before, daemon.scrape(), self.top, 1000)
                self.assertIn(note, daemon.log)


@needs_cgroups
class Finding(Case):
    def add(self, path):
        (self.top.directory / path).mkdir(parents=True)
        return f"{self.top.path}/{path}"

    def test_the_examples_find_their_kind_in_any_layout(self):
        uid = "6f1c2a34_0b7d_4e59_9a10_52c8d3e7f601"
        cases = {
            "services": ("system.slice/system-postgresql.slice/postgresql@15-main.service", {}),
            "pods": (
                f"kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod{uid}.slice",
                {"pod_uid": uid.replace("_", "-")},
            ),
            "hypervisor": (r"machine.slice/machine-qemu\x2d3\x2dweb\x2d1.scope", {"vm": "web-1"}),
        }
        for example, (path, labels) in cases.items():
            text = (harness.SRCDIR / f"conf/examples/{example}.yaml").read_text("utf-8")
            with self.subTest(example), Daemon(f"interval: 50ms\n{text}") as daemon:
                cgroup = self.add(path)
                workload = self.stack.enter_context(Workload())
                (self.top.directory / path / "cgroup.procs").write_text(str(workload.pid), "ascii")
                daemon.scrape_until(lambda now: now.has("pmcd_cgroup_info", cgroup=cgroup, **labels))

                def has_run(now):
                    workload.faults(10)
                    return now.total("pmcd_cgroup_cpu_clock_seconds_total", cgroup=cgroup) > 0

                daemon.scrape_until(has_run)

    def test_groups_share_their_watches_and_give_back_those_of_removed_cgroups(self):
        second = f"- {{name: more, scope: cgroup, cgroups: '{self.all}', events: cpu-migrations}}"
        with Daemon(config("auto", self.all).rstrip() + f"\n          {second}\n") as daemon:
            if "inotify" in daemon.log:
                self.skipTest("other programs have used up inotify")
            self.assertEqual(count_watches(daemon), 2)
            batch = [self.top.child(str(number)) for number in range(20)]
            discover(daemon, *batch)
            self.assertEqual(count_watches(daemon), 22)
            for cgroup in batch:
                cgroup.remove()
            daemon.wait(lambda: count_watches(daemon) == 2, "the watches to go")

    @needs_tool("strace")
    def test_while_nothing_changes_no_cgroup_is_looked_at(self):
        quiet = self.top.child("quiet")
        with Daemon(config("auto", self.all)) as daemon:
            if "inotify" in daemon.log:
                self.skipTest("other programs have used up inotify")
            let_ticks_pass(daemon, 3)
            trace = ["strace", "-f", "-e", "trace=%file", "-p", str(daemon.pid)]
            with harness.Background(trace) as tracer:
                tracer.wait_log("attached")
                let_ticks_pass(daemon, 5)
                new = self.top.child("new")
                discover(daemon, new)
                tracer.stop()
                self.assertIn(new.path, tracer.log)
                self.assertNotIn(quiet.path, tracer.log)

    @unittest.skipUnless({0, 1} <= os.sched_getaffinity(0), "needs CPUs 0 and 1")
    def test_a_write_to_one_of_many_cpusets_is_noticed(self):
        cgroups = [self.top.child(str(number)) for number in range(40)]
        cpuset = self.make_cpuset(cgroups[0])
        text = config("auto", f"{self.top.path}/*", more="cpus: 0")
        with Daemon(text.replace("linger: 1s", "linger: 0s")) as daemon:
            for cpus in "101":
                let_ticks_pass(daemon, 4)
                cpuset.write_text(cpus, "ascii")
                daemon.scrape_until(lambda now: now.has(FAULTS, cgroup=cgroups[0].path) == (cpus == "0"))

    def make_cpuset(self, cgroup):
        """Returns the file that confines a child of the top cgroup."""
        if (self.top.directory / "cpuset.cpus").exists() and (self.top.root / "cgroup.controllers").exists():
            (self.top.directory / "cgroup.subtree_control").write_text("+cpuset", "ascii")
            return cgroup.directory / "cpuset.cpus"
        if not os.access("/sys/fs/cgroup/cpuset/cpuset.cpus", os.W_OK):
            self.skipTest("needs the cpuset controller")
        for path in self.top.path, cgroup.path:
            directory = Path(f"/sys/fs/cgroup/cpuset{path}")
            directory.mkdir(exist_ok=True)
            self.stack.callback(directory.rmdir)
            (directory / "cpuset.cpus").write_text("0-1", "ascii")
        return directory / "cpuset.cpus"


@needs_cgroups
@needs_bpf
class Agreement(Case):
    def daemons(self, interval):
        configs = (config(backend, self.all, interval=interval) for backend in BACKENDS)
        return [self.stack.enter_context(Daemon(text)) for text in configs]

    @needs_tool("perf")
    def test_both_back_ends_agree_with_perf_stat(self):
        service = self.top.child("service")
        daemons = self.daemons("50ms")
        script = f'echo $$ >{service.directory}/cgroup.procs && exec "$@"'
        work = [WORKLOAD, "children 4 faults 5000", "sleeps 1000"]
        events = ["-e", "page-faults,context-switches", "-G", f"{service.path},{service.path}"]
        command = ["perf", "stat", "-a", "-x,", *events, "--", "sh", "-c", script, "sh", *work]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        faults, switches = (float(line.split(",")[0]) for line in report.splitlines()[-2:])
        self.assertGreaterEqual(faults, 20000)
        for name, expected in ((FAULTS, faults), (SWITCHES, switches)):
            kernel, bpf = (daemon.scrape().value(name, cgroup=service.path) for daemon in daemons)
            print(f"# {name}: perf {expected}, kernel {kernel}, bpf {bpf}")
            for one, other in ((kernel, expected), (bpf, expected), (bpf, kernel)):
                self.assertAlmostEqual(one, other, delta=other / 100)

    def test_a_switch_counts_for_the_cgroup_that_leaves(self):
        """A task that moves itself in and then sleeps is switched out once more than in."""
        service = self.top.child("service")
        daemons = self.daemons("1h")
        script = f"echo $$ >{service.directory}/cgroup.procs"
        for _ in range(5):
            subprocess.run(["sh", "-c", script], check=True)

        def counts():
            return {daemon.scrape().value(SWITCHES, cgroup=service.path) for daemon in daemons}

        found = harness.wait_until(lambda: len(now := counts()) == 1 and now, "equal counts", 10)
        self.assertGreaterEqual(found.pop(), 4)

    def test_a_task_that_is_moved_while_it_runs_counts_where_it_ran(self):
        homes = [self.top.child(str(number)) for number in range(20)]
        daemons = self.daemons("1h")
        with harness.Background([WORKLOAD, "faults 100000000"]) as task:
            for home in homes:
                home.add(task.pid)
                daemons[0].scrape_until(lambda now: now.value(FAULTS, cgroup=home.path) > 1000)
        kernel, bpf = (daemon.scrape() for daemon in daemons)
        pairs = [[now.value(FAULTS, cgroup=home.path) for now in (kernel, bpf)] for home in homes]
        # A move takes time, in which one back end may notice it before the other.
        self.assertLessEqual(sum(abs(b - k) > k / 100 for k, b in pairs), 2, pairs)
        self.assertAlmostEqual(sum(b for _, b in pairs) / sum(k for k, _ in pairs), 1, delta=0.01)


if __name__ == "__main__":
    harness.main()
