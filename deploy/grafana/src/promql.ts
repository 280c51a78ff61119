// The PromQL that the Prometheus dashboards are made of. Counters are rated before they are summed, so that
// a restart of one replica is a reset and not a drop.

/** Grafana's windows: the whole time range, and one that fits a graph's step. */
export const RANGE = "$__range";
export const STEP = "$__rate_interval";

/** The labels that a family of metrics has, and that a variable of the same name filters. */
export function scope(...variables: string[]) {
  const filters = variables.map((name) => `${name}=~"$${name}"`);
  return (metric: string, ...matchers: string[]) => `${metric}{${[...filters, ...matchers].join(", ")}}`;
}

export function sum(expr: string, by?: string): string {
  return by ? `sum by (${by}) (${expr})` : `sum(${expr})`;
}

/** How far before the time range a series' last sample is looked for. It bridges a gap in the scrapes. */
const LOOKBACK = "1h";

/**
 * What each series gained in the dashboard's time range: its last sample, less the last before the range.
 * `increase` would miss a new series' first sample, which may be all that a short-lived pod has. It serves
 * only where a series was reset within the range.
 */
export function gain(counter: string): string {
  const last = `last_over_time(${counter}[${RANGE}])`;
  const before = `last_over_time(${counter}[${LOOKBACK}] offset ${RANGE})`;
  const ifReset = `increase(${counter}[${RANGE}]) and resets(${counter}[${RANGE}]) > 0`;
  return `((${ifReset}) or (${last} - ${before} >= 0) or ${last})`;
}

export function total(counter: string, by?: string): string {
  return sum(gain(counter), by);
}

export function perSecond(counter: string, by?: string): string {
  return sum(`rate(${counter}[${STEP}])`, by);
}

export function perMinute(counter: string, by?: string): string {
  return `60 * ${perSecond(counter, by)}`;
}

export function perHour(counter: string, by?: string): string {
  return `3600 * ${perSecond(counter, by)}`;
}

/** Empty, and not NaN, where there is nothing to divide by. */
export function ratio(part: string, whole: string): string {
  return `${part} / (${whole} > 0)`;
}

/** Empty, and not NaN, where nothing was observed. */
export function quantile(q: number, buckets: string, window: string, by?: string): string {
  return `histogram_quantile(${q}, ${sum(`rate(${buckets}[${window}])`, by ? `le, ${by}` : "le")}) >= 0`;
}

/** A graph's rates, without the series that stay at zero over the whole time range. */
export function whereActive(rate: typeof perSecond, counter: string, by: string): string {
  return `${rate(counter, by)} and ${sum(`increase(${counter}[${RANGE}] @ end())`, by)} > 0`;
}
