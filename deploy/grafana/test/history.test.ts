// The History dashboard's queries, as the read-only role, on what three gateways wrote to a real PostgreSQL.

import assert from "node:assert/strict";
import { test } from "node:test";
import { historyDashboard, panelsOf, quoted, read, tableRows } from "./support/files.ts";
import { READER, startPostgres } from "./support/postgres.ts";
import { interpolate, type Period } from "./support/sql.ts";
import { serve, stop, stopAll } from "./support/stack.ts";
import { converse, startStandIn } from "./support/stand-in.ts";

const MANUAL = "docs/reference/records.md";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const HOSTILE_APP = "o'neil'); --";
const panels = panelsOf(historyDashboard);

const sqlOf = (title: string) => panels.find((panel) => panel.title === title).targets[0].rawSql;
const lastDay = (): Period => ({ from: Date.now() - DAY_MS, to: Date.now(), zone: "utc" });

const sum = (rows, column: string) => rows.reduce((total, row) => total + row[column], 0);

test("with three gateways on one database", async (t) => {
  t.after(stopAll);
  const [api, postgres] = [await startStandIn(), await startPostgres()];
  const settings = { "history.url": postgres.url("gateway"), "apps.shop.team": "commerce" };
  const gateways = [];
  for (let replica = 0; replica < 3; replica++) gateways.push(await serve(api.url, settings));
  const urls = gateways.map(({ url }) => url);
  for (let round = 0; round < 5; round++) await converse(urls, "shop");
  const shop = await api.tally();
  await converse(urls.slice(0, 1), HOSTILE_APP, true);
  const all = await api.tally();

  // The running totals share no storage with the history.
  const statuses = await Promise.all(
    gateways.map(async ({ admin }) => (await fetch(`http://${admin}/status.json`)).json()),
  );
  const estimates = statuses.map(({ estimated }) => estimated);
  const [net, low, high, container] = ["net_usd", "net_usd_low", "net_usd_high", "container_usd"].map(
    (field) => sum(estimates, field),
  );
  const missed = statuses.flatMap(({ cache_misses: misses }) => misses);
  await Promise.all(gateways.map(({ child }) => stop(child)));
  postgres.execute("gateway", read(MANUAL).match(/```sql\n(CREATE ROLE ptc_reader[^`]+)```/)[1]);

  const rows = (title: string, chosen?: Record<string, string[]>, period = lastDay()) =>
    postgres.rows(READER, interpolate(sqlOf(title), period, chosen));
  const near = (found: number, expected: number, what: string) =>
    assert.ok(Math.abs(found - expected) < 1e-6, `${what}: ${found} is not ${expected}`);

  await t.test("every panel gives the stand-in's tally, or the gateways' own estimate", (t) => {
    const estimate = { "Estimated net saving": net, "Estimated low": low, "Estimated high": high };
    const costs = { Billed: all.usd, Requests: all.requests, "Unpriced tokens": 0, ...estimate };
    const range = { Estimate: net, Low: low, High: high };
    const missCost = sum(missed, "estimated_usd");
    const expected = {
      "Billed cost": { Billed: all.usd },
      "Estimated net saving": range,
      "Estimated container cost": { Cost: container },
      Requests: { Requests: all.requests },
      "Unpriced tokens": { "Unpriced tokens": 0 },
      "Unmetered requests": { "Unmetered requests": 0 },
      "Dropped records": { "Dropped records": 0 },
      "Billed cost by day and team": { value: all.usd },
      "Estimated net saving by day": range,
      "By month and team": costs,
      "By app": costs,
      "By model": costs,
      "Estimated saving by tool": { ...estimate, "Results to code": 12, "Results to the model": 0 },
      "Estimated cost of cache misses": { "Estimated cost": missCost, Misses: sum(missed, "misses") },
      "Estimated cost of cache misses by day and cause": { value: missCost },
      Findings: { Refused: 0, Repaired: 2 },
    };
    assert.ok(all.usd > 0.1 && low < net && net < high);
    for (const { title } of panels.filter(({ targets }) => !targets[0].rawSql.includes("ptc_trial_"))) {
      const found = rows(title);
      assert.notEqual(found.length, 0, title);
      for (const [column, value] of Object.entries(expected[title]))
        near(sum(found, column), value, `${title}: ${column}`);
    }
    t.diagnostic(`${panels.length} panels, ${all.requests} requests, $${all.usd.toFixed(6)}`);
  });

  await t.test("the variables list the names, and filter by them", () => {
    const values = historyDashboard.templating.list
      .filter(({ type }) => type === "query")
      .map(({ query }) => postgres.rows(READER, interpolate(query, lastDay())).flatMap(Object.values).sort());
    assert.deepEqual(values, [["(none)", "commerce"], [HOSTILE_APP, "shop"], ["claude-opus-5-5"]]);
    for (const [chosen, usd] of [
      [{ team: ["commerce"] }, shop.usd],
      [{ team: ["(none)"] }, all.usd - shop.usd],
      [{ app: [HOSTILE_APP] }, all.usd - shop.usd],
      [{ app: [HOSTILE_APP, "shop"], model: ["claude-opus-5-5"] }, all.usd],
    ]) {
      near(rows("Billed cost", chosen)[0].Billed, usd, JSON.stringify(chosen));
    }
  });

  await t.test("a date in the time picker is that day of the history, in any zone", () => {
    const [{ day }] = postgres.rows(READER, "SELECT MAX(day) AS day FROM ptc_daily_usage");
    for (const [zone, offset] of Object.entries({
      utc: "Z",
      "Asia/Tokyo": "+09:00",
      "Pacific/Honolulu": "-10:00",
    })) {
      const midnight = Date.parse(`${day}T00:00${offset}`);
      const hasTheDay = (from: number, to: number) =>
        rows("Billed cost by day and team", {}, { from, to, zone }).some(
          ({ time }) => Date.parse(time) === midnight,
        );
      assert.ok(hasTheDay(midnight, midnight + 1), `its start in ${zone}`);
      assert.ok(hasTheDay(midnight + DAY_MS - 1, midnight + DAY_MS), `its end in ${zone}`);
      assert.ok(!hasTheDay(midnight + DAY_MS, midnight + 2 * DAY_MS), `the day after in ${zone}`);
      // A range that ends about now has no last date.
      const end = Math.abs(midnight - Date.now()) < HOUR_MS ? midnight - 2 * HOUR_MS : midnight - 1;
      assert.ok(!hasTheDay(midnight - 2 * DAY_MS, end), `the day before in ${zone}`);
    }
  });

  await t.test("a range that ends now has the newest day of a history whose zone is ahead", async () => {
    // These zones are 25 hours apart, so their dates always differ.
    postgres.execute("gateway", "CREATE DATABASE ahead");
    const url = postgres.url("gateway", "ahead");
    const gateway = await serve(api.url, { "history.url": url, "history.time_zone": "Pacific/Kiritimati" });
    await converse([gateway.url], "shop");
    await stop(gateway.child);
    const sql = interpolate(sqlOf("Requests"), { ...lastDay(), zone: "Pacific/Pago_Pago" });
    assert.equal(postgres.execute(READER, sql, "ahead").trim(), "3");
  });

  await t.test("usage without a price has no cost, and not a cost of 0", async () => {
    const gateway = await serve(api.url, settings);
    const body = JSON.stringify({
      model: "new",
      max_tokens: 9,
      messages: [{ role: "user", content: "Hello" }],
    });
    await (
      await fetch(`${gateway.url}/v1/messages`, { method: "POST", headers: { "x-api-key": "test" }, body })
    ).text();
    await stop(gateway.child);
    const [row] = rows("By model", { model: ["new"] });
    assert.deepEqual([row.Billed, row["Unpriced tokens"] > 0], [null, true]);
  });

  await t.test("a trial's panels give what the gateway reports", async () => {
    const trial = { name: "t", to: "direct", tools: "query", share: "0.5" };
    const entries = Object.entries(trial).map(([key, value]) => [`apps.desk.trial.${key}`, value]);
    const gateway = await serve(api.url, { ...settings, ...Object.fromEntries(entries) });
    for (let round = 0; round < 90; round++) await converse([gateway.url], "desk");
    const [result] = await (await fetch(`http://${gateway.admin}/history/trials.json`)).json();
    await stop(gateway.child);

    const { measured_saving_usd: measured, estimated_saving_usd: estimated } = result;
    const [[saving], [estimate]] = [
      rows("Measured saving for each conversation"),
      rows("Estimated saving for the same conversations"),
    ];
    assert.deepEqual([saving.Trial, saving.App, saving.Result], ["t", "desk", "PTC saves"]);
    near(saving.Measured, measured.central, "the saving");
    near(saving.Low, measured.low, "its low end");
    near(saving["High tokens"], result.measured_saving_tokens.high, "its high end in tokens");
    near(estimate.Error, estimated.central - measured.central, "the estimate's error");
    const arms = rows("Measured arms");
    assert.equal(sum(arms, "Conversations"), 90);
    assert.deepEqual(
      rows("Problems in each arm").map((row) => [row.Arm, row.Failed, row.Causes]),
      [
        ["programmatic", 0, null],
        ["direct", 0, null],
      ],
    );
    for (const row of arms) {
      const { billed_usd: billed, tokens, seconds } = result[row.Arm].per_finished;
      near(row["Billed each"], billed, row.Arm);
      near(row["Tokens each"], tokens, row.Arm);
      near(row["Duration each"], seconds, row.Arm);
    }
    assert.deepEqual(rows("Measured arms", { app: ["shop"] }), []);
  });

  await t.test("the manual lists exactly the views and their columns", () => {
    const columns = postgres.rows(
      READER,
      "SELECT * FROM information_schema.columns WHERE table_schema = 'public'",
    );
    const views = [...Map.groupBy(columns, (column) => column.table_name)];
    const documented = tableRows(MANUAL, /^`ptc_(daily|trial)_/).map(([view, ...cells]) => [
      quoted(view)[0],
      new Set(quoted(cells.join())),
    ]);
    assert.deepEqual(
      new Map(documented),
      new Map(views.map(([view, all]) => [view, new Set(all.map((it) => it.column_name))])),
    );
  });
});
