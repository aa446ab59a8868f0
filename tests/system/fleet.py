"""What the tests of the rules, the dashboard and the manual share."""

import functools
import json
import re
import tempfile
from pathlib import Path
from typing import Any

from harness import SRCDIR, Cgroup, Daemon, Workload, run, write

RULE_FILES = [SRCDIR / f"conf/prometheus/pmcd-{name}.yml" for name in ("rules", "alerts")]
CPU_SCOPES = ("cpu", "core", "l3", "node", "socket", "system")
SCOPES = (*CPU_SCOPES, "thread", "pool", "process", "cgroup", "uncore")
# The scopes for which a machine may have no target, with their labels.
UNSURE_SCOPES = {"l3": {"l3"}, "uncore": {"pmu", "socket"}}
MODEL = "GenuineIntel-6-8F"  # It has every preset, and both kinds of sample.
SAMPLE_LABELS = {"load_latency": {"source", "le"}, "branches": {"kind", "outcome"}}


def _scope_keys(scope: str, cgroup: str, pid: int) -> dict[str, Any]:
    if scope in ("thread", "pool", "process"):
        return {"scope": scope, "match": [{"name": "work", "pid": pid}]}
    return {"scope": scope, **({"cgroups": [cgroup]} if scope == "cgroup" else {})}


def _scraped() -> dict[str, set[str]]:
    """From a daemon that counts in every scope."""
    with Cgroup() as cgroup, Workload() as work:
        cgroup.add(work.pid)
        groups = [
            {
                "name": scope,
                **_scope_keys(scope, cgroup.path, work.pid),
                "events": ["cpu-clock", "task-clock", "context-switches", "cpu-migrations", "page-faults"],
                "metrics": {"formula": "page_faults / seconds"},
                "histograms": {"formula": [1]},
            }
            for scope in SCOPES
            if scope not in UNSURE_SCOPES
        ]
        with Daemon(json.dumps({"interval": "50ms", "groups": groups})) as daemon:

            def complete(metrics: Any) -> bool:
                work.faults(1)
                return all(metrics.has(f"pmcd_{group['name']}_formula") for group in groups)

            samples = daemon.scrape_until(complete).samples
    return {name: {key for labels, _ in found for key in labels} for name, found in samples.items()}


def _planned(groups: list[dict[str, Any]]) -> Any:
    with tempfile.TemporaryDirectory() as directory:
        config = write(Path(directory) / "pmcd.yaml", json.dumps({"groups": groups}))
        return json.loads(run("check", "--json", "--model", MODEL, "-c", config).stdout)["groups"]


@functools.cache
def exportable() -> dict[str, set[str]]:
    """Each metric with its labels: those of a live daemon, and those planned for MODEL.

    The stem "formula" stands for any formula of the user's.
    """
    found = _scraped()
    labels = {scope: UNSURE_SCOPES.get(scope) or found[f"pmcd_{scope}_formula"] for scope in SCOPES}
    groups = [
        {
            "name": f"{preset['name']}-{scope}",
            "preset": preset["name"],
            **_scope_keys(scope, "/", 1),
        }
        for preset in json.loads(run("list", "presets", "--json", "--model", MODEL).stdout)
        for scope in SCOPES
        if preset["uncore"] == (scope == "uncore")
    ]
    groups += [
        {"name": f"{kind}-{scope}", "scope": scope, "sample": {"kind": kind}}
        for kind in SAMPLE_LABELS
        for scope in ("cpu", "system")
    ]
    for group in _planned(groups):
        own = labels[group["scope"]]
        for event in group["events"]:
            if event["available"]:
                found[event["metric"]] = own | SAMPLE_LABELS.get(group["name"].split("-")[0], set())
        for metric in group["metrics"]:
            found[metric["metric"]] = found[metric["metric"] + "_average"] = own
    return found


def examples(path: Path, language: str) -> list[str]:
    """The fenced blocks of a Markdown file that are in that language."""
    return re.findall(rf"^```{language}\n(.*?)^```$", path.read_text("utf-8"), re.M | re.S)
