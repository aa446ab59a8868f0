// Numbers, sparklines and bars, which every part of the page uses.

import { html, svg } from "./dom.js";
import { known } from "./model.js";

export function formatNumber(value) {
  if (!Number.isFinite(value)) return "–";
  if (value === 0) return "0";
  const rounded = Number(value.toPrecision(3));
  const size = Math.abs(rounded);
  if (size < 0.001 || size >= 1e18) return value.toExponential(0);
  if (size < 1) return value.toFixed(size < 0.1 ? 3 : 2);
  const thousands = Math.floor(Math.log10(size) / 3);
  return (rounded / 1000 ** thousands).toPrecision(3) + ["", "k", "M", "G", "T", "P"][thousands];
}

export function formatPercent(share) {
  if (!Number.isFinite(share)) return "–";
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(share !== 0 && Math.abs(share) < 0.9995 ? 1 : 0)}%`;
}

export const formatValue = (column, value) => (column.percent ? formatPercent : formatNumber)(value);
export const titleOf = (column) => `${column.title} ${column.unit}`.trim();
export const countOf = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : /s$/.test(noun) ? "es" : "s"}`;
export const linkTo = (table, row) => `#${table.view.scope}/${encodeURIComponent(row.key)}`;

// It starts from zero, and has a gap wherever a value is absent.
export function sparkline(trend) {
  const values = trend.slice(Math.max(trend.findIndex(Number.isFinite), 0));
  const finite = values.filter(Number.isFinite);
  const bottom = Math.min(0, ...finite);
  const range = Math.max(0, ...finite) - bottom || 1;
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

// The columns of the first level of top-down.
export const sharesOf = (table) => table.columns.filter(({ figure }) => figure?.topDown && !figure.parent);

export function stackedBar(shares, row) {
  const counted = shares.filter(({ index }) => known(row.values[index]));
  if (!counted.length) return "–";
  const words = counted.map(({ title, index }) => `${title} ${formatPercent(row.values[index])}`).join(", ");
  let end = 0;
  const pieces = counted.map(({ id, index }) => {
    const width = Math.min(Math.max(row.values[index], 0), 1 - end);
    end += width;
    return svg("rect", { class: id, x: end - width, width, height: 1 });
  });
  return svg("svg", { class: "bar", viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img" },
    svg("title", {}, words), ...pieces);
}

export function barLegend(shares) {
  return shares.length && html("small", { class: "key" },
    ...shares.map(({ id, title }) => html("span", {}, html("i", { class: id }), title)));
}

export const verdictOf = (table, row) =>
  (row.ended ? (table.view.isWork ? "ended" : "offline") : row.diagnosis.verdict ?? "");

export function verdictBadge(table, row) {
  const { figure } = row.diagnosis;
  const verdict = verdictOf(table, row);
  return verdict && html("span", { class: `state ${figure ? "off" : "quiet"}`, title: figure?.meaning }, verdict);
}
