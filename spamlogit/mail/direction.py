"""Puts text in the order in which it is shown, where an override has turned it round.

Only overrides (Unicode Standard Annex 9) change the order of a word's letters. One that agrees with
its letters' own direction changes nothing, so Arabic and Hebrew stay as they are.
"""

import re
import unicodedata
from dataclasses import dataclass, field

# The HTML reader marks its blocks, and the elements that override, with these. Unlike a character's
# override, an element's goes on after a line break. Unicode keeps these three for such inner use.
BLOCK_END = "\x1c"  # white space to Python, and the end of a paragraph to Unicode
ELEMENT_STARTS, ELEMENT_END = {"rtl": "\ufdd0", "ltr": "\ufdd1"}, "\ufdd2"

_TO_THE_LEFT, _TO_THE_RIGHT = "\u202e\ufdd0", "\u202d\ufdd1"
_OTHER_STARTS, _ENDS = "\u202a\u202b\u2066\u2067\u2068", "\u202c\u2069\ufdd2"
_OVERRIDES = (*_TO_THE_LEFT, *_TO_THE_RIGHT)
OVERRIDE = re.compile(f"[{_TO_THE_LEFT}{_TO_THE_RIGHT}]")
_ELEMENT_MARK = re.compile("[\ufdd0-\ufdd2]")
_CONTROLS = _TO_THE_LEFT + _TO_THE_RIGHT + _OTHER_STARTS + _ENDS
_IN_A_PAGE = re.compile(f"([{_CONTROLS}{BLOCK_END}\u2029])")
_IN_A_TEXT = re.compile(f"([{_CONTROLS}{BLOCK_END}\u2029\n\r\x85])")
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")
MOST_DEPTH = 8  # each level goes through its text again


@dataclass
class _Span:
    start: str  # the character that opened it
    # Each is a stretch of its own text, as stored, or an inner span's, in the order that is shown.
    pieces: list[tuple[str, bool]] = field(default_factory=list)  # True for its own

    def shown(self) -> str:
        stored = "".join(piece for piece, _ in self.pieces)
        if not OVERRIDE.match(self.start):
            return stored
        if _runs_to_the_left(stored) == (self.start in _TO_THE_LEFT):
            return stored
        return "".join(_turned(piece) if is_own else piece for piece, is_own in self.pieces[::-1])


def in_shown_order(text: str, *, is_page: bool = False) -> str:
    """In a page, a line break is only a space."""
    if text.isascii() or not any(map(text.__contains__, _OVERRIDES)):
        return text
    spans, too_deep = [_Span("")], 0

    def close() -> None:
        inner = spans.pop()
        spans[-1].pieces.append((inner.shown(), False))

    for place, piece in enumerate((_IN_A_PAGE if is_page else _IN_A_TEXT).split(text)):
        if place % 2 == 0:
            spans[-1].pieces.append((piece, True))
        elif piece in _ENDS:
            if too_deep:
                too_deep -= 1
            elif len(spans) > 1:
                close()
        elif piece in _CONTROLS:
            if len(spans) < MOST_DEPTH:
                spans.append(_Span(piece))
            else:
                too_deep += 1
        else:
            elements = [_Span(span.start) for span in spans if _ELEMENT_MARK.match(span.start)]
            while len(spans) > 1:
                close()
            spans[0].pieces.append((piece, True))
            spans, too_deep = spans + elements, 0
    while len(spans) > 1:
        close()
    return spans[0].shown()


def _runs_to_the_left(text: str) -> bool:
    """Whether most of its letters are of a script that is written from right to left."""
    directions = list(map(unicodedata.bidirectional, text))
    return directions.count("R") + directions.count("AL") > directions.count("L")


def _turned(piece: str) -> str:
    """Each accent stays after its letter."""
    letters: list[list[str]] = []
    for char in piece.translate(_MIRRORED):
        if letters and unicodedata.combining(char):
            letters[-1].append(char)
        else:
            letters.append([char])
    return "".join(map("".join, reversed(letters)))
