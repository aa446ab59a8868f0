// Sorts two scrapes into a table of targets for each scope. It never touches the document.
// A value that is not known is NaN.

import { diagnose, figureValue } from "./figures.js";
import { parseLabels } from "./scrape.js";

const RATE_UNITS = { "": "/s", seconds: "s/s", bytes: "B/s", joules: "W" };
const LONGEST_TREND = 60;
const SHORTEST_TREND = 10;
const TREND_VALUES = 2e6; // a large table keeps shorter trends

const sum = (values) => (values.length ? values.reduce((a, b) => a + b) : NaN);
const least = (values) => (values.length ? Math.min(...values) : NaN);
export const known = (value) => !Number.isNaN(value);

function nameOf({ scope, isWork, labels: names }, labels) {
  if (scope === "thread") return { name: labels.thread, context: `in ${labels.process}, tid ${labels.tid}` };
  if (scope === "pool") return { name: labels.pool, context: `in ${labels.process}` };
  const words = names.map((name) => (isWork ? labels[name] : `${name} ${labels[name]}`));
  return { name: words.join(", ") || "host", context: "" };
}

function isMeasure(name, scrape) {
  const histogram = name.replace(/_(bucket|sum|count)$/, "_bucket");
  return !/_(info|average)$/.test(name) && !(histogram.endsWith("_bucket") && scrape.metrics.has(histogram));
}

export class Table {
  rows = new Map();
  columns = [];
  #series = new Map(); // a metric, or one value of a label that only this metric has
  #past;

  constructor(view, { tables, status, now, before }, previous) {
    this.view = view;
    this.#gather(now, before);
    for (const group of status.groups.filter(({ scope }) => scope === view.scope)) {
      for (const labels of group.ended ?? []) this.rows.get(this.#keyOf(labels))?.end();
    }
    this.#addFigures(tables.figures);
    this.#addSeries(status);

    const values = new Map();
    for (const row of this.rows.values()) {
      row.values = Float32Array.from(this.columns, (column) => column.of(row));
      row.diagnosis = diagnose(tables, row, (figure) => figureValue(figure, row));
      values.set(row.key, row.values);
    }
    const depth = Math.min(Math.max(TREND_VALUES / (this.rows.size * this.columns.length), SHORTEST_TREND), LONGEST_TREND);
    const totals = this.columns.map((column) => this.#overall(column));
    const latest = { ids: this.columns.map(({ id }) => id), values, totals };
    this.#past = [...(previous?.#past ?? []), latest].slice(-depth);
  }

  column(id) {
    return this.columns.find((column) => column.id === id);
  }

  // The recent values of a row, or without one those of all rows together. The newest is last.
  trend(column, row) {
    return this.#past.map(({ ids, values, totals }) => (row ? values.get(row.key) : totals)?.[ids.indexOf(column.id)] ?? NaN);
  }

  // The rows that a column's overall value is made of. A cgroup includes those below it.
  contributors(column) {
    const rows = [...this.rows.values()].filter((row) => known(row.values[column.index]));
    if (this.view.scope !== "cgroup") return rows;
    const paths = new Set(rows.map(({ name }) => name));
    const parentOf = (path) => path.slice(0, path.lastIndexOf("/")) || "/";
    const isCovered = (path) => path.length > 1 && (paths.has(parentOf(path)) || isCovered(parentOf(path)));
    return rows.filter(({ name }) => !isCovered(name));
  }

  // Ratios cannot be added up, so a figure is worked out anew from the sums of its terms.
  #overall(column) {
    const rows = this.contributors(column);
    const gauge = (get) => (rows.length === 1 ? get(rows[0]) : NaN);
    if (!column.figure) return column.adds ? sum(rows.map(column.of)) : gauge(column.of);
    return figureValue(column.figure, {
      isWork: this.view.isWork,
      rate: (count) => sum(rows.map((row) => row.rate(count))),
      gauge: (name) => gauge((row) => row.gauge(name)),
    });
  }

  #keyOf(labels) {
    return JSON.stringify(this.view.labels.map((name) => labels[name] ?? ""));
  }

  #newRow(key, labels) {
    const current = new Map();
    const row = {
      key,
      labels,
      current,
      ...nameOf(this.view, labels),
      // The root cgroup's clock also runs while a CPU is idle.
      isWork: this.view.isWork && labels.cgroup !== "/",
      rate: (count) => current.get(`${count}_total`) ?? NaN,
      gauge: (name) => current.get(name) ?? NaN,
      end() {
        row.ended = true;
        current.clear();
      },
    };
    this.rows.set(key, row);
    return row;
  }

  // Gives the row of a series, and the labels that are not the row's.
  #place(text) {
    const labels = parseLabels(text);
    const key = this.#keyOf(labels);
    const others = Object.entries(labels).filter(([name]) => !this.view.labels.includes(name));
    return [this.rows.get(key) ?? this.#newRow(key, labels), others.map(([name, value]) => ` ${name}=${value}`).join("")];
  }

  #gather(now, before) {
    const prefix = `pmcd_${this.view.scope}_`;
    const places = new Map();
    for (const [metric, levels] of now.metrics) {
      if (!metric.startsWith(prefix) || !isMeasure(metric, now)) continue;
      const isCounter = metric.endsWith("_total");
      const key = metric.slice(prefix.length);
      for (const [text, value] of isCounter ? now.rates(metric, before) : levels) {
        if (!places.has(text)) places.set(text, this.#place(text));
        const [row, rest] = places.get(text);
        row.current.set(key + rest, value);
        if (!this.#series.has(key + rest)) this.#series.set(key + rest, { name: key.replace(/_total$/, ""), rest, isCounter });
      }
    }
  }

  #add(column) {
    this.columns.push({ index: this.columns.length, unit: "", ...column });
  }

  #addFigures(figures) {
    const has = (key) => (this.#series.has(key) ? 1 : NaN);
    const ideal = { isWork: this.view.isWork, rate: (count) => has(`${count}_total`), gauge: has };
    for (const figure of figures.filter((each) => known(figureValue(each, ideal)))) {
      const { name: id, title, help, percent } = figure;
      this.#add({ id, title, help, percent, figure, of: (row) => figureValue(figure, row) });
    }
  }

  #isShownAsFigure({ name, rest, isCounter }) {
    const figures = this.columns.map(({ figure }) => figure).filter(Boolean);
    if (!isCounter) return !rest && figures.some(({ gauges }) => gauges.includes(name));
    return /^topdown_(.*_)?slots$/.test(name) || figures.some(({ counts, per }) => !per.length && counts.includes(name));
  }

  #addSeries(status) {
    const described = new Map(status.groups.flatMap(({ rows }) => rows).map((row) => [row.family, row]));
    const parts = [];
    for (const [key, series] of this.#series) {
      const { name, rest, isCounter } = series;
      if (name === "enabled_seconds") parts.push(rest);
      if (/^(enabled|running)_seconds$/.test(name) || this.#isShownAsFigure(series)) continue;
      const isTime = isCounter && this.view.isWork && name.endsWith("_seconds");
      const { name: spelling, unit = "", help } = described.get(`pmcd_${this.view.scope}_${name}`) ?? {};
      // Where a label splits a family, each of its series may be another event.
      const title = (!rest && spelling) || (isTime ? name.replace(/_seconds$/, "") : name);
      const rateUnit = isTime ? "time" : RATE_UNITS[unit] ?? `${unit}/s`;
      this.#add({
        id: name + rest,
        title: title + rest,
        help,
        unit: isCounter ? rateUnit : unit,
        percent: isTime || (!isCounter && /_(ratio|coverage)$/.test(name)),
        adds: isCounter,
        of: (row) => row.gauge(key),
      });
    }
    const coverage = (row, part) => row.gauge(`running_seconds_total${part}`) / row.gauge(`enabled_seconds_total${part}`);
    if (parts.length) {
      this.#add({
        id: "coverage",
        title: "coverage",
        help: "The share of the time that it was really measured",
        percent: true,
        of: (row) => Math.min(least(parts.map((part) => coverage(row, part)).filter(known)), 1),
      });
    }
  }
}

// Gives a function from an event to the share of the time that its worst part was measured.
export function eventCoverage({ status, now, before }) {
  const parts = new Map();
  for (const scope of new Set(status.groups.map((group) => group.scope))) {
    const running = now.rates(`pmcd_${scope}_running_seconds_total`, before);
    for (const [text, enabled] of now.rates(`pmcd_${scope}_enabled_seconds_total`, before)) {
      if (!(enabled > 0 && running.get(text) >= 0)) continue;
      const { group, part } = parseLabels(text);
      const [above, below] = parts.get(`${part} ${group}`) ?? [0, 0];
      parts.set(`${part} ${group}`, [above + running.get(text), below + enabled]);
    }
  }
  return (group, row) => least((row.parts ?? [])
    .map((part) => parts.get(`${part} ${group.name}`))
    .filter(Boolean)
    .map(([running, enabled]) => Math.min(running / enabled, 1)));
}
