// What surrounds the panels: variables, links, rows and ids.

import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { DATASOURCE, type Panel } from "./panels.ts";
import { scope } from "./promql.ts";

const TAG = "ptc-gateway";

const VARIABLES = {
  namespace: { label: "Namespace", series: "ptc_build_info" },
  pod: { label: "Pod", series: scope("namespace")("ptc_build_info") },
  // An app that was only ever refused has requests and no bill.
  app: {
    label: "App",
    series: scope("namespace")("", '__name__=~"ptc_requests_total|ptc_billed_responses_total"'),
  },
  model: { label: "Model", series: scope("namespace", "app")("ptc_billed_responses_total") },
};

interface Frame {
  name: string;
  description: string;
  from: string;
  refresh: string;
  variables: (keyof typeof VARIABLES)[];
  /** Each row's title with its panels. */
  rows: Record<string, Panel[]>;
}

function variable(name: keyof typeof VARIABLES) {
  const { label, series } = VARIABLES[name];
  return (
    new dashboard.QueryVariableBuilder(name)
      .label(label)
      .datasource(DATASOURCE)
      .query(`label_values(${series}, ${name})`)
      .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
      .sort(dashboard.VariableSort.AlphabeticalAsc)
      .multi(true)
      .includeAll(true)
      // Unlike a list of the values, this also matches series that lack the label.
      .allValue(".*")
      .current({ text: "All", value: "$__all" })
  );
}

export function frame(spec: Frame): dashboard.Dashboard {
  const builder = new dashboard.DashboardBuilder(`PTC gateway: ${spec.name}`)
    .uid(`${TAG}-${spec.name.toLowerCase()}`)
    .description(spec.description)
    .tags([TAG])
    .time({ from: spec.from, to: "now" })
    .refresh(spec.refresh)
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(
      new dashboard.DashboardLinkBuilder("PTC gateway")
        .type(dashboard.DashboardLinkType.Dashboards)
        .tags([TAG])
        .includeVars(true)
        .keepTime(true),
    )
    .variables([
      new dashboard.DatasourceVariableBuilder("datasource").label("Data source").type(DATASOURCE.type),
      ...spec.variables.map(variable),
    ]);
  let id = 0;
  for (const [title, panels] of Object.entries(spec.rows)) {
    builder.withRow(new dashboard.RowBuilder(title).id(++id));
    for (const panel of panels) {
      builder.withPanel(panel.id(++id));
    }
  }
  const built = builder.build();
  for (const link of built.links ?? []) {
    // The SDK's default hides the way to the other dashboard in a menu.
    delete link.placement;
  }
  return built;
}
