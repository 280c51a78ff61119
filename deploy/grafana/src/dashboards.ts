// Each dashboard with the file that holds it.

import { health } from "./health.ts";
import { history } from "./history.ts";
import { savings } from "./savings.ts";

export const files = Object.entries({ savings, health, history }).map(([name, dashboard]) => ({
  path: new URL(`../dashboards/${name}.json`, import.meta.url),
  text: `${JSON.stringify(dashboard, null, 2)}\n`,
}));
