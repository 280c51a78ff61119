"""LangChain's agent on langchain-anthropic."""

import anthropic
import pytest
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.tools import tool

from conversation import ANSWER, CODE_TOOL, HIDDEN_BYTES, MODEL, PROMPT, QUERY_TOOL, ROWS, assert_counted

pytestmark = pytest.mark.usefixtures("gateway")


@tool(extras={"allowed_callers": QUERY_TOOL["allowed_callers"]})
def query(region: str) -> str:
    """Returns rows as JSON."""
    return ROWS


def ask(*prompts, middleware=(), **options):
    model = ChatAnthropic(model=MODEL, max_tokens=1024, **options)
    agent = create_agent(model, tools=[CODE_TOOL, query], middleware=middleware)
    messages = []
    for prompt in prompts:
        messages = agent.invoke({"messages": [*messages, prompt]})["messages"]
    return messages[-1].text


def test_without_the_gateway_it_loses_the_container(api):
    with pytest.raises(anthropic.BadRequestError, match="container_id is required"):
        ask(PROMPT, base_url=api.url)


def test_the_gateway_restores_the_container(gateway, api):
    assert ask(PROMPT, default_headers={"ptc-gateway-app": "agent"}) == ANSWER
    assert_counted(gateway, api, {"container-missing=repair": 2})
    assert gateway.counts("ptc_hidden_result_bytes_total", "app") == {"agent": HIDDEN_BYTES}


@pytest.mark.parametrize("output_version", ["v0", "v1"])
def test_two_cached_runs_that_keep_the_container_raise_no_finding(gateway, api, output_version):
    options = {"reuse_last_container": True, "output_version": output_version}
    assert ask(PROMPT, PROMPT, middleware=[AnthropicPromptCachingMiddleware()], **options) == ANSWER
    assert_counted(gateway, api, {}, 2 * HIDDEN_BYTES)


def test_streamed_runs_that_pause_once(gateway, api):
    assert ask("rounds=1 calls=2", "rounds=1 calls=2", streaming=True) == ANSWER
    assert_counted(gateway, api, {"container-missing=repair": 2})


def test_streaming_overlooks_a_second_pause_and_the_gateway_shows_the_calls_as_pending(gateway):
    # The second pause comes whole in message_start, whose content LangChain does not read.
    assert ask(PROMPT, streaming=True, reuse_last_container=True) == ""
    assert gateway.total("ptc_pending_calls") == 2
