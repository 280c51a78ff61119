// The smoke test's application. It logs each step that passed, and throws at the first that fails.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "node:tls";

const STAND_IN = "http://127.0.0.1:8080";
const ADMIN = "http://127.0.0.1:9787";
// In the shared gateway's own pod nothing sets the variable.
const isSidecar = "ANTHROPIC_BASE_URL" in process.env;
const gateway = process.env.ANTHROPIC_BASE_URL ?? "https://127.0.0.1:8787";

const question = { role: "user", content: "Which region had the highest revenue?" };
const tools = [
  { type: "code_execution_20260120", name: "code_execution" },
  { name: "query", input_schema: { type: "object" }, allowed_callers: ["code_execution_20260120"] },
];

const send = (more, headers) =>
  fetch(`${gateway}/v1/messages`, {
    method: "POST",
    headers: { "content-type": "application/json", "x-api-key": "smoke", ...headers },
    body: JSON.stringify({ model: "claude-opus-5-5", max_tokens: 1024, tools, messages: [question], ...more }),
  });
const forceTool = () => send({ tool_choice: { type: "tool", name: "query" } });
const findings = (response) => response.headers.get("ptc-gateway-findings");

async function untilListening(url) {
  while (!(await fetch(url).catch(() => false))) await sleep(100);
}

async function start() {
  await untilListening(`${STAND_IN}/tally`);
  // A sidecar gets no such wait: its startup probe must have held this container back.
  if (!isSidecar) await untilListening(`${ADMIN}/readyz`);
  const settings = await readFile("/etc/ptc-gateway/ptc-gateway.toml", "utf8");
  assert.ok(settings.includes(`upstream.url = "${STAND_IN}"`), "the test must not reach the real API");
  assert.match(process.env.PTC_GATEWAY_PORT, /^tcp:/);
  assert.ok(process.env.PTC_GATEWAY_SERVICE_HOST);
  console.log("started beside a Service named ptc-gateway");
}

async function listeners() {
  const pod = `http://${process.env.POD_IP}`;
  for (const probe of ["healthz", "readyz"]) assert.equal((await fetch(`${pod}:9787/${probe}`)).status, 200);
  const proxy = await fetch(`${pod}:8787/tally`).then((response) => response.status, (error) => error.cause.code);
  assert.equal(proxy, isSidecar ? "ECONNREFUSED" : 400);
  console.log(`at the pod's address, the probes answer and the proxy ${isSidecar ? "does not" : "refuses plain HTTP"}`);
}

async function servedCertificate() {
  const socket = connect({ host: "127.0.0.1", port: 8787, ALPNProtocols: ["h2", "http/1.1"] });
  await once(socket, "secureConnect");
  assert.equal(socket.alpnProtocol, "h2");
  const name = socket.getPeerCertificate().subject.CN;
  socket.destroy();
  return name;
}

async function tls() {
  assert.equal(await servedCertificate(), "first");
  console.log("the proxy serves the Secret's certificate, and offers HTTP/2");
}

async function renewal() {
  while ((await servedCertificate()) !== "renewed") await sleep(500);
  console.log("the proxy serves the renewed certificate");
}

// It never sends the container's id, so the stand-in accepts its results only once repaired.
async function run() {
  const messages = [question];
  for (const expected of [null, "container-missing=repair", "container-missing=repair"]) {
    const response = await send({ messages });
    assert.deepEqual([response.status, findings(response)], [200, expected]);
    const { content } = await response.json();
    const calls = content.filter((block) => block.type === "tool_use");
    const results = calls.map((call) => ({ type: "tool_result", tool_use_id: call.id, content: "[1, 2]" }));
    messages.push({ role: "assistant", content }, { role: "user", content: results });
  }
  assert.match(messages.at(-2).content.at(-1).text, /highest revenue/);
  const metrics = await (await fetch(`${ADMIN}/metrics`)).text();
  const app = isSidecar ? "sales-report" : "default";
  assert.match(metrics, new RegExp(`^ptc_hidden_result_bytes_total{app="${app}",tool="query"} 12$`, "m"));
  console.log(`finished a PTC run, counted under app="${app}"`);
}

async function refusal() {
  const response = await forceTool();
  assert.deepEqual([response.status, findings(response)], [400, "forced-tool=deny"]);
  console.log("refused for forced-tool");
}

async function reload() {
  while (findings(await forceTool()) !== "forced-tool=warn") await sleep(500);
  console.log("reloaded: forced-tool only warns");
}

// The stream starts within the shared gateway's delay and outlasts it.
async function lastStream() {
  await sleep(1000);
  assert.equal((await fetch(`${ADMIN}/readyz`)).status, isSidecar ? 200 : 503);
  const response = await send({ stream: true, tools: [] }, { "stand-in-pace": "1000" });
  assert.match(await response.text(), /event: message_stop/);
}

const stopped = once(process, "SIGTERM");
await start();
await listeners();
if (!isSidecar) await tls();
await run();
await refusal();
if (!isSidecar) await renewal();
await reload();
// A signal's listener alone does not keep Node running.
const alive = setInterval(() => {}, 60_000);
await stopped;
await lastStream();
clearInterval(alive);
