// The three kinds of panel that the dashboards use, each with one look.

import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import {
  DataqueryBuilder,
  PromQueryFormat,
  QueryEditorMode,
} from "@grafana/grafana-foundation-sdk/prometheus";
import { PanelBuilder as StatBuilder } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as TableBuilder } from "@grafana/grafana-foundation-sdk/table";
import { PanelBuilder as GraphBuilder } from "@grafana/grafana-foundation-sdk/timeseries";

export const DATASOURCE = { type: "prometheus", uid: "$datasource" };

export const NO_PRICE = "no price";

export type Panel = StatBuilder | GraphBuilder | TableBuilder;

/** Ids from Grafana's list of units. */
type Unit = "currencyUSD" | "short" | "percentunit" | "s" | "reqps" | "cpm" | "bytes" | "Bps" | "suffix: h";

/** The base colour, then each threshold with the colour from there up. */
export type Steps = [base: string, ...steps: [from: number, color: string][]];

interface Basics {
  title: string;
  description: string;
  /** What it means that the query returns nothing. */
  empty: string;
  /** Of 24 columns. */
  width: number;
}

interface Figure {
  expr: string;
  unit: Unit;
  decimals?: number;
  steps?: Steps;
  /** What an empty cell of a table means. */
  missing?: string;
}

interface Stat {
  /** Queries for the ends of an estimate's range, which then stand beside it. */
  range?: { low: string; high: string };
}

interface Graph {
  unit: Unit;
  /** Each legend with its query. */
  series: Record<string, string>;
  /** Fixed colours, by the name that the legend shows. */
  colors?: Record<string, string>;
  /** A pattern for the legends of series that are drawn thin, such as the ends of a range. */
  thin?: string;
  stacked?: boolean;
  /** Whether values can be below zero. */
  signed?: boolean;
}

interface Table {
  /** Each label with its heading. */
  labels: Record<string, string>;
  /** Each heading with its figure. The first sorts the rows. */
  columns: Record<string, Figure>;
  ascending?: boolean;
  /** The heading that sorts the rows in which the first figure is missing. */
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

function thresholds([base, ...steps]: Steps) {
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps([{ value: null, color: base }, ...steps.map(([value, color]) => ({ value, color }))]);
}

function begin<P extends Panel>(panel: P, { title, description, empty, width }: Basics, height: number): P {
  panel
    .title(title)
    .description(description)
    .datasource(DATASOURCE)
    .noValue(empty)
    .span(width)
    .height(height);
  return panel;
}

export function stat(spec: Basics & Figure & Stat): Panel {
  // Without this, an empty panel takes the base colour, which says "good" or "bad".
  const neutralWhenEmpty: dashboard.ValueMapping = {
    type: dashboard.MappingType.SpecialValue,
    options: { match: dashboard.SpecialValueMatch.Null, result: { text: spec.empty, color: "text" } },
  };
  const unknownCost: dashboard.ValueMapping = {
    type: dashboard.MappingType.SpecialValue,
    options: { match: dashboard.SpecialValueMatch.NotANumber, result: { text: NO_PRICE, color: "orange" } },
  };
  const figures = Object.entries({ central: spec.expr, ...spec.range });
  const panel = begin(new StatBuilder(), spec, 4)
    .targets(figures.map(([name, expr], index) => query(expr, index).instant().legendFormat(name)))
    .unit(spec.unit)
    .thresholds(thresholds(spec.steps ?? ["text"]))
    .mappings(spec.unit === "currencyUSD" ? [unknownCost, neutralWhenEmpty] : [neutralWhenEmpty])
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["last"]));
  return spec.decimals === undefined ? panel : panel.decimals(spec.decimals);
}

export function graph(spec: Basics & Graph): Panel {
  const series = Object.entries(spec.series);
  const panel = begin(new GraphBuilder(), spec, 8)
    .targets(series.map(([legend, expr], index) => query(expr, index).range().legendFormat(legend)))
    .unit(spec.unit)
    .colorScheme(new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.PaletteClassic))
    .axisSoftMin(0)
    .lineWidth(spec.stacked ? 1 : 2)
    .fillOpacity(spec.stacked ? 40 : 0)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .tooltip(
      new common.VizTooltipOptionsBuilder()
        .mode(common.TooltipDisplayMode.Multi)
        .sort(common.SortOrder.Descending),
    );
  if (spec.stacked) {
    panel.stacking(new common.StackingConfigBuilder().mode(common.StackingMode.Normal).group("A"));
  }
  if (spec.signed) {
    panel
      .axisSoftMax(0)
      .thresholds(thresholds(["red", [0, "transparent"]]))
      .thresholdsStyle(
        new common.GraphThresholdsStyleConfigBuilder().mode(common.GraphThresholdsStyleMode.Area),
      );
  }
  if (series.some(([, expr]) => expr.includes("ptc_estimated_"))) {
    panel.lineStyle(new common.LineStyleBuilder().fill("dash").dash([10, 6]));
  }
  if (spec.thin) {
    panel.overrideByRegexp(`/^(${spec.thin})$/`, [
      { id: "custom.lineWidth", value: 1 },
      { id: "custom.lineStyle", value: { fill: "dot", dash: [0, 6] } },
    ]);
  }
  for (const [name, fixedColor] of Object.entries(spec.colors ?? {})) {
    panel.overrideByName(name, [{ id: "color", value: { mode: "fixed", fixedColor } }]);
  }
  return panel;
}

export function table(spec: Basics & Table): Panel {
  const columns = Object.entries(spec.columns);
  // Grafana tells the value fields apart only where there are several queries.
  const field = (index: number) => (columns.length > 1 ? `Value #${refId(index)}` : "Value");
  const headings = {
    ...spec.labels,
    ...Object.fromEntries(columns.map(([name], index) => [field(index), name])),
  };
  const panel = begin(new TableBuilder(), spec, 8)
    .targets(columns.map(([, { expr }], index) => query(expr, index).instant().format(PromQueryFormat.Table)))
    .withTransformation({ id: "merge", options: {} })
    .withTransformation({
      id: "organize",
      options: {
        excludeByName: { Time: true },
        indexByName: Object.fromEntries(Object.keys(headings).map((name, index) => [name, index])),
        renameByName: headings,
      },
    })
    .minWidth(80)
    .sortBy(
      columns
        .slice(0, 1)
        .map(([name]) => new common.TableSortByFieldStateBuilder().displayName(name).desc(!spec.ascending)),
    );
  if (spec.thenBy) {
    // The table's own sort is stable, so it keeps this order among equals.
    panel.withTransformation({
      id: "sortBy",
      options: { sort: [{ field: spec.thenBy, desc: !spec.ascending }] },
    });
  }
  for (const [name, { unit, decimals, steps, missing = "–" }] of columns) {
    // The panel's text for "no rows" would otherwise fill each empty cell.
    const properties: dashboard.DynamicConfigValue[] = [
      { id: "unit", value: unit },
      { id: "noValue", value: missing },
    ];
    if (decimals !== undefined) {
      properties.push({ id: "decimals", value: decimals });
    }
    if (steps) {
      properties.push(
        { id: "thresholds", value: thresholds(steps).build() },
        { id: "custom.cellOptions", value: { type: common.TableCellDisplayMode.ColorText } },
      );
    }
    panel.overrideByName(name, properties);
  }
  // The SDK still adds this option, which Grafana's schema has dropped.
  delete panel.build().options.footer;
  return panel;
}
