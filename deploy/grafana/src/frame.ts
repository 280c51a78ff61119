// What surrounds the panels: variables, links, rows and ids.

import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import type { Panel } from "./looks.ts";

const TAG = "ptc-gateway";

interface Frame {
  name: string;
  description: string;
  from: string;
  refresh: string;
  variables: (dashboard.DatasourceVariableBuilder | dashboard.QueryVariableBuilder)[];
  /** Each row's title with its panels. */
  rows: Record<string, Panel[]>;
  /** Rows below those, whose queries run only once they are opened. */
  collapsedRows: Record<string, Panel[]>;
}

/** A variable that chooses several values. `all` is what stands in a query while all are chosen. */
export function filter(name: string, label: string, all: string) {
  return new dashboard.QueryVariableBuilder(name)
    .label(label)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc)
    .multi(true)
    .includeAll(true)
    .allValue(all)
    .current({ text: "All", value: "$__all" });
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
    .timezone("browser")
    .variables(spec.variables);
  let id = 0;
  for (const [title, panels] of Object.entries(spec.rows)) {
    builder.withRow(new dashboard.RowBuilder(title).id(++id));
    for (const panel of panels) {
      builder.withPanel(panel.id(++id));
    }
  }
  for (const [title, panels] of Object.entries(spec.collapsedRows)) {
    const row = new dashboard.RowBuilder(title).id(++id).collapsed(true);
    for (const panel of panels) {
      row.withPanel(panel.id(++id));
    }
    builder.withRow(row);
  }
  const built = builder.build();
  for (const link of built.links ?? []) {
    // The SDK's default hides the way to the other dashboards in a menu.
    delete link.placement;
  }
  return built;
}
