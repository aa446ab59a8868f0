#!/usr/bin/env python3
"""`pmcd pause` and `pmcd resume`, on this kernel.

The hardware is an uncore PMU in a made-up sysfs. Its type is that of this kernel's msr PMU, so
its one event really opens, and counts the TSC. The lab has the cases with real counters.
"""

import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import harness
from harness import PMCD, Background, Daemon, needs_perf, needs_root, needs_tool, run, wait_until, write
from harness.process import DEADLINE, children_of

CONFIG = """groups:
- name: box
  scope: uncore
  required: true
  counters: {ticks: uncore_box@ticks@, clipped: "max(uncore_box@ticks@ - 1, 0)"}
  metrics: {twice: 2 * uncore_box@ticks@}
- {name: clock, events: [cpu-clock]}
interval: 100ms
"""
TICKS = "pmcd_uncore_ticks_total"
CLOCK = "pmcd_cpu_cpu_clock_seconds_total"
USER = 54321
MSR_TYPE = Path("/sys/bus/event_source/devices/msr/type")


class Lender(Daemon):
    def __init__(self, config=CONFIG, **options):
        if not MSR_TYPE.exists():
            raise unittest.SkipTest("needs the msr PMU of x86")
        super().__init__(config, **options)
        sysfs = self.directory / "sys"
        box = sysfs / "bus/event_source/devices/uncore_box"
        files = {"cpumask": "0", "format/event": "config:0-7", "events/ticks": "event=0"}
        write(box / "type", MSR_TYPE.read_text("ascii"))
        for name, text in files.items():
            write(box / name, text + "\n")
        (sysfs / "devices").symlink_to("/sys/devices")
        self.command.append(f"--path.sysfs={sysfs}")

    def ask(self, verb, *arguments, **options):
        return run(verb, "--pid", str(self.pid), *arguments, **options)

    def borrower(self, *arguments, **popen):
        """A pause whose command runs until its standard input closes."""
        command = [PMCD, "pause", "--pid", str(self.pid), *arguments, "sh", "-c", "echo running; exec cat"]
        return Borrower(command, stdin=subprocess.PIPE, **popen)

    def is_paused(self):
        return self.scrape().has("pmcd_event_available", event="ticks", reason="paused")

    def wait_resumed(self):
        self.scrape_until(lambda metrics: metrics.has(TICKS), "the pause to end")

    def counters(self):
        return list(self.descriptors().values()).count("anon_inode:[perf_event]")


class Borrower(Background):
    def wait_ready(self):
        self.wait_log("running")

    def end(self):
        self.process.stdin.close()
        return self.process.wait(DEADLINE)


def as_user(user):
    return ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]


@needs_perf
class Pause(unittest.TestCase):
    def test_hardware_closes_software_goes_on_and_every_total_stays(self):
        with Lender() as daemon:
            before = daemon.scrape_until(lambda metrics: metrics.total(TICKS) > 1e9)
            self.assertIn("has paused 2 hardware events for 600 s", daemon.ask("pause").stderr)
            self.assertEqual(daemon.counters(), len(before.select(CLOCK)))

            during = daemon.scrape()
            self.assertEqual([name for name in during.samples if name.startswith("pmcd_uncore_")], [])
            self.assertEqual(during.value("pmcd_event_available", event="ticks", reason="paused"), 0)
            self.assertEqual(during.value("pmcd_metric_available", metric="twice", reason="paused"), 0)
            self.assertGreater(during.total(CLOCK), before.total(CLOCK))

            daemon.ask("resume")
            after = daemon.scrape()
            self.assertGreater(after.total(TICKS), before.total(TICKS))
            self.assertGreater(after.total(CLOCK), during.total(CLOCK))
            daemon.scrape_until(lambda metrics: metrics.has("pmcd_uncore_twice"))

    def test_it_survives_reloads_good_and_bad(self):
        with Lender() as daemon:
            before = daemon.scrape_until(lambda metrics: metrics.total(TICKS) > 1e9)
            daemon.ask("pause")
            self.assertFalse(daemon.reload("gruops: []"))
            self.assertTrue(daemon.is_paused())
            self.assertTrue(daemon.reload(CONFIG.replace("cpu-clock", "page-faults")))
            self.assertTrue(daemon.is_paused())
            write(daemon.config, "a resume reads no file")
            daemon.ask("resume")
            after = daemon.scrape()
            self.assertGreater(after.total(TICKS), before.total(TICKS))
            self.assertTrue(after.has("pmcd_cpu_page_faults_total"))

    def test_it_ends_by_itself(self):
        with Lender() as daemon:
            daemon.ask("pause", "--for", "500ms")
            daemon.wait_resumed()

    def test_overlapping_pauses_last_until_the_last_ends(self):
        with Lender() as daemon, daemon.borrower() as first, daemon.borrower() as second:
            self.assertEqual(first.end(), 0)
            self.assertTrue(daemon.is_paused())
            daemon.ask("pause", "--for", "1ms")
            self.assertTrue(daemon.is_paused())
            self.assertEqual(second.end(), 0)
            self.assertFalse(daemon.is_paused())

    def test_pauses_and_reloads_at_once_leave_it_counting_and_no_counter_behind(self):
        with Lender() as daemon:
            last = daemon.scrape().total(TICKS)
            for _ in range(10):
                command = [PMCD, "pause", "--pid", str(daemon.pid), "--log.level=warn", "true"]
                borrowers = [subprocess.Popen(command) for _ in range(3)]
                daemon.process.send_signal(signal.SIGHUP)
                self.assertEqual([each.wait(DEADLINE) for each in borrowers], [0, 0, 0])
                total = daemon.scrape().total(TICKS)
                self.assertGreater(total, last)
                last = total
            daemon.ask("pause")
            self.assertEqual(daemon.counters(), len(daemon.scrape().select(CLOCK)))


@needs_perf
class Command(unittest.TestCase):
    def test_it_runs_in_the_pause_with_its_own_streams_flags_and_status(self):
        with Lender() as daemon:
            script = f"""import sys, urllib.request
opener = urllib.request.build_opener(urllib.request.ProxyHandler({{}}))
print(input(), b'reason="paused"' in opener.open("http://{daemon.target}/metrics").read())
sys.exit(7)"""
            result = daemon.ask("pause", sys.executable, "-c", script, input="heard", status=7)
            self.assertEqual(result.stdout, "heard True\n")
            self.assertTrue(daemon.scrape().has(TICKS))

    def test_one_that_is_killed_or_cannot_run_gives_a_shells_status(self):
        commands = {137: ["sh", "-c", "kill -KILL $$"], 127: ["/nonexistent"], 126: ["/dev/null"]}
        with Lender() as daemon:
            for status, command in commands.items():
                daemon.ask("pause", "--", *command, status=status)
                self.assertTrue(daemon.scrape().has(TICKS))

    def test_signals_are_passed_on_and_a_killed_borrower_ends_its_pause(self):
        with Lender() as daemon:
            with daemon.borrower() as borrower:
                self.assertEqual(borrower.stop(signal.SIGTERM), 128 + signal.SIGTERM)
                self.assertFalse(daemon.is_paused())
            with daemon.borrower() as borrower:
                [command] = children_of(borrower.pid)
                borrower.stop(signal.SIGKILL)
                daemon.wait_resumed()
                self.assertTrue(Path(f"/proc/{command}").exists())

    def test_it_runs_on_with_a_warning_when_the_pause_is_ended(self):
        with Lender() as daemon:
            with daemon.borrower("--for", "1ms") as borrower:
                borrower.wait_log("sh runs on without a pause: the time is up")
                daemon.wait_resumed()
                self.assertEqual(borrower.end(), 0)
            with daemon.borrower() as borrower:
                daemon.ask("resume")
                self.assertFalse(daemon.is_paused())
                borrower.wait_log("`pmcd resume` has ended")
                self.assertEqual(borrower.end(), 0)
            with daemon.borrower() as borrower:
                self.assertEqual(daemon.stop(), 0)
                borrower.wait_log("the daemon has ended")
                self.assertEqual(borrower.end(), 0)


class Access(unittest.TestCase):
    @needs_root
    @needs_tool("setpriv")
    def test_only_root_and_the_daemons_user_may_ask(self):
        daemon = Daemon("groups: [{name: a, events: [cpu-clock]}]", prefix=as_user(USER))
        program = daemon.command[daemon.command.index(PMCD)] = shutil.copy(PMCD, daemon.directory)
        daemon.config.chmod(0o644)
        with daemon:
            for user, status in (USER + 1, 1), (USER, 0), (0, 0):
                for verb in "pause", "resume":
                    command = [*as_user(user), program, verb, "--pid", str(daemon.pid)]
                    result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE)
                    self.assertEqual(result.returncode, status, result.stderr)
                    self.assertEqual("only root and the daemon's own user" in result.stderr, bool(status))
                self.assertEqual(f"user {user} asks for a pause" in daemon.log, not status)

    @needs_perf
    def test_no_http_request_and_no_wrong_message_brings_a_pause(self):
        with Lender() as daemon:
            for method in "GET", "POST", "PUT":
                for path in "/-/pause", "/pause":
                    self.assertIn(daemon.get(path, method=method).status, (404, 405))
            sockets = Path("/proc/net/unix").read_text("latin-1").split()
            [name] = [word for word in sockets if word.startswith(f"@pmcd/{daemon.pid}/")]
            begin = struct.pack("QQ", 1, 10**9)
            for message in begin[:-1], begin + b"x", struct.pack("QQ", 5, 10**9):
                with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
                    client.settimeout(DEADLINE)
                    client.connect("\0" + name[1:])
                    client.send(message)
                    self.assertEqual(client.recv(1), b"")
            self.assertFalse(daemon.is_paused())

    def test_a_process_that_is_no_daemon_is_left_alone_and_the_command_is_not_run(self):
        with Background(["sleep", "1000"]) as other, socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as fake:
            fake.bind(f"\0pmcd/{other.pid}/0")
            fake.listen()
            result = run("pause", "--pid", str(other.pid), "echo", "ran", status=1)
            self.assertIn("is no pmcd daemon", result.stderr)
            self.assertEqual((result.stdout, other.process.poll()), ("", None))

    @needs_perf
    def test_without_a_pid_it_finds_the_service(self):
        with tempfile.TemporaryDirectory() as directory:
            environment = {**os.environ, "RUNTIME_DIRECTORY": directory}
            with Lender() as other, Lender(env=environment) as service:
                wait_until(Path(directory, "last-reload").exists, "the outcome of the start")
                run("pause", env=environment)
                self.assertEqual((service.is_paused(), other.is_paused()), (True, False))

    @needs_root
    @needs_tool("unshare", "nsenter")
    def test_it_finds_a_lone_daemon_and_root_reaches_one_in_a_container(self):
        config = "groups: [{name: a, events: [cpu-clock]}]"
        if subprocess.run(["unshare", "--net", "--pid", "--fork", "true"], capture_output=True).returncode:
            self.skipTest("needs namespaces")
        with Background(["unshare", "--net", "sh", "-c", "echo made; exec sleep 1000"]) as space:
            space.wait_log("made")
            inside = ["nsenter", f"--net=/proc/{space.pid}/ns/net"]
            options = {"prefix": inside, "env": {**os.environ, "RUNTIME_DIRECTORY": str(space.directory)}}
            self.assertIn("no daemon runs here", run("pause", status=1, **options).stderr)
            with Daemon(config, listen=":0", prefix=inside) as daemon:
                self.assertIn(f"process {daemon.pid} has paused", run("pause", **options).stderr)
                contained = [*inside, "unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
                with Daemon(config, listen=":0", prefix=contained) as container:
                    self.assertIn("several daemons", run("resume", status=1, **options).stderr)
                    [collector] = children_of(container.pid)
                    run("pause", "--pid", str(collector))
                    self.assertIn("user 0 asks for a pause", container.log)
                    container.stop(signal.SIGKILL)


if __name__ == "__main__":
    harness.main()
