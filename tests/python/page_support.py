"""What the status page's tests share."""

import re
from typing import Any

import anthropic
import pytest
from playwright.sync_api import Locator, Page

from conversation import CODE_TOOL, QUERY_TOOL, converse, request

HOSTILE_TOOL = "<img src=x onerror=alert(1)>"
HOSTILE_APP = "</td></script><script>alert(2)</script>"
HOSTILE_MODEL = "<svg onload=alert(3)>"
HOSTILE_ID = '"><img src=x onerror=alert(4)>&since=#%41 javascript:alert(5)'
LONG_NAME = "W" * 64


def named(client: anthropic.Anthropic, app: str) -> anthropic.Anthropic:
    return client.with_options(default_headers={"ptc-gateway-app": app})


def within(
    client: anthropic.Anthropic, conversation: str, app: str = "shop", **headers: str
) -> anthropic.Anthropic:
    return client.with_options(
        default_headers={"ptc-gateway-conversation": conversation, "ptc-gateway-app": app, **headers}
    )


def with_tool(name: str, prompt: str, **changes: object) -> dict[str, Any]:
    return request(prompt, tools=[CODE_TOOL, QUERY_TOOL | {"name": name}], **changes)


def lose_enough_for_advice(client: anthropic.Anthropic, tool: str) -> None:
    for _ in range(4):
        converse(client, with_tool(tool, "rounds=1 calls=5"), "ok")


def get_refused(client: anthropic.Anthropic) -> None:
    with pytest.raises(anthropic.BadRequestError):
        client.messages.create(**request(tool_choice={"type": "tool", "name": "query"}))


def click(place: Page | Locator, name: str) -> None:
    place.get_by_role("link", name=name, exact=True).first.click()


def figure(page: Page, term: str) -> Locator:
    return page.locator("dl > div").filter(has=page.get_by_text(term, exact=True)).locator("dd")


def luminance(colour: str) -> float:
    red, green, blue = ((int(channel) / 255) ** 2.2 for channel in re.findall(r"\d+", colour)[:3])
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def assert_legible(page: Page, card: str) -> None:
    """The contrast that WCAG asks of small text, which nothing translucent may lower."""
    background = luminance(page.locator(card).evaluate("node => getComputedStyle(node).backgroundColor"))
    texts = page.locator("main, main *:not(svg *), nav *")
    for colour in set(texts.evaluate_all("all => all.map(node => getComputedStyle(node).color)")):
        darker, lighter = sorted([background, luminance(colour)])
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, colour
    assert set(texts.evaluate_all("all => all.map(node => getComputedStyle(node).opacity)")) == {"1"}


def assert_fits(page: Page) -> None:
    overflowing = (
        "nodes => nodes.filter(node => node.scrollWidth > node.clientWidth).map(node => node.innerText)"
    )
    assert page.locator("html, .card").evaluate_all(overflowing) == []


def assert_nothing_injected(page: Page) -> None:
    foreign = "main a:not([href^='?'], [href^='history/report.csv?'])"
    assert page.locator(f"#page img, #page script, [onload], [onerror], {foreign}").count() == 0
