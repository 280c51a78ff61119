"""The official AnthropicAWS client, through a gateway that signs."""

import contextlib
import urllib.error

import anthropic
import pytest
from anthropic import AnthropicAWS

import aws
import harness
from conversation import ANSWER, SECRETS, answer, assert_counted, converse, request

SIGNING = {
    "PTC_GATEWAY__UPSTREAM__SIGV4_REGION": aws.REGION,
    "PTC_GATEWAY__LOG__LEVEL": "trace",
    "AWS_ACCESS_KEY_ID": aws.CREDENTIALS.access_key,
    "AWS_SECRET_ACCESS_KEY": aws.CREDENTIALS.secret_key,
    "AWS_SESSION_TOKEN": aws.CREDENTIALS.token,
}


@pytest.fixture
def platform(api):
    with aws.platform(api) as platform:
        yield platform


@pytest.fixture
def settings():
    return SIGNING


@pytest.fixture
def gateway(platform, settings, monkeypatch):
    with harness.gateway(platform.url, **settings) as gateway:
        monkeypatch.setenv("ANTHROPIC_AWS_BASE_URL", gateway.url)
        yield gateway


@pytest.fixture
def client(gateway):
    with AnthropicAWS(skip_auth=True, workspace_id=aws.WORKSPACE, max_retries=0) as client:
        yield client


def signing_client(base_url):
    return AnthropicAWS(
        base_url=base_url,
        aws_region=aws.REGION,
        aws_access_key=aws.CREDENTIALS.access_key,
        aws_secret_key=aws.CREDENTIALS.secret_key,
        aws_session_token=aws.CREDENTIALS.token,
        workspace_id=aws.WORKSPACE,
    )


def test_a_run_finishes(client, gateway, api, platform):
    assert converse(client, request()).content[-1].text == ANSWER
    assert (platform.accepted, platform.refused) == (["POST /v1/messages"] * 3, [])
    assert_counted(gateway, api, {})
    assert [secret for secret in SECRETS if secret in gateway.process.output()] == []


@pytest.mark.parametrize("system", ["Be brief.", "Zürich " * 500_000], ids=["small", "large"])
def test_a_streamed_run_is_signed_after_its_repairs(client, gateway, api, platform, system):
    params = request(system=system)
    for _ in range(3):
        with client.messages.stream(**params) as stream:
            message = stream.get_final_message()
        params = answer(params, message)
        params.pop("container", None)
    assert message.content[-1].text == ANSWER
    assert platform.refused == []
    assert_counted(gateway, api, {"container-missing=repair": 2})


def test_other_routes_are_signed(client, gateway, platform):
    calls = [
        lambda: client.beta.files.upload(file=("rows.csv", b"a,b\r\n" * 50_000)),
        lambda: client.beta.files.delete("file 1/ü"),
        lambda: client.models.list(limit=5, after_id="a/b=c", extra_headers={"content-type": "a/b;   c=d"}),
    ]
    for call in calls:
        with contextlib.suppress(anthropic.NotFoundError):
            call()
    assert (len(platform.accepted), platform.refused) == (len(calls), [])


@pytest.mark.parametrize("path", ["/", "/v1//models", "/v1/./models/", "/v1/a/../models?limit=5"])
def test_an_untidy_path_is_signed_and_sent_as_it_is(gateway, platform, path):
    with contextlib.suppress(urllib.error.HTTPError):
        harness.fetch(gateway.url + path)
    assert (platform.accepted, platform.refused) == ([f"GET {path}"], [])


@pytest.mark.parametrize("settings", [SIGNING | {"PTC_GATEWAY__SAVINGS__CALIBRATION_SHARE": "1.0"}])
def test_calibration_is_signed(client, platform):
    converse(client, request())
    harness.eventually(lambda: "POST /v1/messages/count_tokens" in platform.accepted, "a calibration")
    assert platform.refused == []


@pytest.mark.parametrize("settings", [SIGNING | {"AWS_SECRET_ACCESS_KEY": "another"}])
def test_the_stand_in_refuses_a_wrong_signature_and_takes_the_clients_own(client, platform):
    with pytest.raises(anthropic.PermissionDeniedError, match="wrong signature"):
        converse(client, request())
    assert converse(signing_client(platform.url), request()).content[-1].text == ANSWER


def test_a_client_that_signs_is_told_what_to_do(gateway, platform):
    with pytest.raises(anthropic.BadRequestError, match=r"already-signed.*skip_auth=True"):
        converse(signing_client(gateway.url), request())
    assert platform.accepted == platform.refused == []


@pytest.mark.parametrize("settings", [{}])
def test_its_signature_does_not_survive_a_gateway_that_only_relays(gateway):
    with pytest.raises(anthropic.PermissionDeniedError, match="wrong signature") as refusal:
        converse(signing_client(gateway.url), request())
    assert refusal.value.response.headers["ptc-gateway-findings"] == "already-signed=warn"
