// The dashboards, the rules and docs/reference/metrics.md against real gateways under the demo's traffic.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startBrowser } from "./support/drawing/browser.ts";
import { query, queryFaults } from "./support/drawing/queries.ts";
import {
  alerts,
  dashboards,
  historyDashboard,
  panels,
  panelsOf,
  quoted,
  RULES_FILE,
  records,
  tableRows,
} from "./support/files.ts";
import { scrape, startLiveGateways } from "./support/live.ts";
import { MISTAKES, withMistakes } from "./support/mistakes.ts";
import { interpolate, metricsIn, selectorsIn } from "./support/promql.ts";
import { eventually, startPrometheus, stopAll } from "./support/stack.ts";
import { promtool } from "./support/tools.ts";

const DAY_MS = 86_400_000;

const targets = panels.flatMap(({ targets }) => targets);
const documented = new Map(
  tableRows("docs/reference/metrics.md", /^`ptc_/).map(([name, type, labels]) => [
    quoted(name)[0],
    { type, labels: new Set(quoted(labels)) },
  ]),
);

// Not `describe`: when its body throws, Node 22 reports the failure and still exits with 0.
test("with real gateways", async (t) => {
  t.after(stopAll);
  const { admins, postgres, metricsAtStart } = await startLiveGateways();
  const started = Date.now();
  const pods = Object.entries(admins).map(([pod, admin]) => ({
    targets: [admin],
    labels: { namespace: "shop", pod },
  }));
  const labelled = await startPrometheus(pods, [RULES_FILE]);
  const bare = await startPrometheus([{ targets: Object.values(admins) }], [RULES_FILE]);
  const browser = await startBrowser();
  t.after(browser.close);
  // Some of the demo's events are 15 s apart, and a rate needs one to fall between two scrapes.
  const deadline = Date.now() + 90_000;

  const setups = {
    "a chosen namespace": { api: labelled, interval: 2, chosen: { namespace: "shop" } },
    "no namespace or pod label": { api: bare, interval: 2 },
  };
  const sceneOf = (dashboard, prometheus = setups["a chosen namespace"]) => {
    const from = dashboard.uid === historyDashboard.uid ? started - 7 * DAY_MS : started;
    return query(dashboard, { prometheus, postgres }, { from, to: Date.now(), zone: "UTC" });
  };
  const filledSceneOf = (dashboard, prometheus?) =>
    eventually(async () => {
      const scene = await sceneOf(dashboard, prometheus);
      assert.deepEqual(queryFaults(scene), []);
      return scene;
    }, deadline);

  for (const dashboard of [historyDashboard, ...dashboards]) {
    await t.test(
      `${dashboard.title}: every panel draws its data, with no error or cut-off text`,
      async (t) => {
        // A line needs two points, so a query's first result may not do.
        await eventually(
          async () => assert.deepEqual(await browser.draw(await filledSceneOf(dashboard)), []),
          deadline,
        );
        t.diagnostic(`${panelsOf(dashboard).length} panels`);
      },
    );
  }

  await t.test("a panel with a mistake is found out", async (t) => {
    for (const dashboard of [dashboards[0], historyDashboard]) {
      const broken = withMistakes(dashboard);
      const faults = await browser.draw(await sceneOf(broken));
      for (const { title } of panelsOf(broken)) {
        await t.test(title, () => {
          const own = faults.filter((fault) => fault.startsWith(`${title}: `));
          assert.match(own.join("\n"), MISTAKES[title].fault);
        });
      }
    }
  });

  await t.test("with no namespace or pod label, every query has data too", async () => {
    for (const dashboard of dashboards) await filledSceneOf(dashboard, setups["no namespace or pod label"]);
  });

  for (const [name, { api: prometheus }] of Object.entries(setups)) {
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
    const samples = metricsAtStart.split("\n");
    for (const counter of fixed) {
      const values = samples.filter((line) => line.startsWith(counter)).map((line) => line.split(" ").at(-1));
      assert.deepEqual(new Set(values), new Set(["0"]), counter);
    }
  });

  await t.test("promtool finds no fault in /metrics", async () => {
    for (const exposition of [metricsAtStart, ...(await Promise.all(Object.values(admins).map(scrape)))]) {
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
