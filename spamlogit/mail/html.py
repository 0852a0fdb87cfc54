"""The text, links and pictures of an HTML page: those that seem shown, and all of them."""

import html
import re

from selectolax.lexbor import LexborHTMLParser

from spamlogit.mail import extras
from spamlogit.mail.allowance import Allowance
from spamlogit.mail.direction import ELEMENT_STARTS, in_shown_order
from spamlogit.mail.html_limits import (
    parsed,
    with_few_reopenings,
    within_limits,
)
from spamlogit.mail.sections import View
from spamlogit.mail.styles import Cascade
from spamlogit.mail.walk import Page, walk

_MARKUP = re.compile(r"<[a-zA-Z/!][^<>]*+>")
_CSS_OVERRIDE = re.compile(r"(?i)unicode-bidi\s*+:\s*+(?:bidi|isolate)-override")
_CSS_DIRECTION = re.compile(r"(?i)(?<![\w-])direction\s*+:\s*+(\w++)")


def read_html(page: str, allowance: Allowance, shown: View, everything: View) -> None:
    """Adds to both. Past the parser's limits it only takes out the tags, so no text hides there."""
    waiting, starts = [(page, shown)], [(view, len(view.texts)) for view in (shown, everything)]
    for page, shown in waiting:
        start = within_limits(page, allowance)
        rest, start = page[len(start) :], with_few_reopenings(start, allowance)
        inner_pages = []
        if start:
            tree = parsed(start)
            overriding = _overriding(tree) if _may_override(start) else {}
            inner_pages = _read_tree(tree, allowance, shown, everything, overriding)
        waiting += ((inner, View()) for inner in inner_pages if allowance.may_reread(inner))
        shown.texts.append(f" {_unescaped(_MARKUP.sub(' ', rest))}")
        everything.texts += shown.texts[-1], " ", _unescaped(extras.in_unparsed_markup(rest))
    for view, first in starts:
        view.texts[first:] = [in_shown_order("".join(view.texts[first:]), is_page=True)]


def _may_override(page: str) -> bool:
    lowered = page.lower()
    return "<bdo" in lowered or "-override" in lowered


def _overriding(tree: LexborHTMLParser) -> dict[int, str]:
    """Returns the mark of each element that overrides its text's direction, by `mem_id`."""
    marks = {}
    for node in tree.css('bdo, [style*="-override" i]'):
        style = node.attrs.get("style") or ""
        direction = [node.attrs.get("dir") or "", *_CSS_DIRECTION.findall(style)][-1].lower()
        if direction in ELEMENT_STARTS and (node.tag == "bdo" or _CSS_OVERRIDE.search(style)):
            marks[node.mem_id] = ELEMENT_STARTS[direction]
    return marks


def _unescaped(text: str) -> str:
    return html.unescape(re.sub(r"(&#\w{9})\w+", r"\1", text)) if "&" in text else text


def _read_tree(
    tree: LexborHTMLParser,
    allowance: Allowance,
    shown: View,
    everything: View,
    overriding: dict[int, str],
) -> list[str]:
    """Returns the pages inside this one."""
    generated, telling_attributes = extras.generated_by(tree)
    page = Page(tree, Cascade(tree, allowance), telling_attributes, overriding)
    walked = walk(page)
    shown.texts.append(walked.shown)
    everything.texts += walked.everything, generated
    for address, is_picture, is_shown in walked.addresses:
        for view in (shown, everything) if is_shown else (everything,):
            (view.pictures if is_picture else view.links).append(address)
    return walked.inner_pages
