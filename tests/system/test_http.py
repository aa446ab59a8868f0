#!/usr/bin/env python3
"""What a scraper sees of the running daemon over plain HTTP."""

import gzip
import http.client
import socket
import subprocess
import unittest

import harness
from harness import Daemon, needs_perf, needs_tool, parse
from harness.process import descriptors_of

CONFIG = """
    interval: 20ms
    groups:
      - name: kernel
        events: [page-faults, cpu-clock, cycles]
        metrics: {fault_rate: page_faults / seconds}
        histograms: {fault_rate: [1, 100]}
"""
OPENMETRICS = "application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5"


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


class Scrapes(unittest.TestCase):
    def test_every_format_and_encoding_holds_the_same_series(self):
        with Daemon("groups: [{name: kernel, events: [page-faults]}]") as daemon:
            expected = daemon.scrape().keys()
            for accept, kind in (
                ("*/*", "text/plain"),
                (OPENMETRICS, "application/openmetrics-text"),
            ):
                for encoding in ("identity", "gzip"):
                    reply = daemon.get("/metrics", {"Accept": accept, "Accept-Encoding": encoding})
                    self.assertEqual(reply.headers.get_content_type(), kind)
                    self.assertEqual(reply.headers.get("Content-Encoding", "identity"), encoding)
                    text = (
                        gzip.decompress(reply.body) if encoding == "gzip" else reply.body
                    ).decode()
                    self.assertEqual(text.endswith("# EOF\n"), accept == OPENMETRICS)
                    self.assertEqual(parse(text).keys(), expected)

    @needs_perf
    @needs_tool("promtool")
    def test_promtool_finds_nothing(self):
        with Daemon(CONFIG) as daemon:
            daemon.scrape_until(lambda found: found.has("pmcd_cpu_fault_rate_distribution_count"))
            body = daemon.get("/metrics").body
        check = subprocess.run(["promtool", "check", "metrics"], input=body, capture_output=True)
        self.assertEqual((check.returncode, check.stdout + check.stderr), (0, b""))

    @unittest.skipUnless(has_ipv6(), "this machine has no IPv6 loopback")
    def test_ipv6_is_served(self):
        with Daemon(CONFIG, listen="[::1]:0") as daemon:
            self.assertEqual(daemon.address[0], "::1")
            self.assertTrue(daemon.scrape().has("pmcd_build_info"))

    def test_a_scrape_gets_in_past_a_crowd_and_the_log_stays_short(self):
        with Daemon(CONFIG) as daemon:
            before = len(daemon.log)
            crowd = [socket.create_connection(daemon.address) for _ in range(400)]
            for connection in crowd:
                self.addCleanup(connection.close)
            self.assertTrue(daemon.scrape().has("pmcd_build_info"))
            sockets = [name for name in descriptors_of(daemon.front).values() if "socket:" in name]
            self.assertAlmostEqual(len(sockets), 256, delta=10)
            self.assertEqual(daemon.log[before:].count("closed the oldest"), 1)

    def test_garbage_is_refused_and_not_logged(self):
        with Daemon(CONFIG) as daemon:
            daemon.scrape()
            for junk in (b"\x16\x03\x01\0\0\r\n\r\n", b"GET\r\n\r\n", b"GET /" + b"a" * 100_000):
                with socket.create_connection(daemon.address, timeout=60) as connection:
                    try:
                        connection.sendall(junk)
                        reply = http.client.HTTPResponse(connection)
                        reply.begin()
                        self.assertGreaterEqual(reply.status, 400)
                    except ConnectionError:
                        pass
            self.assertEqual(daemon.get("/-/healthy").status, 200)
            self.assertNotIn("aaaa", daemon.log)


if __name__ == "__main__":
    harness.main()
