// How the three kinds of panel look, whatever their data source.

import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { PanelBuilder as StatBuilder } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as TableBuilder } from "@grafana/grafana-foundation-sdk/table";
import { PanelBuilder as GraphBuilder } from "@grafana/grafana-foundation-sdk/timeseries";

export const GAIN_OR_LOSS: Steps = ["red", [0, "green"]];
export const NO_PRICE = "no price";
export const COUNT = { unit: "short" } as const;

export type Panel = StatBuilder | GraphBuilder | TableBuilder;

/** Ids from Grafana's list of units. */
type Unit = "currencyUSD" | "short" | "percentunit" | "s" | "reqps" | "cpm" | "bytes" | "Bps" | "suffix: h";

/** The base colour, then each threshold with the colour from there up. */
export type Steps = [base: string, ...steps: [from: number, color: string][]];

export interface Basics {
  title: string;
  description: string;
  /** What it means that the query returns nothing. */
  empty: string;
  /** Of 24 columns. */
  width: number;
}

export interface Format {
  unit: Unit;
  decimals?: number;
  steps?: Steps;
  /** What an empty cell of a table means. */
  missing?: string;
}

export interface GraphLook {
  unit: Unit;
  /** Fixed colours, by the name that the legend shows. */
  colors?: Record<string, string>;
  /** A pattern for the legends of series that are drawn thin, such as the ends of a range. */
  thin?: string;
  stacked?: boolean;
  /** Whether values can be below zero. */
  signed?: boolean;
}

function thresholds([base, ...steps]: Steps) {
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps([{ value: null, color: base }, ...steps.map(([value, color]) => ({ value, color }))]);
}

function begin<P extends Panel>(panel: P, { title, description, empty, width }: Basics, height: number): P {
  panel.title(title).description(description).noValue(empty).span(width).height(height);
  return panel;
}

export function statLook(spec: Basics & Format) {
  // Without this, an empty panel takes the base colour, which says "good" or "bad".
  const neutralWhenEmpty: dashboard.ValueMapping = {
    type: dashboard.MappingType.SpecialValue,
    options: { match: dashboard.SpecialValueMatch.Null, result: { text: spec.empty, color: "text" } },
  };
  const unknownCost: dashboard.ValueMapping = {
    type: dashboard.MappingType.SpecialValue,
    options: { match: dashboard.SpecialValueMatch.NotANumber, result: { text: NO_PRICE, color: "orange" } },
  };
  const panel = begin(new StatBuilder(), spec, 4)
    .unit(spec.unit)
    .thresholds(thresholds(spec.steps ?? ["text"]))
    .mappings(spec.unit === "currencyUSD" ? [unknownCost, neutralWhenEmpty] : [neutralWhenEmpty])
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["last"]));
  return spec.decimals === undefined ? panel : panel.decimals(spec.decimals);
}

export function graphLook(spec: Basics & GraphLook, isEstimate: boolean) {
  const panel = begin(new GraphBuilder(), spec, 8)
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
  if (isEstimate) {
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

/** `columns` are the headings of those with figures. */
export function tableLook(spec: Basics, columns: Record<string, Format>) {
  const panel = begin(new TableBuilder(), spec, 8).minWidth(80);
  for (const [name, { unit, decimals, steps, missing = "–" }] of Object.entries(columns)) {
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
