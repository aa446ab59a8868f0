#!/usr/bin/env python3
"""What `pmcd check` expects of a config on another CPU. The lab holds that to real drivers."""

import json
import re
import tempfile
import unittest
from pathlib import Path

import harness
from harness import run, write

SKYLAKE = "GenuineIntel-6-55"
FOUR = "[branches, branch-misses, cache-references, cache-misses]"


def check(groups, *arguments, model=SKYLAKE):
    with tempfile.TemporaryDirectory() as directory:
        config = write(Path(directory) / "pmcd.yaml", f"groups:\n{groups}\n")
        return run("check", "-c", config, "--model", model, *arguments, status=None)


def parts(groups, *arguments, **keys):
    plan = json.loads(check(groups, "--json", *arguments, **keys).stdout)
    return [part for group in plan["groups"] for part in group["parts"]]


class Coverage(unittest.TestCase):
    def test_a_config_that_fits_has_full_coverage_and_no_warning(self):
        result = check(f"- {{name: a, events: {FOUR}}}", "--strict")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertIn("part 0: 4 events on cpu, expected coverage 100%", result.stdout)

    def test_fewer_counters_split_it_and_halve_the_coverage(self):
        groups = f"- {{name: a, events: {FOUR}}}"
        found = parts(groups, "--counters", "2")
        self.assertEqual([(len(p["events"]), p["coverage"]) for p in found], [(2, 0.5), (2, 0.5)])
        result = check(groups, "--counters=2", "--strict")
        self.assertEqual(result.returncode, 0)
        self.assertIn("pmcd.yaml:2:3: group a is multiplexed: part 0 counts 50%", result.stderr)

    def test_fewer_counters_hold_for_both_kinds_of_core(self):
        groups = f"- {{name: a, events: {FOUR}}}"
        found = parts(groups, "--counters", "2", model="GenuineIntel-6-97")
        self.assertEqual({(p["pmu"], p["coverage"]) for p in found}, {("cpu_core", 0.5), ("cpu_atom", 0.5)})

    def test_a_group_that_will_starve_is_named_with_a_remedy_and_fails_strict(self):
        task = "- {name: db, scope: process, backend: kernel, match: {comm: db}, events: [bus-cycles]%s}"
        groups = f"- {{name: all, events: {FOUR}}}\n{task.replace('%s', '')}"
        result = check(groups)
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stderr, "group db will starve: .* group all; .*`pinned: true`")
        self.assertEqual(check(groups, "--strict").returncode, 1)

        pinned = parts(f"- {{name: all, events: {FOUR}}}\n{task % ', pinned: true'}")[-1]
        self.assertEqual((pinned["pinned"], pinned["coverage"]), (True, 1))

    def test_the_coverage_of_a_pmu_of_unknown_size_is_not_guessed(self):
        self.assertEqual([p["coverage"] for p in parts("- preset: memory")], [None])
        self.assertEqual([p["coverage"] for p in parts("- preset: power")], [1])


class Matches(unittest.TestCase):
    @harness.needs_cgroups
    def test_a_group_that_selects_nothing_here_gets_a_warning(self):
        with harness.Cgroup() as cgroup, harness.Workload("check-finds-me"), tempfile.TemporaryDirectory() as directory:
            keys = {
                "cgroup": {"scope": "cgroup", "cgroups": [cgroup.path]},
                "no-cgroup": {"scope": "cgroup", "cgroups": [f"{cgroup.path}/*"]},
                "comm": {"scope": "process", "match": [{"comm": "no-such"}, {"comm": "check-finds-me"}]},
                "no-comm": {"scope": "thread", "match": [{"comm": "no-such"}]},
            }
            groups = [{"name": name, "events": ["cs"], **each} for name, each in keys.items()]
            config = write(Path(directory, "pmcd.yaml"), json.dumps({"groups": groups}))
            found = re.findall(r"warning: group (\S+) matches no (\w+)", run("check", "--strict", "-c", config).stderr)
            self.assertEqual(found, [("no-cgroup", "cgroup"), ("no-comm", "process")])
            self.assertNotIn("matches no", run("check", "-c", config, "--model", SKYLAKE).stderr)


class Samples(unittest.TestCase):
    def test_branch_records_are_unavailable_where_linux_has_none(self):
        without = ["GenuineIntel-6-8", "GenuineIntel-6-D", "GenuineIntel-15-4", "GenuineIntel-6-E"]
        without += ["GenuineIntel-6-1C-2", "AuthenticAMD-25-1", "0x410fd0c0"]
        for model in [*without, "GenuineIntel-6-F", "GenuineIntel-6-1C-A", "AuthenticAMD-25-11"]:
            result = check("- {name: a, sample: {kind: branches}}", "--strict", model=model)
            self.assertEqual(result.returncode, int(model in without), model)


if __name__ == "__main__":
    harness.main()
