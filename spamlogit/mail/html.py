"""The text, links and pictures of an HTML page: those that seem shown, and all of them."""

import html
import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spamlogit.mail import extras
from spamlogit.mail.allowance import Allowance
from spamlogit.mail.appearance import (
    ATTRIBUTES_THAT_MATTER,
    TAGS_THAT_MATTER,
    UNSURE_APPEARANCE,
    Appearance,
    Attributes,
    appearance_of,
    display_of,
    what_matters,
)
from spamlogit.mail.direction import BLOCK_END, ELEMENT_END, ELEMENT_STARTS, in_shown_order
from spamlogit.mail.html_limits import (
    RENAMED,
    parsed,
    with_few_reopenings,
    within_limits,
)
from spamlogit.mail.sections import View
from spamlogit.mail.styles import Cascade, Style

# A space goes only where the page breaks the line, so `vi<b>ag</b>ra` stays one word.
BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd"),
    *("details", "dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer"),
    *("form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "legend", "li", "listing"),
    *("main", "marquee", "menu", "nav", "ol", "option", "p", "pre", "section", "summary", "table"),
    *("td", "textarea", "th", "tr", "ul", "xmp"),
}
NEVER_SHOWN = {"head", "title", "script", "style", "template", "noembed", "noframes", "datalist"}
CODE = {"script", "style"}  # yet a style can have even these displayed
ADDRESSES = {
    **dict.fromkeys(("a", "plain-a", "area", "base"), "href"),
    "form": "action",
    "iframe": "src",
    "img": "src",
}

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


class _Look(NamedTuple):
    """An appearance with all that follows from it, since a page has few and asks often."""

    appearance: Appearance
    shows_text: bool
    shows_links: bool
    of_children: "dict[object, tuple[_Look, str | None]]"  # with its `display`, by what decides it

    @classmethod
    def of(cls, appearance: Appearance) -> "_Look":
        shows_links = appearance.is_visible and not appearance.is_removed
        return cls(appearance, appearance.shows_text, shows_links, {})

    def of_child(
        self, tag: str, attributes: Attributes, style: Style
    ) -> "tuple[_Look, str | None]":
        name = tag.removeprefix(RENAMED)
        own = _Look.of(appearance_of(name, attributes, style, self.appearance))
        # A renamed element may not end where a client ends it, so it cannot hide anything.
        is_trusted = name == tag or not self.shows_text or own.shows_text
        return own if is_trusted else _Look.of(UNSURE_APPEARANCE), display_of(style)


def _read_tree(
    tree: LexborHTMLParser,
    allowance: Allowance,
    shown: View,
    everything: View,
    overriding: dict[int, str],
) -> list[str]:
    """Returns the pages inside this one. It is one loop, since it is the hottest in the reader."""
    cascade, inner_pages = Cascade(tree, allowance), list[str]()
    generated, telling_attributes = extras.generated_by(tree)
    show, keep = shown.texts.append, everything.texts.append
    # Not recursion, for which a page may be too deep. For each open element: the node after it,
    # its parent's look, and what its end adds to each view.
    path: list[tuple[LexborNode | None, _Look, str, str]] = []
    node, look = tree.root, _Look.of(Appearance())
    unsure, removed = _Look.of(UNSURE_APPEARANCE), _Look.of(Appearance(is_removed=True))
    while node is not None or path:
        if node is None:
            node, look, shown_gap, gap = path.pop()
            if gap or shown_gap:
                show(shown_gap)
                keep(gap)
            continue
        tag, following = node.tag or "-", node.next if path else None
        if tag == "-text":
            keep(text := node.text_content or "")
            # A space parts two words in any colour.
            if look.shows_text or (text.isspace() and not look.appearance.is_removed):
                show(text)
        elif tag[0] != "-":
            attributes, own, display = node.attributes, look, None
            rules = cascade.matched.get(node.mem_id) if cascade.matched else None
            if not cascade.is_complete:
                own, display = look if look.appearance.is_removed else unsure, "unsure"
            elif (
                rules
                or tag in TAGS_THAT_MATTER
                or not ATTRIBUTES_THAT_MATTER.isdisjoint(attributes)
            ):
                key = tag, rules and tuple(rules), what_matters(attributes)
                if (known := look.of_children.get(key)) is None:
                    style = cascade.style_of(rules or (), attributes.get("style"))
                    known = look.of_children[key] = look.of_child(tag, attributes, style)
                own, display = known
            gap = shown_gap = BLOCK_END if tag in BLOCKS else ""
            if tag in NEVER_SHOWN:
                own, gap = removed, BLOCK_END
                if tag == "template":
                    inner_pages.append((node.html or "").replace("<template", "<div", 1))
                is_unstyled_title = tag == "title" and not cascade.has_sheets
                if (tag in CODE or is_unstyled_title) and display in (None, "none"):
                    node = following
                    continue
            elif display not in (None, "none", "unsure") and tag != "br":
                gap = "" if display in ("inline", "contents") else BLOCK_END
            if gap or shown_gap:
                show(shown_gap := "" if own.appearance.is_removed else shown_gap)
                keep(gap)
            if attributes:
                if name := ADDRESSES.get(tag):
                    for view in (shown, everything) if own.shows_links else (everything,):
                        (view.pictures if tag == "img" else view.links).append(
                            attributes.get(name) or ""
                        )
                if not telling_attributes.isdisjoint(attributes):
                    keep(extras.in_attributes(attributes, telling_attributes, inner_pages))
            if (child := node.first_child) is not None:
                if overriding and (mark := overriding.get(node.mem_id)):
                    show(mark)
                    shown_gap = ELEMENT_END + shown_gap
                path.append((following, look, shown_gap, gap))
                following, look = child, own
        node = following
    keep(generated)
    return inner_pages
