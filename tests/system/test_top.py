#!/usr/bin/env python3
"""pmcd top, in real terminals. With PMCD_SCREENSHOTS=DIR, its screens are kept there."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness
from harness import BUILDDIR, PMCD, Background, Daemon, Workload
from harness import free_port, needs_perf, needs_root, needs_tool, run, write
from stand_in import DIAGNOSES, RECORDINGS, SIMULATOR, Host, StandIn, of_cgroups, recorded, simulated
from terminal import Pty, Tmux

TOP = [PMCD, "top", "-I", "100ms"]
HOSTILE = "\x1b]0;x\x07\x1b[9J\x9b\u202e"
needs_top = unittest.skipUnless((BUILDDIR / "pmcd-top").exists(), "pmcd was built without top")


def batch(address, *flags, **options):
    return run(*TOP[1:], "--batch", "-n", "1", *flags, address, **options)


def table(text, title):
    """The rows of one view of a batch frame, by name. Numbers end where their titles do."""
    heading, *lines = text.split(f"\n{title}: ")[1].split("\n\n")[0].splitlines()[1:]
    titles = list(re.finditer(r"\S+( \S+)*", heading))[1:]
    rows = {}
    for line in lines:
        rows[line.split("  ")[0]] = {
            title[0]: line[title.start() :] if title[0] == "held back by" else line[: title.end()].split()[-1]
            for title in titles
        }
    return rows


def services(count):
    """Service N uses N + 1 hundredths of a CPU, and its IPC falls as N rises."""
    return of_cgroups(
        {
            f"/system.slice/unit-{n}.service": {"cpu_clock_seconds": (n + 1) / 100, "cycles": 1e9, "instructions": 1e7 * (count - n)}
            for n in range(count)
        }
    )


def names(screen):
    return re.findall(r"^(\S+)", "\n".join(screen.splitlines()[4:-1]), re.M)


@needs_top
class Figures(unittest.TestCase):
    def test_each_busy_target_gets_the_diagnosis_that_its_terms_allow(self):
        with StandIn(of_cgroups({path: rates for path, (rates, _) in DIAGNOSES.items()})) as host:
            rows = table(batch(host.url).stdout, "Services")
        verdicts = {path: row["held back by"] for path, row in rows.items()}
        self.assertEqual(verdicts, {path: verdict for path, (_, verdict) in DIAGNOSES.items()})
        self.assertEqual((rows["/crowded"]["wait"], rows["/crowded"]["top-down"]), ("21.0%", "RSBBBBBBBB"))
        self.assertEqual((rows["/only-ipc"]["wait"], rows["/only-ipc"]["top-down"]), ("-", "-"))

    @unittest.skipUnless(SIMULATOR.exists(), "needs the programs of `make check`")
    def test_256_simulated_cpus(self):
        with StandIn(simulated()) as host:
            rows = table(batch(host.url).stdout, "CPUs")
            self.assertEqual(
                [(name, row["IPC"], row["coverage"]) for name, row in rows.items()],
                [(f"cpu {n}", f"{(n % 32 + 1) / 10:.2f}", "75.0%") for n in range(255)],
            )
            self.assertEqual(list(table(batch(host.url, "--filter", "U 25").stdout, "CPUs")), [f"cpu {n}" for n in (25, *range(250, 255))])

    def test_the_recordings_of_the_lab_show_the_rates_of_its_model(self):
        for guest, second_ipc in ("sapphire", "0.33"), ("alder", "0.66"):
            with self.subTest(guest), StandIn(recorded(RECORDINGS / guest)) as host:
                output = batch(host.url).stdout
                job = table(output, "Services")["/job"]
                self.assertEqual((job["IPC"], job["retiring"], job["held back by"]), ("0.33", "40.0%", "back end"))
                self.assertEqual([row["IPC"] for row in table(output, "CPUs").values()], ["0.33", second_ipc])

    def test_a_restart_makes_no_spike_though_the_totals_rise(self):
        with StandIn(services(1)) as host, Background([*TOP, host.url]) as top:
            top.wait_log("unit-0")
            restarted = services(1)
            restarted.levels = {series: 1e15 for series in [*restarted.levels, *restarted.rates]}
            restarted.levels['pmcd_cgroup_instructions_total{cgroup="/system.slice/unit-0.service"}'] = 2e15
            host.host, scrapes = restarted, host.scrapes
            top.wait(lambda: host.scrapes > scrapes + 3, "frames after the restart")
            frames = top.log.split("pmcd top")[1:-1]
        ipcs = {row["IPC"] for frame in frames for row in table(frame, "Services").values()}
        self.assertEqual(ipcs, {"0.010"})

    def test_what_is_no_daemon_is_named(self):
        self.assertIn("nothing answers there", batch(f":{free_port()}", status=1).stderr)
        self.assertIn("must be HOST:PORT", batch("file:///dev/null", status=2).stderr)
        with StandIn(Host({"node_cpu_seconds_total": 1})) as other:
            self.assertIn("no metric of pmcd", batch(other.url, status=1).stderr)

    def test_broken_lines_are_passed_over(self):
        broken = ['pmcd_cpu_a_total{cpu="0', "pmcd_cpu_a_total{cpu}", 'pmcd_cpu_a_total{cpu="\\', "{"]
        host = Host({'pmcd_cpu_a_total{cpu="1"}': 0}, dict.fromkeys(broken, 1), '{"groups":[7,{"rows":1}]}')
        with StandIn(host) as stand_in:
            self.assertEqual(table(batch(stand_in.url).stdout, "CPUs"), {"cpu 1": {"a/s": "0"}})

    @needs_tool("ldd")
    def test_only_top_loads_ncurses_and_curl(self):
        for program, expected in ((PMCD, set()), (BUILDDIR / "pmcd-top", {"libncursesw", "libcurl"})):
            self.assertEqual(set(re.findall("libncursesw|libcurl", subprocess.check_output(["ldd", program], text=True))), expected)


@needs_top
@needs_tool("tmux")
class Screen(unittest.TestCase):
    def test_sort_search_open_and_help_at_80_by_24(self):
        with StandIn(services(200)) as host, Tmux(*TOP, host.url) as tmux:
            screen = tmux.wait_for(r"CPU▼.*\nunit-199\.service +\d")
            self.assertEqual(names(screen), [f"unit-{n}.service" for n in range(199, 180, -1)])
            self.assertRegex(screen, r"\A.* \d+ s old\n\[1 Services\]")
            tmux.press("Right")
            tmux.wait_for(r"IPC▼.*\nunit-0\.service .* 2\.00")
            tmux.press("r")
            tmux.wait_for(r"IPC▲.*\nunit-199\.service")
            tmux.press("/", "T-17", "Enter")
            tmux.wait_for("/T-17  11 of 200 targets")
            tmux.press("End", "Enter")
            tmux.wait_for(r"^/system.slice/unit-17\.service\n(.*\n)*IPC +1\.83 +█{3,} +1\.83")
            tmux.press("?")
            tmux.wait_for("Reverse the order(.*\n)*- +Not counted")
            tmux.keep("help")
            tmux.press("Escape")
            tmux.wait_for("11 of 200")
            tmux.press("Escape")
            tmux.wait_for("^200 targets")
            tmux.press("q")
            tmux.wait_exit()

    def test_it_follows_the_size_of_the_terminal(self):
        with StandIn(of_cgroups({path: rates for path, (rates, _) in DIAGNOSES.items()})) as host, Tmux(*TOP, host.url) as tmux:
            self.assertNotIn("back end  ", tmux.wait_for(r"^/crowded .* RSBBBBBBBB .*waiting for a CPU$").splitlines()[3])
            tmux.keep("diagnoses")
            for size in ((2, 2), (20, 5)):
                tmux.resize(*size)
                tmux.press("Enter", "Down", "?", "?", "!", "!")
            tmux.resize(250, 40)
            tmux.press("?", "Escape")
            screen = tmux.wait_for(r"back end .* instructions/s +held back by\n(.*\n){35}13 targets")
            self.assertEqual(len(names(screen)), len(DIAGNOSES))

    def test_a_pause_holds_the_figures_and_shows_their_age(self):
        with StandIn(services(2)) as host, Tmux(*TOP, host.url) as tmux:
            tmux.wait_for(r"^unit-1\.service +\d")
            tmux.press("p")
            tmux.wait_for("paused")
            host.host = services(3)
            self.assertNotIn("unit-2", tmux.wait_for(r"paused, [1-9]\d* s old"))
            tmux.press("p")
            tmux.wait_for("unit-2")

    @needs_perf
    def test_a_real_daemon_through_an_exit_a_failed_reload_a_stop_and_a_restart(self):
        with Workload("app") as workload:
            tid = workload.thread("worker-1")
            groups = [
                {"name": scope, "scope": scope, "match": [{"pid": workload.pid}], "events": ["cpu-clock"]}
                for scope in ("process", "pool", "thread")
            ]
            groups += [{"name": "cpus", "events": ["cs"]}, {**groups[0], "name": "typo", "match": [{"comm": "no-such"}]}]
            config = json.dumps({"interval": "100ms", "groups": groups})
            with Daemon(config) as daemon, Tmux(*TOP, daemon.target) as tmux:
                tmux.wait_for(r"\[1 Processes\] 2 Pools  3 Threads  4 CPUs\n! The group typo matches nothing")
                tmux.press("Tab")
                tmux.wait_for(r"^worker \(app\) ")
                tmux.press("3", "/", "worker", "Enter", "Enter")
                tmux.wait_for(r"^CPU +0% ")
                workload.step(f"in {tid} spin 50")
                tmux.wait_for(r"^CPU .*[▁-█] +[1-9][\d.]*%$")
                tmux.press("Enter")
                workload.step(f"end {tid}")
                tmux.wait_for(rf"^worker-1 \(app, tid {tid}\) +- .*ended$")

                self.assertFalse(daemon.reload("groups:\n- nmae: a\n"))
                tmux.press("!")
                tmux.wait_for(r'The last reload failed: \S+pmcd.yaml:2:3:\s+unknown\s+key\s+"nmae"')
                tmux.press("Escape")
                tmux.wait_for("/worker")
                daemon.process.send_signal(signal.SIGSTOP)
                tmux.wait_for(r" [2-9] s old| \d\d s old")
                tmux.press("4", "Escape")
                tmux.wait_for("^cpu 0 ")
                daemon.process.send_signal(signal.SIGCONT)
                self.assertEqual(daemon.stop(), 0)
                tmux.wait_for("No new figures")
                with Daemon("groups: [{name: a, events: [page-faults]}]", listen=daemon.target):
                    tmux.wait_for(r"page_faults/s.*\ncpu 0 +\d")


@needs_top
class Terminal(unittest.TestCase):
    def test_it_leaves_the_terminal_as_it_found_it(self):
        for ending in (b"q", b"\x03", signal.SIGTERM):
            with self.subTest(ending), StandIn(services(1)) as host, Pty([*TOP, host.url]) as terminal:
                terminal.wait_for(b"unit-0")
                self.assertNotEqual(terminal.modes(), terminal.first_modes)
                if isinstance(ending, bytes):
                    terminal.type(ending)
                else:
                    terminal.process.send_signal(ending)
                terminal.wait_exit()
                self.assertEqual(terminal.modes(), terminal.first_modes)
                # The last word on the other screen and on the cursor.
                self.assertEqual(re.findall(rb"\x1b\[\?1049(.)", terminal.output)[-1], b"l")
                self.assertEqual(re.findall(rb"\x1b\[\?25(.)", terminal.output)[-1], b"h")

    def test_colours_and_characters_follow_the_environment(self):
        host = of_cgroups({"/größe": DIAGNOSES["/pointers"][0]})
        for environment, colours, name in (
            ({}, True, "/größe"),
            ({"NO_COLOR": "1"}, False, "/größe"),
            ({"LC_ALL": "C"}, True, r"/gr\xc3\xb6\xc3\x9fe"),
        ):
            with self.subTest(environment), StandIn(host) as stand_in, Pty([*TOP, stand_in.url], **environment) as terminal:
                terminal.wait_for(b"memory")
                terminal.type(b"\r")
                terminal.wait_for(b"peak")
                terminal.type(b"q")
                self.assertEqual(terminal.wait_exit(), 0)
                self.assertIn(name[:10].encode(), terminal.output)
                self.assertEqual(bool(re.search(rb"\x1b\[(\d+;)*3[0-8][;m]", terminal.output)), colours)
                self.assertEqual(terminal.output.isascii(), "LC_ALL" in environment)

    def test_a_terminal_that_cannot_move_its_cursor_is_told_of_batch(self):
        with StandIn(services(1)) as host, Pty([*TOP, host.url], TERM="dumb") as terminal:
            self.assertEqual(terminal.wait_exit(), 1)
            self.assertIn(b"use --batch", terminal.output)

    @needs_perf
    def test_no_escape_sequence_in_a_name_reaches_the_terminal(self):
        with Workload(HOSTILE) as workload:
            config = f"groups: [{{name: a, scope: thread, match: [{{pid: {workload.pid}}}], events: [cs]}}]"
            with Daemon(config) as daemon, Pty([*TOP, daemon.target]) as terminal:
                terminal.wait_for(rb"\x1b]0;x\x07")
                terminal.type(b"\r")
                terminal.wait_for(b"peak")
                printed = batch(daemon.target, env={"LC_ALL": "C.UTF-8"}).stdout
        self.assertIn(r"\x1b]0;x\x07\x1b[9J\xc2\x9b\xe2\x80\xae", printed)
        for part in ("\x1b]0", "\x07", "\x1b[9J", "\x9b", "\u202e"):
            self.assertNotIn(part.encode(), terminal.output + printed.encode())


@needs_top
@needs_tool("openssl")
class Secured(unittest.TestCase):
    def test_tls_a_client_certificate_and_a_password(self):
        with tempfile.TemporaryDirectory() as directory:
            certificate, key = Path(directory, "crt"), Path(directory, "key")
            request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
            subprocess.run(["openssl", *request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
            web = {
                "tls_server_config": {"cert_file": "crt", "key_file": "key", "client_ca_file": "crt", "client_auth_type": "RequireAndVerifyClientCert"},
                "basic_auth_users": {"alice": "$2b$04$Uo3yq4VH6v90kHzcQCgZjet9HE2QSl01MekL58PJAgxZ3XwC.lcGu"},
            }
            flag = f"--web.config.file={write(Path(directory, 'web.yml'), json.dumps(web))}"
            trust, identity = ["--cacert", certificate], ["--cert", certificate, "--key", key]
            with Daemon("groups: [{name: a, events: [cs]}]", flag) as daemon:
                url = f"https://{daemon.target}"
                self.assertIn("https://", batch(daemon.target, status=1).stderr)
                self.assertIn("--cacert", batch(url, status=1).stderr)
                self.assertIn("--cert", batch(url, *trust, status=1).stderr)
                self.assertIn("password", batch(url, *trust, *identity, status=1).stderr)

                output = batch(f"https://alice:sesame%3A1@{daemon.target}/metrics", *trust, *identity).stdout
                self.assertIn(f"pmcd top  {url}  ", output)
                write(Path(directory, ".netrc"), "machine 127.0.0.1 login alice password sesame:1\n")
                batch(url, *trust, *identity, env={"HOME": directory})
                with Pty([*TOP, *trust, *identity, f"https://alice@{daemon.target}"]) as terminal:
                    terminal.wait_for(b"Password: ")
                    terminal.type(b"sesame:1\n")
                    terminal.wait_for(b"s old")
                    self.assertNotIn(b"sesame", terminal.output)


@needs_top
@needs_root
@needs_tool("unshare", "setpriv")
class WithoutADaemon(unittest.TestCase):
    """Each runs in a network of its own, where nothing has the default address."""

    ALONE = ["unshare", "--net", "--pid", "--fork", "--mount-proc"]

    def setUp(self):
        if subprocess.run([*self.ALONE, "true"], capture_output=True, check=False).returncode:
            self.skipTest("needs new namespaces")

    @needs_perf
    def test_it_counts_by_itself(self):
        output = run(*TOP[1:], "-n", "1", prefix=self.ALONE).stdout
        self.assertIn("counting by itself", output)
        self.assertRegex(table(output, "Processes")["pmcd-top"]["CPU"], r"\d%$")
        self.assertRegex(table(output, "CPUs")["cpu 0"]["context_switches/s"], r"^\d")

    def test_a_user_is_told_what_to_do_but_can_watch_a_daemon(self):
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 1:
            self.skipTest("anyone may count here")
        with tempfile.TemporaryDirectory() as directory, StandIn(services(1)) as host:
            os.chmod(directory, 0o755)
            shutil.copy(BUILDDIR / "pmcd-top", directory)
            command = ["setpriv", "--reuid=65534", "--clear-groups", shutil.copy(PMCD, directory), *TOP[1:], "-n", "1"]
            result = subprocess.run([*self.ALONE, *command], capture_output=True, text=True, check=False)
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, "no daemon answers at .*systemctl start.*sudo pmcd top")
            self.assertIn("unit-0", subprocess.check_output([*command, host.url], text=True))


if __name__ == "__main__":
    harness.main()
