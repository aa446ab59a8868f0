// Draws the page. Whatever comes from the daemon enters the document as text.

import { labelSets, parseLabels } from "./model.js";

const HEAT_LEVELS = 8;
const MOST_ROOMY_CELLS = 32;
const MOST_TILES = 12;
const MOST_RANKED = 10;
const MOST_COLUMNS = 8;
const RANKED_SCOPES = { cgroup: "cgroups", process: "processes", pool: "thread pools", thread: "threads" };
const HOST_SCOPES = ["cpu", "system", "uncore"];

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Leaves a part alone while its source is the same, so that text can be selected and lists opened.
const drawnFrom = new Map();
function whenChanged(id, source, draw) {
  const text = JSON.stringify(source);
  if (drawnFrom.get(id) !== text) draw(byId(id));
  drawnFrom.set(id, text);
}

function formatNumber(value) {
  if (!Number.isFinite(value)) return "–";
  if (value === 0) return "0";
  const rounded = Number(value.toPrecision(3));
  const size = Math.abs(rounded);
  if (size < 0.001 || size >= 1e18) return value.toExponential(0);
  if (size < 1) return value.toFixed(size < 0.1 ? 3 : 2);
  const thousands = Math.floor(Math.log10(size) / 3);
  return (rounded / 1000 ** thousands).toPrecision(3) + ["", "k", "M", "G", "T", "P"][thousands];
}

const countCpus = (count) => `${count} CPU${count === 1 ? "" : "s"}`;
const extentOf = ({ scope, values }) => (scope === "cpu" ? `over ${countCpus(values.size)}` : scope);
const titleOf = (measure) => `${measure.name} ${measure.unit}`.trim();

// It starts from zero, and has a gap wherever a value is absent.
function sparkline(values) {
  const known = values.filter(Number.isFinite);
  const bottom = Math.min(0, ...known);
  const range = Math.max(0, ...known) - bottom || 1;
  const runs = [[]];
  values.forEach((value, i) => {
    const x = 100 - (100 * (values.length - 1 - i)) / Math.max(values.length - 1, 1);
    if (Number.isFinite(value)) runs.at(-1).push([x, 100 - (95 * (value - bottom)) / range]);
    else runs.push([]);
  });
  const path = (draw) => runs.filter((run) => run.length).map(draw).join("");
  return svg("svg", { class: "spark", viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { class: "area", d: path((run) => `M${run[0][0]},100L${run.join("L")}V100Z`) }),
    svg("path", { class: "line", d: path((run) => `M${run[0]}L${run.join("L")}`) }));
}

export function drawNotices(sentences) {
  whenChanged("notices", sentences, (node) =>
    node.replaceChildren(...sentences.map((sentence) => html("p", { class: "notice" }, sentence))));
}

export function drawHost(scrape) {
  const [host = {}] = labelSets(scrape, "pmcd_host_info");
  const cpus = scrape.metrics.get("pmcd_cpu_info")?.size;
  const virtual = host.hypervisor && host.hypervisor !== "none" && `hypervisor ${host.hypervisor}`;
  const facts = [host.model, cpus && countCpus(cpus), virtual];
  byId("host").textContent = facts.filter(Boolean).join(" · ");
}

export function drawTiles(measures, chosen, history) {
  const shown = measures.filter((measure) => HOST_SCOPES.includes(measure.scope) && !measure.partial);
  byId("tiles").replaceChildren(...shown.slice(0, MOST_TILES).map((measure) => {
    const role = measure.scope === "cpu"
      ? { "data-scope": "cpu", "data-measure": measure.id, "aria-pressed": measure === chosen }
      : { disabled: "" };
    return html("button", { class: "tile", ...role },
      html("span", {}, measure.name, " ", html("small", {}, extentOf(measure))),
      html("span", {}, html("b", {}, formatNumber(measure.overall)), " ", html("small", {}, measure.unit)),
      sparkline(history.record(measure.id, measure.overall)));
  }));
}

// The CPUs in order under a heading for each socket and kind of core, whether counted or not.
function cpuBlocks(scrape, measure) {
  const cpus = new Map([...measure.values.keys()].map((text) => [parseLabels(text).cpu, {}]));
  for (const info of labelSets(scrape, "pmcd_cpu_info")) cpus.set(info.cpu, info);
  const blocks = new Map();
  for (const [cpu, { socket, pmu }] of [...cpus].sort(([a], [b]) => a - b)) {
    const title = [socket && `Socket ${socket}`, pmu !== "cpu" && pmu].filter(Boolean).join(", ");
    if (!blocks.has(title)) blocks.set(title, []);
    blocks.get(title).push(cpu);
  }
  return { blocks, dense: cpus.size > MOST_ROOMY_CELLS };
}

export function drawHeatMap(measures, chosen, scrape, history) {
  byId("cpus").hidden = !chosen;
  if (!chosen) return;
  const options = measures.filter(({ scope }) => scope === "cpu").map((each) => [each.id, titleOf(each)]);
  whenChanged("measure", [options, chosen.id], (node) => {
    node.replaceChildren(...options.map(([value, title]) => html("option", { value }, title)));
    node.value = chosen.id;
  });

  const bottom = Math.min(0, ...chosen.values.values());
  const top = Math.max(0, ...chosen.values.values());
  const level = (value) => Math.min(Math.floor((HEAT_LEVELS * (value - bottom)) / (top - bottom || 1)), HEAT_LEVELS - 1);
  byId("legend").replaceChildren(
    html("small", {}, formatNumber(bottom)),
    ...Array.from({ length: HEAT_LEVELS }, (_, i) => html("i", { class: `heat-${i}` })),
    html("small", {}, formatNumber(top)));

  const { blocks, dense } = cpuBlocks(scrape, chosen);
  const cell = (cpu) => {
    const value = chosen.values.get(`{cpu="${cpu}"}`);
    const shade = value === undefined ? "absent" : `heat-${level(value)}`;
    return html("div", { class: `cell ${shade}`, title: `CPU ${cpu}: ${formatNumber(value)} ${titleOf(chosen)}` },
      html("span", {}, dense ? cpu : `CPU ${cpu}`),
      html("b", {}, formatNumber(value)),
      dense ? "" : sparkline(history.record(`${chosen.id} ${cpu}`, value)));
  };
  byId("heat").classList.toggle("dense", dense);
  byId("heat").replaceChildren(...[...blocks].flatMap(([title, cpus]) => [
    blocks.size > 1 ? html("h3", {}, title) : "",
    html("div", { class: "cells" }, ...cpus.map(cell)),
  ]));
}

function targetName(text) {
  const { cgroup, process, pool, thread, tid } = parseLabels(text);
  const part = thread ?? pool;
  if (part === undefined) return [cgroup ?? process];
  return [html("bdi", {}, part), html("small", {}, tid ? `in ${process}, tid ${tid}` : `in ${process}`)];
}

function ranking(scope, measures, chosenId, history) {
  const order = measures.find(({ id }) => id === chosenId)
    ?? measures.find(({ stem }) => /^(cycles|task_clock|cpu_clock)/.test(stem))
    ?? measures.find(({ stem }) => stem) ?? measures[0];
  const columns = measures.filter((measure, i) => i < MOST_COLUMNS || measure === order);
  const ranked = [...order.values].sort(([, a], [, b]) => b - a).slice(0, MOST_RANKED);
  const heading = (measure) => html("th", { class: "number" },
    html("button", { "data-scope": scope, "data-measure": measure.id, "aria-pressed": measure === order }, titleOf(measure)));
  const row = ([labels, value]) => html("tr", {},
    html("td", { class: "name" }, ...targetName(labels)),
    html("td", {}, sparkline(history.record(order.id + labels, value))),
    ...columns.map(({ values }) => html("td", { class: "number" }, formatNumber(values.get(labels)))));
  const note = `${ranked.length} of ${order.values.size}, by ${order.name}`;
  return html("section", { id: `top-${scope}` },
    html("div", { class: "heading" },
      html("h2", {}, `Top ${RANKED_SCOPES[scope]}`),
      html("small", {}, scope === "cgroup" ? `${note}; a parent includes its children` : note)),
    html("table", {},
      html("thead", {}, html("tr", {}, html("th", {}, "Name"), html("th", {}, "Trend"), ...columns.map(heading))),
      html("tbody", {}, ...ranked.map(row))));
}

export function drawRankings(measures, choices, history) {
  byId("rankings").replaceChildren(...Object.keys(RANKED_SCOPES).flatMap((scope) => {
    const own = measures.filter((measure) => measure.scope === scope);
    return own.length ? [ranking(scope, own, choices[scope], history)] : [];
  }));
}

// The same table as the daemon writes for a browser without scripts.
function groupBody(group) {
  const row = ({ name, help, available, reason, route = "formula", detail }) => html("tr", {},
    html("td", { class: "name", title: help }, name),
    html("td", {}, html("span", { class: `state ${available ? "on" : "off"}` }, available ? "counting" : reason)),
    html("td", { class: "number live" }),
    html("td", {}, html("code", {}, route), html("p", {}, detail)));
  return html("tbody", {},
    html("tr", {}, html("th", { colspan: 4 },
      group.name, html("small", {}, `${group.scope} scope`), html("small", {}, group.note))),
    ...group.rows.map(row));
}

export function drawEvents(status, coverageOf) {
  whenChanged("events", status, (table) => table.replaceChildren(table.tHead, ...status.groups.map(groupBody)));
  const cells = byId("events").querySelectorAll("td.live");
  const shares = status.groups.flatMap((group) =>
    group.rows.map((row) => (row.available || row.reason === "starved" ? coverageOf(group, row) : undefined)));
  shares.forEach((share, i) => {
    cells[i].textContent = share === undefined ? "–" : `${Number((100 * share).toFixed(1))}%`;
  });
}
