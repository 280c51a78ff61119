// Real gateways, a real store and real Prometheus servers, all on loopback.

import assert from "node:assert/strict";
import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ROOT } from "./files.ts";
import { run, scratch } from "./tools.ts";

export const TARGET = resolve(ROOT, process.env.PTC_GATEWAY_TARGET ?? "target/debug");
/** Longer than the tests or the screenshots take. The demo ends by itself then, should they be killed. */
const DEMO_SECONDS = 600;

const children: ChildProcess[] = [];
const loops: Promise<void>[] = [];
let stopping = false;

/** Tries `check` until it passes, and after `deadline` throws what it throws. */
export async function eventually<T>(check: () => Promise<T>, deadline = Date.now() + 30_000): Promise<T> {
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

/**
 * For a program that must be told its port. It is the near end of a connection that stays open, so the system gives
 * it to nobody else, and a server that sets SO_REUSEADDR can still listen on it.
 */
export async function reservedAddress(): Promise<string> {
  const farEnd = createServer((socket) => socket.unref()).listen(0, "127.0.0.1");
  await once(farEnd.unref(), "listening");
  const nearEnd = connect({
    host: "127.0.0.1",
    port: (farEnd.address() as AddressInfo).port,
    localAddress: "127.0.0.1",
  });
  await once(nearEnd, "connect");
  return `127.0.0.1:${nearEnd.unref().localPort}`;
}

/** With no settings, proxy or cloud credentials from the caller's machine. Only what it says on stderr is shown. */
export async function start(
  program: string,
  args: string[],
  env: Record<string, string> = {},
  options: SpawnOptions = {},
) {
  const child = spawn(program, args, {
    env: {
      PATH: process.env.PATH,
      PTC_GATEWAY__HISTORY__URL: "memory",
      AWS_EC2_METADATA_DISABLED: "true",
      ...env,
    },
    stdio: ["ignore", "ignore", "inherit"],
    ...options,
  });
  await once(child, "spawn");
  children.push(child);
  return child;
}

const ready = (url: string) => eventually(async () => assert.equal((await fetch(url)).status, 200, url));

export const stop = (child: ChildProcess) => child.kill() && once(child, "exit");

/** Runs `task` about once a second, until `stopAll`. If it throws, the test fails. */
export function repeat(task: () => Promise<void>) {
  const loop = async () => {
    while (!stopping) {
      await task();
      await sleep(1000);
    }
  };
  loops.push(loop());
}

/** Repeated tasks end first: one that is under way still needs the programs that it calls. */
export async function stopAll() {
  stopping = true;
  await Promise.all(loops).finally(() => Promise.all(children.map(stop)));
}

/** `settings` have keys such as `history.url`. */
export async function serve(
  upstream: string,
  settings: Record<string, string>,
  adminAddress?: string,
  env = {},
) {
  const [listen, admin] = [await reservedAddress(), adminAddress ?? (await reservedAddress())];
  const variables = Object.entries({ "log.level": "error", ...settings }).map(([key, value]) => [
    `PTC_GATEWAY__${key.replaceAll(".", "__").toUpperCase()}`,
    value,
  ]);
  const flags = ["serve", "--listen", listen, "--admin-listen", admin, "--upstream", upstream];
  const child = await start(join(TARGET, "ptc-gateway"), flags, { ...env, ...Object.fromEntries(variables) });
  await ready(`http://${admin}/readyz`);
  return { url: `http://${listen}`, admin, child };
}

/** `history` is a database's URL. Returns its admin address. */
export async function startDemo(history: string): Promise<string> {
  const admin = await reservedAddress();
  await start(join(TARGET, "examples/demo"), [
    "--traffic",
    `${DEMO_SECONDS}`,
    "--admin-listen",
    admin,
    "--history",
    history,
  ]);
  await ready(`http://${admin}/readyz`);
  return admin;
}

/** A gateway with what the demo's has not: a shared store, calibration, a memory limit, and observe mode. */
export async function startGateway(upstream: string) {
  const store = await reservedAddress();
  const [host = "", port = ""] = store.split(":");
  await start("valkey-server", ["--bind", host, "--port", port, "--save", "", "--dir", scratch()]);
  return serve(upstream, {
    "server.mode": "observe",
    "containers.store": `redis://${store}`,
    "limits.memory": "256MiB",
    "savings.calibration_share": "1.0",
    "savings.calibrations_per_minute": "60",
  });
}

/** A gateway with TLS, AWS credentials that expire, and an app that lists a key. Returns its admin address. */
export async function startSigningGateway(upstream: string): Promise<string> {
  const directory = scratch();
  const [cert, key] = [join(directory, "tls.crt"), join(directory, "tls.key")];
  const flags = "req -x509 -newkey rsa:2048 -noenc -subj /CN=gateway".split(" ");
  const { status, output } = run("openssl", [...flags, "-out", cert, "-keyout", key]);
  assert.equal(status, 0, output);
  const settings = {
    "server.tls_cert_file": cert,
    "server.tls_key_file": key,
    "upstream.sigv4_region": "us-east-1",
    "apps.shop.keys": "9b346041bc9a4957",
  };
  const env = { HOME: directory, AWS_CONTAINER_CREDENTIALS_FULL_URI: `${upstream}/credentials` };
  return (await serve(upstream, settings, undefined, env)).admin;
}

export interface Target {
  targets: string[];
  labels?: Record<string, string>;
}

export type Prometheus = Awaited<ReturnType<typeof startPrometheus>>;

/** Returns a function that calls its HTTP API. */
export async function startPrometheus(targets: Target[], ruleFiles: string[]) {
  const [directory, address] = [scratch(), await reservedAddress()];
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
