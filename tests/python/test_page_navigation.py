"""Moving about the status page: its address, its lists, and the keyboard."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from conversation import converse, request
from page_support import HOSTILE_ID, click, figure, get_refused, lose_enough_for_advice, named, within


def test_a_period_is_chosen_by_link_or_by_dates_and_keeps_the_view_and_its_names(page, gateway, client):
    converse(named(client, "shop"), request())
    converse(named(client, "blog"), request())
    page.goto(f"{gateway.admin}/?app=shop")
    for period in ["Today", "24 hours", "7 days", "This month", "All"]:
        click(page, period)
        expect(page.locator("#periods [aria-current]")).to_have_text(period)
        expect(page).to_have_title(f"Overview · shop · {period} · ptc-gateway")
        expect(figure(page, "Requests")).to_have_text("3")
    for period in ["Yesterday", "Last month"]:
        click(page, period)
        expect(page.get_by_text("No traffic in this period")).to_be_visible()

    today = datetime.now(UTC).date()
    click(page, "Costs")
    for field in ["From", "to"]:
        page.get_by_label(field, exact=True).fill(str(today))
    page.get_by_role("button", name="Show").click()
    expect(page).to_have_url(
        f"{gateway.admin}/?view=costs&since={today}&until={today + timedelta(1)}&app=shop"
    )
    expect(page.get_by_label("to", exact=True)).to_have_value(str(today))
    expect(page.locator("#apps tbody .name")).to_have_text(["shop"])
    click(page, "7 days")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#periods [aria-current]")).to_have_text("7 days")
    click(page, "app shop ×")
    expect(page.locator("#apps tbody .name")).to_have_count(2)

    page.goto(f"{gateway.admin}/?since=2025-11&until=2025-12")
    expect(page.locator("#periods [aria-current]")).to_have_text("from Nov 1, 2025 to Nov 30, 2025")

    page.goto(f"{gateway.admin}/?{urlencode({'since': HOSTILE_ID, 'view': 'constructor'})}")
    expect(page.locator("main")).to_contain_text("Since: expected a month")


def test_back_returns_to_the_place_and_the_focus(page, gateway, client):
    for number in range(40):
        within(client, f"order-{number:02}").messages.create(**request("rounds=0"))
    page.goto(f"{gateway.admin}/?view=conversations")
    last = page.get_by_role("link", name="order-39")
    last.press("Enter")
    expect(page).to_have_title("order-39 · shop · ptc-gateway")
    expect(page.locator("#turns > li")).to_have_count(1)

    page.go_back()
    expect(last).to_be_focused()
    expect(last).to_be_in_viewport()
    assert page.evaluate("scrollY") > 0


@pytest.mark.parametrize("use", ["hover", "focus"])
def test_a_list_keeps_its_order_while_it_is_in_use(page, gateway, client, use):
    converse(named(client, "first"), request())
    page.goto(f"{gateway.admin}/?view=costs")
    names, first = page.locator("#apps tbody .name"), page.locator("#apps").get_by_role("link", name="first")
    getattr(first, use)()
    for app in ["first", "dearer", "dearer", "dearer"]:
        converse(named(client, app), request())

    expect(page.locator("#apps.held td:nth-child(2)")).to_have_text(["6"])
    expect(page.locator(f"#apps a:{use}")).to_have_text("first")
    getattr(page.locator("h1 a"), use)()
    expect(names).to_have_text(["dearer", "first"])


def test_under_a_loss_the_losers_come_first_and_the_address_keeps_the_sorting(page, gateway, client):
    for number in range(9):
        converse(named(client, f"winner-{number}"), request("rounds=1"))
    for _ in range(12):
        lose_enough_for_advice(named(client, "loser"), "status")
    page.goto(gateway.admin)
    expect(page.locator("#net")).to_contain_text("−$")
    names = page.locator("#apps tbody .name")
    expect(names).to_have_text(["loser", *[re.compile("winner")] * 7])
    expect(page.locator("#apps .cut")).to_contain_text(
        re.compile(r"8 of 10 shown.*a bill of \$0.*estimated net of \$0")
    )

    click(page, "Show 2 more")
    click(page, "App")
    page.keyboard.press("Enter")
    for _ in ["as it is", "loaded again"]:
        expect(names).to_have_text([*(f"winner-{number}" for number in reversed(range(9))), "loser"])
        expect(page.locator("#apps [aria-sort=descending]")).to_have_text("App")
        page.reload()

    page.set_viewport_size({"width": 320, "height": 800})
    expect(page.locator("#apps .amount").filter(has_text="−")).to_have_count(3)
    lines = "amounts => amounts.map(amount => amount.getClientRects().length)"
    assert set(page.locator(".amount").filter(visible=True).evaluate_all(lines)) == {1}


def test_the_rest_of_a_rules_apps_can_be_opened(page, gateway, client):
    for number in range(7):
        get_refused(named(client, f"app-{number}"))
    page.goto(f"{gateway.admin}/?view=problems")
    page.get_by_text("and 2 more").click()
    click(page.locator("#rules"), "app-6")
    expect(page.locator("#findings .item")).to_contain_text(["app-6"])


def test_long_lists_of_conversations_and_of_turns_come_in_pages(page, gateway, client):
    long = within(client, "long")
    for number in range(60):
        for _ in range(2):
            long.messages.create(**request("rounds=0"))
        client.messages.create(
            **request("rounds=0"), extra_headers={"ptc-gateway-conversation": f"short-{number}"}
        )
    page.goto(f"{gateway.admin}/?view=conversations")
    ids = page.locator("#conversations code")
    expect(ids.first).to_have_text("long")
    click(page, "Began")
    expect(ids.first).to_have_text("short-59")
    click(page, "Next")
    expect(ids).to_have_count(11)

    click(page, "long")
    expect(figure(page, "Requests")).to_have_text("120")
    expect(page.locator("#turns > li")).to_have_count(50)
    click(page, "Next")
    page.keyboard.press("Enter")
    expect(page.locator("#turns[start='101'] > li")).to_have_count(20)


def test_a_time_in_another_year_has_that_year(page, gateway, client):
    get_refused(client)
    now = datetime.now(UTC)
    page.clock.set_fixed_time(now + timedelta(400))
    page.goto(gateway.admin)
    expect(page.locator("#failures time")).to_contain_text(f", {now.year},")


def test_selected_text_outlives_a_refresh(page, gateway, client):
    get_refused(client)
    page.goto(f"{gateway.admin}/?view=problems")
    remedy = page.locator("#rules p", has_text="allowed_callers")
    remedy.select_text()
    get_refused(client)
    expect(page.locator("#rules")).to_contain_text("2 refused")
    assert page.evaluate("getSelection().toString()").strip() == remedy.inner_text()
