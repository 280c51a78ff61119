"""Pydantic AI, which has no setting for a function tool's callers: `extra_body` gives the tools instead."""

import pytest
from pydantic_ai import Agent, CodeExecutionTool, ModelHTTPError
from pydantic_ai.capabilities import NativeTool

from conversation import ANSWER, CODE_TOOL, HIDDEN_BYTES, MODEL, PROMPT, QUERY_TOOL, ROWS, assert_counted

pytestmark = pytest.mark.usefixtures("gateway")

ON_A_THREAD = {"anthropic_previous_message_id": "auto"}
# It streams by itself when max_tokens is large, as it is by default.
UNSTREAMED = {"max_tokens": 1024}


def query(region: str) -> str:
    return ROWS


def ask(prompt, **settings):
    agent = Agent(f"anthropic:{MODEL}", tools=[query], capabilities=[NativeTool(CodeExecutionTool())])
    settings["extra_body"] = {"tools": [CODE_TOOL, QUERY_TOOL]}
    return agent.run_sync(prompt, model_settings=settings).output


def test_a_run_on_a_thread(gateway, api):
    assert ask(PROMPT, **ON_A_THREAD, **UNSTREAMED, extra_headers={"ptc-gateway-app": "agent"}) == ANSWER
    assert_counted(gateway, api, {})
    assert gateway.counts("ptc_hidden_result_bytes_total", "app") == {"agent": HIDDEN_BYTES}


def test_a_streamed_run_that_pauses_once(gateway, api):
    assert ask("rounds=1 calls=4", **ON_A_THREAD) == ANSWER
    assert_counted(gateway, api, {})


def test_without_a_thread_it_strips_the_caller_and_the_gateway_warns(gateway):
    with pytest.raises(ModelHTTPError, match="without a corresponding"):
        ask("rounds=1", **UNSTREAMED)
    assert gateway.findings() == {"caller-stripped=warn": 1}


def test_streaming_overlooks_a_second_pause_and_the_gateway_names_the_missing_results(gateway):
    # The second pause comes whole in message_start. Pydantic AI sees an empty response, and asks again.
    with pytest.raises(ModelHTTPError, match="only tool_result blocks are allowed"):
        ask(PROMPT, **ON_A_THREAD)
    assert {finding.split("=")[0] for finding in gateway.findings()} == {"result-missing", "results-only"}
