// The committed dashboards: current, valid for Grafana, and true to their conventions.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { files } from "../src/dashboards.ts";
import { historyDashboard, dashboards as onPrometheus, PACKAGE, panels, panelsOf } from "./support/files.ts";
import { metricsIn } from "./support/promql.ts";
import { run, scratch } from "./support/tools.ts";

const dashboards = [...onPrometheus, historyDashboard];

function typeCheck(dashboards: unknown[]) {
  const directory = scratch();
  const source = `import type { DashboardJson } from ${JSON.stringify(join(PACKAGE, "src/schema.ts"))};
    export const all: DashboardJson[] = ${JSON.stringify(dashboards, null, 1)};`;
  const config = {
    extends: join(PACKAGE, "tsconfig.json"),
    compilerOptions: { types: [] },
    include: ["*.mts"],
  };
  writeFileSync(join(directory, "dashboards.mts"), source);
  writeFileSync(join(directory, "tsconfig.json"), JSON.stringify(config));
  return run(join(PACKAGE, "node_modules/.bin/tsc"), ["--project", directory]);
}

test("the committed files are what the source generates", () => {
  for (const { path, text } of files) {
    assert.ok(readFileSync(path, "utf8") === text, `${path} is stale: run \`npm run generate\``);
  }
});

test("they fit Grafana's schema", () => {
  const { status, output } = typeCheck(dashboards);
  assert.equal(status, 0, output);
});

test("the schema refuses other panel types, unknown options and wrong values", () => {
  const mistakes = [
    ['"type":"table"', '"type":"piechart"', /piechart/],
    ['"lineWidth"', '"lineWeight"', /lineWeight/],
    ['"graphMode":"none"', '"graphMode":"never"', /never/],
  ] as const;
  for (const [right, wrong, complaint] of mistakes) {
    assert.match(typeCheck(JSON.parse(JSON.stringify(dashboards).replace(right, wrong))).output, complaint);
  }
});

test("a panel shows estimates under a title that says so, or shows none", () => {
  for (const { title, targets } of panels) {
    for (const metric of targets.flatMap(({ expr }) => metricsIn(expr))) {
      assert.equal(metric.startsWith("ptc_estimated_"), title.startsWith("Estimated"), `${title}: ${metric}`);
    }
  }
});

test("every series is filtered by namespace, and no recording rule is needed", () => {
  for (const { expr } of panels.flatMap(({ targets }) => targets)) {
    assert.equal(expr.match(/\{namespace=~"\$namespace"/g)?.length, metricsIn(expr).length, expr);
    assert.doesNotMatch(expr, /:ptc_/);
  }
});

test("each dashboard defines the variables that it uses, and uses those that it defines", () => {
  for (const { panels, templating } of dashboards) {
    const used = JSON.stringify(panels).match(/(?<=\$\{?)[a-z]\w*/g);
    assert.deepEqual(new Set(used), new Set(templating.list.map(({ name }) => name)));
  }
});

test("each line of panels fills the grid", () => {
  for (const dashboard of dashboards) {
    const positions = panelsOf(dashboard).map(({ gridPos }) => gridPos);
    for (const [y, line] of Map.groupBy(positions, ({ y }) => y)) {
      const width = line.reduce((width, { w }) => width + w, 0);
      assert.equal(width, 24, `${dashboard.title}, at y = ${y}`);
      assert.equal(new Set(line.map(({ h }) => h)).size, 1, `${dashboard.title}, heights at y = ${y}`);
    }
  }
});
