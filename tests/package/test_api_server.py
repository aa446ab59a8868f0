"""conf/kubernetes against a real API server on loopback: `make check-kubernetes`."""

import contextlib
import json
import secrets
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from harness import SRCDIR, Background, Prometheus, free_port, main, write

MANIFEST = SRCDIR / "conf/kubernetes/pmcd.yaml"


class ApiServer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        missing = [
            name
            for name in ("etcd", "kube-apiserver", "kubectl", "openssl")
            if not shutil.which(name)
        ]
        if missing:
            raise AssertionError(f"needs {', '.join(missing)} in PATH; see docs/fleet.md")
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.start_server(stack, cls.start_etcd(stack))
        cls.applied = cls.kubectl(
            "apply", "--validate=strict", "--warnings-as-errors", "-f", MANIFEST
        )
        # No controller runs, so the test does their part.
        cls.kubectl("create", "serviceaccount", "default")

    @staticmethod
    def start_etcd(stack):
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        etcd = Background()
        etcd.command = [
            "etcd",
            f"--data-dir={etcd.directory / 'data'}",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        ]
        stack.enter_context(etcd).wait_log("ready to serve client requests")
        return client

    @classmethod
    def start_server(cls, stack, etcd):
        server = Background()
        cls.home, port, token = server.directory, free_port(), secrets.token_hex()
        key = cls.home / "accounts.key"
        subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
        server.command = [
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            f"--cert-dir={cls.home}",
            "--authorization-mode=RBAC",
            f"--token-auth-file={write(cls.home / 'tokens', f'{token},test,test,system:masters')}",
            f"--service-account-issuer=https://127.0.0.1:{port}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
        ]
        cluster = {
            "server": f"https://127.0.0.1:{port}",
            "certificate-authority": str(cls.home / "apiserver.crt"),
        }
        kubeconfig = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [
                {
                    "name": "test",
                    "context": {"cluster": "test", "user": "test", "namespace": "pmcd"},
                }
            ],
            "current-context": "test",
        }
        cls.kubeconfig = write(cls.home / "kubeconfig", json.dumps(kubeconfig))
        stack.enter_context(server).wait_log("Serving securely")
        server.wait(
            lambda: cls.kubectl("get", "--raw=/readyz", check=False).stdout == "ok",
            "the API server",
        )

    @classmethod
    def kubectl(cls, *arguments, text="", check=True):
        command = [
            "kubectl",
            f"--kubeconfig={cls.kubeconfig}",
            f"--cache-dir={cls.home / 'cache'}",
            *arguments,
        ]
        result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        if check and result.returncode:
            raise AssertionError(f"kubectl {arguments}: {result.stderr}")
        return result

    def pod(self):
        template = json.loads(self.kubectl("get", "daemonset", "pmcd", "-o=json").stdout)["spec"][
            "template"
        ]
        template["metadata"]["name"] = "pmcd-0"
        template["spec"]["nodeName"] = "node-0"
        return json.dumps({"apiVersion": "v1", "kind": "Pod", **template})

    def test_the_manifest_is_accepted(self):
        created = [f"{kind}/pmcd created" for kind in ("namespace", "configmap", "daemonset.apps")]
        self.assertEqual(self.applied.stdout.splitlines(), created)

    def test_a_misspelt_field_would_be_refused(self):
        text = MANIFEST.read_text("utf-8").replace("readOnlyRootFilesystem", "readOnlyRoot")
        result = self.kubectl(
            "apply", "--validate=strict", "--dry-run=server", "-f-", text=text, check=False
        )
        self.assertIn("unknown field", result.stderr)

    def test_the_pod_is_admitted_with_its_read_only_mounts(self):
        pod = json.loads(
            self.kubectl("create", "--dry-run=server", "-o=json", "-f-", text=self.pod()).stdout
        )
        mounts = {
            mount["name"]: mount.get("recursiveReadOnly")
            for mount in pod["spec"]["containers"][0]["volumeMounts"]
        }
        self.assertEqual(mounts, {"config": None, "sys": "IfPossible", "proc": "IfPossible"})

    def test_the_patch_adds_sys_admin_and_changes_nothing_else(self):
        expected = json.loads(self.pod())["spec"]["containers"]
        expected[0]["securityContext"]["capabilities"]["add"].append("SYS_ADMIN")
        patch = f"--patch-file={MANIFEST.with_name('sys-admin-patch.yaml')}"
        patched = json.loads(
            self.kubectl("patch", "daemonset", "pmcd", patch, "--dry-run=server", "-o=json").stdout
        )
        self.assertEqual(patched["spec"]["template"]["spec"]["containers"], expected)

    def test_the_scrape_config_finds_the_pod_and_names_it_after_its_node(self):
        shipped = SRCDIR / "conf/prometheus/kubernetes.yml"
        if not shutil.which("prometheus"):
            self.skipTest("needs prometheus")
        port = free_port()
        self.kubectl("create", "-f-", text=self.pod().replace("19185", str(port)))
        self.addCleanup(self.kubectl, "delete", "pod", "pmcd-0", "--force")
        self.kubectl(
            "patch", "pod", "pmcd-0", "--subresource=status", '-p={"status":{"podIP":"127.0.0.1"}}'
        )
        prometheus = Prometheus()
        text = shipped.read_text("utf-8").replace(
            "role: pod", f"role: pod\n        kubeconfig_file: {self.kubeconfig}"
        )
        write(
            prometheus.directory / "prometheus.yml",
            text.replace("- pmcd-", f"- {shipped.parent}/pmcd-"),
        )
        try:
            with prometheus:
                [target] = prometheus.wait(
                    lambda: prometheus.api("targets")["activeTargets"], "the pod"
                )
        except AssertionError as error:
            if "field kubernetes_sd_configs not found" in str(error):
                self.skipTest("needs a Prometheus with Kubernetes discovery, which Debian's lacks")
            raise
        self.assertEqual(target["labels"], {"job": "pmcd", "instance": "node-0"})
        self.assertEqual(target["scrapeUrl"], f"http://127.0.0.1:{port}/metrics")


if __name__ == "__main__":
    main()
