"""The official Python SDK, over TLS."""

import ssl

import anthropic
import pytest
import trustme
from anthropic import Anthropic, DefaultHttpxClient

from conversation import ANSWER, answer, assert_counted, converse, request

AUTHORITY = trustme.CA()


@pytest.fixture
def demands_certificates():
    return False


@pytest.fixture
def settings(tmp_path, demands_certificates, monkeypatch):
    server = AUTHORITY.issue_cert("127.0.0.1")
    files = {
        "CERT": server.cert_chain_pems[0],
        "KEY": server.private_key_pem,
        "CLIENT_CA": AUTHORITY.cert_pem,
    }
    for name, pem in files.items():
        pem.write_to_path(tmp_path / name)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "CLIENT_CA"))
    names = files if demands_certificates else ["CERT", "KEY"]
    return {f"PTC_GATEWAY__SERVER__TLS_{name}_FILE": str(tmp_path / name) for name in names}


def test_a_run_needs_only_variables(client, gateway, api):
    assert client.base_url.scheme == "https"
    assert converse(client, request()).content[-1].text == ANSWER
    assert_counted(gateway, api, {})


@pytest.mark.parametrize("demands_certificates", [True])
@pytest.mark.parametrize("http2", [False, True], ids=["http1", "http2"])
def test_a_streamed_run_with_a_client_certificate(gateway, api, http2):
    context = ssl.create_default_context()
    AUTHORITY.issue_cert("shop.example", common_name="shop").configure_cert(context)
    params = request()
    with Anthropic(http_client=DefaultHttpxClient(verify=context, http2=http2)) as client:
        for _ in range(3):
            with client.messages.stream(**params) as stream:
                message = stream.get_final_message()
            assert stream.response.http_version == ("HTTP/2" if http2 else "HTTP/1.1")
            params = answer(params, message)
    assert message.content[-1].text == ANSWER
    assert_counted(gateway, api, {})
    assert gateway.counts("ptc_requests_total", "app") == {"shop": 3}


@pytest.mark.parametrize("demands_certificates", [True])
def test_a_client_with_no_certificate_is_turned_away(client, gateway):
    with pytest.raises(anthropic.APIConnectionError):
        converse(client.with_options(max_retries=0), request())
    assert gateway.outcomes() == {}


def test_an_http_url_is_told_to_change(gateway):
    with pytest.raises(anthropic.BadRequestError, match="https://"):
        converse(Anthropic(base_url=gateway.url.replace("https:", "http:")), request())
