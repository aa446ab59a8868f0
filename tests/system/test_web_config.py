#!/usr/bin/env python3
"""TLS, client certificates and passwords, with curl and a real Prometheus."""

import base64
import http.client
import json
import os
import select
import signal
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
RSA_128 = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"
ECDSA_256 = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"
ECDSA_CHACHA = "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"
ECDSA_CBC = "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA"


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
        cls.certify("expired", "ca", "subjectAltName=IP:127.0.0.1", days=0)
        names = "subjectAltName=DNS:scraper.test,IP:192.0.2.1,URI:spiffe://test/scraper"
        cls.certify("client", "ca", f"{names}\nextendedKeyUsage=clientAuth")
        cls.certify("stranger", "other-ca", names)
        cls.certify("lapsed", "ca", names, days=0)
        lapsed_at = int(time.time()) + 2
        cls.certify("rsa", "ca", "subjectAltName=IP:127.0.0.1", key="genrsa -out rsa.key 2048")
        wait_until(lambda: time.time() > lapsed_at, "the certificates of 0 days to expire")

    @classmethod
    def certify(cls, name, issuer, extensions, days=2, key=None):
        write(cls.files / "extensions", extensions)
        signer = (
            f"-CA {issuer}.crt -CAkey {issuer}.key -CAcreateserial"
            if issuer
            else f"-signkey {name}.key"
        )
        for command in (
            key or f"ecparam -name prime256v1 -genkey -noout -out {name}.key",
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

    def suites_of_tls_1_2(self, daemon):
        """Those that a client can get, by OpenSSL's names."""
        ciphers = ("AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305", "AES128-SHA")
        names = [f"ECDHE-{key}-{cipher}" for key in ("ECDSA", "RSA") for cipher in ciphers]
        return {name for name in names if self.handshake(daemon, name)}

    def handshake(self, daemon, suites, curve=None):
        """The suite that is agreed on under TLS 1.2, or None."""
        context = ssl.create_default_context(cafile=self.files / "ca.crt")
        context.verify_flags = ssl.VERIFY_DEFAULT
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(suites)
        if curve:
            context.set_ecdh_curve(curve)
        try:
            with socket.create_connection(daemon.address, timeout=60) as plain:
                with context.wrap_socket(plain, server_hostname="127.0.0.1") as secure:
                    return secure.cipher()[0]
        except (ssl.SSLError, ConnectionError):
            return None

    def test_only_the_listed_cipher_suites_are_spoken(self):
        listed = {"cipher_suites": [RSA_128, ECDSA_256, ECDSA_CHACHA, ECDSA_CBC]}
        rsa = {"cert_file": "rsa.crt", "key_file": "rsa.key"}
        with self.daemon() as daemon:
            for settings, expected in (
                (
                    {**SERVER, **listed},
                    {"ECDHE-ECDSA-AES256-GCM-SHA384", "ECDHE-ECDSA-CHACHA20-POLY1305"},
                ),
                ({**rsa, **listed}, {"ECDHE-RSA-AES128-GCM-SHA256"}),
                ({**SERVER, "cipher_suites": [ECDSA_CBC, "TLS_AES_128_GCM_SHA256"]}, set()),
            ):
                self.configure(tls_server_config=settings)
                self.assertTrue(daemon.reload())
                self.assertEqual(self.suites_of_tls_1_2(daemon), expected)
                self.assertEqual(self.curl(daemon, "--tlsv1.3"), 200)

    def test_only_the_listed_curves_are_used(self):
        rsa = {"cert_file": "rsa.crt", "key_file": "rsa.key"}
        listed = {"curve_preferences": ["CurveP521", "CurveP384", "CurveP521"]}
        with self.daemon(tls_server_config={**rsa, **listed}) as daemon:
            curves = ("prime256v1", "secp384r1", "secp521r1")
            usable = {curve for curve in curves if self.handshake(daemon, "ECDHE", curve)}
            self.assertEqual(usable, {"secp384r1", "secp521r1"})
            self.assertEqual(self.curl(daemon, "--tlsv1.3", "--curves", "X25519"), 0)

            # The curve of the certificate's own key need not be in the list.
            self.configure(tls_server_config={**SERVER, "curve_preferences": ["X25519"]})
            self.assertTrue(daemon.reload())
            for version in ("1.2", "1.3"):
                self.assertEqual(self.curl(daemon, "--tls-max", version), 200)

    def test_the_server_chooses_the_suite_unless_it_is_told_not_to(self):
        small, large = "ECDHE-ECDSA-AES128-GCM-SHA256", "ECDHE-ECDSA-AES256-GCM-SHA384"
        with self.daemon() as daemon:
            for prefers, expected in ((True, large), (False, small)):
                self.configure(tls_server_config={**SERVER, "prefer_server_cipher_suites": prefers})
                self.assertTrue(daemon.reload())
                self.assertEqual(self.handshake(daemon, f"{small}:{large}"), expected)

    @needs_tool("promtool")
    def test_files_are_judged_as_promtool_judges_them(self):
        tls = [
            {"cipher_suites": [RSA_128, ECDSA_CHACHA, ECDSA_CBC, "TLS_AES_128_GCM_SHA256"]},
            {"cipher_suites": [ECDSA_CBC]},
            {"cipher_suites": []},
            {"cipher_suites": ["TLS_RSA_WITH_RC4_128_SHA"]},
            {"cipher_suites": [RSA_128.lower()]},
            {"cipher_suites": RSA_128},
            {"curve_preferences": ["X25519", "CurveP521", "X25519"]},
            {"curve_preferences": ["P256"]},
            {"curve_preferences": "X25519"},
            {"prefer_server_cipher_suites": False},
            {"prefer_server_cipher_suites": "perhaps"},
            {"min_version": "TLS11"},
            {"min_version": "tls12"},
            {"client_auth_type": ""},
            {"client_auth_type": "Always"},
        ]
        headers = [
            {"X-Frame-Options": "sameorigin", "X-XSS-Protection": "1; mode=block"},
            {"X-Frame-Options": "SAMEORIGIN"},
            {"X-Frame-Options": ""},
            {"X-Content-Type-Options": "yes"},
            {"Server": "mine"},
        ]
        documents = [{"tls_server_config": {**SERVER, **keys}} for keys in tls]
        documents += [{"http_server_config": {"headers": each}} for each in headers]
        paths = [write(self.files / f"{n}.yml", json.dumps(each)) for n, each in enumerate(documents)]
        theirs = subprocess.run(["promtool", "check", "web-config", *paths], capture_output=True, text=True)
        config = write(self.files / "pmcd.yaml", CONFIG)
        for path, document in zip(paths, documents):
            with self.subTest(document):
                taken = f"{path} SUCCESS" in theirs.stdout + theirs.stderr
                run("check", "-c", config, f"--web.config.file={path}", status=0 if taken else 2)

    def test_what_other_exporters_take_is_served_as_strictly_or_more(self):
        settings = {
            **SERVER,
            "cert": "the file comes first",
            "min_version": "TLS10",
            "client_auth_type": "RequireClientCert",
            "client_allowed_sans": ["scraper.test"],
        }
        with self.daemon(tls_server_config=settings, http_server_config={"http2": True}) as daemon:
            statuses = [self.curl(daemon, client=name) for name in ("stranger", "server", None)]
            self.assertEqual(statuses, [200, 0, 0])
            old = ("--tlsv1.0", "--tls-max", "1.1", "--ciphers", "ALL:@SECLEVEL=0")
            self.assertEqual(self.curl(daemon, *old, client="client"), 0)

    def test_a_new_front_has_the_certificate_and_the_users_that_are_in_force(self):
        sections = {"tls_server_config": SERVER, "basic_auth_users": {"ann": HASH}}
        flag = f"--web.config.file={self.configure(**sections)}"
        with Daemon(CONFIG, flag, loses_fronts=True) as daemon:
            sections["tls_server_config"] = self.install("renewed.crt", "renewed.key")
            self.configure(**sections)
            self.assertTrue(daemon.reload())
            self.install("expired.crt", "expired.key")
            self.assertFalse(daemon.reload())
            os.kill(daemon.front, signal.SIGKILL)
            daemon.wait_log("starting another")
            self.assertEqual(self.served_name(daemon), "renewed")
            self.assertEqual(self.curl(daemon), 401)
            self.assertEqual(self.curl(daemon, "-u", f"ann:{PASSWORD}"), 200)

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

            front = daemon.front

            def sleeps():
                states = set()
                for _ in range(20):
                    states.add(Path(f"/proc/{front}/stat").read_text().rpartition(") ")[2][0])
                    time.sleep(0.002)
                return states == {"S"}

            wait_until(sleeps, "the daemon to sleep")
            self.assertEqual(select.select(stalled, [], [], 0)[0], [], "they were dropped first")

    def test_settings_that_would_mislead_are_refused(self):
        for cause, settings in (
            ("cipher suite .*RC4", {**SERVER, "cipher_suites": ["TLS_RSA_WITH_RC4_128_SHA"]}),
            ("curve .*P-256", {**SERVER, "curve_preferences": ["P-256"]}),
            ("true or false", {**SERVER, "prefer_server_cipher_suites": "maybe"}),
            ('as "TLS13"', {**SERVER, "min_version": "tls13"}),
            ('as "min_version"', {**SERVER, "Min_Version": "TLS13"}),
            (
                "no TLS_ECDHE_ECDSA suite",
                {**SERVER, "max_version": "TLS12", "cipher_suites": [RSA_128]},
            ),
            ("cert_file", {"cert_fil": "server.crt"}),
            ("needs key_file", {"cert_file": "server.crt"}),
            ("cannot read .*missing.key", {**SERVER, "key_file": "missing.key"}),
            ("TLS12 and later", {**SERVER, "min_version": "TLS10", "max_version": "TLS11"}),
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

    def test_requests_past_the_rate_limit_get_429(self):
        with self.daemon(rate_limit={"interval": "1h", "burst": 3}) as daemon:
            statuses = [daemon.get(path).status for path in ("/metrics", "/", "/none", "/-/ready")]
            self.assertEqual(statuses, [200, 200, 404, 429])
            self.configure(rate_limit={"interval": "50ms", "burst": 1})
            self.assertTrue(daemon.reload())
            for _ in range(3):
                daemon.wait(lambda: daemon.get("/-/ready").status == 200, "the next token")

    def test_what_other_exporters_refuse_is_refused(self):
        for name, value, cause in (
            ("X-Frame-Options", "allow", "deny"),
            ("X-Frame-Options", "DENY", 'as "deny"'),
            ("X-Content-Type-Options", "sniff", "nosniff"),
        ):
            self.assert_refused(cause, http_server_config={"headers": {name: value}})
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
