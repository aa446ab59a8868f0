"""Draws the reference load's costs as an SVG, a panel a measure."""

import statistics
from typing import Mapping

from figures import Rounds, number

WIDTH, PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH = 780, 380, 104, 215
MARGIN, TITLE_HEIGHT, ROW_HEIGHT, PANEL_HEIGHT = 16, 28, 24, 160
PROGRAMS = ("pmcd", "floor", "node_exporter", "PCP", "perf stat")
ACCENT, GREY, INK = "#1f6feb", "#aab2bd", "#24292f"


def bar(name: str, rounds: Rounds, top: int, scale: float) -> str:
    middle = statistics.median(rounds)
    low, high = (LABEL_WIDTH + pick(rounds) * scale for pick in (min, max))
    return (
        f'<text x="{LABEL_WIDTH - 8}" y="{top + 13}" text-anchor="end">{name}</text>'
        f'<rect x="{LABEL_WIDTH}" y="{top}" width="{middle * scale:.1f}" height="17" '
        f'fill="{ACCENT if name == "pmcd" else GREY}"/>'
        f'<path d="M{low:.1f} {top + 8.5}H{high:.1f}" stroke="{INK}"/>'
        f'<text x="{high + 6:.1f}" y="{top + 13}">{number(middle)}</text>'
    )


def panel(index: int, title: str, costs: Mapping[str, Rounds]) -> str:
    names = [name for name in PROGRAMS if name in costs]
    scale = BAR_WIDTH / max(max(costs[name]) for name in names)
    left, top = MARGIN + index % 2 * PANEL_WIDTH, MARGIN + index // 2 * PANEL_HEIGHT
    lines = [f'<g transform="translate({left} {top})">']
    lines.append(f'<text y="14" font-weight="bold">{title}</text>')
    for row, name in enumerate(names):
        lines.append(bar(name, costs[name], TITLE_HEIGHT + row * ROW_HEIGHT, scale))
    return "\n".join([*lines, "</g>"])


def draw(measures: Mapping[str, Mapping[str, Rounds]]) -> str:
    height = (len(measures) + 1) // 2 * PANEL_HEIGHT + 3 * MARGIN
    note = "A bar is the median of the rounds, and its line their range."
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{INK}">',
        "<title>What pmcd, its peers and the floor cost on the reference load</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        *(panel(index, *measure) for index, measure in enumerate(measures.items())),
        f'<text x="{MARGIN}" y="{height - MARGIN}" font-size="12">{note}</text>',
        "</svg>\n",
    ]
    return "\n".join(lines)
