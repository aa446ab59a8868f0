"""Command prefixes that change a process's surroundings. They exec, so the pid is kept."""

import subprocess
import unittest

from .skips import Test, needs_perf

WITH_TRACEFS = (
    "unshare",
    "--mount",
    "sh",
    "-c",
    'd=/sys/kernel/tracing; { [ -d $d/events ] || mount -t tracefs tracefs $d; } && exec "$@"',
    "sh",
)


def needs_tracefs(test: Test) -> Test:
    """For a test that passes `prefix=WITH_TRACEFS`."""
    trial = subprocess.run([*WITH_TRACEFS, "true"], capture_output=True, check=False)
    return unittest.skipIf(trial.returncode, "needs root to mount tracefs")(needs_perf(test))
