#!/usr/bin/env python3
"""The two processes, judged from outside: what each may do, and what happens when one fails."""

import contextlib
import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import harness
from harness import BUILDDIR, PMCD, Daemon, needs_perf, needs_root, needs_tool, run, wait_until
from harness.process import DEADLINE, descriptors_of, status_of
from harness.product import FRONT_ENDED

CONFIG = "groups: [{name: clock, events: [cpu-clock]}]"
CLOCK = "pmcd_cpu_cpu_clock_seconds_total"
ROGUE = BUILDDIR / "tests/system/pmcd-rogue"
NOBODY = "65534"
USER = "54321"
REFUSED = "Operation not permitted"
# From linux/capability.h.
CAPABILITIES = {
    "dac_override": 1, "dac_read_search": 2, "kill": 5, "setgid": 6, "setuid": 7,
    "net_bind_service": 10, "ipc_lock": 14, "sys_ptrace": 19, "sys_admin": 21, "perfmon": 38, "bpf": 39,
}  # fmt: skip
PR_SET_SECCOMP = 22


def capabilities(pid, which="CapPrm"):
    names = {number: name for name, number in CAPABILITIES.items()}
    bits = int(status_of(pid)[which], 16)
    return {names.get(number, number) for number in range(64) if bits >> number & 1}


def has_ended(pid):
    try:
        return status_of(pid)["State"].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def request(daemon, path="/metrics"):
    client = socket.create_connection(daemon.address, timeout=DEADLINE)
    client.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
    return client


def reply(client):
    with client, contextlib.suppress(ConnectionError):
        return client.makefile("rb").read()
    return b""


def as_user(*options):
    """A daemon of another user, who needs a copy of the program within reach."""
    daemon = Daemon(CONFIG, prefix=["setpriv", "--reuid", USER, "--regid", USER, "--clear-groups", *options])
    daemon.command[daemon.command.index(PMCD)] = shutil.copy(PMCD, daemon.directory)
    for path in daemon.directory.iterdir():
        path.chmod(0o755)
    return daemon


def refusing(*calls):
    return [BUILDDIR / "tests/system/refusing", *calls, "--"]


class Confinement(unittest.TestCase):
    def assert_confined(self, daemon, user):
        self.assertTrue(daemon.scrape().has("pmcd_build_info"))
        front = daemon.front
        status = status_of(front)
        self.assertEqual(status["Name"], "pmcd-front")
        self.assertEqual(set(status["Uid"].split()), {user})
        self.assertEqual((status["NoNewPrivs"], status["Seccomp"]), ("1", "2"))
        for which in ("CapInh", "CapPrm", "CapEff", "CapAmb"):
            self.assertEqual(capabilities(front, which), set(), which)
        held = {re.sub(r":\[\d+\]", "", what) for fd, what in descriptors_of(front).items() if fd != 2}
        loop = {f"anon_inode:[{kind}]" for kind in ("eventpoll", "eventfd", "timerfd")}
        self.assertEqual(held - loop, {"socket"})
        self.assertNotRegex(Path(f"/proc/{front}/maps").read_text("utf-8"), "perf_event|bpf-map")
        self.assertIn("the front serves HTTP without privileges", daemon.log)

    def test_the_front_has_nothing_whoever_runs_this_test(self):
        with open(PMCD, "rb") as inherited, Daemon(CONFIG, pass_fds=[inherited.fileno()]) as daemon:
            self.assertIn(inherited.fileno(), daemon.descriptors())
            self.assert_confined(daemon, str(os.geteuid() or NOBODY))

    @needs_root
    def test_roots_front_has_no_group_and_its_collector_few_capabilities(self):
        with Daemon(CONFIG, extra_groups=[4]) as daemon:
            self.assertTrue(daemon.reload())
            front = status_of(daemon.front)
            self.assertEqual((set(front["Gid"].split()), front["Groups"]), ({NOBODY}, ""))
            self.assertEqual(capabilities(daemon.front, "CapBnd"), set())
            for task in map(int, os.listdir(f"/proc/{daemon.pid}/task")):
                self.assertLessEqual(capabilities(task), set(CAPABILITIES))
                self.assertEqual(capabilities(task, "CapBnd"), set())
                self.assertEqual(status_of(task)["NoNewPrivs"], "1")
            listed = re.search(r"the collector keeps (.*)", daemon.log)[1]
            self.assertEqual(set(re.findall(r"cap_(\w+)", listed)), capabilities(daemon.pid))

    @needs_root
    @needs_tool("setpriv")
    def test_a_plain_users_front_is_confined(self):
        with as_user() as daemon:
            self.assert_confined(daemon, USER)

    @needs_root
    @needs_tool("setpriv")
    def test_ambient_capabilities_reach_only_the_collector_and_only_if_it_needs_them(self):
        granted = "+dac_read_search,+setuid,+chown"
        with as_user(f"--inh-caps={granted}", f"--ambient-caps={granted}") as daemon:
            self.assert_confined(daemon, USER)
            self.assertEqual(capabilities(daemon.pid), {"dac_read_search"})

    @needs_root
    def test_root_can_serve_from_a_private_build_of_another_user(self):
        daemon = Daemon(CONFIG)
        daemon.command[0] = shutil.copy(PMCD, daemon.directory)
        os.chown(daemon.command[0], int(USER), int(USER))
        os.chmod(daemon.command[0], 0o700)
        with daemon:
            self.assert_confined(daemon, NOBODY)

    @needs_root
    @needs_tool("unshare")
    def test_it_serves_where_proc_is_mounted_elsewhere(self):
        if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
            self.skipTest("needs a mount namespace")
        with open(PMCD, "rb") as inherited, tempfile.TemporaryDirectory() as elsewhere:
            script = 'mount --rbind /proc "$0" && mount -t tmpfs none /proc && exec "$@"'
            prefix = ["unshare", "--mount", "sh", "-c", script, elsewhere]
            options = {"prefix": prefix, "pass_fds": [inherited.fileno()]}
            with Daemon(CONFIG, f"--path.procfs={elsewhere}", **options) as daemon:
                self.assert_confined(daemon, NOBODY)

    def test_only_the_front_holds_a_connection(self):
        with Daemon(CONFIG) as daemon, socket.create_connection(daemon.address) as client:
            daemon.scrape()
            ends = f"0100007F:{daemon.port:04X} 0100007F:{client.getsockname()[1]:04X}"
            [line] = [row for row in Path("/proc/net/tcp").read_text("ascii").splitlines() if ends in row]
            name = f"socket:[{line.split()[9]}]"
            holders = [pid for pid in daemon.pids if name in descriptors_of(pid).values()]
            self.assertEqual(holders, [daemon.front])

    def probe(self, prefix):
        checks = json.loads(run("probe", "--json", prefix=prefix, status=None).stdout)["checks"]
        return [(check["status"], check["detail"]) for check in checks if check["name"] == "front"]

    def assert_serves_with_the_rest(self, prefix, lack):
        """Returns the status of the front."""
        [(status, detail)] = self.probe(prefix)
        self.assertEqual(status, "warning")
        self.assertIn(lack, detail)
        with Daemon(CONFIG, prefix=prefix) as daemon:
            self.assertTrue(daemon.scrape().has("pmcd_build_info"))
            self.assertEqual(daemon.log.count("warning: the front"), 1)
            self.assertIn(f"warning: the front {lack}", daemon.log)
            self.assertNotIn("without privileges", daemon.log)
            return status_of(daemon.front)

    def test_probe_finds_nothing_where_every_measure_is_allowed(self):
        self.assertEqual([status for status, _ in self.probe([])], ["ok"])

    def test_a_runtime_that_refuses_the_filter_is_reported(self):
        runtime = refusing("seccomp", f"prctl:{PR_SET_SECCOMP}")
        front = self.assert_serves_with_the_rest(runtime, "has no system call filter")
        self.assertNotIn("0", front["Uid"].split())
        self.assertEqual(int(front["CapPrm"], 16), 0)

    @needs_root
    @needs_tool("setpriv")
    def test_a_root_that_may_not_change_its_user_is_reported(self):
        front = self.assert_serves_with_the_rest(["setpriv", "--bounding-set=-setuid"], "stays root")
        self.assertEqual((int(front["CapPrm"], 16), front["Seccomp"]), (0, "2"))


class RogueFront(unittest.TestCase):
    def rogue(self, mode, port=0, **options):
        environment = {**os.environ, "PMCD_TEST_ROGUE": mode, "PMCD_TEST_PORT": str(port)}
        daemon = Daemon(CONFIG, binary=ROGUE, env=environment, **options)
        environment["PMCD_TEST_DIRECTORY"] = str(daemon.directory)
        daemon.directory.chmod(0o777)
        return daemon

    def attempts(self, mode):
        """The result of each, and whether a connection arrived."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            with self.rogue(mode, listener.getsockname()[1]) as daemon:
                self.assertTrue(daemon.scrape().has("pmcd_build_info"))
                results = dict(re.findall(r"tried (.*): (.*)", daemon.log))
            return results, bool(select.select([listener], [], [], 0)[0])

    def test_each_forbidden_thing_fails(self):
        results, connected = self.attempts("escape")
        self.assertGreaterEqual(len(results), 25)
        self.assertEqual(results, dict.fromkeys(results, REFUSED))
        self.assertFalse(connected)

    def test_the_same_attempts_get_through_without_the_confinement(self):
        results, connected = self.attempts("unconfined")
        # The kernel may refuse these to any process that has less than its parent.
        guarded = {"read its memory", "open a counter", "use BPF", "make a file", "remove a file"}
        self.assertGreaterEqual(len(results), 25)
        self.assertLessEqual({name for name in results if results[name] == REFUSED}, guarded)
        self.assertTrue(connected)

    def test_a_wrong_message_ends_the_front_and_not_the_collector(self):
        for mode in ("text", "short", "subject", "unasked", "deaf"):
            with self.subTest(mode), self.rogue(mode, loses_fronts=True) as daemon:
                first = daemon.front
                self.assertEqual(reply(request(daemon)), b"")
                daemon.wait_log("the front sent a message that is not allowed")
                self.assertTrue(has_ended(first))
                self.assertEqual(daemon.get("/icon.svg").status, 200)

    def test_questions_are_answered_no_faster_than_the_limit(self):
        with self.rogue("flood") as daemon:
            self.assertEqual(daemon.get("/metrics").status, 200)
            count, seconds = re.search(r"(\d+) answers took (\S+) s", daemon.log).groups()
        self.assertGreaterEqual(float(seconds), (int(count) - 101) / 2000)


class Failures(unittest.TestCase):
    def kill_front(self, daemon, how=signal.SIGKILL):
        since = len(daemon.log)
        os.kill(daemon.front, how)
        return daemon.wait(lambda: FRONT_ENDED.search(daemon.log, since), "the front to end")

    @needs_perf
    def test_a_front_that_dies_is_replaced_ever_more_slowly_and_no_total_falls(self):
        with Daemon(CONFIG, loses_fronts=True) as daemon:
            scrapes, delays = [daemon.scrape()], []
            for _ in range(4):
                began = time.monotonic()
                story, delay = self.kill_front(daemon).groups()
                self.assertIn("was ended by signal 9", story)
                scrapes.append(daemon.scrape())
                self.assertGreaterEqual(time.monotonic() - began, float(delay))
                delays.append(float(delay))
        self.assertEqual(delays, [0.1, 0.2, 0.4, 0.8])
        self.assertEqual([each["pmcd_front_restarts_total"] for each in scrapes], [0, 1, 2, 3, 4])
        totals = [each.total(CLOCK) for each in scrapes]
        self.assertEqual(totals, sorted(set(totals)))

    def test_the_cpu_time_of_past_fronts_stays_in_the_total(self):
        def cpu_time(pid):
            return time.clock_gettime(~pid << 3 | 2)

        with Daemon(CONFIG, loses_fronts=True) as daemon:
            past = cpu_time(daemon.front)
            self.kill_front(daemon)
            self.assertEqual(daemon.get("/icon.svg").status, 200)
            least = past + sum(map(cpu_time, daemon.pids))
            self.assertGreaterEqual(daemon.scrape()["process_cpu_seconds_total"], least - 1e-5)

    def test_a_front_is_started_after_an_upgrade_has_removed_the_program(self):
        daemon = Daemon(CONFIG, loses_fronts=True)
        daemon.command[0] = shutil.copy(PMCD, daemon.directory)
        with daemon:
            os.unlink(daemon.command[0])
            self.kill_front(daemon)
            self.assertEqual(daemon.scrape()["pmcd_front_restarts_total"], 1)

    def test_a_reload_between_two_fronts_reaches_the_next(self):
        with Daemon(f"listen: 127.0.0.1:0\n{CONFIG}", listen=None, loses_fronts=True) as daemon:
            for _ in range(3):
                daemon.scrape()
                self.kill_front(daemon)
            self.assertTrue(daemon.reload(f"listen: 127.0.0.2:0\n{CONFIG}"))
            self.assertEqual(daemon.address[0], "127.0.0.2")
            self.assertTrue(daemon.scrape().has("pmcd_build_info"))

    def test_a_reload_that_loses_its_front_changes_nothing(self):
        with Daemon(f"listen: 127.0.0.1:0\n{CONFIG}", listen=None, loses_fronts=True) as daemon:
            before, front, port = daemon.scrape(), daemon.front, harness.free_port()
            os.kill(front, signal.SIGSTOP)
            daemon.wait(lambda: status_of(front)["State"].startswith("T"), "the front to stop")
            harness.write(daemon.config, f"listen: 127.0.0.2:{port}\ninterval: 2s\n{CONFIG}")
            daemon.process.send_signal(signal.SIGHUP)
            listening = f"0200007F:{port:04X} 00000000:0000 0A"
            daemon.wait(lambda: listening in Path("/proc/net/tcp").read_text("ascii"), "the new socket")
            os.kill(front, signal.SIGKILL)
            daemon.wait_log("reload failed")
            self.assertRaises(ConnectionRefusedError, socket.create_connection, ("127.0.0.2", port))
            self.assertEqual(daemon.scrape().select("pmcd_config_info"), before.select("pmcd_config_info"))

    def test_under_the_watchdog_a_front_that_hangs_is_replaced(self):
        environment = {**os.environ, "WATCHDOG_USEC": "4000000"}
        with Daemon(CONFIG, env=environment, loses_fronts=True) as daemon:
            self.assertEqual(self.kill_front(daemon, signal.SIGSTOP)[1], "stopped answering")
            self.assertTrue(daemon.scrape().has("pmcd_build_info"))

    def test_without_its_collector_the_front_answers_nothing_and_ends(self):
        with Daemon(CONFIG) as daemon:
            daemon.scrape()
            front = daemon.front
            daemon.process.send_signal(signal.SIGSTOP)
            daemon.wait(lambda: status_of(daemon.pid)["State"].startswith("T"), "the stop")
            clients = [request(daemon, path) for path in ("/metrics", "/status.json", "/-/healthy")]
            self.assertEqual(daemon.get("/icon.svg").status, 200)
            self.assertEqual(daemon.stop(signal.SIGKILL), -signal.SIGKILL)
            self.assertEqual([reply(client) for client in clients], [b""] * 3)
            wait_until(lambda: has_ended(front), "the front to end")

    def test_a_front_that_hangs_still_ends_with_its_collector(self):
        for how in (signal.SIGTERM, signal.SIGKILL):
            with self.subTest(how), Daemon(CONFIG) as daemon:
                front = daemon.front
                os.kill(front, signal.SIGSTOP)
                self.assertEqual(daemon.stop(how), 0 if how == signal.SIGTERM else -how)
                wait_until(lambda: has_ended(front), "the front to end")

    def test_signals_to_the_whole_group_are_the_collectors(self):
        with Daemon(CONFIG, start_new_session=True) as daemon:
            front = daemon.front
            os.killpg(daemon.pid, signal.SIGHUP)
            daemon.wait_log("reloaded")
            self.assertEqual(daemon.scrape()["pmcd_front_restarts_total"], 0)
            os.killpg(daemon.pid, signal.SIGINT)
            self.assertEqual(daemon.process.wait(DEADLINE), 0)
            self.assertTrue(has_ended(front))

    def test_answers_larger_than_the_sockets_buffer_cross_whole(self):
        metrics = {f"m{n}": {"formula": "cpu_clock", "help": f"{n}" * 100} for n in range(1000)}
        config = json.dumps({"groups": [{"name": "g", "events": ["cpu-clock"], "metrics": metrics}]})
        with Daemon(config) as daemon:
            clients = [request(daemon, path) for path in ("/status.json", "/metrics") * 4]
            bodies = [reply(client).partition(b"\r\n\r\n")[2] for client in clients]
        for body in bodies[0::2]:
            rows = {row["name"]: row["help"] for row in json.loads(body)["groups"][0]["rows"]}
            for name, metric in metrics.items():
                self.assertIn(metric["help"], rows[name])
        for body in bodies[1::2]:
            self.assertEqual(len(harness.parse(body.decode()).select("pmcd_metric_available")), 1000)


if __name__ == "__main__":
    harness.main()
