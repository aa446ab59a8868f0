// Polls the daemon while the page is in view, and handles what the user does.

import { byId, holdsSelection } from "./dom.js";
import { Table, eventCoverage } from "./model.js";
import { drawHeatMap, drawHost, drawTiles } from "./overview.js";
import { Scrape } from "./scrape.js";
import { drawEvents, drawSentences, hintsOf, noticesOf } from "./status.js";
import { drawDetails, drawRankings, showMore, sortBy } from "./targets.js";

const PERIOD_MS = 1000;
const LONGEST_PERIOD_MS = 10000;
const TIMEOUT_MS = 15000;
// Watching must stay cheap for the daemon, so a large exposition is polled less often.
const BYTES_PER_MS = 4000;

let tables; // of figures, from the daemon
let frame; // the last two scrapes, and the status
let scopes = []; // a Table for each scope that has targets
let mappedId;
let period = PERIOD_MS;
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
  period = Math.min(Math.max(text.length / BYTES_PER_MS, PERIOD_MS), LONGEST_PERIOD_MS);
  return new Scrape(text, arrived / 1000);
}

function drawAge() {
  const age = frame && performance.now() - 1000 * frame.now.seconds;
  const words = [paused && "paused", frame && `${Math.floor(age / 1000)} s old`];
  byId("age").textContent = words.filter(Boolean).join(", ");
  document.body.classList.toggle("paused", paused);
  document.body.classList.toggle("stale", !paused && age > 2 * period + PERIOD_MS);
}

function draw() {
  if (!frame) return;
  const cpus = scopes.find(({ view }) => view.scope === "cpu");
  const mapped = cpus?.column(mappedId) ?? cpus?.columns[0];
  drawTiles(scopes, mapped);
  drawHeatMap(cpus, mapped, frame.now);
  drawRankings(scopes, byId("search").value.trim());
  drawDetails(scopes, tables);
}

function show(now, status) {
  frame = { tables, status, now, before: now.continues(frame?.now) ? frame.now : undefined };
  scopes = tables.views
    .map((view) => new Table(view, frame, scopes.find((table) => table.view === view)))
    .filter(({ rows }) => rows.size);
  drawHost(now);
  drawSentences("notices", "notice", noticesOf(frame));
  drawSentences("hints", "hint", hintsOf(frame, scopes));
  drawEvents(status, eventCoverage(frame));
  draw();
  drawAge();
}

async function refresh() {
  let now, status;
  try {
    tables ??= await (await get("figures.json")).json();
    now = await scrape();
    status = await (await get("status.json")).json();
  } catch (error) {
    drawSentences("notices", "notice", [`pmcd does not answer (${error.message}). These figures are old.`]);
    return;
  }
  if (!paused) show(now, status);
}

async function poll() {
  try {
    if (!paused && !document.hidden) await refresh();
  } finally {
    setTimeout(poll, frame?.before ? period : period / 2);
  }
}

function closeDetails() {
  history.replaceState(null, "", location.pathname + location.search);
  draw();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  const { scope, sort, more, map } = button?.dataset ?? {};
  // A drag that selects a name ends in a click.
  if (event.detail && holdsSelection(event.target.closest("td.name a"))) event.preventDefault();
  if (sort) sortBy(scope, sort, button.parentElement.hasAttribute("aria-sort"));
  if (more) showMore(more);
  mappedId = map ?? mappedId;
  if (sort || more || map) draw();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeDetails();
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
addEventListener("hashchange", () => {
  draw();
  if (!byId("details").hidden) byId("close").focus();
});
byId("close").addEventListener("click", closeDetails);
byId("search").addEventListener("input", closeDetails);
byId("measure").addEventListener("change", ({ target }) => {
  mappedId = target.value;
  draw();
});
byId("pause").addEventListener("click", ({ target }) => {
  paused = !paused;
  target.textContent = paused ? "Resume" : "Pause";
  drawAge();
});
document.body.classList.add("scripted");
setInterval(drawAge, PERIOD_MS / 4);
poll();
