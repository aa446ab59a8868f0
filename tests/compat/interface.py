#!/usr/bin/env python3
"""Describes what users can rely on in a pmcd binary, as lines of text.

    tests/compat/interface.py BINARY RELEASE_DIRECTORY > RELEASE_DIRECTORY/interface.txt

A later binary keeps the promise if its own description holds every one of those lines.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterator

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from harness import Cgroup, Daemon, Metrics, Workload, write  # noqa: E402
from harness.process import Argument  # noqa: E402

COMMANDS = ("", "check", "once", "list", "encode", "probe", "reload")
# Their events are built in or come from the presets, so no optional library changes them.
MODELS = ("GenuineIntel-6-1A", "GenuineIntel-6-8F", "AuthenticAMD-25-11")
ROUTES = ("/", "/metrics", "/status.json", "/-/healthy", "/-/ready", "/no-such-page")
OPENMETRICS = {"Accept": "application/openmetrics-text; version=1.0.0"}
SELECTORS = {"thread": "match", "pool": "match", "process": "match", "cgroup": "cgroups"}
# What these show depends on the host, or on what went wrong there.
OF_THE_HOST = re.compile(r"pmcd_cgroup_backend|pmcd_host_|pmcd_pmu_")


def call(binary: Path, *arguments: Argument) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        [binary, *arguments], capture_output=True, text=True, timeout=60, check=False
    )


def fields(path: str, value: Any) -> Iterator[str]:
    """Each field of a JSON document, with its type."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from fields(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from fields(f"{path}[]", inner)
    elif value is not None:
        yield f"{path}: {({bool: 'boolean', str: 'string'}).get(type(value), 'number')}"


def flags(binary: Path, _release: Path) -> Iterator[str]:
    for command in COMMANDS:
        usage = call(binary, *command.split(), "--help").stdout
        for short, long, value in re.findall(r"^ +(?:(-\w), )?(--[\w.-]+)(=?)", usage, re.M):
            yield from (f"{command or 'serve'} {flag}{value}" for flag in (short, long) if flag)


def exit_codes(binary: Path, _release: Path) -> Iterator[str]:
    configs = {
        "GOOD": "groups: [{name: a, events: [cpu-clock]}]",
        "MALFORMED": "groups: [",
        "MISSPELLED": "groups: [{name: a, events: [cylces]}]",
        "REQUIRED": "groups: [{preset: topdown, required: true}]",
    }
    lines = (
        "--version",
        "--help",
        "--no-such-flag",
        "no-such-command",
        "-c MALFORMED",
        "-c /no/such/file",
        "check -c GOOD",
        "check -cGOOD",
        "check --config.file GOOD",
        "check --config.file=GOOD --strict",
        "check --config.fil=GOOD",
        "check -c",
        "check --json=yes -c GOOD",
        "check -c GOOD extra",
        "check -c MALFORMED",
        "check -c MISSPELLED",
        f"check -c REQUIRED --model {MODELS[0]}",
        "check -c GOOD --model NoSuchCpu",
        "encode",
        "encode cpu-clock --json",
        "encode -- cpu-clock",
        f"encode --model {MODELS[0]} no_such_event",
        f"encode --model {MODELS[0]} topdown-retiring",
        "list presets",
        "once -e task-clock -- true",
        "once -e task-clock -- false",
        "once -e task-clock -- /no/such/program",
        "once -e cpu-clock --for 10ms",
        "once -e cpu-clock --for soon",
        "reload",
        "reload abc",
    )
    with tempfile.TemporaryDirectory() as directory:
        paths = {name: write(Path(directory) / name, text) for name, text in configs.items()}
        for line in lines:
            words = re.sub("|".join(paths), lambda name: str(paths[name[0]]), line).split()
            yield f"pmcd {line}: {call(binary, *words).returncode}"


def json_fields(binary: Path, release: Path) -> Iterator[str]:
    model = ("--model", MODELS[0])
    calls: list[tuple[str, tuple[Argument, ...]]] = [
        ("list", model),
        ("list presets", model),
        ("encode", (*model, "cycles:u", "offcore_response_0", "no_such_event")),
        ("probe", ()),
        *(("check", (*model, "-c", config)) for config in release.glob("configs/*")),
    ]
    for command, arguments in calls:
        output = call(binary, *command.split(), "--json", *arguments).stdout
        yield from fields(f"{command} ", json.loads(output or "null"))


def configs(binary: Path, release: Path) -> Iterator[str]:
    """That each stored config loads, and the metrics that it gives."""
    for config in release.glob("configs/*"):
        for model in MODELS:
            result = call(binary, "check", "--json", "--model", model, "-c", config)
            if result.returncode != 0:
                continue
            yield f"{config.name} loads on {model}"
            for group in json.loads(result.stdout)["groups"]:
                for item in group["events"] + group["metrics"]:
                    if item["available"]:
                        yield f"{config.name} on {model}: {group['name']} {item['metric']}"


def series(metrics: Metrics) -> Iterator[str]:
    for name, kind in metrics.types.items():
        yield f"{name} is a {kind}"
    for name, samples in metrics.samples.items():
        yield from (f"{name}{{{','.join(labels)}}}" for labels, _ in samples)


def daemon(binary: Path, _release: Path) -> Iterator[str]:
    """The routes, and the metrics and labels of every scope that software events count in."""
    with Cgroup() as cgroup, Workload() as work:
        cgroup.add(work.pid)
        match = [{"name": "work", "pid": work.pid}]
        selections: dict[str, Any] = {"match": match, "cgroups": [cgroup.path]}
        scopes = ("cpu", "system", *SELECTORS)
        groups = [
            {
                "name": scope,
                "scope": scope,
                **{key: selections[key] for key in selections if SELECTORS.get(scope) == key},
                "events": ["cpu-clock", "context-switches", "page-faults:u"],
                "metrics": {"rate": "page_faults_user / seconds"},
                "histograms": {"rate": [1]},
            }
            for scope in scopes
        ]
        with Daemon(json.dumps({"interval": "50ms", "groups": groups}), binary=binary) as served:

            def complete(metrics: Metrics) -> bool:
                work.faults(1)
                return all(metrics.has(f"pmcd_{scope}_rate_average") for scope in scopes)

            served.reload()
            found = series(served.scrape_until(complete))
            yield from (line for line in found if not OF_THE_HOST.match(line))
            for route in ROUTES:
                for method in ("GET", "HEAD", "POST"):
                    reply = served.get(route, method=method)
                    yield f"{method} {route}: {reply.status} {reply.headers['Content-Type']}"
            yield f"OpenMetrics: {served.get('/metrics', OPENMETRICS).headers['Content-Type']}"
            yield from fields("/status.json ", json.loads(served.get("/status.json").body))


SECTIONS = {part.__name__: part for part in (flags, exit_codes, json_fields, configs, daemon)}


def describe(section: str, binary: Path, release: Path) -> set[str]:
    return {f"{section}\t{line}" for line in SECTIONS[section](binary, release)}


if __name__ == "__main__":
    for name in SECTIONS:
        print(*sorted(describe(name, *map(Path, sys.argv[1:3]))), sep="\n")
