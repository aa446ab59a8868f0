// The tiles of the whole host, and the heat map of its CPUs.

import { byId, html, update } from "./dom.js";
import { known } from "./model.js";
import { countOf, formatValue, linkTo, sparkline, titleOf } from "./parts.js";

const HEAT_LEVELS = 8;
const MOST_ROOMY_CELLS = 32;
const HOST_SCOPES = ["cpu", "system", "uncore"];

export function drawHost(scrape) {
  const [host = {}] = scrape.labelSets("pmcd_host_info");
  const cpus = scrape.metrics.get("pmcd_cpu_info")?.size;
  const virtual = host.hypervisor && host.hypervisor !== "none" && `hypervisor ${host.hypervisor}`;
  const facts = [host.model, cpus && countOf(cpus, "CPU"), virtual];
  update(byId("host"), [new Text(facts.filter(Boolean).join(" · "))]);
}

function tile(table, column, mapped) {
  const { scope, isWork } = table.view;
  const trend = table.trend(column);
  const count = table.contributors(column).length;
  const extent = scope === "cpu" || isWork ? count && `over ${countOf(count, isWork ? scope : "CPU")}` : scope;
  const role = scope === "cpu" ? { "data-map": column.id, "aria-pressed": column === mapped } : { disabled: "" };
  return html("button", { class: "tile", "data-key": `${scope} ${column.id}`, title: column.help, ...role },
    html("span", {}, column.title, " ", html("small", {}, extent)),
    html("span", {}, html("b", {}, formatValue(column, trend.at(-1))), " ", html("small", {}, column.unit)),
    sparkline(trend));
}

// IPC leads where it is counted, and else CPU use and wait do.
export function drawTiles(tables, mapped) {
  const ofHost = tables.filter(({ view }) => HOST_SCOPES.includes(view.scope)).flatMap((table) => table.columns
    .filter((column) => column.id !== "coverage" && (column.adds || column.figure || table.rows.size === 1))
    .map((column) => [table, column]));
  const ofWork = ["cpu_use", "runqueue_wait_ratio"].flatMap((id) => {
    const table = tables.find((each) => each.view.isWork && each.column(id));
    return table ? [[table, table.column(id)]] : [];
  });
  const isIpc = ([, column]) => column.id.startsWith("ipc");
  const tiles = [...ofWork, ...ofHost].sort((a, b) => isIpc(b) - isIpc(a));
  update(byId("tiles"), tiles.map(([table, column]) => tile(table, column, mapped)));
}

// The CPUs in order under a heading for each socket and kind of core, whether counted or not.
function cpuBlocks(scrape, rows) {
  const cpus = new Map([...rows.keys()].map((cpu) => [cpu, {}]));
  for (const info of scrape.labelSets("pmcd_cpu_info")) cpus.set(info.cpu, info);
  const blocks = new Map();
  for (const [cpu, { socket, pmu }] of [...cpus].sort(([a], [b]) => a - b)) {
    const title = [socket && `Socket ${socket}`, pmu !== "cpu" && pmu].filter(Boolean).join(", ");
    if (!blocks.has(title)) blocks.set(title, []);
    blocks.get(title).push(cpu);
  }
  return { blocks, dense: cpus.size > MOST_ROOMY_CELLS };
}

export function drawHeatMap(table, column, scrape) {
  byId("cpus").hidden = !column;
  if (!column) return;
  update(byId("measure"), table.columns.map((each) => html("option", { value: each.id }, titleOf(each))));
  if (byId("measure").dataset.shown !== column.id) byId("measure").value = byId("measure").dataset.shown = column.id;

  const rows = new Map([...table.rows.values()].map((row) => [row.labels.cpu, row]));
  const values = [...rows.values()].map((row) => row.values[column.index]).filter(known);
  const [bottom, top] = [Math.min(0, ...values), Math.max(0, ...values)];
  const level = (value) => Math.min(Math.floor((HEAT_LEVELS * (value - bottom)) / (top - bottom || 1)), HEAT_LEVELS - 1);
  update(byId("legend"), [
    html("small", {}, formatValue(column, bottom)),
    ...Array.from({ length: HEAT_LEVELS }, (_, i) => html("i", { class: `heat-${i}` })),
    html("small", {}, formatValue(column, top))]);

  const { blocks, dense } = cpuBlocks(scrape, rows);
  const cell = (cpu) => {
    const row = rows.get(cpu);
    const value = row?.values[column.index] ?? NaN;
    const shade = known(value) ? `heat-${level(value)}` : "absent";
    const title = `CPU ${cpu}: ${formatValue(column, value)} ${titleOf(column)}`;
    return html("a", { class: `cell ${shade}`, title, href: row && linkTo(table, row), tabindex: -1 },
      html("span", {}, dense ? cpu : `CPU ${cpu}`),
      html("b", {}, formatValue(column, value)),
      !dense && row && sparkline(table.trend(column, row)));
  };
  byId("heat").classList.toggle("dense", dense);
  update(byId("heat"), [...blocks].flatMap(([title, cpus]) => [
    blocks.size > 1 && html("h3", {}, title),
    html("div", { class: "cells" }, ...cpus.map(cell)),
  ]));
}
