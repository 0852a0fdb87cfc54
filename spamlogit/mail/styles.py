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

SHEET_CHARS = 200_000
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

    def __init__(self, tree: LexborHTMLParser, *, elements: int, depth: int) -> None:
        self._matched: defaultdict[int, list[_Rule]] = defaultdict(list)
        sheets = [(s.text(), bool(s.attributes.get("media"))) for s in tree.css("style")]
        self.is_complete = sum(len(css) for css, _ in sheets) <= SHEET_CHARS
        if not self.is_complete:
            return
        rules = [
            rule
            for css, has_media in sheets
            for rule in _rules(tinycss2.parse_stylesheet(css, True, True), has_media)
        ]
        self.is_complete = sum(_steps(r.selector, elements, depth) for r in rules) <= MATCHING_STEPS
        for rule in sorted(rules, key=_specificity) if self.is_complete else ():
            for node in _select(tree, rule.selector):
                self._matched[node.mem_id].append(rule)

    def style_of(self, node: LexborNode, inline: str | None) -> Style:
        rules = self._matched.get(node.mem_id, []) if self._matched else []
        if not (rules or inline):
            return {}
        certain = [d for rule in rules if not rule.is_conditional for d in rule.declarations]
        certain += _inline(inline) if inline else ()
        style = {d.name: d.value for d in sorted(certain, key=lambda d: d.is_important)}
        for rule in rules:
            if rule.is_conditional:
                style.update((declaration.name, UNSURE) for declaration in rule.declarations)
        return style


@lru_cache(maxsize=256)
def _inline(style: str) -> tuple[Declaration, ...]:
    return _declarations(style[:4000])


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
