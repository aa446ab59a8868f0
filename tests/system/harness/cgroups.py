"""Cgroups of a test's own, in the hierarchy that perf events use."""

import contextlib
import errno
import os
import unittest
import uuid
from pathlib import Path
from typing import Optional

from .process import wait_until
from .skips import Test, needs_perf


def hierarchy() -> Optional[Path]:
    """The v1 perf_event mount if there is one, else the v2 mount."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text("utf-8").splitlines()]
    found = [m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3].split(",")]
    found += [m[1] for m in mounts if m[2] == "cgroup2"]
    return Path(found[0]) if found else None


def needs_cgroups(test: Test) -> Test:
    root = hierarchy()
    writable = root is not None and os.access(root, os.W_OK)
    return unittest.skipUnless(writable, "needs root and a writable cgroup tree")(needs_perf(test))


class Cgroup:
    """A new top-level cgroup. After a `with` block it goes, with all that is below it.

    `path` is what a config and the `cgroup` label call it.
    """

    def __init__(self, path: Optional[str] = None) -> None:
        root = hierarchy()
        if root is None:
            raise unittest.SkipTest("no cgroup hierarchy is mounted")
        self.root = root
        self.path = path or f"/pmcd-test-{uuid.uuid4().hex[:12]}"
        self.directory = root / self.path.lstrip("/")
        self.directory.mkdir()

    def __enter__(self) -> "Cgroup":
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    def child(self, name: str) -> "Cgroup":
        return Cgroup(f"{self.path}/{name}")

    def add(self, pid: int) -> None:
        (self.directory / "cgroup.procs").write_text(str(pid), encoding="ascii")

    def remove(self) -> None:
        """Processes that are still inside move to the root."""
        for directory, _, _ in os.walk(self.directory, topdown=False):
            wait_until(lambda: self._try_removing(Path(directory)), f"{directory!r} to empty")

    def _try_removing(self, directory: Path) -> bool:
        try:
            for pid in (directory / "cgroup.procs").read_text(encoding="ascii").split():
                (self.root / "cgroup.procs").write_text(pid, encoding="ascii")
            directory.rmdir()
        except OSError as error:
            if error.errno not in (errno.EBUSY, errno.ESRCH):
                raise
            return False
        return True


class Quota:
    """Holds a process to that percentage of a CPU, in a top-level cgroup of either version.

    The weight is that of cgroup v2. It puts the process ahead of whatever else the machine does.
    """

    def __init__(self, cgroup: Cgroup, pid: int, percent: int = 10, weight: int = 10000) -> None:
        mounts = [line.split() for line in Path("/proc/mounts").read_text("utf-8").splitlines()]
        self.v1 = next((Path(m[1]) for m in mounts if m[2] == "cgroup" and "cpu" in m[3].split(",")), None)
        self.directory = self.v1 / cgroup.path.lstrip("/") if self.v1 else cgroup.directory
        self.pid = pid
        self.settings = {"cpu.weight": weight, "cpu.max": 1000 * percent}
        if self.v1:
            self.settings = {"cpu.shares": 10 * weight, "cpu.cfs_quota_us": 1000 * percent, "cgroup.procs": pid}

    def __enter__(self) -> "Quota":
        if self.v1:
            self.directory.mkdir(exist_ok=True)
        elif not (self.directory / "cpu.max").exists():
            raise unittest.SkipTest("the cpu controller is not enabled for top-level cgroups")
        for name, value in self.settings.items():
            (self.directory / name).write_text(str(value), "ascii")
        return self

    def __exit__(self, *_: object) -> None:
        if self.v1:
            wait_until(self._try_removing, f"{self.directory} to empty")

    def _try_removing(self) -> bool:
        """A thread that is ending cannot be moved, and keeps the cgroup for a moment."""
        with contextlib.suppress(OSError):
            (self.directory.parent / "cgroup.procs").write_text(str(self.pid), "ascii")
        with contextlib.suppress(OSError):
            self.directory.rmdir()
        return not self.directory.exists()

    def throttled(self) -> float:
        stat = dict(line.split() for line in (self.directory / "cpu.stat").read_text("ascii").splitlines())
        return int(stat["throttled_time"]) / 1e9 if self.v1 else int(stat["throttled_usec"]) / 1e6
