#!/usr/bin/env python3
"""What each preset gives on each family of CPUs, and the manual's pages on the config."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import harness
from harness import BUILDDIR, SRCDIR, needs_tool, run, write


def shares(*kinds):
    return [f"topdown_{kind}_{ending}" for kind in kinds for ending in ("slots", "ratio")]


KINDS = ["retiring", "bad_speculation", "frontend_bound", "backend_bound"]
FEATURES = {
    "ipc": ["cycles", "instructions", "ipc"],
    "branch": ["branches", "branch_misses", "branch_miss_ratio"],
    "branch_mpki": ["branch_mpki"],
    "l1d": ["l1d_misses", "l1d_mpki"],
    "l2": ["l2_misses", "l2_mpki"],
    "llc": ["llc_references", "llc_misses", "llc_miss_ratio", "llc_mpki"],
    "dtlb": ["dtlb_misses", "dtlb_mpki"],
    "itlb": ["itlb_misses", "itlb_mpki"],
    "frontend": ["frontend_stall_cycles", "frontend_stall_ratio"],
    "backend": ["backend_stall_cycles", "backend_stall_ratio"],
    "topdown": ["topdown_slots", *shares(*KINDS)],
    "backend2": shares("memory_bound", "core_bound"),
    "frontend2": shares("fetch_latency", "fetch_bandwidth"),
    "speculation2": shares("branch_mispredicts", "machine_clears"),
    "retiring2": shares("heavy_operations", "light_operations"),
    "numa": ["local_dram_fills", "remote_dram_fills", "remote_dram_ratio"],
    "traffic": ["memory_traffic"],
    "flops": ["fp_operations"],
    "frequency": ["ref_cycles", "frequency_ratio"],
    "memory": ["memory_read", "memory_write"],
    "package": ["package_energy"],
    "dram": ["dram_energy"],
}
CORE_PRESETS = ["ipc", "branch", "cache", "tlb", "stalls", "topdown", "topdown2", "flops"]
CORE_PRESETS += ["frequency", "numa"]
UNCORE_PRESETS = ["memory", "power"]
NO_UNCORE = "memory traffic package dram"
LEVEL_2 = "backend2 frontend2 speculation2 retiring2"
NO_SLOTS = f"topdown {LEVEL_2}"
OLD = f"{NO_SLOTS} numa {NO_UNCORE}"
E_CORE = "l1d frontend backend backend2 retiring2"
NEOVERSE = f"flops frequency numa {NO_UNCORE}"

# The models of a family, and the features that it lacks.
FAMILIES = [
    ("GenuineIntel-6", "1 3 5 6", f"dtlb frontend frequency {OLD}"),
    ("GenuineIntel-6", "7 8 9 A B D", f"dtlb frontend flops frequency {OLD}"),
    ("GenuineIntel-15", "2 4", f"branch_mpki l1d llc frontend backend flops frequency {OLD}"),
    ("GenuineIntel-6", "F 16 17 1D", f"frontend {OLD}"),
    ("GenuineIntel-6", "1C 26 36", f"frontend backend {OLD}"),
    ("GenuineIntel-6", "1A 1E 2C", f"frontend {NO_SLOTS} flops numa package dram"),
    ("GenuineIntel-6", "2D 3E 3C 3F", f"{LEVEL_2} flops numa"),
    ("GenuineIntel-6", "4F", f"{LEVEL_2} numa"),
    ("GenuineIntel-6", "5E 9E", "numa"),
    ("GenuineIntel-6", "55-4 55-7 6A 8F CF AD", ""),
    ("GenuineIntel-6", "7E 8C 97 B7 AA B5 BD C5 C6 CC", "numa dram"),
    ("GenuineIntel-18", "1", "flops numa dram"),
    ("GenuineIntel-19", "1", f"l1d l2 dtlb itlb frontend backend flops numa {NO_UNCORE}"),
    ("GenuineIntel-6", "86 96 9C", f"l1d frontend backend flops {OLD}"),
    ("GenuineIntel-6", "AF DD", E_CORE),
    ("GenuineIntel-6", "BE", f"{E_CORE} flops numa dram"),
    ("AuthenticAMD-23", "1", f"llc frontend backend {NO_SLOTS} numa memory traffic dram"),
    ("HygonGenuine-24", "0", f"llc frontend backend {NO_SLOTS} numa memory traffic dram"),
    ("AuthenticAMD-23", "31", f"backend {NO_SLOTS} memory dram"),
    ("AuthenticAMD-25", "1-1", f"backend {NO_SLOTS} memory dram"),
    ("AuthenticAMD-23", "71", f"backend {NO_SLOTS} memory traffic dram"),
    ("AuthenticAMD-25", "21 50", f"backend {NO_SLOTS} memory traffic dram"),
    ("AuthenticAMD-25", "11 61 A0", "dram"),
    ("AuthenticAMD-26", "2 11 44 D0 50", "dram"),
    ("0x410fd", "0c0 0c1", f"{NO_SLOTS} {NEOVERSE}"),
    ("0x410fd", "400 490 493 4f0", f"{LEVEL_2} {NEOVERSE}"),
    ("0x410fd", "8e0 830 840", f"frontend2 speculation2 retiring2 {NEOVERSE}"),
    # Models of the future get the architectural events, and no guess at a code.
    ("GenuineIntel-6", "FE", f"l1d l2 dtlb itlb frontend backend flops {OLD}"),
]


def models():
    for prefix, numbers, lacks in FAMILIES:
        for number in numbers.split():
            yield prefix + ("" if prefix.startswith("0x") else "-") + number, lacks.split()


def outcomes(plan):
    for group in plan["groups"]:
        yield from ((event["stem"], event) for event in group["events"])
        yield from ((metric["name"], metric) for metric in group["metrics"])


class Scratch(unittest.TestCase):
    def check(self, text, *arguments, **options):
        with tempfile.TemporaryDirectory() as directory:
            config = write(Path(directory) / "pmcd.yaml", text)
            result = run("check", "--json", "-c", config, *arguments, **options)
        crowded = r"warning: .* (is multiplexed|will starve): .*\n"
        self.assertEqual(re.sub(crowded, "", result.stderr), "")
        return json.loads(result.stdout)


class Presets(Scratch):
    def plan(self, model, names, **keys):
        groups = [{"preset": name, **keys} for name in names]
        return self.check(json.dumps({"groups": groups}), "--model", model)

    def test_each_family_gives_what_it_can_measure_and_a_reason_for_the_rest(self):
        everything = {name for names in FEATURES.values() for name in names}
        for model, lacks in models():
            with self.subTest(model):
                found = list(outcomes(self.plan(model, CORE_PRESETS + UNCORE_PRESETS)))
                absent = {name: entry for name, entry in found if not entry["available"]}
                self.assertEqual({name for name, _ in found}, everything)
                self.assertEqual(set(absent), {name for f in lacks for name in FEATURES[f]})
                for entry in absent.values():
                    self.assertTrue(entry["reason"] and entry["detail"], entry)

    def test_no_preset_needs_event_files_or_libpfm4(self):
        for model, _ in models():
            config = json.dumps({"groups": [{"preset": p} for p in CORE_PRESETS + UNCORE_PRESETS]})
            plans = [
                self.check(config, "--model", model, executable=program)
                for program in (harness.without_event_files(), harness.PMCD)
            ]
            alone, beside = ({(n, e["available"]) for n, e in outcomes(plan)} for plan in plans)
            self.assertEqual(alone, beside, model)
            self.assertNotIn("libpfm", {entry.get("via") for _, entry in outcomes(plans[0])}, model)

    def test_the_core_presets_give_the_same_in_every_scope(self):
        scopes = [
            {"scope": "system"},
            {"scope": "thread", "match": {"comm": "x"}},
            {"scope": "cgroup", "cgroups": "/x"},
        ]

        def given(model, **keys):
            plan = self.plan(model, CORE_PRESETS, **keys)
            return {name for name, entry in outcomes(plan) if entry["available"]}

        for model in ["GenuineIntel-6-F", "GenuineIntel-6-8F", "AuthenticAMD-25-1", "0x410fd400"]:
            for keys in scopes:
                self.assertEqual(given(model, **keys), given(model), (model, keys))

    def test_each_kind_of_core_of_a_hybrid_gets_its_own_codes(self):
        codes = {}
        for name, entry in outcomes(self.plan("GenuineIntel-6-97", ["tlb", "cache"])):
            if "config" in entry:
                codes.setdefault(name, {})[entry["pmu"]] = entry["config"]
        self.assertEqual(codes["itlb_misses"], {"cpu_core": "0xe11", "cpu_atom": "0xe85"})
        self.assertEqual(codes["l1d_misses"], {"cpu_core": "0x151"})

    def test_only_early_neoverse_n2_takes_a_slot_a_cycle_off_the_front_end(self):
        for model, early in [("0x410fd492", True), ("0x410fd493", False), ("0x411fd490", False)]:
            found = outcomes(self.plan(model, ["topdown"]))
            terms = [entry for name, entry in found if name == "topdown_frontend_bound_slots"]
            self.assertEqual(len(terms), 3 if early else 2, model)

    def test_a_preset_agrees_with_the_generic_events_of_the_same_names(self):
        groups = [{"preset": name} for name in CORE_PRESETS]
        groups.append({"name": "own", "events": "cycles,branches,branch-misses,ref-cycles"})
        for model in ["GenuineIntel-6-55", "AuthenticAMD-25-11", "0x410fd0c0"]:
            plan = self.check(json.dumps({"groups": groups}), "--model", model)
            self.assertEqual(len(plan["groups"]), len(groups))

    def test_a_preset_agrees_with_a_group_that_gives_the_same_code_without_its_name(self):
        own = {"name": "own", "when": "skylake", "events": [{"event": "r0151", "as": "l1d_misses"}]}
        plan = self.check(json.dumps({"groups": [{"preset": "cache"}, own]}), "--model", "skylake")
        self.assertTrue(plan["groups"][1]["events"][0]["available"])

    def test_list_shows_each_preset_and_what_it_gives(self):
        model = ["--model", "AuthenticAMD-25-11"]
        entries = json.loads(run("list", "--json", *model).stdout)
        presets = {entry["name"]: entry for entry in entries if entry["source"] == "preset"}
        self.assertEqual(list(presets), [*CORE_PRESETS, *UNCORE_PRESETS, "scheduler"])
        self.assertTrue(presets["cache"]["metrics"]["llc_mpki"]["available"])
        missing = presets["power"]["metrics"]["dram_energy"]
        self.assertEqual(missing["reason"], "unsupported")
        self.assertIn("no such event", missing["detail"])
        self.assertRegex(
            run("list", "power", *model).stdout,
            r"(?m)^power\tpreset\t.*gives package_energy\. It lacks dram_energy\.$",
        )

    def test_the_table_in_the_manual_is_current(self):
        page = SRCDIR / "docs/presets.md"
        command = [sys.executable, SRCDIR / "docs/preset-table", harness.PMCD, page]
        self.assertEqual(
            subprocess.check_output(command, encoding="utf-8"),
            page.read_text(encoding="utf-8"),
            "run `make update-preset-table`",
        )

    def test_the_manual_names_every_metric_of_the_presets(self):
        page = (SRCDIR / "docs/presets.md").read_text(encoding="utf-8")
        names = [name for names in FEATURES.values() for name in names]
        self.assertEqual([name for name in names if f"`{name}`" not in page], [])


class Manual(Scratch):
    def assert_valid(self, examples):
        self.assertTrue(examples)
        for example in examples:
            with self.subTest(example):
                self.assertTrue(self.check(example, "--model", "GenuineIntel-6-55")["groups"])

    def test_every_example_is_a_valid_config(self):
        for name in ["configuration.md", "presets.md"]:
            page = (SRCDIR / "docs" / name).read_text(encoding="utf-8")
            self.assert_valid(re.findall(r"```yaml\n(.*?)```", page, re.S))
        page = (SRCDIR / "docs/pmcd.yaml.5.in").read_text(encoding="utf-8")
        self.assert_valid(re.findall(r"\.EX\n(.*?)\.EE", page.replace("\\-", "-"), re.S))

    def test_the_shipped_config_is_valid_with_its_examples_switched_on(self):
        text = (SRCDIR / "conf/pmcd.yaml").read_text(encoding="utf-8")
        switched_on = re.sub(r"(?m)^  #(?=- |  )", "  ", text)
        self.assertNotEqual(switched_on, text)
        self.assert_valid([switched_on])

    def test_both_pages_name_every_key(self):
        places = [
            "%s",
            "groups: [%s]",
            "groups: [{name: g, events: [%s]}]",
            "groups: [{name: g, counters: {c: %s}}]",
            "groups: [{name: g, sample: %s}]",
            "groups: [{name: g, scope: pool, match: %s}]",
        ]
        names = ("configuration.md", "formulas.md")
        page = "".join((SRCDIR / "docs" / name).read_text(encoding="utf-8") for name in names)
        manual = (SRCDIR / "docs/pmcd.yaml.5.in").read_text(encoding="utf-8")
        for place in places:
            text = place % "{no_such_key_at_all: 1}"
            refusal = run("check", "-c", "/dev/stdin", input=text, status=2).stderr
            # Pin control is a key only so that it can be refused with its reason.
            for key in set(refusal.split("expected one of ")[1].strip().split(", ")) - {"pc"}:
                self.assertTrue(f"`{key}`" in page, key)
                self.assertTrue(re.search(rf"(\\fB|\.BR? |\" ){key}\b", manual), key)

    @needs_tool("groff")
    def test_the_manual_page_formats_without_a_warning(self):
        command = ["groff", "-man", "-ww", "-z", BUILDDIR / "docs/pmcd.yaml.5"]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
        self.assertEqual(result.stderr, "")


if __name__ == "__main__":
    harness.main()
