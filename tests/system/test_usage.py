#!/usr/bin/env python3
"""The command line, the manual page and `pmcd probe`."""

import json
import re
import tempfile
import unittest
from pathlib import Path

import harness
from harness import BUILDDIR, has_pmu, needs_perf, needs_root, needs_tool, run, write

COMMANDS = ["stat", "top", "check", "once", "list", "encode", "probe", "reload"]


class Usage(unittest.TestCase):
    def test_bad_usage_exits_2_with_one_line_that_names_the_cause(self):
        cases = {
            "chek": 'did you mean "check"?',
            "frobnicate": 'unknown command "frobnicate"',
            "--config.fiel=x": "unknown flag --config.fiel; did you mean --config.file?",
            "--listen :1": "did you mean --web.listen-address?",
            "-config.file x": "did you mean --config.file?",
            "-z": "unknown flag -z",
            "-c": "--config.file needs a value",
            "--config.file=": "--config.file needs a value",
            "check -c --strict": "--config.file needs a value",
            "check --strict=no": "--strict takes no value",
            "--json": "--json does not apply to serving; it is for stat, check, list, encode, probe",
            "--strict list": "--strict does not apply to list",
            "once --model GenuineIntel-6-55": "--model does not apply to once",
            "check extra": 'unexpected argument "extra"',
            "list a b": 'unexpected argument "b"',
            "encode": "missing argument",
            "check --counters 0": "--counters takes a number from 1 to 64",
            "check --counters=two": 'not "two"',
            "once --for soon": 'not "soon"',
            "once --for 0s": 'not "0s"',
            "--log.level loud": "debug, info, warn or error",
            "--path.sysfs /nonexistent": "No such file",
            "--path.procfs /dev/null": "not a directory",
            "--web.listen-address 127.0.0.1:65536": "--web.listen-address: ",
            "reload 0": "not a process id",
            "reload -- -1": "not a process id",
            "\x1b[2J": r'"\x1b[2J"',
        }
        for line, cause in cases.items():
            with self.subTest(line):
                result = run(*line.split(), status=2)
                self.assertIn(cause, result.stderr)
                self.assertEqual((result.stdout, result.stderr.count("\n")), ("", 1))

    def test_flags_work_in_either_form_on_either_side_of_the_command(self):
        outputs = {
            run(*line.split()).stdout
            for line in [
                "--json --model GenuineIntel-6-55 encode cycles",
                "encode --model=GenuineIntel-6-55 --json cycles",
                "encode cycles --json --model GenuineIntel-6-55",
                "--model=GenuineIntel-6-55 encode --json -- cycles",
            ]
        }
        self.assertEqual([json.loads(text)[0]["event"] for text in outputs], ["cycles"])

    def test_help_shows_each_command_with_its_own_flags(self):
        overview = run("--help").stdout
        for command in COMMANDS:
            self.assertRegex(overview, rf"\n  {command} +\w")
            self.assertIn(f"Usage: pmcd {command} ", run(command, "--help").stdout)
        self.assertEqual(run("help", "check").stdout, run("check", "-h").stdout)
        self.assertIn("--strict", run("check", "-h").stdout)
        self.assertNotIn("--strict", overview)

    def test_the_manual_page_has_every_flag_and_real_paths(self):
        page = (BUILDDIR / "docs/pmcd.8").read_text().replace("\\-", "-")
        helps = "".join(run("help", *words).stdout for words in [[], *zip(COMMANDS)])
        documented = re.findall(r"--[\w.-]+", page.split(".SH OPTIONS")[1].split(".SH")[0])
        self.assertEqual(set(documented), set(re.findall(r"--[\w.-]+", helps)))
        self.assertNotRegex(page, r"@\w+@|\$\{")

    def test_version(self):
        self.assertRegex(run("--version").stdout, r"\Apmcd \d+\.\d+\.\d+\n\Z")

    def test_output_that_cannot_be_written_is_a_failure(self):
        for redirection in [">/dev/full", ">&-"]:
            for arguments in [["--version"], ["list"], ["encode", "--json", "page-faults"]]:
                with self.subTest(redirection=redirection, arguments=arguments):
                    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
                    self.assertIn("write", run(*arguments, prefix=shell, status=1).stderr)

    def test_a_config_error_starts_with_its_place(self):
        with tempfile.TemporaryDirectory() as directory:
            config = write(Path(directory, "pmcd.yaml"), "interval: 1s\ngruops: []\n")
            self.assertRegex(run("-c", config, status=2).stderr, rf"(?m)^{config}:2:1: .*groups")

    def test_a_config_that_was_named_must_exist(self):
        self.assertIn("/nonexistent.yaml", run("-c", "/nonexistent.yaml", status=2).stderr)


class Probe(unittest.TestCase):
    @needs_perf
    def test_a_host_that_can_count_passes_and_each_warning_has_a_fix(self):
        report = json.loads(run("probe", "--json").stdout)
        checks = {check["name"]: check for check in report["checks"]}
        self.assertEqual(checks["privileges"]["status"], "ok")
        self.assertEqual(checks["fault-test"]["status"], "ok")
        self.assertEqual(checks["pmu"]["status"], "ok" if has_pmu() else "warning")
        self.assertEqual(checks["self-test"]["status"], "ok" if has_pmu() else "skipped")
        text = run("probe").stdout
        for check in report["checks"]:
            self.assertRegex(text, rf"(?m)^{check['status']} +{check['name']} ")
            if check["status"] == "warning":
                self.assertIn(f"fix: {check['fix']}\n", text)

    @needs_root
    @needs_tool("setpriv")
    def test_missing_privilege_is_a_problem_with_its_remedy(self):
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 0:
            self.skipTest("anyone may count on this machine")
        powerless = ["setpriv", "--bounding-set=-perfmon,-sys_admin"]
        report = json.loads(run("probe", "--json", prefix=powerless, status=1).stdout)
        (check,) = [check for check in report["checks"] if check["name"] == "privileges"]
        self.assertEqual((report["status"], check["status"]), ("problem", "problem"))
        self.assertIn("CAP_PERFMON", check["fix"])


if __name__ == "__main__":
    harness.main()
