#!/usr/bin/env python3
"""Each folder uses only those above it, and no files use each other in a circle.

A module is a source file with its header. It uses what it includes, and what its object file needs.
"""

import graphlib
import re
import subprocess
import unittest

from harness import BUILDDIR, SRCDIR, main, needs_tool

# A folder that is not listed belongs to its parent.
LAYERS = re.findall(r"^\| `((?:lib|daemon)/\w+)` \|", (SRCDIR / "docs/architecture.md").read_text(), re.M)
BARRED = [
    ("daemon/metrics", "daemon/config"),
    ("daemon/format", "daemon/collect"),
    ("daemon/format", "daemon/plan"),
    ("daemon/http", "daemon/collect"),
    ("daemon/http", "daemon/plan"),
    ("daemon/http", "daemon/metrics/series"),
    ("daemon/collect/providers", "daemon/collect/scopes"),
    ("lib/events/syntax", "lib/events/sources"),
]
SOURCES = [path for top in ("lib", "daemon") for path in SRCDIR.glob(f"{top}/**/*.[ch]")]


def module(path):
    return str(path.relative_to(SRCDIR).with_suffix(""))


def includes():
    uses = {module(path): set() for path in SOURCES}
    for path in SOURCES:
        uses[module(path)] |= set(re.findall(r'^#include "(.*)\.h"', path.read_text(), re.M))
    return uses


def links():
    objects = [BUILDDIR / f"{module(path)}.o" for path in SOURCES if path.suffix == ".c"]
    listing = subprocess.check_output(["nm", "-gAP", *filter(lambda o: o.exists(), objects)], text=True)
    symbols = re.findall(rf"^{re.escape(str(BUILDDIR))}/(.*)\.o: (\S+) (\w)", listing, re.M)
    homes = {symbol: name for name, symbol, kind in symbols if kind != "U"}
    uses = includes()
    for name, symbol, _ in symbols:
        uses[name].add(homes.get(symbol, name))
    return uses


def offences(uses):
    def rank(name):
        return LAYERS.index("/".join(name.split("/")[:2]))

    found = [
        f"{user} uses {used}"
        for user in uses
        for used in uses[user]
        if rank(used) > rank(user) or any(user.startswith(a) and used.startswith(b) for a, b in BARRED)
    ]
    try:
        graphlib.TopologicalSorter({user: uses[user] - {user} for user in uses}).prepare()
    except graphlib.CycleError as error:
        found.append("a circle: " + " <- ".join(error.args[1]))
    return sorted(found)


class Layout(unittest.TestCase):
    maxDiff = None

    def test_includes(self):
        self.assertEqual(offences(includes()), [])

    @needs_tool("nm")
    def test_calls_through_shared_headers(self):
        uses = links()
        self.assertIn("daemon/collect/scopes/cpu", uses["daemon/collect/scopes/all"])
        self.assertEqual(offences(uses), [])

    def test_a_wrong_include_is_found(self):
        for user, used, offence in (
            ("lib/cpu/fit", "lib/host/topology", "lib/cpu/fit uses lib/host/topology"),
            ("daemon/http/page", "daemon/plan/plan", "daemon/http/page uses daemon/plan/plan"),
            ("daemon/collect/target", "daemon/collect/source", "a circle"),
        ):
            with self.subTest(offence):
                uses = includes()
                uses[user].add(used)
                self.assertIn(offence, " ".join(offences(uses)))


if __name__ == "__main__":
    main()
