// "Billed cost" on a real Prometheus, for series that `increase` would miss or overstate.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { panels } from "./support/files.ts";
import { interpolate } from "./support/promql.ts";
import { eventually, reservedAddress, serve, startPrometheus, stop, stopAll } from "./support/stack.ts";
import { converse, startStandIn } from "./support/stand-in.ts";

const JOBS = 8;
const TOLERANCE = 0.03;

test("short-lived pods, a rare series and a long-lived one are each within 3% of the bill", async (t) => {
  t.after(stopAll);
  const api = await startStandIn();
  const service = await serve(api.url, {});
  const addresses = await Promise.all(Array.from({ length: JOBS }, reservedAddress));
  const targets = [service.admin, ...addresses].map((address, pod) => ({
    targets: [address],
    labels: { pod: `${pod}` },
  }));
  const prometheus = await startPrometheus(targets, []);
  const value = async (query: string, time = Date.now() / 1000) =>
    Number((await prometheus("query", { query, time: `${time}` })).result[0]?.value[1]);
  const scraped = (pod: number, app: string, responses: number) =>
    eventually(async () => {
      assert.equal(
        await value(`sum(last_over_time(ptc_billed_responses_total{pod="${pod}", app="${app}"}[1h]))`),
        responses,
      );
    });
  const billed = {};
  async function bill(app: string, traffic: () => Promise<void>) {
    const before = await api.tally();
    await traffic();
    billed[app] = (await api.tally()).usd - before.usd;
  }

  for (let round = 0; round < 20; round++) await converse([service.url], "steady");
  await scraped(0, "steady", 40);
  const start = Math.ceil(Date.now() / 1000);
  await sleep(start * 1000 + 100 - Date.now());

  await bill("steady", () => converse([service.url], "steady"));
  await bill("rare", () => converse([service.url], "rare"));
  await bill("job", async () => {
    for (const [index, address] of addresses.entries()) {
      const job = await serve(api.url, { "server.final_scrape_wait": "1m" }, address);
      await converse([job.url], "job");
      if (index % 2 === 1) {
        await scraped(index + 1, "job", 2);
        await converse([job.url], "job");
      }
      await stop(job.child);
    }
  });
  await Promise.all([scraped(JOBS, "job", 4), scraped(0, "rare", 2), scraped(0, "steady", 42)]);

  const end = Math.ceil(Date.now() / 1000);
  const range = `${end - start}s`;
  const [{ expr }] = panels.find(({ title }) => title === "Billed cost").targets;
  for (const [app, usd] of Object.entries(billed)) {
    const shown = await value(interpolate(expr, { app, __range: range }), end);
    const byIncrease = (await value(`sum(increase(ptc_billed_usd_total{app="${app}"}[${range}]))`, end)) || 0;
    const share = (figure: number) => `${((100 * figure) / usd).toFixed(1)}%`;
    t.diagnostic(`${app}: ${share(shown)} of the bill, where increase() gives ${share(byIncrease)}`);
    assert.ok(Math.abs(shown / usd - 1) < TOLERANCE, `${app}: ${shown} is not ${usd}`);
  }
  const scrapes = await prometheus("query", {
    query: `count_over_time(ptc_billed_usd_total{app="job"}[${range}])`,
    time: `${end}`,
  });
  // A pod that is slow to stop may be scraped once more.
  const counts = scrapes.result.map(({ value }) => Number(value[1]));
  assert.ok(counts.includes(1) && counts.some((count) => count > 1), `scrapes of each pod: ${counts}`);
});
