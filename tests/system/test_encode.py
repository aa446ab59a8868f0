#!/usr/bin/env python3
"""pmcd encode, as a user runs it."""

import json
import os
import tempfile
import unittest
from pathlib import Path

import harness
from harness import WITH_TRACEFS, needs_root, needs_tracefs, run

NEHALEM = ("--model", "GenuineIntel-6-1A")
ALDER_LAKE = ("--model", "GenuineIntel-6-97")
EMERALD_RAPIDS = ("--model", "GenuineIntel-6-CF")


def encode(*arguments, **options):
    return json.loads(run("encode", "--json", *arguments, **options).stdout)


class Encode(unittest.TestCase):
    def test_json_has_an_object_an_event(self):
        cycles, raw = encode(*NEHALEM, "cycles:u", "cpu/event=0xb7,umask=1,offcore_rsp=0x4001/k")
        expected = {
            "event": "cycles:u",
            "available": True,
            "via": "fixed",
            "pmu": "cpu",
            "type": 4,
            "config": "0x3c",
            "config1": "0x0",
            "exclude_user": False,
            "exclude_kernel": True,
            "precise_ip": 0,
        }
        self.assertEqual({key: cycles[key] for key in expected}, expected)
        self.assertEqual(cycles["fallbacks"], [{"via": "generic", "type": 0, "config": "0x0"}])
        self.assertEqual((raw["config"], raw["config1"]), ("0x1b7", "0x4001"))
        self.assertEqual(raw["fields"]["offcore_rsp"], "0x4001")

    def test_text_shows_the_fields(self):
        text = run("encode", *NEHALEM, "r180010e").stdout
        for part in ("config=0x180010e", "event=0xe", "umask=0x1", "inv=0x1", "cmask=0x1"):
            self.assertIn(part, text)

    def test_unavailable_event_exits_1_and_the_rest_are_shown(self):
        wrong, right = encode(*NEHALEM, "cylces", "cs", status=1)
        self.assertEqual((wrong["available"], wrong["reason"]), (False, "unknown"))
        self.assertIn("Did you mean 'cycles'?", wrong["detail"])
        self.assertTrue(right["available"])

    def test_what_is_wrong_everywhere_exits_2(self):
        for arguments, part in [
            (["cycles:cmask=256"], "out of range"),
            (["cs", "task-clock:u"], "task-clock:u: "),
            (["\033[2J"], "\\x1b"),
            (["--model", "pentium", "cs"], "pentium"),
            (["--event-dir", "/nonexistent", "cs"], "/nonexistent"),
        ]:
            with self.subTest(arguments):
                result = run("encode", "--json", *arguments, status=2)
                self.assertIn(part, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_hybrid_cpu_gives_an_object_a_pmu(self):
        big, small = encode(*ALDER_LAKE, "slots")
        self.assertEqual((big["pmu"], big["config"]), ("cpu_core", "0x400"))
        self.assertEqual((small["pmu"], small["reason"]), ("cpu_atom", "unsupported"))

    def test_leaf_0a_moves_an_event_down_the_ladder(self):
        for leaf, via in [
            ("0x07300403,0,0x603", "fixed"),
            ("0x07300401,0,0", "architectural"),
            ("0x07300401,2,0", "model"),
        ]:
            with self.subTest(leaf):
                self.assertEqual(encode(*NEHALEM, "--leaf-0a", leaf, "instructions")[0]["via"], via)
        (event,) = encode(*NEHALEM, "--leaf-0a", "0,0,0", "instructions", status=1)
        self.assertEqual(event["reason"], "no_pmu")

    def test_nehalems_erratum_gives_no_stand_in_for_retired_mispredictions(self):
        erratum = (*NEHALEM, "--leaf-0a", "0x07300403,0x44,0x603")
        retired, linux = encode(*erratum, "branch_misses_retired", "branch-misses", status=1)
        self.assertEqual((retired["reason"], linux["via"]), ("unsupported", "generic"))

    def test_terms_may_follow_an_events_name_as_in_perf(self):
        for spelling, config, stem in [
            ("cycles/period=1000/u", "0x3c", "cycles_user"),
            ("cycles//k", "0x3c", "cycles_kernel"),
            ("cs/name=switches/", "0x3", "switches"),
            ("uops_issued.any/cmask=1,inv,name=stalls/", "0x180010e", "stalls"),
        ]:
            with self.subTest(spelling):
                (event,) = encode(*NEHALEM, spelling)
                self.assertEqual((event["config"], event["stem"]), (config, stem))
        for spelling in ["cycles/cmask=1", "cycles/x=1/", "cycles/,/", "uncore/event=0xff,inv/"]:
            run("encode", *NEHALEM, spelling, status=2)

    def test_event_files_are_advised_only_where_some_exist(self):
        for model, exist in [("15-2", False), ("6-F", False), ("6-1A", True), ("6-8F", True)]:
            arguments = ("--model", f"GenuineIntel-{model}", "widgets.made")
            (event,) = encode(*arguments, status=1, executable=harness.without_event_files())
            self.assertEqual("mapfile.csv" in event["detail"], exist, model)

    def test_check_refuses_a_missing_event_dir_too(self):
        self.assertIn("/nonexistent", run("check", "--event-dir", "/nonexistent", status=2).stderr)

    def test_precise_and_uncore_events_are_marked(self):
        loads, reads = encode(*EMERALD_RAPIDS, "mem-loads", "uncore_imc/cas_count_read/")
        self.assertEqual((loads["precise"], loads["uncore"]), (True, False))
        self.assertEqual((reads["precise"], reads["uncore"]), (False, True))
        self.assertEqual((reads["scale"], reads["unit"]), (64, "bytes"))
        self.assertEqual(reads["fields"]["umask"], "0xcf")

    def test_event_dir_names_a_new_cpus_events(self):
        (event,) = encode(*EMERALD_RAPIDS, "widgets.made", status=1)
        self.assertEqual(event["reason"], "unknown")
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "mapfile.csv").write_text("GenuineIntel-6-CF,V1,/a.json,core\n")
            text = json.dumps([{"EventName": "WIDGETS.MADE", "EventCode": "0x24", "UMask": "0x3"}])
            Path(directory, "a.json").write_text(text)
            arguments = (*EMERALD_RAPIDS, "--event-dir", directory, "widgets.made")
            self.assertEqual(encode(*arguments)[0]["config"], "0x324")
            Path(directory, "a.json").write_text(text[:-9])
            self.assertIn("a.json:1:", run("encode", *arguments, status=2).stderr)

    def test_msr_has_the_type_that_this_kernel_gave_it(self):
        pmu = Path("/sys/bus/event_source/devices/msr")
        if not (pmu / "events/tsc").exists():
            self.skipTest("this machine has no msr PMU")
        self.assertEqual(encode("msr/tsc/")[0]["type"], int((pmu / "type").read_text()))

    @needs_root
    @needs_tracefs
    def test_tracepoint_resolves_whether_or_not_tracefs_is_mounted(self):
        mounts = Path("/proc/self/mountinfo").read_text().count("tracefs")
        (mounted,) = encode("sched:sched_switch", prefix=WITH_TRACEFS)
        self.assertEqual((mounted["via"], mounted["type"]), ("tracepoint", 2))
        self.assertEqual(encode("sched:sched_switch"), [mounted])
        self.assertEqual(Path("/proc/self/mountinfo").read_text().count("tracefs"), mounts)

    def test_tracepoint_does_not_load_libpfm(self):
        environment = {**os.environ, "LD_DEBUG": "files"}
        log = run("encode", "sched:sched_switch", "cycles", status=None, env=environment).stderr
        self.assertIn("libc.so", log)
        self.assertNotIn("libpfm", log)


if __name__ == "__main__":
    harness.main()
