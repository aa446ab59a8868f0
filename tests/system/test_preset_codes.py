#!/usr/bin/env python3
"""Each raw code of the presets against the vendor's file, under the name that it carries."""

import functools
import json
import re
import unittest

import harness
from harness import EVENT_FILES, SRCDIR, needs_event_files, run

NAMED = re.compile(r"(?:\br[0-9a-f]{4,}|amd_\w+)/[^/\s]*name=([^/]+)/")
ANY_THREAD = 1 << 21

# Beside each product's own model.
MORE_MODELS = [f"GenuineIntel-6-{number}" for number in "1 8 1C 2A 3A 3C 3D 56 B5 C5".split()]
# Nobody publishes a file for these, so the built-in tables stand in.
BEFORE_THE_FILES = re.compile(r"GenuineIntel-(6-(1|8|17)|15-4)$")
# These have no file, but the same core as a CPU that has.
LIKE = {
    "GenuineIntel-19-1": "GenuineIntel-18-1",
    "HygonGenuine-24-0": "AuthenticAMD-23-1",
    "0x410fd840": "0x410fd830",
    "0x6d0fd490": "0x410fd490",
}
# What the files of Linux 6.12 lack. Those of Linux 7.3 have it all.
LATER_CPUS = re.compile(r"GenuineIntel-(6-(B5|BD|C[56C]|DD)|1[89]-1)$|AuthenticAMD-26-50|0x410fd8")
LATER_NAMES = re.compile(r"L2_REQUEST\.MISS|OCR\.DEMAND_DATA_RD\.|OCR\.READS_TO_CORE\.")
# Bonnell's file leaves this one out. Intel's manual has it, for Core 2 and Atom alike.
OMITTED = {("GenuineIntel-6-1C", "SIMD_COMP_INST_RETIRED.PACKED_DOUBLE")}


@functools.lru_cache(maxsize=None)
def read_events(folder):
    documents = [json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))]
    return [event for events in documents if isinstance(events, list) for event in events]


def find_folder(model):
    model = LIKE.get(model, model)
    top = EVENT_FILES / ("arm64" if model.startswith("0x") else "x86")
    for line in (top / "mapfile.csv").read_text().splitlines():
        if line.count(",") != 3 or line.startswith(("#", "Family")):
            continue
        pattern, _, folder, _ = line.split(",")
        if model.startswith("0x"):
            if int(pattern, 16) == int(model, 16) & ~0xF0000F:
                return top / folder
        elif re.fullmatch(pattern.replace("[:xdigit:]", "0-9A-F"), model):
            return top / folder
    return None


@functools.lru_cache(maxsize=None)
def vendor_events(model, pmu):
    folder = find_folder(model)
    events = read_events(folder) if folder else []
    if model.startswith("0x"):
        own = {event.get("ArchStdEvent") for event in events}
        events = [e for e in read_events(EVENT_FILES / "arm64") if e.get("EventName", "") in own]
    return {
        event["EventName"]: event
        for event in events
        if "EventName" in event and (not pmu.startswith("cpu_") or event.get("Unit") == pmu)
    }


def number(event, field):
    return int(event.get(field, "0").split(",")[0], 0)


def code_of(event, model):
    """As the vendors' manuals lay out their registers."""
    select, umask = number(event, "EventCode"), number(event, "UMask")
    if model.startswith("0x"):
        return select, 0
    config = select & 0xFF | select >> 8 << 32 | (umask & 0xFF) << 8 | umask >> 8 << 40
    shifts = {"RdWrMask": 8, "EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24}
    for field, shift in shifts.items():
        config |= number(event, field) << shift
    return config, number(event, "MSRValue")


def by_vendor(model, pmu, name):
    """The config and config1 that the name stands for, or None."""
    events = vendor_events(model, pmu)
    name, _, modifier = name.partition(":")
    if modifier.startswith("u"):
        umask = int(modifier[1:], 0)
        parts = [code_of(e, model)[0] for key, e in events.items() if key.startswith(name + ".")]
        joined = [part for part in parts if (part >> 8 & 0xFF) & ~umask == 0]
        return (functools.reduce(int.__or__, joined), 0) if joined else None
    if name not in events:
        return None
    config, config1 = code_of(events[name], model)
    return config | int(modifier[1:] or 0) << 24, config1


def code_in(entry):
    return int(entry["config"], 0), int(entry["config1"], 0)


def by_table(model, name):
    return code_in(json.loads(run("encode", "--json", "--model", model, name).stdout)[0])


def planned_events(model, presets):
    groups = [{"preset": name} for name in presets]
    groups.append({"name": "work", "preset": "topdown2", "scope": "cgroup", "cgroups": "/x"})
    text = json.dumps({"groups": groups})
    output = run("check", "--json", "-c", "/dev/stdin", "--model", model, input=text).stdout
    plan = json.loads(output)
    return [event for group in plan["groups"] for event in group["events"] if event["available"]]


def preset_text():
    return "".join(path.read_text() for path in (SRCDIR / "conf/presets").glob("*.yaml"))


class Codes(unittest.TestCase):
    def test_every_raw_code_carries_a_name(self):
        rest = NAMED.sub("", preset_text())
        self.assertEqual(re.findall(r"\br[0-9a-f]{4,}\b|event=0x", rest), [])

    @needs_event_files
    def test_each_code_is_the_vendors_on_every_cpu_that_uses_it(self):
        version = (EVENT_FILES / "version").read_text()
        is_old = [int(part) for part in re.findall(r"\d+", version)] < [7, 3]
        presets = [entry["name"] for entry in json.loads(run("list", "--json", "presets").stdout)]
        products = {entry["model"] for entry in json.loads(run("list", "--json", "models").stdout)}
        uses = {
            (model, event["pmu"], event["spelling"], *code_in(event))
            for model in sorted(products) + MORE_MODELS
            for event in planned_events(model, presets)
            if NAMED.fullmatch(event["spelling"])
        }
        wrong, n_checked = [], 0
        for model, pmu, spelling, *code in sorted(uses):
            name = NAMED.fullmatch(spelling)[1]
            if BEFORE_THE_FILES.match(model) or (model, name) in OMITTED:
                expected = by_table(model, name)
            else:
                expected = by_vendor(model, pmu, name)
            if is_old and (LATER_CPUS.match(model) or (not expected and LATER_NAMES.match(name))):
                continue
            n_checked += 1
            if expected != tuple(code):
                wrong.append(f"{model} {pmu} {spelling}: {expected and [hex(x) for x in expected]}")
        self.assertEqual(wrong, [], "\n" + "\n".join(wrong))
        self.assertGreater(n_checked, len(uses) * 2 // 3)
        print(f"# {n_checked} of {len(uses)} uses checked against Linux {version.strip()}")

        # `--model` has SMT off and a new kernel, so these few are in no plan.
        unused = {match[0] for match in NAMED.finditer(preset_text())} - {use[2] for use in uses}
        for spelling in unused:
            code, name = int(spelling.split("/")[0][1:], 16), NAMED.fullmatch(spelling)[1]
            models = ["GenuineIntel-6-4F", "GenuineIntel-6-55-4"] if code & ANY_THREAD else []
            found = [by_vendor(model, "cpu", name) for model in models or ["AuthenticAMD-25-11"]]
            self.assertIn((code, 0), found, spelling)


if __name__ == "__main__":
    harness.main()
