"""An action is about what it named, and its note says what is true afterwards."""

import contextlib
import sqlite3
from pathlib import Path

from playwright.sync_api import expect

from tests.page.browsing import RULES, click, follow, note, post, press, standing
from tests.support import CHAT, ROOT, SAMPLE, SCAM, mail, run, run_json_lines, until

LINES = (ROOT / "data/everyday.tsv").read_text("utf-8").splitlines()
TEXTS = [line.partition("\t")[2] for line in LINES[::15]]


def card_texts(page):
    return page.locator(".queue > li > a").all_inner_texts()


def current_text(page):
    return page.locator(".current > a").inner_text()


def open_queue(page, server, texts):
    post(server, *texts)
    page.goto(server.address)
    return card_texts(page)


def test_back_never_ticks_another_message(running, page):
    shown = open_queue(page, running, TEXTS[:4])
    for box in page.locator(".queue input").all()[:2]:
        box.check()
    expect(page.locator(".together")).to_contain_text("2 ticked messages")
    assert (
        page.locator(".together").bounding_box()["y"] > page.locator("nav").bounding_box()["height"]
    )
    assert page.locator(".tick").first.bounding_box()["height"] >= 44
    follow(page.locator(".queue a").last)
    post(running, *TEXTS[4:])
    page.go_back()
    assert card_texts(page)[:2] != shown[:2]
    expect(page.locator(".queue input:checked")).to_have_count(0)


def test_each_tab_undoes_its_own_answer_even_after_a_failure(running, page):
    first, second, third = open_queue(page, running, TEXTS[:3])
    press(page, "s")
    press(page, "s")
    tab = page.context.new_page()
    tab.goto(running.link)  # which must not sign the first tab out
    press(tab, "h")
    with contextlib.closing(sqlite3.connect("site.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        click(page, "Undo")
    expect(note(page)).to_contain_text("Nothing was changed")
    click(page, "Undo")
    assert standing() == {(first, "spam"), (third, "ham")}
    assert current_text(page) == second
    press(page, "u")
    expect(note(page)).to_contain_text("You undid your answer on 1 message.")
    assert standing() == {(third, "ham")}
    page.get_by_label("Close this note").click()
    expect(note(page)).to_be_hidden()


def test_undo_leaves_a_later_refit_alone_and_no_key_rolls_one_back(running, page):
    run("train", SAMPLE)
    run("learn", "--as", "ham", SCAM)
    page.goto(f"{running.address}overview")
    click(page, "Refit now")
    tab = page.context.new_page()
    for screen in "history", "":
        tab.goto(running.address + screen)
        tab.keyboard.press("u")
    expect(tab.locator(".hint")).to_contain_text("no answer to undo")
    run("learn", "--as", "ham", "The choir meets on Thursday")
    run("refit")
    until(lambda: "trained on 297" in tab.goto(f"{running.address}overview").text())
    click(page, "Undo")
    expect(note(page)).to_contain_text("has been replaced since then")
    expect(page.locator("main")).to_contain_text("trained on 297")


def test_the_cursor_stays_and_a_key_never_answers_out_of_sight(running, page):
    shown = open_queue(page, running, TEXTS)
    for _ in range(8):
        page.keyboard.press("ArrowDown")
    press(page, "s")
    assert current_text(page) == shown[9]
    press(page, "u")
    press(page, "h")
    assert standing() == {(shown[8], "ham")}
    page.evaluate("scrollTo(0, 0)")
    page.keyboard.press("s")
    expect(page.locator(".hint")).to_contain_text("Press it again")
    expect(page.locator(".current")).to_be_in_viewport()
    press(page, "s")
    assert standing() == {(shown[8], "ham"), (shown[9], "spam")}


def test_keys_during_a_save_are_kept_or_answered(running, page):
    first, _ = open_queue(page, running, TEXTS[:2])
    at_once = "keys => keys.forEach(key => document.body.dispatchEvent(%s))"
    at_once %= "new KeyboardEvent('keydown', {key, bubbles: true})"
    page.evaluate(at_once, ["s", "u"])
    expect(note(page)).to_contain_text("You undid", timeout=60_000)
    assert standing() == set()
    page.evaluate(at_once, ["s", "h"])
    expect(page.locator(".hint")).to_contain_text("when you pressed h", timeout=60_000)
    assert standing() == {(first, "spam")}


def test_two_people_have_names_and_hear_of_each_others_answer(running, page, new_page):
    (text,) = open_queue(page, running, TEXTS[:1])
    page.get_by_label("Your name").fill("Kim")
    click(page, "Save")
    expect(page.locator("header")).to_contain_text("Kim")
    other = new_page()
    other.goto(running.link)
    press(page, "h")
    press(other, "s")
    expect(note(other)).to_contain_text("was not saved: Kim has just said ham.")
    assert standing() == {(text, "ham")}
    click(other, "Mark as spam anyway")
    unnamed, named = (lesson["by"] for lesson in run_json_lines("lessons"))
    assert named == "Kim"
    expect(other.locator("header")).to_contain_text(unnamed)
    page.reload()
    expect(page.get_by_role("alert")).to_have_text(
        f"Your answer on message 1 was changed to spam by {unnamed}."
    )
    third = new_page()
    third.goto(running.link)
    expect(third.locator("header")).not_to_contain_text(unnamed)


def test_it_is_ham_says_what_still_blocks_it_and_lifts_that(running, page):
    text = f"{CHAT} see old.example"
    running.http("/v1/learn?as=spam&user=ann", {"texts": [text]})
    running.http("/v1/predict?user=ann", {"texts": [text]})
    page.goto(f"{running.address}message?id=1")
    click(page, "It is ham")
    expect(note(page)).to_contain_text("is still spam, because block.links has old.example.")
    click(page, "Remove that rule")
    expect(note(page)).to_contain_text("is still spam for ann, because they taught it so.")
    click(page, "Undo their 1 lesson")
    expect(note(page)).to_contain_text("Message 1 is now ham.")
    expect(page.locator(".tiles .label")).to_have_text(["spam", "ham"])


def test_block_after_allow_says_so_and_rules_can_be_removed(running, page):
    proof = "Authentication-Results: mx.example.org; dkim=pass header.d=shop.example\n"
    running.http("/v1/predict", proof.encode() + mail(SCAM, sender="news@shop.example"))
    page.goto(f"{running.address}message?id=1")
    click(page, "Allow, when proven, the sender news@shop.example")
    expect(note(page)).to_contain_text("Message 1 is now ham.")
    click(page, "Block the sender news@shop.example")
    expect(note(page)).to_contain_text("still ham, because allow.senders has news@shop.example")
    follow(page.get_by_role("link", name="Rules"))
    expect(page.locator("h2")).to_have_text(["allow.senders", "block.senders", "block.links"])
    click(page, "Remove news@shop.example from allow.senders")
    page.goto(f"{running.address}message?id=1")
    expect(page.locator(".tiles")).to_contain_text("BLOCK_SENDER")
    assert Path("rules.toml").read_text().startswith(RULES)


def test_allowing_a_sender_who_is_not_proven_says_why_it_does_nothing(running, page):
    running.http("/v1/predict", mail(SCAM, sender="news@shop.example"))
    page.goto(f"{running.address}message?id=1")
    click(page, "Allow, when proven, the sender news@shop.example")
    expect(note(page)).to_contain_text("is still spam: allow.senders has")


def test_an_answer_is_one_thing_however_many_copies_it_has(running, page):
    open_queue(page, running, [CHAT] * 601 + [SCAM])
    for box in page.locator(".queue input").all():
        box.check()
    press(page, "s")
    page.goto(f"{running.address}lessons")
    expect(page.locator(".list > li")).to_have_count(1)
    follow(page.get_by_role("link", name="and 601 other messages"))
    row = page.locator(".list > li").filter(has_text="and 600 exactly like it")
    with page.expect_navigation():
        row.get_by_role("button", name="Undo this").click()
    assert (standing(), running.labels(CHAT)) == ({(SCAM, "spam")}, ["ham"])

    for name in "ann", "bob":
        running.http(f"/v1/learn?as=spam&by={name}", {"texts": [CHAT]})
    page.goto(f"{running.address}lessons")
    click(page, "Undo this")
    expect(note(page)).to_contain_text("still taught by 1 other lesson")
    click(page, "Undo the rest too")
    assert running.labels(CHAT) == ["ham"]


def test_undo_all_and_erase_reach_only_what_they_counted(running, page):
    running.http("/v1/learn?as=ham&by=bob", {"texts": TEXTS[:2]})
    page.goto(f"{running.address}lessons?by=bob")
    running.http("/v1/learn?as=ham&by=bob", {"texts": [CHAT]})
    click(page, "Undo all 2 lessons by bob")
    assert standing() == {(CHAT, "ham")}

    post(running, *TEXTS[2:4], author="Kim")
    post(running, SCAM, author="lee")
    page.goto(f"{running.address}message?id=1")
    follow(page.get_by_role("link", name="Erase this person's messages"))
    post(running, TEXTS[4], author="kim")
    click(page, "Erase 2 messages")
    expect(note(page)).to_contain_text("Nothing was changed")
    click(page, "Erase 3 messages")
    assert [row["author"] for row in run_json_lines("history")] == ["lee"]
