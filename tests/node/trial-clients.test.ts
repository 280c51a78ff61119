// Apps that were written for direct calls, in a trial that moves every conversation to PTC.
// Each client asks two questions. For each, a script pauses twice with two calls.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { generateText, type ModelMessage, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import {
  ANSWER,
  assertCounted,
  HIDDEN_BYTES,
  KEY,
  MODEL,
  PROMPT,
  ROWS,
  trialSettings,
} from "./conversation.ts";
import { start } from "./harness.ts";

const QUESTIONS = [PROMPT, `again ${PROMPT}`];
const description = "Returns rows as JSON.";

interface App {
  url: string;
  query: (input: { region: string }) => Promise<string>;
  stream: boolean;
  thinking?: { type: "adaptive" };
}

async function* aiSdk({ url, query, stream, thinking }: App) {
  const messages: ModelMessage[] = [];
  for (const content of QUESTIONS) {
    messages.push({ role: "user", content });
    const result = await (stream ? streamText : generateText)({
      model: createAnthropic({ baseURL: `${url}/v1`, apiKey: KEY })(MODEL),
      tools: { query: tool({ description, inputSchema: z.object({ region: z.string() }), execute: query }) },
      providerOptions: { anthropic: { thinking } },
      stopWhen: stepCountIs(10),
      messages,
    });
    yield await result.text;
    messages.push(...(await result.responseMessages));
  }
}

async function* toolRunner({ url, query, stream, thinking }: App, thread: false | undefined) {
  const inputSchema = {
    type: "object",
    properties: { region: { type: "string" } },
    required: ["region"],
  } as const;
  let messages: Anthropic.Beta.BetaMessageParam[] = [];
  for (const content of QUESTIONS) {
    const runner = new Anthropic({ baseURL: url, apiKey: KEY }).beta.messages.toolRunner({
      model: MODEL,
      max_tokens: 1024,
      tools: [betaTool({ name: "query", description, inputSchema, run: query })],
      messages: [...messages, { role: "user", content }],
      thinking,
      stream,
      thread,
    });
    const last = (await runner.runUntilDone()).content.at(-1);
    yield last?.type === "text" && last.text;
    messages = [...runner.params.messages];
  }
}

const CLIENTS = {
  "the AI SDK": aiSdk,
  "the tool runner": (app: App) => toolRunner(app, false),
  "the tool runner on a thread": (app: App) => toolRunner(app, undefined),
};

for (const [name, client] of Object.entries(CLIENTS)) {
  for (const stream of [false, true]) {
    for (const thinking of [{ type: "adaptive" } as const, undefined]) {
      const manner = `${stream ? "streamed" : "in JSON"}, ${thinking ? "with" : "without"} thinking`;
      test(`${name} finishes, and its results go to code: ${manner}`, async (t) => {
        const setup = await start(t, trialSettings("programmatic", 1));
        const { gateway, api } = setup;
        const regions: string[] = [];
        const query: App["query"] = async ({ region }) => {
          regions.push(region);
          return ROWS;
        };

        const answers = [];
        for await (const answer of client({ url: gateway.url, query, stream, thinking }))
          answers.push(answer);
        assert.deepEqual(answers, [ANSWER, ANSWER]);
        assert.deepEqual(regions, Array(8).fill("West"));
        await assertCounted(setup, {}, 2 * HIDDEN_BYTES);
        assert.equal(await api.tally("streams"), stream ? await api.tally("requests") : 0);
        assert.equal((await api.tally("continuations")) > 0, name.endsWith("thread"));

        // Only a signature can carry the output of the first script to the second question.
        const fallbacks = await gateway.counts("ptc_trial_fallbacks_total", "cause");
        assert.deepEqual(fallbacks, thinking ? {} : { output_lost: 1 });
        assert.equal((await api.tally("altered_turns")) === 0, thinking !== undefined);
        assert.equal(await gateway.total("ptc_trial_left_total"), 0);
      });
    }
  }
}
