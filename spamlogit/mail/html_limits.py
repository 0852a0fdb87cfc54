"""Keeps a page from what takes the HTML parser quadratic time: many tags, or many attributes."""

import re

from spamlogit.base.limits import READ_CHARS
from spamlogit.mail.limits import HTML_TAGS, before_nth

ATTRIBUTE_NAMES = 500  # distinct ones in a page; HTML itself defines about 150
SHORT_PAGE = 30_000  # too few characters to be slow, whatever they are
ALWAYS_KEPT = {"href", "src", "style", "class", "id", "hidden", "color", "bgcolor", "action"}

_SPACE = r"\t\n\f\r "
_TAG_START = re.compile(r"</?[a-zA-Z]")
_TAG_NAME = re.compile(rf"[^{_SPACE}/>]*")
_VALUE = rf"""[{_SPACE}]*+=[{_SPACE}]*+(?:"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+)"""
_ATTRIBUTE = re.compile(rf"[{_SPACE}/]*+([^>][^{_SPACE}/>=]*+)(?:{_VALUE})?")


def within_limits(page: str, most_tags: int = HTML_TAGS) -> str:
    """The first part of the page. Each character keeps its place."""
    page = before_nth(page[:READ_CHARS], "<", most_tags)
    return page if len(page) <= SHORT_PAGE else _with_few_attribute_names(page)


def _with_few_attribute_names(page: str) -> str:
    """Renames the surplus to `xxx`. The parser drops a repeated attribute at no cost.

    Each `<` is tried as a tag's start, since only the parser knows which stand in comments.
    """
    names = set(ALWAYS_KEPT)
    surplus: list[tuple[int, int]] = []
    chars_left = 3 * len(page)  # tags that open inside tags would be read again and again
    for start in _TAG_START.finditer(page):
        end = _TAG_NAME.match(page, start.end()).end()  # type: ignore[union-attr]
        while attribute := _ATTRIBUTE.match(page, end):
            end = attribute.end()
            if len(names) < ATTRIBUTE_NAMES:
                names.add(attribute[1].lower())
            elif attribute[1].lower() not in names:
                surplus.append(attribute.span(1))
        chars_left -= end - start.start()
        if chars_left < 0:
            page = page[: start.start()]
            break
    if not surplus:
        return page
    chars = list(page)
    for first, end in surplus:
        chars[first:end] = "x" * (end - first)
    return "".join(chars[: len(page)])
