// Cost and savings from the history's database, which holds every request. Estimates say so in their names.

import { frame } from "./frame.ts";
import { COUNT, ENDS, EXACT_USD, type Format, GAIN_OR_LOSS, NO_PRICE } from "./looks.ts";
import { DAY, from, graph, IN_RANGE, select, shown, stat, table, variables } from "./sql.ts";
import { trials } from "./trials.ts";

const USAGE = from("ptc_daily_usage");

/** A cost that is not known is NULL, and never 0. */
const BILLED =
  "CASE WHEN SUM(billed_usd) > 0 OR SUM(unpriced_tokens + unmetered_requests) = 0 THEN SUM(billed_usd) END";
const net = (end: "" | "_low" | "_high") =>
  `CASE WHEN SUM(estimated_responses) > SUM(estimated_unpriced_responses) THEN SUM(estimated_net_usd${end}) END`;
const NET_WITH_RANGE = { [ENDS.central]: net(""), [ENDS.low]: net("_low"), [ENDS.high]: net("_high") };
const sum = (column: string) => `SUM(${column})::bigint`;

const USD = { unit: "currencyUSD", decimals: 2 } as const;
const NO_ROWS = "No requests";

type Column = Format & { sql: string };
const count = (column: string): Column => ({ sql: sum(column), ...COUNT });

/** Only the ends are coloured: the central figure alone does not tell a gain from a loss. */
const ESTIMATES: Record<string, Column> = {
  "Estimated net saving": { sql: net(""), ...USD },
  "Estimated low": { sql: net("_low"), ...USD, steps: GAIN_OR_LOSS },
  "Estimated high": { sql: net("_high"), ...USD, steps: GAIN_OR_LOSS },
};
const COSTS: Record<string, Column> = {
  Billed: { sql: BILLED, ...EXACT_USD, missing: NO_PRICE },
  ...ESTIMATES,
  Requests: count("requests"),
  "Unpriced tokens": count("unpriced_tokens"),
};

interface Breakdown {
  title: string;
  description: string;
  /** Each heading with its expression. */
  names: Record<string, string>;
  columns: Record<string, Column>;
  rows: string;
  order: string;
  width: number;
}

function breakdown({ names, columns, rows, order, ...basics }: Breakdown) {
  const figures = Object.fromEntries(Object.entries(columns).map(([heading, { sql }]) => [heading, sql]));
  const groups = Object.keys(names).map((_, index) => index + 1);
  const sql = select({ ...names, ...figures }, `${rows}\nGROUP BY ${groups.join(", ")}\nORDER BY ${order}`);
  return table({ ...basics, sql, columns, empty: NO_ROWS });
}

const costs = (
  title: string,
  names: Record<string, string>,
  width: number,
  order = '"Billed" DESC NULLS LAST',
) =>
  breakdown({
    title,
    description:
      "Billed is measured, at the gateway's prices. The estimate is against calling the same tools directly, with the ends of its range. No dollar figure includes the unpriced tokens.",
    names,
    columns: COSTS,
    rows: USAGE,
    order,
    width,
  });

/** Something that the billed cost lacks. */
const gap = (title: string, description: string, column: string, rows = USAGE) =>
  stat({
    title,
    description,
    sql: select({ [title]: `COALESCE(${sum(column)}, 0)` }, rows),
    ...COUNT,
    steps: ["text", [1, "orange"]],
    empty: NO_ROWS,
    width: 6,
    height: 3,
  });

const headline = [
  stat({
    title: "Billed cost",
    description:
      "Measured: the tokens and web searches that the API reported, at the gateway's prices. Leaves out what the three panels on unpriced, unmetered and dropped usage count, and usage that is billed to customers or under Priority Tier.",
    sql: select({ Billed: BILLED }, USAGE),
    ...EXACT_USD,
    empty: "No priced usage",
    width: 6,
  }),
  stat({
    title: "Estimated net saving",
    description:
      "What calling the same tools directly would have added, less PTC's prompt, scripts and their output, at the gateway's prices. Negative where PTC costs more. Leaves out container time, and models without prices.",
    sql: select(NET_WITH_RANGE, USAGE),
    ...USD,
    steps: GAIN_OR_LOSS,
    empty: "No PTC traffic with a price",
    width: 12,
  }),
  stat({
    title: "Estimated container cost",
    description: "Container time at the gateway's prices, before your organization's free hours.",
    sql: select({ Cost: "SUM(estimated_container_usd)" }, USAGE),
    ...USD,
    empty: NO_ROWS,
    width: 6,
  }),
  stat({
    title: "Requests",
    description: "All that the gateways recorded, refused ones included.",
    sql: select({ Requests: sum("requests") }, USAGE),
    ...COUNT,
    empty: NO_ROWS,
    width: 6,
    height: 3,
  }),
  gap(
    "Unpriced tokens",
    "Tokens of models without prices. Give a price in the settings, and run `ptc-gateway history reprice`.",
    "unpriced_tokens",
  ),
  gap(
    "Unmetered requests",
    "Requests that may have cost money, but whose usage the gateway did not see.",
    "unmetered_requests",
  ),
  gap(
    "Dropped records",
    "Records that a gateway dropped while the database was away. The filters do not apply.",
    "dropped_records",
    `FROM ptc_daily_dropped\nWHERE ${IN_RANGE}`,
  ),
];

const days = [
  graph({
    title: "Billed cost by day and team",
    description: "Reported usage at the gateway's prices. An app's team is set under `[apps.NAME]`.",
    sql: select({ time: DAY, metric: shown("team"), value: BILLED }, `${USAGE}\nGROUP BY 1, 2\nORDER BY 1`),
    unit: "currencyUSD",
    stacked: true,
    empty: NO_ROWS,
    width: 12,
  }),
  graph({
    title: "Estimated net saving by day",
    description: "The band is the estimate's range. Below zero, PTC costs more than direct calling would.",
    sql: select({ time: DAY, ...NET_WITH_RANGE }, `${USAGE}\nGROUP BY 1\nORDER BY 1`),
    unit: "currencyUSD",
    isNetSaving: true,
    empty: NO_ROWS,
    width: 12,
  }),
];

const breakdowns = [
  costs("By month and team", { Month: "to_char(day, 'YYYY-MM')", Team: shown("team") }, 24, "1 DESC, 2"),
  costs("By app", { App: "app", Team: shown("team") }, 24),
];

const MISSES = from("ptc_daily_cache_misses");
const MISS_COST = "CASE WHEN SUM(misses) > SUM(unpriced_misses) THEN SUM(estimated_usd) END";

const misses = [
  breakdown({
    title: "Estimated cost of cache misses",
    description:
      "A miss is a response that paid again for a prefix which had been sent before. Its cost is the part of the bill that a hit would have saved. `ptc-gateway plan` names the place and the remedy.",
    names: { App: "app", Cause: "cause" },
    columns: {
      "Estimated cost": { sql: MISS_COST, ...USD, missing: NO_PRICE },
      Misses: count("misses"),
      "Estimated tokens": count("estimated_tokens"),
    },
    rows: MISSES,
    order: '"Estimated cost" DESC NULLS LAST',
    width: 13,
  }),
  graph({
    title: "Estimated cost of cache misses by day and cause",
    description: "Leaves out models without prices.",
    sql: select({ time: DAY, metric: "cause", value: MISS_COST }, `${MISSES}\nGROUP BY 1, 2\nORDER BY 1`),
    unit: "currencyUSD",
    stacked: true,
    empty: "No cache misses",
    width: 11,
  }),
];

const modelsAndTools = [
  costs("By model", { Model: shown("model") }, 24),
  breakdown({
    title: "Estimated saving by tool",
    description:
      'The API bills requests and not tools, so a tool has only an estimate. "(no call)" is the overhead of conversations in which code called nothing.',
    names: { Tool: "tool", App: "app" },
    columns: {
      ...ESTIMATES,
      "Results to code": count("programmatic_results"),
      "Results to the model": count("direct_results"),
      "Overdue calls": count("overdue_calls"),
    },
    rows: from("ptc_daily_tools"),
    order: '"Estimated net saving" DESC NULLS LAST',
    width: 24,
  }),
];

const findings = [
  breakdown({
    title: "Findings",
    description:
      "`ptc-gateway rules NAME` explains a rule. In observe mode, what enforce mode would refuse is only warned of.",
    names: { Rule: "rule", App: "app" },
    columns: {
      Refused: count("denied"),
      Repaired: count("repaired"),
      Warned: count("warned"),
      "Enforce would refuse": count("would_deny"),
    },
    rows: from("ptc_daily_findings"),
    order: "3 DESC, 6 DESC, 4 DESC, 5 DESC",
    width: 24,
  }),
];

export const history = frame({
  name: "History",
  description:
    "What the API billed and what PTC is estimated to have saved, from the record of every request.",
  from: "now-30d/d",
  refresh: "5m",
  variables,
  rows: {
    "Totals for every day in the time range, by the history's time zone": headline,
    "By day": days,
    "By team and app": breakdowns,
  },
  collapsedRows: {
    "By model and tool": modelsAndTools,
    "Cache misses": misses,
    "What the rules found": findings,
    Trials: trials,
  },
});
