// What Grafana does to a query before it sends it, and what a query reads.

const ALL = { namespace: ".*", pod: ".*", app: ".*", model: ".*", __range: "1h", __rate_interval: "5m" };

export function interpolate(expr: string, chosen: Record<string, string> = {}): string {
  const values: typeof chosen = { ...ALL, ...chosen };
  return expr.replace(/\$(\w+)/g, (variable, name) => values[name] ?? variable);
}

export const metricsIn = (expr: string): string[] => expr.match(/(?<![\w:])(ptc|process)_\w+/g) ?? [];

/** A selector for each metric and for each label value that is named, so that each can be tried alone. */
export function selectorsIn(expr: string): string[] {
  const series = expr.matchAll(/([\w:]*(?:ptc|process)_[\w:]+)(?:\{([^}]*)\})?/g);
  return [...series].flatMap(([, metric = "", matchers = ""]) => [
    metric,
    ...[...matchers.matchAll(/(\w+)(?:=~|!=|=)"([^"$]+)"/g)].flatMap(([, label, values = ""]) =>
      values.split("|").map((value) => `${metric}{${label}="${value}"}`),
    ),
  ]);
}
