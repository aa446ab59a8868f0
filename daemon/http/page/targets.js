// The tables of targets, and the view of one of them.

import { byId, holdsSelection, html, update } from "./dom.js";
import { known } from "./model.js";
import { barLegend, formatValue, linkTo, sharesOf, sparkline, stackedBar, titleOf, verdictBadge, verdictOf } from "./parts.js";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;
const NAME = { id: " name", title: "Name", unit: "" };
const VERDICT = { id: " verdict", title: "Held back by", unit: "" };
const collator = new Intl.Collator("en", { numeric: true });

// What the user has picked for each scope.
const choices = new Map();
function choiceOf(scope) {
  if (!choices.has(scope)) choices.set(scope, { rows: FIRST_ROWS });
  return choices.get(scope);
}

// Picking the same column again reverses the order.
export function sortBy(scope, id, again) {
  const choice = choiceOf(scope);
  Object.assign(choice, { id, reversed: again && !choice.reversed, picked: true });
}

export function showMore(scope) {
  const choice = choiceOf(scope);
  Object.assign(choice, { rows: choice.rows + MORE_ROWS, picked: true });
}

const busiest = (table) =>
  ["cpu_use", "cycles"].map((id) => table.column(id)).find(Boolean) ?? table.columns.find(({ adds }) => adds) ?? table.columns[0];

// What is absent comes last, whichever way the order runs.
function comparer(table, order, reversed) {
  const sign = reversed ? -1 : 1;
  const byName = (a, b) => collator.compare(a.name, b.name) || collator.compare(a.context, b.context);
  if (order === NAME) return (a, b) => sign * byName(a, b);
  if (order === VERDICT) {
    return (a, b) => sign * (!a.diagnosis.figure - !b.diagnosis.figure || collator.compare(verdictOf(table, b), verdictOf(table, a)));
  }
  const value = (row) => row.values[order.index];
  return (a, b) => known(value(b)) - known(value(a)) || sign * (value(b) - value(a)) || !b.ended - !a.ended;
}

// Rows stay where they are while text in them is selected, and one that has the focus stays in.
function rowsToShow(table, matching, choice) {
  const body = byId(`top-${table.view.scope}`)?.querySelector("tbody");
  const rowOf = (element) => table.rows.get(element?.dataset.key);
  if (holdsSelection(body) && !choice.picked) return [...body.rows].map(rowOf).filter(Boolean);
  const focused = body?.contains(document.activeElement) && rowOf(document.activeElement.closest("tr"));
  return matching.filter((row, place) => place < choice.rows || row === focused);
}

function ranking(table, search) {
  const { scope, title, isWork } = table.view;
  const choice = choiceOf(scope);
  const shares = sharesOf(table);
  const hasVerdicts = isWork || table.columns.some(({ figure }) => figure?.cause);
  const order = [NAME, VERDICT, ...table.columns].find(({ id }) => id === choice.id) ?? busiest(table);
  const traced = order.of ? order : busiest(table);
  const matching = [...table.rows.values()]
    .filter(({ name, context }) => `${name} ${context}`.toLowerCase().includes(search.toLowerCase()))
    .sort(comparer(table, order, choice.reversed));
  const shown = rowsToShow(table, matching, choice);
  choice.picked = false;

  const direction = (order === NAME) === Boolean(choice.reversed) ? "descending" : "ascending";
  const heading = (column) => html("th", { "data-key": column.id, class: column.of && "number", "aria-sort": column === order ? direction : undefined },
    html("button", { "data-scope": scope, "data-sort": column.id, title: column.help }, titleOf(column)));
  const line = (row) => html("tr", { "data-key": row.key, class: row.ended && "ended" },
    html("td", { class: "name" },
      html("a", { href: linkTo(table, row), draggable: false }, html("bdi", {}, row.name)), html("small", {}, row.context)),
    hasVerdicts && html("td", { class: "verdict" }, verdictBadge(table, row)),
    shares.length && html("td", {}, stackedBar(shares, row)),
    html("td", { class: "trend" }, sparkline(table.trend(traced, row))),
    ...table.columns.map((column) => html("td", { class: "number" }, formatValue(column, row.values[column.index]))));
  const note = [
    `${shown.length} of ${matching.length.toLocaleString("en")}`,
    search && ` that match, of ${table.rows.size.toLocaleString("en")}`,
    scope === "cgroup" && "; a parent includes its children",
  ];
  return html("section", { id: `top-${scope}`, "data-key": scope },
    html("div", { class: "heading" }, html("h2", {}, title), html("small", { class: "count" }, note.filter(Boolean).join("")), barLegend(shares)),
    html("div", { class: "scroll" }, html("table", {},
      html("thead", {}, html("tr", {},
        heading(NAME),
        hasVerdicts && heading(VERDICT),
        shares.length && html("th", {}, "Top-down"),
        html("th", { class: "trend" }, `Trend of ${traced.title}`),
        ...table.columns.map(heading))),
      html("tbody", {}, ...shown.map(line)))),
    shown.length < matching.length && html("button", { class: "more", "data-more": scope }, "Show more"));
}

export function drawRankings(tables, search) {
  const rankings = (isWork) => tables
    .filter(({ view, columns }) => view.isWork === isWork && columns.length)
    .map((table) => ranking(table, search));
  update(byId("rankings"), rankings(true));
  update(byId("places"), rankings(false));
}

// It names what was looked at, so that "nothing seen" is not taken for more than it says.
function explanation(table, row, { causes }) {
  const { verdict, figure } = row.diagnosis;
  const isCounted = ({ cause }) => table.columns.some((column) => column.figure?.cause === cause && known(row.values[column.index]));
  const list = (heading, items) => items.length && `${heading}: ${items.map(({ name }) => name).join(", ")}. `;
  return html("div", {},
    html("p", {}, verdictBadge(table, row), " ", verdict && (figure?.meaning ?? "No figure is over its threshold.")),
    html("small", {}, verdict && list("Looked at", causes.filter(isCounted)),
      verdict && list("Not counted", causes.filter((cause) => !isCounted(cause)))));
}

function detailsOf(table, row, tables) {
  const shares = sharesOf(table);
  const childrenOf = ({ id }) => table.columns.filter(({ figure }) => figure?.parent === id);
  const columns = table.columns.filter(({ figure }) => !table.column(figure?.parent)).flatMap((column) => [column, ...childrenOf(column)]);
  const line = (column) => {
    const trend = table.trend(column, row);
    const counted = trend.filter(known);
    const marks = [column.figure?.parent && "child", column.figure && column.figure === row.diagnosis.figure && "blamed"];
    return html("tr", { "data-key": column.id, class: marks.filter(Boolean).join(" ") },
      html("td", { title: column.help }, titleOf(column)),
      html("td", { class: "number" }, formatValue(column, trend.at(-1))),
      html("td", {}, sparkline(trend)),
      html("td", { class: "number" }, formatValue(column, counted.length ? Math.max(...counted) : NaN)));
  };
  const headings = [["Figure"], ["Now", "number"], ["Trend"], ["Peak", "number"]];
  return [
    html("h2", { class: "name" }, html("bdi", {}, row.name), html("small", {}, row.context)),
    explanation(table, row, tables),
    html("div", {}, ...(shares.length ? [stackedBar(shares, row), barLegend(shares)] : [])),
    html("table", {},
      html("thead", {}, html("tr", {}, ...headings.map(([text, kind]) => html("th", { class: kind }, text)))),
      html("tbody", {}, ...columns.map(line))),
  ];
}

// The address names the target, so that it can be sent to someone.
export function drawDetails(scopes, tables) {
  const table = scopes.find(({ view }) => location.hash.startsWith(`#${view.scope}/`));
  const row = table && [...table.rows.values()].find((each) => linkTo(table, each) === location.hash);
  byId("details").hidden = !location.hash.includes("/");
  update(byId("target"), row ? detailsOf(table, row, tables) : [html("p", {}, "This target is gone, or is not counted here.")]);
}
