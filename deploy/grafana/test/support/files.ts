// The committed files under test, parsed.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import type { Dashboard } from "./drawing/types.ts";

export const ROOT = resolve(import.meta.dirname, "../../../..");
export const PACKAGE = join(ROOT, "deploy/grafana");
export const RULES_FILE = join(ROOT, "deploy/prometheus/rules.yaml");

export const read = (path: string) => readFileSync(resolve(ROOT, path), "utf8");

export const dashboard = (name: string): Dashboard =>
  JSON.parse(read(`deploy/grafana/dashboards/${name}.json`));
/** Also those in collapsed rows. */
export const panelsOf = ({ panels }: Dashboard) =>
  panels.flatMap((it) => (it.type === "row" ? it.panels : [it]));

/** Those on Prometheus, with their panels. */
export const dashboards = ["savings", "health"].map(dashboard);
export const panels = dashboards.flatMap(panelsOf);
export const historyDashboard = dashboard("history");

const groups: { rules: { record?: string; alert?: string }[] }[] = parse(read(RULES_FILE)).groups;
const rules = groups.flatMap((group) => group.rules);
export const records = rules.filter((rule) => rule.record);
export const alerts = rules.filter((rule) => rule.alert);

export const quoted = (text: string) => [...text.matchAll(/`([^`]+)`/g)].map(([, word]) => word);

/** The cells of each table row in a Markdown file whose first cell matches. An empty one repeats the last. */
export function tableRows(path: string, firstCell: RegExp): string[][] {
  const lines = read(path).match(/^\|.*\|$/gm) ?? [];
  const cells = (line: string) =>
    line
      .slice(1, -1)
      .split("|")
      .map((cell) => cell.trim());
  const rows = lines.map(cells);
  for (const [index, row] of rows.entries()) {
    row[0] ||= rows[index - 1]?.[0] ?? "";
  }
  return rows.filter(([first = ""]) => firstCell.test(first));
}
