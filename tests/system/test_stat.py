#!/usr/bin/env python3
"""pmcd stat, on workloads that cause known amounts of work. The lab has its hardware events."""

import json
import os
import platform
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness
from harness import PMCD, WORKLOAD, Background, Cgroup, Workload
from harness import has_pmu, needs_cgroups, needs_perf, needs_root, needs_tool, run, without_event_files, write
from terminal import Pty

MISSING = "no_such_pmu/event=1/"


def counts(document):
    return {count["name"]: count["value"] for count in document["counts"]}


class Repeating(Background):
    """stat with -I and --json, which is ready once it has printed an interval."""

    def __init__(self, *arguments):
        super().__init__([PMCD, "stat", "--json", "-I", "100ms", *arguments])

    def wait_ready(self):
        self.wait_log("}\n")

    def documents(self):
        return [json.loads(line) for line in self.log.split("\n")[:-1]]

    def total(self, name):
        return sum(counts(document).get(name, 0) for document in self.documents())


@needs_perf
class Command(unittest.TestCase):
    def test_the_table_is_short_and_has_grouped_digits_units_and_rates(self):
        result = run("stat", "--", WORKLOAD, "faults 12000", "spin 20")
        self.assertEqual(result.stdout, "0\n0\n")
        self.assertRegex(result.stderr, r"\n +12,[0-4]\d\d  page-faults +[\d.]+[kM]?/s\n")
        self.assertRegex(result.stderr, r"\n +[\d.]+ m?s  cpu-clock +[\d.]+% of a CPU\n")
        if has_pmu():
            self.assertIn("instructions per cycle", result.stderr)
        else:
            self.assertLessEqual(result.stderr.count("\n"), 8)
            self.assertRegex(result.stderr, r"\nNot counted: cycles, instructions: .*PMU.*\n$")

    def test_children_are_counted(self):
        def faults(step):
            result = run("stat", "--json", "-e", "page-faults", WORKLOAD, step)
            return counts(json.loads(result.stderr))["page-faults"]

        self.assertAlmostEqual(faults("children 3 faults 5000") - faults("children 3 faults 1000"), 12000, delta=100)

    def test_the_exit_status_is_the_commands(self):
        for command, status in (
            (["sh", "-c", "exit 7"], 7),
            (["sh", "-c", "kill -TERM $$"], 128 + signal.SIGTERM),
            (["no-such-command"], 127),
            (["/"], 126),
        ):
            with self.subTest(command):
                run("stat", "-e", "cs", "--", *command, status=status)

    def test_what_is_unavailable_takes_one_line_and_has_no_value(self):
        lines = run("stat", "-e", f"cs,{MISSING}", "true").stderr.splitlines()
        self.assertRegex("\n".join(line for line in lines if MISSING in line), rf"^Not counted: {MISSING}: .+$")
        document = json.loads(run("stat", "--json", "-e", f"cs,{MISSING}", "true").stderr)
        self.assertEqual(list(counts(document)), ["cs"])
        self.assertEqual([(each["name"], each["reason"]) for each in document["unavailable"]], [(MISSING, "no_pmu")])

    @unittest.skipIf(has_pmu(), "this machine has a hardware PMU")
    def test_what_is_unavailable_for_one_cause_shares_a_line(self):
        lines = re.findall("Not counted: .*", run("stat", "-e", "cs", "--preset", "topdown", "true").stderr)
        self.assertRegex("\n".join(lines), r"^Not counted: topdown_slots, \w+, \w+ and \d+ more: .*PMU.*$")

    def test_with_nothing_to_count_the_command_is_not_run(self):
        result = run("stat", "-e", MISSING, "echo", "ran", status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn(f"Not counted: {MISSING}", result.stderr)

    def test_ctrl_c_prints_what_there_is(self):
        with Pty([PMCD, "stat", "-e", "page-faults", WORKLOAD]) as terminal:
            terminal.type(b"faults 3000\n")
            terminal.wait_for(b"\n0\r\n")
            terminal.type(b"\x03")
            self.assertEqual(terminal.wait_exit(), 128 + signal.SIGINT)
            self.assertRegex(terminal.output, rb" 3,\d\d\d  page-faults")

    def test_a_name_cannot_steer_the_terminal_and_output_can_go_to_a_file(self):
        with tempfile.TemporaryDirectory() as directory:
            command, output = Path(directory, "\x1b[2Jname"), Path(directory, "output")
            command.symlink_to(WORKLOAD)
            self.assertEqual(run("stat", "-o", output, command, "faults 1").stderr, "")
            self.assertIn(r"\x1b[2Jname, for ", output.read_text())
        self.assertIn("No space", run("stat", "-o", "/dev/full", "true", status=1).stderr)

    @needs_root
    @needs_tool("setpriv")
    def test_a_user_gets_the_events_that_a_user_may_count(self):
        if Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
            self.skipTest("needs kernel.perf_event_paranoid=2")
        with tempfile.TemporaryDirectory() as directory:
            os.chmod(directory, 0o755)
            command = ["setpriv", "--reuid=65534", "--clear-groups", shutil.copy(PMCD, directory)]
            result = subprocess.run([*command, "stat", "--json", "true"], capture_output=True, check=True)
        self.assertLessEqual({"cpu-clock", "page-faults:u"}, counts(json.loads(result.stderr)).keys())


def node(name, level, parent, share, threshold):
    """A vendor's metric that is always that share, on any machine."""
    return {
        "MetricName": name,
        "MetricExpr": rf"{share} * page\-faults / page\-faults",
        "MetricGroup": f"TopdownL{level};{parent}_group" if parent else f"TopdownL{level}",
        "MetricThreshold": threshold,
        "ScaleUnit": "100%",
        "BriefDescription": f"What {name} means. More about it",
    }


@needs_perf
@unittest.skipUnless(platform.machine() == "x86_64", "its event files are for x86")
class TopDown(unittest.TestCase):
    METRICS = [
        node("tma_retiring", 1, None, 0.3, "tma_retiring > 0.1"),
        node("tma_frontend_bound", 1, None, 0.45, "tma_frontend_bound > 0.5"),
        node("tma_backend_bound", 1, None, 0.25, "tma_backend_bound > 0.2"),
        node("tma_memory_bound", 2, "tma_backend_bound", 0.2, "tma_memory_bound > 0.1 & tma_backend_bound > 0.2"),
        node("tma_l1_bound", 3, "tma_memory_bound", 0.05, "tma_l1_bound > 0.01 & tma_memory_bound > 0.1"),
        node("tma_dram_bound", 3, "tma_memory_bound", 0.15, "tma_dram_bound > 0.1 & tma_memory_bound > 0.1"),
    ]

    def stat(self, *flags):
        with tempfile.TemporaryDirectory() as directory:
            write(Path(directory, "x86/mapfile.csv"), "Family-model,Version,Filename,EventType\n.*,v1,any,core\n")
            write(Path(directory, "x86/any/metrics.json"), json.dumps(self.METRICS))
            options = {"env": {"LC_ALL": "C", "PATH": os.defpath}, "executable": without_event_files()}
            return run("stat", "--event-dir", directory, *flags, "true", **options).stderr

    def test_the_vendors_thresholds_mark_the_bottleneck(self):
        self.assertEqual(
            self.stat("-M", "TopdownL3").splitlines()[-7:],
            [
                "  tma_retiring        30.0%  ######..............  high",
                "  tma_frontend_bound  45.0%  #########...........",
                "  tma_backend_bound   25.0%  #####...............  high",
                "    tma_memory_bound  20.0%  ####................  high",
                "      tma_l1_bound     5.0%  #...................  high",
                "      tma_dram_bound  15.0%  ###.................  <- bottleneck",
                "Bottleneck: tma_dram_bound. What tma_dram_bound means.",
            ],
        )

    def test_a_node_brings_those_above_it(self):
        formulas = json.loads(self.stat("--json", "-M", "tma_l1_bound"))["formulas"]
        self.assertEqual(
            {each["name"]: (each["parent"], each["bottleneck"]) for each in formulas},
            {
                "tma_l1_bound": ("tma_memory_bound", True),
                "tma_memory_bound": ("tma_backend_bound", False),
                "tma_backend_bound": (None, False),
            },
        )


@needs_perf
class Running(unittest.TestCase):
    def test_the_intervals_of_a_process_add_up_and_it_ends_with_the_process(self):
        with Workload() as workload:
            tid = workload.thread("worker")
            workload.faults(5000)
            with Repeating("-p", str(workload.pid), "-e", "page-faults") as stat:
                for _ in range(3):
                    workload.faults(2000, tid)
                    workload.faults(1000)
                    since = len(stat.log)
                    stat.wait_log("}\n", since)
                workload.exit()
                self.assertEqual(stat.process.wait(60), 0)
                self.assertAlmostEqual(stat.total("page-faults"), 9025, delta=25)
                documents = stat.documents()
        for first, second in zip(documents, documents[1:]):
            self.assertAlmostEqual(first["start"] + first["seconds"], second["start"])

    @needs_cgroups
    def test_a_cgroup_is_found_by_its_name_and_counted_apart_from_the_rest(self):
        with Cgroup() as parent, Workload() as inside, Workload() as outside:
            cgroup = parent.child(f"{parent.path[1:]}.service")
            cgroup.add(inside.pid)
            with Repeating("-G", cgroup.directory.name, "-e", "page-faults") as stat:
                inside.faults(4000)
                outside.faults(4000)
                self.assertEqual(stat.stop(signal.SIGINT), 0)
                self.assertAlmostEqual(stat.total("page-faults"), 4025, delta=25)
            table = run("stat", "-G", cgroup.path, "--for", "10ms").stderr
            self.assertIn(f"Cgroup {cgroup.path}, for ", table)

    def test_the_host_is_counted_for_a_time_or_while_a_command_runs(self):
        document = json.loads(run("stat", "--json", "--for", "50ms").stdout)
        self.assertGreaterEqual(document["seconds"], 0.05)
        self.assertIn("context-switches", counts(document))
        result = run("stat", "-a", "--json", "-e", "page-faults", WORKLOAD, "faults 6000")
        (count,) = json.loads(result.stderr)["counts"]
        self.assertEqual(count["metric"], "pmcd_system_page_faults_total")
        self.assertGreaterEqual(count["value"], 6000)

    def test_repeated_tables_say_only_once_what_is_unavailable(self):
        with Background([PMCD, "stat", "-I", "100ms", "-e", f"cs,{MISSING}"]) as stat:
            stat.wait(lambda: len(re.findall(r"\d  cs ", stat.log)) >= 3, "three tables")
            self.assertEqual((stat.stop(signal.SIGINT), stat.log.count("Not counted")), (0, 1))

    def test_what_names_nothing_is_refused(self):
        for line, status, cause in (
            ("-p 4194303 -e cs", 1, "there is no process 4194303"),
            ("-p 0", 2, "--pid takes a number"),
            ("-a -p 1", 2, "only one of -a, -p and -G"),
            ("-I 1ms", 2, "100ms or more"),
            ("-e cycels", 2, "cycles"),
        ):
            with self.subTest(line):
                self.assertIn(cause, run("stat", *line.split(), status=status).stderr)

    @needs_cgroups
    def test_a_cgroup_that_is_not_there_is_refused(self):
        self.assertIn("no cgroup matches", run("stat", "-G", "/no/such", status=1).stderr)


if __name__ == "__main__":
    harness.main()
