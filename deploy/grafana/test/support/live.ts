// Three gateways whose traffic and settings give every panel something to show.

import assert from "node:assert/strict";
import type { AddressInfo } from "node:net";
import { sendRareTraffic, startCannedApi } from "./canned-api.ts";
import { READER, startPostgres } from "./postgres.ts";
import { eventually, repeat, serve, startDemo, startGateway, startSigningGateway, stop } from "./stack.ts";

export const scrape = async (admin: string) => (await fetch(`http://${admin}/metrics`)).text();

/** The demo stores its trial's result for the views only after a minute. A new gateway does so at once. */
async function storeTrialResult(demo: string, upstream: string, history: string) {
  await eventually(async () => {
    const [trial] = await (await fetch(`http://${demo}/history/trials.json`)).json();
    assert.notEqual(trial?.verdict ?? "too_early", "too_early");
  }, Date.now() + 60_000);
  await stop((await serve(upstream, { "history.url": history })).child);
}

/** `admins` has each one's admin address. The demo's history is in `postgres`. End them with `stopAll`. */
export async function startLiveGateways() {
  const [api, postgres] = [(await startCannedApi()).unref(), await startPostgres()];
  const upstream = `http://127.0.0.1:${(api.address() as AddressInfo).port}`;
  postgres.execute("gateway", `CREATE ROLE ${READER} LOGIN`);
  const [observer, signer] = [await startGateway(upstream), await startSigningGateway(upstream)];
  const metricsAtStart = await scrape(observer.admin);
  const demo = await startDemo(postgres.url("gateway"));
  await storeTrialResult(demo, upstream, postgres.url("gateway"));
  repeat(() => sendRareTraffic(observer.url));
  return { admins: { demo, observer: observer.admin, signer }, postgres, metricsAtStart };
}
