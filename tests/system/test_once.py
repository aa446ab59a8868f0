#!/usr/bin/env python3
"""`pmcd once`, for a while and for a command."""

import os
import pty
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness
from harness import PMCD, WORKLOAD, Workload, needs_perf, needs_root, needs_tool, parse, run

FAULTS = "pmcd_process_page_faults_user_total"
COUNT = ("once", "-e", "page-faults:u")
NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
WAITS = ("sh", "-c", "echo started; exec sleep 600")


def paranoid_level():
    setting = Path("/proc/sys/kernel/perf_event_paranoid")
    return int(setting.read_text("ascii")) if setting.exists() else None


def start(*arguments, prefix=(), **options):
    """Returns once the command has said that it started."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    process = subprocess.Popen([*prefix, PMCD, *arguments], **pipes, **options)
    for line in process.stderr:
        if line == "started\n":
            break
    return process


class Usage(unittest.TestCase):
    def test_a_typo_is_bad_usage_and_the_command_is_not_run(self):
        result = run("once", "-e", "page-fautls", "--", "echo", "it ran", status=2)
        self.assertIn("page-faults", result.stderr)
        self.assertNotIn("it ran", result.stderr)
        self.assertEqual(result.stdout, "")

    def test_a_config_file_does_not_go_with_a_command(self):
        self.assertIn("-e", run("once", "-c", "/dev/null", "--", "true", status=2).stderr)

    @unittest.skipIf(harness.has_pmu(), "this machine has a hardware PMU")
    def test_it_fails_at_once_if_nothing_can_be_counted(self):
        for rest in (["--for=1h"], ["--", "echo", "it ran"]):
            result = run("once", "-e", "cycles", *rest, status=1)
            self.assertEqual(parse(result.stdout).value("pmcd_event_available"), 0)
            self.assertNotIn("it ran", result.stderr)


@needs_perf
class ForAWhile(unittest.TestCase):
    def test_it_counts_each_cpu_for_at_least_that_long(self):
        metrics = parse(run("once", "--for=200ms", "-e", "cpu-clock,page-faults").stdout)
        self.assertTrue(metrics.has("pmcd_cpu_page_faults_total"))
        self.assertGreater(metrics.value("pmcd_cpu_cpu_clock_seconds_total", cpu=0), 0.19)

    def test_a_formula_is_over_the_whole_run_and_new_processes_are_found(self):
        name = f"once{os.getpid()}"
        yaml = f"""
            interval: 10ms
            groups:
              - {{name: g, scope: process, match: [{{comm: {name}}}], events: [page-faults],
                  backend: kernel, metrics: {{twice: 2 * page_faults}}}}
            """
        with tempfile.TemporaryDirectory() as directory:
            command = [PMCD, "once", "--for=1h", "-c", harness.write(Path(directory, "c.yaml"), yaml)]
            with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as once:

                def counters():
                    links = Path(f"/proc/{once.pid}/fd").glob("*")
                    return sum("perf_event" in os.path.realpath(link) for link in links)

                def reads():
                    return int(Path(f"/proc/{once.pid}/io").read_text("ascii").split()[5])

                def some_samples():
                    before = reads()
                    harness.wait_until(lambda: reads() > before + 300)

                try:
                    harness.wait_until(counters)
                    some_samples()
                    idle = counters()
                    with Workload(name) as work:
                        harness.wait_until(lambda: counters() > idle)
                        some_samples()
                        work.faults(3000)
                        some_samples()
                finally:
                    once.terminate()
                metrics = parse(once.communicate()[0])
        faults = metrics.value("pmcd_process_page_faults_total")
        self.assertAlmostEqual(faults, 3010, delta=10)
        self.assertEqual(metrics.value("pmcd_process_twice"), 2 * faults)


@needs_perf
class ForACommand(unittest.TestCase):
    def test_its_threads_and_children_are_counted(self):
        def faults(count):
            steps = [f"faults {count}", f"threads 2 faults {count}", f"children 3 faults {count}"]
            return parse(run(*COUNT, "--", WORKLOAD, *steps).stdout).value(FAULTS, process="workload")

        self.assertAlmostEqual(faults(5001) - faults(1), 6 * 5000, delta=150)

    def test_what_it_prints_stays_out_of_the_exposition(self):
        result = run(*COUNT, "--", "cat", input="no newline")
        self.assertIn("no newline", result.stderr)
        self.assertGreater(parse(result.stdout).value(FAULTS), 0)

    def test_one_that_cannot_be_run_is_an_error(self):
        result = run(*COUNT, "--", "/nonexistent/program", status=1)
        self.assertIn("cannot run /nonexistent/program: No such file", result.stderr)
        self.assertEqual(result.stdout, "")

    def test_one_that_fails_is_reported_and_still_counted(self):
        for script, report in (("exit 3", "exit status 3"), ("kill -KILL $$", "signal 9")):
            result = run(*COUNT, "--", "sh", "-c", script)
            self.assertIn(report, result.stderr)
            self.assertGreater(parse(result.stdout).value(FAULTS), 0)

    @needs_tool("prlimit")
    def test_it_finds_signals_limits_and_descriptors_as_they_were(self):
        def prepare():
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)

        limit = ["prlimit", "--nofile=777:"]
        for command in (
            ["grep", "-hE", "^Sig(Blk|Ign)|open files", "/proc/self/status", "/proc/self/limits"],
            ["ls", "/proc/self/fd"],
        ):
            plain = subprocess.check_output([*limit, *command], preexec_fn=prepare, text=True)
            result = run(*COUNT, "--log.level=error", "--", *command, prefix=limit, preexec_fn=prepare)
            self.assertEqual(result.stderr, plain)

    def test_for_puts_an_end_to_it(self):
        result = run(*COUNT, "--for=300ms", "--", "sleep", "600")
        self.assertTrue(parse(result.stdout).has(FAULTS))

    def test_a_signal_is_passed_on_and_the_counts_are_still_printed(self):
        with start(*COUNT, "--", *WAITS) as once:
            once.terminate()
            self.assertGreater(parse(once.communicate(timeout=60)[0]).value(FAULTS), 0)
            self.assertEqual(once.returncode, 0)

    @needs_tool("setsid", "env")
    def test_the_counts_are_printed_after_ctrl_c(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        prefix = ["env", "--default-signal=INT", "setsid", "--ctty"]
        with start(*COUNT, "--", *WAITS, prefix=prefix, stdin=terminal) as once:
            os.write(keyboard, b"\x03")
            self.assertGreater(parse(once.communicate(timeout=60)[0]).value(FAULTS), 0)
            self.assertEqual(once.returncode, 0)

    @needs_root
    @needs_tool("setpriv")
    @unittest.skipUnless(paranoid_level() == 2, "needs perf_event_paranoid=2")
    def test_user_mode_needs_no_privilege_and_kernel_mode_is_not_faked(self):
        with tempfile.TemporaryDirectory() as directory:
            Path(directory).chmod(0o755)
            pmcd, workload = (shutil.copy(program, directory) for program in (PMCD, WORKLOAD))
            events = "page-faults:u,context-switches"
            command = [*NOBODY, pmcd, "once", "-e", events, "--", workload, "faults 20000"]
            metrics = parse(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
        self.assertAlmostEqual(metrics.value(FAULTS), 21000, delta=1000)
        self.assertFalse(metrics.has("pmcd_process_context_switches_total"))
        self.assertEqual(metrics.value("pmcd_event_available", reason="permission"), 0)

    def test_a_clock_needs_no_privilege_and_includes_kernel_mode(self):
        with tempfile.TemporaryDirectory() as directory:
            Path(directory).chmod(0o755)
            pmcd, workload = (shutil.copy(program, directory) for program in (PMCD, WORKLOAD))
            command = [*NOBODY, pmcd, "once", "-e", "task-clock", "--", workload, "faults 20000"]
            metrics = parse(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
        # Faults spend most of their time in the kernel.
        on_cpu = metrics.value("pmcd_process_running_seconds_total")
        self.assertGreater(on_cpu, 0)
        self.assertAlmostEqual(metrics.value("pmcd_process_task_clock_seconds_total") / on_cpu, 1, 2)


if __name__ == "__main__":
    harness.main()
