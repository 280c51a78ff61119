// Trials under the official SDK's tool runner. The stand-in refuses a thinking block whose tools have changed.

import assert from "node:assert/strict";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { ANSWER, KEY, MODEL, PROMPT, ROWS, trialSettings } from "./conversation.ts";
import { start, temporaryDirectory } from "./harness.ts";

const CODE_TOOL = { type: "code_execution_20260120", name: "code_execution" } as const;
const QUERY = {
  name: "query",
  description: "Returns rows as JSON.",
  inputSchema: { type: "object", properties: { region: { type: "string" } } },
} as const;

const cases = ["programmatic", "direct"].flatMap((to) =>
  ["history", "thread", "replayed thread"].flatMap((style) =>
    [false, true].map((stream) => ({ to, style, stream })),
  ),
);

for (const { to, style, stream } of cases) {
  test(`the tool runner finishes in both arms: to ${to}, ${style}, ${stream ? "streamed" : "in JSON"}`, async (t) => {
    const { gateway, api } = await start(t, {
      PTC_GATEWAY__HISTORY__URL: `sqlite://${temporaryDirectory(t)}/history.db`,
      ...trialSettings(to, 0.5),
    });
    const [arms, statuses, seen] = [new Set(), new Set(), new Set()];
    const watched: typeof fetch = async (...request) => {
      const response = await fetch(...request);
      arms.add(response.headers.get("ptc-gateway-trial"));
      statuses.add(response.status);
      return response;
    };
    const client = new Anthropic({ baseURL: gateway.url, apiKey: KEY, fetch: watched });
    const run = async () => {
      if (style === "replayed thread") await api.forgetThreads();
      return ROWS;
    };
    const tools =
      to === "direct"
        ? [CODE_TOOL, betaTool({ ...QUERY, allowed_callers: ["code_execution_20260120"], run })]
        : [betaTool({ ...QUERY, run })];

    while (seen.size < 2) {
      arms.clear();
      const toCode = await api.tally("hidden_bytes");
      const { content } = await client.beta.messages
        .toolRunner({
          model: MODEL,
          max_tokens: 1024,
          thinking: { type: "adaptive" },
          messages: [{ role: "user", content: PROMPT }],
          tools,
          stream,
          thread: style === "history" ? false : undefined,
        })
        .runUntilDone();
      assert.partialDeepStrictEqual(content.slice(-2), [{ type: "thinking" }, { text: ANSWER }]);
      const arm = (await api.tally("hidden_bytes")) > toCode ? "t=programmatic" : "t=direct";
      assert.deepEqual(arms, new Set([arm]));
      seen.add(arm);
    }
    assert.deepEqual(statuses, new Set(style === "replayed thread" ? [200, 404] : [200]));
    assert.equal((await api.tally("continuations")) > 0, style !== "history");
    assert.deepEqual(await gateway.findings(), {});
  });
}
