#!/usr/bin/env python3
"""Each way to install pmcd gives a daemon that works with its sources gone.

Nothing is installed on this machine. The clone is of the last commit.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

import harness
from harness import BUILDDIR, SRCDIR, Daemon, Workload, needs_perf, needs_root, needs_tool

JOBS = f"-j{os.cpu_count()}"
AUTOTOOLS = ("aclocal", "autoconf", "autoheader", "autom4te", "automake", "autoreconf", "m4")
EVENTS = BUILDDIR / "events"
CONFIG = "groups: [{name: kernel, scope: system, events: [page-faults]}, {preset: ipc}]"


def shell(*command, **options):
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", **options
    )
    if result.returncode:
        raise AssertionError(f"{command} exited with {result.returncode}:\n{result.stdout[-6000:]}")
    return result.stdout


def setUpModule():
    global SCRATCH, TARBALL
    SCRATCH = Path(tempfile.mkdtemp(prefix="pmcd-install-"))
    unittest.addModuleCleanup(shutil.rmtree, SCRATCH)
    SCRATCH.chmod(0o755)
    shell(SRCDIR / "configure", cwd=SCRATCH)
    shell("make", "dist", cwd=SCRATCH)
    (TARBALL,) = SCRATCH.glob("pmcd-*.tar.gz")


def unpack(name):
    source = SCRATCH / name / "pmcd"
    source.mkdir(parents=True)
    shell("tar", "-xf", TARBALL, "--strip-components=1", "-C", source)
    return source


def path_without_autotools():
    directory = SCRATCH / "bin"
    directory.mkdir()
    for program in Path("/usr/bin").iterdir():
        if not program.name.startswith(AUTOTOOLS):
            (directory / program.name).symlink_to(program)
    return str(directory)


def lists_top_down(binary, *flags):
    return "tma_retiring" in shell(binary, "list", "metrics", "--model=GenuineIntel-6-8F", *flags)


class FromSource(unittest.TestCase):
    def assert_counts(self, binary):
        with Workload() as workload, Daemon(CONFIG, binary=binary, cwd="/") as daemon:
            before = daemon.scrape().value("pmcd_system_page_faults_total")
            workload.faults(20000)
            after = daemon.scrape().value("pmcd_system_page_faults_total")
            self.assertGreaterEqual(after - before, 20000)
            self.assertEqual(daemon.get("/").status, 200)

    @needs_tool("git")
    def test_tarball_lacks_no_file(self):
        tracked = shell("git", "ls-files", cwd=SRCDIR).splitlines()
        with tarfile.open(TARBALL) as archive:
            shipped = {name.partition("/")[2] for name in archive.getnames()}
        hidden = re.compile(r"(^|/)\.")
        self.assertEqual([f for f in tracked if f not in shipped and not hidden.search(f)], [])

    @needs_perf
    def test_tarball_builds_without_autotools(self):
        source, prefix = unpack("tarball"), SCRATCH / "from-tarball"
        options = {"cwd": source, "env": {**os.environ, "PATH": path_without_autotools()}}
        flags = [f"--with-event-files={EVENTS}"] if EVENTS.exists() else []
        shell("./configure", f"--prefix={prefix}", "CFLAGS=-O0", *flags, **options)
        shell("make", JOBS, "install", **options)

        config = prefix / "etc/pmcd/pmcd.yaml"
        shell(prefix / "bin/pmcd", "check", "-c", config)
        config.write_text(CONFIG)
        shell("make", "install", **options)
        self.assertEqual(config.read_text(), CONFIG)

        shutil.rmtree(source)
        self.assert_counts(prefix / "bin/pmcd")
        self.assertEqual(lists_top_down(prefix / "bin/pmcd"), EVENTS.exists())

    @needs_perf
    @needs_tool("git")
    def test_clone_builds_with_bootstrap(self):
        source, root = SCRATCH / "clone", SCRATCH / "from-clone"
        shell("git", "clone", SRCDIR.as_uri(), source)
        environment = {**os.environ, "CFLAGS": "-O0"}
        self.assertIn("pmcd", shell(source / "bootstrap", "run", "--version", env=environment))
        self.assertEqual(shell("git", "status", "--porcelain", cwd=source), "")
        shell("make", "-C", source / "build", "install", f"DESTDIR={root}")
        if EVENTS.exists():
            self.assertTrue(lists_top_down(source / "build/pmcd"))
            self.assertTrue((root / "usr/local/share/pmcd/events/x86/mapfile.csv").exists())

        shutil.rmtree(source)
        self.assert_counts(root / "usr/local/bin/pmcd")


@needs_tool("dpkg-buildpackage", "dh")
class Debian(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        source = unpack("debian")
        shell("dpkg-buildpackage", "--no-sign", cwd=source)
        shutil.rmtree(source)
        (cls.package,) = source.parent.glob("pmcd-exporter_*.deb")

    def test_version_is_the_programs(self):
        version = shell("dpkg-deb", "--field", self.package, "Version").strip()
        self.assertEqual(TARBALL.name, f"pmcd-{version}.tar.gz")

    @unittest.skipUnless(EVENTS.exists(), "./bootstrap could not fetch the event files")
    def test_event_files_are_a_recommended_package_with_their_own_licence(self):
        (events,) = self.package.parent.glob("pmcd-exporter-events_*_all.deb")
        self.assertIn("pmcd-exporter-events", shell("dpkg-deb", "--field", self.package, "Recommends"))
        self.assertNotIn("mapfile.csv", shell("dpkg-deb", "--contents", self.package))
        root = SCRATCH / "both-packages"
        for package in self.package, events:
            shell("dpkg-deb", "--extract", package, root)
        self.assertIn("GPL-2", (root / "usr/share/doc/pmcd-exporter-events/copyright").read_text())
        directory = root / "usr/share/pmcd/events"
        self.assertTrue(lists_top_down(root / "usr/bin/pmcd", f"--event-dir={directory}"))

    @needs_tool("lintian")
    def test_lintian_finds_no_error(self):
        (changes,) = self.package.parent.glob("*.changes")
        report = shell("lintian", "--allow-root", "--fail-on", "error", changes)
        print("".join(f"# {line}\n" for line in report.splitlines()), end="")

    @needs_root
    @needs_tool("mmdebstrap", "qemu-system-x86_64", "mke2fs")
    @unittest.skipUnless(platform.machine() == "x86_64", "the guest is x86-64")
    def test_runs_beside_pcp_and_keeps_its_config_over_an_upgrade(self):
        shell(Path(__file__).with_name("try-in-guest"), self.package, SCRATCH / "guest")


if __name__ == "__main__":
    harness.main()
