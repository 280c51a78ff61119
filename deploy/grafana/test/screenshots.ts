// `npm run screenshots`: renews the README's picture, and draws each whole dashboard into target/dashboards.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startBrowser } from "./support/drawing/browser.ts";
import { query } from "./support/drawing/queries.ts";
import { dashboard, ROOT } from "./support/files.ts";
import { startLiveGateways } from "./support/live.ts";
import { type Prometheus, startPrometheus, stopAll } from "./support/stack.ts";

const MINUTE_MS = 60_000;
/** The demo begins with a burst, for its trial, that would flatten the rest of each graph. */
const WARM_UP_MS = 1.5 * MINUTE_MS;
const TRAFFIC_MS = 5 * MINUTE_MS;
const WEEK_MS = 7 * 24 * 60 * MINUTE_MS;

const browser = await startBrowser();
try {
  const { admins, postgres } = await startLiveGateways();
  const everything = await startPrometheus([{ targets: Object.values(admins) }], []);
  const demoAlone = await startPrometheus([{ targets: [admins.demo] }], []);
  console.log(`Traffic runs for ${(WARM_UP_MS + TRAFFIC_MS) / MINUTE_MS} minutes.`);
  await sleep(WARM_UP_MS + TRAFFIC_MS);

  const to = Date.now();
  async function save(file: string, name: string, api: Prometheus, opensRows: boolean) {
    const period = { from: to - (name === "history" ? WEEK_MS : TRAFFIC_MS), to, zone: "UTC" };
    const scene = await query(dashboard(name), { prometheus: { api, interval: 15 }, postgres }, period);
    const faults = await browser.draw({ ...scene, opensRows }, join(ROOT, file));
    console.log([file, ...faults].join("\n  "));
  }
  await save("docs/savings-dashboard.png", "savings", demoAlone, false);
  for (const name of ["savings", "health", "history"]) {
    await save(`target/dashboards/${name}.png`, name, everything, true);
  }
} finally {
  await Promise.all([browser.close(), stopAll()]);
}
