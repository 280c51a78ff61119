// Vercel's AI SDK.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAnthropic, forwardAnthropicContainerIdFromLastStep } from "@ai-sdk/anthropic";
import { generateText, type ModelMessage, stepCountIs, streamText, type Tool, tool } from "ai";
import { z } from "zod";
import { ANSWER, assertCounted, HIDDEN_BYTES, KEY, MODEL, PROMPT, ROWS } from "./conversation.ts";
import { start } from "./harness.ts";

const QUESTION: ModelMessage = { role: "user", content: PROMPT };

function settings(url: string) {
  const anthropic = createAnthropic({
    baseURL: `${url}/v1`,
    apiKey: KEY,
    headers: { "ptc-gateway-app": "agent" },
  });
  const query = tool({
    description: "Returns rows as JSON.",
    inputSchema: z.object({ region: z.string() }),
    execute: async () => ROWS,
    providerOptions: { anthropic: { allowedCallers: ["code_execution_20260120"] } },
  });
  // The two packages pin different versions of the one that declares a tool's type.
  const code_execution = anthropic.tools.codeExecution_20260120() as unknown as Tool;
  return {
    model: anthropic(MODEL),
    tools: { code_execution, query },
    stopWhen: stepCountIs(10),
    messages: [QUESTION],
  };
}

test("without the gateway, it loses the container by default", async (t) => {
  const { api } = await start(t);
  await assert.rejects(generateText(settings(api.url)), { message: /container_id is required/ });
});

for (const generate of [generateText, streamText]) {
  test(`${generate.name}: the gateway restores the container`, async (t) => {
    const setup = await start(t);
    assert.equal(await (await generate(settings(setup.gateway.url))).text, ANSWER);
    await assertCounted(setup, { "container-missing=repair": 2 });
    assert.deepEqual(await setup.gateway.counts("ptc_hidden_result_bytes_total", "app"), {
      agent: HIDDEN_BYTES,
    });
  });

  test(`${generate.name}: two runs that forward the container raise no finding`, async (t) => {
    const setup = await start(t);
    const options = { ...settings(setup.gateway.url), prepareStep: forwardAnthropicContainerIdFromLastStep };
    const first = await generate(options);
    const messages = [QUESTION, ...(await first.responseMessages), QUESTION];
    assert.equal(await (await generate({ ...options, messages })).text, ANSWER);
    await assertCounted(setup, {}, 2 * HIDDEN_BYTES);
  });
}
