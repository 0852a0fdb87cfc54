"""The plain paths through each screen, and who may see them."""

import re
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import spamlogit
from tests.page.browsing import RULES, click, follow, open_cards, post, press, press_enter, standing
from tests.serve.proxy import proxy_under
from tests.serve.running import serving
from tests.support import CHAT, SAMPLE, SCAM, mail, run, run_json, run_json_lines

pytestmark = pytest.mark.usefixtures("journalled")
HOSTILE = (
    '"><script>document.title="owned"</script><img src="/beacon" onerror="alert(1)">'
    '<a href="/trap">x</a></textarea>{{ 7 * 7 }} \u202egnp.exe \x1b[2J' + "w" * 300
)
WITH_MESSAGES = "", "history", "message?id=1", "lessons", "try"
SCREENS = *WITH_MESSAGES, "history?since=x", "rules", "erase?author=kim", "overview"


def status_of(address, data=None, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        return opener.open(urllib.request.Request(address, data, headers)).status
    except urllib.error.HTTPError as error:
        status, body = error.status, error.read()
    assert b"cash" not in body
    return status


def test_nothing_is_shown_or_done_without_the_sign_in_and_the_forms_proof(running, page):
    post(running, SCAM)
    assert page.url == running.address
    assert running.log.count(running.token) == 1
    for screen in *SCREENS, "original?id=1", "?token=wrong":
        assert status_of(running.address + screen) == 401
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
    signed_in = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    assert status_of(f"{running.address}act", b"do=ham+1") == 401
    assert status_of(f"{running.address}act", b"do=ham+1&proof=guess", **signed_in) == 403
    assert standing() == set()
    click(page, "Sign out")
    assert status_of(running.address, **signed_in) == 401


def test_the_queue_by_keyboard_alone(running, page):
    expect(page.locator("main")).to_contain_text("No message has come yet")
    post(running, SCAM, f"{SCAM}!", CHAT, "dinner is at eight")
    page.reload()
    cards = open_cards(page)
    expect(cards).to_have_count(3)
    expect(cards.filter(has_text="WINNER")).to_contain_text("and 1 like it")
    first = cards.first.locator("a").inner_text()
    press(page, "h")
    assert (first, "ham") in standing()
    expect(cards).to_have_count(2)
    press(page, "k")
    expect(cards).to_have_count(1)
    for _ in range(2):
        press(page, "u")
    assert standing() == set()
    for key in ["x", "ArrowDown"] * 3:
        page.keyboard.press(key)
    press(page, "s")
    expect(page.get_by_role("status")).to_contain_text("You marked 4 messages as spam")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    page.goto(f"{running.address}overview")
    expect(page.locator("main")).to_contain_text(re.compile(r"of \d spot checks?\. Its 95%"))


def test_from_a_search_to_a_message_and_a_rule(running, page):
    post(running, CHAT)
    running.http("/v1/predict", raw := mail(f"{SCAM} http://casino.example/win"))
    follow(page.get_by_role("link", name="History"))
    page.get_by_label("Words").fill("cash")
    press_enter(page)
    assert "words=cash" in page.url
    follow(page.locator(".list a"))
    expect(page.locator("mark.spam").filter(has_text="09098790123").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert Path(download.value.path()).read_bytes() == raw
    click(page, "It is ham")
    expect(page.locator(".tiles .label")).to_have_text(["spam", "ham"])
    click(page, "Block links to casino.example")
    assert Path("rules.toml").read_text() == RULES.replace('"]', '", "casino.example"]')
    expect(page.locator(".tiles")).to_contain_text("BLOCK_LINK")
    click(page, "Undo")
    assert Path("rules.toml").read_text() == RULES


def test_lessons_are_undone_brought_back_and_shared(running, page):
    running.http("/v1/learn?as=ham&by=bob", {"texts": [SCAM, "Free cash now"]})
    running.http("/v1/learn?as=spam&user=ann", {"texts": [CHAT]})
    page.goto(f"{running.address}lessons?by=bob&since=1h")
    click(page, "Undo all 2 lessons by bob")
    assert (standing(), running.labels(SCAM)) == ({(CHAT, "spam")}, ["spam"])
    click(page, "Undo")
    assert running.labels(SCAM, CHAT) == ["ham", "ham"]
    page.goto(f"{running.address}lessons")
    click(page, "Make it everyone's")
    assert running.labels(CHAT) == ["spam"]
    click(page, "Undo this")
    assert running.labels(CHAT) == ["ham"]


def test_refit_and_rollback(running, page):
    page.goto(f"{running.address}overview")
    click(page, "Refit now")
    expect(page.get_by_role("alert")).to_contain_text("refit DATA")
    run("train", SAMPLE)
    run("learn", "--as", "ham", SCAM)
    for button, count in ("Refit now", 296), ("Roll back the last refit", 295):
        click(page, button)
        expect(page.locator("main")).to_contain_text(f"trained on {count} messages")


def test_a_trial_is_not_recorded_and_back_shows_it_again(running, page):
    page.goto(f"{running.address}try")
    page.get_by_label("Message").fill(SCAM)
    click(page, "Judge it")
    expect(page.get_by_role("status").locator(".label")).to_have_text("spam")
    page.goto(f"{running.address}history")
    assert run_json_lines("history") == []
    page.go_back()
    expect(page.get_by_label("Message")).to_have_value(SCAM)
    expect(page.get_by_role("status").locator(".label")).to_have_text("spam")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_hostile_text_stays_text_and_every_screen_is_accessible(running, page, scheme, width):
    post(running, HOSTILE, "مرحبا، اربح جائزة نقدية الآن", SCAM, author=HOSTILE, ref=HOSTILE)
    running.http("/v1/learn?as=spam&by=%3Cb%3E%E2%80%AE", {"texts": [f"{HOSTILE} too"]})
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    asked = []
    page.on("request", lambda request: asked.append(request.resource_type))
    for screen in SCREENS:
        policy = page.goto(running.address + screen).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        if screen == "try":
            page.get_by_label("Message").fill(HOSTILE)
            click(page, "Judge it")
        shown = page.locator("main").inner_text()
        assert ("<script>" in shown) == (screen in WITH_MESSAGES)
        assert not set(shown) & set("\u202e\x1b")
        expect(page.locator("main script, img, a[href='/trap']")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        found = Axe().run(page)
        assert not found.violations_count, found.generate_report()
    assert set(asked) == {"document"}


def test_it_is_read_only_without_allow_learn_and_works_under_a_path(saved, page):
    spamlogit.Filter(saved, "site.db").judge(SCAM)
    with serving(env={"SPAMLOGIT_ADMIN_TOKEN": "boss"}) as server:
        with proxy_under("/spam/", server.ports["http"]) as address:
            page.goto(address)
            page.get_by_label("Token").fill("boss")
            click(page, "Sign in")
            expect(page.locator("main")).to_contain_text("without --allow-learn")
            expect(page.locator("main button")).to_have_count(0)
            follow(page.locator(".queue a"))
            assert page.url == f"{address}message?id=1"
            assert page.context.cookies()[0]["path"] == "/spam"
        assert "boss" not in server.log
    assert run_json("history")["taught"] is None


def test_long_addresses_fit_a_phone(running, page):
    address = f"{'a' * 64}@{'b' * 60}.{'c' * 60}.example"
    running.http(
        f"/v1/predict?user={address}", mail(f"{SCAM} https://{address[65:]}/", sender=address)
    )
    running.http(f"/v1/learn?as=ham&by={address}", {"texts": [CHAT]})
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(f"{running.address}message?id=1")
    click(page, re.compile("^Block the sender"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    running.http("/v1/predict", mail(sender=address))
    for screen in *SCREENS, "message?id=2", f"erase?author={address}", f"lessons?by={address}":
        page.goto(running.address + screen)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, screen


def test_the_direction_marks_of_ordinary_text_are_obeyed_and_not_shown(running, page):
    text = "\u202bשלום \u2066+972 50\u2069 \u2068Dan\u2069\u200f\u202c \u2067مرحبا\u2069\u061c"
    post(running, text, author="\u202bדן\u202c")
    for screen in "", "history", "message?id=1":
        page.goto(running.address + screen)
        shown = page.locator("main").inner_text()
        assert "שלום" in shown
        assert not set(shown) & set("\\\u2069"), screen
