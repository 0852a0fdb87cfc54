"""Keeps a mail's pages from whatever would take more than linear time to parse or to style."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from spamlogit.base.limits import READ_CHARS, before_nth
from spamlogit.mail.allowance import Allowance

ATTRIBUTE_NAMES = 500  # distinct ones in a page; HTML itself defines about 150
ALWAYS_KEPT = {"href", "src", "style", "class", "id", "hidden", "color", "bgcolor", "action"}

_SPACE = r"\t\n\f\r "
_TAG_START = re.compile(r"</?[a-zA-Z]")
_TAG_NAME = re.compile(rf"[^{_SPACE}/>]*")
_VALUE = rf"""[{_SPACE}]*+=[{_SPACE}]*+(?:"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+)"""
_ATTRIBUTE = re.compile(rf"[{_SPACE}/]*+([^>][^{_SPACE}/>=]*+)(?:{_VALUE})?")
_FORMATTING_TAG = re.compile(
    r"(?i)<(/?)([abisu]|big|code|em|font|nobr|small|strike|strong|tt)(?=[\s/>])"
)
RENAMED = "plain-"
MOST_REOPENINGS = 1_000_000
# A formatting tag of this size is paid for by MOST_REOPENINGS. A further attribute costs the
# parser about as much memory as that many characters.
USUAL_TAG_CHARS, USUAL_ATTRIBUTES, CHARS_OF_AN_ATTRIBUTE = 200, 5, 50
_PLAIN_ATTRIBUTE = rf"""[{_SPACE}]++[a-zA-Z-]++(?:=(?:"[^">]*+"|[^{_SPACE}>"']++))?+"""
_MAYBE_LARGE_TAG = re.compile(
    rf"{_FORMATTING_TAG.pattern}(?!(?=[^>]{{0,{USUAL_TAG_CHARS}}}+>)"
    rf"(?:{_PLAIN_ATTRIBUTE}){{0,{USUAL_ATTRIBUTES}}}+[{_SPACE}]*+>)"
)


def within_limits(page: str, allowance: Allowance) -> str:
    """The first part of the page. Each character keeps its place."""
    tags, page = page.count("<"), before_nth(page[:READ_CHARS], "<", allowance.tags)
    allowance.tags = max(allowance.tags - tags, 0)
    if len(page) > allowance.unchecked_chars:
        return _with_few_attribute_names(page, allowance)
    allowance.unchecked_chars -= len(page)
    return page


def with_few_reopenings(page: str, allowance: Allowance) -> str:
    """Gives the formatting tags names that mean nothing to the parser, if they may cost too much.

    A parser copies each that was left open into every later paragraph, with its attributes. That
    can take gigabytes.
    """
    if (tags := page.count("<")) == 0:
        return page
    is_small = tags * tags <= MOST_REOPENINGS  # even if every tag were a formatting one
    if is_small or len(_FORMATTING_TAG.findall(page)) * tags <= MOST_REOPENINGS:
        copied = tags * _surplus_chars(page, most=allowance.reopened_chars // tags)
        if copied <= allowance.reopened_chars:
            allowance.reopened_chars -= copied
            return page
    return _FORMATTING_TAG.sub(rf"<\1{RENAMED}\2", page)


def _surplus_chars(page: str, *, most: int) -> int:
    """By how much the formatting tags are larger than usual. It stops counting past `most`."""
    largest_link = others = 0  # a new link ends the one before, so only one is ever open
    for tag in _MAYBE_LARGE_TAG.finditer(page):
        end, attributes = tag.end(), 0
        while attribute := _ATTRIBUTE.match(page, end):
            end, attributes = attribute.end(), attributes + 1
        surplus = max(end - tag.end() - USUAL_TAG_CHARS, 0)
        surplus += CHARS_OF_AN_ATTRIBUTE * max(attributes - USUAL_ATTRIBUTES, 0)
        if tag[2] in "aA":
            largest_link = max(largest_link, surplus)
        else:
            others += surplus
        if largest_link + others > most:
            break
    return largest_link + others


def parsed(page: str) -> LexborHTMLParser:
    # With events, each option of a list sends the parser through all those before it.
    return LexborHTMLParser(page, options=LexborDocumentOptions.WO_EVENTS)


def _with_few_attribute_names(page: str, allowance: Allowance) -> str:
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
            allowance.attributes -= 1
            if allowance.attributes < 0:
                break
            if len(names) < ATTRIBUTE_NAMES:
                names.add(attribute[1].lower())
            elif attribute[1].lower() not in names:
                surplus.append(attribute.span(1))
        chars_left -= end - start.start()
        if chars_left < 0 or allowance.attributes < 0:
            page = page[: start.start()]
            break
    if not surplus:
        return page
    chars = list(page)
    for first, end in surplus:
        chars[first:end] = "x" * (end - first)
    return "".join(chars[: len(page)])
