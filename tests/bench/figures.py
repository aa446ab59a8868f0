"""Measured figures, and the table that holds them against their targets."""

import statistics
import sys
import time
from typing import NamedTuple, Optional, Sequence

Rounds = Sequence[float]
STARTED = time.monotonic()


def progress(text: str) -> None:
    print(f"[{time.monotonic() - STARTED:3.0f} s] {text}", file=sys.stderr, flush=True)


def number(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def spread(values: Rounds) -> str:
    """The median, with the least and the most."""
    low, middle, high = map(number, (min(values), statistics.median(values), max(values)))
    return middle if low == high else f"{middle} ({low} to {high})"


def ratios(above: Rounds, below: Rounds) -> list[float]:
    """Round by round, so that a slow spell of the machine cancels."""
    return [a / b for a, b in zip(above, below)]


class Row(NamedTuple):
    measure: str
    values: Rounds
    at_most: Optional[float]

    @property
    def missed(self) -> bool:
        return self.at_most is not None and statistics.median(self.values) > self.at_most

    def cells(self) -> list[str]:
        if self.at_most is None:
            return [self.measure, spread(self.values), "", "reported"]
        verdict = "MISSED" if self.missed else "met"
        return [self.measure, spread(self.values), number(self.at_most), verdict]


def print_table(heads: Sequence[str], lines: Sequence[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for cells in lines:
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


class Report:
    """What a run has found so far."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.costs: dict[str, dict[str, Rounds]] = {}  # By measure, then by program.

    def add(self, measure: str, values: Rounds, at_most: Optional[float] = None) -> None:
        self.rows.append(Row(measure, values, at_most))

    def compare(self, measure: str, peer: str, at_most: Optional[float] = None) -> None:
        costs = self.costs[measure]
        name = measure.rsplit(", ", 1)[0]
        self.add(f"{name}: pmcd / {peer}", ratios(costs["pmcd"], costs[peer]), at_most)

    def print(self) -> None:
        programs = list(dict.fromkeys(name for costs in self.costs.values() for name in costs))
        lines = [
            [measure, *(spread(costs[name]) if name in costs else "" for name in programs)]
            for measure, costs in self.costs.items()
        ]
        if lines:
            print_table(["Reference load", *programs], lines)
        print_table(["Measure", "Result", "At most", "Verdict"], [row.cells() for row in self.rows])
