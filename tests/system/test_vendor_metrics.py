#!/usr/bin/env python3
"""Vendor metrics on this kernel's software events, and with Linux's own event files."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import harness
from harness import EVENT_FILES, SRCDIR, Daemon, Workload, needs_event_files, needs_perf, needs_tool
from harness import run, wait_until, write

sys.path.insert(0, str(SRCDIR / "tests/vendor"))

import census

SAPPHIRE_RAPIDS = "--model=GenuineIntel-6-8F"
TAKE = SRCDIR / "event-files/take"


def plan(names, *flags, **options):
    config = json.dumps({"groups": [{"name": "g", "scope": "system", "vendor_metrics": names}]})
    result = run("check", "--json", "-c", "/dev/stdin", *flags, input=config, **options)
    return {metric["name"]: metric for metric in json.loads(result.stdout)["groups"][0]["metrics"]}


class OnThisKernel(unittest.TestCase):
    @needs_perf
    def test_a_metric_and_a_counter_follow_a_workload(self):
        metric = {
            "MetricName": "Minor_Share",
            "MetricExpr": r"100 * d_ratio(minor\-faults, minor\-faults + major\-faults)",
            "ScaleUnit": "1percent of faults",
        }
        with tempfile.TemporaryDirectory() as files, Workload() as workload:
            write(Path(files, "mapfile.csv"), ".*,v1,any,core\n")
            write(Path(files, "any/metrics.json"), json.dumps([metric]))
            group = {
                "name": "g",
                "scope": "process",
                "interval": "50ms",
                "match": {"name": "w", "pid": workload.pid},
                "events": ["page-faults"],
                "vendor_metrics": "minor_share",
                "counters": {"twice": "page_faults * max(2 * page_faults, 0) / page_faults"},
            }
            with Daemon(json.dumps({"event_dirs": files, "groups": [group]})) as daemon:
                workload.faults(5000)
                average = "pmcd_process_minor_share_ratio_average"
                wait_until(lambda: average in daemon.get("/metrics").body.decode())
                wait_until(lambda: abs(daemon.scrape().value(average) - 1) < 0.02)
                metrics = daemon.scrape()
                faults = metrics.value("pmcd_process_page_faults_total")
                self.assertGreaterEqual(faults, 5000)
                self.assertEqual(metrics.value("pmcd_process_twice_total"), 2 * faults)
                self.assertEqual(metrics.value("pmcd_event_files_info", version="unknown"), 1)
                idle = "pmcd_process_minor_share_ratio{"
                wait_until(lambda: idle not in daemon.get("/metrics").body.decode())

    @needs_perf
    def test_once_counts_a_formula_that_names_its_own_events(self):
        config = r"groups: [{name: g, scope: system, metrics: {cpus: cpu\-clock / 1e9 / seconds}}]"
        result = run("once", "-c", "/dev/stdin", "--for=50ms", input=config)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, r"(?m)^pmcd_system_cpus [0-9.]*[1-9]")

    def test_without_event_files_a_metric_is_unavailable_and_says_what_to_install(self):
        found = plan(["TopdownL1"], SAPPHIRE_RAPIDS, executable=harness.without_event_files())
        self.assertIn("pmcd-exporter-events", found["TopdownL1"]["detail"])


@needs_event_files
class WithLinuxsFiles(unittest.TestCase):
    def test_every_metric_of_five_servers_plans_or_has_a_true_reason(self):
        folders = {"skylakex", "icelakex", "sapphirerapids", "amdzen4", "neoverse-n1"}
        servers = [cpu for cpu in census.cpus(EVENT_FILES) if cpu.folder.name in folders]
        self.assertGreaterEqual(len(servers), 4)
        for cpu in servers:
            total, absent, faults = census.survey(cpu, EVENT_FILES)
            self.assertEqual(faults, [], cpu.model)
            self.assertLessEqual(sum(absent.values()), total / 10, cpu.model)

    def test_one_config_serves_a_mixed_fleet(self):
        names = ["TopdownL1", "tma_dram_bound"]
        intel, amd = plan(names, SAPPHIRE_RAPIDS), plan(names, "--model=AuthenticAMD-23-31")
        self.assertEqual(intel["tma_dram_bound"]["metric"], "pmcd_system_tma_dram_bound_ratio")
        self.assertTrue(all(metric["available"] for metric in intel.values()))
        self.assertEqual({metric["reason"] for metric in amd.values()}, {"unknown"})

    def test_list_shows_the_tree_as_a_tree(self):
        listed = json.loads(run("list", "metrics", "--json", SAPPHIRE_RAPIDS).stdout)
        (node,) = [metric for metric in listed if metric["name"] == "tma_dram_bound"]
        self.assertEqual((node["level"], node["parent"], node["unit"]), (3, "tma_memory_bound", "ratio"))
        self.assertIn("TopdownL3", node["groups"])
        names = [line.split("\t")[0] for line in run("list", "metrics", SAPPHIRE_RAPIDS).stdout.splitlines()]
        above = names[: names.index("    tma_dram_bound")]
        self.assertEqual([name for name in above if name[2] != " "][-1], "  tma_memory_bound")
        self.assertEqual([name for name in above if name[0] != " "][-1], "tma_backend_bound")

    @needs_tool("strace")
    def test_only_this_cpus_files_are_read_and_only_for_a_name_that_needs_them(self):
        def folders_read(group):
            trace = ["strace", "-f", "-e", "trace=openat"]
            config = json.dumps({"groups": [{"name": "g", **group}]})
            log = run("check", "-c", "/dev/stdin", SAPPHIRE_RAPIDS, input=config, prefix=trace).stderr
            return {Path(l.split('"')[1]).parent.name for l in log.splitlines() if '.json"' in l}

        self.assertEqual(folders_read({"events": ["cycles", "instructions", "page-faults"]}), set())
        self.assertEqual(folders_read({"vendor_metrics": "TopdownL2"}), {"sapphirerapids"})


class Taking(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.events = self.directory / "build/events"
        self.tree = self.directory / "linux-source-9.10"
        write(self.tree / "Makefile", "VERSION = 9\nPATCHLEVEL = 10\nSUBLEVEL = 1\nEXTRAVERSION =\n")
        write(self.tree / "LICENSES/preferred/GPL-2.0", "The licence\n")
        write(self.tree / "tools/perf/pmu-events/arch/x86/mapfile.csv", "The map\n")

    def take(self, *arguments):
        settings = {"PATH": f"{self.directory}/bin:{os.environ['PATH']}"}
        settings["PMCD_EVENT_CACHE"] = str(self.directory / "cache")
        command = [TAKE, self.events, *arguments]
        return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)

    def assert_taken(self, result):
        self.assertEqual((result.returncode, result.stdout), (0, ""), result.stderr)
        self.assertEqual((self.events / "x86/mapfile.csv").read_text(), "The map\n")
        self.assertEqual((self.events / "version").read_text(), "9.10.1\n")
        self.assertEqual((self.events / "COPYING").read_text(), "The licence\n")

    def fake(self, name, script):
        write(self.directory / "bin" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)

    def test_a_kernel_tree_or_its_folder_of_events_serves(self):
        for folder in self.tree, self.tree / "tools/perf/pmu-events/arch":
            self.assert_taken(self.take(folder))
        self.assertIn("is no kernel tree", self.take(self.directory).stderr)
        self.assertTrue((self.events / "version").exists())

    @needs_tool("dpkg-deb", "xz")
    def test_the_newest_package_is_downloaded_once(self):
        root = self.directory / "package"
        control = "Package: a\nVersion: 1\nArchitecture: all\nMaintainer: a\nDescription: a\n"
        write(root / "DEBIAN/control", control).parent.chmod(0o755)
        tarball = root / "linux-source-9.10.tar.xz"
        subprocess.run(["tar", "-cJf", tarball, "-C", self.directory, self.tree.name], check=True)
        offers = "echo linux-source-9.9; echo linux-source-9.10"
        self.fake("apt-cache", f'case $* in *pkgnames*) {offers} ;; *) echo "  Candidate: 1" ;; esac')
        self.fake("apt-get", "exit 100")
        self.assertNotEqual(self.take().returncode, 0)
        self.assertFalse(self.events.exists())
        self.fake("apt-get", f'case $* in *"download linux-source-9.10") dpkg-deb -b {root} a.deb ;; esac')
        self.assert_taken(self.take())
        self.fake("apt-get", "exit 100")
        self.assert_taken(self.take())


if __name__ == "__main__":
    harness.main()
