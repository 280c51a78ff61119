// The PTC conversation that every client plays, and what the gateway must have counted after it.
// The prompt steers the stand-in's model: see tests/support/model.rs.

import assert from "node:assert/strict";
import type { Setup } from "./harness.ts";

export const MODEL = "claude-opus-5-5";
export const KEY = "sk-ant-test";
export const PROMPT = "rounds=2 calls=2";
export const ANSWER = "The West region had the highest revenue.";
// Its length differs in UTF-16, in UTF-8 and as escaped JSON.
export const ROWS = JSON.stringify(Array(500).fill({ city: "Zürich 🏔", note: "a\nb" }));
export const HIDDEN_BYTES = 4 * Buffer.byteLength(ROWS);

/** The variables for a trial `t` of one tool, in the default app. */
export function trialSettings(to: string, share: number, tool = "query") {
  const trial = { NAME: "t", TO: to, TOOLS: tool, SHARE: `${share}`, ACCEPT_DATA_RETENTION: "true" };
  return Object.fromEntries(
    Object.entries(trial).map(([key, value]) => [`PTC_GATEWAY__APPS__DEFAULT__TRIAL__${key}`, value]),
  );
}

/** The gateway read everything, found just this, and agrees with the stand-in's own count. */
export async function assertCounted({ gateway, api }: Setup, findings: object, hiddenBytes = HIDDEN_BYTES) {
  assert.deepEqual(await gateway.findings(), findings);
  assert.equal(await api.tally("hidden_bytes"), hiddenBytes);
  assert.equal(await gateway.total("ptc_hidden_result_bytes_total"), hiddenBytes);
  const billed = await gateway.counts("ptc_billed_tokens_total", "class");
  assert.deepEqual(
    { cache_read: 0, cache_write_5m: 0, ...billed },
    {
      input: await api.tally("input_tokens"),
      output: await api.tally("output_tokens"),
      cache_read: await api.tally("cache_read_input_tokens"),
      cache_write_5m: await api.tally("cache_creation_input_tokens"),
    },
  );
  assert.deepEqual(await gateway.counts("ptc_uninspected_total", "reason"), {});
  assert.equal(await gateway.total("ptc_pending_calls"), 0);
}
