"""The CSS that applies to each element of a page, as far as it bears on hiding text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser

from spamlogit.mail.allowance import Allowance
from spamlogit.mail.selectors import Selectors

# A property's value as tinycss2's tokens, or UNSURE where clients or screens differ over it.
Value = tuple[Any, ...]
Style = dict[str, Value]
UNSURE: Value = ()

SHEET_CHARS, INLINE_CHARS = 200_000, 4_000
MOST_TOKENS = 50  # of a value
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
    *("text-indent", "text-shadow", "all", *_SYNONYMS),
}
# Python refuses to make an int of more than 4,300 digits.
_LONG_NUMBER = re.compile(r"(?<![0-9])([0-9]{4300})[0-9]+")
_PLAIN = r"""[^;"'()\[\]{}\\@/]"""
_SPLITS_AT_SEMICOLONS = re.compile(
    rf"""(?:{_PLAIN}++|;|/(?!\*)|(?<![lL])\({_PLAIN}*+\)|'[\w -]*+'|"[\w -]*+")*+"""
)
_PSEUDO = re.compile(r"::?[\w-]+(\([^()]*\))?")


class Declarations(NamedTuple):
    """The last of each property, so that a rule costs the same however long it is."""

    normal: Style
    important: Style


class _Rule(NamedTuple):
    selector: str
    declarations: Declarations
    is_conditional: bool  # under @media or :hover


class Cascade:
    """`is_complete` is false once the styles are too costly to apply. They then hide nothing."""

    def __init__(self, tree: LexborHTMLParser, allowance: Allowance) -> None:
        self._allowance, self._paid_for = allowance, set[str]()
        self._rules: list[_Rule] = []
        self.matched: defaultdict[int, list[int]] = defaultdict(list)  # rules, by `mem_id`
        sheets = [(s.text(), bool(s.attributes.get("media"))) for s in tree.tags("style")]
        chars = sum(len(css) for css, _ in sheets)
        self.has_sheets = bool(chars)
        self.is_complete = chars <= min(SHEET_CHARS, allowance.css_chars)
        if self.is_complete and chars:
            allowance.css_chars -= chars
            self._rules = sorted((r for s in sheets for r in _rules_of_sheet(*s)), key=_specificity)
        if self._rules:
            self.is_complete = self._match(Selectors(tree, allowance))

    def _match(self, selectors: Selectors) -> bool:
        if sum(_steps(rule.selector, *selectors.size) for rule in self._rules) > MATCHING_STEPS:
            return False
        for number, rule in enumerate(self._rules):
            for element in selectors.matching(rule.selector):
                self.matched[element].append(number)
            if selectors.is_overspent:
                return False
        return True

    def style_of(self, rule_numbers: Sequence[int], inline: str | None) -> Style:
        rules = [self._rules[number] for number in rule_numbers]
        certain = [rule.declarations for rule in rules if not rule.is_conditional]
        if inline:
            self.pay_for(inline)
            certain.append(_inline_declarations(inline[:INLINE_CHARS]))
        style = _cascaded(certain)
        for rule in rules:
            if rule.is_conditional:
                style |= dict.fromkeys(chain(*rule.declarations), UNSURE)
        return style

    def can_pay_for(self, chars: int) -> bool:
        return self.is_complete and self._allowance.css_chars >= chars

    def pay_for(self, inline: str | None) -> None:
        """Takes a `style` attribute from the allowance, the first time that the page has it."""
        if inline and (css := inline[:INLINE_CHARS]) not in self._paid_for:
            self._paid_for.add(css)
            self._allowance.css_chars -= len(css)
            self.is_complete = self._allowance.css_chars >= 0


def inline_style(css: str | None) -> Style:
    """That of an element which no rule matches."""
    return _cascaded([_inline_declarations(css[:INLINE_CHARS])]) if css else {}


def _cascaded(in_order: Sequence[Declarations]) -> Style:
    style: Style = {}
    for declarations in in_order:
        style |= declarations.normal
    for declarations in in_order:
        style |= declarations.important
    return style


@lru_cache(maxsize=16)  # a newsletter's is the same in every issue
def _rules_of_sheet(css: str, has_media: bool) -> list[_Rule]:
    return list(
        _rules(tinycss2.parse_stylesheet(_LONG_NUMBER.sub(r"\1", css), True, True), has_media)
    )


@lru_cache(maxsize=2048)
def _inline_declarations(css: str) -> Declarations:
    """Styles differ, but their declarations come again and again, and tokenising is slow."""
    if ";" not in css or not _SPLITS_AT_SEMICOLONS.fullmatch(css):
        return _declarations(css)
    declarations = Declarations({}, {})
    for piece in css.split(";"):
        if piece.partition(":")[0].strip().lower() in _PROPERTIES:
            normal, important = _inline_declarations(piece)
            declarations.normal.update(normal)
            declarations.important.update(important)
    return declarations


def _declarations(css: Any) -> Declarations:
    declarations = Declarations({}, {})
    for found in tinycss2.parse_declaration_list(css, True, True):
        if found.type == "declaration" and found.lower_name in _PROPERTIES:
            value = [token for token in found.value if token.type not in ("whitespace", "comment")]
            is_vast = any(len(getattr(token, "arguments", ())) > MOST_TOKENS for token in value)
            style = declarations.important if found.important else declarations.normal
            name = _SYNONYMS.get(found.lower_name, found.lower_name)
            style[name] = UNSURE if is_vast else tuple(value[:MOST_TOKENS])
    return declarations


def _rules(parsed: list[Any], is_conditional: bool, nesting: int = 0) -> Iterator[_Rule]:
    for rule in parsed:
        if rule.type == "at-rule" and rule.content and nesting < 3:
            yield from _rules(tinycss2.parse_rule_list(rule.content, True, True), True, nesting + 1)
        elif rule.type == "qualified-rule" and any(declarations := _declarations(rule.content)):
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
    """A rough measure of the work of matching."""
    ancestors, siblings = len(selector.split()) - 1, selector.count("~")
    return int(elements * (10 + depth * ancestors ** min(depth // 50 + 1, 9) + elements * siblings))
