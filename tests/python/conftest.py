from collections.abc import Iterator

import pytest
from anthropic import Anthropic

pytest.register_assert_rewrite("conversation")

import harness  # noqa: E402
from conversation import KEY  # noqa: E402

harness.forget_outside_settings()


@pytest.fixture
def api() -> Iterator[harness.StandIn]:
    with harness.stand_in() as api:
        yield api


@pytest.fixture
def gateway(api: harness.StandIn, monkeypatch: pytest.MonkeyPatch) -> Iterator[harness.Gateway]:
    """Clients learn of it as they would in production: from the environment."""
    with harness.gateway(api.url) as gateway:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", gateway.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        yield gateway


@pytest.fixture
def client(gateway: harness.Gateway) -> Iterator[Anthropic]:
    with Anthropic() as client:
        yield client
