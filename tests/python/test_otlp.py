"""Spans, as a real collector receives them. The gateway must be built with the otlp feature."""

import re
import socket
from pathlib import Path

import anthropic
import pytest
import rotel

import harness
from conversation import ANSWER, KEY, MODEL, SECRETS, converse, request

TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
SOON = {"OTEL_BSP_SCHEDULE_DELAY": "10"}
NOT_BEFORE_AN_HOUR = {"OTEL_BSP_SCHEDULE_DELAY": "3600000"}


class Collector:
    def __init__(self, process, address):
        self.process, self.env = process, {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{address}"}

    def spans(self, count):
        """Waits for this many, and gives each one's fields and attributes from the collector's debug log."""
        harness.eventually(lambda: self.process.output().count("Span #") >= count, f"{count} spans")
        # Only then is the last one sure to be written out in full.
        self.process.terminate()
        fields = r"^ +(?:-> )?(\S.*?) *: (?:\w+\()*(.*?)\)*$"
        texts = self.process.output().split("Span #")[1:]
        return [dict(re.findall(fields, text.split("ResourceSpans #")[0], re.MULTILINE)) for text in texts]


def is_listening(address):
    host, port = address.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


@pytest.fixture
def address():
    with harness.reserved_address() as address:
        yield address


@pytest.fixture
def collector(address):
    flags = f"--otlp-http-endpoint {address} --otlp-grpc-endpoint 127.0.0.1:0 --exporter blackhole"
    logging = "--debug-log traces --debug-log-verbosity detailed"
    agent = Path(rotel.__file__).with_name("rotel-agent")
    with harness.running(agent, "start", *flags.split(), *logging.split()) as process:
        harness.eventually(lambda: is_listening(address), "the collector")
        yield Collector(process, address)


def client_of(gateway, **headers):
    return anthropic.Anthropic(base_url=gateway.url, api_key=KEY, default_headers=headers, max_retries=0)


@pytest.mark.parametrize("stream", [False, True], ids=["json", "stream"])
def test_a_span_has_the_genai_attributes_and_the_clients_parent(api, collector, stream):
    with harness.gateway(api.url, **collector.env, **SOON) as gateway:
        client = client_of(gateway, traceparent=f"00-{TRACE}-{PARENT}-01")
        params = request(cache_control={"type": "ephemeral"})
        if stream:
            with client.messages.stream(**params) as events:
                message = events.get_final_message()
        else:
            message = client.messages.create(**params)
        [span] = collector.spans(1)

    usage = message.usage
    assert usage.cache_creation_input_tokens > 0
    expected = {
        "Trace ID": TRACE,
        "Parent ID": PARENT,
        "Name": f"chat {MODEL}",
        "Kind": "SPAN_KIND_CLIENT",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": MODEL,
        "gen_ai.response.model": MODEL,
        "gen_ai.response.id": message.id,
        "gen_ai.response.finish_reasons": "tool_use",
        "gen_ai.usage.input_tokens": str(usage.input_tokens + usage.cache_creation_input_tokens),
        "gen_ai.usage.cache_write.input_tokens": str(usage.cache_creation_input_tokens),
        "gen_ai.usage.output_tokens": str(usage.output_tokens),
        "gen_ai.conversation.id": next(block.id for block in message.content if block.type == "tool_use"),
        "server.port": api.url.rsplit(":", 1)[1],
    }
    assert {name: span.get(name) for name in expected} == expected
    assert "service.name: Str(ptc-gateway)" in collector.process.output()


def test_spans_tell_of_a_refusal_but_hold_no_content_or_credential(api, collector):
    with harness.gateway(api.url, **collector.env, **SOON) as gateway:
        client = client_of(gateway, authorization="Bearer secret-token")
        converse(client, request(system="secret-system", extra_query={"note": "secret-query"}))
        with pytest.raises(anthropic.BadRequestError):
            client.messages.create(**request(tool_choice={"type": "tool", "name": "query"}))
        spans = collector.spans(4)

    [failed] = [span for span in spans if span["Status code"] == "STATUS_CODE_ERROR"]
    assert (failed["ptc.outcome"], failed["ptc.findings"]) == ("refused", "forced-tool=deny")
    assert (failed["ptc.app"], failed["gen_ai.request.model"]) == ("default", MODEL)
    assert [secret for secret in [*SECRETS, "container_01"] if secret in collector.process.output()] == []


def test_sigterm_flushes_the_spans_even_of_a_stream_that_drains(api, collector):
    with harness.gateway(api.url, **collector.env, **NOT_BEFORE_AN_HOUR) as gateway:
        client = client_of(gateway)
        client.messages.create(**request())
        with client.messages.stream(**request(), extra_headers={"stand-in-pace": "50"}) as events:
            assert "Span #" not in collector.process.output()
            gateway.process.child.terminate()
            events.until_done()
        assert gateway.process.child.wait(harness.PATIENCE_SECONDS) == 0
    assert [span["ptc.outcome"] for span in collector.spans(2)] == ["ok", "ok"]


@pytest.mark.parametrize("accepts", [False, True], ids=["refuses", "hangs"])
def test_a_dead_collector_breaks_no_request_and_no_shutdown(api, accepts):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if accepts:
            dead.listen()
        endpoint = f"http://127.0.0.1:{dead.getsockname()[1]}"
        # So small a queue overflows while the exporter waits.
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "OTEL_BSP_MAX_QUEUE_SIZE": "2", **SOON}
        with harness.gateway(api.url, **env) as gateway:
            client = client_of(gateway)
            assert [converse(client, request()).content[-1].text for _ in range(5)] == [ANSWER] * 5
            assert gateway.outcomes() == {"ok": 15}
            gateway.process.prints("the collector did not take")
            assert gateway.process.terminate() == 0
