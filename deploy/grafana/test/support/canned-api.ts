// An API that gives the rare answers which the demo's stand-in never does, and requests to get them.

import { once } from "node:events";
import { createServer, type Server } from "node:http";

const MODEL = "claude-opus-5-5";
const CODE = "code_execution_20260120";

const USAGE = { input_tokens: 3000, output_tokens: 50 };
const FAILED_RUN_THEN_DIRECT_CALL = {
  id: "msg_2",
  type: "message",
  role: "assistant",
  model: MODEL,
  stop_reason: "tool_use",
  usage: USAGE,
  content: [
    {
      type: "code_execution_tool_result",
      tool_use_id: "srvtoolu_1",
      content: { type: "code_execution_tool_result_error", error_code: "unavailable" },
    },
    { type: "tool_use", id: "toolu_2", name: "query", input: {}, caller: { type: "direct" } },
  ],
};
/** Its container has expired, so the new call is overdue at once. */
const TIMEOUT_THEN_OVERDUE_CALL = {
  ...FAILED_RUN_THEN_DIRECT_CALL,
  container: { id: "container_1", expires_at: "2020-01-01T00:00:00Z" },
  content: [
    {
      type: "code_execution_tool_result",
      tool_use_id: "srvtoolu_1",
      content: { stderr: "TimeoutError: Calling tool ['query'] timed out" },
    },
    { type: "tool_use", id: "toolu_3", name: "query", caller: { type: CODE, tool_id: "srvtoolu_2" } },
  ],
};
const STREAM_ERROR = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
const CUT_STREAM = [
  { type: "message_start", message: { id: "msg_3", model: MODEL, usage: USAGE } },
  { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "The orders add up to" } },
];
/** As a pod identity agent gives them. */
const AWS_CREDENTIALS = {
  AccessKeyId: "made-up",
  SecretAccessKey: "made-up",
  Token: "made-up",
  Expiration: new Date(Date.now() + 3_600_000).toISOString(),
};

/** It accepts anything, so every rule that finds something disagrees with it. */
export async function startCannedApi(): Promise<Server> {
  const server = createServer(async (request, response) => {
    await once(request.resume(), "end");
    if (request.url === "/credentials") {
      response.end(JSON.stringify(AWS_CREDENTIALS));
    } else if (request.url?.endsWith("?stream")) {
      response.setHeader("content-type", "text/event-stream");
      response.end(`event: error\ndata: ${JSON.stringify(STREAM_ERROR)}\n\n`);
    } else if (request.url?.endsWith("?cut")) {
      response.setHeader("content-type", "text/event-stream");
      response.end(
        CUT_STREAM.map((data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`).join(""),
      );
    } else {
      const isCount = request.url?.endsWith("/count_tokens");
      const message = request.url?.endsWith("?late")
        ? TIMEOUT_THEN_OVERDUE_CALL
        : FAILED_RUN_THEN_DIRECT_CALL;
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify(isCount ? { input_tokens: 1000 } : message));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

/** Answers a call from code with a result large enough to calibrate on. Its tool breaks `strict-tool`. */
function resumption(callId: string) {
  const caller = { type: CODE, tool_id: "srvtoolu_1" };
  return JSON.stringify({
    model: MODEL,
    max_tokens: 1024,
    container: "container_1",
    tools: [
      { type: CODE, name: "code_execution" },
      { name: "query", input_schema: { type: "object" }, allowed_callers: [CODE], strict: true },
    ],
    messages: [
      { role: "user", content: "Add up the orders." },
      {
        role: "assistant",
        content: [
          {
            type: "server_tool_use",
            id: "srvtoolu_1",
            name: "code_execution",
            input: { code: "await query()" },
          },
          { type: "tool_use", id: callId, name: "query", input: {}, caller },
        ],
      },
      {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: callId, content: "1, 2; ".repeat(500) }],
      },
    ],
  });
}

export async function sendRareTraffic(gateway: string) {
  const requests = [
    ["", resumption(`toolu_${crypto.randomUUID()}`)],
    ["?stream", resumption(`toolu_${crypto.randomUUID()}`)],
    ["?late", resumption(`toolu_${crypto.randomUUID()}`)],
    ["?cut", "{}"],
    ["", JSON.stringify({ billing_policy: { type: "billing_policy", bill_to: "user_profile" } })],
    ["", "not JSON"],
  ];
  for (const [query, body] of requests) {
    const headers = { "x-api-key": "test", "content-type": "application/json" };
    const response = await fetch(`${gateway}/v1/messages${query}`, { method: "POST", headers, body });
    await response.arrayBuffer();
  }
}
