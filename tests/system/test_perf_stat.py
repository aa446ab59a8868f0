#!/usr/bin/env python3
"""tests/hardware on events that every machine has."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import harness
from harness import SRCDIR, needs_perf, needs_tool, write
from harness.perf import perf_total


def compare(*events, path=os.environ["PATH"]):
    command = [sys.executable, SRCDIR / "tests/hardware", *events]
    result = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)
    return result.returncode, result.stdout


class Output(unittest.TestCase):
    def test_units_and_kinds_of_core(self):
        self.assertEqual(perf_total("1500.00;msec;task-clock;1500000000;100.00;;\n"), 1.5)
        self.assertEqual(perf_total("2.00;MiB;uncore_imc/cas_count_read/;9;100.00;;\n"), 2**21)
        hybrid = "7;;cpu_core/cycles/;9;100.00;;\n<not counted>;;cpu_atom/cycles/;0;0.00;;\n"
        self.assertEqual(perf_total(hybrid), 7)

    def test_unsupported_is_not_zero(self):
        with self.assertRaises(unittest.SkipTest):
            perf_total("<not supported>;;cycles;0;100.00;;\n")


@needs_perf
@needs_tool("perf")
class Comparison(unittest.TestCase):
    def test_pmcd_agrees_with_perf_on_software_events(self):
        status, output = compare("page-faults", "context-switches", "task-clock")
        self.assertEqual(status, 0, output)
        self.assertNotIn("SKIP", output)
        self.assertRegex(output, r"page-faults: pmcd (1000\d\d), perf \1\n")

    def test_disagreement_fails(self):
        with tempfile.TemporaryDirectory() as directory:
            # This perf counts another event than it is asked to.
            script = f'#!/bin/bash\nexec {shutil.which("perf")} "${{@/page-faults/cs}}"\n'
            write(Path(directory, "perf"), script).chmod(0o755)
            status, output = compare("page-faults", path=f"{directory}:{os.environ['PATH']}")
        self.assertEqual(status, 1, output)
        self.assertRegex(output, r"not ok 1 .*page-faults")
        self.assertRegex(output, r"page-faults: pmcd 1000\d\d, perf \d{3,4}\n")


if __name__ == "__main__":
    harness.main()
