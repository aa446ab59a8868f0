#!/usr/bin/env python3
"""Bash completion, called as readline calls it."""

import os
import re
import subprocess
import unittest
from pathlib import Path

import harness
from harness import PMCD, SRCDIR, WITH_TRACEFS, needs_tracefs

LIBRARY = Path("/usr/share/bash-completion/bash_completion")
SCRIPT = r"""
. "$1"; . "$2"; COMP_LINE=$3; COMP_POINT=${#3}; shift 3
COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
_pmcd "$1"; printf '%s\n' "${COMPREPLY[@]}"
"""


def complete(text, prefix=()):
    line = f"{PMCD} {text}"
    words = [PMCD, *re.findall(r"[:=]|[^:= ]+|(?<= )$", f" {text}")]
    command = [*prefix, "bash", "-c", SCRIPT, "bash", LIBRARY, SRCDIR / "completion/pmcd", line]
    output = subprocess.run([*command, *words], cwd=SRCDIR, capture_output=True, text=True)
    return set(output.stdout.split())


@unittest.skipUnless(LIBRARY.exists(), "needs bash-completion")
class Completion(unittest.TestCase):
    def test_commands(self):
        self.assertLessEqual({"check", "once", "list", "encode", "probe"}, complete(""))
        self.assertEqual(complete("--log.level debug pr"), {"probe"})

    def test_flags_are_those_of_the_command(self):
        self.assertEqual(complete("check --st"), {"--strict"})
        self.assertEqual(complete("once --st"), set())
        self.assertEqual(complete("--web.l"), {"--web.listen-address"})

    def test_values(self):
        self.assertEqual(complete("--log.level=d"), {"debug"})
        self.assertEqual(complete("-c conf/pmcd.y"), {"conf/pmcd.yaml"})

    def test_event_names(self):
        self.assertEqual(complete("encode page-f"), {"page-faults"})
        self.assertEqual(complete("once -e cycles,page-f"), {"cycles,page-faults"})

    def test_events_of_another_model(self):
        self.assertIn("l2_rqsts.miss", complete("encode --model GenuineIntel-6-1A l2_rqsts.m"))

    def test_presets_and_events_are_kept_apart(self):
        self.assertEqual(complete("once --preset bra"), {"branch"})
        self.assertNotIn("branch", complete("encode bra"))

    @needs_tracefs
    def test_tracepoint_after_its_colon(self):
        self.assertEqual(complete("encode sched:sched_swi", WITH_TRACEFS), {"sched_switch"})

    def test_stat_and_top(self):
        self.assertEqual(complete("top --ba"), {"--batch"})
        self.assertEqual(complete("stat -e page-f"), {"page-faults"})
        self.assertIn(str(os.getpid()), complete(f"stat -p {os.getpid()}"))
        self.assertIn("unshare", complete("stat -a -- unshar"))

    def test_counted_command(self):
        self.assertIn("unshare", complete("once --for=1s -- unshar"))


if __name__ == "__main__":
    harness.main()
