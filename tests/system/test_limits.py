#!/usr/bin/env python3
"""Input at each limit loads, and input past it is refused, in 256 MiB and 2 s of CPU time."""

import json
import resource
import tempfile
import unittest
from pathlib import Path

import harness
from harness import PMCD, write

MIB = 1 << 20
SANITIZED = PMCD.exists() and b"__asan_init" in PMCD.read_bytes()
HASH = "$2y$04$" + "." * 53


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (256 * MIB, 256 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def listed(template, count, between=", "):
    """The template that many times, with a number in place of each #."""
    return between.join(template.replace("#", str(i)) for i in range(count))


def group(keys):
    return "groups: [{name: g, " + keys + "}]"


def counting(keys):
    return group("events: cs, " + keys)


def raw(number):
    """An event that is different for each number."""
    return f"r{0x10100 + number % 251 + (number // 251 << 24):x}"


def named(count):
    return ", ".join(f"{{event: {raw(i)}, as: e{i}}}" for i in range(count))


def formula(text):
    return group(f"events: [{listed('{event: cs, as: e#}', 140)}], metrics: {{m: '{text}'}}")


def cmdline(*patterns):
    entries = ", ".join(f"{{cmdline: '{pattern}'}}" for pattern in patterns)
    return counting(f"scope: process, match: [{entries}]")


def padded(text, size):
    return text + " " * (size - len(text))


@unittest.skipIf(SANITIZED, "AddressSanitizer needs more address space than the cap")
class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="pmcd-test-")
        self.addCleanup(scratch.cleanup)
        self.directory = Path(scratch.name)

    def check(self, text, status):
        path = write(self.directory / "pmcd.yaml", text)
        return self.run_capped("check", "-c", path, status=status)

    def run_capped(self, *arguments, status):
        model = "--model=GenuineIntel-6-55-4"
        return harness.run(*arguments, model, status=status, preexec_fn=cap).stderr

    def assert_refused(self, text, cause):
        self.assertRegex(self.check(text, 2), rf"^(a.b0: )?/\S+(:\d+)*: .*{cause}.*\n$")

    def assert_limit(self, make, limit, cause, far=None):
        self.check(make(limit), 0)
        for count in (limit + 1, far or 4 * limit):
            self.assert_refused(make(count), cause)


class Yaml(Case):
    def test_size(self):
        self.assert_limit(lambda n: padded("{}", n), MIB, "1 MiB")

    def test_a_file_without_an_end(self):
        self.assertIn("1 MiB", self.run_capped("check", "-c", "/dev/zero", status=2))

    def test_depth(self):
        self.assert_limit(lambda n: "x-a: " + "[" * (n - 1) + "]" * (n - 1), 16, "16", 500_000)

    def test_nodes(self):
        self.assert_limit(lambda n: f"x-a: [{'a,' * (n - 3)}]", 100_000, "100,?000")

    def test_aliases_that_multiply(self):
        levels = [f"x-{i + 1}: &a{i + 1} [{f'*a{i},' * 50}]" for i in range(12)]
        self.assert_refused("\n".join(["x-0: &a0 a", *levels]), "100,?000")

    def test_text_behind_aliases(self):
        text = f"x-a: &a {'a' * 4000}\nx-b: "
        self.assert_limit(lambda n: f"{text}[{'*a,' * n}]", 4 * MIB // 4000 - 1, "4 MiB", 90_000)

    def test_many_keys_anchors_and_merges_load(self):
        self.check(listed("x-#: &a# a", 45_000, "\n"), 0)
        self.check(f"x-a: &a {{{listed('k#: a', 200)}}}\nx-b: {{<<: [{'*a,' * 200}]}}", 0)

    def test_tag_directives(self):
        self.assert_limit(lambda n: listed("%TAG !t#! a\n", n, "") + "--- {}", 16, "16", 50_000)


class Config(Case):
    def test_groups(self):
        template = "{name: g#, events: [cycles, instructions, {event: cs, as: e#}]}"
        self.assert_limit(lambda n: f"groups: [{listed(template, n)}]", 1024, "1,?024")

    def test_groups_with_targets_of_their_own(self):
        for keys in (
            "scope: cgroup, cgroups: '/a#/**', exclude: '/a#/b*'",
            "scope: process, match: {name: p#, comm: 'p#*'}",
            "cpus: #",
        ):
            entry = f"{{name: g#, {keys}, events: [cycles, instructions, cs, faults]}}"
            self.check(f"groups: [{listed(entry, 1024)}]", 0)

    def test_many_globs_in_groups_that_must_not_overlap(self):
        entry = f"{{name: g@, scope: cgroup, cpus: @, events: cs, cgroups: [{listed('/@/#', 1000)}]}}"
        self.check(f"groups: [{', '.join(entry.replace('@', str(i)) for i in range(90))}]", 0)

    def test_many_globs_on_the_model(self):
        self.check(group(f"when: [{listed('a#', 60_000)}], events: [{named(4096)}]"), 0)

    def test_events(self):
        self.assert_limit(lambda n: group(f"events: [{named(n)}]"), 4096, "4,?096")

    def test_alternatives(self):
        def make(count):
            events = ", ".join(map(raw, range(count)))
            return group(f"events: [{{event: [{events}], as: e}}]")

        self.assert_limit(make, 32, "32")

    def test_thousands_of_names_that_no_cpu_has(self):
        entry = f"{{event: [{listed('no.such_#_@', 4)}, cs], as: e@}}"
        entries = ", ".join(entry.replace("@", str(i)) for i in range(1000))
        self.check(group(f"events: [{entries}]"), 0)
        self.assert_refused(group(f"events: [{listed('no.such_#', 4096)}]"), "no.such_0")

    def test_hundreds_of_names_that_another_cpu_has(self):
        known = json.loads(harness.run("list", "--json", "--model=GenuineIntel-6-4F").stdout)
        names = [entry["name"] for entry in known if "." in entry["name"]]
        entries = (f"{{event: [no.such, '{names[i]}'], as: e{i}}}" for i in range(100))
        self.check(group(f"events: [{', '.join(entries)}]"), 0)
        self.check(group(f"events: {json.dumps(names[:600])}"), 0)

    def test_variants(self):
        variant = "{when: 'GenuineIntel-6-#', event: cs}"
        self.assert_limit(lambda n: group(f"counters: {{c: [{listed(variant, n)}]}}"), 32, "32")

    def test_counters(self):
        def make(count):
            sums = (f"c{i}: {{sum: {{{raw(i)}: 2, {raw(i + 1)}: 3}}}}" for i in range(count))
            return group(f"counters: {{{', '.join(sums)}}}")

        self.assert_limit(make, 4096, "4,?096", 10_000)

    def test_formulas(self):
        def make(count):
            ratios = (f"m{i}: e{i % 4096} / e{i * 7 % 4093}" for i in range(count))
            return group(f"events: [{named(4096)}], metrics: {{{', '.join(ratios)}}}")

        self.assert_limit(make, 4096, "4,?096")

    def test_bounds(self):
        keys = "metrics: {m: context_switches}, histograms: {m: [%s]}"
        self.assert_limit(lambda n: counting(keys % listed("#", n)), 64, "64")

    def test_terms_of_a_formula(self):
        self.assert_limit(lambda n: formula(listed("e#", n, " + ")), 128, "128", 140)

    def test_length_of_a_formula(self):
        self.assert_limit(lambda n: formula(padded("e0 +", n - 1) + "1"), 4096, "4,?096")

    def test_brackets_of_a_formula(self):
        self.assert_limit(lambda n: formula("(" * n + "e0" + ")" * n), 32, "32", 500)

    def test_length_of_a_name(self):
        self.assert_limit(lambda n: group(f"events: {{event: cs, as: {'a' * n}}}"), 128, "128")

    def test_length_of_an_event(self):
        entry = "events: {as: e, event: 'cpu/event=%s/'}"
        self.assert_limit(lambda n: group(entry % "1".zfill(n - 11)), 512, "512")

    def test_length_of_a_value(self):
        entry = "events: {event: cs, help: %s}"
        self.assert_limit(lambda n: group(entry % ("a" * n)), 4096, "4,?096", 1_000_000)

    def test_addresses(self):
        self.assert_limit(lambda n: f"listen: [{listed('127.0.0.1:100#', n)}]", 16, "16")

    def test_event_dirs(self):
        self.assert_limit(lambda n: f"event_dirs: [{listed('d#', n)}]", 64, "64")

    def test_include_entries(self):
        self.assert_limit(lambda n: f"include: [{listed('d#/*.yaml', n)}]", 64, "64")

    def test_included_files(self):
        def make(count):
            for i in range(count):
                (self.directory / f"{i}.yml").write_text(f"- {{name: g{i}, events: cs}}")
            return "include: '*.yml'"

        self.assert_limit(make, 1024, "1,?024", 1100)

    def test_entries_that_select_targets(self):
        for keys, entry in (
            ("scope: thread, match: [%s]", "{comm: p#}"),
            ("scope: pool, match: {comm: p}, thread_names: [%s]", "{regex: t#, as: t#}"),
            ("scope: cgroup, cgroups: [%s]", "/c#"),
            ("scope: cgroup, cgroups: /*, exclude: [%s]", "/c#"),
        ):
            with self.subTest(keys):
                self.assert_limit(lambda n: counting(keys % listed(entry, n)), 1024, "1,?024")


class RegularExpressions(Case):
    def test_size(self):
        self.assert_limit(lambda n: cmdline(f"a{{{n}}}"), 512, "512")
        self.assert_refused(cmdline("((a{255}){255}){255}"), "512")

    def test_brackets(self):
        self.assert_limit(lambda n: cmdline("(" * n + "a" + ")" * n), 16, "16", 2000)

    def test_anchors(self):
        self.assert_limit(lambda n: cmdline("^" * n + "a"), 16, "16")

    def test_alternatives_that_can_be_empty(self):
        self.assert_limit(lambda n: cmdline("(^|a)" * n + "a"), 8, "8")

    def test_all_together(self):
        self.assert_limit(lambda n: cmdline(*["a" * 512] * n), 64, "32,?768")
        self.assert_refused(cmdline(*["(^|a)" * 8 + "a?" * 200 + "a"] * 1024), "32,?768")


class WebConfig(Case):
    def check(self, text, status):
        web, own = write(self.directory / "web.yaml", text), write(self.directory / "a.yaml", "{}")
        return self.run_capped("check", "-c", own, "--web.config.file", web, status=status)

    def test_users(self):
        users = "basic_auth_users: {%s}"
        self.assert_limit(lambda n: users % listed(f"u#: {HASH}", n), 1024, "1,?024")

    def test_length_of_a_header(self):
        header = "http_server_config: {headers: {Content-Security-Policy: %s}}"
        self.assert_limit(lambda n: header % ("a" * n), 1024, "1,?024")

    def test_size_of_a_certificate(self):
        self.assert_refused("tls_server_config: {cert_file: /dev/zero}", "(1 MiB|too large)")


class EventFiles(Case):
    def check(self, text, status):
        write(self.directory / "mapfile.csv", text)
        return self.run_capped("encode", "--event-dir", self.directory, "a.b0", status=status)

    def events(self, text):
        (self.directory / "a.json").write_text(text)
        return "GenuineIntel-6-55,V1,/a.json,core\n"

    def ordinary(self, count=1):
        event = '{"EventName": "A.B#", "EventCode": "0x1", "UMask": "0x2", "Counter": "0,1"}'
        return self.events(f"[{listed(event, count)}]")

    def test_size_of_a_mapfile(self):
        row = "GenuineIntel-7-(4E|5[5E])-[[:xdigit:]]+,V1,/a.json,core\n"
        text = row * (MIB // len(row) - 1) + self.ordinary() + "#"
        self.assert_limit(lambda n: padded(text, n), MIB, "1 MiB")

    def test_patterns_that_would_blow_up(self):
        for pattern in (
            "a" + "+" * 40,
            "(" * 30 + "a" + "+)" * 30,
            "(^|$|)" * 21,
            "(a*)*" * 25,
            "(a*|b*)" * 18,
        ):
            with self.subTest(pattern):
                self.assert_refused(f"{pattern},V1,/a.json,core\n", "pattern")

    def test_size_of_a_file(self):
        row = self.ordinary(50_000)
        self.check(row, 0)
        with open(self.directory / "a.json", "ab") as file:
            file.truncate(64 * MIB + 1)
        self.assert_refused(row, "64 MiB")

    def test_a_file_that_is_all_brackets(self):
        self.assert_refused(self.events("[" * 400_000), "not valid JSON")
        self.assert_refused(self.events(f"[{'{},' * (20 * MIB)}{{}}]"), "500,?000")

    def test_values_of_a_file(self):
        event = r'{"EventName": "A.B0", "EventCode": "0x1", "BriefDescription": "\",[{"}'
        self.assert_limit(lambda n: self.events(f"[{'0,' * (n - 5)}{event}]"), 500_000, "500,?000")


if __name__ == "__main__":
    harness.main()
