// A dashboard's JSON by Grafana's own types, with only the panel types that are allowed here.
// The SDK leaves a panel's options untyped, so a test checks the generated files against this.

import type * as grafana from "@grafana/schema";
import type * as stat from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen";
import type * as table from "@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen";
import type * as timeseries from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";

/** `T` with each enum replaced by its values, as JSON has them. */
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

type Replace<T, With> = Omit<T, keyof With> & With;

type Panel<Type, Options, Custom> = Replace<
  grafana.Panel,
  {
    type: Type;
    options: Options;
    fieldConfig: Replace<
      grafana.FieldConfigSource,
      { defaults: Replace<grafana.FieldConfig, { custom?: Custom }> }
    >;
  }
>;

/** The SDK gives every variable the fields of an interval variable. Grafana ignores them. */
type Variable = grafana.VariableModel & { auto: false; auto_min: string; auto_count: number };

export type DashboardJson = Json<
  Replace<
    grafana.Dashboard,
    {
      templating: { list: Variable[] };
      panels: (
        | grafana.RowPanel
        | Panel<"stat", stat.Options, never>
        | Panel<"table", table.Options, Partial<table.FieldConfig>>
        | Panel<"timeseries", timeseries.Options, timeseries.FieldConfig>
      )[];
    }
  >
>;
