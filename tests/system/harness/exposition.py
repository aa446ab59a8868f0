"""A strict parser of the Prometheus text format and of OpenMetrics."""

import re
from typing import Iterator

NAME = r"[a-zA-Z_][a-zA-Z0-9_]*"
LABEL = re.compile(rf'({NAME})="((?:[^"\\\n]|\\[\\"n])*)"')
NUMBER = r"[+-]?(?:\d+\.?\d*(?:[eE][+-]?\d+)?|Inf)|NaN"
SAMPLE = re.compile(
    rf"(?P<name>{NAME})(?:\{{(?P<labels>{LABEL.pattern}(?:,{LABEL.pattern})*)\}})?"
    rf" (?P<value>{NUMBER})"
)
METADATA = re.compile(rf"# (HELP|TYPE|UNIT) ({NAME}) (.+)")
TEXT_SUFFIXES = {"counter": [""], "gauge": [""], "histogram": ["_bucket", "_sum", "_count"]}
OPENMETRICS_SUFFIXES = {**TEXT_SUFFIXES, "counter": ["_total"], "info": ["_info"]}

Labels = dict[str, str]


class Metrics(dict[str, float]):
    """Maps each series, spelled as it was sent, to its value."""

    def __init__(self) -> None:
        super().__init__()
        self.types: dict[str, str] = {}
        self.samples: dict[str, list[tuple[Labels, float]]] = {}

    def select(self, name: str, /, **labels: object) -> list[tuple[Labels, float]]:
        """The series of that name that have at least those labels."""
        wanted = {key: str(value) for key, value in labels.items()}.items()
        return [sample for sample in self.samples.get(name, []) if wanted <= sample[0].items()]

    def has(self, name: str, /, **labels: object) -> bool:
        return bool(self.select(name, **labels))

    def value(self, name: str, /, **labels: object) -> float:
        """The value of the one series that matches."""
        found = self.select(name, **labels)
        if len(found) != 1:
            raise AssertionError(f"{len(found)} series match {name}{labels}")
        return found[0][1]

    def total(self, name: str, /, **labels: object) -> float:
        """The sum of the series that match. Absence is not zero, so there must be one."""
        found = self.select(name, **labels)
        if not found:
            raise AssertionError(f"no series matches {name}{labels}")
        return sum(value for _, value in found)

    def label_values(self, name: str, label: str, /, **labels: object) -> set[str]:
        return {found[label] for found, _ in self.select(name, **labels)}


def _require(condition: object, fault: str, line: str) -> None:
    if not condition:
        raise AssertionError(f"{fault}: {line!r}")


def _labels(text: str) -> Iterator[tuple[str, str]]:
    for key, value in LABEL.findall(text):
        yield key, re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], value)


def parse(text: str) -> Metrics:
    """Raises AssertionError for whatever a scraper might refuse or misread."""
    _require(text.endswith("\n") or not text, "no final newline", text[-80:])
    lines = text.split("\n")[:-1]
    suffixes = TEXT_SUFFIXES
    if lines[-1:] == ["# EOF"]:
        lines.pop()
        suffixes = OPENMETRICS_SUFFIXES

    metrics = Metrics()
    seen: set[object] = set()
    family, sampled = "", False
    for line in lines:
        if metadata := METADATA.fullmatch(line):
            keyword, name, rest = metadata.groups()
            _require((keyword, name) not in seen, "repeated metadata", line)
            _require(name != family or not sampled, "metadata after a sample", line)
            seen.add((keyword, name))
            family, sampled = name, False
            if keyword == "TYPE":
                _require(rest in suffixes, "unknown type", line)
                metrics.types[name] = rest
            continue

        sample = SAMPLE.fullmatch(line)
        if not sample:
            raise AssertionError(f"malformed line: {line!r}")
        name, value, kind = sample["name"], float(sample["value"]), metrics.types.get(family, "")
        pairs = list(_labels(sample["labels"] or ""))
        identity = (name, frozenset(pair for pair in pairs if pair[1]))
        _require(kind and ("HELP", family) in seen, "no HELP or TYPE", line)
        _require(name in [family + end for end in suffixes[kind]], "outside its family", line)
        _require(len(dict(pairs)) == len(pairs), "repeated label", line)
        _require(identity not in seen, "repeated series", line)
        _require(kind != "counter" or value >= 0, "not a count", line)
        seen.add(identity)
        sampled = True
        metrics[line.rpartition(" ")[0]] = value
        metrics.samples.setdefault(name, []).append((dict(pairs), value))
    return metrics
