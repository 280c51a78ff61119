"""The status page, in a real browser."""

import re
import time

import anthropic
import pytest
from playwright.sync_api import expect

import harness
from conversation import ROWS, SECRETS, answer, converse, request
from page_support import (
    HOSTILE_APP,
    HOSTILE_MODEL,
    HOSTILE_TOOL,
    LONG_NAME,
    assert_fits,
    assert_legible,
    assert_nothing_injected,
    click,
    figure,
    get_refused,
    lose_enough_for_advice,
    luminance,
    named,
    with_tool,
)


def seconds(countdown):
    minutes, rest = countdown.inner_text().split(":")
    return 60 * int(minutes) + int(rest)


def test_says_what_to_do_without_traffic_and_fills_by_itself(page, gateway, client):
    page.goto(gateway.admin)
    expect(page.get_by_text(f"export ANTHROPIC_BASE_URL={gateway.url}")).to_be_visible()
    expect(page.locator("#saving")).to_be_hidden()

    converse(client, request())
    expect(figure(page, "Requests")).to_have_text("3")
    expect(page.locator("#saving")).to_be_visible()
    expect(page.get_by_text("No traffic in the last 30 days")).to_be_hidden()


def test_shows_the_figures_of_the_metrics_with_estimates_apart(page, gateway, client):
    converse(named(client, "reports"), request())
    lose_enough_for_advice(named(client, "chat"), "status")
    get_refused(client)
    net = gateway.total("ptc_estimated_avoided_usd_total") - gateway.total("ptc_estimated_overhead_usd_total")
    page.goto(gateway.admin)

    expect(page.locator("section:has(h2 .estimated) #net")).to_have_text(f"${net:.2f}")
    billed = gateway.total("ptc_billed_usd_total")
    expect(page.locator("section:has(h2 .measured) #billed")).to_have_text(f"${billed:.2f}")
    apps = [re.compile(r"^reports"), re.compile(r"^chat.*−\$"), re.compile(r"^default")]
    expect(page.locator("#apps tbody tr")).to_have_text(apps)
    misses = gateway.total("ptc_estimated_cache_miss_usd_total")
    expect(page.locator("#miss-cost")).to_contain_text(f"Estimated cost over hits: ${misses:.2f}")
    click(page, "Costs")
    expect(page.locator("#tools tr", has_text="query in reports")).to_contain_text(
        f"{len(ROWS.encode()) / 1000:.3g} kB"
    )
    click(page, "Save more")
    expect(page.locator("#plan .item").first).to_have_text(
        re.compile("^chat.*Go back to direct calls: .*20 results")
    )
    click(page, "Problems")
    expect(page.locator("#rules .item")).to_have_text(re.compile("^forced-tool.*1 refusedSet tool_choice"))
    expect(page.locator("#outcomes dl div")).to_have_text(["Answered11", "Refused by a rule1"])


def test_a_loss_is_drawn_below_zero_and_can_be_read_off_the_chart(page, gateway, client):
    converse(client, request("rounds=1"), "ok")
    page.goto(gateway.admin)
    expect(page.locator("#net.loss")).to_have_text(re.compile(r"^−\$0\.0"))
    assert (
        page.locator("#saving .mark").bounding_box()["y"] > page.locator("#saving .zero").bounding_box()["y"]
    )

    page.locator("#saving .plot").hover(position={"x": 1, "y": 50})
    expect(page.locator("#saving .reading")).to_have_text(re.compile(r"^\$0\.00 \(\$0\.00 to \$0\.00\) by "))


def test_a_model_without_a_price_is_shown_in_tokens(page, gateway, client):
    converse(client, request(model="claude-unheard-of"))
    page.goto(gateway.admin)
    expect(page.locator("#net")).to_have_text(re.compile(r"^[\d.]+K tokens$"))
    expect(page.locator("#billed")).to_have_text("no price")
    expect(page.locator("#unpriced pre")).to_contain_text('[prices.models."claude-unheard-of"] alias_of = "')
    for part in ["#saving dl", "#apps", "#bill-chart"]:
        expect(page.locator(part)).to_contain_text("no price")
    expect(page.locator("#bill, #saving, #apps").filter(has_text=re.compile(r"\$0\.00(?!\d)"))).to_have_count(
        0
    )

    converse(client, request())
    in_part = re.compile(r"\$0\.\d\d \+ no price")
    for part in ["#net", "#billed", "#apps"]:
        expect(page.locator(part)).to_contain_text(in_part)
    click(page, "Costs")
    expect(page.locator("#tools")).to_contain_text(in_part)


def test_the_range_stands_wherever_the_saving_does(page, gateway, client):
    converse(client, request("rounds=6"))
    low, high = (
        gateway.total(f"ptc_estimated_{avoided}_usd_total")
        - gateway.total(f"ptc_estimated_{overhead}_usd_total")
        for avoided, overhead in [("avoided_low", "overhead_high"), ("avoided_high", "overhead")]
    )
    page.goto(gateway.admin)
    page.locator("#saving .plot").hover(
        position={"x": page.locator("#saving .plot").bounding_box()["width"] - 2, "y": 50}
    )
    for part in ["#net-range", "#saving .reading", "#apps"]:
        expect(page.locator(part)).to_contain_text(f"${low:.2f} to ${high:.2f}")
    band, mark = (page.locator(f"#saving {shape}").bounding_box() for shape in [".range", ".mark"])
    assert band["y"] < mark["y"] < band["y"] + band["height"]

    click(page, "Costs")
    for part in ["#models", "#tools"]:
        expect(page.locator(part)).to_contain_text(f"${low:.2f} to ${high:.2f}")
    click(page, "query")
    expect(page.locator("#net-range")).to_contain_text(f"${low:.2f} to ${high:.2f}")
    expect(page.locator("#billed")).to_be_hidden()


def test_a_range_that_spans_zero_is_neither_a_gain_nor_a_loss(page, gateway, client):
    converse(client, request("rounds=10"), "ok")
    page.goto(gateway.admin)
    expect(page.locator("#net")).to_contain_text("−$")
    expect(page.locator("#saving, #apps").locator(".gain, .loss")).to_have_count(0)


def test_what_the_bill_lacks_stands_beside_it(page, gateway, client):
    with pytest.raises(anthropic.InternalServerError):
        client.with_options(max_retries=0).messages.create(
            **request(), extra_headers={"stand-in-fault": "hang-up"}
        )
    page.goto(gateway.admin)
    expect(figure(page, "Unmetered requests")).to_have_text("1")
    expect(page.locator("#billed")).to_have_text("not metered")
    expect(page.locator("#unreported")).to_be_hidden()

    with client.messages.stream(**request(), extra_headers={"stand-in-pace": "200"}) as stream:
        next(stream.text_stream)
    expect(page.locator("#unreported")).to_contain_text(re.compile(r"\d+ tokens \(\d+ to \d+\), \$0\.000"))


def test_a_pause_counts_down_between_refreshes_and_leaves_when_answered(page, gateway, client):
    params = request("rounds=1 calls=2")
    paused = client.messages.create(**params)
    page.clock.pause_at(time.time())
    page.goto(gateway.admin)
    countdown = page.locator(".countdown")
    expect(page.locator("#deadlines")).to_contain_text(f"default · 2 calls · …{paused.container.id[-6:]}")
    before = seconds(countdown)
    assert 0 < before <= 240
    page.clock.run_for(1000)
    assert seconds(countdown) == before - 1

    client.messages.create(**answer(params, paused))
    page.clock.resume()
    expect(figure(page, "Warm")).to_have_text("1")
    expect(countdown).to_have_count(0)


def test_a_refusal_names_its_app_and_marks_the_pause_that_it_leaves_waiting(page, gateway, client):
    client, params = named(client, HOSTILE_APP), request("rounds=1")
    chatty = answer(params, client.messages.create(**params))
    chatty["messages"][-1]["content"].append({"type": "text", "text": "Hurry"})
    with pytest.raises(anthropic.BadRequestError):
        client.messages.create(**chatty)
    page.goto(gateway.admin)
    expect(page.locator("#failures .item")).to_contain_text(f"results-only in {HOSTILE_APP}1 refused")
    expect(page.locator("#deadlines .item")).to_contain_text("The gateway refused its results")
    click(page.locator("#deadlines"), "query")
    expect(page.locator("#turns > li")).to_contain_text(
        ["Code paused on 1 call to query", "Refused by a rule"]
    )


def test_the_nearest_deadlines_come_first_and_the_rest_on_request(page, gateway, client):
    for tool in "abcde":
        client.messages.create(**with_tool(tool, "rounds=1"))
    page.goto(gateway.admin)
    expect(page.locator("#deadlines .subject")).to_have_text(list("abc"))
    click(page, "Show 2 more")
    expect(page.locator("#deadlines .subject")).to_have_text(list("abcde"))


def test_says_when_the_gateway_is_away_and_recovers(page, gateway, client, api):
    client.messages.create(**request())
    page.clock.install()
    page.goto(gateway.admin)
    expect(figure(page, "Requests")).to_have_text("1")
    expect(page.get_by_role("alert")).to_be_hidden()

    gateway.process.terminate()
    expect(page.get_by_role("alert")).to_contain_text("The gateway does not answer. These figures are from")
    page.clock.run_for(1000)
    stopped_at = seconds(page.locator(".countdown"))
    page.clock.run_for(3000)
    assert seconds(page.locator(".countdown")) == stopped_at

    with harness.gateway(api.url, admin=gateway.admin.removeprefix("http://")):
        expect(page.get_by_text("No traffic in the last 30 days")).to_be_visible()
        expect(page.get_by_role("alert")).to_be_hidden()


def test_hostile_names_stay_text(page, gateway, client):
    hostile = named(client, HOSTILE_APP)
    lose_enough_for_advice(hostile, HOSTILE_TOOL)
    hostile.messages.create(**with_tool(HOSTILE_TOOL, "rounds=1", model=HOSTILE_MODEL))
    page.goto(gateway.admin)

    expected = {
        "Overview": {"#deadlines": HOSTILE_TOOL, "#apps": HOSTILE_APP, "#unpriced": HOSTILE_MODEL},
        "Costs": {"#tools": f"{HOSTILE_TOOL} in {HOSTILE_APP}", "#models": HOSTILE_MODEL},
        "Save more": {"#plan": HOSTILE_TOOL, "#plan .subject": HOSTILE_APP},
        "Conversations": {"#conversations": f"{HOSTILE_APP} · {HOSTILE_MODEL}"},
    }
    for view, parts in expected.items():
        click(page, view)
        for part, text in parts.items():
            expect(page.locator(part)).to_contain_text(text)
        assert_nothing_injected(page)


def test_holds_no_content_credential_or_whole_container_id(page, gateway, client):
    converse(client, request())
    get_refused(client)
    container = client.messages.create(**request()).container.id
    page.goto(gateway.admin)
    expect(page.locator("#deadlines")).to_contain_text(container[-6:])

    served = page.content() + harness.fetch(f"{gateway.admin}/status.json")
    assert [secret for secret in [*SECRETS, container[-7:]] if secret in served] == []


@pytest.mark.parametrize("width", [320, 600, 960, 1280])
def test_the_longest_names_fit_the_window(page, gateway, client, width):
    lose_enough_for_advice(named(client, LONG_NAME), LONG_NAME)
    named(client, LONG_NAME).messages.create(**with_tool(LONG_NAME, "rounds=1"))
    get_refused(client)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(gateway.admin)
    for view, part in [("Overview", "#deadlines"), ("Costs", "#tools"), ("Save more", "#plan")]:
        click(page, view)
        expect(page.locator(part)).to_contain_text(LONG_NAME)
        assert_fits(page)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_follows_the_colour_scheme_with_legible_text(page, gateway, client, scheme):
    converse(client, request())
    converse(client, request(model="claude-unheard-of"))
    get_refused(client)
    page.emulate_media(color_scheme=scheme)
    page.goto(gateway.admin)
    expect(page.locator("#failures")).to_contain_text("1 refused")
    expect(page.locator("#unpriced")).to_be_visible()

    card = luminance(page.locator("#saving").evaluate("node => getComputedStyle(node).backgroundColor"))
    assert (card > 0.5) == (scheme == "light")
    assert_legible(page, "#saving")

    gateway.process.terminate()
    expect(page.get_by_role("alert")).to_be_visible()
    assert_legible(page, "#saving")


def test_the_set_up_help_stays_until_a_messages_request(page, gateway, client):
    with pytest.raises(OSError, match="401"):
        harness.fetch(gateway.url)
    page.goto(gateway.admin)
    expect(page.get_by_text("No Messages request yet")).to_be_visible()
    expect(page.get_by_text(f"export ANTHROPIC_BASE_URL={gateway.url}")).to_be_visible()
    converse(client, request())
    expect(page.locator("#help")).to_be_hidden()


def test_an_app_that_was_only_refused_is_listed(page, gateway, client):
    get_refused(named(client, "broken"))
    page.goto(gateway.admin)
    expect(page.locator("#apps tbody td")).to_have_text(
        [re.compile("^broken"), "1", "0", "1", "–", "$0.00", "–"]
    )


@pytest.mark.parametrize("settings", [{"PTC_GATEWAY__SERVER__MODE": "observe"}])
def test_observe_mode_shows_what_enforce_would_have_refused(page, gateway, client):
    client.messages.create(**request(tool_choice={"type": "tool", "name": "query"}))
    page.goto(f"{gateway.admin}/?only=failures")
    expect(page.locator("#rules .pill")).to_have_text(["1 warned", "enforce would refuse 1"])
    expect(page.locator("#rules")).to_contain_text("The API accepted 1 of these requests")
    expect(page.locator("#failures .pill")).to_have_text(["1 would be refused"])
    expect(page.locator("#findings .pill")).to_have_text(["enforce would refuse"])
