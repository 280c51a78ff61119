// The stand-in for the API, its own count of what it billed, and conversations with it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { start, TARGET } from "./stack.ts";

const MODEL = "claude-opus-5-5";
const USD_PER_MILLION = {
  input_tokens: 4,
  output_tokens: 20,
  cache_read_input_tokens: 0.2,
  cache_creation_input_tokens: 5,
};

interface Message {
  content: { type: string; id?: string }[];
  container?: { id: string };
}

export async function startStandIn() {
  const child = await start(
    join(TARGET, "examples/stand_in"),
    [],
    {},
    { stdio: ["ignore", "pipe", "inherit"] },
  );
  const [url] = await once(createInterface({ input: child.stdout as Readable }), "line");
  async function tally() {
    const counts = await (await fetch(`${url}/tally`)).json();
    const costs = Object.entries(USD_PER_MILLION).map(
      ([field, price]) => ((counts[field] ?? 0) * price) / 1e6,
    );
    return { requests: counts.requests ?? 0, usd: costs.reduce((sum, cost) => sum + cost) };
  }
  return { url, tally };
}

/** Two pauses and an answer, each turn through the next gateway. */
export async function converse(gateways: string[], app: string, dropsContainer = false) {
  const query = {
    name: "query",
    input_schema: { type: "object" },
    allowed_callers: ["code_execution_20260120"],
  };
  const tools = [{ type: "code_execution_20260120", name: "code_execution" }, query];
  const request: { messages: unknown[]; [field: string]: unknown } = {
    model: MODEL,
    max_tokens: 1024,
    tools,
    messages: [{ role: "user", content: "rounds=2" }],
  };
  for (let turn = 0; turn < 3; turn++) {
    const headers = { "x-api-key": "test", "ptc-gateway-app": app };
    const url = `${gateways[turn % gateways.length]}/v1/messages`;
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(request) });
    assert.equal(response.status, 200);
    const { content, container }: Message = await response.json();
    const calls = content.filter(({ type }) => type === "tool_use");
    const results = calls.map(({ id }) => ({
      type: "tool_result",
      tool_use_id: id,
      content: "1, 2; ".repeat(4000),
    }));
    request.messages.push({ role: "assistant", content }, { role: "user", content: results });
    if (!dropsContainer) request.container = container?.id;
  }
}
