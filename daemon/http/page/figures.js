// Applies the daemon's table of figures, /figures.json. Every formula, threshold and verdict is in
// that table, and daemon/figures/figures.h explains it. A value that is not known is NaN.

const firstKnown = (names, get) => names.map(get).find((value) => !Number.isNaN(value)) ?? NaN;

// `terms` has rate(count), gauge(name) and isWork.
export function figureValue(figure, terms) {
  if (figure.needsWork && !terms.isWork) return NaN;
  const above = firstKnown(figure.counts, terms.rate);
  const below = figure.per.length ? figure.per.reduce((sum, count) => sum + terms.rate(count), 0) : 1;
  if (Number.isNaN(above + below)) return firstKnown(figure.gauges, terms.gauge);
  return below > 0 ? (figure.factor * above) / below : NaN;
}

// Gives the verdict and the figure that is to blame, or nothing if there is nothing to say.
export function diagnose({ figures, busyRates, nothingSeen }, terms, valueOf) {
  const suspects = (parent) => figures.filter((figure) => figure.cause && figure.parent === parent);
  const worst = (parent) => suspects(parent)
    .filter((figure) => valueOf(figure) > figure.threshold)
    .sort((a, b) => a.cause - b.cause || valueOf(b) - valueOf(a))[0];
  const busy = busyRates.some(([count, rate]) => terms.rate(count) >= rate);
  if (!busy || suspects(null).every((figure) => Number.isNaN(valueOf(figure)))) return {};

  let found = { verdict: nothingSeen };
  for (let figure = worst(null); figure; figure = worst(figure.name)) {
    found = { verdict: figure.verdict ?? found.verdict, figure };
  }
  return found;
}
