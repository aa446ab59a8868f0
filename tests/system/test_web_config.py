#!/usr/bin/env python3
"""TLS, client certificates and passwords, with curl and a real Prometheus."""

import base64
import http.client
import json
import select
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

import harness
from harness import Daemon, Prometheus, needs_tool, run, wait_until, write

CONFIG = "groups: [{name: kernel, events: [page-faults]}]"
PASSWORD = "sesame:1"
HASH = "$2b$04$Uo3yq4VH6v90kHzcQCgZjet9HE2QSl01MekL58PJAgxZ3XwC.lcGu"
SLOW_HASH = "$2b$11$SchaCEgdllPcy7hc5lhfzuAK2584jS7P/J.s6OgaVhYIsS4H1R682"
HASH_OF_OTHER = "$2y$04$moDIOzkkE/r8S0RlO13xwOcORVp1Ix6Ll3uriVeBHOML38eylkWAK"
SERVER = {"cert_file": "server.crt", "key_file": "server.key"}
MUTUAL = {**SERVER, "client_ca_file": "ca.crt", "client_auth_type": "RequireAndVerifyClientCert"}


def basic(user, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


class WebConfigCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="pmcd-test-")
        cls.addClassCleanup(scratch.cleanup)
        cls.files = Path(scratch.name)

    def configure(self, **sections):
        return write(self.files / "web.yml", json.dumps(sections))

    def daemon(self, **sections):
        return Daemon(CONFIG, f"--web.config.file={self.configure(**sections)}")

    def assert_refused(self, cause, **sections):
        path = self.configure(**sections)
        config = write(self.files / "pmcd.yaml", CONFIG)
        flags = [f"--web.config.file={path}", "--web.listen-address=127.0.0.1:0"]
        message = run("-c", config, *flags, status=2).stderr
        self.assertRegex(message, rf"web\.yml:1:\d+: .*{cause}")
        return message


@needs_tool("openssl", "curl")
class Tls(WebConfigCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for authority in ("ca", "other-ca"):
            cls.certify(authority, None, "basicConstraints=critical,CA:TRUE")
        for name in ("server", "renewed"):
            cls.certify(name, "ca", "subjectAltName=IP:127.0.0.1\nextendedKeyUsage=serverAuth")
        cls.certify("expired", "ca", "subjectAltName=IP:127.0.0.1", days=-1)
        names = "subjectAltName=DNS:scraper.test,IP:192.0.2.1,URI:spiffe://test/scraper"
        cls.certify("client", "ca", f"{names}\nextendedKeyUsage=clientAuth")
        cls.certify("stranger", "other-ca", names)
        cls.certify("lapsed", "ca", names, days=-1)

    @classmethod
    def certify(cls, name, issuer, extensions, days=2):
        write(cls.files / "extensions", extensions)
        signer = (
            f"-CA {issuer}.crt -CAkey {issuer}.key -CAcreateserial"
            if issuer
            else f"-signkey {name}.key"
        )
        for command in (
            f"ecparam -name prime256v1 -genkey -noout -out {name}.key",
            f"req -new -key {name}.key -subj /CN={name} -out request",
            f"x509 -req -in request {signer} -days {days} -extfile extensions -out {name}.crt",
        ):
            subprocess.run(
                ["openssl", *command.split()], cwd=cls.files, check=True, capture_output=True
            )

    def curl(self, daemon, *options, client=None, scheme="https"):
        """The status, or 0 if there was no reply."""
        identity = ["--cert", f"{client}.crt", "--key", f"{client}.key"] if client else []
        command = ["curl", "-q", "-s", "--noproxy", "*", "-m60", "-o/dev/null", "-w%{http_code}"]
        command += [
            "--cacert",
            "ca.crt",
            *identity,
            *options,
            f"{scheme}://{daemon.target}/metrics",
        ]
        return int(subprocess.run(command, cwd=self.files, capture_output=True).stdout)

    def connect(self, daemon):
        context = ssl.create_default_context(cafile=self.files / "ca.crt")
        context.verify_flags = ssl.VERIFY_DEFAULT
        connection = http.client.HTTPSConnection(*daemon.address, context=context, timeout=60)
        self.addCleanup(connection.close)
        return connection

    def served_name(self, daemon):
        connection = self.connect(daemon)
        connection.connect()
        return connection.sock.getpeercert()["subject"][0][0][1]

    def test_only_tls_1_2_and_later_are_spoken(self):
        with self.daemon(tls_server_config=SERVER) as daemon:
            self.assertIn("https://", daemon.log)
            self.assertEqual(self.curl(daemon, "--tlsv1.3"), 200)
            self.assertEqual(self.curl(daemon, "--tls-max", "1.2"), 200)
            self.assertEqual(
                self.curl(daemon, "--tlsv1.0", "--tls-max", "1.1", "--ciphers", "ALL:@SECLEVEL=0"),
                0,
            )
            self.assertEqual(self.curl(daemon, scheme="http"), 0)
            self.configure(tls_server_config={**SERVER, "min_version": "TLS13"})
            self.assertTrue(daemon.reload())
            self.assertEqual(self.curl(daemon, "--tls-max", "1.2"), 0)
            self.configure(tls_server_config={**SERVER, "max_version": "TLS12"})
            self.assertTrue(daemon.reload())
            self.assertEqual(self.curl(daemon, "--tlsv1.3"), 0)

    def test_certificates_may_be_written_in_the_file(self):
        pems = {
            key: (self.files / name).read_text()
            for key, name in (("cert", "server.crt"), ("key", "server.key"))
        }
        with self.daemon(tls_server_config=pems) as daemon:
            self.assertEqual(self.curl(daemon), 200)

    def test_each_client_policy_admits_whom_it_says(self):
        clients = (None, "client", "stranger", "lapsed", "server")
        admitted = {
            "RequestClientCert": set(clients),
            "RequireAnyClientCert": set(clients) - {None},
            "VerifyClientCertIfGiven": {None, "client"},
            "RequireAndVerifyClientCert": {"client"},
        }
        with self.daemon(tls_server_config=SERVER) as daemon:
            for policy, expected in admitted.items():
                self.configure(tls_server_config={**MUTUAL, "client_auth_type": policy})
                self.assertTrue(daemon.reload())
                for version in ("1.2", "1.3"):
                    found = {
                        name
                        for name in clients
                        if self.curl(daemon, "--tls-max", version, client=name)
                    }
                    self.assertEqual(found, expected, f"{policy} over TLS {version}")

    def test_a_client_needs_one_of_the_allowed_names(self):
        statuses = {
            "scraper.test": 200,
            "192.0.2.1": 200,
            "spiffe://test/scraper": 200,
            "scraper": 0,
            "client": 0,
        }
        with self.daemon(tls_server_config=MUTUAL) as daemon:
            for name, status in statuses.items():
                self.configure(tls_server_config={**MUTUAL, "client_allowed_sans": ["x", name]})
                self.assertTrue(daemon.reload())
                self.assertEqual(self.curl(daemon, client="client"), status, name)

    def install(self, certificate, key):
        write(self.files / "live.crt", (self.files / certificate).read_text())
        write(self.files / "live.key", (self.files / key).read_text())
        return {"cert_file": "live.crt", "key_file": "live.key"}

    def test_a_renewed_certificate_is_used_and_a_bad_one_keeps_the_old(self):
        with self.daemon(tls_server_config=self.install("server.crt", "server.key")) as daemon:
            for certificate, key, cause in (
                ("renewed.crt", "server.key", "is not the key of"),
                ("expired.crt", "expired.key", "expired at"),
                ("extensions", "server.key", "is not a PEM certificate"),
                ("server.crt", "server.crt", "is not a PEM key"),
            ):
                self.install(certificate, key)
                self.assertFalse(daemon.reload())
                daemon.wait_log(cause)
                self.assertEqual(self.served_name(daemon), "server")
            self.install("renewed.crt", "renewed.key")
            self.assertTrue(daemon.reload())
            self.assertEqual(self.served_name(daemon), "renewed")

    def test_no_scrape_fails_while_certificates_change(self):
        statuses, finished = [], threading.Event()

        def scrape_without_pause(connection):
            while not finished.is_set():
                try:
                    connection.request("GET", "/metrics")
                    reply = connection.getresponse()
                    reply.read()
                    statuses.append(reply.status)
                except (OSError, http.client.HTTPException) as failure:
                    statuses.append(repr(failure))
                    connection.close()

        with self.daemon(tls_server_config=self.install("server.crt", "server.key")) as daemon:
            scraper = threading.Thread(target=scrape_without_pause, args=[self.connect(daemon)])
            scraper.start()
            try:
                for name in ("renewed", "server") * 5:
                    self.install(f"{name}.crt", f"{name}.key")
                    count = len(statuses)
                    self.assertTrue(daemon.reload())
                    wait_until(lambda: len(statuses) > count, "a scrape")
            finally:
                finished.set()
                scraper.join()
        self.assertEqual(set(statuses), {200})

    def test_a_reply_of_many_records_arrives_whole(self):
        formulas = {
            f"m{n}": {"formula": "seconds + 0 * page_faults", "help": "x" * 400}
            for n in range(1000)
        }
        config = json.dumps(
            {"groups": [{"name": "kernel", "events": ["page-faults"], "metrics": formulas}]}
        )
        with Daemon(
            config, f"--web.config.file={self.configure(tls_server_config=SERVER)}"
        ) as daemon:
            connection = self.connect(daemon)
            connection.request("GET", "/status.json")
            self.assertEqual(len(json.load(connection.getresponse())["groups"][0]["rows"]), 1001)

    def test_a_reload_turns_tls_on_and_off(self):
        with self.daemon() as daemon:
            self.assertEqual(self.curl(daemon, scheme="http"), 200)
            self.configure(tls_server_config=SERVER)
            self.assertTrue(daemon.reload())
            self.assertEqual((self.curl(daemon), self.curl(daemon, scheme="http")), (200, 0))
            self.configure()
            self.assertTrue(daemon.reload())
            self.assertEqual((self.curl(daemon), self.curl(daemon, scheme="http")), (0, 200))
            self.assertIn("serving plain HTTP", daemon.log)

    def test_a_stalled_handshake_lets_the_loop_sleep(self):
        with self.daemon(tls_server_config=SERVER) as daemon:
            stalled = [socket.create_connection(daemon.address) for _ in range(2)]
            for connection, start in zip(stalled, (b"", b"\x16\x03\x01")):
                self.addCleanup(connection.close)
                connection.sendall(start)
            self.assertEqual(self.curl(daemon), 200)

            def sleeps():
                states = set()
                for _ in range(20):
                    states.add(Path(f"/proc/{daemon.pid}/stat").read_text().rpartition(") ")[2][0])
                    time.sleep(0.002)
                return states == {"S"}

            wait_until(sleeps, "the daemon to sleep")
            self.assertEqual(select.select(stalled, [], [], 0)[0], [], "they were dropped first")

    def test_settings_that_would_mislead_are_refused(self):
        for cause, settings in (
            (
                "does not implement cipher_suites",
                {**SERVER, "cipher_suites": ["TLS_AES_128_GCM_SHA256"]},
            ),
            ("cert_file", {"cert_fil": "server.crt"}),
            ("needs key_file", {"cert_file": "server.crt"}),
            ("not both", {**SERVER, "cert": "text"}),
            ("cannot read .*missing.key", {**SERVER, "key_file": "missing.key"}),
            ("TLS12 and later", {**SERVER, "min_version": "TLS11"}),
            ("below min_version", {**SERVER, "max_version": "TLS11"}),
            ("needs client_ca_file", {**MUTUAL, "client_ca_file": None}),
            ("does nothing without client_auth_type", {**MUTUAL, "client_auth_type": ""}),
            ("not a list of PEM certificates", {**MUTUAL, "client_ca_file": "server.key"}),
            ("client_allowed_sans needs", {**SERVER, "client_allowed_sans": ["a"]}),
        ):
            with self.subTest(cause):
                self.assert_refused(cause, tls_server_config=settings)

    @needs_tool("prometheus")
    def test_prometheus_scrapes_with_a_certificate_and_a_password(self):
        files = {"ca_file": "ca.crt", "cert_file": "client.crt", "key_file": "client.key"}
        job = {
            "scheme": "https",
            "tls_config": {key: str(self.files / name) for key, name in files.items()},
            "basic_auth": {"username": "prometheus", "password": PASSWORD},
        }
        with self.daemon(tls_server_config=MUTUAL, basic_auth_users={"prometheus": HASH}) as daemon:
            self.assertEqual(self.curl(daemon, client="client"), 401)
            self.assertEqual(
                self.curl(daemon, "-u", f"prometheus:{PASSWORD}", client="client"), 200
            )
            with Prometheus(daemon.target, interval="1s", job=job) as prometheus:
                self.assertEqual(prometheus.wait_for("pmcd_build_info")[0][1], 1)


class Passwords(WebConfigCase):
    def test_only_a_users_own_password_opens_any_route(self):
        wrong = [
            {},
            basic("ann", "other"),
            basic("ann", ""),
            basic("ann", PASSWORD + "\0"),
            basic("ann", "x" * 5000),
            basic("nobody", PASSWORD),
            {"Authorization": "Basic !"},
            {"Authorization": "Basic "},
            {"Authorization": "Bearer abc"},
        ]
        with self.daemon(basic_auth_users={"ann": HASH, "bob": HASH_OF_OTHER}) as daemon:
            for path in ("/metrics", "/", "/status.json", "/-/healthy"):
                for user, password in (("ann", PASSWORD), ("bob", "other")):
                    self.assertEqual(daemon.get(path, basic(user, password)).status, 200)
                for headers in wrong:
                    reply = daemon.get(path, headers)
                    self.assertEqual(reply.status, 401, headers)
                    self.assertIn("Basic realm=", reply.headers["WWW-Authenticate"])
            self.assertEqual(daemon.log.count("wrong user name or password"), 1)

    def test_a_reload_ends_a_remembered_password(self):
        with self.daemon(basic_auth_users={"ann": HASH, "bob": HASH}) as daemon:
            logins = [basic("ann", PASSWORD), basic("bob", PASSWORD), basic("ann", "other")]
            self.assertEqual([daemon.get("/", login).status for login in logins], [200, 200, 401])
            self.configure(basic_auth_users={"ann": HASH_OF_OTHER})
            self.assertTrue(daemon.reload())
            self.assertEqual([daemon.get("/", login).status for login in logins], [401, 401, 200])

    def test_right_passwords_overtake_a_queue_of_wrong_ones(self):
        with self.daemon(basic_auth_users={"known": SLOW_HASH, "new": SLOW_HASH}) as daemon:
            self.assertEqual(daemon.get("/metrics", basic("known", PASSWORD)).status, 200)
            self.assertEqual(daemon.get("/metrics", basic("known", "wrong")).status, 401)
            flood = [http.client.HTTPConnection(*daemon.address, timeout=60) for _ in range(160)]
            for number, connection in enumerate(flood):
                self.addCleanup(connection.close)
                connection.request("GET", "/metrics", headers=basic("known", number))
            for user in ("known", "new"):
                self.assertEqual(daemon.get("/metrics", basic(user, PASSWORD)).status, 200)
            ready = select.select([connection.sock for connection in flood], [], [], 0)[0]
            statuses = [each.getresponse().status for each in flood if each.sock in ready]
            self.assertLess(len(statuses), len(flood))
            self.assertEqual(set(statuses) - {401}, {429})

    def test_configured_headers_are_on_every_reply(self):
        headers = {"X-Frame-Options": "deny", "X-Content-Type-Options": "nosniff"}
        with self.daemon(http_server_config={"http2": False, "headers": headers}) as daemon:
            for path in ("/metrics", "/main.js", "/missing"):
                reply = daemon.get(path)
                for name, value in headers.items():
                    self.assertEqual(reply.headers.get_all(name), [value])

    def test_a_reload_changes_the_headers_of_a_repeated_reply(self):
        with self.daemon() as daemon:
            self.assertNotIn("X-Frame-Options", daemon.get("/-/ready").headers)
            self.configure(http_server_config={"headers": {"X-Frame-Options": "deny"}})
            self.assertTrue(daemon.reload())
            self.assertEqual(daemon.get("/-/ready").headers["X-Frame-Options"], "deny")

    def test_what_is_not_implemented_is_refused(self):
        self.assert_refused("does not implement rate_limit", rate_limit={"burst": 1})
        self.assert_refused("does not implement HTTP/2", http_server_config={"http2": True})
        self.assert_refused("basic_auth_users", basic_auth_user={"ann": HASH})
        self.assert_refused(
            "X-Frame-Options", http_server_config={"headers": {"x-frame-options": "deny"}}
        )
        self.assert_refused("not 31", basic_auth_users={"ann": HASH.replace("$04$", "$31$")})
        self.assertNotIn(
            PASSWORD, self.assert_refused("not a bcrypt hash", basic_auth_users={"ann": PASSWORD})
        )


if __name__ == "__main__":
    harness.main()
