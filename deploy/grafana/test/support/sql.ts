// What Grafana does to a SQL query before it sends it.

import { historyDashboard } from "./files.ts";

export interface Period {
  /** In milliseconds since 1970. */
  from: number;
  to: number;
  /** The time picker's. */
  zone: string;
}

const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;

/** A variable that is not in `chosen` is at "All". */
export function interpolate(sql: string, period: Period, chosen: Record<string, string[]> = {}): string {
  const values: typeof chosen = { __timezone: [period.zone], ...chosen };
  const all = (name: string) => historyDashboard.templating?.list?.find((it) => it.name === name)?.allValue;
  return sql
    .replaceAll("$__timeFrom()", literal(new Date(period.from).toISOString()))
    .replaceAll("$__timeTo()", literal(new Date(period.to).toISOString()))
    .replace(
      /\$\{(\w+):sqlstring\}/g,
      (text, name) => values[name]?.map(literal).join(",") ?? all(name) ?? text,
    );
}
