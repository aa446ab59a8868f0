#!/usr/bin/env python3
"""The daemon's main job on the real kernel, and what it needs from the machine."""

import os
import re
import resource
import signal
import socket
import subprocess
import time
import unittest
from pathlib import Path

import harness
from harness import SRCDIR, WITH_TRACEFS, Daemon, Prometheus, Workload, parse, run
from harness import needs_perf, needs_root, needs_tool, needs_tracefs
from harness.process import descriptors_of, status_of
from harness.skips import CAP_PERFMON, CAP_SYS_ADMIN, has_capability

FAULTS = "groups: [{name: faults, events: [page-faults]}]"
DEFAULT = (SRCDIR / "conf/pmcd.yaml").read_text()
CAP_BPF = 39


def faults_of(workload):
    return f"""
        groups:
          - {{name: cpus, events: [page-faults]}}
          - name: work
            scope: thread
            match: [{{pid: {workload.pid}}}]
            events: [page-faults]
        """


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@needs_perf
class Counting(unittest.TestCase):
    def test_known_page_faults_are_counted_on_the_cpu_that_took_them(self):
        cpu = max(os.sched_getaffinity(0))
        with Workload() as workload, Daemon(FAULTS) as daemon:
            workload.step(f"cpu {cpu}")

            def rise():
                before = daemon.scrape().value("pmcd_cpu_page_faults_total", cpu=cpu)
                workload.faults(5000)
                counted = daemon.scrape().value("pmcd_cpu_page_faults_total", cpu=cpu) - before
                self.assertGreaterEqual(counted, 5000)
                return counted

            # Other programs fault on that CPU too, but not all the time.
            daemon.wait(lambda: rise() < 5500, "a quiet moment")

    def test_a_stop_and_continue_causes_no_spike(self):
        config = """
            interval: 100ms
            groups:
              - name: clock
                events: [cpu-clock]
                metrics: {pace: cpu_clock / seconds}
                histograms: {pace: [2]}
            """
        clock, pace = "pmcd_cpu_cpu_clock_seconds_total", "pmcd_cpu_pace_distribution"
        with Daemon(config) as daemon:
            cpu = min(daemon.scrape().label_values(clock, "cpu"))
            for pause in (0.43, 0.61, 1.27):
                began = time.monotonic()
                before = daemon.scrape()
                daemon.process.send_signal(signal.SIGSTOP)
                time.sleep(pause)
                daemon.process.send_signal(signal.SIGCONT)
                rise = daemon.scrape().value(clock, cpu=cpu) - before.value(clock, cpu=cpu)
                self.assertTrue(pause <= rise <= (time.monotonic() - began) * 1.01, rise)

                samples = before["pmcd_samples_total"] + 4
                daemon.scrape_until(lambda now: now["pmcd_samples_total"] >= samples)
            after = daemon.scrape_until(lambda now: now.has(f"{pace}_count"))
        spikes = after.total(f"{pace}_count") - sum(
            value for labels, value in after.select(f"{pace}_bucket") if labels["le"] != "+Inf"
        )
        self.assertEqual(spikes, 0)

    @unittest.skipUnless(os.stat("/proc/self/ns/user").st_ino == 0xEFFFFFFD, "needs the host's users")
    def test_only_a_formula_makes_it_take_samples_between_scrapes(self):
        def samples_in_a_pause(more):
            with Daemon(f"interval: 10ms\ngroups: [{{name: a, events: [cpu-clock]{more}}}]") as daemon:
                before = daemon.scrape_until(lambda now: now["pmcd_samples_total"] > 3)
                time.sleep(1)
                after = daemon.scrape()
            self.assertGreater(after.total(clock) - before.total(clock), 0.99)
            return after["pmcd_samples_total"] - before["pmcd_samples_total"]

        clock = "pmcd_cpu_cpu_clock_seconds_total"
        self.assertEqual(samples_in_a_pause(""), 1)
        self.assertGreater(samples_in_a_pause(", metrics: {busy: cpu_clock / seconds}"), 2)

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "needs two CPUs")
    def test_the_daemon_never_moves_to_a_cpu_that_it_counts(self):
        home, counted = sorted(os.sched_getaffinity(0))[:2]
        config = f"groups: [{{name: faults, cpus: {counted}, events: [page-faults]}}]"
        with Daemon(config, preexec_fn=lambda: os.sched_setaffinity(0, {home})) as daemon:
            self.assertTrue(daemon.reload())
            cpus = daemon.scrape().label_values("pmcd_cpu_page_faults_total", "cpu")
            self.assertEqual(cpus, {str(counted)})
            for tid in os.listdir(f"/proc/{daemon.pid}/task"):
                self.assertEqual(os.sched_getaffinity(int(tid)), {home})

    @needs_tool("prometheus")
    def test_prometheus_gets_true_rates(self):
        config = "{interval: 1h, groups: [{name: clock, events: [cpu-clock]}]}"
        with Daemon(config) as daemon, Prometheus(daemon.target) as prometheus:
            prometheus.wait_for("count_over_time(up[1m]) > 10")
            self.assertEqual([up for _, up in prometheus.query("min_over_time(up[1m])")], [1])

            # Each CPU's clock runs at one second a second. On a loaded machine a scrape may be
            # answered well after Prometheus stamped it, so not every window shows that.
            clock = "pmcd_cpu_cpu_clock_seconds_total"
            true = f"abs(rate({clock}[2s]) - 1) < 0.02"
            prometheus.wait_for(f"count({true}) == count({clock})")
            rates = prometheus.query(f"rate({clock}[1m])")
            cpus = daemon.scrape().label_values(clock, "cpu")
            self.assertEqual({labels["cpu"] for labels, _ in rates}, cpus)

    def test_a_second_counting_process_sees_the_same_as_the_daemon(self):
        with Workload() as workload, Daemon(FAULTS) as first:
            self.assertTrue(first.reload(faults_of(workload)))
            with Daemon(faults_of(workload)) as second:
                name = "pmcd_thread_page_faults_total"
                before = [daemon.scrape().total(name) for daemon in (first, second)]
                workload.faults(3000)
                after = [daemon.scrape().total(name) for daemon in (first, second)]
        self.assertEqual(after[0] - before[0], after[1] - before[1])
        self.assertAlmostEqual(after[0] - before[0], 3000, delta=10)


class Serving(unittest.TestCase):
    @needs_tool("promtool")
    def test_promtool_finds_nothing_in_the_default_output(self):
        with Daemon(DEFAULT) as daemon:
            body = daemon.get("/metrics").body
        lint = subprocess.run(["promtool", "check", "metrics"], input=body, capture_output=True)
        self.assertEqual((lint.returncode, lint.stdout + lint.stderr), (0, b""))
        self.assertTrue(parse(body.decode()).has("pmcd_event_available", event="page-faults"))

    def test_the_daemons_own_metrics_are_true(self):
        began = time.time()
        with Daemon(FAULTS) as daemon:
            pids = daemon.pids
            idle = sum(len(descriptors_of(pid)) for pid in pids)
            metrics = daemon.scrape()
            resident = 1024 * sum(int(status_of(pid)["VmRSS"].split()[0]) for pid in pids)
        version = run("--version").stdout.split()[1]
        self.assertEqual(metrics.value("pmcd_build_info", version=version), 1)
        self.assertEqual(metrics["pmcd_config_last_reload_successful"], 1)
        self.assertAlmostEqual(metrics["process_open_fds"], idle + 1, delta=2)
        self.assertEqual(metrics["process_max_fds"], resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        self.assertAlmostEqual(metrics["process_resident_memory_bytes"] / resident, 1, delta=0.3)
        self.assertGreater(metrics["process_virtual_memory_bytes"], resident)
        self.assertTrue(began <= metrics["process_start_time_seconds"] <= time.time())
        self.assertTrue(0 < metrics["process_cpu_seconds_total"] < time.time() - began)

    @unittest.skipUnless(has_ipv6(), "needs IPv6 on loopback")
    def test_each_listen_address_is_served_and_logged(self):
        with Daemon(FAULTS, "--web.listen-address=[::1]:0") as daemon:
            daemon.wait_log("http://127.0.0.1:")
            urls = re.findall(r"listening on http://\[?([:.\d]+?)\]?:(\d+)/metrics", daemon.log)
            self.assertEqual([host for host, _ in urls], ["::1", "127.0.0.1"])
            for host, port in urls:
                with socket.create_connection((host, int(port))) as client:
                    client.sendall(b"GET /-/ready HTTP/1.0\r\n\r\n")
                    self.assertIn(b" 200 ", client.makefile("rb").readline())

    def test_a_second_daemon_on_the_same_port_exits_1(self):
        with Daemon(FAULTS) as daemon:
            result = run("-c", daemon.config, "--web.listen-address", daemon.target, status=1)
            self.assertIn(f"listen on {daemon.target}: Address already in use", result.stderr)

    def test_a_restart_gets_the_port_back_at_once(self):
        with Daemon(FAULTS) as daemon, socket.create_connection(daemon.address):
            daemon.scrape()
            target = daemon.target
            self.assertEqual(daemon.stop(signal.SIGINT), 0)
        with Daemon(FAULTS, listen=target) as daemon:
            self.assertTrue(daemon.scrape().has("pmcd_build_info"))

    @needs_tool("strace")
    def test_start_reload_and_stop_open_no_file_for_writing(self):
        daemon = Daemon(DEFAULT, env={"PATH": os.environ["PATH"], "ASAN_OPTIONS": "detect_leaks=0"})
        trace = daemon.directory / "trace"
        daemon.command[:0] = ["strace", "-D", "-f", "-e", "trace=%file", "-o", trace]
        with daemon:
            self.assertTrue(daemon.reload(FAULTS))
            daemon.scrape()
            self.assertEqual(daemon.stop(), 0)
            ended = rf"(?m)^{daemon.pid} +\+\+\+ exited"
            harness.wait_until(lambda: re.search(ended, trace.read_text()), "the trace's end")
            calls = trace.read_text()
        self.assertIn("pmcd.yaml", calls)
        self.assertEqual(re.findall(r".*(?:O_WRONLY|O_RDWR|O_CREAT).*", calls), [])


@needs_tracefs
@needs_tool("prlimit")
class DescriptorLimit(unittest.TestCase):
    """One tracepoint in many groups: a descriptor each, but only one slow close."""

    GROUPS = 1100 // os.cpu_count() + 1
    CONFIG = "groups:\n" + "".join(
        f"  - {{name: g{n}, events: [{{event: 'sched:sched_process_exec', as: e{n}}}]}}\n"
        for n in range(min(GROUPS, 1024))
    )

    def test_a_low_soft_limit_is_raised(self):
        with Daemon(self.CONFIG, prefix=[*WITH_TRACEFS, "prlimit", "--nofile=512:4096"]) as daemon:
            metrics = daemon.scrape()
            self.assertEqual(metrics["process_max_fds"], 4096)
            self.assertGreater(metrics["process_open_fds"], 1024)
            self.assertEqual({value for _, value in metrics.select("pmcd_event_available")}, {1})

    def test_the_limit_that_is_asked_for_is_enough(self):
        def limited(limit):
            return Daemon(self.CONFIG, prefix=[*WITH_TRACEFS, "prlimit", f"--nofile={limit}"])

        with limited(300) as daemon:
            needed = re.search(r"needs (\d+) descriptors", daemon.log)[1]
        with limited(needed) as daemon:
            self.assertEqual(daemon.scrape().label_values("pmcd_event_available", "reason"), {""})

    def test_a_low_hard_limit_is_explained_and_http_goes_on(self):
        with Daemon(self.CONFIG, prefix=[*WITH_TRACEFS, "prlimit", "--nofile=1024:1024"]) as daemon:
            needs = [int(number) for number in re.findall(r"needs? \D*(\d+)", daemon.log)]
            self.assertGreater(max(needs, default=0), 1024, daemon.log[:2000])
            idle = [socket.create_connection(daemon.address) for _ in range(100)]
            metrics = daemon.scrape()
            for connection in idle:
                connection.close()
            self.assertTrue(metrics.has("pmcd_event_available", reason="limit"))
            self.assertTrue(metrics.has("pmcd_cpu_e0_total"))
            self.assertTrue(daemon.reload(FAULTS))
            daemon.scrape_until(lambda found: found.has("pmcd_cpu_page_faults_total"))


@needs_root
@needs_tool("setpriv")
@unittest.skipUnless(
    all(map(has_capability, [CAP_SYS_ADMIN, CAP_PERFMON, CAP_BPF]))
    and int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 2,
    "needs every capability, and a kernel that CAP_PERFMON satisfies",
)
class Capabilities(unittest.TestCase):
    def holders(self, daemon, capability):
        """Whether each set of each thread has it."""
        text = "".join(p.read_text() for p in Path(f"/proc/{daemon.pid}/task").glob("*/status"))
        sets = re.findall(r"Cap(?:Prm|Eff):\s(\w+)", text)
        return {bool(int(bits, 16) >> capability & 1) for bits in sets}

    @needs_tracefs
    def test_sys_admin_is_dropped_and_a_reload_can_still_add_a_tracepoint(self):
        unmount = 'umount -l /sys/kernel/tracing /sys/kernel/debug 2>/dev/null; exec "$@"'
        with Daemon(FAULTS, prefix=["unshare", "--mount", "sh", "-c", unmount, "sh"]) as daemon:
            self.assertTrue(daemon.reload("groups: [{name: t, events: ['sched:sched_switch']}]"))
            self.assertTrue(daemon.scrape().has("pmcd_cpu_sched_sched_switch_total"))
            self.assertEqual(self.holders(daemon, CAP_SYS_ADMIN), {False})
            self.assertEqual(self.holders(daemon, CAP_PERFMON), {True})

    def test_sys_admin_is_kept_where_it_stands_in_for_another(self):
        for missing in ["perfmon", "bpf"]:
            with self.subTest(missing):
                with Daemon(FAULTS, prefix=["setpriv", f"--bounding-set=-{missing}"]) as daemon:
                    self.assertEqual(self.holders(daemon, CAP_SYS_ADMIN), {True})
                    self.assertTrue(daemon.scrape().has("pmcd_cpu_page_faults_total"))

    def test_with_no_privilege_it_serves_the_reason(self):
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 0:
            self.skipTest("anyone may count on this machine")
        with Daemon(FAULTS, prefix=["setpriv", "--bounding-set=-perfmon,-sys_admin"]) as daemon:
            metrics = daemon.scrape()
            self.assertIn("CAP_PERFMON", daemon.log)
        self.assertEqual(metrics.value("pmcd_event_available", reason="permission"), 0)
        self.assertFalse(metrics.has("pmcd_cpu_page_faults_total"))


if __name__ == "__main__":
    harness.main()
