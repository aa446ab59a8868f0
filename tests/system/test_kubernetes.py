#!/usr/bin/env python3
"""The DaemonSet's config, arguments, mounts and capabilities, without a cluster."""

import os
import re
import shlex
import signal
import subprocess
import unittest
import uuid
from pathlib import Path

from harness import (
    PMCD,
    SRCDIR,
    Cgroup,
    Daemon,
    Workload,
    main,
    needs_cgroups,
    needs_root,
    needs_tool,
    run,
    write,
)
from harness.process import status_of

try:
    import yaml
except ImportError:
    yaml = None

needs_yaml = unittest.skipUnless(yaml, "needs Python's yaml module")
UID = "0b1c2d3e-0000-4000-8000-123456789abc"
BACK_END = re.compile(r"back end \w+")
BITS = {"SYS_ADMIN": 21, "PERFMON": 38, "BPF": 39}


def documents(name):
    return list(yaml.safe_load_all((SRCDIR / "conf/kubernetes" / name).read_text("utf-8")))


def config():
    return documents("pmcd.yaml")[1]["data"]["pmcd.yaml"]


def pod_spec(name="pmcd.yaml"):
    return documents(name)[-1]["spec"]["template"]["spec"]


def added_capabilities(name):
    return pod_spec(name)["containers"][0]["securityContext"]["capabilities"]["add"]


def paranoid_level():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text("ascii"))


class Pod(Daemon):
    """The container as a runtime would set it up, but listening on loopback, and without seccomp."""

    def __init__(self, text, capabilities):
        super().__init__("")
        self.volume = self.directory / "volume"
        self.deliver(text)
        (self.volume / "pmcd.yaml").symlink_to("..data/pmcd.yaml")

        spec = pod_spec()
        [container] = spec["containers"]
        sources = {
            v["name"]: v["hostPath"]["path"] if "hostPath" in v else self.volume
            for v in spec["volumes"]
        }
        mounts = [
            (sources[mount["name"]], mount["mountPath"]) for mount in container["volumeMounts"]
        ]
        mounts += [
            (path, path) for path in ("/usr", "/bin", "/lib", "/lib64") if os.path.exists(path)
        ]
        root = self.directory / "root"
        root.mkdir()
        bounds = ",".join(["-all", *[f"+{name.lower()}" for name in capabilities]])
        steps = [
            ["mount", "-t", "tmpfs", "tmpfs", root],
            ["cd", root],
            ["mkdir", "proc", "sys"],
            ["cp", PMCD, "pmcd"],
        ]
        steps += [
            ["mount", "-t", "proc", "proc", "proc"],
            ["mount", "-r", "-t", "sysfs", "sysfs", "sys"],
        ]
        for source, target in mounts:
            steps += [
                ["mkdir", "-p", f".{target}"],
                ["mount", "-r", "--rbind", source, f".{target}"],
            ]
        steps += [["mount", "-o", "remount,bind,ro", root]]
        steps += [
            [
                "exec",
                "chroot",
                ".",
                "setpriv",
                "--no-new-privs",
                "--inh-caps=-all",
                f"--bounding-set={bounds}",
            ]
        ]
        steps[-1] += ["/pmcd", *container["args"], "--web.listen-address=127.0.0.1:0"]
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        self.command = [
            "unshare",
            "--mount",
            "--pid",
            "--cgroup",
            "--ipc",
            "--kill-child",
            "sh",
            "-ec",
            script,
        ]

    def deliver(self, text):
        """As the kubelet does: a new directory, and then one rename of a link."""
        version = f"..{uuid.uuid4().hex}"
        write(self.volume / version / "pmcd.yaml", text)
        (self.volume / "..new").symlink_to(version)
        (self.volume / "..new").replace(self.volume / "..data")

    @property
    def pid(self):
        return int(subprocess.check_output(["pgrep", "-P", str(self.process.pid)]))

    def stop(self, how=signal.SIGTERM):
        os.kill(self.pid, how)
        return self.process.wait(60)

    def capabilities(self):
        status = Path(f"/proc/{self.pid}/status").read_text("utf-8")
        return int(re.search(r"CapPrm:\s*(\w+)", status)[1], 16)


@needs_yaml
class Manifest(unittest.TestCase):
    def test_the_config_passes_check(self):
        for model in "GenuineIntel-6-8F", "AuthenticAMD-25-11":
            run("check", "--strict", "--model", model, "-c", "/dev/stdin", input=config())

    def test_the_config_the_pod_and_the_image_agree_on_the_port(self):
        [port] = pod_spec()["containers"][0]["ports"]
        self.assertEqual(yaml.safe_load(config())["listen"], f":{port['containerPort']}")
        self.assertIn(
            f"EXPOSE {port['containerPort']}\n", (SRCDIR / "Containerfile").read_text("utf-8")
        )


@needs_yaml
@needs_root
@needs_cgroups
@needs_tool("unshare", "setpriv", "pgrep")
class Container(unittest.TestCase):
    def counts_a_pod(self, capabilities):
        """Returns the capabilities that the daemon keeps."""
        with Cgroup() as node, Workload() as work:
            path = f"kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod{UID.replace('-', '_')}.slice"
            cgroup = node
            for name in [*path.split("/"), f"cri-containerd-{'a' * 64}.scope"]:
                cgroup = cgroup.child(name)
            cgroup.add(work.pid)
            text = re.sub(r"( +)kinds:", rf"\1cgroups: {node.path}/**\n\1kinds:", config())
            with Pod(text, capabilities) as pod:
                work.step("sleeps 100")
                metrics = pod.scrape()
                [(info, _)] = metrics.select("pmcd_cgroup_info")
                self.assertEqual(
                    (info["cgroup"], info["kind"], info["pod_uid"]),
                    (f"{node.path}/{path}", "pod", UID),
                )
                self.assertGreaterEqual(metrics.value("pmcd_cgroup_context_switches_total"), 100)
                self.assertGreaterEqual(metrics.total("pmcd_cpu_context_switches_total"), 100)
                front = status_of(pod.front)
                self.assertEqual((set(front["Uid"].split()), int(front["CapPrm"], 16)), ({"65534"}, 0))
                self.assertEqual(front["Seccomp"], "2")
                self.assertTrue(metrics.has("process_open_fds"))
                for probe in "readinessProbe", "livenessProbe":
                    self.assertEqual(
                        pod.get(pod_spec()["containers"][0][probe]["httpGet"]["path"]).status, 200
                    )

                pod.deliver(text.replace("cpu-clock", "page-faults"))
                pod.scrape_until(
                    lambda found: found.has("pmcd_cgroup_page_faults_total"), "the new config"
                )
                with Daemon(text) as unconfined:
                    self.assertEqual(
                        BACK_END.search(pod.log)[0], BACK_END.search(unconfined.log)[0]
                    )
                return {name for name, bit in BITS.items() if pod.capabilities() >> bit & 1}

    def test_it_counts_a_pod_and_follows_the_config_map(self):
        if paranoid_level() > 2:
            self.skipTest("above paranoid level 2 the pod needs its patch")
        self.assertEqual(self.counts_a_pod(added_capabilities("pmcd.yaml")), {"PERFMON", "BPF"})

    def test_with_the_patch_it_drops_sys_admin_where_it_can(self):
        kept = self.counts_a_pod(added_capabilities("sys-admin-patch.yaml"))
        self.assertEqual(
            kept if paranoid_level() <= 2 else kept - {"SYS_ADMIN"}, {"PERFMON", "BPF"}
        )

    def test_without_the_capabilities_it_says_what_is_missing(self):
        if paranoid_level() < 1:
            self.skipTest("at this paranoid level anyone may count")
        with Pod(config(), []) as pod:
            self.assertEqual(
                pod.scrape().value(
                    "pmcd_event_available", event="page-faults", reason="permission"
                ),
                0,
            )


if __name__ == "__main__":
    main()
