// usage: node deploy/sizing.mjs BINARY
// Measures the memory and CPU time behind the chart's requests and limits, on Linux, over loopback.
// The gateway inherits the environment. Its API is a mock with TLS, whose buffers count for each stream.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

const model = "claude-opus-5-5";
const code = "code_execution_20260120";
const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;

const work = mkdtempSync(`${tmpdir()}/ptc-sizing-`);
process.on("exit", () => rmSync(work, { recursive: true }));
const certify = `req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=mock
  -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE`;
execFileSync("openssl", certify.split(/\s+/), { cwd: work, stdio: "pipe" });

const streams = [];
let serial = 0;
function answer(kind, response) {
  const n = serial++;
  const message = { id: `msg_${n}`, type: "message", model, content: [], usage: { input_tokens: 9 } };
  if (kind === "stream") {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(event({ type: "message_start", message }));
    return streams.push(response);
  }
  const caller = { type: code, tool_id: `srvtoolu_${n}` };
  const pause = {
    stop_reason: "tool_use",
    content: [{ type: "tool_use", id: `toolu_${n}`, name: "query", input: {}, caller }],
    container: { id: `container_${n}`, expires_at: new Date(Date.now() + 300_000) },
  };
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify({ ...message, stop_reason: "end_turn", ...(kind === "pause" && pause) }));
}
const tls = { key: readFileSync(`${work}/key.pem`), cert: readFileSync(`${work}/cert.pem`) };
const api = https.createServer(tls, (request, response) =>
  request.resume().on("end", () => answer(request.headers.kind, response)),
);
await once(api.listen(0, "127.0.0.1"), "listening");

const flags = ["--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"];
const gateway = spawn(process.argv[2], ["serve", ...flags, `--upstream=https://127.0.0.1:${api.address().port}`], {
  env: {
    // The most that a pod without a CPU limit gets.
    PTC_GATEWAY__SERVER__THREADS: "4",
    PTC_GATEWAY__HISTORY__URL: "memory",
    ...process.env,
    PTC_GATEWAY__UPSTREAM__CA_FILE: `${work}/cert.pem`,
  },
});
process.on("exit", () => gateway.kill("SIGKILL"));
setTimeout(() => assert.fail("took over three minutes"), 180_000);
const greeting = String(await once(gateway.stderr, "data"));
const address = greeting.match(/listen=(\S+)/)?.[1] ?? assert.fail(greeting);

function request(bytes) {
  const tools = [
    { type: code, name: "code_execution" },
    { name: "query", input_schema: { type: "object" }, allowed_callers: [code] },
  ];
  return Buffer.from(JSON.stringify({ model, tools, messages: [{ role: "user", content: "x".repeat(bytes) }] }));
}

async function load(kind, bodies, clients, each) {
  const client = async (_, first) => {
    for (let turn = first; turn < first + each; turn++) {
      const sent = http.request(`http://${address}/v1/messages`, { method: "POST", headers: { kind } });
      const [response] = await once(sent.end(bodies[turn % bodies.length]), "response");
      assert.equal(response.resume().statusCode, 200);
      if (kind !== "stream") await once(response, "end");
    }
  };
  await Promise.all(Array.from({ length: clients }, client));
}

async function measure(name, step) {
  const proc = (file) => readFileSync(`/proc/${gateway.pid}/${file}`, "utf8");
  const cpu = () => proc("stat").split(" ").slice(13, 15).reduce((sum, ticks) => sum + ticks * 10, 0);
  const mib = (field) => Math.round(proc("status").match(`${field}:\\s+(\\d+)`)[1] / 1024);
  const before = cpu();
  await step();
  console.log(`${name}: ${mib("VmRSS")} MiB after, ${mib("VmHWM")} MiB peak so far, ${cpu() - before} ms of CPU`);
}

const large = [30, 8, 20, 2].map((mib) => request(mib * 2 ** 20));
await measure("idle", () => sleep(2000));
await measure("4,800 requests of 100 kB, 32 at once", () => load("plain", [request(100_000)], 32, 150));
await measure("32,000 pauses", () => load("pause", [request(100)], 16, 2000));
await measure("48 requests of 2 to 30 MiB, 16 at once", () => load("plain", large, 16, 3));
await measure("1,000 open streams", async () => {
  await load("stream", [request(100_000)], 20, 50);
  for (const stream of streams) stream.write(event({ type: "ping" }));
  await sleep(1000);
});
await measure("the large requests again, beside the streams", () => load("plain", large, 16, 3));
process.exit();
