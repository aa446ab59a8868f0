"""Decorators that skip a test or a class, with the reason."""

import os
import re
import shutil
import sys
import unittest
from pathlib import Path
from typing import Any, Callable, TypeVar

from .paths import BUILDDIR

Test = TypeVar("Test", bound=Callable[..., Any])

CAP_SYS_ADMIN = 21
CAP_PERFMON = 38
HOST_PID_NAMESPACE = 0xEFFFFFFC


def has_capability(number: int) -> bool:
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return bool(int(status.split("CapEff:")[1].split()[0], 16) >> number & 1)


def may_count_cpus() -> bool:
    """Judged without pmcd, so that a fault in it cannot turn tests into skips."""
    setting = Path("/proc/sys/kernel/perf_event_paranoid")
    if not setting.exists():
        return False
    level = int(setting.read_text(encoding="ascii"))
    return level <= 0 or has_capability(CAP_SYS_ADMIN) or level <= 2 and has_capability(CAP_PERFMON)


def has_pmu() -> bool:
    """Whether the kernel has a driver for the cores' hardware counters."""
    devices = Path("/sys/bus/event_source/devices")
    return (devices / "cpu").exists() or any(devices.glob("*/cpus"))


def needs_root(test: Test) -> Test:
    return unittest.skipUnless(os.geteuid() == 0, "needs root")(test)


def needs_perf(test: Test) -> Test:
    reason = "needs root, or the privilege to count whole CPUs"
    return unittest.skipUnless(may_count_cpus(), reason)(test)


def needs_pmu(test: Test) -> Test:
    return unittest.skipUnless(has_pmu(), "this machine has no hardware PMU")(needs_perf(test))


def needs_tool(*names: str) -> Callable[[Test], Test]:
    missing = [name for name in names if not shutil.which(name)]
    return unittest.skipIf(missing, f"needs {', '.join(missing)}")


def why_no_bpf() -> str:
    """Judged without pmcd, so that a fault in it cannot turn tests into skips."""
    if "#define HAVE_BPF" not in (BUILDDIR / "build-config.h").read_text("utf-8"):
        return "built without BPF"
    version = tuple(int(part) for part in re.findall(r"\d+", os.uname().release)[:2])
    if version < (5, 10) or sys.maxsize < 2**32 or not Path("/sys/kernel/btf/vmlinux").exists():
        return "needs a 64-bit Linux 5.10 with BTF"
    return "" if has_capability(CAP_SYS_ADMIN) else "needs root"


def needs_bpf(test: Test) -> Test:
    return unittest.skipIf(why_no_bpf(), why_no_bpf())(test)


def needs_bpf_for_tasks(test: Test) -> Test:
    on_host = os.stat("/proc/self/ns/pid").st_ino == HOST_PID_NAMESPACE
    return unittest.skipUnless(on_host, "needs the host's pid namespace")(needs_bpf(test))
