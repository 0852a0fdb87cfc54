"""Whatever the keys, the clicks and the tabs, the lessons are those that the moderator gave."""

import contextlib
import sqlite3
from random import Random

import pytest
from playwright.sync_api import expect

from tests.page.browsing import (
    TEXTS,
    card_texts,
    click,
    click_in_place,
    current_text,
    follow,
    note,
    open_cards,
    open_queue,
    post,
    press,
    standing,
    until_saved,
)
from tests.support import run_json_lines, until

LABELS = {"s": "spam", "h": "ham"}


def card_of(page, text):
    return page.locator(".queue > li").filter(has=page.get_by_text(text, exact=True))


@contextlib.contextmanager
def saves_held_back(page):
    """Inside, the server gets nothing from the script."""
    page.evaluate("""() => {
        const real = fetch, gate = new Promise((open) => (window.openTheGate = open));
        window.fetch = (...request) => gate.then(() => real(...request));
    }""")
    yield
    page.evaluate("openTheGate()")


def test_ticks_and_the_cursor_outlast_back_whatever_has_come_meanwhile(running, page):
    shown = open_queue(page, running, TEXTS[:5])
    for text in shown[1:4]:
        card_of(page, text).locator("input").check()
    expect(page.locator(".together")).to_contain_text("3 ticked messages")
    assert page.locator(".tick").first.bounding_box()["height"] >= 44
    follow(card_of(page, shown[4]).locator("a"))
    post(running, *TEXTS[5:])
    page.go_back()
    until_saved(page)
    assert current_text(page) == shown[4]
    press(page, "s")
    assert standing() == {(text, "spam") for text in shown[1:4]}


def test_a_ticked_message_that_was_answered_meanwhile_keeps_that_answer(running, page):
    first, second = open_queue(page, running, TEXTS[:2])
    press(page, "x", "ArrowDown", "x")
    follow(card_of(page, first).locator("a"))
    click(page, "It is ham")
    follow(page.get_by_role("link", name="Queue"))
    press(page, "s")
    assert standing() == {(first, "ham"), (second, "spam")}


def test_quick_keys_all_count_in_their_order(running, page):
    shown = open_queue(page, running, TEXTS)
    with saves_held_back(page):
        for key in "shuskhhsuuh":
            page.keyboard.press(key)
        assert standing() == set()
    until_saved(page)
    labels = "spam", "spam", None, "ham", "ham"
    assert standing() == {
        (text, label) for text, label in zip(shown, labels, strict=False) if label
    }
    assert current_text(page) == shown[5]


def test_answers_that_a_page_load_cuts_off_are_sent_once(running, page):
    shown = open_queue(page, running, TEXTS[:4])
    page.route("**/answer", lambda route: (route.fetch(), route.abort()))
    for key in "shs":
        page.keyboard.press(key)
    until(lambda: page.title() and standing())
    page.unroute_all(behavior="ignoreErrors")
    page.reload()
    press(page, "u")
    assert standing() == {(shown[0], "spam"), (shown[1], "ham")}
    press(page, "u", "u")
    assert (standing(), len(run_json_lines("lessons"))) == (set(), 3)


@pytest.mark.parametrize("button", ["of a card", "of the ticked", "to undo"])
def test_a_double_click_is_one_click(running, page, button):
    shown = open_queue(page, running, TEXTS)
    if button == "of the ticked":
        press(page, "x")
    elif button == "to undo":
        press(page, "s", "s")
    within = {"of a card": ".queue", "of the ticked": ".together", "to undo": ".note"}[button]
    box = page.locator(f"{within} button").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    for count in 1, 2:
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        until_saved(page)
    assert standing() == {(shown[0], "spam")}
    expect(page.locator(".queue input:checked")).to_have_count(0)


def test_an_undo_says_which_label_now_holds(running, page):
    (text,) = open_queue(page, running, TEXTS[:1])
    tab = page.context.new_page()
    tab.goto(running.address)
    press(page, "s")
    press(tab, "h")
    expect(card_of(tab, text)).to_contain_text("has just said spam")
    click_in_place(tab, "Ham")
    press(tab, "u")
    expect(note(tab)).to_contain_text("The label spam now holds")
    press(tab, "h")
    press(page, "u")
    expect(note(page)).to_contain_text("The label ham now holds")
    assert standing() == {(text, "ham")}


def test_each_tab_undoes_its_own_answer_even_after_a_failure(running, page):
    first, second, third = open_queue(page, running, TEXTS[:3])
    press(page, "s", "s")
    tab = page.context.new_page()
    tab.goto(running.link)  # which must not sign the first tab out
    press(tab, "h")
    with contextlib.closing(sqlite3.connect("site.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        click_in_place(page, "Undo")
    expect(note(page)).to_contain_text("Nothing was changed")
    expect(card_of(page, second)).to_contain_text("Marked as spam")
    click_in_place(page, "Undo")
    assert (standing(), current_text(page)) == ({(first, "spam"), (third, "ham")}, second)
    press(page, "u")
    assert standing() == {(third, "ham")}
    page.get_by_label("Close this note").click()
    expect(note(page)).to_be_hidden()


def test_a_key_never_answers_out_of_sight(running, page):
    shown = open_queue(page, running, TEXTS)
    press(page, *["ArrowDown"] * 8)
    page.evaluate("scrollTo(0, 0)")
    press(page, "s")
    expect(page.locator(".hint")).to_contain_text("Press it again")
    expect(page.locator(".current")).to_be_in_viewport()
    press(page, "s")
    assert standing() == {(shown[8], "spam")}


def test_more_cards_come_as_these_are_answered(running, page):
    assert len(open_queue(page, running, TEXTS[:25])) == 18
    for _ in range(25):
        press(page, "k")
    expect(page.locator(".answered")).to_have_count(25)
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()


def test_with_the_server_gone_a_card_says_that_it_was_not_saved(running, page):
    (text,) = open_queue(page, running, TEXTS[:1])
    running.process.kill()
    press(page, "s")
    expect(open_cards(page)).to_contain_text("may not have been saved")
    assert card_texts(page) == [text]


def test_the_forms_work_without_the_script(running, new_page):
    page = new_page(java_script_enabled=False)
    page.goto(running.link)
    first, second, third = open_queue(page, running, TEXTS[:3])
    click(page, "Spam")
    assert standing() == {(first, "spam")}
    click(page, "Undo")
    for text in second, third:
        card_of(page, text).locator("input").check()
    click(page, "Ham")
    assert standing() == {(second, "ham"), (third, "ham")}


class Walker:
    """One tab, and what its user has seen and meant. It never asks the page what was saved."""

    def __init__(self, page, dice):
        self.page, self.dice = page, dice
        self.ticked, self.answers = set(), []

    def answer(self, texts, label):
        self.answers.append({(text, label) for text in texts})
        self.ticked -= set(texts)

    def is_free(self, text, other):
        """Two tabs on one card are disputed, which has a test of its own."""
        return text not in other.ticked and all(text != t for a in other.answers for t, _ in a)

    def step(self, other):
        page, dice = self.page, self.dice
        free = [text for text in card_texts(page) if self.is_free(text, other)]
        current = page.locator(".current:not(.answered) > a").all_inner_texts()
        key = dice.choice("sshhk")
        match dice.choice(["key", "key", "key", "move", "tick", "click", "undo", "back", "reload"]):
            case "key" if self.ticked:
                page.keyboard.press(key)
                self.answer(list(self.ticked), LABELS.get(key))
            case "key" if current and current[0] in free:
                page.locator(".current").evaluate("card => card.scrollIntoView({block: 'center'})")
                page.keyboard.press(key)
                self.answer(current, LABELS.get(key))
            case "move":
                page.keyboard.press(dice.choice(["ArrowDown", "ArrowUp"]))
            case "tick" if free:
                card_of(page, text := dice.choice(free)).locator("input").click()
                self.ticked ^= {text}
            case "click" if free:
                label = dice.choice(["spam", "ham"])
                button = card_of(page, text := dice.choice(free)).locator(f"button.{label}")
                button.click(click_count=dice.choice([1, 2]))
                self.answer([text], label)
            case "undo" if self.answers:
                page.keyboard.press("u")
                self.answers.pop()
                until_saved(page)
            case "back" if free:
                follow(card_of(page, dice.choice(free)).locator("> a"))
                page.go_back()
                until_saved(page)
            case "reload":
                page.reload()
                until_saved(page)


def test_a_random_walk_teaches_exactly_what_the_moderator_meant(running, page):
    dice, waiting = Random(1), list(TEXTS[20:])
    open_queue(page, running, TEXTS[:20])
    second = page.context.new_page()
    second.goto(running.address)
    walkers = [Walker(page, dice), Walker(second, dice)]
    for _ in range(70):
        if dice.random() < 0.2:
            until_saved(walkers[0].page)
            walkers.reverse()
        if waiting and dice.random() < 0.3:
            post(running, waiting.pop())
        walkers[0].step(other=walkers[1])
    until_saved(walkers[0].page)
    meant = set().union(*(answer for walker in walkers for answer in walker.answers))
    meant = {(text, label) for text, label in meant if label}  # a skip has none
    assert len(meant) >= 8
    assert standing() == meant
