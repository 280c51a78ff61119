"""The status page's periods, recent findings and conversations, in a real browser."""

import json
import re
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import anthropic
import pytest
from playwright.sync_api import expect

import harness
from conversation import SECRETS, answer, converse, request
from page_support import (
    HOSTILE_APP,
    HOSTILE_ID,
    HOSTILE_MODEL,
    HOSTILE_TOOL,
    LONG_NAME,
    assert_fits,
    assert_legible,
    assert_nothing_injected,
    click,
    figure,
    get_refused,
    named,
    with_tool,
    within,
)


@pytest.fixture
def more_settings():
    return {}


@pytest.fixture
def settings(tmp_path, more_settings):
    return {"PTC_GATEWAY__HISTORY__URL": f"sqlite://{tmp_path}/history.db", **more_settings}


def converse_with_a_refusal(client, params):
    """A pause, a refused answer to it, and the rest of the conversation. Gives the refusal's id."""
    paused = client.messages.create(**params)
    chatty = answer(params, paused)
    chatty["messages"][-1]["content"].append({"type": "text", "text": "Hurry"})
    with pytest.raises(anthropic.BadRequestError) as refusal:
        client.messages.create(**chatty)
    converse(client, answer(params, paused))
    return refusal.value.request_id


@pytest.mark.parametrize(
    "more_settings",
    [{"PTC_GATEWAY__HISTORY__TIME_ZONE": "Asia/Kolkata", "PTC_GATEWAY__PRICES__DISCOUNT": "0.15"}],
)
def test_months_begin_in_the_historys_zone_and_the_bill_says_what_it_is(page, gateway, client):
    converse(client, request())
    policy = {"billing_policy": {"type": "billing_policy", "bill_to": "user_profile"}}
    client.messages.create(**request(), extra_body=policy)
    # There, February has begun.
    page.clock.set_fixed_time(datetime(2026, 1, 31, 19, tzinfo=UTC))
    page.goto(gateway.admin)
    page.get_by_role("link", name="This month").click()
    expect(page).to_have_url(f"{gateway.admin}/?since=2026-02-01")
    expect(page.locator("#bill")).to_contain_text("at 15% off list prices of")
    expect(figure(page, "Not included: billed to customers")).to_contain_text("$0.0")


@pytest.mark.parametrize("more_settings", [{"PTC_GATEWAY__HISTORY__TIME_ZONE": "Asia/Kathmandu"}])
def test_every_time_is_in_the_historys_zone(page, gateway, client):
    refused = converse_with_a_refusal(within(client, "order-7"), request())
    began = json.loads(harness.fetch(f"{gateway.admin}/history/explain.json?id={refused}"))["turns"][0][
        "time"
    ]
    there = re.compile(f"{datetime.fromisoformat(began).astimezone(ZoneInfo('Asia/Kathmandu')):%-I:%M:%S}")
    for query, part in [("", "#failures"), ("?view=problems", "#findings"), ("?id=order-7", "#turns")]:
        page.goto(f"{gateway.admin}/{query}")
        expect(page.locator(part)).to_contain_text(there)
        expect(page.get_by_text("Times are in Asia/Kathmandu")).to_be_visible()


def test_a_refusal_leads_to_its_request_and_to_its_conversation(page, gateway, client):
    refused = converse_with_a_refusal(within(client, "order-7"), request("rounds=2 calls=3"))
    page.goto(f"{gateway.admin}/?view=problems")
    finding = page.locator("#findings .item")
    for part in ["results-only at /messages/2/content/3", "refused", "shop", refused]:
        expect(finding).to_contain_text(part)
    expect(finding).to_contain_text(page.locator("#rules .item p").first.inner_text())
    expect(finding.locator("time")).to_have_text(re.compile(r"\d:\d\d:\d\d"))

    finding.get_by_role("link", name=refused).click()
    expect(page.locator("h2")).to_have_text(f"Request {refused}")
    page.get_by_role("link", name="Show the whole conversation").click()
    expect(page).to_have_url(f"{gateway.admin}/?id=order-7&app=shop")
    expect(page.locator("#turns > li")).to_contain_text(
        [
            re.compile(r"Billed \$0\.\d+ for [\d,]+ input tokens.*Code paused on 3 calls to query"),
            re.compile("Refused by a rule: 400.*results-only at /messages/2/content/3"),
            re.compile("waited .* of 240 s.*3 results of query to code.*nothing was billed"),
            re.compile(r"Estimated net saving \$0\.\d+ \(\$[\d.]+ to \$[\d.]+\)"),
        ]
    )
    expect(figure(page, "Billed")).to_have_text(f"${gateway.total('ptc_billed_usd_total'):.4f}")
    starts = [bar.bounding_box()["x"] for bar in page.locator("#turns .answering").all()]
    assert len(starts) == 4
    assert starts == sorted(set(starts))
    assert [secret for secret in SECRETS if secret in page.content()] == []

    page.get_by_label("Request or conversation id").fill(" unknown ")
    page.get_by_role("button", name="Find").click()
    expect(page.locator("#conversation")).to_contain_text("no request or conversation with this id")


@pytest.mark.parametrize(
    "more_settings", [{"PTC_GATEWAY__LIMITS__BODY": "64KiB", "PTC_GATEWAY__CONTAINERS__CALL_TIMEOUT": "50ms"}]
)
def test_a_413_an_unforeseen_400_and_an_overdue_call_are_explained(page, gateway, client):
    client, params = within(client, "slow"), with_tool("export", "rounds=1 calls=2")
    paused = client.messages.create(**params)
    page.goto(gateway.admin)
    expect(figure(page, "Calls overdue")).to_have_text("2")
    expect(page.locator("#failures")).to_contain_text("missed-deadline on export in shop")

    misplaced = answer(params, paused) | {"container": "container_of_another"}
    for broken in [request("x" * 70_000), misplaced]:
        with pytest.raises(anthropic.APIStatusError):
            within(client, "other").messages.create(**broken)
    click(page, "Problems")
    page.get_by_label("Only refusals and failures").check()
    expect(page).to_have_url(f"{gateway.admin}/?view=problems&only=failures")
    expect(page.locator("#findings .item")).to_contain_text(
        [
            "Read the API's message in the client's error",
            re.compile("request-too-large.*over 64.0 KiB.*Shorten the history"),
            re.compile("missed-deadline 2 calls to export.*Make the tool faster.*shop"),
        ]
    )
    page.locator("#findings .item").last.get_by_role("link", name="conversation", exact=True).click()
    expect(page.locator("#turns > li").last).to_contain_text("Deadline missed")


def test_a_turn_with_a_slow_api_appears_when_it_ends_and_has_the_longest_bar(page, gateway, client):
    params = request("rounds=1")
    paused = within(client, "slow").messages.create(**params)
    page.goto(f"{gateway.admin}/?id=slow")
    expect(page.locator("#turns > li")).to_have_count(1)

    def finish_slowly():
        slow = within(client, "slow", **{"stand-in-pace": "600"})
        with slow.messages.stream(**answer(params, paused)) as stream:
            stream.until_done()

    answering = threading.Thread(target=finish_slowly)
    answering.start()
    expect(page.locator("#turns > li")).to_have_count(2)
    answering.join()
    expect(page.locator("#turns > li").last).to_contain_text(re.compile(r"took [\d.]+ s"))
    quick, slow = (bar.bounding_box()["width"] for bar in page.locator("#turns .answering").all())
    assert slow > quick


def test_a_slow_history_says_that_it_is_loading_and_is_asked_once(page, gateway, client):
    converse(client, request())
    held = []
    page.route("**/history/status.json*", lambda route: held.append(route))
    page.clock.install()
    page.goto(f"{gateway.admin}/?since=7d")
    expect(page.locator("#mode")).to_have_text("enforce")
    for _ in range(8):
        with page.expect_response(f"{gateway.admin}/status.json?advice=none"):
            page.clock.run_for(2500)
    expect(page.get_by_text("Loading…")).to_be_visible()
    expect(page.locator("#saving, #help, #offline").filter(visible=True)).to_have_count(0)
    assert len(held) == 1

    held[0].continue_()
    expect(figure(page, "Requests")).to_have_text("3")
    expect(page.get_by_text("Loading…")).to_be_hidden()


def test_a_history_that_cannot_be_used_says_why_and_the_running_totals_go_on(page, gateway, client, tmp_path):
    harness.fetch(f"{gateway.admin}/history/report.json")
    with closing(sqlite3.connect(tmp_path / "history.db", isolation_level=None)) as database:
        database.execute("UPDATE ptc_schema SET version = 99")
    converse(client, request())
    page.goto(gateway.admin)
    expect(figure(page, "Requests")).to_have_text("3")
    expect(page.get_by_role("status")).to_contain_text("The history cannot be written. Waiting: 3 records")
    expect(page.get_by_role("status")).to_contain_text(
        "So these are this gateway's own figures, since its start"
    )
    click(page, "7 days")
    expect(page.locator("#cards")).to_contain_text("Cannot read the history: its schema has version 99")
    expect(page.locator("#saving")).to_be_hidden()


def test_hostile_names_stay_text_in_every_view_and_link(page, gateway, client):
    hostile = within(client, HOSTILE_ID, HOSTILE_APP)
    converse_with_a_refusal(hostile, with_tool(HOSTILE_TOOL, "rounds=1", model=HOSTILE_MODEL))
    page.goto(f"{gateway.admin}/?view=problems")
    for part in ["#failures", "#findings", "#rules"]:
        expect(page.locator(part)).to_contain_text(HOSTILE_APP)
    assert_nothing_injected(page)

    page.get_by_role("link", name="conversation", exact=True).click()
    expect(page.locator("h2")).to_have_text(f"Conversation {HOSTILE_ID}")
    for text in [HOSTILE_APP, HOSTILE_TOOL, HOSTILE_MODEL, "Billed no price"]:
        expect(page.locator("#turns")).to_contain_text(text)
    assert_nothing_injected(page)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_views_are_legible_and_fit_a_phone(page, gateway, client, scheme):
    converse_with_a_refusal(within(client, LONG_NAME * 2, LONG_NAME), with_tool(LONG_NAME, "rounds=1"))
    get_refused(named(client, LONG_NAME))
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto(f"{gateway.admin}/?view=problems")
    expect(page.locator("#findings .item")).to_have_count(2)
    assert_fits(page)
    assert_legible(page, "#findings-card")

    page.get_by_role("link", name="conversation", exact=True).click()
    expect(page.locator("#turns > li")).to_have_count(3)
    assert_fits(page)
    assert_legible(page, "#conversation")


TEAMS = {
    "PTC_GATEWAY__APPS__SHOP__TEAM": "commerce",
    "PTC_GATEWAY__APPS__CART__TEAM": "commerce",
    "PTC_GATEWAY__APPS__CART__MODE": "observe",
    "PTC_GATEWAY__APPS__CHAT__TEAM": HOSTILE_APP,
}


@pytest.mark.parametrize("more_settings", [TEAMS])
def test_it_groups_by_team_and_marks_an_app_in_its_own_mode(page, gateway, client):
    converse(named(client, "loner"), request())
    page.goto(f"{gateway.admin}/?view=costs")
    expect(page.locator("#apps")).to_contain_text("loner")
    expect(page.locator("#teams-card")).to_be_hidden()

    for app in ["shop", "cart", "chat"]:
        converse(named(client, app), request())
    billed = gateway.counts("ptc_billed_usd_total", "app")
    page.reload()
    rows = page.locator("#teams tbody tr")
    expect(rows).to_have_count(3)
    for team, apps in [("commerce", ["shop", "cart"]), (HOSTILE_APP, ["chat"]), ("No team", ["loner"])]:
        cells = rows.filter(has_text=team).locator("td")
        expect(cells.nth(1)).to_have_text(str(3 * len(apps)))
        expect(cells.nth(3)).to_have_text(f"${sum(billed[app] for app in apps):.2f}")
    expect(page.locator("#mode")).to_have_text("enforce, except for 1 app")
    expect(page.locator("#apps tr").filter(has_text="in observe mode")).to_contain_text("cart")
    click(page, "No team")
    expect(page.locator("#apps tbody .name")).to_have_text(["loner"])
    click(page, "Save more")
    expect(page.locator("#plan .subject")).to_have_text(["loner"])
    page.set_viewport_size({"width": 360, "height": 800})
    assert_fits(page)


def test_other_is_explained_where_it_stands(page, gateway, client):
    converse(named(client, "other"), request())
    page.goto(gateway.admin)
    expect(page.locator("#apps-card")).to_contain_text("“other” is the sum of all names past the limit")
