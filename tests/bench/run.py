#!/usr/bin/env python3
"""Measures pmcd beside its peers and the floor, and holds each figure against its target.

Needs root, perf, prometheus-node-exporter, pcp and a quiet machine. Exits with 1 on a miss.
"""

import argparse
import gc
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

import chart
import crowds
import delays
import growth
import keys
import reference
import switches
from figures import Report, progress
from harness import BUILDDIR

BENCHES = {
    "minute": reference.bench_minutes,
    "default": reference.bench_default_minutes,
    "scrape": reference.bench_scrapes,
    "crowds": crowds.bench_crowds,
    "discovery": crowds.bench_discovery,
    "series": growth.bench_series,
    "growth": growth.bench_growth,
    "reload": delays.bench_reloads,
    "switch": switches.bench_cpu_switches,
    "watched": switches.bench_watched_switches,
    "remote": switches.bench_remote_reads,
    "keys": keys.bench_keys,
}
SIMULATED = {"series", "growth", "keys"}
CHARTED = (reference.MINUTE, reference.MEMORY, reference.SCRAPE, reference.GZIP_SCRAPE)
TOOLS = {
    "perf": "linux-perf",
    "prometheus-node-exporter": "prometheus-node-exporter",
    "pminfo": "pcp",
}
MOUNTS = {"tracefs": "/sys/kernel/tracing", "debugfs": "/sys/kernel/debug"}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=BENCHES)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--interval-ms", type=int, default=1000, help="less hurries the minute")
    parser.add_argument("--chart", type=Path, default=BUILDDIR / "performance.svg")
    parser.add_argument("--unshared", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.rounds < 1 or options.interval_ms < 10:
        parser.error("the least are 1 round and 10 ms")
    return options


def prepare_host(unshared: bool) -> None:
    """Starts over in a mount namespace of its own, so that the host's mounts stay as they are."""
    if os.geteuid() != 0:
        sys.exit(f"only {', '.join(sorted(SIMULATED))} run without root")
    if missing := [package for tool, package in TOOLS.items() if not shutil.which(tool)]:
        sys.exit(f"install {' and '.join(missing)} first")
    if not unshared:
        os.execvp("unshare", ["unshare", "--mount", sys.executable, *sys.argv, "--unshared"])
    for kind, place in MOUNTS.items():
        if not os.path.ismount(place):
            subprocess.run(["mount", "-t", kind, kind, place], check=True)


def main() -> int:
    options = parse_options()
    chosen = set(options.only or BENCHES)
    if chosen - SIMULATED:
        prepare_host(options.unshared)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinding stops the programs.
    gc.disable()  # A collection would count as a scrape's delay.
    progress(f"Linux {os.uname().release}, {os.cpu_count()} CPUs, load {os.getloadavg()[0]:.1f}")
    report = Report()
    try:
        for name, bench in BENCHES.items():
            if name in chosen:
                bench(report, options)
    finally:
        report.print()
    if all(measure in report.costs for measure in CHARTED):
        charted = {measure: {**report.costs[measure]} for measure in CHARTED}
        for measure in reference.SCRAPE, reference.GZIP_SCRAPE:
            del charted[measure]["PCP"]  # Its bar would leave the others no length.
        options.chart.write_text(chart.draw(charted), "utf-8")
        progress(f"wrote {options.chart}")
    missed = sum(row.missed for row in report.rows)
    progress(f"{missed} of {sum(row.at_most is not None for row in report.rows)} targets missed")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
