"""What a moderator does in the browser, and what came of it."""

import re

from tests.support import EVERYDAY, read_rows, run_json_lines

TEXTS = [text for _, text in read_rows(EVERYDAY)[::8]]

RULES = """# Ours.
[trust]
authserv_id = "mx.example.org"
[flood]
copies = 2
[block]
links = ["old.example"]  # since May
"""


def link_of(server):
    (link,) = re.findall(r"review page is at (\S+)", server.log)
    return link


def post(server, *texts, **more):
    server.http("/v1/predict", {"messages": [{"text": text, **more} for text in texts]})


def until_saved(page):
    page.wait_for_selector(".queue[aria-busy=false]", state="attached")


def press(page, *keys):
    """In the queue, with no pause between them."""
    for key in keys:
        page.keyboard.press(key)
    until_saved(page)


def press_enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def click_in_place(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()
    until_saved(page)


def open_cards(page):
    return page.locator(".queue > li:not(.answered)")


def card_texts(page):
    return open_cards(page).locator("> a").all_inner_texts()


def current_text(page):
    return page.locator(".current > a").inner_text()


def open_queue(page, server, texts):
    post(server, *texts)
    page.goto(server.address)
    return card_texts(page)


def follow(link):
    """A bare click returns before the next page has run its script, which would lose a key."""
    with link.page.expect_navigation():
        link.click()


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def note(page):
    return page.locator(".note")


def standing():
    rows = run_json_lines("lessons", "--limit", 1_000)
    return {(row["text"], row["label"]) for row in rows if not row["undone"]}
