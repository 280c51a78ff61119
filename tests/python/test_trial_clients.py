"""Apps that were written for direct calls, in a trial that moves every conversation to PTC.

Each client asks two questions. For each, a script pauses twice with two calls.
"""

import asyncio
import os

import pytest
from anthropic import Anthropic, beta_tool

from conversation import ANSWER, CALLS, HIDDEN_BYTES, KEY, MODEL, PROMPT, ROWS, assert_counted, trial_settings

# LiteLLM would fetch its tables from the internet as it is imported.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"

pytestmark = pytest.mark.filterwarnings("ignore:Items .* the `ReadOnly` qualifier")

QUESTIONS = [PROMPT, f"again {PROMPT}"]


@pytest.fixture
def settings():
    return trial_settings(to="programmatic", share=1)


def tool_runner(query, options, stream, thread=False):
    messages = []
    for question in QUESTIONS:
        runner = Anthropic().beta.messages.tool_runner(
            model=MODEL,
            tools=[beta_tool(query)],
            messages=[*messages, {"role": "user", "content": question}],
            stream=stream,
            **options,
            **({} if thread else {"thread": False}),
        )
        messages.append({"role": "user", "content": question})
        for step in runner:
            message = step.get_final_message() if stream else step
            messages.append({"role": "assistant", "content": message.content})
            messages.extend(filter(None, [runner.generate_tool_call_response()]))
        yield message.content[-1].text


def tool_runner_on_thread(query, options, stream):
    return tool_runner(query, options, stream, thread=True)


def langchain(query, options, stream):
    from langchain.agents import create_agent
    from langchain_anthropic import ChatAnthropic

    agent = create_agent(ChatAnthropic(model=MODEL, streaming=stream, **options), tools=[query])
    messages = []
    for question in QUESTIONS:
        messages = agent.invoke({"messages": [*messages, question]})["messages"]
        yield messages[-1].text


def pydantic_ai(query, options, stream, **more):
    from pydantic_ai import Agent

    async def read(_context, events):
        async for _ in events:
            pass

    model_settings = {"max_tokens": options["max_tokens"], **more}
    if "thinking" in options:
        model_settings["anthropic_thinking"] = options["thinking"]
    agent = Agent(f"anthropic:{MODEL}", tools=[query], model_settings=model_settings)
    messages = []
    for question in QUESTIONS:
        result = agent.run_sync(
            question, message_history=messages, event_stream_handler=read if stream else None
        )
        messages = result.all_messages()
        yield result.output


def pydantic_ai_on_thread(query, options, stream):
    return pydantic_ai(query, options, stream, anthropic_previous_message_id="auto")


def strands(query, options, _stream):
    from strands import Agent, tool
    from strands.models.anthropic import AnthropicModel

    model = AnthropicModel(model_id=MODEL, max_tokens=options.pop("max_tokens"), params=options)
    agent = Agent(model=model, tools=[tool(query)], callback_handler=None)

    # Called without a loop, it makes one for each question, and its connections break.
    async def ask():
        return [str(await agent.invoke_async(question)).strip() for question in QUESTIONS]

    return asyncio.run(ask())


def openai_agents(query, options, stream):
    from agents import Agent, ModelSettings, Runner, function_tool, set_tracing_disabled
    from agents.extensions.models.litellm_model import LitellmModel

    set_tracing_disabled(True)
    agent = Agent(
        name="analyst",
        model=LitellmModel(f"anthropic/{MODEL}", os.environ["ANTHROPIC_BASE_URL"], KEY),
        model_settings=ModelSettings(max_tokens=options.pop("max_tokens"), extra_args=options),
        tools=[function_tool(query)],
    )

    async def ask():
        items, answers = [], []
        for question in QUESTIONS:
            items.append({"role": "user", "content": question})
            if stream:
                result = Runner.run_streamed(agent, items)
                async for _ in result.stream_events():
                    pass
            else:
                result = await Runner.run(agent, items)
            items = result.to_input_list()
            answers.append(result.final_output)
        return answers

    return asyncio.run(ask())


CLIENTS = [tool_runner, tool_runner_on_thread, langchain, pydantic_ai, pydantic_ai_on_thread, openai_agents]
# Strands always streams.
SET_UPS = [(client, mode) for client in CLIENTS for mode in ["json", "stream"]] + [(strands, "stream")]


@pytest.mark.parametrize("thinks", [True, False], ids=["thinking", "plain"])
@pytest.mark.parametrize(("client", "mode"), SET_UPS)
def test_it_finishes_and_its_results_go_to_code(gateway, api, client, mode, thinks):
    regions = []

    def query(region: str) -> str:
        """Returns rows as JSON."""
        regions.append(region)
        return ROWS

    options = {"max_tokens": 4096} | ({"thinking": {"type": "adaptive"}} if thinks else {})
    assert list(client(query, options, mode == "stream")) == [ANSWER, ANSWER]
    assert regions == ["West"] * 2 * CALLS
    assert_counted(gateway, api, {}, 2 * HIDDEN_BYTES)
    assert api.tally("streams") == (api.tally("requests") if mode == "stream" else 0)
    assert (api.tally("continuations") > 0) == client.__name__.endswith("on_thread")

    # Only a signature or a thread can bring the output of the first script to the second question.
    # OpenAI Agents drops thinking.
    fallbacks = gateway.counts("ptc_trial_fallbacks_total", "cause")
    keeps_output = (thinks and client is not openai_agents) or client is pydantic_ai_on_thread
    assert fallbacks == ({} if keeps_output else {"output_lost": 1})
    assert (api.tally("altered_turns") == 0) == keeps_output
    assert gateway.total("ptc_trial_left_total") == 0
