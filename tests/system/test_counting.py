#!/usr/bin/env python3
"""The ring reader, the uncore scope and `pmcd check` on the running kernel."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness
from harness import Daemon, needs_perf, run, write

MSR = os.path.exists("/sys/bus/event_source/devices/msr/events/tsc")


def ring_check(*arguments):
    program = os.path.join(harness.BUILDDIR, "tests/system/ring-check")
    output = subprocess.run([program, *arguments], check=True, capture_output=True, text=True)
    return map(int, output.stdout.split())


@needs_perf
class Ring(unittest.TestCase):
    def test_delivers_every_sample_across_many_wraps(self):
        counted, samples, lost, _ = ring_check("faults", "20000", "1", "50")
        self.assertGreater(counted, 20000)
        self.assertAlmostEqual(samples, counted, delta=20)
        self.assertEqual(lost, 0)

    def test_reports_what_a_full_ring_lost(self):
        counted, samples, lost, _ = ring_check("faults", "20000", "1", "10000")
        self.assertGreater(lost, 10000)
        self.assertAlmostEqual(samples + lost, counted, delta=20)


@needs_perf
@unittest.skipUnless(MSR, "this machine has no msr PMU")
class Uncore(unittest.TestCase):
    def test_a_pmu_without_a_cpumask_is_summed_over_the_cpus_of_a_socket(self):
        config = """groups:
          - {name: sockets, scope: uncore, events: [msr/tsc/]}
          - {name: cpus, events: [msr/tsc/]}
        """
        with Daemon(config) as daemon:
            scrape = daemon.scrape_until(lambda s: s.value("pmcd_samples_total") >= 1)

        def ticks_a_second(scope, **labels):
            ticks = scrape.total(f"pmcd_{scope}_msr_tsc_total", **labels)
            return ticks / scrape.total(f"pmcd_{scope}_enabled_seconds_total")

        self.assertGreater(ticks_a_second("cpu"), 1e8)
        self.assertAlmostEqual(ticks_a_second("uncore", pmu="msr") / ticks_a_second("cpu"), 1, 2)
        self.assertAlmostEqual(
            scrape.total("pmcd_uncore_msr_tsc_total") / scrape.total("pmcd_cpu_msr_tsc_total"),
            1,
            delta=0.3,
        )


class Check(unittest.TestCase):
    def check(self, config, *arguments, status=0):
        with tempfile.TemporaryDirectory() as directory:
            path = write(Path(directory) / "pmcd.yaml", config)
            return run("check", "-c", path, *arguments, status=status)

    def test_prints_each_route_the_parts_and_the_needs(self):
        config = "groups: [{name: g, cpus: 0, events: [cycles, instructions, llc_misses, cs]}]"
        text = self.check(config, "--model", "GenuineIntel-6-1A").stdout
        self.assertIn("via fixed, cpu type=4 config=0x3c", text)
        self.assertIn("via architectural, cpu type=4 config=0x412e", text)
        self.assertIn("ipc = instructions / cycles", text)
        self.assertIn("part 1: 1 event on software", text)
        self.assertIn("In all: 4 descriptors and 10 series.", text)

    def test_json_holds_the_objects_of_encode(self):
        model = ("--model", "GenuineIntel-6-0F", "--json")
        plan = json.loads(self.check("groups: [{name: g, events: cycles:u}]", *model).stdout)
        (encoded,) = json.loads(run("encode", "cycles:u", *model).stdout)
        (event,) = plan["groups"][0]["events"]
        for key in ("event", "available", "via", "pmu", "type", "config", "exclude_kernel"):
            self.assertEqual(event[key], encoded[key])
        self.assertEqual(event["metric"], "pmcd_cpu_cycles_user_total")

    def test_only_strict_fails_on_an_event_of_another_cpu(self):
        config = "groups: [{name: g, events: [ex_ret_brn_misp]}]"
        self.assertIn("unavailable", self.check(config, "--model", "GenuineIntel-6-1A").stdout)
        self.check(config, "--model", "GenuineIntel-6-1A", "--strict", status=1)
        self.check(config, "--model", "AuthenticAMD-25-1", "--strict")

    def test_a_typo_is_a_config_error_with_the_nearest_name(self):
        error = self.check("groups:\n- name: g\n  events: [cs, instrucions]\n", status=2).stderr
        self.assertRegex(error, r'pmcd\.yaml:3:16: unknown event "instrucions".*"instructions"')


if __name__ == "__main__":
    harness.main()
