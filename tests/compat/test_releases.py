#!/usr/bin/env python3
"""Whatever was written against a release still works. Each folder here is one release."""

import unittest
from pathlib import Path

from interface import describe
from harness import PMCD, main, needs_cgroups, needs_perf

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.txt"))


def with_fewer_labels(lines):
    """An info family may gain labels after those that it had, since a join names what it takes."""
    return lines | {
        line[:end] + "}"
        for line in lines
        if "_info{" in line
        for end in range(line.index("{"), len(line))
        if line[end] == ","
    }


class Releases(unittest.TestCase):
    def assert_kept(self, section):
        self.assertTrue(RELEASES)
        for release in RELEASES:
            lines = (release / "interface.txt").read_text("utf-8").splitlines()
            promised = {line for line in lines if line.startswith(section + "\t")}
            self.assertTrue(promised)
            broken = sorted(promised - with_fewer_labels(describe(section, PMCD, release)))
            self.assertFalse(broken, "\n".join([f"{release.name} promised:", *broken]))

    def test_flags(self):
        self.assert_kept("flags")

    @needs_perf
    def test_exit_codes(self):
        self.assert_kept("exit_codes")

    def test_json_fields(self):
        self.assert_kept("json_fields")

    def test_configs_load_and_give_their_metrics(self):
        self.assert_kept("configs")

    @needs_cgroups
    def test_routes_metrics_and_labels(self):
        self.assert_kept("daemon")


if __name__ == "__main__":
    main()
