// Panels and variables on the history's views in PostgreSQL.

import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { filter } from "./frame.ts";
import {
  type Basics,
  type Format,
  type GraphLook,
  graphLook,
  type Panel,
  statLook,
  tableLook,
} from "./looks.ts";

const DATABASE = { type: "grafana-postgresql-datasource", uid: "$database" };

/** The time picker's zone. The macros give UTC, whatever the picker shows. */
const ZONE = `\${__timezone:sqlstring}`;
const date = (macro: string) => `(${macro}::timestamptz AT TIME ZONE ${ZONE})::date`;
const ENDS_NOW = "ABS(EXTRACT(EPOCH FROM now() - $__timeTo()::timestamptz)) < 300";

/**
 * The views have whole days, so each date that the time picker shows counts. A range that ends now has no last
 * date, since the history's zone may be a day ahead.
 */
export const IN_RANGE = `day >= ${date("$__timeFrom()")}\n  AND (day <= ${date("$__timeTo()")} OR ${ENDS_NOW})`;

/** Where a time axis has the row's date. */
export const DAY = `day::timestamp AT TIME ZONE ${ZONE}`;

/** An empty name could be neither seen nor chosen. */
export const shown = (column: string) => `COALESCE(NULLIF(${column}, ''), '(none)')`;

const FILTERS = { team: "Team", app: "App", model: "Model" };

export const variables = [
  new dashboard.DatasourceVariableBuilder("database").label("Database").type(DATABASE.type),
  ...Object.entries(FILTERS).map(([name, label]) =>
    filter(name, label, "NULL")
      .datasource(DATABASE)
      .query(`SELECT DISTINCT ${shown(name)} FROM ptc_daily_usage WHERE ${IN_RANGE}`),
  ),
];

/** "All" is NULL, for which IN gives NULL too. */
export const isChosen = (name: string) => `COALESCE(${shown(name)} IN (\${${name}:sqlstring}), true)`;

/** A view's rows that are in the time range and chosen. */
export function from(view: string): string {
  return `FROM ${view}\nWHERE ${[IN_RANGE, ...Object.keys(FILTERS).map(isChosen)].join("\n  AND ")}`;
}

/** `columns` are headings, each with its expression. */
export function select(columns: Record<string, string>, rest: string): string {
  const list = Object.entries(columns).map(([heading, sql]) => `${sql} AS "${heading}"`);
  return `SELECT\n  ${list.join(",\n  ")}\n${rest}`;
}

/** The SDK has no builder for SQL queries. */
function query(rawSql: string, format: "table" | "time_series") {
  const target = { datasource: DATABASE, refId: "A", editorMode: "code", rawQuery: true, format, rawSql };
  return { build: () => ({ ...target, _implementsDataqueryVariant: () => {} }) };
}

export function stat(spec: Basics & Format & { sql: string }): Panel {
  return statLook(spec).datasource(DATABASE).withTarget(query(spec.sql, "table"));
}

/** The query's columns are `time`, then either `metric` and a value, or one for each series. */
export function graph(spec: Basics & GraphLook & { sql: string }): Panel {
  const panel = graphLook(spec, spec.sql.includes("estimated_"))
    .datasource(DATABASE)
    .withTarget(query(spec.sql, "time_series"));
  return spec.stacked
    ? panel.drawStyle(common.GraphDrawStyle.Bars)
    : panel.showPoints(common.VisibilityMode.Always);
}

export function table(spec: Basics & { sql: string; columns: Record<string, Format> }): Panel {
  return tableLook(spec, spec.columns).datasource(DATABASE).withTarget(query(spec.sql, "table"));
}
