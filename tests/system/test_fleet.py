#!/usr/bin/env python3
"""Real scrapers against real daemons, and the dashboard and the recipes against a made-up fleet."""

import contextlib
import json
import re
import socket
import subprocess
import time
import unittest
import urllib.parse
import urllib.request
import uuid

from fleet import RULE_FILES, examples, exportable
from harness import SRCDIR, Background, Cgroup, Daemon, Prometheus, Workload
from harness import free_port, has_pmu, main, needs_cgroups, needs_perf, needs_tool, write
from stand_in import clocks

DASHBOARD = json.loads((SRCDIR / "conf/grafana/pmcd.json").read_text("utf-8"))
PANELS = {
    panel["title"]: panel["targets"] for panel in DASHBOARD["panels"] if panel["type"] != "row"
}
# A recipe starts with a comment, which names it here.
RECIPES = {
    recipe.splitlines()[0].removeprefix("# "): recipe
    for block in examples(SRCDIR / "docs/recipes.md", "promql")
    for recipe in block.strip().split("\n\n")
}
UID = "0b1c2d3e-0000-4000-8000-123456789abc"
G = 1e9


def hurried(path):
    """A shipped file with short intervals."""
    return re.sub(r"interval: \w+", "interval: 500ms", path.read_text("utf-8"))


def shipped_prometheus(*targets):
    prometheus = Prometheus()
    for path in RULE_FILES:
        write(prometheus.directory / path.name, hurried(path))
    config = hurried(SRCDIR / "conf/prometheus/prometheus.yml")
    write(
        prometheus.directory / "prometheus.yml",
        config.replace('["127.0.0.1:19185"]', json.dumps(targets)),
    )
    return prometheus


@needs_tool("prometheus")
@needs_cgroups
class RealDaemons(unittest.TestCase):
    """One counts a service and a pod. The others have refused a config, drop a target, and have typos."""

    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        top = stack.enter_context(Cgroup(f"/pmcd-test-{uuid.uuid4().hex[:12]}.slice"))
        cls.work = [stack.enter_context(Workload()) for _ in range(2)]
        top.child("web.service").child("workers").add(cls.work[0].pid)
        top.child(f"pod{UID}").child("a" * 64).add(cls.work[1].pid)
        group = f'name: all, scope: cgroup, cgroups: ["{top.path}/**"], events: [page-faults]'
        cls.counting = stack.enter_context(Daemon(f"groups: [{{{group}}}]"))
        cls.refusing = stack.enter_context(Daemon((SRCDIR / "conf/pmcd.yaml").read_text("utf-8")))
        cls.dropping = stack.enter_context(Daemon(f"groups: [{{{group}, max_targets: 1}}]"))
        cls.refusing.reload("groups: [")
        cls.mistaken = stack.enter_context(Daemon("groups: [{name: a, events: [cs]}]"))
        cls.mistaken.reload(
            "groups: [{name: a, events: [cs, cycels]}, {preset: memory}, {preset: power},"
            " {name: typo, scope: cgroup, cgroups: [/no-such], events: [cs]}]"
        )
        daemons = cls.counting, cls.refusing, cls.dropping, cls.mistaken
        cls.prometheus = stack.enter_context(
            shipped_prometheus(*[daemon.target for daemon in daemons])
        )
        cls.prometheus.wait_for("count(pmcd_build_info) == 4")

    def test_prometheus_stores_the_count_of_a_service(self):
        name = "pmcd_cgroup_page_faults_total"
        self.work[0].faults(5000)
        metrics = self.counting.scrape()
        total = metrics.value(
            name, cgroup=metrics.select("pmcd_cgroup_info", kind="service")[0][0]["cgroup"]
        )
        self.assertGreaterEqual(total, 5000)
        self.prometheus.wait_for(
            f"{name} * on (instance, cgroup) service:pmcd_cgroup:info == {total}"
        )

    def test_the_rules_find_each_host_service_and_pod_once(self):
        def coverage(level, daemon):
            for work in self.work:
                work.faults(1)
            return self.prometheus.query(
                f'{level}:pmcd_coverage:ratio_rate5m{{instance="{daemon.target}",group!="ipc"}}'
            )

        for level, daemon, label, value in (
            ("instance", self.refusing, "group", "kernel"),
            ("service", self.counting, "unit", "web.service"),
            ("pod", self.counting, "pod_uid", UID),
        ):
            found = self.prometheus.wait(
                lambda: coverage(level, daemon), f"the coverage of a {level}"
            )
            self.assertEqual(
                [(labels[label], round(share, 3)) for labels, share in found], [(value, 1)]
            )

    def test_only_the_daemons_with_a_fault_raise_alerts(self):
        self.prometheus.wait_for("count(ALERTS) >= 4")
        alerts = self.prometheus.api("alerts")["alerts"]
        self.assertCountEqual(
            [alert["annotations"]["summary"] for alert in alerts],
            [
                f"pmcd on {self.refusing.target} refused its new config",
                f"Group all on {self.dropping.target} leaves out 4 targets",
                f"Group typo on {self.mistaken.target} matches nothing",
                f"pmcd on {self.mistaken.target} knows no event cycels",
            ],
        )

    def test_no_rule_fails(self):
        def evaluated():
            rules = [
                rule for group in self.prometheus.api("rules")["groups"] for rule in group["rules"]
            ]
            return all(rule["health"] != "unknown" for rule in rules) and rules

        rules = self.prometheus.wait(evaluated, "the rules to run")
        self.assertEqual([rule for rule in rules if rule["health"] != "ok"], [])

    @unittest.skipIf(has_pmu(), "this machine has a hardware PMU")
    def test_a_host_without_a_pmu_has_no_ipc(self):
        self.assertTrue(
            self.prometheus.query('pmcd_event_available{event="cycles",reason="no_pmu"} == 0')
        )
        self.assertEqual(self.prometheus.query("instance:pmcd_ipc:ratio_rate5m"), [])


@needs_tool("victoria-metrics")
@needs_perf
class VictoriaMetrics(unittest.TestCase):
    def test_it_stores_every_series_with_the_shipped_scrape_config(self):
        name = 'a "b" \\ é'
        config = """
            interval: 50ms
            groups:
              - {name: cpus, events: [cycles, cpu-clock], metrics: {f: cpu_clock / seconds}, histograms: {f: [1]}}
              - {name: threads, scope: thread, match: [{name: work, pid: %d}], events: [page-faults]}
            """
        with Workload(name) as work, Daemon(config % work.pid) as daemon:
            work.faults(1234)
            sent = daemon.scrape_until(lambda metrics: metrics.has("pmcd_cpu_f_average"))
            scrape = hurried(SRCDIR / "conf/prometheus/prometheus.yml").replace(
                "127.0.0.1:19185", daemon.target
            )
            port = free_port()
            address = f"127.0.0.1:{port}"
            server = Background()
            server.command = [
                "victoria-metrics",
                f"-httpListenAddr={address}",
                f"-storageDataPath={server.directory / 'data'}",
                f"-promscrape.config={write(server.directory / 'scrape.yml', scrape[scrape.index('scrape_configs:'):])}",
            ]
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

            def listens():
                with socket.socket() as client:
                    return client.connect_ex(("127.0.0.1", port)) == 0

            def stored():
                query = urllib.parse.urlencode({"match[]": '{__name__=~"(pmcd|process)_.+"}'})
                opener.open(f"http://{address}/internal/force_flush").close()
                with opener.open(f"http://{address}/api/v1/export?{query}") as answer:
                    found = [json.loads(line) for line in answer]
                return len(found) >= len(sent) and found

            with server:
                server.wait(listens, "its port")
                server.wait_log("added targets: 1")
                found = server.wait(stored, "every series to be stored")
        self.assertEqual({series["metric"]["__name__"] for series in found}, set(sent.samples))
        [faults] = [
            series
            for series in found
            if series["metric"]["__name__"] == "pmcd_thread_page_faults_total"
        ]
        self.assertEqual(faults["metric"]["thread"], name)
        self.assertEqual(faults["values"][-1], sent.value("pmcd_thread_page_faults_total"))


def made_up_fleet():
    """Yields (name, labels, value). A counter's value is its rate, or its rates (before, now).

    Half an hour ago, `batch` began to fill the cache of host a, and `web` there slowed down.
    """

    def counted(scope, labels, **rates):
        for stem, rate in rates.items():
            yield f"pmcd_{scope}_{stem}_total", labels, rate

    def cgroup(host, path, kind, unit="", pod_uid="", container_id="", **rates):
        own = {**host, "cgroup": path}
        yield "pmcd_cgroup_info", {
            **own,
            "kind": kind,
            "unit": unit,
            "pod_uid": pod_uid,
            "container_id": container_id,
            "vm": "",
        }, 1
        for formula in "ipc", "llc_mpki", "runqueue_wait_ratio", *[f"topdown_{name}_ratio" for name in slots]:
            yield f"pmcd_cgroup_{formula}_average", own, 99
        yield from counted("cgroup", own, **rates)

    a, b, vm = ({"job": "pmcd", "instance": name} for name in ("a", "b", "vm"))
    for host, model in (a, "x"), (b, "y"), (vm, "y"):
        yield "pmcd_host_info", {
            **host,
            "vendor": "v",
            "model": model,
            "hypervisor": "none",
            "smt": "true",
        }, 1
        yield "pmcd_config_last_reload_successful", host, int(host is not b)
        yield "pmcd_targets_dropped", {**host, "group": "g"}, 7 if host is a else 0
        yield "pmcd_event_available", {
            **host,
            "group": "ipc",
            "event": "cycles",
            "reason": "no_pmu" * (host is vm),
        }, int(host is not vm)
        yield "process_cpu_seconds_total", host, 0.001

    slots = dict(retiring=4, bad_speculation=1, frontend_bound=2, backend_bound=3)
    topdown = {
        "topdown_slots": 10 * G,
        **{f"topdown_{name}_slots": share * G for name, share in slots.items()},
    }
    for cpu, cycles, instructions in ("0", 3 * G, 3 * G), ("12", G, 3 * G):
        own = {**a, "cpu": cpu}
        yield from counted("cpu", own, cycles=cycles, instructions=instructions, **topdown)
        yield from counted("cpu", own, branch_misses=3e6, l2_misses=30e6, llc_misses=12e6)
        yield from counted("cpu", own, context_switches=100, cpu_migrations=10, page_faults=1000)
        yield from counted(
            "cpu", {**own, "group": "g", "part": "0"}, enabled_seconds=1, running_seconds=0.5
        )
    yield from counted("cpu", {**a, "cpu": "100"}, cycles=0, instructions=0, topdown_slots=G)
    yield from counted("cpu", {**b, "cpu": "0"}, cycles=G, instructions=2 * G)
    yield from counted("system", b, **topdown)
    yield from counted(
        "uncore",
        {**a, "pmu": "uncore_imc", "socket": "0"},
        memory_read_bytes=20 * G,
        memory_write_bytes=5 * G,
    )

    web, batch = "/system.slice/web.service", "/system.slice/batch.service"
    yield from cgroup(
        a,
        "/system.slice",
        "slice",
        "system.slice",
        cycles=3 * G,
        instructions=2.5 * G,
        llc_misses=50e6,
    )
    yield from cgroup(
        a,
        web,
        "service",
        "web.service",
        cycles=(G, 2 * G),
        instructions=2 * G,
        llc_misses=(2e6, 10e6),
        **clocks(0.75, 0.25),
        **topdown,
    )
    yield from cgroup(
        a, batch, "service", "batch.service", cycles=G, instructions=G / 2, llc_misses=(1e6, 40e6)
    )
    yield from cgroup(b, web, "service", "web.service", cycles=G, instructions=2.5 * G)
    yield from cgroup(vm, web, "service", "web.service", **clocks(0.5, 0.5, 0.125))
    pod = f"/kubepods/pod{UID}"
    yield from cgroup(a, pod, "pod", pod_uid=UID, cycles=G, instructions=0.75 * G, **clocks(0.4, 0.1), **topdown)
    yield from cgroup(vm, f"/kubepods/pod{'c' * 32}", "pod", pod_uid="c" * 32, **clocks(0.2, 0))
    for digit, rates in ("a", clocks(0.3, 0.1, 0.1)), ("b", clocks(0.1, 0)):
        yield from cgroup(a, f"{pod}/{digit * 64}", "container", "", UID, digit * 64, **rates)
    yield from counted(
        "cgroup",
        {**a, "cgroup": web, "group": "s", "part": "0"},
        enabled_seconds=1,
        running_seconds=0.25,
    )
    cart = {"namespace": "shop", "pod": "cart-0"}
    yield "kube_pod_info", {**cart, "uid": UID, "created_by_kind": "ReplicaSet", "created_by_name": "cart-7d"}, 1
    yield "kube_pod_container_info", {**cart, "container": "app", "container_id": f"containerd://{'a' * 64}"}, 1
    yield "kube_replicaset_owner", {"namespace": "shop", "replicaset": "cart-7d", "owner_kind": "Deployment", "owner_name": "cart"}, 1
    yield from counted("cpu", {**vm, "cpu": "0"}, context_switches=1)
    for host in a, vm:
        own = {**host, "process": "db", "pool": "io"}
        yield from counted("pool", own, cpu_clock_seconds=0.125, runqueue_wait_seconds=0.375)
        yield "pmcd_pool_runqueue_wait_ratio_average", own, 99

    for pool, cycles, instructions, switches in ("gc", G, G / 4, 10), (
        "worker",
        2 * G,
        3 * G,
        4000,
    ):
        own = {**a, "process": "db", "pool": pool}
        yield "pmcd_pool_ipc_average", own, 99
        yield from counted(
            "pool",
            own,
            cycles=cycles,
            instructions=instructions,
            context_switches=switches,
            cpu_clock_seconds=0.5,
        )


def history(now):
    """Three hours in OpenMetrics. rate() extrapolates one step, so answers hold for two minutes."""
    lines = []
    for name, labels, value in sorted(made_up_fleet(), key=lambda series: series[0]):
        before, after = value if isinstance(value, tuple) else (value, value)
        spelled = name + "{" + ",".join(f'{key}="{text}"' for key, text in labels.items()) + "}"
        for age in range(10800, -1, -120):
            total = before * (10800 - age) + (after - before) * max(1800 - age, 0)
            lines.append(f"{spelled} {total if name.endswith('_total') else value} {now - age}")
    # What the rules would have recorded in those hours.
    for stem, rate in ("cycles", G), ("instructions", 2 * G):
        labels = 'job="pmcd",instance="a",cgroup="/system.slice/web.service",unit="web.service"'
        lines += [
            f"service:pmcd_{stem}:rate5m{{{labels}}} {rate} {now - age}"
            for age in range(10800, 1800, -60)
        ]
    return "\n".join([*lines, "# EOF\n"])


SHARES = {"retiring": 0.4, "bad_speculation": 0.1, "frontend_bound": 0.2, "backend_bound": 0.3}
# By panel, each series as its legend shows it; in a table, by the values of its labels.
PANEL_ANSWERS = {
    "Hosts": {"scraped": 3, "with IPC": 2},
    "Median IPC by CPU model": {"x": 1.5, "y": 2},
    "Hosts with the lowest IPC": {"a": 1.5, "b": 2},
    "IPC": {"IPC": 1.5},
    "Misses per 1,000 instructions": {"branches": 1, "level 2": 10, "last level": 4},
    "Kernel events": {"context switches": 200, "cpu migrations": 20, "page faults": 2000},
    "Memory bandwidth": {"read, socket 0": 20 * G, "write, socket 0": 5 * G},
    "IPC by CPU": {"000": 1, "012": 3},
    "Cycles by CPU": {"000": 3 * G, "012": G, "100": 0},
    "Busiest services": {"web.service": 1.25},
    "Services that wait most": {"web.service on a": 0.25, "web.service on vm": 0.5},
    "Services that are throttled most": {"web.service on a": 0, "web.service on vm": 0.2},
    "Busiest pods": {"shop/cart-0": 0.4, "c" * 32: 0.2},
    "Pods that wait most": {"shop/cart-0": 0.2},
    "Busiest containers": {"shop/cart-0/app": 0.3, "b" * 12: 0.1},
    "Containers that are throttled most": {"shop/cart-0/app": 0.25, "b" * 12: 0},
    "Service CPU time on $instance": {"web.service": 0.75},
    "Service wait on $instance": {"web.service": 0.25},
    "Pool CPU time on $instance": {"gc in db": 0.5, "worker in db": 0.5, "io in db": 0.125},
    "Pool wait on $instance": {"io in db": 0.75},
    "Pool IPC on $instance": {"gc in db": 0.25, "worker in db": 1.5},
    "CPU time by revision": {"shop/cart-7d": 0.4},
    "Wait by revision": {"shop/cart-7d": 0.2},
    "Instructions by revision": {"shop/cart-7d": 0.75 * G},
    "IPC by revision": {"shop/cart-7d": 0.75},
    "Top-down of the busiest services": {f"{name} web.service": share for name, share in SHARES.items()},
    "Top-down of the busiest pods": {f"{name} shop/cart-0": share for name, share in SHARES.items()},
    "Busiest services, by cycles": {"web.service": 3 * G, "batch.service": G},
    "IPC of the busiest services": {"web.service": 1.5, "batch.service": 0.5},
    "Services furthest below their usual IPC": {"web.service on a": 0.5},
    "Service IPC on $instance": {"web.service": 1, "batch.service": 0.5},
    "Service cache misses on $instance": {"web.service": 5, "batch.service": 80},
    "IPC of the busiest pods": {f"shop cart-0 {UID}": 0.75},
    "Where the slots go": {
        "retiring": 0.4,
        "bad speculation": 0.1,
        "frontend bound": 0.2,
        "backend bound": 0.3,
    },
    "Coverage on $instance": {"g, part 0": 0.5, "s, part 0, lowest cgroup": 0.25},
    "Unavailable events": {"cycles ipc no_pmu": 1},
    "Faults": {"failed reloads": 1, "dropped targets": 7},
    "CPU time of pmcd on $instance": {"pmcd": 0.001},
}
RECIPE_ANSWERS = {
    "Services that miss the cache twice as often as an hour ago": {
        "a web.service": 5,
        "a batch.service": 40,
    },
    "Each service's share of the misses of all services on its host": {
        "a web.service": 0.2,
        "a batch.service": 0.8,
    },
    "Instructions a second, now over an hour ago": {"a": 1, "b": 1},
    "Cycles a second, now over an hour ago": {"a": 2, "b": 1},
    "IPC of each pool": {"a gc db": 0.25, "a worker db": 1.5},
    "Seconds that a thread runs before it leaves the CPU": {
        "a gc db": 0.05,
        "a worker db": 0.000125,
    },
    "Bytes a second to and from memory": {"a 0": 25 * G},
    "IPC of a host": {"a": 1.5, "b": 2},
    "IPC of each pod, by name": {"shop cart-0": 0.75},
}


def fill(expression, instance="a"):
    return (
        expression.replace("$job", "pmcd")
        .replace("$instance", instance)
        .replace("$workload", "cart")
        .replace("$__rate_interval", "5m")
    )


@needs_tool("prometheus", "promtool")
class Queries(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        prometheus = shipped_prometheus()
        series = write(prometheus.directory / "history", history(int(time.time()) - 1))
        backfill = [
            "promtool",
            "tsdb",
            "create-blocks-from",
            "openmetrics",
            series,
            prometheus.directory / "data",
        ]
        subprocess.run(backfill, check=True, capture_output=True)
        cls.prometheus = prometheus.__enter__()
        cls.addClassCleanup(prometheus.close)
        for last in (
            "instance:pmcd_coverage:ratio_rate5m",
            "service:pmcd_busy_ipc:ratio_rate5m",
            "workload:pmcd_wait:ratio_rate5m",
            "pool:pmcd_ipc:ratio_rate5m",
        ):
            prometheus.wait_for(last)
        prometheus.wait_for("service:pmcd_ipc:ratio_rate1d")
        cls.now = time.time()

    def answer(self, expression, legend=None):
        for labels, value in self.prometheus.query(expression, time=self.now):
            shown = " ".join(
                labels[key] for key in sorted(labels) if key not in ("__name__", "job", "cgroup")
            )
            yield re.sub(
                r"{{(\w+)}}", lambda match: labels[match[1]], legend
            ) if legend else shown, float(f"{value:.6g}")

    def panel(self, title, instance="a"):
        return [
            row
            for query in PANELS[title]
            for row in self.answer(fill(query["expr"], instance), query.get("legendFormat"))
        ]

    def test_each_panel_gives_the_right_data(self):
        self.assertCountEqual(PANELS, PANEL_ANSWERS)
        for title, expected in PANEL_ANSWERS.items():
            with self.subTest(title):
                self.assertCountEqual(self.panel(title), expected.items())

    def test_top_down_also_comes_from_the_system_scope(self):
        self.assertCountEqual(
            self.panel("Where the slots go", "b"), PANEL_ANSWERS["Where the slots go"].items()
        )

    def test_a_host_without_a_pmu_shows_no_data_rather_than_zero(self):
        for title in "IPC", "IPC by CPU", "Where the slots go":
            self.assertEqual(self.panel(title, "vm"), [], title)

    def test_the_rows_on_cpu_time_and_wait_are_full_without_a_pmu(self):
        titles = [panel["title"] for panel in DASHBOARD["panels"]]
        rows = titles[titles.index("CPU time and wait on $instance") + 1 : titles.index("Before and after a deploy of $workload")]
        self.assertEqual([bool(self.panel(title, "vm")) for title in rows], [True] * 6)

    def test_the_variables_offer_the_job_and_its_hosts(self):
        offered = {}
        for variable in DASHBOARD["templating"]["list"][1:]:
            selector, label = re.fullmatch(
                r"label_values\((.+), (\w+)\)", fill(variable["query"])
            ).groups()
            offered[variable["name"]] = self.prometheus.api(
                f"label/{label}/values", **{"match[]": selector}
            )
        self.assertEqual(offered, {"job": ["pmcd"], "instance": ["a", "b", "vm"], "workload": ["cart"]})

    def test_each_recipe_gives_the_right_data(self):
        self.assertCountEqual(RECIPES, RECIPE_ANSWERS)
        for title, expected in RECIPE_ANSWERS.items():
            with self.subTest(title):
                self.assertCountEqual(self.answer(RECIPES[title]), expected.items())


@needs_cgroups
class Names(unittest.TestCase):
    def test_the_made_up_fleet_has_the_names_and_labels_of_a_real_one(self):
        for name, labels, _ in made_up_fleet():
            if not name.startswith("kube_"):
                self.assertEqual(set(labels) - {"job", "instance"}, exportable().get(name), name)

    def test_queries_use_only_metrics_and_labels_that_exist(self):
        rules = "".join(re.sub(r"(?m)^ *#.*", "", path.read_text("utf-8")) for path in RULE_FILES)
        text = "\n".join(
            [
                rules,
                *RECIPES.values(),
                *[query["expr"] for panel in PANELS.values() for query in panel],
            ]
        )
        recorded = set(re.findall(r"record: (\S+)", rules))
        used = set(re.findall(r"(?:\w+:)?(?:pmcd|process)_[\w:]+", text))
        self.assertEqual(used - recorded - set(exportable()), set())

        for name, matchers in re.findall(r"(?<!:)\b(pmcd_\w+){(.*?)\"}", text):
            self.assertLessEqual(
                set(re.findall(r"(\w+)[=!]", matchers)),
                exportable()[name] | {"job", "instance"},
                name,
            )
        lists = re.findall(r"\b(?:by|without|on|ignoring|group_left) \(([\w, ]*)\)", text)
        labels = set(re.findall(r"\w+", " ".join(lists)) + re.findall(r"\$labels\.(\w+)", text))
        added = "job instance namespace pod container created_by_kind workload revision category name"
        self.assertEqual(labels - set().union(*exportable().values()), set(added.split()))


if __name__ == "__main__":
    main()
