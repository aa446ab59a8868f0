// What the daemon counts, and what it does not.

import { byId, html, update } from "./dom.js";
import { formatPercent } from "./parts.js";

// Neither is a fault that someone must mend now.
const QUIET_REASONS = { no_pmu: "this machine has no PMU for them", paused: "the PMU is lent out" };

function missingEvents(status, holds, ending) {
  const events = status.groups.flatMap(({ rows }) => rows).filter(({ kind }) => kind === "event");
  const missing = events.filter(({ available, reason }) => !available && holds(reason));
  return missing.length && `${missing.length} of ${events.length} events cannot be counted${ending}`;
}

export function noticesOf({ status, now }) {
  return [
    status.reload_error && `The last reload failed, so the config before it is still in force: ${status.reload_error}`,
    now.values("pmcd_targets_dropped").some((count) => count > 0)
      && "Some targets are not counted. Raise max_targets or max_series, or select fewer.",
    ...status.groups.filter((group) => group.matches_nothing)
      .map(({ name }) => `The group ${name} matches nothing, so it counts nothing.`),
    missingEvents(status, (reason) => !QUIET_REASONS[reason], ". The table of events says what to do."),
  ];
}

export function hintsOf({ status, tables }, scopes) {
  return [
    !scopes.some(({ view }) => view.isWork) && tables.noWork,
    ...Object.entries(QUIET_REASONS).map(([quiet, why]) => missingEvents(status, (reason) => reason === quiet, `: ${why}.`)),
  ];
}

export function drawSentences(id, kind, sentences) {
  update(byId(id), sentences.filter(Boolean).map((sentence) => html("p", { class: kind }, sentence)));
}

function stateOf(group, { available, reason }) {
  if (!available) return html("span", { class: "state off" }, reason);
  return group.matches_nothing ? html("span", { class: "state off" }, "matches nothing") : html("span", { class: "state on" }, "counting");
}

// The same table as the daemon writes for a browser without scripts.
export function drawEvents(status, coverageOf) {
  const line = (group, row) => html("tr", {},
    html("td", { class: "name", title: row.help }, row.name),
    html("td", {}, stateOf(group, row)),
    html("td", { class: "number live" }, formatPercent(row.available || row.reason === "starved" ? coverageOf(group, row) : NaN)),
    html("td", {}, html("code", {}, row.route ?? "formula"), html("p", {}, row.detail)));
  const body = (group) => html("tbody", {},
    html("tr", {}, html("th", { colspan: 4 },
      group.name, html("small", {}, `${group.scope} scope`), html("small", {}, group.note))),
    ...group.rows.map((row) => line(group, row)));
  update(byId("events"), [byId("events").tHead.cloneNode(true), ...status.groups.map(body)]);
}
