from collections.abc import Iterator

import pytest
from anthropic import Anthropic
from playwright.sync_api import Browser, Page, expect

pytest.register_assert_rewrite("conversation", "page_support")

import harness  # noqa: E402
from browser import chromium  # noqa: E402
from conversation import KEY  # noqa: E402

harness.forget_outside_settings()
expect.set_options(timeout=harness.PATIENCE_SECONDS * 1000)


@pytest.fixture
def api() -> Iterator[harness.StandIn]:
    with harness.stand_in() as api:
        yield api


@pytest.fixture
def settings() -> dict[str, str]:
    """The gateway's environment and its `config`, for a test or a module to override."""
    return {}


@pytest.fixture
def gateway(
    api: harness.StandIn, settings: dict[str, str], monkeypatch: pytest.MonkeyPatch
) -> Iterator[harness.Gateway]:
    """Clients learn of it as they would in production: from the environment."""
    with harness.gateway(api.url, **settings) as gateway:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", gateway.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        yield gateway


@pytest.fixture
def client(gateway: harness.Gateway) -> Iterator[Anthropic]:
    with Anthropic() as client:
        yield client


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser: Browser, gateway: harness.Gateway) -> Iterator[Page]:
    """Fails any test in which the page complains, opens a dialog, or asks for something from elsewhere."""
    page = browser.new_page(viewport={"width": 1280, "height": 900}, locale="en-US")
    problems: list[object] = []
    urls: list[str] = []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog.message))
    page.on("dialog", lambda dialog: dialog.dismiss())
    page.on("request", lambda sent: urls.append(sent.url))
    yield page
    page.close()
    # The browser itself logs a failed fetch, which is no fault of the page.
    assert [problem for problem in problems if "Failed to load resource" not in str(problem)] == []
    assert [url for url in urls if not url.startswith((f"{gateway.admin}/", "data:"))] == []
