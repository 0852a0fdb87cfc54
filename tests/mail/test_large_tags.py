"""The shortcut past usual formatting tags never changes what a page costs."""

from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from spamlogit.mail import html_limits

PIECES = [
    "<b",
    "<A",
    "<font",
    ">",
    " x",
    " x=y",
    ' x="a b"',
    " x x x",
    "=",
    '"',
    "'",
    "/",
    "y" * 99,
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map(lambda pieces: f"<b{''.join(pieces)}>"))
def test_skipping_the_usual_tags_gives_the_same_surplus(page):
    with mock.patch.object(html_limits, "_MAYBE_LARGE_TAG", html_limits._FORMATTING_TAG):
        of_every_tag = html_limits._surplus_chars(page, most=10**6)
    assert html_limits._surplus_chars(page, most=10**6) == of_every_tag
