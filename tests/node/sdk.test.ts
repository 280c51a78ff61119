// The official TypeScript SDK.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { type TestContext, test } from "node:test";
import Anthropic, { type ClientOptions, toFile } from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import * as undici from "undici";
import { certificates } from "./certificates.ts";
import { ANSWER, assertCounted, HIDDEN_BYTES, KEY, MODEL, PROMPT, ROWS } from "./conversation.ts";
import { start } from "./harness.ts";

type Params = Anthropic.MessageCreateParamsNonStreaming;

const CODE_TOOL = { type: "code_execution_20260120", name: "code_execution" } as const;
const SCHEMA = { type: "object", properties: { region: { type: "string" } } } as const;
const QUERY = {
  name: "query",
  description: "Returns rows as JSON.",
  allowed_callers: ["code_execution_20260120" as const],
};
const OPENING = { model: MODEL, max_tokens: 1024, messages: [{ role: "user" as const, content: PROMPT }] };
const REQUEST: Params = { ...OPENING, tools: [CODE_TOOL, { ...QUERY, input_schema: SCHEMA }] };

async function connect(t: TestContext, options: ClientOptions = {}, settings = {}) {
  const setup = await start(t, settings);
  return { ...setup, client: new Anthropic({ baseURL: setup.gateway.url, apiKey: KEY, ...options }) };
}

/** The request that answers the calls in `message`. */
function answer(params: Params, { content, container }: Anthropic.Message): Params {
  const results = content
    .filter((block) => block.type === "tool_use")
    .map((call) => ({ type: "tool_result" as const, tool_use_id: call.id, content: ROWS }));
  return {
    ...params,
    container: container?.id,
    messages: [...params.messages, { role: "assistant", content }, { role: "user", content: results }],
  };
}

function lastText({ content }: Anthropic.Message | Anthropic.Beta.BetaMessage) {
  const last = content.at(-1);
  return last?.type === "text" ? last.text : undefined;
}

async function converse(
  send: (params: Params) => Promise<Anthropic.Message>,
  params = REQUEST,
): Promise<string | undefined> {
  const message = await send(params);
  return message.stop_reason === "tool_use" ? converse(send, answer(params, message)) : lastText(message);
}

async function runTools(
  client: Anthropic,
  options: { stream: boolean; thread?: false },
  before?: () => unknown,
) {
  const run = async () => {
    await before?.();
    return ROWS;
  };
  const tools = [CODE_TOOL, betaTool({ ...QUERY, inputSchema: SCHEMA, run })];
  return lastText(await client.beta.messages.toolRunner({ ...OPENING, tools, ...options }).runUntilDone());
}

test("create, under an app's name", async (t) => {
  const { client, ...setup } = await connect(t, { defaultHeaders: { "ptc-gateway-app": "reports" } });
  assert.equal(await converse((params) => client.messages.create(params)), ANSWER);
  await assertCounted(setup, {});
  assert.deepEqual(await setup.gateway.counts("ptc_hidden_result_bytes_total", "app"), {
    reports: HIDDEN_BYTES,
  });
});

test("stream", async (t) => {
  const { client, ...setup } = await connect(t);
  assert.equal(await converse((params) => client.messages.stream(params).finalMessage()), ANSWER);
  await assertCounted(setup, {});
  assert.deepEqual(await setup.gateway.outcomes(), { ok: 3 });
});

for (const stream of [false, true]) {
  const style = stream ? "streamed" : "in JSON";

  for (const thread of [undefined, false] as const) {
    test(`the tool runner ${thread === false ? "without" : "on"} a thread, ${style}`, async (t) => {
      const { client, ...setup } = await connect(t);
      assert.equal(await runTools(client, { stream, thread }), ANSWER);
      assert.equal(await setup.api.tally("continuations"), thread === false ? 0 : 2);
      await assertCounted(setup, {});
      assert.deepEqual(await setup.gateway.outcomes(), { ok: 3 });
    });
  }

  test(`the tool runner replays a forgotten thread, ${style}`, async (t) => {
    const { client, ...setup } = await connect(t);
    assert.equal(await runTools(client, { stream }, setup.api.forgetThreads), ANSWER);
    const notFound = await setup.api.tally("continuations");
    assert.deepEqual(await setup.gateway.outcomes(), { ok: 3, api_error: notFound });
    await assertCounted(setup, {});
  });

  test(`a refusal is a BadRequestError and is not retried, ${style}`, async (t) => {
    const { client, gateway, api } = await connect(t);
    const forced = client.messages.create({
      ...REQUEST,
      stream,
      tool_choice: { type: "tool", name: "query" },
    });
    await assert.rejects(forced, Anthropic.BadRequestError);
    await assert.rejects(forced, { message: /only allows calls from.*\[forced-tool\]/, requestID: /^req_/ });
    assert.deepEqual(await gateway.outcomes(), { refused: 1 });
    assert.equal(await api.tally("requests"), 0);
  });
}

test("countTokens needs no container and bills nothing", async (t) => {
  const { client, gateway } = await connect(t);
  const { model, tools, messages } = answer(REQUEST, await client.messages.create(REQUEST));
  const billed = await gateway.total("ptc_billed_tokens_total");
  const counted = await client.messages.countTokens({ model, tools, messages });
  assert.ok(counted.input_tokens > ROWS.length / 3);
  assert.deepEqual(await gateway.counts("ptc_requests_total", "route"), { messages: 1, count_tokens: 1 });
  assert.equal(await gateway.total("ptc_billed_tokens_total"), billed);
  assert.equal(await gateway.total("ptc_hidden_result_bytes_total"), 0);
  assert.deepEqual(await gateway.findings(), {});
});

test("a file upload may be larger than a message", async (t) => {
  const { client, gateway } = await connect(t);
  const content = new Uint8Array(40 << 20);
  const { size_bytes } = await client.beta.files.upload({ file: await toFile(content, "rows.bin") });
  // The stand-in reports the size of the whole multipart body.
  assert.ok(content.length < size_bytes && size_bytes < content.length + 1000);
  assert.deepEqual(await gateway.counts("ptc_requests_total", "route", "outcome"), { "files=ok": 1 });
});

test("the gateway's own 502 is retried, and counts nothing twice", async (t) => {
  const statuses: number[] = [];
  const failFirstAttempt: typeof fetch = async (url, init) => {
    const headers = new Headers(init?.headers);
    if (headers.get("x-stainless-retry-count") === "0") headers.set("stand-in-fault", "hang-up");
    const response = await fetch(url, { ...init, headers });
    statuses.push(response.status);
    return response;
  };
  const { client, ...setup } = await connect(t, { fetch: failFirstAttempt });
  assert.equal(await converse((params) => client.messages.create(params)), ANSWER);
  assert.deepEqual(statuses, [502, 200, 502, 200, 502, 200]);
  await assertCounted(setup, {});
});

for (const [fault, message, outcome] of [
  ["cut", /Connection error/, "cut"],
  ["error-event", /Overloaded/, "stream_error"],
] as const) {
  test(`a broken stream throws: ${fault}`, async (t) => {
    const { client, gateway } = await connect(t, { defaultHeaders: { "stand-in-fault": fault } });
    await assert.rejects(client.messages.stream(REQUEST).finalMessage(), { message });
    assert.deepEqual(await gateway.outcomes(), { [outcome]: 1 });
  });
}

function connectOverTls(t: TestContext, allowH2: boolean, showsCertificate: boolean) {
  const { ca, server, client } = certificates(t);
  const identity = showsCertificate && { cert: readFileSync(client.cert), key: readFileSync(client.key) };
  const dispatcher = new undici.Agent({ allowH2, connect: { ca: readFileSync(ca), ...identity } });
  t.after(() => dispatcher.destroy());
  const options = { fetch: undici.fetch, fetchOptions: { dispatcher }, maxRetries: 0 };
  return connect(t, options as unknown as ClientOptions, {
    PTC_GATEWAY__SERVER__TLS_CERT_FILE: server.cert,
    PTC_GATEWAY__SERVER__TLS_KEY_FILE: server.key,
    PTC_GATEWAY__SERVER__TLS_CLIENT_CA_FILE: ca,
  });
}

for (const allowH2 of [false, true]) {
  test(`a streamed run over TLS and HTTP/${allowH2 ? 2 : 1.1} is billed to its certificate`, async (t) => {
    const { client, ...setup } = await connectOverTls(t, allowH2, true);
    assert.equal(await converse((params) => client.messages.stream(params).finalMessage()), ANSWER);
    await assertCounted(setup, {});
    assert.deepEqual(await setup.gateway.counts("ptc_requests_total", "app"), { shop: 3 });
  });
}

test("a client with no certificate is turned away", async (t) => {
  const { client, gateway } = await connectOverTls(t, false, false);
  await assert.rejects(client.messages.create(REQUEST), Anthropic.APIConnectionError);
  assert.deepEqual(await gateway.outcomes(), {});
});

test("a batch's results come through the gateway", async (t) => {
  const { client, gateway } = await connect(t);
  const requests = ["a", "b", "errored"].map((id) => ({ custom_id: id, params: OPENING }));
  const batch = await client.messages.batches.create({ requests });
  let usd = 0;
  for await (const { result } of await client.messages.batches.results(batch.id)) {
    if (result.type !== "succeeded") continue;
    usd += (2 * result.message.usage.input_tokens + 10 * result.message.usage.output_tokens) / 1e6;
  }
  while ((await gateway.total("ptc_history_queued_records")) > 0);
  assert.ok(usd > 0 && Math.abs((await gateway.total("ptc_billed_usd_total")) - usd) < 1e-9);
  assert.deepEqual(await gateway.findings(), { "results-url=repair": 1 });
});
