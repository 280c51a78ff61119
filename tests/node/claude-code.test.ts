// Claude Code, from its npm package.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { resolve } from "node:path";
import { type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { ANSWER, assertCounted, KEY, MODEL, PROMPT, trialSettings } from "./conversation.ts";
import { start, TARGET, temporaryDirectory } from "./harness.ts";

const CLAUDE = resolve(import.meta.dirname, "node_modules/@anthropic-ai/claude-code/cli-wrapper.cjs");
const FILE = "revenue: 912400\n".repeat(500);
// It always has the latest models think.
const WITHOUT_THINKING = { ANTHROPIC_MODEL: "claude-sonnet-4-6", MAX_THINKING_TOKENS: "0" };
const run = promisify(execFile);

/** A proxy that lets nothing through, and keeps the first line of what it was asked. */
async function closedProxy(t: TestContext) {
  const asked: string[] = [];
  const server = createServer((socket) => {
    socket.once("data", (data) => {
      asked.push(data.toString().split("\r")[0]);
      socket.destroy();
    });
  });
  t.after(() => server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, asked };
}

/** Gives a function that asks one question, in a directory that has the file which the stand-in's model asks for. */
async function claudeCode(t: TestContext, url: string, variables: Record<string, string>) {
  const [proxy, home] = [await closedProxy(t), temporaryDirectory(t)];
  writeFileSync(resolve(home, "West"), FILE);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_MODEL: MODEL,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    AWS_EC2_METADATA_DISABLED: "true",
    HTTP_PROXY: proxy.url,
    HTTPS_PROXY: proxy.url,
    NO_PROXY: "127.0.0.1",
    ...variables,
  };
  return async (prompt: string, ...more: string[]) => {
    const flags = ["--print", prompt, "--tools", "Read", "--output-format", "json", ...more];
    const running = run(process.execPath, [CLAUDE, ...flags], { cwd: home, env, signal: t.signal });
    running.child.stdin?.end();
    const session = JSON.parse((await running).stdout);
    assert.deepEqual([session.result, session.is_error, proxy.asked], [ANSWER, false, []]);
    return session;
  };
}

for (const thinks of [true, false]) {
  test(`it answers two questions in a trial, ${thinks ? "with" : "without"} thinking`, async (t) => {
    const { gateway, api } = await start(t, trialSettings("programmatic", 1, "Read"));
    const ask = await claudeCode(t, gateway.url, thinks ? {} : WITHOUT_THINKING);
    const { session_id } = await ask(PROMPT);
    await ask(`again ${PROMPT}`, "--resume", session_id);

    assert.deepEqual(await gateway.outcomes(), { ok: 6 });
    assert.deepEqual(await gateway.counts("ptc_tool_calls_total", "tool", "caller"), {
      "Read=programmatic": 8,
    });
    assert.ok((await api.tally("hidden_bytes")) > 8 * FILE.length);
    assert.ok(
      (await api.tally("cache_read_input_tokens")) > (await api.tally("cache_creation_input_tokens")),
    );
    // It puts a cache marker on its last result.
    assert.deepEqual(await gateway.findings(), { "hidden-cache-control=repair": 4 });
    // Only a signature can carry the output of the first script to the second question.
    const fallbacks = await gateway.counts("ptc_trial_fallbacks_total", "cause");
    assert.deepEqual(fallbacks, thinks ? {} : { output_lost: 1 });
    assert.equal((await api.tally("altered_turns")) === 0, thinks);
  });
}

test("a streamed tool loop is billed, and grouped as one conversation", async (t) => {
  const setup = await start(t);
  const { gateway, api } = setup;
  const ask = await claudeCode(t, gateway.url, { ANTHROPIC_CUSTOM_HEADERS: "ptc-gateway-app: claude-code" });
  const session = await ask("rounds=2");

  assert.equal(session.num_turns, 3);
  await assertCounted(setup, {}, 0);
  assert.deepEqual(await gateway.counts("ptc_tool_calls_total", "tool", "caller"), { "Read=direct": 2 });

  assert.equal(await api.tally("streams"), 3);
  assert.ok((await gateway.total("ptc_direct_result_bytes_total")) > FILE.length);

  const report = ["report", "--admin-listen", gateway.admin, "--by", "app,conversation", "--format", "json"];
  let rows: Record<string, unknown>[] = [];
  // Records reach the history in the background.
  while (rows.reduce((sum, row) => sum + Number(row.requests), 0) < 3) {
    await sleep(50, null, { signal: t.signal });
    rows = JSON.parse((await run(resolve(TARGET, "ptc-gateway"), report)).stdout).rows;
  }
  assert.deepEqual(
    rows.map((row) => [row.app, row.conversation, row.requests, Number(row.billed_usd).toFixed(6)]),
    [["claude-code", session.session_id, 3, session.total_cost_usd.toFixed(6)]],
  );
  assert.ok(session.total_cost_usd > 0);
});
