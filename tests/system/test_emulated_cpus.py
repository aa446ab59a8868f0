#!/usr/bin/env python3
"""The real binary chooses its table from the CPUID of old CPUs, which QEMU plays."""

import json
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness
from harness import BUILDDIR, PMCD, SRCDIR, needs_root, needs_tool

I386_PACKAGES = (
    "check libc6-dev libcrypt-dev libdeflate-dev libjansson-dev libmicrohttpd-dev libpfm4-dev "
    "libcap-dev libseccomp-dev libsystemd-dev libyaml-dev"
)
CROSS_CHECK = "tests/unit/test-tables-libpfm"

# Names that only this table has, with their codes.
OWN_EVENTS = {
    "p6": {"dcu_miss_outstanding": 0x48, "sb_drains": 0x04},
    "core2": {"l1d_repl": 0x0F45, "idle_during_div": 0x18},
    "atom": {"store_forwards.good": 0x8102, "prefetch.sw_l2": 0x8607},
    "nehalem": {"l2_rqsts.ld_miss": 0x0224, "uop_unfusion": 0x01DB},
}


def output_of(command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=1200, **options)
    if result.returncode != 0:
        raise AssertionError(f"{command} failed:\n{result.stdout[-3000:]}{result.stderr[-3000:]}")
    return result.stdout


class Emulated(unittest.TestCase):
    def assert_table(self, pmcd, table):
        # QEMU passes on this machine's sysfs, which may have no PMU or two.
        sysfs = tempfile.TemporaryDirectory()
        self.addCleanup(sysfs.cleanup)
        devices = Path(sysfs.name, "bus/event_source/devices")
        (devices / "cpu").mkdir(parents=True)
        (devices / "cpu/type").write_text("4\n")
        options = ["--json", f"--path.sysfs={sysfs.name}"]

        listed = {event["name"] for event in json.loads(output_of([*pmcd, "list", *options]))}
        chosen = [name for name, events in OWN_EVENTS.items() if listed & set(events)]
        self.assertEqual(chosen, [table])

        expected = {**OWN_EVENTS[table], "instructions": 0x01C0 if table == "nehalem" else 0xC0}
        encoded = json.loads(output_of([*pmcd, "encode", *options, *expected]))
        self.assertEqual({x["event"]: int(x["config"], 16) for x in encoded}, expected)
        # QEMU has no leaf 0xA, so the ladder has to step down to the model's own event.
        self.assertEqual({x["via"] for x in encoded}, {"model"})


@unittest.skipUnless(platform.machine() == "x86_64", "needs an x86-64 build")
@needs_tool("qemu-x86_64-static")
class Amd64(Emulated):
    def setUp(self):
        if b"__asan_init" in Path(PMCD).read_bytes():
            self.skipTest("AddressSanitizer does not run under QEMU")

    def test_core2duo_gets_the_core_2_table(self):
        self.assert_table(["qemu-x86_64-static", "-cpu", "core2duo", PMCD], "core2")

    def test_nehalem_gets_the_nehalem_table(self):
        self.assert_table(["qemu-x86_64-static", "-cpu", "Nehalem", PMCD], "nehalem")


def make_sysroot(root):
    stamp = root / "packages"
    if stamp.exists() and stamp.read_text() == I386_PACKAGES:
        return
    shutil.rmtree(root, ignore_errors=True)
    root.parent.mkdir(parents=True, exist_ok=True)
    options = ["--variant=extract", "--arch=i386", f"--include={I386_PACKAGES}"]
    output_of([SRCDIR / "tests/lab/debian-tree", root, *options])
    # The cross linker and QEMU would follow an absolute link out of the tree.
    for link in [*root.glob("lib/**/*.so*"), *root.glob("usr/lib/**/*.so*")]:
        if link.is_symlink() and link.readlink().is_absolute():
            target = root / link.readlink().relative_to("/")
            link.unlink()
            link.symlink_to(os.path.relpath(target, link.parent))
    stamp.write_text(I386_PACKAGES)


def cross_build(root, build):
    inherited = {"PATH", "HOME", "TMPDIR"}
    environment = {name: value for name, value in os.environ.items() if name in inherited}
    environment["PKG_CONFIG_SYSROOT_DIR"] = str(root)
    environment["PKG_CONFIG_LIBDIR"] = f"{root}/usr/lib/i386-linux-gnu/pkgconfig"
    build.mkdir(exist_ok=True)
    if not (build / "Makefile").exists():
        compiler = output_of([SRCDIR / "tests/lab/cross-compiler", "i686-linux-gnu", root]).strip()
        options = ["--host=i686-linux-gnu", "--without-bpf", f"CC={compiler}", "CFLAGS=-O0"]
        options += shlex.split(os.environ.get("PMCD_CONFIGURE_FLAGS", ""))
        output_of([SRCDIR / "configure", "-q", *options], cwd=build, env=environment)
    for targets in (["all"], [CROSS_CHECK]):
        output_of(["make", "-s", f"-j{os.cpu_count()}", *targets], cwd=build, env=environment)


@needs_root
@needs_tool("qemu-i386-static", "i686-linux-gnu-gcc", "mmdebstrap", "apt-get")
@unittest.skipIf((SRCDIR / "config.status").exists(), "the sources are configured in place")
class I386(Emulated):
    root = BUILDDIR / "i386/root"
    build = BUILDDIR / "i386/build"

    @classmethod
    def setUpClass(cls):
        make_sysroot(cls.root)
        cross_build(cls.root, cls.build)

    def command(self, cpu, program):
        return ["qemu-i386-static", "-L", self.root, "-cpu", cpu, self.build / program]

    def test_n270_gets_the_atom_table(self):
        self.assert_table(self.command("n270", "pmcd"), "atom")

    def test_pentium3_gets_the_p6_table(self):
        self.assert_table(self.command("pentium3", "pmcd"), "p6")

    def test_p6_table_agrees_with_libpfm_which_has_it_only_on_i386(self):
        environment = {**os.environ, "PMCD_SRCDIR": str(SRCDIR)}
        report = output_of(self.command("n270", CROSS_CHECK), env=environment)
        self.assertRegex(report, r"(?m)^ok 1 .*Passed$")


if __name__ == "__main__":
    harness.main()
