"""The image's root under runc, as the DaemonSet would run it: `make check-container`."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from harness import BUILDDIR, PMCD, SRCDIR, Background, Workload, main, parse, wait_until, write
from harness.paths import WORKLOAD

# The runtimes' default seccomp rules, and the packages that have them.
DOCKER = "usr/share/gocode/src/github.com/docker/docker/profiles/seccomp/default.json"
CRI_O = "usr/share/containers/seccomp.json"
PROFILE_PACKAGES = ["golang-github-docker-docker-dev", "golang-github-containers-common"]
NAMESPACES = ["pid", "network", "ipc", "uts", "mount", "cgroup"]
FAULTS = 20000


def documents(name):
    return list(yaml.safe_load_all((SRCDIR / "conf/kubernetes" / name).read_text()))


def pod_of(document):
    return document["spec"]["template"]["spec"]


def capabilities_of(document):
    added = pod_of(document)["containers"][0]["securityContext"]["capabilities"]["add"]
    return [f"CAP_{name}" for name in added]


def applies(rule, capabilities):
    """A runtime keeps the rules that fit the machine and the container's capabilities."""
    includes, excludes = rule.get("includes") or {}, rule.get("excludes") or {}
    return (
        "amd64" in includes.get("arches", ["amd64"])
        and set(includes.get("caps", [])) <= set(capabilities)
        and "amd64" not in excludes.get("arches", [])
        and not set(excludes.get("caps", [])) & set(capabilities)
    )


def seccomp_for(profile, capabilities):
    keys = ("names", "action", "args", "errnoRet")
    return {
        **{key: profile[key] for key in ("defaultAction", "defaultErrnoRet") if key in profile},
        "syscalls": [
            {key: rule[key] for key in keys if rule.get(key)}
            for rule in profile["syscalls"]
            if applies(rule, capabilities)
        ],
    }


def read_only(source, destination):
    options = ["rbind", "rprivate", "ro"]
    return {"type": "bind", "source": str(source), "destination": destination, "options": options}


class Container(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        missing = [name for name in ("runc", "mmdebstrap", "curl") if not shutil.which(name)]
        if missing or os.geteuid() != 0:
            raise AssertionError("needs root, and runc, mmdebstrap and curl in PATH")
        cls.work = Path(tempfile.mkdtemp(prefix="pmcd-container-", dir="/var/tmp"))
        cls.addClassCleanup(subprocess.run, ["rm", "-rf", "--one-file-system", cls.work])
        cls.make_image()
        for release in ("12", "13"):
            unpack = SRCDIR / "tests/package/debian-unpack"
            subprocess.run([unpack, release, cls.work / release, *PROFILE_PACKAGES], check=True)
        _, cls.config_map, cls.daemon_set = documents("pmcd.yaml")

    @classmethod
    def make_image(cls):
        """The last stage of the Containerfile, with this build in place of its own."""
        stage = (SRCDIR / "Containerfile").read_text().rpartition("FROM ")[2]
        packages = re.search(r"--no-install-recommends(.*?)&&", stage, re.S)[1].replace("\\", "")
        cls.entry_point = json.loads(re.search(r"ENTRYPOINT (.*)", stage)[1])
        cls.root = cls.work / "root"
        options = ["--quiet", "--variant=essential", "--include=" + ",".join(packages.split())]
        subprocess.run([SRCDIR / "tests/lab/debian-tree", cls.root, *options], check=True)
        for program in (PMCD, WORKLOAD):
            shutil.copy(program, cls.root / "usr/bin")
        if (BUILDDIR / "events").exists():
            shutil.copytree(BUILDDIR / "events", cls.root / "usr/share/pmcd/events")

    def runc(self, *arguments):
        return ["runc", "--root", str(self.work / "state"), *arguments]

    def prepare(self, stack, name, arguments, capabilities=(), mounts=(), **linux):
        """Returns the command that runs the container. runc removes its cgroups at the end."""
        name = f"pmcd-container-{os.getpid()}-{name}"
        context = pod_of(self.daemon_set)["containers"][0]["securityContext"]
        specification = {
            "ociVersion": "1.0.2",
            "root": {"path": str(self.root), "readonly": context["readOnlyRootFilesystem"]},
            "process": {
                "args": arguments,
                "cwd": "/",
                "user": {"uid": context["runAsUser"], "gid": 0},
                "noNewPrivileges": not context["allowPrivilegeEscalation"],
                "capabilities": dict.fromkeys(["bounding", "permitted", "effective"], capabilities),
            },
            "mounts": [
                {"type": "proc", "source": "proc", "destination": "/proc"},
                {"type": "tmpfs", "source": "tmpfs", "destination": "/dev"},
                {"type": "sysfs", "source": "sysfs", "destination": "/sys", "options": ["ro"]},
                *mounts,
            ],
            "linux": {"namespaces": [{"type": kind} for kind in NAMESPACES], **linux},
        }
        bundle = write(self.work / name / "config.json", json.dumps(specification)).parent
        stack.callback(subprocess.run, self.runc("delete", "--force", name), capture_output=True)
        return name, self.runc("run", "--bundle", str(bundle), name)

    def pid_of(self, name):
        state = subprocess.run(self.runc("state", name), capture_output=True, text=True).stdout
        return json.loads(state or "{}").get("pid")

    def cgroup_of(self, name):
        lines = Path(f"/proc/{self.pid_of(name)}/cgroup").read_text().splitlines()
        paths = dict(line.split(":", 2)[1:] for line in lines)
        return paths.get("perf_event", paths.get(""))

    def start_neighbour(self, stack):
        name, command = self.prepare(stack, "neighbour", ["/usr/bin/workload"])
        neighbour = Workload()
        neighbour.command = command
        return stack.enter_context(neighbour), self.cgroup_of(name)

    def start_pod(self, stack, cgroup, profile, capabilities):
        """The DaemonSet's pod, with one more group for the neighbour, which no kubelet placed."""
        pod = pod_of(self.daemon_set)
        container = pod["containers"][0]
        config = yaml.safe_load(self.config_map["data"]["pmcd.yaml"])
        group = {"name": "neighbour", "scope": "cgroup", "cgroups": cgroup, "events": "page-faults"}
        config["groups"].append(group)
        folder = write(self.work / "config/pmcd.yaml", json.dumps(config)).parent
        sources = {v["name"]: v.get("hostPath", {"path": folder})["path"] for v in pod["volumes"]}
        mounts = [read_only(sources[m["name"]], m["mountPath"]) for m in container["volumeMounts"]]
        limit = int(container["resources"]["limits"]["memory"].removesuffix("Mi")) << 20
        name, command = self.prepare(
            stack,
            "pod",
            self.entry_point + container["args"],
            capabilities,
            mounts,
            seccomp=seccomp_for(profile, capabilities),
            resources={"memory": {"limit": limit}},
        )
        daemon = stack.enter_context(Background(command))
        daemon.wait_log("listening on")
        return daemon, self.pid_of(name)

    @staticmethod
    def scrape(pid):
        """On the loopback of the pod's own network."""
        curl = ["curl", "-q", "-fsS", "--noproxy", "*", "http://127.0.0.1:19185/metrics"]
        return parse(subprocess.check_output(["nsenter", "-t", str(pid), "-n", *curl], text=True))

    def run_pod(self, profile, manifest):
        """Returns the pod's log, and the neighbour's page faults that it counted, or None."""
        name = "pmcd_cgroup_page_faults_total"
        with contextlib.ExitStack() as stack:
            neighbour, cgroup = self.start_neighbour(stack)
            daemon, pid = self.start_pod(stack, cgroup, profile, capabilities_of(manifest))
            before = self.scrape(pid)
            if not before.has(name, cgroup=cgroup):
                return daemon.log, None

            def counted():
                after = self.scrape(pid)
                return after.total(name, cgroup=cgroup) - before.total(name, cgroup=cgroup)

            neighbour.faults(FAULTS)
            wait_until(lambda: counted() >= FAULTS, "the neighbour's page faults")
            return daemon.log, counted()

    def profile(self, release, path):
        return json.loads((self.work / release / path).read_text())

    def assert_counts(self, profile, manifest):
        log, faults = self.run_pod(profile, manifest)
        print(f"# {faults} page faults counted, of {FAULTS}")
        self.assertIsNotNone(faults, log)
        self.assertAlmostEqual(faults, FAULTS, delta=FAULTS / 100)

    def test_it_counts_another_container_under_the_rules_of_a_recent_docker(self):
        self.assert_counts(self.profile("13", DOCKER), self.daemon_set)

    def test_under_other_rules_it_says_why_it_cannot_and_counts_with_the_patch(self):
        for release, path in [("12", DOCKER), ("12", CRI_O), ("13", CRI_O)]:
            with self.subTest(release=release, rules=path):
                profile = self.profile(release, path)
                log, faults = self.run_pod(profile, self.daemon_set)
                self.assertIsNone(faults)
                self.assertIn("seccomp", log)
                self.assert_counts(profile, documents("sys-admin-patch.yaml")[0])


if __name__ == "__main__":
    main()
