#!/usr/bin/env python3
"""The recording rules and alerts, under `promtool test rules`."""

import json
import os
import re
import subprocess
import tempfile
import unittest

from fleet import RULE_FILES
from harness import SRCDIR, main, needs_tool
from stand_in import DIAGNOSES

UID = "0b1c2d3e-0000-4000-8000-123456789abc"
POD = f"/kubepods/pod{UID}"
WEB = "/system.slice/web.service"
# promtool syncs a database to disk for each test, which takes most of its time.
ENVIRONMENT = {**os.environ, **({"TMPDIR": "/dev/shm"} if os.access("/dev/shm", os.W_OK) else {})}
RATES = {
    "cycles": 4000,
    "instructions": 8000,
    "branches": 1600,
    "branch_misses": 80,
    "l2_misses": 160,
    "llc_references": 128,
    "llc_misses": 32,
}
RATIOS = {
    "ipc": 2,
    "branch_miss_ratio": 0.05,
    "branch_mpki": 10,
    "l2_mpki": 20,
    "llc_miss_ratio": 0.25,
    "llc_mpki": 4,
}


def braces(instance="a", **labels):
    pairs = {"job": "pmcd", "instance": instance, **labels}
    return "{" + ",".join(f'{key}="{value}"' for key, value in pairs.items()) + "}"


def gauge(name, values="1x200", **labels):
    return [{"series": name + braces(**labels), "values": values}]


def counter(name, *phases, **labels):
    """Each phase is (minutes, rate a second); at a rate of None the series is absent."""
    total, values = 0, ["0"]
    for minutes, rate in phases:
        for _ in range(minutes):
            total += 60 * (rate or 0)
            absent = "_" if values[-1] in ("_", "stale") else "stale"
            values.append(absent if rate is None else str(total))
    return gauge(name + "_total", " ".join(values), **labels)


def counters(scope, rates, **labels):
    return [
        s
        for stem, rate in rates.items()
        for s in counter(f"pmcd_{scope}_{stem}", (20, rate), **labels)
    ]


def target(scope, **labels):
    """One that counts all that the rules use, a quarter of the time."""
    series = counters(scope, RATES, **labels)
    series += counters(
        scope, {"enabled_seconds": 1, "running_seconds": 0.25}, group="g", part=0, **labels
    )
    return series + [s for name in RATIOS for s in gauge(f"pmcd_{scope}_{name}_average", **labels)]


def cgroup(path, kind, **info):
    return target("cgroup", cgroup=path) + gauge("pmcd_cgroup_info", cgroup=path, kind=kind, **info)


def service(instance, *phases, cycles=1e9, model="m"):
    """Each phase is (minutes, IPC)."""
    own = {"instance": instance, "cgroup": WEB}
    return (
        counter("pmcd_cgroup_cycles", *[(minutes, cycles) for minutes, _ in phases], **own)
        + counter(
            "pmcd_cgroup_instructions", *[(minutes, cycles * ipc) for minutes, ipc in phases], **own
        )
        + gauge("pmcd_cgroup_ipc_average", **own)
        + gauge("pmcd_cgroup_info", kind="service", unit="web.service", **own)
        + gauge("pmcd_host_info", instance=instance, model=model)
    )


def scheduled(path, kind, running, wait, throttled=0, instance="a", **info):
    """Takes seconds a second."""
    own = {"instance": instance, "cgroup": path}
    clocks = {"cpu_clock_seconds": running, "runqueue_wait_seconds": wait, "throttled_seconds": throttled}
    return (
        counters("cgroup", clocks, **own)
        + gauge("pmcd_cgroup_runqueue_wait_ratio_average", **own)
        + gauge("pmcd_cgroup_info", kind=kind, **own, **info)
    )


def kubernetes(name, **labels):
    """The same from two copies of kube-state-metrics."""
    own = {"job": "kube-state-metrics", "namespace": "shop", **labels}
    return gauge(name, instance="x", **own) + gauge(name, instance="y", **own)


def event(before, reason, pmu="cpu", name="cycles"):
    """Counted for the first minutes, and then not."""
    own = {"group": "g", "event": name}
    series = gauge("pmcd_event_available", "_ " * before + "0x200", reason=reason, **own)
    if before:
        series += gauge("pmcd_event_available", "1 " * before + "stale", **own)
        series += gauge("pmcd_event_info", "1 " * before + "stale", pmu=pmu, **own)
    return series


def gives(expression, *samples, at="10m"):
    expected = [{"labels": labels, "value": value} for labels, value in samples]
    return {"expr": f"round({expression}, 0.0001)", "eval_time": at, "exp_samples": expected}


def firing(at, *alerts):
    """These and no others."""
    expression = 'group by (job, instance, alertname, compared_to) (ALERTS{alertstate="firing"})'
    return gives(expression, *[(labels, 1) for labels in alerts], at=at)


def every_ratio(level, **labels):
    checks = [
        gives(f"{level}:pmcd_{name}:ratio_rate5m", (braces(**labels), value))
        for name, value in RATIOS.items()
    ]
    return [
        *checks,
        gives(f"{level}:pmcd_coverage:ratio_rate5m", (braces(group="g", part=0, **labels), 0.25)),
    ]


def terms(level, **labels):
    return [
        gives(f"{level}:pmcd_{stem}:rate5m", (braces(**labels), RATES[stem]))
        for stem in ("cycles", "instructions")
    ]


@needs_tool("promtool")
class Case(unittest.TestCase):
    def promtool(self, *arguments):
        result = subprocess.run(
            ["promtool", *arguments], capture_output=True, text=True, check=False, env=ENVIRONMENT
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def expect(self, series, *checks, step="1m"):
        test = {"interval": step, "input_series": series, "promql_expr_test": checks}
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump(
                {
                    "rule_files": list(map(str, RULE_FILES)),
                    "evaluation_interval": step,
                    "tests": [test],
                },
                file,
            )
            file.flush()
            self.promtool("test", "rules", file.name)


class Recording(Case):
    def test_the_shipped_config_is_valid(self):
        self.promtool("check", "config", "--lint-fatal", SRCDIR / "conf/prometheus/prometheus.yml")

    def test_a_host_has_every_ratio_from_the_cpu_scope(self):
        self.expect(target("cpu", cpu=0) + target("cpu", cpu=1), *every_ratio("instance"))

    def test_a_host_has_every_ratio_from_the_system_scope(self):
        self.expect(target("system"), *every_ratio("instance"))

    def test_a_busy_cpu_weighs_more_than_an_idle_one(self):
        series = counters("cpu", {"cycles": 900, "instructions": 1800}, cpu=0)
        series += counters("cpu", {"cycles": 100, "instructions": 10}, cpu=1)
        self.expect(series, gives("instance:pmcd_ipc:ratio_rate5m", (braces(), 1.81)))

    def test_a_cpu_that_has_one_term_only_is_left_out(self):
        series = target("cpu", cpu=0) + counters(
            "cpu", {"instructions": 999, "llc_references": 999}, cpu=1
        )
        series += counters(
            "cpu", {"cycles": 999, "branch_misses": 999, "l2_misses": 999, "llc_misses": 999}, cpu=2
        )
        self.expect(series + counters("cpu", {"branches": 999}, cpu=3), *every_ratio("instance"))

    def test_a_term_that_starved_in_the_window_gives_no_ratio(self):
        series = []
        for scope, own in ("cpu", {"cpu": 0}), ("system", {}), ("cgroup", {"cgroup": WEB}):
            series += counters(scope, {"instructions": 8000}, **own) + gauge(
                f"pmcd_{scope}_llc_mpki_average", **own
            )
            series += counter(f"pmcd_{scope}_llc_misses", (7, 32), (2, None), (11, 32), **own)
        both = "instance:pmcd_llc_mpki:ratio_rate5m or cgroup:pmcd_llc_mpki:ratio_rate5m"
        self.expect(
            series, gives(both), gives(both, (braces(), 4), (braces(cgroup=WEB), 4), at="16m")
        )

    def test_sums_that_may_be_over_different_cpus_give_no_ratio(self):
        series = counters("system", RATES) + counters("cgroup", RATES, cgroup=WEB)
        self.expect(series, gives('count({__name__=~".+:pmcd_.+"})'))

    def test_what_is_idle_has_no_ratio(self):
        series = [
            {**s, "values": "0x20"}
            for s in target("cpu", cpu=0) + target("system") + cgroup(WEB, "service")
        ]
        self.expect(series, gives('count({__name__=~".+:(ratio_)?rate5m"})'))

    def test_a_restart_of_the_daemon_does_not_move_a_ratio(self):
        series = gauge("pmcd_cpu_cycles_total", "1000+100x7 50+100x5", cpu=0)
        series += gauge("pmcd_cpu_instructions_total", "3000+300x7 150+300x5", cpu=0)
        self.expect(series, gives("instance:pmcd_ipc:ratio_rate5m", (braces(), 3)))

    def test_a_cgroup_has_every_ratio(self):
        self.expect(cgroup("/x", "other"), *every_ratio("cgroup", cgroup="/x"))

    def test_a_service_is_not_added_to_its_slice_or_its_children(self):
        own = {"cgroup": WEB, "unit": "web.service"}
        series = cgroup(WEB, "service", unit="web.service") + cgroup(
            "/system.slice", "slice", unit="system.slice"
        )
        series += cgroup(f"{WEB}/workers", "other", unit="web.service")
        series += cgroup(f"{WEB}/app.slice/web.service", "service", unit="web.service")
        self.expect(series, *every_ratio("service", **own), *terms("service", **own))

    def test_a_pod_is_not_added_to_its_containers_or_to_pods_inside_it(self):
        own = {"cgroup": POD, "pod_uid": UID}
        series = cgroup(POD, "pod", pod_uid=UID) + cgroup(
            f"{POD}/{'a' * 64}", "container", pod_uid=UID
        )
        series += cgroup(f"{POD}/{'a' * 64}/kubepods/pod{'b' * 32}", "pod", pod_uid="b" * 32)
        self.expect(series, *every_ratio("pod", **own), *terms("pod", **own))

    def test_a_pod_is_named_even_by_two_copies_of_kube_state_metrics(self):
        path = f"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{UID.replace('-', '_')}.slice"
        names = {"namespace": "shop", "pod": "cart-0"}
        series = cgroup(path, "pod", pod_uid=UID)
        for copy in "x", "y":
            series += gauge(
                "kube_pod_info", job="kube-state-metrics", instance=copy, uid=UID, **names
            )
        self.expect(series, *every_ratio("pod", cgroup=path, pod_uid=UID, **names))

    def test_cpu_time_wait_and_throttling_need_no_pmu(self):
        named, unnamed = "a" * 64, "b" * 64
        series = kubernetes("kube_pod_container_info", pod="cart-0", container="app", container_id=f"containerd://{named}")
        series += kubernetes("kube_pod_container_info", pod="cart-0", container="not-started")
        series += scheduled("/", "other", 64, 1)
        own = {
            "service": [{"cgroup": WEB, "unit": "web.service"}],
            "pod": [{"cgroup": POD, "pod_uid": UID}],
            "container": [{"cgroup": f"{POD}/{each}", "container_id": each} for each in (named, unnamed)],
        }
        for level, cgroups in own.items():
            series += [s for labels in cgroups for s in scheduled(labels["cgroup"], level, 3, 1, 2, **{k: v for k, v in labels.items() if k != "cgroup"})]
        own["container"][0].update(namespace="shop", pod="cart-0", container="app")
        self.expect(
            series,
            gives('count({__name__=~"cgroup:.+", cgroup="/"})'),
            *[
                gives(f"{level}:pmcd_{rule}", *[(braces(**labels), value) for labels in cgroups])
                for level, cgroups in own.items()
                for rule, value in {"cpu_seconds:rate5m": 3, "wait:ratio_rate5m": 0.25, "throttled:ratio_rate5m": 0.4}.items()
            ],
        )

    def test_a_workload_adds_up_the_terms_of_its_pods_for_each_revision(self):
        series = kubernetes("kube_replicaset_owner", replicaset="bare-1", owner_kind="<none>", owner_name="<none>")
        for revision in "cart-old", "cart-new":
            series += kubernetes("kube_replicaset_owner", replicaset=revision, owner_kind="Deployment", owner_name="cart")
        for n, (kind, maker, running, wait, ipc) in enumerate(
            [
                ("ReplicaSet", "cart-old", 1, 0, 2),
                ("ReplicaSet", "cart-new", 3, 1, 1),
                ("ReplicaSet", "cart-new", 1, 3, 0.2),
                ("ReplicaSet", "bare-1", 1, 0, 3),
                ("StatefulSet", "db", 1, 0, 4),
                ("<none>", "<none>", 1, 0, 5),
            ]
        ):
            uid = f"{n}{UID[1:]}"
            own = {"instance": n, "cgroup": f"/kubepods/pod{uid}"}
            series += kubernetes("kube_pod_info", uid=uid, pod=f"pod-{n}", created_by_kind=kind, created_by_name=maker)
            series += scheduled(own["cgroup"], "pod", running, wait, instance=n, pod_uid=uid)
            series += counters("cgroup", {"cycles": 1000 * running, "instructions": 1000 * running * ipc}, **own)
            series += gauge("pmcd_cgroup_ipc_average", **own)
        names = [
            f'{{job="pmcd",namespace="shop",workload="{workload}",revision="{revision}"}}'
            for workload, revision in (("cart", "cart-old"), ("cart", "cart-new"), ("bare-1", "bare-1"), ("db", "db"))
        ]
        self.expect(
            series,
            gives("workload:pmcd_cpu_seconds:rate5m", *zip(names, (1, 4, 1, 1))),
            gives("workload:pmcd_wait:ratio_rate5m", *zip(names, (0, 0.5, 0, 0))),
            gives("workload:pmcd_ipc:ratio_rate5m", *zip(names, (2, 0.8, 3, 4))),
        )


class Alerts(Case):
    def test_a_misspelt_event_fires(self):
        series = event(0, "unknown", name="cycels") + event(0, "unsupported")
        self.expect(series, firing("4m"), firing("6m", braces(alertname="PmcdEventUnknown")))

    def test_a_group_that_could_count_but_matches_nothing_fires(self):
        series = []
        for instance, targets, dropped, available in (
            ("a", "0x20", "0x20", "1x20"),
            ("restarted", "1 0x9 1x9", "0x20", "1x20"),
            ("all-dropped", "0x20", "0 0 0 1x20", "1x20"),
            ("no-such-pmu", "0x20", "0x20", "0x20"),
        ):
            series += gauge("pmcd_targets", targets, instance=instance, group="g")
            series += gauge("pmcd_targets_dropped", dropped, instance=instance, group="g")
            series += gauge("pmcd_event_available", available, instance=instance, group="g", event="e")
        self.expect(series, firing("16m", braces(alertname="PmcdGroupMatchesNothing")))

    def test_wait_and_throttling_fire_as_the_diagnosis_has_it(self):
        alerts = {"throttled": "PmcdThrottled", "waiting for a CPU": "PmcdWaitingForCpu"}
        series, expected = [], []
        for name, (rates, verdict) in DIAGNOSES.items():
            if "throttled_seconds" not in rates:
                continue
            clocks = [rates[f"{stem}_seconds"] for stem in ("cpu_clock", "runqueue_wait", "throttled")]
            for path, kind in (WEB, "service"), (POD, "pod"):
                series += scheduled(path, kind, *clocks, instance=kind + name)
                expected += [braces(kind + name, alertname=alerts[verdict])] if verdict in alerts else []
        self.assertEqual(len(expected), 6)
        self.expect(series, firing("15m"), firing("17m", *expected))

    def test_the_pod_of_a_throttled_container_is_not_said_to_wait(self):
        series = scheduled(POD, "pod", 1, 1, pod_uid=UID) + kubernetes("kube_pod_info", uid=UID, pod="cart-0")
        series += scheduled(f"{POD}/{'a' * 64}", "container", 1, 1, 1, container_id="a" * 64)
        series += kubernetes("kube_pod_container_info", pod="cart-0", container="app", container_id=f"cri-o://{'a' * 64}")
        self.expect(series, firing("17m", braces(alertname="PmcdThrottled")))

    def test_a_vm_that_never_had_a_pmu_is_silent(self):
        series = event(0, "no_pmu") + gauge("pmcd_event_available", group="k", event="page-faults")
        series += gauge("pmcd_event_info", group="k", event="page-faults", pmu="software")
        series += gauge("pmcd_config_last_reload_successful") + gauge(
            "pmcd_targets_dropped", "0x200", group="g"
        )
        series += gauge("pmcd_host_info", model="m") + gauge(
            "pmcd_cgroup_info", cgroup=WEB, kind="service"
        )
        self.expect(series, gives("count(count_over_time(ALERTS[1h]))", at="40m"))

    def test_a_lost_hardware_event_fires(self):
        self.expect(
            event(5, "no_pmu"),
            firing("14m"),
            firing("15m", braces(alertname="PmcdHardwareEventLost")),
        )

    def test_a_pause_is_silent(self):
        self.expect(event(5, "paused"), gives("count(count_over_time(ALERTS[1h]))", at="40m"))

    def test_a_lost_hardware_event_is_remembered_for_a_day(self):
        lost = braces(alertname="PmcdHardwareEventLost")
        self.expect(event(1, "permission"), firing("23h", lost), firing("25h"), step="30m")

    def test_a_lost_event_that_needs_no_pmu_is_silent(self):
        series = [
            s for pmu in ("software", "tracepoint", "msr") for s in event(5, "permission", pmu, pmu)
        ]
        self.expect(series, firing("25m"))

    def test_an_event_that_is_taken_out_of_the_config_is_silent(self):
        self.expect(event(5, "no_pmu")[1:], firing("25m"))

    def test_starved_counters_fire_once_a_group_and_not_as_lost(self):
        series = event(5, "starved") + event(5, "starved", name="instructions")
        self.expect(series, firing("19m"), firing("20m", braces(alertname="PmcdCountersStarved")))

    def test_starving_on_and_off_fires_but_one_spell_is_silent(self):
        own = {"group": "g", "event": "cycles", "reason": "starved"}
        series = gauge("pmcd_event_available", "0 stale _ " * 9, **own)
        series += gauge("pmcd_event_available", "0 0 0 stale", instance="b", **own)
        self.expect(series, firing("16m", braces(alertname="PmcdCountersStarved")))

    def test_a_failed_reload_fires_until_one_succeeds(self):
        series = gauge("pmcd_config_last_reload_successful", "1 0x8 1x5")
        self.expect(
            series, firing("5m"), firing("6m", braces(alertname="PmcdReloadFailed")), firing("10m")
        )

    def test_dropped_targets_fire_unless_it_was_a_burst(self):
        series = gauge("pmcd_targets_dropped", "3x20", group="g")
        series += gauge("pmcd_targets_dropped", "9x5 0x20", instance="b", group="g")
        self.expect(series, firing("16m", braces(alertname="PmcdTargetsDropped")))

    def test_ipc_far_below_its_history_fires_if_the_service_is_busy_and_known(self):
        series = service("a", (125, 2), (25, 1), model="a")
        series += service("slightly-lower", (125, 2), (25, 1.5), model="b")
        series += service("nearly-idle", (125, 2), (25, 1), cycles=1e6, model="c")
        series += service("new", (60, 0), (65, 2), (25, 1), model="d")
        for young in series[-5:-3]:
            young["values"] = "_ " * 61 + young["values"].split(" ", 61)[-1]
        self.expect(
            series,
            gives(
                'service:pmcd_ipc:ratio_rate1d{instance="a"}',
                (braces(cgroup=WEB, unit="web.service"), 2),
                at="150m",
            ),
            firing("135m"),
            firing("150m", braces(alertname="PmcdServiceIpcLow", compared_to="history")),
        )

    def test_ipc_far_below_its_peers_fires(self):
        series = service("a", (25, 1)) + service("b", (25, 2)) + service("c", (25, 2.2))
        self.expect(
            series,
            firing("10m"),
            firing("20m", braces(alertname="PmcdServiceIpcLow", compared_to="peers")),
        )

    def test_hosts_of_another_cpu_model_are_no_peers(self):
        series = (
            service("a", (25, 1), model="old") + service("b", (25, 2)) + service("c", (25, 2.2))
        )
        self.expect(series, firing("20m"))

    def test_one_peer_is_too_few(self):
        self.expect(service("a", (25, 0.2)) + service("b", (25, 2)), firing("20m"))


class Manual(unittest.TestCase):
    def test_every_rule_is_documented(self):
        manual = (SRCDIR / "docs/fleet.md").read_text("utf-8")
        rules = "".join(path.read_text("utf-8") for path in RULE_FILES)
        for name in re.findall(r"- (?:record|alert): (\S+)", rules):
            self.assertTrue(
                f"`{name}`" in manual or f"`LEVEL:{name.partition(':')[2]}`" in manual, name
            )


if __name__ == "__main__":
    main()
