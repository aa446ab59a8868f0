// Reads an exposition, and gives the rates between two of them.

export function parseLabels(text) {
  const unescape = (value) => value.replace(/\\(.)/g, (_, c) => (c === "n" ? "\n" : c));
  const pairs = [...text.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/gs)];
  return Object.fromEntries(pairs.map(([, name, value]) => [name, unescape(value)]));
}

export class Scrape {
  metrics = new Map(); // from a name to a Map from label text to value
  seconds;

  constructor(text, seconds) {
    this.seconds = seconds;
    for (const line of text.split("\n")) {
      if (!line || line.startsWith("#")) continue;
      const nameEnd = line.search(/[{ ]/);
      const valueStart = line.lastIndexOf(" ");
      const name = line.slice(0, nameEnd);
      if (!this.metrics.has(name)) this.metrics.set(name, new Map());
      this.metrics.get(name).set(line.slice(nameEnd, valueStart), Number(line.slice(valueStart)));
    }
  }

  values(name) {
    return [...(this.metrics.get(name)?.values() ?? [])];
  }

  labelSets(name) {
    return [...(this.metrics.get(name)?.keys() ?? [])].map(parseLabels);
  }

  // After a restart a total may be above its last value all the same.
  continues(before) {
    const started = (scrape) => scrape.values("process_start_time_seconds")[0];
    return Boolean(before) && started(before) === started(this);
  }

  // A series that is new, or that fell, has the rate NaN.
  rates(name, before) {
    const earlier = before?.metrics.get(name);
    return new Map([...(this.metrics.get(name) ?? [])].map(([labels, value]) => {
      const increase = value - earlier?.get(labels);
      return [labels, increase >= 0 ? increase / (this.seconds - before.seconds) : NaN];
    }));
  }
}
