"""The official clients for Foundry and Google Cloud. Each has its own variable for the base URL."""

import pytest
from anthropic import AnthropicFoundry, AnthropicGoogleCloud

import harness
from conversation import ANSWER, KEY, assert_counted, converse, request


@pytest.mark.parametrize(
    ("variable", "prefix", "connect"),
    [
        ("ANTHROPIC_FOUNDRY_BASE_URL", "/anthropic", lambda: AnthropicFoundry(api_key=KEY)),
        (
            "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
            "/v1/projects/p/locations/global/workspaces/w/invoke",
            lambda: AnthropicGoogleCloud(token_provider=lambda: "made-up", workspace_id="w"),
        ),
    ],
    ids=["foundry", "google-cloud"],
)
def test_a_run_finishes(api, monkeypatch, variable, prefix, connect):
    with harness.gateway(api.url + prefix) as gateway:
        monkeypatch.setenv(variable, gateway.url)
        with connect() as client:
            assert str(client.base_url).rstrip("/") == gateway.url
            assert converse(client, request()).content[-1].text == ANSWER
        assert_counted(gateway, api, {})
