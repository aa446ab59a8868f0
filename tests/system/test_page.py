#!/usr/bin/env python3
"""The page at /, in a real browser. With PMCD_SCREENSHOTS=DIR, pictures of it are kept there."""

import json
import os
import signal
import unittest
from pathlib import Path

import harness
from browser import Browser
from harness import BUILDDIR, Daemon, Workload, needs_perf, needs_tool, run, write
from stand_in import DIAGNOSES, RECORDINGS, SIMULATOR, StandIn, of_cgroups, random_cgroups, recorded, simulated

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


def services(count):
    """Service N uses N + 1 hundredths of a CPU, and its IPC falls as N rises."""
    return {
        f"/unit-{n}": {"cpu_clock_seconds": (n + 1) / 100, "cycles": 1e9, "instructions": 1e7 * (count - n)}
        for n in range(count)
    }


@needs_tool("chromium")
class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser().__enter__()
        cls.addClassCleanup(cls.browser.__exit__, None)
        cls.daemon = Daemon(CONFIG).__enter__()
        cls.addClassCleanup(cls.daemon.__exit__, None)

    def tearDown(self):
        self.browser.call("Page.navigate", url="about:blank")
        self.assertEqual(self.browser.problems, [])

    def show(self, host):
        """Opens the page on a stand-in, and waits for its first rates."""
        stand_in = StandIn(host, self.daemon).__enter__()
        self.addCleanup(stand_in.__exit__)
        self.browser.open(stand_in.url)
        self.wait_for_text(".scroll td.number", lambda text: text != "–")
        return stand_in

    def wait_for_frame(self, stand_in):
        """One scrape begins only when the one before it is drawn."""
        scrapes = stand_in.scrapes
        self.browser.wait(lambda: stand_in.scrapes >= scrapes + 2, "a frame")

    def click(self, selector):
        self.browser.evaluate(f"document.querySelector({selector!r}).click()")

    def search(self, text):
        self.browser.evaluate("search.focus(); search.select()")
        self.browser.call("Input.insertText", text=text)

    def rows(self, scope="cgroup"):
        """The cells of each row that is shown, by its name and their titles."""
        titles, *rows = self.browser.evaluate(
            f"[...document.querySelectorAll('#top-{scope} tr')].map(r => [...r.cells].map(c => c.textContent))"
        )
        return {cells[0]: dict(zip(titles, cells)) for cells in rows}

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
                self.assertIn("1 of 3 events cannot be counted", self.browser.texts(".hint")[0])
                self.assert_readable("host")
                elsewhere = [url for url in self.browser.requests if daemon.target not in url]
                self.assertEqual(elsewhere, [])

                workload.exit()
                self.browser.wait(lambda: self.browser.texts("td.verdict") == ["ended"] * 2, "the threads to end")
                self.assertEqual({row["page-faults /s"] for row in self.rows("thread").values()}, {"–"})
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

    @needs_perf
    def test_a_failed_reload_and_a_group_that_matches_nothing_are_shown(self):
        config = "groups: [{name: db, scope: process, match: [{comm: no-such}], events: [cs]}]"
        web = write(self.daemon.directory / "web.yml", "{}")
        with Daemon(config, f"--web.config.file={web}") as daemon:
            self.assertIn("warning: group db matches nothing", daemon.log)
            self.assertFalse(daemon.reload(f"groups:\n- '{MARKUP}': 1\n"))
            for scripts in (False, True):
                self.browser.open(f"http://{daemon.target}/", scripts)
                self.wait_for_text(".notice", lambda text: f'pmcd.yaml:2:3: unknown key "{MARKUP}"' in text)
                self.assertEqual(self.browser.texts("#events .state"), ["matches nothing"])
            self.wait_for_text(".notice", lambda text: "The group db matches nothing" in text)

            write(web, "basic_auth_users: {alice:secret}")
            self.assertFalse(daemon.reload(config))
            (notice,) = self.wait_for_text(".notice", lambda text: "web.yml:1:" in text)
            self.assertNotIn("secret", notice)
            write(web, "{}")
            self.assertTrue(daemon.reload())
            self.browser.wait(lambda: len(self.browser.texts(".notice")) == 1, "the notice to go")

    @unittest.skipUnless(SIMULATOR.exists(), "needs the programs of `make check`")
    def test_256_cpus_are_readable_and_an_uncounted_one_is_not_zero(self):
        self.show(simulated())
        self.wait_for_text("td.live", lambda text: text != "–")
        expected = [f"{n} {(n % 32 + 1) / 10:.2f}" for n in range(255)]
        self.assertEqual(self.browser.texts(".cell"), [*expected, "255 –"])
        self.assertEqual(self.browser.texts("#heat h3"), ["Socket 0", "Socket 1"])

        ipc = sum((n + 1) * (n % 32 + 1) / 10 for n in range(255)) / sum(range(256))
        self.assertEqual(self.browser.texts(".tile b")[0], f"{ipc:.2f}")
        self.assertEqual(self.browser.texts("td.live"), ["75.0%", "75.0%", "–"])
        self.assert_readable("256-cpus")

        self.click("[data-map=cycles]")
        self.assertRegex(self.browser.texts(".cell")[254], r"^254 [\d.]+[MG]$")
        self.assertEqual(self.browser.evaluate(OVERFLOWING), 0)

    def test_a_hybrid_cpu_of_the_lab_shows_the_rates_of_its_model(self):
        self.show(recorded(RECORDINGS / "alder"))
        self.wait_for_text("td.verdict", bool)
        job = self.rows()["/job"]
        self.assertEqual((job["IPC"], job["retiring"], job["Held back by"]), ("0.33", "40.0%", "back end"))
        self.assertEqual(self.browser.texts("#heat h3"), ["Socket 0, cpu_core", "Socket 0, cpu_atom"])
        self.assertEqual(self.browser.texts(".cell b"), ["0.33", "0.66"])

    def test_any_of_200_targets_can_be_found_sorted_and_opened(self):
        self.show(of_cgroups({**services(200), f"/{MARKUP}": {"cpu_clock_seconds": 6e-5}}))
        self.assertEqual(list(self.rows()), [f"/unit-{n}" for n in range(199, 189, -1)])
        self.click("[data-sort=cpu_use]")
        self.assertEqual(list(self.rows())[:2], [f"/{MARKUP}", "/unit-0"])
        self.assertRegex(self.rows()[f"/{MARKUP}"]["CPU"], r"^(<0\.1|0\.\d)%$")
        self.click("[data-sort=ipc]")
        self.assertEqual(list(self.rows())[0], "/unit-0")
        self.click(".more")
        self.click(".more")
        self.assertEqual(list(self.rows())[199:], ["/unit-199", f"/{MARKUP}"])

        for text, name, ipc in (("UNIT-57", "/unit-57", "1.43"), ("<b>", f"/{MARKUP}", "–")):
            self.search(text)
            self.assertEqual(list(self.rows()), [name])
            self.click("td.name a")
            self.wait_for_text("#target h2", lambda title: title == name)
            self.assertIn(f"IPC {ipc} {ipc}", self.browser.texts("#target tr"))
            self.assertTrue(self.browser.evaluate("details.checkVisibility()"))
        self.click("#close")
        self.assertFalse(self.browser.evaluate("details.checkVisibility()"))

    def test_scroll_focus_and_selection_outlast_a_new_order(self):
        cgroups = services(30)
        stand_in = self.show(of_cgroups(cgroups))
        self.browser.resize(390)
        kept = "[document.querySelector('.scroll').scrollLeft, document.activeElement.textContent, `${getSelection()}`]"
        self.browser.evaluate(
            """document.querySelectorAll("td.name a")[5].focus();
            getSelection().selectAllChildren(document.querySelector("td.name bdi"));
            document.querySelector(".scroll").scrollLeft = 120;"""
        )
        self.assertEqual(self.browser.evaluate(kept), [120, "/unit-24", "/unit-29"])
        turned = of_cgroups(dict(zip(reversed(cgroups), cgroups.values())))
        turned.levels["process_start_time_seconds"] += 1
        stand_in.host = turned
        self.browser.wait(lambda: self.rows()["/unit-29"]["IPC"] == "0.30", "new figures")
        self.assertEqual(self.browser.evaluate(kept), [120, "/unit-24", "/unit-29"])
        self.browser.evaluate("getSelection().removeAllRanges()")
        self.browser.wait(lambda: list(self.rows())[0] == "/unit-0", "the new order")
        self.assertEqual(self.browser.evaluate(kept), [120, "/unit-24", ""])

    def test_no_event_and_no_target_is_left_out(self):
        host = of_cgroups({"/a": {f"e{n}": 1 for n in range(9)}, "/b": {"e0": 2, "e8": 2}, "/c": {"other": 99}})
        host.rates.update({f'pmcd_cpu_e{n}_total{{cpu="0"}}': 1 for n in range(13)})
        self.show(host)
        self.assertEqual([text.split()[0] for text in self.browser.texts(".tile")], [f"e{n}" for n in range(13)])
        for column, order in (("e8", ["/b", "/a", "/c"]), ("other", ["/c", "/a", "/b"])):
            self.click(f"#top-cgroup [data-sort={column}]")
            self.assertEqual(list(self.rows()), order)
        self.assertEqual(self.browser.texts("#top-cgroup .count")[0][:6], "3 of 3")

    def test_the_age_is_in_view_while_the_daemon_stands_still(self):
        self.browser.open(f"http://{self.daemon.target}/")
        self.browser.resize(390, 200)
        self.wait_for_text("#age", lambda text: text.endswith(" s old"))
        self.daemon.process.send_signal(signal.SIGSTOP)
        try:
            self.browser.evaluate("scrollTo(0, 9999)")
            self.browser.wait_for("document.body.classList.contains('stale') && parseInt(age.textContent) >= 3")
            self.assertTrue(self.browser.evaluate(
                "{ const { x, y } = age.getBoundingClientRect(); scrollY > 100 && document.elementFromPoint(x + 9, y + 9) == age }"
            ))
        finally:
            self.daemon.process.send_signal(signal.SIGCONT)
        self.browser.wait_for("!document.body.classList.contains('stale')")

    def test_no_rate_spans_a_restart_during_a_pause(self):
        stand_in = self.show(of_cgroups(services(1)))
        self.click("#pause")
        restarted = of_cgroups(services(1))
        restarted.levels = {series: 1e13 for series in [*restarted.levels, *restarted.rates]}
        stand_in.host = restarted
        self.click("#pause")
        self.wait_for_frame(stand_in)
        self.wait_for_frame(stand_in)
        self.click("td.name a")
        (line,) = self.wait_for_text("#target tr", lambda text: text.startswith("IPC"))
        self.assertEqual(line.split()[-1], "0.010")

    def test_without_a_pmu_it_leads_with_cpu_use_and_wait(self):
        cgroups = {"/a": (3, 1), "/a/inside": (1, 1), "/b": (3, 3)}
        host = of_cgroups({path: {"cs": 9, "cpu_clock_seconds": ran, "runqueue_wait_seconds": waited} for path, (ran, waited) in cgroups.items()})
        host.rates['pmcd_cpu_cs_total{cpu="0"}'] = 1
        self.show(host)
        tiles = self.browser.texts(".tile")
        self.assertRegex(tiles[0], r"^CPU over 2 cgroups [\d.]+%$")
        self.assertEqual(tiles[1], "wait over 2 cgroups 40.0%")
        self.assertEqual(self.browser.texts("#top-cgroup th.number"), ["CPU", "wait", "cs /s", "runqueue_wait time"])

    def test_each_service_has_its_diagnosis_and_a_stacked_bar(self):
        self.show(of_cgroups({path: rates for path, (rates, _) in DIAGNOSES.items()}))
        self.click(".more")
        verdicts = {path: row["Held back by"] for path, row in self.rows().items()}
        self.assertEqual(verdicts, {path: verdict for path, (_, verdict) in DIAGNOSES.items()})
        widths = self.browser.evaluate(
            "[...document.querySelectorAll('[data-key*=pointers] rect')].map(r => Math.round(100 * r.width.baseVal.value))"
        )
        self.assertEqual(widths, [20, 5, 16, 59])
        self.click("[data-key*=pointers] a")
        self.wait_for_text("#target", lambda text: "Not counted: throttling, waiting for a CPU." in text)
        self.assert_readable("diagnoses")

    @unittest.skipUnless((BUILDDIR / "pmcd-top").exists(), "pmcd was built without top")
    def test_top_gives_the_same_diagnoses(self):
        stand_in = self.show(of_cgroups(random_cgroups(100)))
        self.click(".more")
        verdicts = {path: row["Held back by"] for path, row in self.rows().items()}
        lines = run("top", "-n", "1", "-I", "100ms", stand_in.url).stdout.splitlines()
        start = next(line.index("held back by") for line in lines if line.startswith("name"))
        self.assertEqual({line.split()[0]: line[start:] for line in lines if line.startswith("/")}, verdicts)
        self.assertGreaterEqual(len(set(verdicts.values())), 7)


if __name__ == "__main__":
    harness.main()
