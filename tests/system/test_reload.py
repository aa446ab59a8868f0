#!/usr/bin/env python3
"""SIGHUP, `pmcd reload` and --config.watch."""

import contextlib
import http.client
import os
import re
import signal
import socket
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import harness
from harness import Daemon, free_port, needs_perf, parse, run, write
from harness.process import descriptors_of, status_of

ONE = "groups:\n  - {name: faults, events: [page-faults]}\n"
TWO = ONE + "  - {name: switches, events: [context-switches]}\n"
OTHER = "groups:\n  - {name: other, events: [cpu-migrations]}\n"
BROKEN = "groups:\n  - {name: faults, events: [page-faults\n"
SUCCESS = "pmcd_config_last_reload_successful"


def groups(metrics):
    return metrics.label_values("pmcd_event_available", "group")


def config_hash(metrics):
    (value,) = metrics.label_values("pmcd_config_info", "hash")
    return value


def counters(daemon):
    return {fd for fd, target in daemon.descriptors().items() if "perf_event" in target}


def scrape(port, host="127.0.0.1"):
    with contextlib.closing(http.client.HTTPConnection(host, port, timeout=60)) as connection:
        connection.request("GET", "/metrics")
        return parse(connection.getresponse().read().decode())


@contextlib.contextmanager
def scraping(port):
    """Scrapes without pause, on new connections, and fails if one fails or a total falls."""
    enough = Event()

    def loop():
        totals = []
        while not enough.is_set() or len(totals) < 2:
            totals.append(scrape(port).total("pmcd_cpu_page_faults_total"))
        assert totals == sorted(totals)

    with ThreadPoolExecutor() as pool:
        scrapers = [pool.submit(loop) for _ in range(2)]
        try:
            yield
        finally:
            enough.set()
        for scraper in scrapers:
            scraper.result()


@contextlib.contextmanager
def stalled_reload(daemon):
    """Holds a reload in its read of the config until the block ends; it then reads ONE."""
    daemon.config.unlink()
    os.mkfifo(daemon.config)
    with open(daemon.config, "r+b", buffering=0) as pipe:
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait(lambda: str(daemon.config) in daemon.descriptors().values(), "the read")
        yield
        pipe.write(ONE.encode())


class Reload(unittest.TestCase):
    @needs_perf
    def test_the_descriptor_table_grows_before_an_accept_would_wait_for_it(self):
        many = "".join(f"  - {{name: g{n}, cpus: 0, events: [page-faults]}}\n" for n in range(400))
        with Daemon(ONE) as daemon:
            self.assertTrue(daemon.reload(ONE + many))
            status = Path(f"/proc/{daemon.pid}/status").read_text("utf-8")
            slots = int(re.search(r"FDSize:\s*(\d+)", status)[1])
            self.assertGreater(slots, 2 * max(counters(daemon)))

    @needs_perf
    def test_an_added_group_leaves_the_others_descriptors_and_totals(self):
        with Daemon(ONE) as daemon:
            before, descriptors = daemon.scrape(), counters(daemon)
            self.assertTrue(daemon.reload(TWO))
            after = daemon.scrape()
            self.assertLess(descriptors, counters(daemon))
            self.assertEqual(len(counters(daemon)), 2 * len(descriptors))
        for name in ["pmcd_cpu_page_faults_total", "pmcd_cpu_enabled_seconds_total"]:
            self.assertGreaterEqual(after.total(name), before.total(name))
        self.assertTrue(after.has("pmcd_cpu_context_switches_total"))
        self.assertNotEqual(config_hash(after), config_hash(before))

    def test_a_bad_file_changes_nothing_but_the_failure_metric(self):
        required = "groups: [{name: r, required: true, events: ['no_such_pmu/event=1/']}]"
        with Daemon(ONE) as daemon:
            before, descriptors = daemon.scrape(), counters(daemon)
            for config in [BROKEN, "", required]:
                self.assertFalse(daemon.reload(config))
                after = daemon.scrape()
                self.assertEqual((after[SUCCESS], groups(after)), (0, {"faults"}))
                self.assertEqual(config_hash(after), config_hash(before))
                self.assertEqual(counters(daemon), descriptors)
            self.assertRegex(daemon.log, rf"error: reload failed.*{daemon.config}:\d+:\d+: ")
            daemon.config.unlink()
            self.assertFalse(daemon.reload())
            self.assertTrue(daemon.reload(ONE))
            self.assertEqual(daemon.scrape()[SUCCESS], 1)

    def test_a_bad_web_config_keeps_the_old_config_too(self):
        with tempfile.TemporaryDirectory() as directory:
            web = write(Path(directory, "web.yaml"), "basic_auth_users: {}\n")
            with Daemon(ONE, "--web.config.file", web) as daemon:
                write(web, "no_such_key: 1\n")
                self.assertFalse(daemon.reload(TWO))
                self.assertEqual(groups(daemon.scrape()), {"faults"})

    @needs_perf
    def test_no_scrape_fails_while_groups_and_addresses_change(self):
        port = free_port()
        with Daemon(f"listen: 127.0.0.1:{port}\n{ONE}", listen=None) as daemon, scraping(port):
            for turn in range(30):
                host = ["", "127.0.0.1", "0.0.0.0", "", "0.0.0.0", "127.0.0.1"][turn % 6]
                self.assertTrue(daemon.reload(f"listen: '{host}:{port}'\n{[TWO, ONE][turn % 2]}"))

    def test_the_address_widens_narrows_and_moves(self):
        port = free_port()
        with Daemon(f"listen: 127.0.0.1:{port}\n{ONE}", listen=None) as daemon:
            self.assertRaises(ConnectionRefusedError, scrape, port, "127.0.0.2")
            self.assertTrue(daemon.reload(f"listen: ':{port}'\n{ONE}"))
            self.assertTrue(scrape(port, "127.0.0.2"))
            run("-c", daemon.config, status=1)

            self.assertTrue(daemon.reload(f"listen: 127.0.0.2:{port}\n{ONE}"))
            self.assertTrue(scrape(port, "127.0.0.2"))
            self.assertRaises(ConnectionRefusedError, scrape, port)

            self.assertTrue(daemon.reload(f"listen: 127.0.0.1:0\n{ONE}"))
            self.assertRaises(ConnectionRefusedError, scrape, port, "127.0.0.2")
            chosen = daemon.port
            self.assertTrue(daemon.reload())
            self.assertTrue(scrape(chosen))

    def test_a_busy_new_port_keeps_the_old_config(self):
        with socket.create_server(("127.0.0.1", 0)) as rival:
            with Daemon(f"listen: 127.0.0.1:0\n{ONE}", listen=None) as daemon:
                free, busy = free_port(), rival.getsockname()[1]
                both = f"listen: [127.0.0.1:{free}, 127.0.0.1:{busy}]\n"
                self.assertFalse(daemon.reload(both + TWO))
                self.assertIn(f"cannot listen on 127.0.0.1:{busy}", daemon.log)
                self.assertEqual(groups(daemon.scrape()), {"faults"})
                self.assertRaises(ConnectionRefusedError, scrape, free)

    def test_signals_during_a_reload_make_one_more_which_sees_the_last_file(self):
        with Daemon(ONE) as daemon:
            with stalled_reload(daemon):
                write(daemon.config, OTHER)
                for _ in range(5):
                    daemon.process.send_signal(signal.SIGHUP)
                    self.assertEqual(groups(daemon.scrape()), {"faults"})
            daemon.scrape_until(lambda metrics: groups(metrics) == {"other"})
            self.assertEqual(daemon.stop(), 0)
            self.assertEqual(daemon.log.count("reloaded"), 2)

    def test_a_reload_that_hangs_does_not_prevent_a_stop(self):
        with Daemon(ONE) as daemon, stalled_reload(daemon):
            self.assertEqual(daemon.stop(), 0)

    def test_descriptors_and_memory_stay_flat_over_1000_reloads(self):
        def footprint():
            daemon.scrape()
            pids = daemon.pids
            kibibytes = sum(int(status_of(pid)["RssAnon"].split()[0]) for pid in pids)
            return sum(len(descriptors_of(pid)) for pid in pids), kibibytes

        def alternate(times):
            for turn in range(times):
                self.assertTrue(daemon.reload([TWO, ONE][turn % 2]))

        # AddressSanitizer would otherwise hold on to what is freed, and to stack traces.
        unhoarded = "quarantine_size_mb=0:thread_local_quarantine_size_kb=0:malloc_context_size=0"
        with Daemon(ONE, env={**os.environ, "ASAN_OPTIONS": unhoarded}) as daemon:
            alternate(100)
            descriptors, kibibytes = footprint()
            alternate(900)
            daemon.wait(lambda: footprint()[0] <= descriptors, "the old counters to close")
            self.assertLess(footprint()[1], kibibytes * 1.15 + 64)


class ReloadCommand(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.env = {**os.environ, "RUNTIME_DIRECTORY": f"{directory.name}:/nonexistent"}

    def reload(self, pid, status):
        return run("reload", str(pid), env=self.env, status=status).stderr

    def test_it_waits_and_fails_with_the_daemons_cause(self):
        with Daemon(ONE, env=self.env) as daemon:
            daemon.scrape()
            write(daemon.config, BROKEN)
            self.assertRegex(self.reload(daemon.pid, 1), rf"reload failed: {daemon.config}:\d+:")
            write(daemon.config, OTHER)
            self.assertEqual(self.reload(daemon.pid, 0), "")
            self.assertEqual(groups(scrape(daemon.port)), {"other"})

    def test_an_earlier_reload_is_not_taken_for_the_answer(self):
        with Daemon(ONE, env=self.env) as daemon, ThreadPoolExecutor() as pool:
            with stalled_reload(daemon):
                write(daemon.config, BROKEN)
                answer = pool.submit(self.reload, daemon.pid, 1)
                daemon.scrape()
            self.assertIn("reload failed", answer.result())

    def test_no_other_process_is_signalled(self):
        with harness.Workload() as bystander:
            self.assertIn("RUNTIME_DIRECTORY", self.reload(bystander.pid, 1))
            with Daemon(ONE, env=self.env) as daemon:
                daemon.scrape()
                self.assertIn(f"the daemon is process {daemon.pid}", self.reload(bystander.pid, 1))
            bystander.faults(1)


class Watch(unittest.TestCase):
    def test_a_swapped_config_map_and_a_new_include_are_loaded_once_each(self):
        daemon = Daemon(ONE, "--config.watch")
        volume = daemon.directory

        def publish(version, config):
            """As the kubelet does: pmcd.yaml -> ..data/pmcd.yaml, and ..data is replaced."""
            write(volume / version / "pmcd.yaml", config)
            (volume / "..data_tmp").symlink_to(version)
            (volume / "..data_tmp").replace(volume / "..data")

        publish("..1", ONE)
        daemon.config.unlink()
        daemon.config.symlink_to("..data/pmcd.yaml")
        with daemon:
            publish("..2", f"include: ['{volume}/conf.d/*.yaml']\n{TWO}")
            daemon.scrape_until(lambda metrics: groups(metrics) == {"faults", "switches"})
            write(volume / "conf.d/more.yaml", BROKEN)
            daemon.scrape_until(lambda metrics: metrics[SUCCESS] == 0)
            write(volume / "conf.d/more.yaml", OTHER)
            daemon.scrape_until(lambda metrics: "other" in groups(metrics))
            self.assertEqual(daemon.log.count("files have changed"), 3)


if __name__ == "__main__":
    harness.main()
