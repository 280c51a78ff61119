"""Trials under the official SDK's tool runner, and on the status page.

The stand-in refuses a thinking block whose tools have changed.
"""

import pytest
from anthropic import Anthropic, DefaultHttpxClient, beta_tool
from playwright.sync_api import expect

from conversation import ANSWER, CODE_TOOL, QUERY_TOOL, ROWS, converse, request, trial_settings
from page_support import assert_fits

ARMS = {"t=programmatic", "t=direct"}
DIRECT_TOOL = {key: value for key, value in QUERY_TOOL.items() if key != "allowed_callers"}


@pytest.fixture
def to():
    return "programmatic"


@pytest.fixture
def settings(tmp_path, to):
    return {"PTC_GATEWAY__HISTORY__URL": f"sqlite://{tmp_path}/history.db", **trial_settings(to, share=0.5)}


@pytest.mark.parametrize("to", ["programmatic", "direct"], ids=["direct-app", "hold-out"])
@pytest.mark.parametrize("stream", [False, True], ids=["json", "stream"])
@pytest.mark.parametrize("style", ["history", "thread", "replayed-thread"])
def test_the_tool_runner_finishes_in_both_arms(gateway, api, to, stream, style):
    @beta_tool(**({"allowed_callers": QUERY_TOOL["allowed_callers"]} if to == "direct" else {}))
    def query(region: str) -> str:
        """Returns rows as JSON."""
        if style == "replayed-thread":
            api.forget_threads()
        return ROWS

    replies = []
    client = Anthropic(http_client=DefaultHttpxClient(event_hooks={"response": [replies.append]}))
    params = request(tools=[CODE_TOOL, query] if to == "direct" else [query], thinking={"type": "adaptive"})
    options = {"thread": False} if style == "history" else {}
    seen = set()
    while seen != ARMS:
        replies.clear()
        to_code = api.tally("hidden_bytes")
        message = client.beta.messages.tool_runner(**params, stream=stream, **options).until_done()
        (arm,) = {reply.headers["ptc-gateway-trial"] for reply in replies}
        assert (message.content[-1].text, message.content[-2].type) == (ANSWER, "thinking")
        assert (api.tally("hidden_bytes") > to_code) == (arm == "t=programmatic")
        assert {reply.status_code for reply in replies} == (
            {200, 404} if style == "replayed-thread" else {200}
        )
        seen.add(arm)
    assert (api.tally("continuations") > 0) == (style != "history")
    assert gateway.findings() == {}


def test_the_page_shows_the_plan_and_the_result(client, gateway, page):
    for _ in range(90):
        converse(client, request(tools=[DIRECT_TOOL]))
    hostile = client.with_options(default_headers={"ptc-gateway-app": "<img src=x>"})
    other = client.with_options(default_headers={"ptc-gateway-app": "other-app"})
    for _ in range(5):
        converse(other, request(tools=[DIRECT_TOOL]))
        converse(hostile, request(tools=[DIRECT_TOOL | {"strict": True}]))

    page.goto(f"{gateway.admin}/?view=plan")
    expect(page.locator("#trials-card h2")).to_have_text("Trials measured")
    for text in ["PTC saves", "95% interval", "The estimate was", "cannot judge answers"]:
        expect(page.locator("#trials")).to_contain_text(text)
    joined = gateway.counts("ptc_trial_conversations_total", "arm")
    for row, arm in zip(page.locator("#trials tbody tr").all(), ["programmatic", "direct"], strict=True):
        assert row.locator("td").all_inner_texts()[:3] == [arm, str(int(joined[arm])), "0"]

    expect(page.locator("#plan .item")).to_have_count(3)
    in_trial, moving, blocked = (
        page.locator("#plan .item", has=page.locator(".subject", has_text=app))
        for app in ["default", "other-app", "<img src=x>"]
    )
    expect(in_trial).to_contain_text("The trial t has measured that PTC saves")
    expect(moving).to_contain_text("Switch to PTC")
    expect(moving.locator("pre")).to_contain_text("[apps.other-app.trial]")
    for text in ["<img src=x>", "First fix", "strict-tool", "In 5 of 5 conversations"]:
        expect(blocked).to_contain_text(text)
    page.set_viewport_size({"width": 375, "height": 800})
    assert_fits(page)
