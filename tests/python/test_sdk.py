"""The official Python SDK."""

import anthropic
import pytest
from anthropic import Anthropic, beta_tool

import harness
from conversation import (
    ANSWER,
    CALLS,
    CODE_TOOL,
    HIDDEN_BYTES,
    KEY,
    MODEL,
    QUERY_TOOL,
    ROWS,
    answer,
    assert_counted,
    converse,
    request,
)

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["json", "stream"])


def run_tools(client, before_each_result=lambda: None, *, stream=False, **options):
    @beta_tool(allowed_callers=QUERY_TOOL["allowed_callers"])
    def query(region: str) -> str:
        """Returns rows as JSON."""
        before_each_result()
        return ROWS

    runner = client.beta.messages.tool_runner(**request(tools=[CODE_TOOL, query]), stream=stream, **options)
    return runner.until_done().content[-1].text


def test_create(client, gateway, api):
    assert converse(client, request()).content[-1].text == ANSWER
    assert_counted(gateway, api, {})
    assert gateway.counts("ptc_tool_calls_total", "tool", "caller") == {"query=programmatic": CALLS}
    assert gateway.outcomes() == {"ok": 3}


def test_stream(client, gateway, api):
    params = request()
    for _ in range(3):
        with client.messages.stream(**params) as stream:
            message = stream.get_final_message()
        params = answer(params, message)
    assert message.content[-1].text == ANSWER
    assert_counted(gateway, api, {})
    assert gateway.outcomes() == {"ok": 3}


@both_ways
@pytest.mark.parametrize(
    ("options", "continuations"), [({}, 2), ({"thread": False}, 0)], ids=["thread", "history"]
)
def test_tool_runner(client, gateway, api, stream, options, continuations):
    assert run_tools(client, stream=stream, **options) == ANSWER
    assert api.tally("continuations") == continuations
    assert_counted(gateway, api, {})
    assert gateway.outcomes() == {"ok": 3}


@both_ways
def test_tool_runner_replays_a_forgotten_thread(client, gateway, api, stream):
    assert run_tools(client, api.forget_threads, stream=stream) == ANSWER
    assert gateway.outcomes()["api_error"] == api.tally("continuations") > 0
    assert_counted(gateway, api, {})


def test_the_estimate_is_the_same_however_the_runner_talks(client, gateway, api):
    styles = {
        "history": {"thread": False},
        "thread": {},
        "streamed-thread": {"stream": True},
        "replayed-thread": {"before_each_result": api.forget_threads},
    }
    for app, options in styles.items():
        run_tools(client.with_options(default_headers={"ptc-gateway-app": app}), **options)
    for name in ["ptc_estimated_avoided_tokens_total", "ptc_estimated_overhead_tokens_total"]:
        by_app = gateway.counts(name, "app")
        assert by_app == pytest.approx(dict.fromkeys(styles, by_app["history"]), rel=0.01)


def test_a_history_of_dumped_blocks_is_read(client, gateway, api):
    params = request()
    for _ in range(3):
        message = client.messages.create(**params)
        params = answer(params, message)
        # This writes every absent field as null.
        params["messages"][-2]["content"] = [block.model_dump() for block in message.content]
    assert message.content[-1].text == ANSWER
    assert_counted(gateway, api, {})


def test_count_tokens_needs_no_container_and_bills_nothing(client, gateway, api):
    paused = answer(request(), client.messages.create(**request()))
    billed = gateway.total("ptc_billed_tokens_total")
    counted = client.messages.count_tokens(model=MODEL, tools=paused["tools"], messages=paused["messages"])
    assert counted.input_tokens > len(ROWS) / 3
    assert gateway.counts("ptc_requests_total", "route", "outcome") == {
        "messages=ok": 1,
        "count_tokens=ok": 1,
    }
    assert gateway.total("ptc_billed_tokens_total") == billed
    assert (gateway.findings(), gateway.total("ptc_hidden_result_bytes_total")) == ({}, 0)


def test_a_file_upload_may_be_larger_than_a_message(client, gateway):
    content = bytes(40 << 20)
    uploaded = client.beta.files.upload(file=("rows.bin", content))
    # The stand-in reports the size of the whole multipart body.
    assert len(content) < uploaded.size_bytes < len(content) + 1000
    assert gateway.counts("ptc_requests_total", "route", "outcome") == {"files=ok": 1}


@both_ways
def test_a_refusal_is_a_bad_request_and_is_not_retried(client, gateway, api, stream):
    with pytest.raises(anthropic.BadRequestError, match="only allows calls from") as refusal:
        client.messages.create(**request(tool_choice={"type": "tool", "name": "query"}), stream=stream)
    assert [finding["rule"] for finding in refusal.value.body["findings"]] == ["forced-tool"]
    assert refusal.value.request_id == refusal.value.body["request_id"]
    assert (gateway.outcomes(), api.tally("requests")) == ({"refused": 1}, 0)


def test_the_gateways_own_502_is_retried_and_counts_nothing_twice(gateway, api):
    def fail_first_attempt(attempt):
        is_first = attempt.headers["x-stainless-retry-count"] == "0"
        attempt.headers["stand-in-fault"] = "hang-up" if is_first else ""

    statuses = []
    hooks = {"request": [fail_first_attempt], "response": [lambda reply: statuses.append(reply.status_code)]}
    client = Anthropic(http_client=anthropic.DefaultHttpxClient(event_hooks=hooks))
    assert converse(client, request()).content[-1].text == ANSWER
    assert statuses == [502, 200] * 3
    assert_counted(gateway, api, {})


@pytest.mark.parametrize(
    ("fault", "error", "outcome"),
    [("cut", anthropic.APIConnectionError, "cut"), ("error-event", anthropic.APIStatusError, "stream_error")],
)
def test_a_broken_stream_raises(client, gateway, fault, error, outcome):
    with pytest.raises(error):
        list(client.messages.create(**request(), stream=True, extra_headers={"stand-in-fault": fault}))
    assert gateway.outcomes() == {outcome: 1}


def test_the_app_can_be_named_in_the_environment(gateway, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "ptc-gateway-app: reports")
    converse(Anthropic(), request())
    assert gateway.counts("ptc_hidden_result_bytes_total", "app") == {"reports": HIDDEN_BYTES}


def test_the_foundry_client_with_an_api_key(api):
    with harness.gateway(f"{api.url}/anthropic") as gateway:
        client = anthropic.AnthropicFoundry(base_url=gateway.url, api_key=KEY)
        assert converse(client, request()).content[-1].text == ANSWER
        assert_counted(gateway, api, {})


def test_the_aws_client_with_an_api_key(gateway, api):
    client = anthropic.AnthropicAWS(
        base_url=gateway.url, api_key=KEY, aws_region="us-east-1", workspace_id="wrkspc_01"
    )
    assert converse(client, request()).content[-1].text == ANSWER
    assert_counted(gateway, api, {})


def test_a_batchs_results_come_through_the_gateway(client, gateway):
    requests = [{"custom_id": name, "params": request(tools=[])} for name in ("a", "b", "errored")]
    batch = client.messages.batches.create(requests=requests)
    for batches in (client.messages.batches, client.beta.messages.batches):
        results = {result.custom_id: result.result for result in batches.results(batch.id)}
        assert sorted(results) == ["a", "b", "errored"]
    usages = [results[name].message.usage for name in "ab"]
    usd = sum(2 * usage.input_tokens + 10 * usage.output_tokens for usage in usages) / 1e6
    harness.eventually(lambda: not gateway.total("ptc_history_queued_records"), "the history")
    assert gateway.total("ptc_billed_usd_total") == pytest.approx(usd)
    assert gateway.findings() == {"results-url=repair": 2}
