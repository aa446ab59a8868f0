#!/usr/bin/env python3
"""pmcd list, as a user runs it."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import tempfile
import termios
import unittest
from contextlib import suppress
from pathlib import Path

import harness
from harness import run
from harness.product import PMCD

NEHALEM = ("--model", "GenuineIntel-6-1A")


def listed(*arguments):
    entries = json.loads(run("list", "--json", *arguments).stdout)
    return {entry["name"]: entry for entry in entries if entry["source"] != "preset"}


def in_terminal(*arguments, columns, **environment):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    output = b""
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    with subprocess.Popen([PMCD, "list", *arguments], stdout=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal's output with EIO
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode()


class List(unittest.TestCase):
    def test_json_has_names_descriptions_and_counters(self):
        events = listed(*NEHALEM)
        self.assertGreater(len(events), 228)
        self.assertEqual([name for name, event in events.items() if not event["description"]], [])
        self.assertEqual(events["cycles"]["counters"], "0-3, fixed 1")
        self.assertEqual(events["l1d.repl"]["counters"], "0-1")
        self.assertTrue(events["uncore/clockticks/"]["uncore"])
        self.assertTrue(events["mem-loads"]["precise"])
        self.assertFalse(events["l1d.repl"]["precise"] or events["l1d.repl"]["uncore"])

    def test_every_listed_name_is_known_to_encode(self):
        for model in ("GenuineIntel-6-1A", "GenuineIntel-6-55", "AuthenticAMD-25-11"):
            with self.subTest(model):
                names = listed("--model", model)
                result = run("encode", "--json", "--model", model, *names, status=None)
                unknown = [x for x in json.loads(result.stdout) if x.get("reason") == "unknown"]
                self.assertEqual(unknown, [])

    def test_pattern_is_a_part_a_glob_an_alias_or_a_source(self):
        self.assertIn("L1-dcache-load-misses", listed(*NEHALEM, "DCACHE"))
        self.assertEqual(list(listed(*NEHALEM, "m*-faults")), ["minor-faults", "major-faults"])
        self.assertIn("context-switches", listed(*NEHALEM, "cs"))
        self.assertIn("task-clock", listed(*NEHALEM, "software"))
        self.assertEqual(listed(*NEHALEM, "no such thing"), {})
        self.assertIn("matches", run("list", "no such thing").stderr)

    def test_pipe_gets_a_plain_line_an_event(self):
        text = run("list", *NEHALEM).stdout
        self.assertNotIn("\033", text)
        self.assertEqual({line.count("\t") for line in text.splitlines()}, {3})

    def test_terminal_gets_headings_and_wrapped_lines(self):
        text = in_terminal(*NEHALEM, "l1d", columns=50)
        self.assertIn("\033[1mBuilt-in events: nehalem", text)
        self.assertLessEqual(max(map(len, re.sub("\033\\[\\dm", "", text).splitlines())), 50)
        self.assertNotIn("\033", in_terminal(*NEHALEM, "l1d", columns=50, NO_COLOR="1"))

    def test_cpus_table_is_shown_without_a_pmu(self):
        result = run("list", *NEHALEM, "--leaf-0a", "0,0,0", "l1d.repl")
        self.assertIn("l1d.repl\tnehalem", result.stdout)
        self.assertIn("no hardware PMU", result.stderr)

    def test_text_from_an_event_file_stays_text(self):
        event = {"EventName": "ODD\033[2J", "EventCode": "1", "BriefDescription": "a\tb\n\033[2J"}
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "mapfile.csv").write_text("GenuineIntel-6-1A,V1,/a.json,core\n")
            Path(directory, "a.json").write_text(json.dumps([event]))
            arguments = (*NEHALEM, "--event-dir", directory, "odd*")
            self.assertEqual(
                run("list", *arguments).stdout.split("\t")[::3],
                ["odd\\x1b[2j", "a\\x09b\\x0a\\x1b[2J\n"],
            )
            self.assertNotIn("\033[2", in_terminal(*arguments, columns=80, NO_COLOR="1"))


if __name__ == "__main__":
    harness.main()
