// The gateway and the stand-in for the API as child processes, on loopback ports of their own choosing.

import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

const ROOT = resolve(import.meta.dirname, "../..");
export const TARGET = resolve(ROOT, process.env.PTC_GATEWAY_TARGET ?? "target/debug");

// A developer's own key, proxy, collector or history must reach neither the clients nor the gateway.
for (const name of Object.keys(process.env)) {
  if (/^(ANTHROPIC|AWS|OTEL|PTC_GATEWAY_)_|_PROXY$/i.test(name)) delete process.env[name];
}
process.env.PTC_GATEWAY__HISTORY__URL = "memory";

/** Runs a program until the test ends, and resolves once it prints a line that matches. */
function run(t: TestContext, program: string, flags: string[], announcement: RegExp, env = {}) {
  const child = spawn(resolve(TARGET, program), flags, { env: { ...process.env, ...env } });
  t.after(() => child.kill("SIGKILL"));
  return new Promise<RegExpMatchArray>((found, failed) => {
    const lines: string[] = [];
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        lines.push(line);
        const match = line.match(announcement);
        if (match) found(match);
      });
    }
    child.on("error", failed).on("close", () => failed(new Error(`${program} ended: ${lines.join("\n")}`)));
  });
}

export function temporaryDirectory(t: TestContext) {
  const directory = mkdtempSync(resolve(tmpdir(), "ptc-gateway-"));
  t.after(() => rmSync(directory, { recursive: true }));
  return directory;
}

export type Setup = Awaited<ReturnType<typeof start>>;

/** `settings` are the gateway's variables. */
export async function start(t: TestContext, settings: Record<string, string> = {}) {
  const [apiUrl] = await run(t, "examples/stand_in", [], /^http:\S+/);
  const flags = ["serve", "--upstream", apiUrl, "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"];
  const listening = /listening listen=(\S+) admin=(\S+) (tls=)?/;
  const [, listen, admin, tls] = await run(t, "ptc-gateway", flags, listening, settings);
  const scrape = async () => (await fetch(`http://${admin}/metrics`)).text();

  /** A metric's values above zero, added up by the labels' values, which `=` joins. */
  async function counts(name: string, ...labels: string[]) {
    // A client can have its last byte before the gateway has counted the exchange.
    while (!(await scrape()).includes("\nptc_requests_in_flight 0\n")) await sleep(20);
    const sums: Record<string, number> = {};
    for (const [, series, value] of (await scrape()).matchAll(RegExp(`^${name}(\\{.*\\}|) (\\S+)$`, "gm"))) {
      const key = labels.map((label) => series.match(`[{,]${label}="(.*?)"`)?.[1]).join("=");
      if (Number(value) > 0) sums[key] = (sums[key] ?? 0) + Number(value);
    }
    return sums;
  }

  return {
    gateway: {
      url: `${tls ? "https" : "http"}://${listen}`,
      admin,
      counts,
      total: async (name: string) => (await counts(name))[""] ?? 0,
      findings: () => counts("ptc_findings_total", "rule", "action"),
      outcomes: () => counts("ptc_requests_total", "outcome"),
    },
    api: {
      url: apiUrl,
      tally: async (name: string) => {
        const tally = (await (await fetch(`${apiUrl}/tally`)).json()) as Record<string, number>;
        return tally[name] ?? 0;
      },
      forgetThreads: () => fetch(`${apiUrl}/forget-threads`, { method: "POST" }),
    },
  };
}
