"""The text, links and pictures that a mail client shows of an HTML page."""

import html
import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spamlogit.mail.appearance import UNSURE_APPEARANCE, Appearance, appearance_of, only_inherits
from spamlogit.mail.html_limits import within_limits
from spamlogit.mail.styles import Cascade

# A space goes only where the page breaks the line, so `vi<b>ag</b>ra` stays one word.
BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd"),
    *("details", "dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer"),
    *("form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "legend", "li", "listing"),
    *("main", "marquee", "menu", "nav", "ol", "option", "p", "pre", "section", "summary", "table"),
    *("td", "textarea", "th", "tr", "ul", "xmp"),
}
NEVER_SHOWN = {"head", "title", "script", "style", "template", "noembed", "noframes", "datalist"}
LINKS = {"a": "href", "area": "href", "form": "action", "iframe": "src", "base": "href"}

# A parser reopens each of these that was left open in every later paragraph, which can take
# gigabytes. Where there may be that many, they get a name that means nothing to it.
_FORMATTING_TAG = re.compile(
    r"(?i)<(/?)([abisu]|big|code|em|font|nobr|small|strike|strong|tt)(?=[\s/>])"
)
_RENAMED = "plain-"
MOST_REOPENINGS = 1_000_000
_MARKUP = re.compile(r"<[a-zA-Z/!][^<>]*+>")


class Shown(NamedTuple):
    text: str
    links: list[str]
    pictures: list[str]


def read_html(page: str, *, most_tags: int) -> Shown:
    """Past the parser's limits, it only takes out the tags, so that no text hides there."""
    parsed = within_limits(page, most_tags)
    rest = html.unescape(re.sub(r"(&#\w{9})\w+", r"\1", _MARKUP.sub(" ", page[len(parsed) :])))
    tags = parsed.count("<")
    if tags**2 > MOST_REOPENINGS and len(_FORMATTING_TAG.findall(parsed)) * tags > MOST_REOPENINGS:
        parsed = _FORMATTING_TAG.sub(rf"<\1{_RENAMED}\2", parsed)
    text, links, pictures = _read_tree(LexborHTMLParser(parsed))
    return Shown(f"{text} {rest}", links, pictures)


def _read_tree(tree: LexborHTMLParser) -> Shown:
    nodes = _in_order(tree.root) if tree.root else []
    cascade = Cascade(tree, elements=len(nodes), depth=max((d for d, _, _ in nodes), default=0))
    texts: list[str] = []
    links: list[str] = []
    pictures: list[str] = []
    # For each open element: its appearance, whether that shows text, and whether it is a block.
    path = [(Appearance(), True, False)]
    for depth, tag, node in nodes:
        while len(path) > depth + 1:
            if path.pop()[2]:
                texts.append(" ")
        appearance, shows_text, _ = path[-1]
        if tag == "-text":
            text = node.text_content or ""
            # A space parts two words in any colour.
            if shows_text or (text.isspace() and not appearance.is_removed):
                texts.append(text)
            continue
        attributes, name = node.attributes, tag.removeprefix(_RENAMED)
        style = cascade.style_of(node, attributes.get("style")) if cascade.is_complete else None
        if style or (style is not None and not only_inherits(name, attributes)):
            own = appearance_of(name, attributes, style, appearance)
            # A renamed element may not end where a client ends it, so it cannot hide anything.
            is_trusted = name == tag or not shows_text or own.shows_text
            appearance = own if is_trusted else UNSURE_APPEARANCE
            shows_text = appearance.shows_text
        is_block = tag in BLOCKS and not appearance.is_removed
        path.append((appearance, shows_text, is_block))
        if is_block:
            texts.append(" ")
        if appearance.is_visible and not appearance.is_removed:
            if name in LINKS:
                links.append(attributes.get(LINKS[name]) or "")
            elif name == "img":
                pictures.append(attributes.get("src") or "")
    return Shown("".join(texts), links, pictures)


def _in_order(root: LexborNode) -> list[tuple[int, str, LexborNode]]:
    """The depth, tag and node of each element and text. It may be too deep for recursion."""
    found = []
    waiting = [(0, root)]
    while waiting:
        depth, node = waiting.pop()
        if depth and (following := node.next) is not None:
            waiting.append((depth, following))
        tag = node.tag or "-"
        if tag == "-text" or not (tag in NEVER_SHOWN or tag.startswith("-")):
            found.append((depth, tag, node))
            if (child := node.first_child) is not None:
                waiting.append((depth + 1, child))
    return found
