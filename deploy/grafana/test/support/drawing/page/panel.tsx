// One panel. Grafana's application has the panels, but each is a thin layer over a component of its libraries.

import {
  type DataFrame,
  dateTime,
  getDisplayValueAlignmentFactors,
  getFieldDisplayValues,
} from "@grafana/data";
import type * as stat from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen";
import type * as table from "@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen";
import type * as timeseries from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";
import { BigValue, ErrorBoundary, PanelChrome, TimeSeries, useTheme2, VizRepeater } from "@grafana/ui";
import { TableNG } from "@grafana/ui/unstable";
import type { Period } from "../../sql.ts";
import type { Panel } from "../types.ts";

interface Props {
  panel: Panel;
  frames: DataFrame[];
  period: Period;
  width: number;
  height: number;
}

function Stat({ panel, frames, width, height }: Props) {
  const theme = useTheme2();
  const { reduceOptions, orientation, textMode, ...look } = panel.options as stat.Options;
  const { fieldConfig } = panel;
  const values = getFieldDisplayValues({
    data: frames,
    fieldConfig,
    reduceOptions,
    theme,
    replaceVariables: (text) => text,
  });
  return (
    <VizRepeater
      {...{ width, height, orientation }}
      source={frames}
      getValues={() => values}
      getAlignmentFactors={getDisplayValueAlignmentFactors}
      renderCounter={0}
      itemSpacing={3}
      autoGrid
      renderValue={({ value, ...box }) => (
        <BigValue {...look} {...box} {...{ theme, textMode }} value={value.display} />
      )}
    />
  );
}

function NoData({ panel }: Props) {
  return (
    <div style={{ display: "grid", placeItems: "center", height: "100%" }}>
      {panel.fieldConfig.defaults.noValue}
    </div>
  );
}

function Graph({ panel, frames, period, width, height }: Props) {
  const { legend } = panel.options as timeseries.Options;
  const raw = { from: dateTime(period.from), to: dateTime(period.to) };
  return (
    <TimeSeries {...{ frames, legend, width, height }} timeRange={{ ...raw, raw }} timeZone={period.zone} />
  );
}

function Table({ panel, frames: [data], width, height }: Props) {
  const { sortBy, cellHeight } = panel.options as table.Options;
  // Without virtualization, columns that are scrolled out of sight can be inspected too.
  return data && <TableNG {...{ data, sortBy, cellHeight, width, height }} enableVirtualization={false} />;
}

export function PanelView(props: Props) {
  const { type, title, description } = props.panel;
  const isEmpty = props.frames.every(({ length }) => length === 0);
  const Body = isEmpty && type !== "stat" ? NoData : { stat: Stat, timeseries: Graph, table: Table }[type];
  return (
    <PanelChrome
      {...{ title, description }}
      width={props.width}
      height={props.height}
      padding={type === "table" ? "none" : "md"}
    >
      {(width, height) => (
        <ErrorBoundary>
          {({ error }) =>
            error ? <p role="alert">{error.message}</p> : <Body {...props} {...{ width, height }} />
          }
        </ErrorBoundary>
      )}
    </PanelChrome>
  );
}
