"""Finds the elements that a CSS selector matches, in linear time.

The parser's own matcher backtracks, so each further `div` in `x div div div` multiplies its time.
It is given one compound selector at a time, and the combinators are followed here.
"""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from spamlogit.mail.allowance import Allowance

_ESCAPE = r"\\(?:[0-9a-fA-F]{1,6}\s?|.)"
_BRACKETS = r"""\[(?:"(?:[^"\\]|\\.)*+"|[^\]"])*+\]?"""
_COMMENT = r"/\*.*?\*/"
_COMPOUND = re.compile(rf"([\s>+~]*+)((?:{_ESCAPE}|{_BRACKETS}|{_COMMENT}|[^\s>+~])*+)", re.DOTALL)
STEPS_OF_A_VISIT = 100  # to an element from Python, where a step is what C does to a character


class Selectors:
    def __init__(self, tree: LexborHTMLParser, allowance: Allowance) -> None:
        self._tree, self._allowance = tree, allowance
        self._elements = tree.css("*")

    @property
    def is_overspent(self) -> bool:
        return self._allowance.selector_steps < 0 or self._allowance.matches < 0

    @cached_property
    def size(self) -> tuple[int, int]:
        """How many elements the page has, and how deep they go."""
        depths: dict[int, int] = {}
        for node in self._elements:
            parent = node.parent
            depths[node.mem_id] = depths.get(parent.mem_id, 0) + 1 if parent else 0
        return len(depths), max(depths.values())

    def matching(self, selector: str) -> set[int]:
        """The `mem_id` of each."""
        (leading, first), *rest = _COMPOUND.findall(selector)[:-1] or [("", "")]
        matched = set() if leading.strip() else {node.mem_id for node in self._compound(first)}
        for combinator, compound in rest:
            if not matched:
                break
            matched = self._related(self._compound(compound), combinator.strip(), matched)
        self._allowance.matches -= len(matched)
        return matched

    def _compound(self, compound: str) -> list[LexborNode]:
        class_chars, attribute_chars = self._attribute_chars
        searches = len(compound) if "*=" in compound else compound.count("[")
        self._allowance.selector_steps -= (
            len(self._elements) * (5 + len(compound) // 2)
            + class_chars * compound.count(".")
            + attribute_chars * searches
        )
        # A pseudo-class such as :has() could hold any selector.
        if self.is_overspent or "(" in re.sub(f"{_ESCAPE}|{_BRACKETS}", "", compound):
            return []
        try:
            found = self._tree.css(compound)
        except (SelectolaxError, ValueError):  # a client ignores it too
            return []
        self._allowance.selector_steps -= STEPS_OF_A_VISIT * len(found)
        return found

    def _related(
        self, candidates: list[LexborNode], combinator: str, matched: set[int]
    ) -> set[int]:
        """Those that have one of `matched` above them, or before them."""
        if combinator not in ("", ">", "~", "+"):
            return set()
        links = self._parents if combinator in ("", ">") else self._elder_siblings
        if combinator in (">", "+"):
            return {node.mem_id for node in candidates if links[node.mem_id] in matched}
        self._allowance.selector_steps -= STEPS_OF_A_VISIT * len(links)
        reached: set[int] = set()
        for element, link in links.items():  # in the page's order, so a link is settled first
            if link in matched or link in reached:
                reached.add(element)
        return reached.intersection(node.mem_id for node in candidates)

    @cached_property
    def _parents(self) -> dict[int, int]:
        return {node.mem_id: node.parent.mem_id if node.parent else 0 for node in self._elements}

    @cached_property
    def _elder_siblings(self) -> dict[int, int]:
        last_child: dict[int, int] = {}
        elders = {}
        for element, parent in self._parents.items():
            elders[element], last_child[parent] = last_child.get(parent, 0), element
        return elders

    @cached_property
    def _attribute_chars(self) -> tuple[int, int]:
        """Of the `class` attributes, and a bound on those of any one name."""
        classes = sum(len(node.attrs.get("class") or "") for node in self._tree.css("[class]"))
        return classes, len(self._tree.raw_html)
