"""An action is about what it named, and its note says what is true afterwards."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.page.browsing import (
    RULES,
    TEXTS,
    click,
    click_in_place,
    follow,
    note,
    open_queue,
    post,
    press,
    standing,
)
from tests.support import CHAT, SAMPLE, SCAM, mail, run, run_json_lines, until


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


def test_after_a_rollback_the_refit_is_no_longer_offered_to_undo(running, page):
    run("train", SAMPLE)
    run("learn", "--as", "ham", SCAM)
    page.goto(f"{running.address}overview")
    click(page, "Refit now")
    expect(page.locator("main")).to_contain_text("A new model is in use")
    click(page, "Roll back the last refit")
    for _ in "with its note", "without":
        expect(page.locator("main")).not_to_contain_text("A new model is in use")
        expect(page.get_by_role("button", name="Undo")).to_have_count(0)
        page.reload()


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
    click_in_place(other, "Mark as spam anyway")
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
    expect(note(page)).to_contain_text("The label spam now holds, from another lesson by ann.")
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
    expect(page.locator(".list a")).to_have_text(TEXTS[3:1:-1])
    click(page, "Erase 2 messages")
    expect(note(page)).to_contain_text("Nothing was changed")
    click(page, "Erase 3 messages")
    assert [row["author"] for row in run_json_lines("history")] == ["lee"]


def test_erasing_is_in_the_menu_finds_a_typed_name_and_shows_what_would_go(running, page):
    post(running, CHAT, name="Dora Marsh", email="dora@example.org")
    post(running, SCAM, name="Dora")
    running.http("/v1/learn?as=spam", {"ids": [1]})
    follow(page.locator("nav").get_by_role("link", name="Erase"))
    page.get_by_label("Their name").fill("dora marsh")
    click(page, "Show what would go")
    expect(page.locator(".list .text")).to_have_text([CHAT, CHAT])  # the message, and its lesson
    assert len(run_json_lines("history")) == 2
    click(page, "Erase 1 message")
    assert ([row["text"] for row in run_json_lines("history")], standing()) == ([SCAM], set())


@pytest.mark.parametrize(
    "mistake", ['linkz = ["a.example"]', "phrases = [oops]", 'senders = ["a b"]']
)
def test_a_mistake_in_the_rules_is_shown_with_its_line_and_the_rest_works(running, page, mistake):
    post(running, f"{CHAT} see old.example")
    Path("rules.toml").write_text(f"{RULES}{mistake}\n")
    until(lambda: running.http("/health")["status"] == "degraded")
    page.goto(f"{running.address}message?id=1")
    click(page, "It is ham")
    expect(note(page)).to_contain_text("is still spam, because block.links has old.example.")
    for screen in "message?id=1", "", "overview", "rules":
        assert page.goto(running.address + screen).status == 200
    expect(page.get_by_role("alert")).to_contain_text(f"Line 8: {mistake}")
    expect(page.locator(".list")).to_have_text("old.example")
