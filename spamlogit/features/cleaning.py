"""Undoes disguises in many messages at once, held in one array so that NumPy does the looping."""

from collections.abc import Iterator, Sequence, Sized
from functools import cached_property
from typing import TypeVar

import numpy as np

from spamlogit import kernel
from spamlogit.base.arrays import Codes, Flags, Indices
from spamlogit.base.limits import READ_CHARS
from spamlogit.features.folding import (
    CODE_MASK,
    EDGE,
    FIRST_DIGIT,
    FIRST_LETTER,
    FIRST_MARK,
    FIRST_SYMBOL,
    FIRST_VISIBLE,
    KIND_SHIFT,
    LAST_SIGN,
    SPACE,
    Kind,
    code_points_of,
    fold,
    offsets,
)

TEXTS_AT_ONCE = 1024  # a row number has ten bits
CHARS_AT_ONCE = 100_000  # keeps their arrays in the processor's cache


Item = TypeVar("Item", bound=Sized)


def split_by_size(texts: Sequence[Item], chars: int = CHARS_AT_ONCE) -> Iterator[Sequence[Item]]:
    start = 0
    while start < len(texts):
        some = texts[start : start + TEXTS_AT_ONCE]
        if sum(map(len, some)) > chars:
            some = some[: int(np.cumsum(list(map(len, some))).searchsorted(chars)) + 1]
        yield some
        start += len(some)


class CleanedTexts:
    """Cleaned messages, each cut to `most_chars`, with an EDGE before, between and after them.

    entries: (places,) folded characters. Message i lies between edges[i] and edges[i + 1].
    edges:   (messages + 1,) the places of the EDGE entries.
    spans:   (messages,) each message's length, plus one.
    origins: (places,) with `track`, where each entry stands in the first message as typed.
    """

    def __init__(self, texts: Sequence[str], *, most_chars: int, track: bool = False) -> None:
        lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        if lengths.max() > READ_CHARS:
            texts, lengths = [text[:READ_CHARS] for text in texts], lengths.clip(max=READ_CHARS)
        self.origins: Indices | None = None
        if kernel.compiled and not track:
            starts = np.zeros(len(texts) + 1, np.intp)
            lengths.cumsum(out=starts[1:])
            typed = code_points_of("".join(texts))
            self.entries, self.edges = kernel.clean(typed, starts, offsets(), most_chars=most_chars)
        else:
            self._clean(texts, lengths, most_chars=most_chars, track=track)
        self.spans: Indices = self.edges[1:] - self.edges[:-1]

    def _clean(
        self, texts: Sequence[str], lengths: Indices, *, most_chars: int, track: bool
    ) -> None:
        self.entries = fold(f" {' '.join(texts)} ")
        self.entries[0] = self.entries[(lengths + 1).cumsum()] = EDGE
        self.origins = np.arange(-1, len(self.entries) - 1) if track else None

        self._drop(self.entries < FIRST_VISIBLE)
        self._drop(marks_on_ascii(self.entries))
        self._drop(gaps_in_spelt_out_words(self.entries))
        self._drop(_padding(self.entries))
        self.edges = self._find_edges()
        self._trim(most_chars)

    @cached_property
    def is_digit(self) -> Flags:
        return (self.entries >= FIRST_DIGIT) & (self.entries < FIRST_MARK)

    @cached_property
    def codes(self) -> Codes:
        """Code points with every digit as 0: the form of a number says more than its value."""
        codes = self.entries & CODE_MASK
        codes[self.is_digit] = ord("0")
        return codes

    def _find_edges(self) -> Indices:
        return (self.entries == EDGE).nonzero()[0]

    def _drop(self, unwanted: Flags | Indices) -> None:
        if unwanted.dtype != bool:
            if not len(unwanted):
                return
            kept = np.ones(len(self.entries), bool)
            kept[unwanted] = False
        elif np.count_nonzero(unwanted):
            kept = ~unwanted
        else:
            return
        self.entries = self.entries[kept]
        if self.origins is not None:
            self.origins = self.origins[kept]

    def _trim(self, most_chars: int) -> None:
        """Drops a message's leading space, and all that lies past the limit."""
        starts = self.edges[:-1] + 1
        indented = self.entries[starts] == SPACE
        limits = starts + indented + most_chars
        too_long = (limits < self.edges[1:]).nonzero()[0]
        if len(too_long) or np.count_nonzero(indented):
            unwanted = np.zeros(len(self.entries), bool)
            unwanted[starts[indented]] = True
            for row in too_long:
                unwanted[limits[row] : self.edges[row + 1]] = True
            self._drop(unwanted)
            self.edges = self._find_edges()


def marks_on_ascii(entries: Codes) -> Indices:
    """A Thai or Bengali mark spells a word on its own letters, and only hides one on Latin."""
    marks = ((entries >= FIRST_MARK) & (entries < FIRST_LETTER)).nonzero()[0]
    if not len(marks):
        return marks
    begins_run = np.diff(marks, prepend=-1) > 1
    bases = np.maximum.accumulate(np.where(begins_run, marks - 1, 0))
    return marks[entries[bases] & CODE_MASK < 0x80]


def gaps_in_spelt_out_words(entries: Codes) -> Indices:
    """Both gaps wherever three lone characters have the same separator: `w i n`, `w.i.n`."""
    gap = entries[:-2]
    gaps = ((gap == entries[2:]) & (gap < FIRST_DIGIT)).nonzero()[0]
    if not len(gaps):
        return gaps
    around = entries.take(gaps + _AROUND_GAP, mode="clip")  # (6, gaps)
    separator = around[0]  # (gaps,)
    spelt = around[1:4]  # (3, gaps): the lone characters
    outside = around[4:]  # (2, gaps): what stands before the first, and after the last
    is_gap = ((spelt >= FIRST_SYMBOL) & (spelt != separator)).all(axis=0)
    is_gap &= (outside < FIRST_DIGIT).all(axis=0)
    is_gap &= (separator >= SPACE) & (separator <= LAST_SIGN)
    gaps = gaps[is_gap]
    if not len(gaps):
        return gaps
    gaps = np.concatenate([gaps, gaps + 2])
    # Spacing out every word hides where each ends. Keep a space where one most likely does.
    before, after = entries[gaps - 1] >> KIND_SHIFT, entries[gaps + 1] >> KIND_SHIFT
    ends_word = (before == Kind.LETTER) & (after == Kind.CAPITAL)
    ends_word |= (np.minimum(before, after) == Kind.DIGIT) & (before != after)
    return gaps[~ends_word | (entries[gaps] != SPACE)]


_AROUND_GAP = np.array([[0], [-1], [1], [3], [-2], [4]])


def _padding(entries: Codes) -> Flags:
    """A space before another or at the end, and a character's repeats past three, digits aside."""
    unwanted = entries == SPACE
    unwanted[:-1] &= entries[1:] <= SPACE
    codes = entries & CODE_MASK
    repeat = codes[1:] == codes[:-1]
    fourths = (repeat[2:] & repeat[1:-1] & repeat[:-2]).nonzero()[0] + 3
    if len(fourths):
        found = entries[fourths]
        unwanted[fourths[(found > SPACE) & ((found < FIRST_DIGIT) | (found >= FIRST_MARK))]] = True
    return unwanted
