// The dashboards, the rules and docs/reference/metrics.md against real gateways under the demo's traffic.

import assert from "node:assert/strict";
import { test } from "node:test";
import { sendRareTraffic, startCannedApi } from "./support/canned-api.ts";
import { alerts, dashboards, panels, quoted, RULES_FILE, records, tableRows } from "./support/files.ts";
import { interpolate, metricsIn, selectorsIn } from "./support/promql.ts";
import {
  eventually,
  repeat,
  startDemo,
  startGateway,
  startPrometheus,
  startSigningGateway,
  stopAll,
} from "./support/stack.ts";
import { promtool } from "./support/tools.ts";

const scrape = async (admin: string) => (await fetch(`http://${admin}/metrics`)).text();
const targets = panels.flatMap(({ title, targets }) => targets.map((target) => ({ title, ...target })));
const documented = new Map(
  tableRows("docs/reference/metrics.md", /^`ptc_/).map(([name, type, labels]) => [
    quoted(name)[0],
    { type, labels: new Set(quoted(labels)) },
  ]),
);

// Not `describe`: when its body throws, Node 22 reports the failure and still exits with 0.
test("with real gateways", async (t) => {
  const api = await startCannedApi();
  t.after(() => stopAll().finally(() => api.close()));

  const upstream = `http://127.0.0.1:${api.address().port}`;
  const [gateway, signer] = [await startGateway(upstream), await startSigningGateway(upstream)];
  const atStart = await scrape(gateway.admin);
  const demo = await startDemo();
  repeat(() => sendRareTraffic(gateway.url));

  const labelled = await startPrometheus(
    [
      { targets: [demo], labels: { namespace: "shop", pod: "demo" } },
      { targets: [gateway.admin], labels: { namespace: "shop", pod: "observer" } },
      { targets: [signer], labels: { namespace: "shop", pod: "signer" } },
    ],
    [RULES_FILE],
  );
  const bare = await startPrometheus([{ targets: [demo, gateway.admin, signer] }], [RULES_FILE]);
  // Some of the demo's events are 15 s apart, and a rate needs one to fall between two scrapes.
  const deadline = Date.now() + 75_000;

  const setups = [
    { name: "a chosen namespace", prometheus: labelled, chosen: { namespace: "shop" } },
    { name: "no namespace or pod label", prometheus: bare, chosen: {} },
  ];
  for (const { name, prometheus, chosen } of setups) {
    await t.test(`${name}: every panel's query returns numbers, with the labels that it shows`, async (t) => {
      for (const { title, expr, instant, legendFormat = "" } of targets) {
        await eventually(async () => {
          const [query, now] = [interpolate(expr, chosen), Date.now() / 1000];
          const { result } = instant
            ? await prometheus("query", { query })
            : await prometheus("query_range", { query, start: `${now - 60}`, end: `${now}`, step: "5" });
          assert.notEqual(result.length, 0, `${title}: no data from ${query}`);
          for (const { metric, value, values = [value] } of result) {
            assert.ok(
              values.every(([, number]) => Number.isFinite(Number(number))),
              `${title}: ${values}`,
            );
            for (const label of shownLabels(title, legendFormat)) {
              assert.ok(metric[label], `${title}: no ${label} from ${query}`);
            }
          }
        }, deadline);
      }
      t.diagnostic(`${targets.length} queries in ${panels.length} panels`);
    });

    await t.test(`${name}: every recording rule records a number, and every rule evaluates`, () =>
      eventually(async () => {
        for (const { record } of records) {
          const { result } = await prometheus("query", { query: `${record} < Inf` });
          assert.notEqual(result.length, 0, record);
        }
        const rules = (await prometheus("rules")).groups.flatMap((group) => group.rules);
        assert.equal(rules.filter(({ health }) => health === "ok").length, records.length + alerts.length);
      }, deadline),
    );
  }

  await t.test("every variable's query returns values", async () => {
    const variables = dashboards.flatMap(({ templating }) => templating.list);
    for (const { query } of variables.filter(({ type }) => type === "query")) {
      const [, series, label] = interpolate(query).match(/^label_values\((.+), (\w+)\)$/);
      assert.notDeepEqual(await labelled(`label/${label}/values`, { "match[]": series }), [], query);
    }
  });

  // A query can return data though one of its terms matches nothing, and so can an alert's case pass.
  await t.test("every metric and label value that a panel or rule names exists", async () => {
    const selectors = new Set([...targets, ...records, ...alerts].flatMap(({ expr }) => selectorsIn(expr)));
    for (const selector of selectors) {
      assert.notDeepEqual(await bare("series", { "match[]": selector }), [], selector);
    }
  });

  await t.test("the counters that rules read start at zero, unless they are by app", () => {
    const counters = [...records, ...alerts].flatMap(({ expr }) => metricsIn(expr));
    const fixed = counters.filter(
      (name) => name.endsWith("_total") && !documented.get(name)?.labels.has("app"),
    );
    assert.notEqual(fixed.length, 0);
    const samples = atStart.split("\n");
    for (const counter of fixed) {
      const values = samples.filter((line) => line.startsWith(counter)).map((line) => line.split(" ").at(-1));
      assert.deepEqual(new Set(values), new Set(["0"]), counter);
    }
  });

  await t.test("promtool finds no fault in /metrics", async () => {
    for (const exposition of [
      atStart,
      await scrape(gateway.admin),
      await scrape(signer),
      await scrape(demo),
    ]) {
      promtool(["check", "metrics"], exposition);
    }
  });

  await t.test("the manual has exactly the metrics that are exported, with their types and labels", () =>
    eventually(async () => {
      const exported = new Map();
      for (const [name, [{ type }]] of Object.entries(await bare("metadata"))) {
        if (name.startsWith("ptc_")) {
          const labels = await bare("labels", { "match[]": type === "histogram" ? `${name}_count` : name });
          exported.set(name, {
            type,
            labels: new Set(labels).difference(new Set(["__name__", "job", "instance"])),
          });
        }
      }
      assert.deepEqual(documented, exported);
    }),
  );

  await t.test("the manual has exactly the values of each label whose values are fixed", async () => {
    const rows = tableRows("docs/reference/metrics.md", /^`\w+` of `ptc_/);
    assert.notEqual(rows.length, 0);
    for (const [subject, listed] of Map.groupBy(rows, ([subject]) => subject)) {
      const [label, metric] = quoted(subject);
      const values = await bare(`label/${label}/values`, { "match[]": metric });
      assert.deepEqual(new Set(listed.flatMap(([, values]) => quoted(values))), new Set(values), subject);
    }
  });
});

/** The labels in a graph's legend, or among a table's columns. */
function shownLabels(title: string, legend: string): string[] {
  const { transformations = [] } = panels.find((panel) => panel.title === title);
  const columns = transformations.flatMap(({ options }) => Object.keys(options.renameByName ?? {}));
  return [...(legend.match(/(?<=\{\{)\w+/g) ?? []), ...columns.filter((name) => !name.startsWith("Value"))];
}
