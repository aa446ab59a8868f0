// Turns two scrapes and status.json into rates. It never touches the document.
// A value that is not known is `undefined`, and stays so through every sum.

const IPC = /^ipc(_user|_kernel)?$/;
const UNITS = { "": "/s", seconds: "s/s", bytes: "B/s", joules: "W" };

// Gives a Map from a metric's name to a Map from label text to value.
export function parseExposition(text) {
  const metrics = new Map();
  for (const line of text.split("\n")) {
    if (!line || line.startsWith("#")) continue;
    const nameEnd = line.search(/[{ ]/);
    const valueStart = line.lastIndexOf(" ");
    const name = line.slice(0, nameEnd);
    if (!metrics.has(name)) metrics.set(name, new Map());
    metrics.get(name).set(line.slice(nameEnd, valueStart), Number(line.slice(valueStart)));
  }
  return metrics;
}

export function parseLabels(text) {
  const unescape = (value) => value.replace(/\\(.)/g, (_, c) => (c === "n" ? "\n" : c));
  const pairs = [...text.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)];
  return Object.fromEntries(pairs.map(([, name, value]) => [name, unescape(value)]));
}

export function labelSets(scrape, name) {
  return [...(scrape.metrics.get(name)?.keys() ?? [])].map(parseLabels);
}

function sum(values) {
  let total;
  for (const value of values) total = (total ?? 0) + value;
  return total;
}

function ratio(above, below) {
  return above !== undefined && below > 0 ? above / below : undefined;
}

// A series that is new, or that fell because the daemon started again, has no rate yet.
function rates(name, before, now) {
  const result = new Map();
  const earlier = before?.metrics.get(name);
  for (const [labels, value] of now.metrics.get(name) ?? []) {
    const increase = value - earlier?.get(labels);
    if (increase >= 0) result.set(labels, increase / (now.seconds - before.seconds));
  }
  return result;
}

function onlyValue(values) {
  return values.size === 1 ? [...values.values()][0] : undefined;
}

function measureOfEvent(row, before, now) {
  const counter = `${row.family}_total`;
  if (!now.metrics.has(counter)) return measureOfGauge(row, now, row.unit);
  const values = rates(counter, before, now);
  const unit = UNITS[row.unit] ?? `${row.unit}/s`;
  return { name: row.name, stem: row.stem, unit, values, overall: sum(values.values()) };
}

// Ratios cannot be added up, so a gauge of several targets has no overall value.
function measureOfGauge(row, now, unit = "") {
  const values = now.metrics.get(row.family);
  if (!values) return undefined;
  return { name: row.name, unit, values, overall: onlyValue(values), partial: values.size > 1 };
}

// IPC as a ratio of rates, which also holds for a whole host.
function measureOfIpc(row, group, before, now) {
  const [instructions, cycles] = ["instructions", "cycles"].map((stem) => {
    const event = group.rows.find((other) => other.stem === stem + row.name.slice(3));
    return event && rates(`${event.family}_total`, before, now);
  });
  if (!instructions?.size || !cycles?.size) return measureOfGauge(row, now);
  const measured = [...cycles.keys()].filter((key) => instructions.has(key) && cycles.get(key) > 0);
  const total = (values) => sum(measured.map((key) => values.get(key)));
  return {
    name: row.name,
    unit: "",
    values: new Map(measured.map((key) => [key, instructions.get(key) / cycles.get(key)])),
    overall: ratio(total(instructions), total(cycles)),
  };
}

function measureOf(row, group, before, now) {
  if (row.kind === "event") return measureOfEvent(row, before, now);
  return IPC.test(row.name) ? measureOfIpc(row, group, before, now) : measureOfGauge(row, now);
}

// Everything that has values now, once each, with IPC first.
export function measures(status, before, now) {
  const found = new Map();
  for (const group of status.groups) {
    for (const row of group.rows) {
      const measure = found.has(row.family) ? undefined : measureOf(row, group, before, now);
      if (!measure) continue;
      const isIpc = IPC.test(row.name);
      const name = isIpc ? row.name.replace("ipc", "IPC") : row.name;
      found.set(row.family, { ...measure, name, isIpc, id: row.family, scope: group.scope });
    }
  }
  return [...found.values()].sort((a, b) => b.isIpc - a.isIpc);
}

// Gives a function from an event to the share of the time that its worst part was measured.
export function coverage(status, before, now) {
  const parts = new Map();
  for (const scope of new Set(status.groups.map((group) => group.scope))) {
    const running = rates(`pmcd_${scope}_running_seconds_total`, before, now);
    for (const [text, enabled] of rates(`pmcd_${scope}_enabled_seconds_total`, before, now)) {
      const { group, part } = parseLabels(text);
      const key = `${part} ${group}`;
      const [above, below] = parts.get(key) ?? [0, 0];
      if (running.has(text)) parts.set(key, [above + running.get(text), below + enabled]);
    }
  }
  return (group, row) => {
    const shares = (row.parts ?? [])
      .map((part) => ratio(...(parts.get(`${part} ${group.name}`) ?? [])))
      .filter((share) => share !== undefined);
    return shares.length ? Math.min(...shares) : undefined;
  };
}

// The recent values of what is on the screen. What a frame does not record is forgotten.
export class History {
  static LENGTH = 60;
  #earlier = new Map();
  #current = new Map();

  nextFrame() {
    this.#earlier = this.#current;
    this.#current = new Map();
  }

  record(key, value) {
    if (!this.#current.has(key)) {
      const earlier = this.#earlier.get(key) ?? [];
      const values = earlier.length || value !== undefined ? [...earlier, value] : [];
      this.#current.set(key, values.slice(-History.LENGTH));
    }
    return this.#current.get(key);
  }
}
