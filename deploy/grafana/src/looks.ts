// How the three kinds of panel look, whatever their data source.

import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { PanelBuilder as StatBuilder } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as TableBuilder } from "@grafana/grafana-foundation-sdk/table";
import { PanelBuilder as GraphBuilder } from "@grafana/grafana-foundation-sdk/timeseries";

export const GAIN_OR_LOSS: Steps = ["red", [0, "green"]];
export const NO_PRICE = "no price";
export const COUNT = { unit: "short" } as const;
/** `currencyUSD` would show $1.45K. Only for costs, since a minus would come after the dollar sign. */
export const EXACT_USD = { unit: "prefix:$", decimals: 2 } as const;
/** Grafana's own unit for this reads "c/m". */
export const PER_MINUTE = "count:/min";
/** What an estimate and the ends of its range are called in a stat or a graph. */
export const ENDS = { central: "Estimate", low: "Low", high: "High" } as const;

export type Panel = StatBuilder | GraphBuilder | TableBuilder;

/** Ids from Grafana's list of units. */
type Unit =
  | "currencyUSD"
  | "prefix:$"
  | "short"
  | "percentunit"
  | "s"
  | "reqps"
  | typeof PER_MINUTE
  | "bytes"
  | "suffix: h";

/** The base colour, then each threshold with the colour from there up. */
export type Steps = [base: string, ...steps: [from: number, color: string][]];

export interface Basics {
  title: string;
  description: string;
  /** What it means that the query returns nothing. */
  empty: string;
  /** Of 24 columns. */
  width: number;
  /** In lines of the grid, where it is not the usual one for its kind. */
  height?: number;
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
  stacked?: boolean;
  /** Whether its series are the `ENDS` of a net saving, whose range is drawn as a band. */
  isNetSaving?: boolean;
}

function thresholds([base, ...steps]: Steps) {
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps([{ value: null, color: base }, ...steps.map(([value, color]) => ({ value, color }))]);
}

function begin<P extends Panel>(panel: P, spec: Basics, usualHeight: number): P {
  const { title, description, empty, width, height = usualHeight } = spec;
  panel.title(title).description(description).noValue(empty).span(width).height(height);
  return panel;
}

/** Without this, a missing figure takes the base colour, which says "good" or "bad". */
function neutralWhenEmpty(text: string): dashboard.ValueMapping {
  return {
    type: dashboard.MappingType.SpecialValue,
    options: { match: dashboard.SpecialValueMatch.Null, result: { text, color: "text" } },
  };
}

export function statLook(spec: Basics & Format) {
  const empty = neutralWhenEmpty(spec.empty);
  const unknownCost: dashboard.ValueMapping = {
    type: dashboard.MappingType.SpecialValue,
    options: { match: dashboard.SpecialValueMatch.NotANumber, result: { text: NO_PRICE, color: "orange" } },
  };
  const panel = begin(new StatBuilder(), spec, 4)
    .unit(spec.unit)
    .thresholds(thresholds(spec.steps ?? ["text"]))
    .mappings(spec.unit === "currencyUSD" ? [unknownCost, empty] : [empty])
    // Left to itself, Grafana gives each figure another size, and lets those of a range touch.
    .text(new common.VizTextDisplayOptionsBuilder().titleSize(14).valueSize(spec.width < 4 ? 24 : 30))
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["last"]));
  return spec.decimals === undefined ? panel : panel.decimals(spec.decimals);
}

export function graphLook(spec: Basics & GraphLook, isEstimate: boolean) {
  const panel = begin(new GraphBuilder(), spec, 8)
    .unit(spec.unit)
    .colorScheme(new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.PaletteClassic))
    .axisSoftMin(0)
    // A stacked series at zero would draw its line, in its colour, on top of the one below.
    .lineWidth(spec.stacked ? 0 : 2)
    .fillOpacity(spec.stacked ? 70 : 0)
    .showPoints(common.VisibilityMode.Never)
    .pointSize(5)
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
  if (spec.unit === PER_MINUTE || spec.unit === "short") {
    // A graph of zeros would otherwise reach to 100.
    panel.axisSoftMax(1);
  }
  if (spec.isNetSaving) {
    const end = [
      { id: "color", value: { mode: "fixed", fixedColor: "#8e9bb3" } },
      { id: "custom.lineWidth", value: 1 },
      { id: "custom.lineStyle", value: { fill: "solid" } },
    ];
    panel
      .axisSoftMax(0)
      .thresholds(thresholds(["red", [0, "transparent"]]))
      .thresholdsStyle(
        new common.GraphThresholdsStyleConfigBuilder().mode(common.GraphThresholdsStyleMode.Area),
      )
      .overrideByName(ENDS.central, [{ id: "color", value: { mode: "fixed", fixedColor: "green" } }])
      .overrideByName(ENDS.low, end)
      .overrideByName(ENDS.high, [
        ...end,
        { id: "custom.fillBelowTo", value: ENDS.low },
        { id: "custom.fillOpacity", value: 15 },
      ]);
  }
  if (isEstimate && !spec.stacked) {
    panel.lineStyle(new common.LineStyleBuilder().fill("dash").dash([10, 6]));
  }
  for (const [name, fixedColor] of Object.entries(spec.colors ?? {})) {
    panel.overrideByName(name, [{ id: "color", value: { mode: "fixed", fixedColor } }]);
  }
  return panel;
}

const NOTHING = "–";

/** In pixels, with room for the arrow of a sorted column. Names share what the figures leave. */
const figureWidth = (heading: string, unit: Unit) =>
  Math.max(unit === EXACT_USD.unit ? 120 : 90, 7 * heading.length + 44);

/** `columns` are the headings of those with figures. */
export function tableLook(spec: Basics, columns: Record<string, Format>) {
  // The panel's text for "no rows" would otherwise fill each empty cell.
  const panel = begin(new TableBuilder(), spec, 8)
    .minWidth(80)
    .overrideByFieldType("string", [{ id: "noValue", value: NOTHING }]);
  for (const [name, { unit, decimals, steps, missing = NOTHING }] of Object.entries(columns)) {
    const properties: dashboard.DynamicConfigValue[] = [
      { id: "unit", value: unit },
      { id: "noValue", value: missing },
      { id: "custom.width", value: figureWidth(name, unit) },
    ];
    if (decimals !== undefined) {
      properties.push({ id: "decimals", value: decimals });
    }
    if (steps) {
      properties.push(
        { id: "mappings", value: [neutralWhenEmpty(missing)] },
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
