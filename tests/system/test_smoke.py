#!/usr/bin/env python3
"""The main job in a second or two, for builds that need not run every suite."""

import unittest

import harness
from harness import Daemon, Workload, needs_perf

CONFIG = "groups: [{name: kernel, scope: system, events: [page-faults]}]"
FAULTS = "pmcd_system_page_faults_total"


class Smoke(unittest.TestCase):
    def test_serves_with_or_without_privilege(self):
        with Daemon(CONFIG) as daemon:
            self.assertTrue(daemon.scrape().has("pmcd_event_available", event="page-faults"))

    @needs_perf
    def test_counts_page_faults(self):
        with Workload() as workload, Daemon(CONFIG) as daemon:
            before = daemon.scrape().value(FAULTS)
            workload.faults(20000)
            self.assertGreaterEqual(daemon.scrape().value(FAULTS) - before, 20000)


if __name__ == "__main__":
    harness.main()
