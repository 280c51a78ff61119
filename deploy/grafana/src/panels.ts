// Panels on Prometheus.

import * as common from "@grafana/grafana-foundation-sdk/common";
import {
  DataqueryBuilder,
  PromQueryFormat,
  QueryEditorMode,
} from "@grafana/grafana-foundation-sdk/prometheus";
import {
  type Basics,
  type Format,
  type GraphLook,
  graphLook,
  type Panel,
  statLook,
  tableLook,
} from "./looks.ts";

export const DATASOURCE = { type: "prometheus", uid: "$datasource" };

interface Figure extends Format {
  expr: string;
}

interface Stat {
  /** One query, or several that stand side by side, each after its name. */
  expr: string | Record<string, string>;
}

interface Graph extends GraphLook {
  /** Each legend with its query. */
  series: Record<string, string>;
}

interface Table {
  /** Each label with its heading. */
  labels: Record<string, string>;
  /** Each heading with its figure. The first sorts the rows. */
  columns: Record<string, Figure>;
  ascending?: boolean;
  /** A query that is not shown. It keeps and sorts the rows in which the first figure is missing. */
  thenBy?: string;
}

const refId = (index: number) => String.fromCharCode("A".charCodeAt(0) + index);

function query(expr: string, index = 0) {
  return new DataqueryBuilder()
    .datasource(DATASOURCE)
    .editorMode(QueryEditorMode.Code)
    .refId(refId(index))
    .expr(expr);
}

export function stat(spec: Basics & Format & Stat): Panel {
  const figures = Object.entries(typeof spec.expr === "string" ? { [spec.title]: spec.expr } : spec.expr);
  return statLook(spec)
    .datasource(DATASOURCE)
    .targets(figures.map(([name, expr], index) => query(expr, index).instant().legendFormat(name)));
}

export function graph(spec: Basics & Graph): Panel {
  const series = Object.entries(spec.series);
  const isEstimate = series.some(([, expr]) => expr.includes("ptc_estimated_"));
  return graphLook(spec, isEstimate)
    .datasource(DATASOURCE)
    .targets(series.map(([legend, expr], index) => query(expr, index).range().legendFormat(legend)));
}

export function table(spec: Basics & Table): Panel {
  const columns = Object.entries(spec.columns);
  const queries = [...columns.map(([, { expr }]) => expr), ...(spec.thenBy ? [spec.thenBy] : [])];
  // Grafana tells the value fields apart only where there are several queries.
  const field = (index: number) => (queries.length > 1 ? `Value #${refId(index)}` : "Value");
  const headings = {
    ...spec.labels,
    ...Object.fromEntries(columns.map(([name], index) => [field(index), name])),
  };
  const hidden = spec.thenBy ? [field(columns.length)] : [];
  const desc = !spec.ascending;
  return tableLook(spec, spec.columns)
    .datasource(DATASOURCE)
    .targets(queries.map((expr, index) => query(expr, index).instant().format(PromQueryFormat.Table)))
    .transformations([
      { id: "merge", options: {} },
      // The table's own sort is stable, so it keeps this order among equals.
      ...hidden.map((field) => ({ id: "sortBy", options: { sort: [{ field, desc }] } })),
      {
        id: "organize",
        options: {
          excludeByName: Object.fromEntries(["Time", ...hidden].map((name) => [name, true])),
          indexByName: Object.fromEntries(Object.keys(headings).map((name, index) => [name, index])),
          renameByName: headings,
        },
      },
    ])
    .sortBy(
      columns
        .slice(0, 1)
        .map(([name]) => new common.TableSortByFieldStateBuilder().displayName(name).desc(desc)),
    );
}
