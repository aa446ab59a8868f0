#!/usr/bin/env python3
"""The other tests are only as good as the harness's verdicts and the workload's amounts."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import harness
from harness import SRCDIR, Cgroup, Workload, needs_cgroups, parse

HEAD = "# HELP a_total Text.\n# TYPE a_total counter\n"


def faults_of(pid, tid):
    return int(Path(f"/proc/{pid}/task/{tid}/stat").read_text().rpartition(")")[2].split()[7])


class Tap(unittest.TestCase):
    def report(self, body):
        with tempfile.TemporaryDirectory() as directory:
            script = Path(directory, "case.py")
            script.write_text(
                f"import unittest, harness\nclass T(unittest.TestCase):\n {body}\nharness.main()\n"
            )
            environment = {**os.environ, "PYTHONPATH": str(Path(__file__).resolve().parent)}
            result = subprocess.run(
                [sys.executable, script], env=environment, capture_output=True, text=True
            )
        return result.returncode, [x for x in result.stdout.splitlines() if x[0] != "#"]

    def test_failed_subtest_fails(self):
        self.assertEqual(
            self.report("def test(s):\n  with s.subTest(n=1): s.fail()"),
            (1, ["not ok 1 - T.test (n=1)", "1..1"]),
        )

    def test_skip_gives_its_reason(self):
        self.assertEqual(
            self.report("def test(s): s.skipTest('why')"), (0, ["ok 1 - T.test # SKIP why", "1..1"])
        )

    def test_file_without_tests_fails(self):
        self.assertEqual(self.report("pass"), (1, ["Bail out! no test ran"]))


class Totals(unittest.TestCase):
    def tally(self, command, makefile=""):
        status, lines = self.run_tally(command, makefile)
        return status, lines[-1]

    def run_tally(self, command, makefile=""):
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "build-aux").symlink_to(SRCDIR / "build-aux")
            Path(directory, "Makefile").write_text(makefile)
            script = 'unset PMCD_EACH_TEST; . "$0/verdicts.sh"; '
            script += f'{{ echo "PASS: first"; {command}; }} | "$0/tally"'
            result = subprocess.run(
                ["bash", "-c", script, SRCDIR / "tests"], cwd=directory, capture_output=True
            )
        return result.returncode, result.stdout.decode().splitlines()

    def test_a_suite_is_one_line_beside_its_failures(self):
        good = "tap_verdicts good printf '1..3\\nok 1\\nok 2 # SKIP why\\nok 3 # SKIP why\\n'"
        bad = "tap_verdicts bad printf '1..2\\nnot ok 1 - sums\\nok 2\\n'"
        expected = [
            "PASS: first",
            "ok     good: 1 passed, 2 skipped (why)",
            "FAIL: bad 1 - sums",
            "FAILED bad: 1 passed, 1 failed",
            "3 passed, 1 failed, 2 skipped",
        ]
        # The second is how .ci/run takes the verdicts of `./bootstrap test`.
        for command in [f"{good}; {bad}", f'{{ {good}; {bad}; }} | PMCD_EACH_TEST=1 "$0/tally"']:
            status, lines = self.run_tally(command)
            self.assertIn("    not ok 1 - sums", lines)
            self.assertEqual((status, [line for line in lines if line[0] != " "]), (1, expected))

    def test_skips_are_counted_apart(self):
        totals = self.tally("tap_verdicts t printf '1..2\\nok 1\\nok 2 # SKIP why\\n'")
        self.assertEqual(totals, (0, "2 passed, 0 failed, 1 skipped"))

    def test_crash_is_one_failure(self):
        totals = self.tally("tap_verdicts t sh -c 'echo 1..2; echo ok 1; kill -KILL $$'")
        self.assertEqual(totals, (1, "2 passed, 1 failed, 0 skipped"))

    def test_failed_build_is_a_failure(self):
        totals = self.tally("make_verdicts .", "check: ; false")
        self.assertEqual(totals, (1, "1 passed, 1 failed, 0 skipped"))


class Parser(unittest.TestCase):
    def test_labels_are_unescaped(self):
        metrics = parse(HEAD + 'a_total{b="\\"\\\\n\\n",c="1"} 2\na_total{c="2"} 3\n')
        self.assertEqual(metrics.value("a_total", b='"\\n\n'), 2)
        self.assertEqual(metrics.total("a_total"), 5)

    def test_faults_are_refused(self):
        for text in (
            "a_total 1\n",
            HEAD + "a_total 1",
            HEAD + "a_total -1\n",
            HEAD + "b_total 1\n",
            HEAD + 'a_total 1\na_total{b=""} 1\n',
            HEAD + 'a_total{b="\\t"} 1\n',
            HEAD + "a_total 1\n" + HEAD,
            HEAD + "a_total 1\n# EOF\n",
        ):
            with self.subTest(text), self.assertRaises(AssertionError):
                parse(text)


class Amounts(unittest.TestCase):
    def test_workload_faults_exactly(self):
        with Workload() as workload:
            for tid in (None, workload.thread("second")):
                before = faults_of(workload.pid, tid or workload.pid)
                workload.faults(5000, tid)
                self.assertEqual(faults_of(workload.pid, tid or workload.pid) - before, 5000)

    @needs_cgroups
    def test_cgroup_in_use_is_removed(self):
        with Workload() as workload, Cgroup() as top:
            top.child("inner").add(workload.pid)
            self.assertIn(f"{top.path}/inner", Path(f"/proc/{workload.pid}/cgroup").read_text())
        self.assertFalse(top.directory.exists())


if __name__ == "__main__":
    harness.main()
