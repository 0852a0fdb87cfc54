"""The screens answer what a moderator came to ask."""

import re
from datetime import datetime
from pathlib import Path
from unittest import mock
from urllib.parse import quote, urlencode
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

import spamlogit
from spamlogit.base import times
from spamlogit.journal import verdicts
from spamlogit.model.lesson import Lesson
from tests.page.browsing import click, follow, link_of, note, post, press, press_enter
from tests.serve.proxy import proxy_under
from tests.serve.running import serving
from tests.support import CHAT, SCAM, doc_blocks, run_json

TWO_PARTS = f"""From: =?utf-8?q?Ren=C3=A9?= <rene@example.org>
To: ann@example.org
Subject: Thursday
Content-Type: multipart/alternative; boundary=b

--b

{SCAM}
--b
Content-Type: text/html

<p>{CHAT}</p><p>See you   then.</p>
--b--
""".encode()


def test_a_mail_shows_the_view_that_decided_its_headers_and_its_paragraphs(running, page):
    running.http("/v1/predict", TWO_PARTS)
    page.reload()
    expect(page.locator(".queue")).to_contain_text(f"Another part of it decided: {SCAM}")
    page.goto(f"{running.address}history?words=prize")
    follow(page.locator(".list a"))
    expect(page.locator("dt")).to_have_text(["Subject", "From", "To"])
    expect(page.locator("dd").nth(1)).to_have_text("René <rene@example.org>")
    expect(page.locator(".message h2").first).to_contain_text("alternative part")
    deciding, shown = page.locator(".message > .text").all_inner_texts()[:2]
    assert (deciding, shown) == (SCAM, f"{CHAT}\n\nSee you then.")


def test_a_message_tells_of_an_unknown_script_and_is_no_flood_of_itself(running, page):
    post(running, "მოგესალმებით, როგორ ხართ დღეს", author="kim")
    page.goto(f"{running.address}message?id=1")
    expect(page.locator("main")).to_contain_text("does not know this script")
    expect(page.locator(".tiles .label")).to_have_text(["ham", "ham"])


def test_every_host_can_be_blocked_and_so_can_its_domain(running, page):
    harmless = " ".join(f"https://site{number}.example/" for number in range(20))
    post(running, f"{harmless} https://www.bad.co.uk/login")
    page.goto(f"{running.address}message?id=1")
    page.get_by_text("more hosts").click()
    expect(page.get_by_role("button", name="Block links to www.bad.co.uk")).to_be_visible()
    click(page, "Block links to bad.co.uk")
    expect(note(page)).to_contain_text("You added bad.co.uk to block.links. Message 1 is now spam.")


def test_a_correction_counts_in_the_week_of_its_verdict(running, page, saved):
    ten_days_ago = mock.patch.object(times, "now", return_value=times.now() - 10 * times.DAY)
    with spamlogit.Filter(saved, "site.db") as site, ten_days_ago:
        old = [site.judge(f"{SCAM} {number}") for number in range(12)]
    running.http("/v1/learn?as=ham", {"ids": [verdict.id for verdict in old]})
    post(running, *[CHAT] * 12)
    page.goto(f"{running.address}overview")
    blocked_ham = page.locator(".weeks").nth(1)
    expect(blocked_ham.locator("tr").nth(3)).to_contain_text("12 of 12")
    expect(blocked_ham.locator("tr").nth(4)).to_contain_text("0 of 12 0.0% (0.0% to 24.2%)")
    expect(blocked_ham.locator("tr").first).to_contain_text("100%")
    # Nobody has looked at the last week, so its lack of corrections says nothing.
    expect(page.locator("main")).to_contain_text("It cannot tell whether the last week was better")
    expect(page.locator("main")).to_contain_text("about 420 spot checks in each week")


@pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")
@pytest.mark.parametrize(
    ("wrong_before", "wrong_last", "finding"),
    [(20, 2, "was better"), (2, 20, "was worse"), (4, 2, "cannot tell the last week")],
)
def test_weeks_are_compared_by_their_spot_checks(
    running, page, saved, wrong_before, wrong_last, finding
):
    given = []
    with spamlogit.Filter(saved, "site.db") as site:
        for days, wrong in (10, wrong_before), (0, wrong_last):
            with mock.patch.object(times, "now", return_value=times.now() - days * times.DAY):
                judged = list(site.judge_all([f"{CHAT} {days} {'x' * at}" for at in range(40)]))
            with site.journal_store.journal.writing() as db:
                verdicts.mark_sampled(db, [verdict.id for verdict in judged])
            given += [Lesson(each.message, at < wrong) for at, each in enumerate(judged)]
        site.teach_all(given)
    page.goto(f"{running.address}overview")
    expect(page.locator("main")).to_contain_text(finding)
    expect(page.locator(".weeks").first).to_contain_text(f"{wrong_last} of 40")


def test_the_search_form_and_times_in_the_readers_zone(running, new_page):
    post(running, "Don’t subscribe to the Café", author="Kim")
    post(running, "to subscribe, don't")
    page = new_page(timezone_id="Asia/Kolkata")
    page.goto(running.link)
    page.wait_for_selector("body[data-zone^=Asia]")
    for query, count in [
        ({"words": "subscri don't"}, 2),
        ({"words": '"subscribe to" cafe kim'}, 1),
        ({"words": '"to subscribe"', "since": "7 days"}, 1),
        ({"words": "scrib af"}, 1),
        ({"author": "kim", "since": "today"}, 1),
    ]:
        page.goto(f"{running.address}history?{urlencode(query)}")
        expect(page.locator(".list > li")).to_have_count(count)
    when = datetime.fromisoformat(run_json("history", "--author", "kim")["time"])
    local = when.astimezone(ZoneInfo("Asia/Kolkata"))
    expect(page.locator("time")).to_have_text(local.strftime("%Y-%m-%d %H:%M IST"))
    page.get_by_label("Since").fill("last spring")
    press_enter(page)
    expect(page.get_by_role("alert")).to_contain_text("is neither a time")
    expect(page.get_by_label("From")).to_have_value("kim")


def test_an_unsure_comment_through_akismet_behind_a_proxy(saved, journalled, page):
    Path("rules.toml").touch()
    options = "--akismet", "--allow-learn", "--rules=rules.toml", "--review=0.0000001"
    env = {"SPAMLOGIT_TOKEN": "key", "SPAMLOGIT_ADMIN_TOKEN": "boss"}
    form = (
        "api_key=key&blog=https://blog.example&user_ip=192.0.2.7&comment_author=Kim"
        f"&comment_author_url=https://shop.example&comment_content={quote(CHAT)}"
    )
    kind = {"Content_Type": "application/x-www-form-urlencoded"}
    with serving(*options, env=env) as server, proxy_under("/spam/", server.ports["http"]) as root:
        server.http("/1.1/comment-check", form.encode(), **kind)
        page.goto(f"{root}message?id=1")
        page.get_by_label("Token").fill("boss")
        click(page, "Sign in")
        assert page.url == f"{root}message?id=1"
        expect(page.locator(".tiles .label")).to_have_text(["unsure", "unsure"])
        expect(page.locator("dd")).to_have_text(["Kim", "https://shop.example", "192.0.2.7"])
        expect(page.locator(".message > .text").first).to_have_text(CHAT)
        expect(page.get_by_role("button", name="Allow the author")).to_have_count(0)
        expect(page.get_by_role("button", name="Block links to shop.example")).to_be_visible()
        page.goto(f"{root}history?words=kim")
        expect(page.locator(".list > li")).to_have_count(1)
        follow(page.get_by_role("link", name="Queue"))
        press(page, "s")
        assert page.url == root
        assert server.http("/1.1/comment-check", form.encode(), **kind) == "true"


def test_the_docs_first_commands_serve_the_page(shell, page):
    *first, serve = doc_blocks("docs/review-page.md", "sh")[0].splitlines()
    shell("\n".join(first))
    with serving(*re.sub("^spamlogit serve", "", serve).split()) as server:
        page.goto(link_of(server))
        expect(page.locator("h1")).to_have_text("Queue")
