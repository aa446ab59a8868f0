"""What the system tests share. A test file ends by calling main(), which reports in TAP."""

from .cgroups import Cgroup, Quota, needs_cgroups
from .event_files import EVENT_FILES, needs_event_files, without_event_files
from .exposition import Metrics, parse
from .paths import BUILDDIR, PMCD, SRCDIR, WORKLOAD, write
from .process import Background, free_port, wait_until
from .product import Daemon, Response, run
from .prometheus import Prometheus
from .skips import (
    has_pmu,
    needs_bpf,
    needs_bpf_for_tasks,
    needs_perf,
    needs_pmu,
    needs_root,
    needs_tool,
)
from .tap import main
from .workload import Workload
from .wrappers import WITH_TRACEFS, needs_tracefs

__all__ = [
    "BUILDDIR",
    "EVENT_FILES",
    "PMCD",
    "SRCDIR",
    "WITH_TRACEFS",
    "WORKLOAD",
    "Background",
    "Cgroup",
    "Daemon",
    "Metrics",
    "Prometheus",
    "Quota",
    "Response",
    "Workload",
    "free_port",
    "has_pmu",
    "main",
    "needs_bpf",
    "needs_bpf_for_tasks",
    "needs_cgroups",
    "needs_event_files",
    "needs_perf",
    "needs_pmu",
    "needs_root",
    "needs_tool",
    "needs_tracefs",
    "parse",
    "run",
    "wait_until",
    "without_event_files",
    "write",
]
