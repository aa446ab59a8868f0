#!/usr/bin/env python3
"""The manual against the program: its configs load, its links lead somewhere, no metric is missing."""

import re
import tempfile
import unittest
from pathlib import Path

from fleet import MODEL, SCOPES, examples, exportable
from harness import SRCDIR, main, needs_cgroups, run, write

PAGES = sorted([*SRCDIR.glob("README.md"), *SRCDIR.glob("docs/*.md")])
WEB_KEYS = re.compile(r"^(tls_server_config|http_server_config|basic_auth_users):", re.M)


def configs():
    """Yields (where, text). A web config needs its certificates, and has tests of its own."""
    for page in PAGES:
        for block in examples(page, "ya?ml"):
            if not WEB_KEYS.search(block):
                yield page.name, block
    for page in SRCDIR.glob("docs/*.[58].in"):
        for block in re.findall(r"^\.EX\n(.*?)^\.EE$", page.read_text("utf-8"), re.M | re.S):
            if re.search(r"^groups:", block, re.M):
                yield page.name, block.replace("\\-", "-").replace("\\e", "\\")
    for path in [SRCDIR / "conf/pmcd.yaml", *SRCDIR.glob("conf/examples/*")]:
        yield path.name, path.read_text("utf-8")


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def rows(page):
    """Each row of each table, as the words in backquotes of each cell."""
    lines = [line for line in prose(SRCDIR / "docs" / page).splitlines() if line.startswith("|")]
    return [[re.findall(r"`([^`]+)`", cell) for cell in line.split("|")[1:-1]] for line in lines]


def documented():
    """Each metric that the tables promise, with its labels."""
    table = rows("metrics.md")
    scopes = {row[0][0]: set(row[1]) for row in table if row[0] and row[0][0] in SCOPES}
    presets = [row for row in rows("presets.md") if len(row) == 3 and row[0]]
    stems = [stem for row in presets for stem in row[1]]
    stems += [stem + row[1][-1] for row in presets for stem in row[1] if row[1][-1].startswith("_")]
    stems += ["cpu_clock_seconds", "task_clock_seconds", "context_switches", "cpu_migrations", "page_faults"]
    formulas = ["formula", *[name for row in presets for name in row[2]]]
    found = {}
    for row in table:
        name = row[0][0] if row[0] else ""
        if "SCOPE" not in name:
            found[name] = set(row[1])
            continue
        for scope, labels in scopes.items():
            for word in stems if "STEM" in name else formulas:
                found[re.sub("STEM|NAME", word, name.replace("SCOPE", scope))] = labels | set(
                    row[2]
                )
    return found


class Manual(unittest.TestCase):
    def test_every_config_example_passes_check(self):
        found = list(configs())
        self.assertLessEqual(
            {"configuration.md", "pmcd.yaml.5.in", "pods.yaml"}, dict(found).keys()
        )
        for where, text in found:
            with self.subTest(where), tempfile.TemporaryDirectory() as directory:
                config = write(Path(directory) / "pmcd.yaml", text)
                run("check", "-c", config)
                run("check", "-c", config, "--model", MODEL)

    def test_every_relative_link_resolves(self):
        links = [
            (page, link) for page in PAGES for link in re.findall(r"\]\(([^):\s]+)\)", prose(page))
        ]
        self.assertTrue(links)
        for page, link in links:
            with self.subTest(f"{page.name}: {link}"):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                self.assertTrue(target.exists())
                if anchor and target.suffix == ".md":
                    self.assertIn(anchor, anchors(target))

    @needs_cgroups
    def test_every_metric_is_documented_with_its_labels(self):
        promised = documented()
        for name, labels in exportable().items():
            with self.subTest(name):
                family = re.sub(r"_(bucket|sum|count)$", "", name)
                self.assertTrue(family in promised, "it is in no table")
                self.assertLessEqual(labels - {"le"}, promised[family])

    def test_every_family_that_the_source_names_is_documented(self):
        """This also finds those that appear only after a fault, or on other hardware."""
        source = "".join(path.read_text("utf-8") for path in SRCDIR.glob("daemon/**/*.c"))
        names = set(re.findall(r'(?:\.name = |\] = \{)"((?:pmcd|process)_\w+)"', source))
        stems = re.findall(r'draft_family\(draft, "(\w+)", (?:"(\w+)"|NULL)', source)
        names |= {f"pmcd_cpu_{stem}_{unit}".rstrip("_") for stem, unit in stems}
        self.assertLessEqual({"pmcd_pmu", "process_max_fds", "pmcd_cpu_samples_lost"}, names)
        promised = documented().keys()
        self.assertEqual(
            [name for name in names if not {name, f"{name}_total", f"{name}_info"} & promised], []
        )


if __name__ == "__main__":
    main()
