"""The CSS that applies to each element of a page, as far as it bears on hiding text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

# A property's value as tinycss2's tokens, or UNSURE where clients or screens differ over it.
Value = tuple[Any, ...]
Style = dict[str, Value]
UNSURE: Value = ()

SHEET_CHARS, INLINE_CHARS = 200_000, 4_000
MATCHING_STEPS = 20_000_000
_SYNONYMS = {
    "background-color": "background",
    "font": "font-size",
    "max-height": "height",
    "max-width": "width",
    "overflow-y": "overflow",
    "-webkit-text-fill-color": "color",
    "margin-left": "text-indent",
}
_PROPERTIES = {
    *("display", "visibility", "opacity", "color", "background", "background-image", "font-size"),
    *("height", "width", "min-height", "min-width", "overflow", "position", "left", "top"),
    *("text-indent", "text-shadow", *_SYNONYMS),
}
_PSEUDO = re.compile(r"::?[\w-]+(\([^()]*\))?")


class Declaration(NamedTuple):
    name: str
    value: Value
    is_important: bool


class _Rule(NamedTuple):
    selector: str
    declarations: tuple[Declaration, ...]
    is_conditional: bool  # under @media or :hover


class Cascade:
    """`is_complete` is false where the style sheets are too costly to apply."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._rules: list[_Rule] = []
        self._matched: defaultdict[int, list[int]] = defaultdict(list)  # by node
        sheets = [(s.text(), bool(s.attributes.get("media"))) for s in tree.tags("style")]
        self.is_complete = sum(len(css) for css, _ in sheets) <= SHEET_CHARS
        if self.is_complete:
            self._rules = sorted((r for s in sheets for r in _rules_of_sheet(*s)), key=_specificity)
        if self._rules:
            elements, depth = _size_of(tree)
            steps = sum(_steps(rule.selector, elements, depth) for rule in self._rules)
            self.is_complete = steps <= MATCHING_STEPS
        for number, rule in enumerate(self._rules if self.is_complete else ()):
            for node in _select(tree, rule.selector):
                self._matched[node.mem_id].append(number)

    def rules_for(self, node: LexborNode) -> tuple[int, ...]:
        return tuple(self._matched.get(node.mem_id, ())) if self._matched else ()

    def style_of(self, rule_numbers: tuple[int, ...], inline: str | None) -> Style:
        rules = [self._rules[number] for number in rule_numbers]
        certain = [d for rule in rules if not rule.is_conditional for d in rule.declarations]
        certain += _inline(inline[:INLINE_CHARS]) if inline else ()
        style = {d.name: d.value for d in sorted(certain, key=lambda d: d.is_important)}
        for rule in rules:
            if rule.is_conditional:
                style.update((declaration.name, UNSURE) for declaration in rule.declarations)
        return style


def _size_of(tree: LexborHTMLParser) -> tuple[int, int]:
    """How many elements it has, and how deep they go."""
    depths: dict[int, int] = {}
    for node in tree.css("*"):
        parent = node.parent
        depths[node.mem_id] = depths.get(parent.mem_id, 0) + 1 if parent else 0
    return len(depths), max(depths.values())


@lru_cache(maxsize=16)  # a newsletter's is the same in every issue
def _rules_of_sheet(css: str, has_media: bool) -> list[_Rule]:
    return list(_rules(tinycss2.parse_stylesheet(css, True, True), has_media))


@lru_cache(maxsize=256)
def _inline(style: str) -> tuple[Declaration, ...]:
    return _declarations(style)


def _declarations(css: Any) -> tuple[Declaration, ...]:
    return tuple(
        Declaration(
            _SYNONYMS.get(found.lower_name, found.lower_name),
            tuple(token for token in found.value if token.type not in ("whitespace", "comment")),
            found.important,
        )
        for found in tinycss2.parse_declaration_list(css, True, True)
        if found.type == "declaration" and found.lower_name in _PROPERTIES
    )


def _rules(parsed: list[Any], is_conditional: bool, nesting: int = 0) -> Iterator[_Rule]:
    for rule in parsed:
        if rule.type == "at-rule" and rule.content and nesting < 3:
            yield from _rules(tinycss2.parse_rule_list(rule.content, True, True), True, nesting + 1)
        elif rule.type == "qualified-rule" and (declarations := _declarations(rule.content)):
            for selector in _selectors(rule.prelude):
                plain = _PSEUDO.sub("", selector).strip() or "*"
                yield _Rule(plain, declarations, is_conditional or plain != selector)


def _selectors(prelude: list[Any]) -> list[str]:
    try:
        return [selector.strip() for selector in tinycss2.serialize(prelude).split(",")]
    except (RecursionError, TypeError):  # brackets nested without end, or a parse error
        return []


def _specificity(rule: _Rule) -> tuple[int, int, int]:
    selector = rule.selector
    tags = len(re.findall(r"(?:^|[\s>+~])[a-zA-Z]", selector))
    return selector.count("#"), selector.count(".") + selector.count("["), tags


def _steps(selector: str, elements: int, depth: int) -> int:
    """A rough bound on the work of matching: each ancestor or sibling may have to be tried."""
    ancestors, siblings = len(selector.split()) - 1, selector.count("~")
    return int(elements * (10 + depth * ancestors ** min(depth // 50 + 1, 9) + elements * siblings))


def _select(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    try:
        return tree.css(selector)
    except (SelectolaxError, ValueError):  # a client ignores it too
        return []
