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
from harness import SRCDIR, Daemon, Workload, needs_perf, needs_root, needs_tool

JOBS = f"-j{os.cpu_count()}"
AUTOTOOLS = ("aclocal", "autoconf", "autoheader", "autom4te", "automake", "autoreconf", "m4")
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
        shell("./configure", f"--prefix={prefix}", "CFLAGS=-O0", **options)
        shell("make", JOBS, "install", **options)

        config = prefix / "etc/pmcd/pmcd.yaml"
        shell(prefix / "bin/pmcd", "check", "-c", config)
        config.write_text(CONFIG)
        shell("make", "install", **options)
        self.assertEqual(config.read_text(), CONFIG)

        shutil.rmtree(source)
        self.assert_counts(prefix / "bin/pmcd")

    @needs_perf
    @needs_tool("git")
    def test_clone_builds_with_bootstrap(self):
        source, root = SCRATCH / "clone", SCRATCH / "from-clone"
        shell("git", "clone", SRCDIR.as_uri(), source)
        environment = {**os.environ, "CFLAGS": "-O0"}
        self.assertIn("pmcd", shell(source / "bootstrap", "run", "--version", env=environment))
        self.assertEqual(shell("git", "status", "--porcelain", cwd=source), "")
        shell("make", "-C", source / "build", "install", f"DESTDIR={root}")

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
