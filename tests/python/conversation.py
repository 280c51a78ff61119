"""The PTC conversation that every client plays, and what the gateway must have counted after it.

The prompt steers the stand-in's model: see tests/support/model.rs.
"""

import json
from collections.abc import Mapping
from typing import Any

from anthropic import Anthropic
from anthropic.types import Message

from harness import Gateway, StandIn

MODEL = "claude-opus-5-5"
KEY = "sk-ant-secret-credential"
PROMPT = "secret-prompt rounds=2 calls=2"
CALLS = 4
ANSWER = "The West region had the highest revenue."
# Its length differs in characters, in UTF-8 and as escaped JSON.
ROWS = json.dumps([{"city": "Zürich 🏔", "note": "secret-result\n"}] * 500, ensure_ascii=False)
HIDDEN_BYTES = CALLS * len(ROWS.encode())
# The prompt, the result and the key, then what the stand-in puts in a tool's input, a script and its output.
SECRETS = ["secret-", "West", "json.loads", "912400"]

CODE_TOOL: dict[str, Any] = {"type": "code_execution_20260120", "name": "code_execution"}
QUERY_TOOL: dict[str, Any] = {
    "name": "query",
    "description": "Returns rows as JSON.",
    "input_schema": {"type": "object", "properties": {"region": {"type": "string"}}},
    "allowed_callers": ["code_execution_20260120"],
}


def trial_settings(to: str, share: float) -> dict[str, str]:
    """The variables for a trial `t` of the tool `query`, in the default app."""
    trial = {"NAME": "t", "TO": to, "TOOLS": "query", "SHARE": str(share), "ACCEPT_DATA_RETENTION": "true"}
    return {f"PTC_GATEWAY__APPS__DEFAULT__TRIAL__{key}": value for key, value in trial.items()}


def request(prompt: str = PROMPT, **changes: object) -> dict[str, Any]:
    messages = [{"role": "user", "content": prompt}]
    return {
        "model": MODEL,
        "max_tokens": 1024,
        "tools": [CODE_TOOL, QUERY_TOOL],
        "messages": messages,
    } | changes


def answer(params: Mapping[str, Any], message: Message, result: str = ROWS) -> dict[str, Any]:
    """The request that answers the calls in `message`."""
    calls = [block for block in message.content if block.type == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": call.id, "content": result} for call in calls]
    turns = [{"role": "assistant", "content": message.content}, {"role": "user", "content": results}]
    container = {"container": message.container.id} if message.container else {}
    return {**params, "messages": [*params["messages"], *turns], **container}


def converse(client: Anthropic, params: Mapping[str, Any], result: str = ROWS) -> Message:
    message: Message = client.messages.create(**params)
    if message.stop_reason != "tool_use":
        return message
    return converse(client, answer(params, message, result), result)


def assert_counted(
    gateway: Gateway, api: StandIn, findings: Mapping[str, int], hidden_bytes: int = HIDDEN_BYTES
) -> None:
    """The gateway read everything, found just this, and agrees with the stand-in's own count."""
    assert gateway.findings() == findings
    assert gateway.total("ptc_hidden_result_bytes_total") == api.tally("hidden_bytes") == hidden_bytes
    billed = gateway.counts("ptc_billed_tokens_total", "class")
    assert (billed["input"], billed["output"]) == (api.tally("input_tokens"), api.tally("output_tokens"))
    assert billed.get("cache_read", 0) == api.tally("cache_read_input_tokens")
    assert gateway.counts("ptc_uninspected_total", "reason") == {}
    assert gateway.total("ptc_pending_calls") == 0
