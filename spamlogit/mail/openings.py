"""What the start of an element means for the text inside it, and around it."""

from functools import lru_cache
from typing import NamedTuple

from spamlogit.mail.appearance import (
    TAGS_THAT_MATTER,
    UNSURE_APPEARANCE,
    Appearance,
    Attributes,
    appearance_of,
    display_of,
    what_matters,
)
from spamlogit.mail.direction import BLOCK_END
from spamlogit.mail.html_limits import RENAMED
from spamlogit.mail.styles import Cascade, Style, inline_style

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

REMEMBERED_CHARS = 500
Rules = tuple[int, ...]  # the numbers of those in the page's style sheets that match an element


class Look(NamedTuple):
    """An appearance with all that follows from it, since a page has few and asks often."""

    shows_text: bool
    shows_links: bool
    is_removed: bool
    appearance: Appearance


@lru_cache(maxsize=1024)  # a walk knows a look again only if it is the same object
def look_for(appearance: Appearance) -> Look:
    shows_links = appearance.is_visible and not appearance.is_removed
    return Look(appearance.shows_text, shows_links, appearance.is_removed, appearance)


USUAL, UNSURE = look_for(Appearance()), look_for(UNSURE_APPEARANCE)
REMOVED = look_for(Appearance(is_removed=True))


class Opening(NamedTuple):
    """The kernel reads these fields, and a look's first three, by their places."""

    look: Look
    shown_gap: str  # before the element and after it, in what is shown
    gap: str  # likewise, in everything
    is_skipped: bool
    address: str  # the attribute that has one, if any
    is_picture: bool


def opening_of(
    cascade: Cascade, parent: Look, tag: str, attributes: Attributes, rules: Rules
) -> Opening:
    if not cascade.is_complete:
        own = parent if parent.is_removed else UNSURE
        return _opening(tag, own, "unsure", has_sheets=cascade.has_sheets)
    if rules:
        own, display = _look_of(
            parent, tag, attributes, cascade.style_of(rules, attributes.get("style"))
        )
        return _opening(tag, own, display, has_sheets=cascade.has_sheets)
    cascade.pay_for(attributes.get("style"))
    that_matter = what_matters(attributes)
    is_small = len(tag) + sum(len(value) for _, value in that_matter) <= REMEMBERED_CHARS
    find = _without_rules if is_small else _without_rules.__wrapped__
    return find(parent, tag, that_matter, cascade.has_sheets)


@lru_cache(maxsize=4096)  # pages have much in common
def _without_rules(
    parent: Look, tag: str, that_matter: tuple[tuple[str, str], ...], has_sheets: bool
) -> Opening:
    if not (that_matter or tag in TAGS_THAT_MATTER):
        return _opening(tag, parent, None, has_sheets=has_sheets)
    attributes: Attributes = dict(that_matter)
    own, display = _look_of(parent, tag, attributes, inline_style(attributes.get("style")))
    return _opening(tag, own, display, has_sheets=has_sheets)


def _look_of(
    parent: Look, tag: str, attributes: Attributes, style: Style
) -> tuple[Look, str | None]:
    """Also returns its `display`."""
    name = tag.removeprefix(RENAMED)
    own = look_for(appearance_of(name, attributes, style, parent.appearance))
    # A renamed element may not end where a client ends it, so it cannot hide anything.
    is_trusted = name == tag or not parent.shows_text or own.shows_text
    return own if is_trusted else UNSURE, display_of(style)


def _opening(tag: str, look: Look, display: str | None, *, has_sheets: bool) -> Opening:
    gap = shown_gap = BLOCK_END if tag in BLOCKS else ""
    is_skipped = False
    if tag in NEVER_SHOWN:
        look, gap = REMOVED, BLOCK_END
        is_unstyled_title = tag == "title" and not has_sheets
        is_skipped = (tag in CODE or is_unstyled_title) and display in (None, "none")
    elif display not in (None, "none", "unsure") and tag != "br":
        gap = "" if display in ("inline", "contents") else BLOCK_END
    shown_gap = "" if look.is_removed else shown_gap
    return Opening(look, shown_gap, gap, is_skipped, ADDRESSES.get(tag, ""), tag == "img")
