"""From a figure on the status page to its cause: with hostile names, on a desktop and on a phone."""

import re
import signal
import subprocess
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import anthropic
import pytest
from playwright.sync_api import expect

import harness
from conversation import KEY, QUERY_TOOL, answer, converse, request
from page_support import (
    HOSTILE_APP,
    HOSTILE_ID,
    HOSTILE_MODEL,
    HOSTILE_TOOL,
    LONG_NAME,
    assert_fits,
    assert_nothing_injected,
    click,
    figure,
    get_refused,
    named,
    with_tool,
    within,
)

HOSTILE_TEAM = '=1+1, <b>"x"</b>'
SETTINGS = f"""
prices.models.'{HOSTILE_MODEL}'.alias_of = "claude-opus-5-5"
apps.shop.team = '{HOSTILE_TEAM}'
"""
DIRECT_TOOL = QUERY_TOOL | {"name": HOSTILE_TOOL, "allowed_callers": ["direct"]}


@pytest.fixture
def call_timeout():
    return "4m"


@pytest.fixture
def settings(tmp_path, call_timeout):
    (tmp_path / "settings.toml").write_text(SETTINGS)
    return {
        "config": str(tmp_path / "settings.toml"),
        "PTC_GATEWAY__HISTORY__URL": f"sqlite://{tmp_path}/history.db",
        "PTC_GATEWAY__CONTAINERS__CALL_TIMEOUT": call_timeout,
    }


@pytest.fixture(params=[1280, 360], ids=["desktop", "phone"])
def page(page, request):
    page.set_viewport_size({"width": request.param, "height": 800})
    yield page
    assert_sound(page)


def assert_sound(page):
    assert_fits(page)
    assert_nothing_injected(page)


def noon(days_ago):
    return datetime.now(UTC).replace(hour=12, minute=0) - timedelta(days_ago)


@contextmanager
def client_at(moment, api, settings):
    """Of another gateway, whose clock is behind, and which writes to the same history."""
    clock = harness.earlier_clock((datetime.now(UTC) - moment).total_seconds())
    with harness.gateway(api.url, **settings, **clock) as past:
        yield anthropic.Anthropic(base_url=past.url, api_key=KEY)
        assert past.process.terminate() == 0


def fail(client, fault, params=None):
    with pytest.raises(anthropic.APIStatusError):
        client.with_options(max_retries=0).messages.create(
            **params or request(), extra_headers={"stand-in-fault": fault}
        )


def test_a_spike_leads_to_its_app_model_conversations_and_cache_misses(page, gateway, api, settings):
    for days_ago in [4, 3, 2]:
        with client_at(noon(days_ago), api, settings) as client:
            for _ in range(3):
                converse(named(client, "shop"), request("rounds=2", tools=[DIRECT_TOOL]))
            for conversation in [HOSTILE_ID, LONG_NAME] if days_ago == 3 else []:
                params = request("rounds=3", tools=[DIRECT_TOOL], model=HOSTILE_MODEL)
                converse(within(client, conversation, HOSTILE_APP), params)
    page.goto(gateway.admin)
    click(page, "7 days")

    bars = page.locator("#bill-chart .column")
    expect(bars).to_have_count(3)
    before, spike, after = (bar.bounding_box()["height"] for bar in bars.locator("b").all())
    assert spike > 2 * max(before, after)
    bars.nth(1).click()
    expect(page).to_have_url(f"{gateway.admin}/?view=costs&since={noon(3).date()}&until={noon(2).date()}")
    expect(page.locator("#apps tbody .name")).to_have_text([HOSTILE_APP, "shop"])
    expect(page.locator("#models tbody .name")).to_have_text([HOSTILE_MODEL, "claude-opus-5-5"])
    assert_sound(page)

    click(page.locator("#apps"), HOSTILE_APP)
    expect(page.locator("#models tbody .name")).to_have_text([HOSTILE_MODEL])
    click(page.locator("#models"), HOSTILE_MODEL)
    expect(page.locator("#filters a")).to_have_text([f"app {HOSTILE_APP} ×", f"model {HOSTILE_MODEL} ×"])
    expect(page.locator("#misses tbody .name")).to_have_text([f"no breakpoint in {HOSTILE_APP}"])
    click(page, "Its conversations")
    expect(page.locator("#conversations code")).to_have_count(2)
    assert_sound(page)
    click(page, HOSTILE_ID)
    expect(page.locator("#turns > li").last).to_contain_text("Cache miss: no cache_control reached")


def test_last_months_teams_go_to_a_spreadsheet(page, gateway, api, settings, client):
    this_month = noon(0).replace(day=1)
    with client_at(this_month - timedelta(5), api, settings) as past:
        for app in ["shop", HOSTILE_APP]:
            converse(named(past, app), request())
    converse(named(client, "shop"), request())
    page.goto(f"{gateway.admin}/?view=costs")
    click(page, "Last month")
    expect(page.locator("#teams tbody td:nth-child(2)")).to_have_text(["3", "3"])

    with page.expect_download() as download:
        click(page.locator("#teams-card"), "CSV")
    period = ["--since", f"{this_month - timedelta(5):%Y-%m}", "--until", f"{this_month:%Y-%m}"]
    flags = ["--by", "team", "--format", "csv", "--history", settings["PTC_GATEWAY__HISTORY__URL"]]
    printed = subprocess.check_output([harness.TARGET / "ptc-gateway", "report", *period, *flags])
    assert download.value.path().read_bytes() == printed
    assert len(printed.splitlines()) == 3
    assert download.value.suggested_filename.endswith(f"{this_month.date()}.csv")

    page.locator("#teams tbody").select_text()
    assert len(page.evaluate("getSelection().toString()").strip().splitlines()) == 2


def test_the_first_screen_says_which_error_hits_whom_since_when(page, gateway, client):
    converse(named(client, LONG_NAME), request())
    for _ in range(2):
        fail(named(client, HOSTILE_APP), "rate-limited")
        fail(named(client, LONG_NAME), "overloaded")
    page.goto(gateway.admin)

    failures, when = page.locator("#failures .item"), r"Since \w+ \d+, \d+:\d\d:\d\d"
    expect(failures).to_have_text(
        [
            re.compile(f"^api-529 in {LONG_NAME}2 failed{when}.*overloaded"),
            re.compile(f"^api-429 in {re.escape(HOSTILE_APP).replace('/', '.')}2 failed{when}.*rate limit"),
        ]
    )
    expect(failures.last).to_be_in_viewport(ratio=1)
    only_failed = page.locator("#apps tbody tr", has_text=HOSTILE_APP)
    expect(only_failed.locator("td").nth(2)).to_have_text("2")
    assert_sound(page)

    only_failed.locator("a[href*='only=failures']").filter(visible=True).first.click()
    expect(page.locator("#findings .item")).to_contain_text(["rate_limit_error"] * 2)


def test_a_traceback_and_a_timeout_are_listed_with_conversation_and_tool(page, gateway, client):
    for ending in ["traceback", "timeout"]:
        params = with_tool(HOSTILE_TOOL, f"rounds=1 {ending}")
        converse(within(client, f"{ending} {HOSTILE_ID}", HOSTILE_APP), params)
    page.goto(f"{gateway.admin}/?view=problems")
    kinds = ["tool-timed-out", "script-failed"]
    expect(page.locator("#failures .item")).to_contain_text([f"{kind} on {HOSTILE_TOOL}" for kind in kinds])
    expect(page.locator("#findings .item")).to_contain_text(
        [f"{kind} 1 call to {HOSTILE_TOOL}" for kind in kinds]
    )
    assert_sound(page)

    click(page.locator("#findings .item").last, "conversation")
    expect(page.locator("h2")).to_have_text(f"Conversation traceback {HOSTILE_ID}")
    expect(page.locator("#turns > li").last).to_contain_text("A script ended in an exception")
    assert "KeyError" not in page.content()


def test_a_refusal_is_found_behind_sixty_failures_of_another_app(page, gateway, client):
    get_refused(named(client, HOSTILE_APP))
    noisy = named(client, LONG_NAME)
    for _ in range(60):
        fail(noisy, "overloaded")
    page.goto(f"{gateway.admin}/?only=failures")
    findings = page.locator("#findings .item")

    click(page, "Show 40 more")
    click(page, "Earlier")
    expect(findings).to_contain_text([*["api-529"] * 10, "forced-tool"])
    click(page, "Latest")
    click(page.locator("#failures"), HOSTILE_APP)
    expect(findings).to_have_count(1)
    expect(findings).to_contain_text("forced-tool at /tool_choice")


def test_a_restart_keeps_the_saving_and_says_what_it_cannot_know(page, gateway, client, api, settings):
    client = named(client, HOSTILE_APP)
    for _ in range(3):
        converse(client, with_tool(HOSTILE_TOOL, "rounds=2"))
    client.messages.create(**with_tool(HOSTILE_TOOL, "rounds=1"))

    def net(of):
        return of.total("ptc_estimated_avoided_usd_total") - of.total("ptc_estimated_overhead_usd_total")

    before = net(gateway)
    page.goto(gateway.admin)
    expect(page.locator("#deadlines")).to_contain_text(HOSTILE_TOOL)
    gateway.process.terminate()
    with harness.gateway(api.url, admin=gateway.admin.removeprefix("http://"), **settings) as restarted:
        converse(client.with_options(base_url=restarted.url), request())
        for _ in ["the page that was open", "a new one"]:
            expect(page.locator("#net")).to_have_text(f"${before + net(restarted):.2f}")
            expect(page.locator("#deadlines")).to_contain_text("before this gateway started may be waiting")
            page.reload()


def test_a_pasted_trial_says_whether_it_runs_or_why_not(page, gateway, client, settings):
    client, params = (
        named(client, HOSTILE_APP),
        request("rounds=2 calls=5", tools=[DIRECT_TOOL | {"name": "query"}]),
    )
    for _ in range(3):
        converse(client, params)
    page.goto(f"{gateway.admin}/?view=plan")
    expect(page.locator("#plan")).to_contain_text(f"Add this to the end of {settings['config']}")
    block, trial = page.locator("#plan pre").inner_text(), page.locator("#trial-settings")
    assert_sound(page)

    def save(text):
        Path(settings["config"]).write_text(text)
        gateway.process.child.send_signal(signal.SIGHUP)

    save(f"{SETTINGS}\n{block}\n{block}")
    expect(page.get_by_role("status")).to_contain_text(
        re.compile(r"earlier settings still apply.*toml:\d+.*duplicate")
    )
    save(f"server.mode = 'observe'\n{SETTINGS}\n{block}")
    expect(trial).to_contain_text(
        f"in {HOSTILE_APP}, as the settings have itNot runningIts app is in observe mode"
    )
    expect(page.get_by_role("status")).to_be_empty()

    save(f"{SETTINGS}\n{block}")
    expect(trial).to_contain_text("Running")
    converse(client, params)
    converse(client, request("rounds=0", tools=[DIRECT_TOOL]))
    expect(trial).to_contain_text("1 conversation joined. It left out 1 whose tools do not fit")
    expect(page.locator("#plan pre")).to_have_count(0)


@pytest.mark.parametrize("call_timeout", ["2s"])
def test_a_wait_runs_from_the_start_of_its_pause(page, gateway, client):
    abandoned, retried = (within(client, name, HOSTILE_APP) for name in [HOSTILE_ID, "retried"])
    params = with_tool(HOSTILE_TOOL, "rounds=1")
    abandoned.messages.create(**params)
    results = answer(params, retried.messages.create(**params))
    fail(retried, "overloaded", results)
    time.sleep(1)
    retried.messages.create(**results)

    def assert_bar_follows_the_first_turn():
        first, waiting = (
            page.locator(f"#turns .{bar}").first.bounding_box() for bar in ["answering", "waiting"]
        )
        assert waiting["x"] == pytest.approx(first["x"] + first["width"], abs=waiting["width"] / 20)

    page.goto(f"{gateway.admin}/?id=retried")
    expect(page.locator("#turns > li").last).to_contain_text(
        re.compile(r"waited [\d.]+ s of 2 s.*first came after")
    )
    assert_bar_follows_the_first_turn()

    page.get_by_label("Request or conversation id").fill(HOSTILE_ID)
    page.keyboard.press("Enter")
    expect(page.locator("#turns > li").last).to_contain_text(re.compile("Deadline missed.*waited 2 s of 2 s"))
    expect(figure(page, "Of that, code waited for tools")).to_have_text("2 s")
    assert_bar_follows_the_first_turn()


def test_a_conversations_cost_is_whole_and_one_apps_or_says_that_it_is_not(page, gateway, client):
    late, question = named(client, HOSTILE_APP), request("rounds=0")
    turns = [{"role": "assistant", "content": late.messages.create(**question).content}]
    converse(late, request(messages=[*question["messages"], *turns, {"role": "user", "content": "rounds=1"}]))
    for app, rounds in [("shop", 1), (LONG_NAME, 3)]:
        converse(within(client, "1001", app), request(f"rounds={rounds}"))
    billed = gateway.counts("ptc_billed_usd_total", "app")

    page.goto(f"{gateway.admin}/?view=conversations")
    rows = page.locator("#conversations tbody tr")
    expect(rows.filter(has_text="1001")).to_have_count(2)
    expect(rows.filter(has_text="+ earlier turns")).to_contain_text([HOSTILE_APP])
    rows.filter(has_text=HOSTILE_APP).locator("code").click()
    expect(page.get_by_role("status")).to_contain_text("This is not the whole cost")

    page.goto(f"{gateway.admin}/?id=1001")
    parts = [f"{app}{count} requests, ${billed[app]:.4f}" for app, count in [(LONG_NAME, 4), ("shop", 2)]]
    expect(page.locator("#conversation .item")).to_have_text(parts)
    assert_sound(page)
    click(page, "shop")
    expect(figure(page, "Billed")).to_have_text(f"${billed['shop']:.4f}")
    expect(page.get_by_role("status")).to_be_empty()
