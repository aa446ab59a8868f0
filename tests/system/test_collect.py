#!/usr/bin/env python3
"""/metrics?collect[]=GROUP on the running daemon."""

import contextlib
import gzip
import json
import unittest
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import harness
from harness import Cgroup, Daemon, needs_perf, parse

FAULTS = "pmcd_cpu_page_faults_total"
CLOCK = "pmcd_cpu_cpu_clock_seconds_total"
SWITCHES = "pmcd_socket_context_switches_total"
ODD_NAME = 'a "b" & c=é'
GROUPS = [
    {"name": "faults", "events": ["page-faults"]},
    {
        "name": "both",
        "events": ["page-faults", "cpu-clock"],
        "metrics": {"rate": "page_faults / seconds"},
        "histograms": {"rate": [1, 100]},
    },
    {"name": ODD_NAME, "scope": "socket", "events": ["context-switches"]},
    {"name": "elsewhere", "events": ["cpu-migrations"], "when": "NoSuchVendor-*"},
]


def config(groups):
    return json.dumps({"interval": "20ms", "groups": groups}, ensure_ascii=False)


def path(*groups):
    return "/metrics?" + urlencode([("collect[]", group) for group in groups])


def groups_in(metrics):
    found = metrics.samples.values()
    return {labels["group"] for series in found for labels, _ in series if "group" in labels}


class Collect(unittest.TestCase):
    def collect(self, daemon, *groups):
        reply = daemon.get(path(*groups))
        self.assertEqual(reply.status, 200, reply.body)
        return parse(reply.body.decode())

    def start(self, groups):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        daemon = stack.enter_context(Daemon(config(groups)))
        names = (FAULTS, CLOCK, SWITCHES, "pmcd_cpu_rate_distribution_count")
        daemon.scrape_until(lambda metrics: all(map(metrics.has, names)))
        return daemon

    @needs_perf
    def test_a_scrape_has_the_named_groups_and_the_daemons_own_series(self):
        daemon = self.start(GROUPS)
        for groups, expected in (
            (["faults"], {FAULTS}),
            (["both"], {FAULTS, CLOCK}),
            ([ODD_NAME, "faults", "faults"], {FAULTS, SWITCHES}),
            (["elsewhere"], set()),
        ):
            with self.subTest(groups):
                metrics = self.collect(daemon, *groups)
                self.assertEqual({FAULTS, CLOCK, SWITCHES} & set(metrics.samples), expected)
                self.assertEqual(groups_in(metrics), set(groups))
                self.assertEqual(metrics.has("pmcd_cpu_rate_distribution_sum"), "both" in groups)
                self.assertTrue(metrics.has("pmcd_build_info") and metrics.has("pmcd_cpu_info"))

    @needs_perf
    def test_all_groups_together_are_the_whole_scrape_in_every_format_and_encoding(self):
        daemon = self.start(GROUPS)
        everything = path(*[group["name"] for group in GROUPS])

        def keys(route, accept, encoding):
            body = daemon.get(route, {"Accept": accept, "Accept-Encoding": encoding}).body
            text = (gzip.decompress(body) if encoding == "gzip" else body).decode()
            self.assertEqual(text.count("# EOF\n"), "openmetrics" in accept)
            # A formula comes and goes with the readings.
            return {key for key in parse(text) if not key.startswith("pmcd_cpu_rate")}

        for accept in ("*/*", "application/openmetrics-text;version=1.0.0"):
            for encoding in ("identity", "gzip"):
                self.assertEqual(
                    keys(everything, accept, encoding), keys("/metrics", accept, encoding)
                )

    @needs_perf
    def test_scrapes_at_once_each_get_their_own_groups(self):
        daemon = self.start(GROUPS)
        names = [group["name"] for group in GROUPS]
        asked = [[name] for name in names] * 4 + [[]] * 4
        with ThreadPoolExecutor(8) as pool:
            found = pool.map(lambda groups: groups_in(self.collect(daemon, *groups)), asked)
        self.assertEqual(list(found), [set(groups or names) for groups in asked])

    @needs_perf
    def test_a_reload_moves_a_series_to_the_groups_that_count_it_now(self):
        daemon = self.start(GROUPS)
        self.assertFalse(self.collect(daemon, "faults").has(CLOCK))
        self.assertTrue(daemon.reload(config([{"name": "faults", "events": ["cpu-clock"]}])))
        daemon.scrape_until(lambda metrics: metrics.has(CLOCK))
        metrics = self.collect(daemon, "faults")
        self.assertTrue(metrics.has(CLOCK))
        self.assertFalse(metrics.has(FAULTS))
        self.assertEqual(daemon.get(path("both")).status, 400)

    @needs_perf
    @harness.needs_cgroups
    def test_groups_that_share_a_metric_each_bring_their_own_cgroups_and_info(self):
        with Cgroup() as first, Cgroup() as second:
            paths = {"a": [first.path], "b": [second.path], "c": [first.path, second.path]}
            groups = [
                {"name": name, "scope": "cgroup", "cgroups": globs, "events": ["page-faults"]}
                for name, globs in paths.items()
            ]
            with Daemon(config(groups)) as daemon:
                family = "pmcd_cgroup_page_faults_total"
                daemon.scrape_until(lambda metrics: len(metrics.select(family)) == 2)
                for name, expected in paths.items():
                    metrics = self.collect(daemon, name)
                    for metric in (family, "pmcd_cgroup_info"):
                        found = [labels["cgroup"] for labels, _ in metrics.select(metric)]
                        self.assertCountEqual(found, expected, f"{metric} of {name}")

    def test_an_unknown_group_is_refused_with_the_names_of_the_known(self):
        with Daemon(config(GROUPS[:2])) as daemon:
            for query, shown in (
                ("collect[]=faults&collect[]=nope", "nope"),
                ("collect[]=", ""),
                ("collect[]", ""),
                ("collect[]=faults%ffboth", r"faults\xffboth"),
                ("collect[]=%1b[2J", r"\x1b[2J"),
            ):
                with self.subTest(query):
                    reply = daemon.get(f"/metrics?{query}")
                    self.assertEqual(reply.status, 400)
                    self.assertEqual(reply.headers.get_content_type(), "text/plain")
                    self.assertEqual(
                        reply.body.decode(),
                        f'collect[]: there is no group "{shown}". The groups are: faults, both\n',
                    )
            self.assertEqual(daemon.get("/metrics?other=1").status, 200)


if __name__ == "__main__":
    harness.main()
