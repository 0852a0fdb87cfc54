"""The review page, in Chromium. CI installs it."""

from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.page.browsing import RULES, link_of
from tests.serve.running import serving, with_limits
from tests.support import program


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def new_page(browser):
    """Gives a page in a browser of its own, as another person has."""
    contexts = []

    def page(**options):
        contexts.append(browser.new_context(**{"timezone_id": "UTC"} | options))
        contexts[-1].set_default_timeout(60_000)
        return contexts[-1].new_page()

    yield page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def running(saved, journalled, page):
    """A server, to which the page has signed in by the printed link."""
    Path("rules.toml").write_text(RULES)
    options = "--allow-learn", "--per-user", "--rules", "rules.toml"
    with serving(*options, env=with_limits(LOCK_SECONDS=1)) as server:
        server.link = link_of(server)
        server.address, server.token = server.link.split("?token=")
        page.goto(server.link)
        yield server
