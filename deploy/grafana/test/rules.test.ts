// The rule file, its promtool cases, and its table in the docs.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import {
  alerts,
  dashboard,
  panelsOf,
  quoted,
  ROOT,
  RULES_FILE,
  read,
  records,
  tableRows,
} from "./support/files.ts";
import { promtool } from "./support/tools.ts";

const CASES_FILE = join(ROOT, "deploy/prometheus/rules.test.yaml");
const groups = parse(read(CASES_FILE)).tests;

test("promtool accepts the rules", () => promtool(["check", "rules", "--lint-fatal", RULES_FILE]));

test("the rules pass their cases", () => promtool(["test", "rules", CASES_FILE]));

test("every alert has a case that fires and one that does not", () => {
  const cases = groups.flatMap((group) => group.alert_rule_test ?? []);
  for (const { alert } of alerts) {
    const fires = cases.filter(({ alertname }) => alertname === alert).map((it) => it.exp_alerts?.length > 0);
    assert.deepEqual(new Set(fires), new Set([true, false]), alert);
  }
});

test("every alert has a severity, a summary and one line of runbook", () => {
  for (const { alert, labels, annotations } of alerts) {
    assert.match(labels.severity, /^(critical|warning|info)$/, alert);
    assert.match(annotations.summary, /^.+$/, alert);
    assert.match(annotations.runbook, /^.+$/, alert);
  }
});

test("a panel that a runbook names is on that dashboard", () => {
  const runbooks = alerts.map(({ annotations }) => annotations.runbook).join("\n");
  const mentions = [...runbooks.matchAll(/"([^"]+)" on the (\w+) dashboard/g)];
  assert.notEqual(mentions.length, 0);
  for (const [, name, board] of mentions) {
    const panels = panelsOf(dashboard(board.toLowerCase()));
    assert.ok(
      panels.some(({ title }) => title.startsWith(name)),
      name,
    );
  }
});

test("docs/guide/operate.md lists every alert with its severity, and every recording rule", () => {
  assert.deepEqual(
    tableRows("docs/guide/operate.md", /^`Ptc/).map(([name, severity]) => [...quoted(name), severity]),
    alerts.map(({ alert, labels }) => [alert, labels.severity]),
  );
  assert.deepEqual(
    tableRows("docs/guide/operate.md", /:ptc_/).flatMap(([names]) => quoted(names)),
    records.map(({ record }) => record),
  );
});
