// Polls the daemon while the page is in view.

import { History, coverage, measures, parseExposition } from "./model.js";
import { byId, drawEvents, drawHeatMap, drawHost, drawNotices, drawRankings, drawTiles } from "./view.js";

const PERIOD_MS = 1000;
const TIMEOUT_MS = 30000;
// A large exposition is polled less often, so that watching stays cheap.
const REST_PER_WORK = 10;

const history = new History();
const choices = {}; // for each scope, the measure that was picked
let status, before, now;
let paused = false;

async function get(path) {
  // A relative address would keep a user name from the page's own, which fetch() refuses.
  const url = new URL(path, location.origin + location.pathname);
  const response = await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response;
}

// The network's own timing is used, as a busy page would see the reply late and skew the rates.
async function scrape() {
  performance.clearResourceTimings();
  const response = await get("metrics");
  const seen = performance.now();
  const text = await response.text();
  const arrived = performance.getEntriesByName(response.url).at(-1)?.responseStart || seen;
  return { seconds: arrived / 1000, metrics: parseExposition(text) };
}

function notices() {
  const values = (name) => [...(now.metrics.get(name)?.values() ?? [])];
  const events = status.groups.flatMap(({ rows }) => rows).filter(({ kind }) => kind === "event");
  const missing = events.filter(({ available }) => !available);
  return [
    values("pmcd_config_last_reload_successful").includes(0)
      && "The last reload failed, so the config before it is still in force. The log says why.",
    values("pmcd_targets_dropped").some((count) => count > 0)
      && "Some targets are not counted. Raise max_targets or max_series, or select fewer.",
    missing.length > 0
      && `${missing.length} of ${events.length} events cannot be counted`
        + (missing.every(({ reason }) => reason === "no_pmu") ? ": this machine has no PMU for them" : "")
        + ". The table of events says what to do.",
  ].filter(Boolean);
}

function draw() {
  const focused = document.activeElement?.dataset.measure;
  const all = measures(status, before, now);
  const perCpu = all.filter(({ scope }) => scope === "cpu");
  const mapped = perCpu.find(({ id }) => id === choices.cpu) ?? perCpu[0];
  drawHost(now);
  drawTiles(all, mapped, history);
  drawHeatMap(all, mapped, now, history);
  drawRankings(all, choices, history);
  drawEvents(status, coverage(status, before, now));
  if (focused) document.querySelector(`[data-measure="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

async function update() {
  try {
    const [latest, answer] = await Promise.all([scrape(), get("status.json")]);
    [status, before, now] = [await answer.json(), now, latest];
  } catch (error) {
    document.body.classList.add("stale");
    drawNotices([`pmcd does not answer (${error.message}). These figures are old.`]);
    return;
  }
  document.body.classList.remove("stale");
  history.nextFrame();
  drawNotices(notices());
  draw();
}

async function poll() {
  const start = performance.now();
  if (!paused && !document.hidden) await update();
  const work = performance.now() - start;
  setTimeout(poll, before ? Math.min(Math.max(PERIOD_MS, REST_PER_WORK * work), TIMEOUT_MS) : PERIOD_MS / 2);
}

function choose(scope, id) {
  choices[scope] = id;
  draw();
}

// A frame may replace a button between the press and the release, which would lose a click.
for (const type of ["pointerdown", "click"]) {
  document.addEventListener(type, ({ target }) => {
    const picked = target.closest("[data-measure]")?.dataset;
    if (picked) choose(picked.scope, picked.measure);
  });
}
byId("measure").addEventListener("change", ({ target }) => choose("cpu", target.value));
byId("pause").addEventListener("click", ({ target }) => {
  paused = !paused;
  target.textContent = paused ? "Resume" : "Pause";
});
byId("pause").hidden = false;
document.body.classList.add("scripted");
poll();
