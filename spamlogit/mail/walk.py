"""Goes through a page's tree, and gathers its text and its addresses."""

from functools import partial
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spamlogit import kernel
from spamlogit.mail import extras
from spamlogit.mail.appearance import what_matters
from spamlogit.mail.direction import ELEMENT_END
from spamlogit.mail.openings import USUAL, Look, Opening, opening_of
from spamlogit.mail.styles import Cascade


class Page(NamedTuple):
    tree: LexborHTMLParser
    cascade: Cascade
    telling_attributes: frozenset[str]  # that might be shown
    overriding: dict[int, str]  # the mark of each element that turns its text round, by `mem_id`


class Walked(NamedTuple):
    shown: str
    everything: str
    addresses: list[tuple[str, bool, bool]]  # with whether each is a picture, and is shown
    inner_pages: list[str]


def walk(page: Page) -> Walked:
    return (kernel.compiled and not page.overriding and _in_the_kernel(page)) or _by_nodes(page)


def _in_the_kernel(page: Page) -> Walked | None:
    """It reads the tree as the parser writes it out. It declines an unusual one, as with SVG."""
    tree, cascade, telling, _ = page
    markup = (tree.root and tree.root.html) or ""
    if not cascade.can_pay_for(len(markup)):  # or else an opening may change along the way
        return None
    matched = cascade.matched
    rules = [tuple(matched.get(node.mem_id, ())) for node in tree.css("*")] if matched else []
    inner_pages: list[str] = []
    found = kernel.compiled.walk(
        markup,
        rules,
        f" {' '.join(telling)} ",
        USUAL,
        partial(opening_of, cascade),
        partial(extras.in_attributes, telling=telling, pages=inner_pages),
    )
    return None if found is None else Walked._make([*found, inner_pages])


def _by_nodes(page: Page) -> Walked:
    """Not by recursion, for which a page may be too deep."""
    tree, cascade, telling, overriding = page
    shown, everything, inner_pages = list[str](), list[str](), list[str]()
    addresses: list[tuple[str, bool, bool]] = []
    known: dict[object, Opening] = {}
    # For each open element: the node after it, its parent's look, and what its end adds.
    path: list[tuple[LexborNode | None, Look, str, str]] = []
    node, look = tree.root, USUAL
    while node is not None or path:
        if node is None:
            node, look, shown_gap, gap = path.pop()
            shown.append(shown_gap)
            everything.append(gap)
            continue
        tag, following = node.tag or "-", node.next if path else None
        if tag == "-text":
            everything.append(text := node.text_content or "")
            # A space parts two words in any colour.
            if look.shows_text or (text.isspace() and not look.is_removed):
                shown.append(text)
        elif tag[0] != "-":
            attributes, rules = node.attributes, tuple(cascade.matched.get(node.mem_id, ()))
            key = id(look), tag, rules, what_matters(attributes), cascade.is_complete
            if (opening := known.get(key)) is None:
                opening = known[key] = opening_of(cascade, look, tag, attributes, rules)
            own, shown_gap, gap, is_skipped, address, is_picture = opening
            if tag == "template":
                inner_pages.append((node.html or "").replace("<template", "<div", 1))
            if is_skipped:
                node = following
                continue
            shown.append(shown_gap)
            everything.append(gap)
            if attributes and address:
                addresses.append((attributes.get(address) or "", is_picture, own.shows_links))
            if not telling.isdisjoint(attributes):
                everything.append(extras.in_attributes(attributes, telling, inner_pages))
            if (child := node.first_child) is not None:
                if mark := overriding.get(node.mem_id):
                    shown.append(mark)
                    shown_gap = ELEMENT_END + shown_gap
                path.append((following, look, shown_gap, gap))
                following, look = child, own
        node = following
    return Walked("".join(shown), "".join(everything), addresses, inner_pages)
