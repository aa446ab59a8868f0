#!/usr/bin/env python3
"""What people paste from perf, from Intel's formulas and from libpfm4."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

import harness
from harness import Cgroup, Daemon, Workload, needs_cgroups, needs_root, needs_tracefs, run, write

SKYLAKE = "GenuineIntel-6-55-4"
SAPPHIRE = "GenuineIntel-6-8F"
ALDER = "GenuineIntel-6-97"


def encode(model, *arguments, status=0):
    return json.loads(run("encode", "--json", "--model", model, *arguments, status=status).stdout)


def check(groups, *arguments, status=0):
    text = groups if isinstance(groups, str) else json.dumps({"groups": groups})
    return run("check", "--json", "-c", "/dev/stdin", *arguments, input=text, status=status)


def plan(events, *arguments, **keys):
    text = check([{"name": "g", "events": events, **keys}], *arguments).stdout
    return json.loads(text)["groups"][0]


class WithFile(unittest.TestCase):
    """A few events as Intel's files give them, so that these tests need no other source."""

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)
        events = [
            {"EventName": "UOPS_ISSUED.ANY", "EventCode": "0xae", "UMask": "0x01"},
            {"EventName": "L2_LINES_IN.E", "EventCode": "0xf1", "UMask": "0x04"},
            {"EventName": "L2_LINES_IN.I", "EventCode": "0xf1", "UMask": "0x01"},
            {"EventName": "CPU_CLK_UNHALTED.C02", "EventCode": "0xec", "UMask": "0x20"},
            {"EventName": "FP_FLOPS_RETIRED.DP", "EventCode": "0xc8", "UMask": "0x01"},
            {"EventName": "_2X", "EventCode": "0x11", "UMask": "0x02"},
            {"EventName": "BACLEARS_ANY", "EventCode": "0x60", "UMask": "0x01"},
            {
                "EventName": "OFFCORE_RESPONSE:request=DEMAND_RFO:response=L3_HIT.SNOOP_MISS",
                "EventCode": "0x2a",
                "UMask": "0x01",
                "MSRIndex": "0x1a6",
                "MSRValue": "0x2003c0002",
            },
            {"EventName": "UNC_CHA_CLOCKTICKS", "EventCode": "0x01", "Unit": "CHA"},
        ]
        write(self.root / "core.json", json.dumps({"Events": events}))
        write(self.root / "mapfile.csv", f"{SAPPHIRE},V1,/core.json,core\n")

    def encode(self, spelling, status=0):
        return encode(SAPPHIRE, "--event-dir", self.root, spelling, status=status)[0]


class Names(WithFile):
    def test_intels_modifiers(self):
        for spelling, expected in {
            "uops_issued.any:c2": {"config": "0x20001ae", "stem": "uops_issued_any_c2"},
            "UOPS_ISSUED.ANY:c1:e1:i1": {"config": "0x18401ae"},
            "UOPS_ISSUED.ANY:u0x80": {"config": "0x80ae", "exclude_kernel": False},
            "inst_retired.any_p:SUP": {"config": "0xc0", "exclude_user": True},
            "inst_retired.any_p:USER": {"config": "0xc0", "exclude_kernel": True},
            "TOPDOWN.SLOTS:perf_metrics": {"config": "0x400", "stem": "topdown_slots"},
            "PERF_METRICS.MEMORY_BOUND": {"config": "0x8700"},
            "r012a:ocr_msr_val=0x10001": {"config1": "0x10001"},
            "UNC_CHA_CLOCKTICKS:one_unit": {"stem": "unc_cha_clockticks_one_unit"},
        }.items():
            found = self.encode(spelling)
            self.assertEqual({key: found[key] for key in expected}, expected, spelling)

    def test_a_umask_is_not_taken_for_the_modifier_that_it_looks_like(self):
        for spelling, config in {
            "L2_LINES_IN:E": "0x4f1",
            "l2_lines_in:e": "0x4f1",
            "L2_LINES_IN:I:u": "0x1f1",
            "CPU_CLK_UNHALTED:C02": "0x20ec",
            "FP_FLOPS_RETIRED:DP": "0x1c8",
            "spr::UOPS_ISSUED:ANY": "0x1ae",
            "UOPS_ISSUED:ANY:c=1:I": "0x18001ae",
        }.items():
            self.assertEqual(self.encode(spelling)["config"], config, spelling)

    def test_whatever_is_listed_can_be_counted(self):
        listed = run("list", "--json", "--model", SAPPHIRE, "--event-dir", self.root, "_2x")
        self.assertIn("_2x", [entry["name"] for entry in json.loads(listed.stdout)])
        self.assertEqual(self.encode("_2x")["config"], "0x211")
        for spelling in [
            "OFFCORE_RESPONSE:request=DEMAND_RFO:response=L3_HIT.SNOOP_MISS",
            "offcore_response.demand_rfo.l3_hit.snoop_miss",
        ]:
            self.assertEqual(self.encode(spelling)["config1"], "0x2003c0002")

    def test_an_event_may_stand_before_the_slash(self):
        self.assertEqual(self.encode("baclears_any/cmask=2/")["config"], "0x2000160")
        self.assertEqual(self.encode("baclears_any/name=clears/")["stem"], "clears")
        self.assertEqual(self.encode("ex_ret_ops/name=ops/", status=1)["reason"], "unknown")

    def test_a_letter_with_two_meanings_is_refused_with_both(self):
        for spelling, meanings in {
            "instructions:I": "not idle.*invert",
            "cycles:uI": "not idle.*invert",
            "cycles:e": "exclusive.*edge",
            "cpu/event=0x3c/e": "exclusive.*edge",
            "cycles:S": "each sample",
        }.items():
            refusal = run("encode", "--model", SAPPHIRE, spelling, status=2).stderr
            self.assertRegex(refusal, meanings)
        self.assertEqual(self.encode("cycles:c=1:e")["config"], "0x104003c")

    def test_libpfm4s_names_that_belong_to_no_cpu(self):
        for spelling, same in {
            "perf::INSTRUCTIONS": "instructions",
            "perf::PERF_COUNT_HW_REF_CPU_CYCLES:u": "ref-cycles:u",
            "PERF_COUNT_SW_PAGE_FAULTS_MAJ": "major-faults",
            "perf::PERF_COUNT_HW_CACHE_LL:WRITE:MISS:k": "LLC-store-misses:k",
            "perf::L1-DCACHE-LOADS": "L1-dcache-loads",
            "perf_raw::r01c4": "r01c4",
            "ix86arch::UNHALTED_CORE_CYCLES": "unhalted_core_cycles",
            "rapl::RAPL_ENERGY_DRAM": "power/energy-ram/",
        }.items():
            theirs, ours = encode(SAPPHIRE, spelling, same)
            self.assertEqual({**theirs, "event": same}, ours)

    def test_a_prefix_picks_a_unit_or_a_kind_of_core(self):
        self.assertEqual(self.encode("spr_unc_cha3::UNC_CHA_CLOCKTICKS")["units"], ["uncore_cha_3"])
        found = encode(ALDER, "adl_grt::INST_RETIRED:ANY_P")
        self.assertEqual([(each["pmu"], each["config"]) for each in found], [("cpu_atom", "0xc0")])
        self.assertEqual(self.encode("adl_grt::UOPS_ISSUED:ANY", status=1)["reason"], "unknown")

    def test_a_built_in_name_means_what_intel_means_by_it(self):
        intel, libpfm = encode(
            "GenuineIntel-6-1A",
            "OFFCORE_RESPONSE_0.ANY_DATA.LOCAL_DRAM",
            "OFFCORE_RESPONSE_0:ANY_DATA:LOCAL_DRAM",
        )
        self.assertEqual((intel["config1"], libpfm["config1"]), ("0x4011", "0x4033"))
        atom = encode("GenuineIntel-6-1C", "BUS_TRANS_ANY.ALL_AGENTS")
        self.assertEqual(atom[0]["config"], "0xe070")

    def test_libpfm4s_names_give_intels_codes_without_the_event_files(self):
        def config(model, spelling):
            arguments = ["encode", "--json", "--model", model, spelling]
            result = run(*arguments, executable=harness.without_event_files(), status=None)
            return json.loads(result.stdout)[0].get("config")

        if not config(SKYLAKE, "l2_rqsts.miss"):
            self.skipTest("this build has no libpfm4 with Intel's tables")
        for model, spelling, expected in [
            ("jaketown", "unc_q_cto_count", "0x200038"),
            ("ivytown", "unc_h_bypass_imc.taken", "0x114"),
            ("ivytown", "unc_m_cas_count.rd_wmm", "0x1004"),
            ("haswellx", "unc_c_ring_bounces.ak", None),
            (SKYLAKE, "skx::UOPS_ISSUED:ANY", "0x10e"),
            (SKYLAKE, "skx_unc_imc1::UNC_M_CAS_COUNT:WR", "0xc04"),
        ]:
            self.assertEqual(config(model, spelling), expected, spelling)

    def test_what_is_no_event_is_explained(self):
        for spelling, advice in {
            "duration_time": "`seconds`",
            "system_time": "task-clock",
            "mem:0x2000:w": "breakpoint",
            "mem:0x2000/8:w": "breakpoint",
            "ibs_op//": "samples and no counts",
            "ibs_op/cnt_ctl=1/": "samples and no counts",
            "arm_spe_0//": "samples and no counts",
            "intel_pt//u": "trace",
            "tma_memory_bound": "`vendor_metrics`",
        }.items():
            result = run("encode", "--model", SAPPHIRE, spelling, status=None)
            self.assertIn(result.returncode, (1, 2), spelling)
            self.assertIn(advice, result.stdout + result.stderr)
            self.assertNotIn("copy", result.stdout + result.stderr)

    def test_a_near_miss_for_a_pmu_is_a_typo_and_a_missing_pmu_is_not(self):
        for wrong, right in [("mrs/tsc/", "msr/tsc/"), ("uncore_icm_1/r1/", "uncore_imc_1/r1/")]:
            refusal = check([{"name": "g", "events": wrong}], "--model", SKYLAKE, status=2)
            self.assertIn(f'did you mean "{right}"', refusal.stderr)
        missing = ["amd_l2/event=1/", "amd_df/event=1/", "uncore_m2hbm/event=1/", "cpu_atom/r3c/"]
        found = plan(missing, "--model", SKYLAKE, when="GenuineIntel-*")["events"]
        self.assertEqual({event["reason"] for event in found}, {"no_pmu"})


class Products(unittest.TestCase):
    def test_model_and_when_take_a_products_name(self):
        groups = [
            {"name": "amd", "when": ["milan", "Genoa"], "events": "r1"},
            {"name": "intel", "when": "Sapphire Rapids", "events": "r2"},
        ]
        for model, available in [("genoa", [True, False]), (SAPPHIRE, [False, True])]:
            result = check(groups, "--model", model)
            planned = json.loads(result.stdout)["groups"]
            found = [group["events"][0]["available"] for group in planned]
            self.assertEqual((found, result.stderr), (available, ""))

    def test_a_mistyped_product_gets_a_hint(self):
        refusal = run("list", "--model", "saphirerapids", status=2).stderr
        self.assertIn("did you mean 'sapphirerapids'", refusal)
        counters = {"c": {"when": "pentium9000", "event": "cs"}}
        warnings = check([{"name": "g", "when": "genao", "counters": counters}]).stderr
        self.assertIn('did you mean "genoa"', warnings)
        self.assertRegex(warnings, '"pentium9000" names no CPU.*pmcd list models')

    def test_list_shows_the_products_and_marks_this_one(self):
        listed = run("list", "models", "--json", "--model", "AuthenticAMD-25-11").stdout
        marked = [entry["name"] for entry in json.loads(listed) if entry["matches"]]
        self.assertEqual(marked, ["zen4", "genoa"])
        self.assertEqual(
            run("list", "models", "graviton3", "--model", SKYLAKE).stdout.split("\t")[:3],
            ["neoversev1", "model", "0x411fd401; also graviton3"],
        )

    def test_panther_lake_has_two_kinds_of_core_and_slots_on_one(self):
        found = encode("GenuineIntel-6-CC", "slots")
        self.assertEqual([each["pmu"] for each in found if each["available"]], ["cpu_core"])


class Groups(unittest.TestCase):
    def parts(self, events, **keys):
        group = plan(events, "--model", SKYLAKE, when=SKYLAKE, **keys)
        return [(part["events"], part["pinned"]) for part in group["parts"]]

    def test_braces_keep_their_events_in_one_part(self):
        expected = [(["r4", "r5", "r6"], False), (["r1", "r2", "r3"], False)]
        self.assertEqual([len(part) for part, _ in self.parts("r1,r2,r3,r4,r5,r6")], [4, 2])
        for events in ["r1,r2,{r4,r5,r6},r3", ["r1", "r2", "r3", dict.fromkeys(["r4", "r5", "r6"])]]:
            found = self.parts(events)
            self.assertEqual(found[0][0][:3], expected[0][0])
        self.assertEqual(self.parts("{r4,r5,r6}, named{r1,r2,r3}"), expected)

    def test_a_group_lends_its_modifiers_to_each_event(self):
        group = plan("{cycles,cpu/event=0xc0,name=instructions/}:u", "--model", SKYLAKE)
        self.assertEqual(
            [(event["stem"], event["exclude_kernel"]) for event in group["events"]],
            [("cycles_user", True), ("instructions_user", True)],
        )

    def test_a_group_that_cannot_fit_is_absent_unless_it_is_weak(self):
        events = plan("{r1,r2,r3,r4,r5}", "--model", SKYLAKE, when=SKYLAKE)["events"]
        self.assertEqual([event["reason"] for event in events], ["limit"] * 5)
        self.assertEqual([len(part) for part, _ in self.parts("{r1,r2,r3,r4,r5}:W")], [4, 1])

    def test_braces_that_do_not_pair_up_are_refused_with_their_place(self):
        for events in ["{cycles,instructions", "{a,{b}}", "{cycles}u", "cycles}", "{}", "{cs,}"]:
            text = f'groups:\n  - {{name: g, events: "{events}"}}'
            self.assertIn("stdin:2:", check(text, status=2).stderr, events)

    def test_only_the_part_of_a_pinned_event_is_pinned(self):
        self.assertEqual(self.parts("r1,r2:D,r3"), [(["r1", "r3"], False), (["r2:D"], True)])
        self.assertEqual(
            self.parts("{r1,r2}:D,r3"), [(["r1:D", "r2:D"], True), (["r3"], False)]
        )
        self.assertEqual(self.parts("cycles:D,instructions"), [(["instructions", "cycles:D"], True)])

    def test_guests_and_their_host_are_counted_apart(self):
        events = ["cycles:G", "cycles:H", "instructions:G", {"event": "r1:uG", "as": "x"}]
        group = plan(events, "--model", SKYLAKE, when=SKYLAKE)
        self.assertEqual(
            [(each["stem"], each["exclude_host"], each["exclude_guest"]) for each in group["events"]],
            [
                ("cycles_guest", True, False),
                ("cycles_host", False, True),
                ("instructions_guest", True, False),
                ("x_user_guest", True, False),
            ],
        )
        self.assertEqual([metric["name"] for metric in group["metrics"]], ["ipc_guest"])

    def test_what_cannot_tell_guests_apart_does_not_pretend_to(self):
        for spelling in ["cs:G", "cpu-clock:H", "msr/tsc/G"]:
            self.assertIn("guests", run("encode", "--model", SKYLAKE, spelling, status=2).stderr)
        self.assertEqual(encode("GenuineIntel-15-4", "cycles:G", status=1)[0]["reason"], "unsupported")
        text = "{exclude_guest: true, groups: [{name: g, events: 'cycles:G'}]}"
        event = json.loads(check(text, "--model", SKYLAKE).stdout)["groups"][0]["events"][0]
        self.assertIn("exclude_guest", event["detail"])


class PmuWildcards(unittest.TestCase):
    def test_a_whole_kind_is_summed_and_a_part_of_one_is_counted_by_unit(self):
        def units(spelling):
            return [(each["stem"], len(each["units"])) for each in encode(ALDER, spelling)]

        self.assertEqual(units("uncore_imc*/data_read/"), [("imc_free_running_data_read", 2)])
        self.assertEqual(units("*_[1-9]/data_read/"), [("imc_free_running_1_data_read", 1)])
        self.assertEqual(units("cpu_*/cycles/"), [("cpu_cycles", 0)] * 2)

    def test_a_kind_that_lacks_the_event_is_passed_over(self):
        events = plan("uncore_*/cas_count_read/", "--model", SKYLAKE, scope="uncore")["events"]
        self.assertEqual([event["stem"] for event in events], ["imc_cas_count_read"])
        self.assertEqual(encode(SKYLAKE, "amd_*/event=1/", status=1)[0]["reason"], "no_pmu")


@needs_root
@needs_tracefs
class Tracepoints(unittest.TestCase):
    WRITER = [
        sys.executable,
        "-Sc",
        "import os\n"
        "a, b = os.open(os.devnull, os.O_WRONLY), os.open(os.devnull, os.O_WRONLY)\n"
        "for _ in range(30): os.write(a, b'x' * 777), os.write(b, b'y')\n"
        "for _ in range(5): os.getpgid(0), os.getsid(0), os.getsid(0)",
    ]

    def count(self, events):
        output = run("once", "-e", events, "--", *self.WRITER).stdout
        return harness.parse(output)

    def test_a_system_call_counts_in_user_mode_and_under_another_name(self):
        counts = self.count("syscalls:sys_enter_write:u,syscalls:sys_enter_getsid/name=sessions/")
        self.assertEqual(counts.total("pmcd_process_syscalls_sys_enter_write_user_total"), 60)
        self.assertEqual(counts.total("pmcd_process_sessions_total"), 10)
        self.assertIn("zero", run("encode", "raw_syscalls:sys_enter:u", status=2).stderr)

    def test_a_wildcard_gives_each_match(self):
        counts = self.count("syscalls:sys_enter_get[ps]*id")
        self.assertEqual(counts.total("pmcd_process_syscalls_sys_enter_getpgid_total"), 5)
        self.assertEqual(counts.total("pmcd_process_syscalls_sys_enter_getsid_total"), 10)
        self.assertEqual(counts.total("pmcd_process_syscalls_sys_enter_getppid_total"), 0)

    def test_under_one_name_the_matches_are_added_up(self):
        events = plan([{"event": "syscalls:sys_e*_getsid", "as": "both"}])["events"]
        self.assertEqual([event["metric"] for event in events], ["pmcd_cpu_both_total"] * 2)

    def test_wildcards_count_towards_the_limit_on_events(self):
        groups = [{"name": f"g{i}", "events": "syscalls:*"} for i in range(20)]
        self.assertIn("more than 4096", check(groups, "--model", SKYLAKE, status=2).stderr)

    def test_a_missing_tracepoint_is_unavailable_and_a_near_miss_is_a_typo(self):
        absent = ["sched:sched_stat_nothing", "nfsx:nfsx_read", "sched:nothing_*"]
        self.assertEqual({event["reason"] for event in plan(absent)["events"]}, {"unknown"})
        run("once", "-e", "cs," + absent[0], "--", "true")
        self.assertTrue(plan(["cs", "sched:sched_stat_wait", "syscalls:sys_enter_stat"]))
        for typo in ["sched:sched_swtich", "shced:sched_switch"]:
            refusal = check([{"name": "g", "events": typo}], status=2).stderr
            self.assertIn('did you mean "sched:sched_switch"', refusal)

    def test_a_bad_filter_says_what_is_wrong(self):
        def group(text, event="syscalls:sys_enter_write", **keys):
            return [{"name": "g", "events": [{"event": event, "filter": text, **keys}]}]

        named = {"as": "x"}
        for groups, cause in [
            (group("fd == 1"), "add `as`"),
            (group("fd == 1", "cs", **named), "only a tracepoint"),
            (group("fd == 1 && cuont > 2", **named), "did you mean 'count'"),
            (group("(fd == 1", **named), "refuses the filter"),
            (group("fd == 1 || " * 99, **named), "at most 1024"),
        ]:
            self.assertIn(cause, check(groups, status=2).stderr)
        found = json.loads(check(group('comm == "a || b" || length > 2', **named)).stdout)
        self.assertRegex(found["groups"][0]["events"][0]["detail"], "'length'.* fd, buf, count")

    def assert_filtered(self, workload, keys):
        """The workload answers each step with one write to its standard output."""
        events = [
            {"event": "syscalls:sys_enter_write", "filter": f"fd == {fd}", "as": f"to_{fd}"}
            for fd in (1, 2)
        ]
        scope = keys["scope"]
        with Daemon(json.dumps({"groups": [{"name": "g", "events": events, **keys}]})) as daemon:
            before = daemon.scrape_until(lambda s: s.has(f"pmcd_{scope}_to_1_total"))
            for _ in range(7):
                workload.faults(0)
            after = daemon.scrape()
        names = [f"pmcd_{scope}_to_{fd}_total" for fd in (1, 2)]
        self.assertEqual([after.total(name) - before.total(name) for name in names], [7, 0])

    def test_two_filters_on_one_tracepoint_count_apart_for_a_process(self):
        with Workload() as workload:
            self.assert_filtered(workload, {"scope": "process", "match": {"pid": workload.pid}})

    @needs_cgroups
    def test_they_do_so_for_a_cgroup_too(self):
        with Cgroup() as cgroup, Workload() as workload:
            cgroup.add(workload.pid)
            for backend in ["auto", "kernel"]:
                keys = {"scope": "cgroup", "cgroups": cgroup.path, "backend": backend}
                self.assert_filtered(workload, keys)


if __name__ == "__main__":
    harness.main()
