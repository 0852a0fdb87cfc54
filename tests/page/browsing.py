"""What a moderator does in the browser, and what came of it."""

import re

from tests.support import run_json_lines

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


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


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
    return {(row["text"], row["label"]) for row in run_json_lines("lessons") if not row["undone"]}
