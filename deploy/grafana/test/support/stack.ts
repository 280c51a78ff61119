// Real gateways, a real store and real Prometheus servers, all on loopback.

import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ROOT } from "./files.ts";
import { scratch } from "./tools.ts";

const TARGET = resolve(ROOT, process.env.PTC_GATEWAY_TARGET ?? "target/debug");
/** Longer than any run of the tests. The demo ends by itself then, should they be killed. */
const DEMO_SECONDS = 300;

const children: ChildProcess[] = [];

/** Tries `check` until it passes, and after `deadline` throws what it throws. */
export async function eventually<T>(check: () => Promise<T>, deadline = Date.now() + 30_000): Promise<T> {
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(500);
    }
  }
}

async function freeAddress(): Promise<string> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `127.0.0.1:${port}`;
}

/** With no settings or proxy from the caller's environment. Only what it says on stderr is shown. */
async function start(program: string, args: string[], env: Record<string, string> = {}) {
  const child = spawn(program, args, {
    env: { PATH: process.env.PATH, ...env },
    stdio: ["ignore", "ignore", "inherit"],
  });
  await once(child, "spawn");
  children.push(child);
}

const ready = (url: string) => eventually(async () => assert.equal((await fetch(url)).status, 200, url));

export async function stopAll() {
  await Promise.all(children.map((child) => child.kill() && once(child, "exit")));
}

/** Returns its admin address. */
export async function startDemo(): Promise<string> {
  const admin = await freeAddress();
  await start(join(TARGET, "examples/demo"), ["--traffic", `${DEMO_SECONDS}`, "--admin-listen", admin]);
  await ready(`http://${admin}/readyz`);
  return admin;
}

/** A gateway with what the demo's has not: a shared store, calibration, and observe mode. */
export async function startGateway(upstream: string) {
  const store = await freeAddress();
  const [host, port] = store.split(":");
  await start("valkey-server", ["--bind", host, "--port", port, "--save", "", "--dir", scratch()]);
  const [listen, admin] = await Promise.all([freeAddress(), freeAddress()]);
  await start(
    join(TARGET, "ptc-gateway"),
    ["serve", "--listen", listen, "--admin-listen", admin, "--upstream", upstream, "--mode", "observe"],
    {
      PTC_GATEWAY__CONTAINERS__STORE: `redis://${store}`,
      PTC_GATEWAY__SAVINGS__CALIBRATION_SHARE: "1.0",
      PTC_GATEWAY__SAVINGS__CALIBRATIONS_PER_MINUTE: "60",
      PTC_GATEWAY__LOG__LEVEL: "error",
    },
  );
  await ready(`http://${admin}/readyz`);
  return { url: `http://${listen}`, admin };
}

export interface Target {
  targets: string[];
  labels?: Record<string, string>;
}

/** Returns a function that calls its HTTP API. */
export async function startPrometheus(targets: Target[], ruleFiles: string[]) {
  const [directory, address] = [scratch(), await freeAddress()];
  const config = {
    global: { scrape_interval: "1s", evaluation_interval: "2s" },
    rule_files: ruleFiles,
    scrape_configs: [{ job_name: "ptc-gateway", static_configs: targets }],
  };
  writeFileSync(join(directory, "config.json"), JSON.stringify(config));
  await start("prometheus", [
    `--config.file=${directory}/config.json`,
    `--storage.tsdb.path=${directory}/data`,
    `--web.listen-address=${address}`,
    "--log.level=error",
  ]);
  await ready(`http://${address}/-/ready`);
  return async (path: string, parameters: Record<string, string> = {}) => {
    const response = await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`);
    const { status, error, data } = await response.json();
    assert.equal(status, "success", `${error}: ${JSON.stringify(parameters)}`);
    return data;
  };
}
