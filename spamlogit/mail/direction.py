"""Puts text in the order in which it is shown, where an override has turned it round.

Only overrides (Unicode Standard Annex 9) change the order of a word's letters. One that agrees with
its letters' own direction changes nothing, so Arabic and Hebrew stay as they are.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

# The HTML reader marks its blocks, and the elements that override, with these. Unlike a character's
# override, an element's goes on after a line break. Unicode keeps these three for such inner use.
BLOCK_END = "\x1c"  # white space to Python, and the end of a paragraph to Unicode
ELEMENT_STARTS, ELEMENT_END = {"rtl": "\ufdd0", "ltr": "\ufdd1"}, "\ufdd2"

_TO_THE_LEFT, _TO_THE_RIGHT = "\u202e\ufdd0", "\u202d\ufdd1"
_OTHER_STARTS, _ENDS = "\u202a\u202b\u2066\u2067\u2068", "\u202c\u2069\ufdd2"
_OVERRIDES = (*_TO_THE_LEFT, *_TO_THE_RIGHT)
OVERRIDE = re.compile(f"[{_TO_THE_LEFT}{_TO_THE_RIGHT}]")
_CONTROLS = _TO_THE_LEFT + _TO_THE_RIGHT + _OTHER_STARTS + _ENDS
_IN_A_PAGE = re.compile(f"([{_CONTROLS}]|[{BLOCK_END}\u2029]+)")
_IN_A_TEXT = re.compile(f"([{_CONTROLS}]|[{BLOCK_END}\u2029\n\r\x85]+)")
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")
_PULL_TO_THE_LEFT = {"R": 1, "AL": 1, "L": -1}  # by a character's class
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


class _OpenSpans:
    """The outermost is the text itself."""

    def __init__(self) -> None:
        self._spans = [_Span("")]
        self._too_deep = 0
        self._empty = 0  # how many of the outer ones have nothing of this paragraph
        self._are_all_elements = True

    def add(self, text: str) -> None:
        self._spans[-1].pieces.append((text, True))
        self._empty = min(self._empty, max(len(self._spans) - 2, 0))

    def open(self, start: str) -> None:
        if len(self._spans) == MOST_DEPTH:
            self._too_deep += 1
        else:
            self._spans.append(_Span(start))
            self._are_all_elements &= start in ELEMENT_STARTS.values()

    def close(self) -> None:
        if self._too_deep:
            self._too_deep -= 1
        elif len(self._spans) > 1:
            inner = self._spans.pop()
            self._spans[-1].pieces.append((inner.shown(), False))
            self._empty = min(self._empty, max(len(self._spans) - 2, 0))

    def end_paragraph(self, line_break: str) -> None:
        """Only an element stays open. An empty span would change nothing, so it is passed over."""
        text, shown = self._spans[0], ""
        for span in reversed(self._spans[self._empty + 1 :]):
            span.pieces.append((shown, False))
            shown, span.pieces = span.shown(), []
        text.pieces.append((shown + line_break, True))
        if not self._are_all_elements:
            elements = (span for span in self._spans if span.start in ELEMENT_STARTS.values())
            self._spans, self._are_all_elements = [text, *elements], True
        self._too_deep, self._empty = 0, len(self._spans) - 1

    def shown(self) -> str:
        self.end_paragraph("")
        return self._spans[0].shown()


def in_shown_order(text: str, *, is_page: bool = False) -> str:
    """In a page, a line break is only a space."""
    if text.isascii() or not any(map(text.__contains__, _OVERRIDES)):
        return text
    spans = _OpenSpans()
    for place, piece in enumerate((_IN_A_PAGE if is_page else _IN_A_TEXT).split(text)):
        if not piece:
            continue
        if place % 2 == 0:
            spans.add(piece)
        elif piece in _ENDS:
            spans.close()
        elif piece in _CONTROLS:
            spans.open(piece)
        else:
            spans.end_paragraph(piece)
    return spans.shown()


def _runs_to_the_left(text: str) -> bool:
    """Whether most of its letters are of a script that is written from right to left."""
    if text.isascii():
        return False
    counts = Counter(text).items()
    return sum(n * _PULL_TO_THE_LEFT.get(unicodedata.bidirectional(c), 0) for c, n in counts) > 0


def _turned(piece: str) -> str:
    """Each accent stays after its letter."""
    mirrored = piece.translate(_MIRRORED)
    if piece.isascii() or not any(map(unicodedata.combining, piece)):
        return mirrored[::-1]
    letters: list[list[str]] = []
    for char in mirrored:
        if letters and unicodedata.combining(char):
            letters[-1].append(char)
        else:
            letters.append([char])
    return "".join(map("".join, reversed(letters)))
