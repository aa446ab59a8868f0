"""Large hosts, on the simulated kernel."""

import statistics
import subprocess
from argparse import Namespace

from figures import Report, number, print_table, progress, ratios
from harness import BUILDDIR

Figures = dict[str, list[float]]

STEPS = ("start", "reload", "sample", "scrape")
GROWTHS = (
    ("series", "series", 10_000, 100_000),
    ("cgroups", "cgroups", 100, 1000),
    ("threads", "threads", 100, 1000),
    ("cpus", "CPUs", 26, 256),
)


def run_scale(shape: str, size: int, figures: Figures) -> None:
    command = [str(BUILDDIR / "tests/bench/scale"), shape, str(size)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if result.returncode:
        raise RuntimeError(f"{command} failed:\n{result.stderr}")
    for name, value in map(str.split, result.stdout.splitlines()):
        figures.setdefault(name, []).append(float(value))


def bench_series(report: Report, options: Namespace) -> None:
    for shape, label in ("series", "100 CPUs"), ("thread-series", "2,000 threads"):
        progress(f"100,000 series of {label}")
        found: Figures = {}
        for _ in range(options.rounds):
            run_scale(shape, 100_000, found)
        series = found["reply_series"]
        held = [all_ - reply for all_, reply in zip(found["scrape_memory"], found["reply_memory"])]
        what = f"100,000 series of {label}"
        report.add(f"{what}: ns a series to render", ratios(found["render_time"], series), 50)
        report.add(f"{what}: bytes a series held", ratios(held, series), 300)
        report.add(f"{what}: allocations in a sample", found["sample_allocations"], 0)


def describe(size: str, found: Figures) -> list[str]:
    middle = {name: statistics.median(values) for name, values in found.items()}
    times = [number(middle[f"{step}_time"] / 1e6) for step in STEPS]
    return [size, number(middle["reply_series"]), *times, number(middle["scrape_memory"] / 2**20)]


def bench_growth(report: Report, options: Namespace) -> None:
    lines = []
    for shape, label, few, many in GROWTHS:
        progress(f"growth from {few:,} to {many:,} {label}")
        small: Figures = {}
        large: Figures = {}
        for _ in range(options.rounds):
            run_scale(shape, few, small)
            run_scale(shape, many, large)
        lines += [describe(f"{few:,} {label}", small), describe(f"{many:,} {label}", large)]
        if shape in ("cgroups", "threads"):
            what = f"Allocations in a sample of {few} {label}, with the search for new ones"
            report.add(what, small["sample_allocations"], 0)
        for kind in "time", "memory":
            for step in STEPS:
                growth = ratios(large[f"{step}_{kind}"], small[f"{step}_{kind}"])
                report.add(f"{few:,} to {many:,} {label}: {kind} of a {step}", growth, 12)
    heads = [f"{step.capitalize()}, ms" for step in STEPS]
    print_table(["Simulated", "Series", *heads, "Heap, MiB"], lines)
