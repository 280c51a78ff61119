// The variables of the Prometheus dashboards.

import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { filter } from "./frame.ts";
import { DATASOURCE } from "./panels.ts";
import { scope } from "./promql.ts";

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

export function variables(...names: (keyof typeof VARIABLES)[]) {
  const variable = (name: keyof typeof VARIABLES) => {
    const { label, series } = VARIABLES[name];
    // Unlike a list of the values, this pattern also matches series that lack the label.
    return filter(name, label, ".*").datasource(DATASOURCE).query(`label_values(${series}, ${name})`);
  };
  return [
    new dashboard.DatasourceVariableBuilder("datasource").label("Data source").type(DATASOURCE.type),
    ...names.map(variable),
  ];
}
