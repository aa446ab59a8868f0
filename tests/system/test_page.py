#!/usr/bin/env python3
"""The page at /, in a real browser. With PMCD_SCREENSHOTS=DIR, pictures of it are kept there."""

import http.server
import json
import os
import threading
import time
import unittest
from pathlib import Path

import harness
from browser import Browser
from harness import Daemon, Workload, needs_perf, needs_tool

MARKUP = '<b>"&amp;\\</b>'
CONFIG = f"""
    groups:
      - name: kernel
        events: [page-faults, {{event: no_such_pmu/event=1/, as: missing, help: '{MARKUP}'}}]
        metrics: {{fault_rate: page_faults / seconds}}
"""

# Every run of text, with the WCAG contrast of its colour against what lies behind it.
LOW_CONTRAST = """(() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
    .map((c) => (c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4))
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (e) => getComputedStyle(e).backgroundColor.startsWith("rgba")
    ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
  return [...document.body.querySelectorAll("*")]
    .filter((e) => e.checkVisibility() && e.firstChild?.data?.trim())
    .filter((e) => Math.abs(Math.log(light(getComputedStyle(e).color) / light(behind(e)))) < Math.log(4.5))
    .map((e) => e.parentElement.className + " " + e.outerHTML);
})()"""
OVERFLOWING = """[document.documentElement, ...document.querySelectorAll(".cell, .tile")]
  .filter((e) => e.scrollWidth > e.clientWidth).length"""


def large_host_status():
    def group(scope):
        common = {"help": "", "available": True, "reason": "", "detail": ""}
        event = {**common, "kind": "event", "unit": "", "route": "fixed on cpu 0x3c", "parts": [0]}
        rows = [{**event, "name": stem, "stem": stem} for stem in ("cycles", "instructions")]
        rows.append({**common, "kind": "formula", "name": "ipc"})
        rows = [{**row, "family": f"pmcd_{scope}_{row['name']}"} for row in rows]
        return {"name": scope, "scope": scope, "note": "", "rows": rows}

    return json.dumps({"groups": [group("cpu"), group("cgroup")]})


def large_host_metrics(seconds):
    """256 CPUs, of which the last is not counted. CPU N has an IPC of (N % 32 + 1) / 10."""
    lines = [f'pmcd_cpu_info{{cpu="{n}",socket="{n // 128}",pmu="cpu"}} 1' for n in range(256)]
    paths = [f"/system.slice/unit-{n}.service" for n in range(39)] + [f"/{MARKUP}"]
    for scope, names in (("cpu", range(255)), ("cgroup", paths)):
        for n, name in enumerate(names):
            label, cycles = f"{scope}={json.dumps(str(name))}", seconds * (n + 1) * 1e7
            part = f'{label},group="{scope}",part="0"'
            lines += [
                f"pmcd_{scope}_cycles_total{{{label}}} {cycles}",
                f"pmcd_{scope}_instructions_total{{{label}}} {cycles * (n % 32 + 1) / 10}",
                f"pmcd_{scope}_enabled_seconds_total{{{part}}} {seconds}",
                f"pmcd_{scope}_running_seconds_total{{{part}}} {seconds * 0.75}",
            ]
    return "\n".join(lines) + "\n"


def serve_large_host(daemon):
    """A loopback server with the daemon's own page and made-up figures."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            _, headers, body = daemon.get(self.path)
            if self.path == "/metrics":
                body = large_host_metrics(time.monotonic()).encode()
            elif self.path == "/status.json":
                body = large_host_status().encode()
            self.send_response(200)
            for name in {"Content-Type", "Content-Security-Policy"} & set(headers):
                self.send_header(name, headers[name])
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


@needs_tool("chromium")
class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser().__enter__()
        cls.addClassCleanup(cls.browser.__exit__, None)

    def tearDown(self):
        self.assertEqual(self.browser.problems, [])

    def assert_readable(self, name):
        for scheme, width in (("light", 1280), ("dark", 1280), ("light", 900), ("dark", 400)):
            self.browser.prefer(scheme)
            self.browser.resize(width)
            if directory := os.environ.get("PMCD_SCREENSHOTS"):
                self.browser.screenshot(Path(directory, f"{name}-{scheme}-{width}.png"))
            self.assertEqual(self.browser.evaluate(LOW_CONTRAST), [], scheme)
            self.assertEqual(self.browser.evaluate(OVERFLOWING), 0, width)

    def wait_for_text(self, selector, holds):
        return self.browser.wait(
            lambda: [t for t in self.browser.texts(selector) if holds(t)], selector
        )

    @needs_perf
    def test_live_rates_and_thread_names_are_shown_as_text(self):
        with Workload("busy") as workload:
            tid = workload.thread(MARKUP)
            threads = f"  - {{name: app, scope: thread, match: [{{pid: {workload.pid}}}], events: [page-faults]}}"
            with Daemon(f"{CONFIG}    {threads}") as daemon:
                self.browser.open(f"http://{daemon.target}/")

                def ranked_first():
                    workload.faults(100, tid)
                    return self.browser.texts("#top-thread tbody tr:first-child bdi") == [MARKUP]

                self.browser.wait(ranked_first, "the busy thread to lead")
                self.wait_for_text(".tile", lambda text: "page-faults" in text and "–" not in text)
                self.wait_for_text("#events tr", lambda text: "counting 100% software" in text)
                self.assertEqual(self.browser.texts("#rankings b, #events b"), [])
                self.assertEqual(
                    len(self.browser.texts(".cell")), len(daemon.scrape().select("pmcd_cpu_info"))
                )
                self.assertIn("1 of 3 events cannot be counted", self.browser.texts(".notice")[0])
                self.assert_readable("host")
                elsewhere = [url for url in self.browser.requests if daemon.target not in url]
                self.assertEqual(elsewhere, [])
        self.wait_for_text(".notice", lambda text: "does not answer" in text)

    def test_without_scripts_it_says_the_same_of_each_event(self):
        cells = "#events tbody :is(th, td:not(.live))"
        with Daemon(CONFIG) as daemon:
            policy = daemon.get("/").headers["Content-Security-Policy"]
            self.assertIn("default-src 'none'", policy)
            self.assertNotIn("unsafe", policy)
            missing = json.loads(daemon.get("/status.json").body)["groups"][0]["rows"][1]

            self.browser.open(f"http://{daemon.target}/", scripts=False)
            plain = self.browser.texts(cells)
            self.assertEqual(plain[4:7], ["missing", missing["reason"], missing["detail"]])
            self.assertEqual(
                self.browser.evaluate("events.rows[3].cells[0].title"), missing["help"]
            )
            self.assertIn(MARKUP, missing["help"])
            self.assertIn("need JavaScript", self.browser.texts("noscript")[0])
            self.assert_readable("no-scripts")

            self.browser.open(f"http://{daemon.target}/")
            self.wait_for_text("td.live", bool)
            self.assertEqual(self.browser.texts(cells), plain)

    def test_256_cpus_are_readable_and_an_uncounted_one_is_not_zero(self):
        with Daemon(CONFIG) as daemon, serve_large_host(daemon) as server:
            try:
                self.browser.open(f"http://127.0.0.1:{server.server_port}/")
                self.wait_for_text(".cell", lambda text: text == "0 0.10")
                expected = [f"{n} {(n % 32 + 1) / 10:.2f}" for n in range(255)]
                self.assertEqual(self.browser.texts(".cell"), [*expected, "255 –"])
                self.assertEqual(self.browser.texts("#heat h3"), ["Socket 0", "Socket 1"])

                ipc = sum((n + 1) * (n % 32 + 1) / 10 for n in range(255)) / sum(range(256))
                self.assertEqual(self.browser.texts(".tile b")[0], f"{ipc:.2f}")
                self.assertEqual(self.browser.texts("td.live"), ["75%", "75%", "–"] * 2)
                leaders = self.browser.texts("#top-cgroup td.name")
                self.assertEqual((len(leaders), leaders[0]), (10, f"/{MARKUP}"))
                self.assert_readable("256-cpus")

                for measure in ("pmcd_cgroup_ipc", "pmcd_cpu_cycles"):
                    self.browser.evaluate(
                        f"document.querySelector('[data-measure={measure}]').click()"
                    )
                self.assertEqual(
                    self.browser.texts("#top-cgroup td.name")[0], "/system.slice/unit-31.service"
                )
                self.assertRegex(self.browser.texts(".cell")[254], r"^254 [\d.]+[MG]$")
                self.assertEqual(self.browser.evaluate(OVERFLOWING), 0)
                self.browser.call("Page.navigate", url="about:blank")
            finally:
                server.shutdown()


if __name__ == "__main__":
    harness.main()
