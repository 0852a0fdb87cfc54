"""Many texts at once as rows of tokens, so that a search finds only whole words.

Each token has a space before it: `Win £5!` becomes ` win 5 |` without signs, and with them
` win ␣ £ 5 !`. In a script without spaces, each character is a token.
"""

import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Codes, Flags, Indices
from spamlogit.base.limits import READ_CHARS
from spamlogit.base.unspaced import UNSPACED_RANGES
from spamlogit.features.cleaning import gaps_in_spelt_out_words, marks_on_ascii
from spamlogit.features.folding import (
    CODE_MASK,
    EDGE,
    FIRST_LETTER,
    FIRST_MARK,
    FIRST_SYMBOL,
    FIRST_VISIBLE,
    LAST_SIGN,
    fold,
)

BLANK, STOP, END = "␣", "|", "\n"  # the tokens for white space, a sentence's end and a text's end
_STOPS, _STOPS_WITHOUT_SPACE = [ord(sign) for sign in ".,;:!?"], [ord(sign) for sign in "。、"]


class Tokens(NamedTuple):
    text: str
    places: Indices  # (characters,) the entry that each came from


class FoldedTexts:
    """entries: (places,) the visible characters, folded, with an EDGE after each text."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = [unicodedata.normalize("NFC", text[:READ_CHARS]) for text in texts]
        self._typed = f"{' '.join(self.texts)} "
        entries = fold(self._typed.replace("’", "'"))
        entries[np.cumsum([len(text) + 1 for text in self.texts]) - 1] = EDGE
        self._origins = np.flatnonzero(entries >= FIRST_VISIBLE)  # (places,) in `_typed`
        self._origins = np.delete(self._origins, marks_on_ascii(entries[self._origins]))
        self.entries = entries[self._origins]
        self._codes = self.entries & CODE_MASK
        self._edges = np.flatnonzero(self.entries == EDGE)

    @cached_property
    def plain(self) -> str:
        """A character for each entry."""
        return _text_of(self._codes)

    def plain_row(self, row: int) -> str:
        return self.plain[self._edges[row - 1] + 1 if row else 0 : self._edges[row]]

    def rows_at(self, places: Sequence[int] | Indices) -> list[int]:
        rows: list[int] = self._edges.searchsorted(places).tolist()
        return rows

    def typed_between(self, first: int, last: int) -> str:
        """Returns what was typed for those entries, with any marks on the last."""
        return self._typed[self._origins[first] : self._origins[last + 1]]

    @cached_property
    def rows_with_spaced_letters(self) -> list[int]:
        return sorted(set(self.rows_at(gaps_in_spelt_out_words(self.entries))))

    @cached_property
    def rows_with_signs(self) -> set[int]:
        return set(self.rows_at(np.flatnonzero(self._is_sign)))

    def tokens(self, *, with_signs: bool) -> Tokens:
        codes, is_edge = self._codes.copy(), self.entries == EDGE
        is_blank = self.entries < FIRST_SYMBOL  # an edge too
        if with_signs:
            # One blank stands for a run of them.
            is_other = self._is_sign | (is_blank & ~_previous(is_blank, first=True))
            codes[is_blank] = ord(BLANK)
        else:
            is_other = np.isin(codes, _STOPS) & np.roll(is_blank & ~is_edge, -1)
            is_other |= np.isin(codes, _STOPS_WITHOUT_SPACE)
            codes[is_other] = ord(STOP)
        codes[is_edge] = ord(END)
        begins = self._begins_word | is_other | is_edge
        counts = np.add(self._is_word | begins, begins, dtype=np.intp)  # 2 with a space before
        places = np.arange(len(codes)).repeat(counts)
        written = codes[places]
        written[counts.cumsum()[begins] - 2] = ord(" ")
        return Tokens(_text_of(written), places)

    @cached_property
    def _is_word(self) -> Flags:
        return np.asarray(self.entries > LAST_SIGN)

    @cached_property
    def _is_sign(self) -> Flags:
        return np.asarray((self.entries >= FIRST_SYMBOL) & ~self._is_word)

    @cached_property
    def _begins_word(self) -> Flags:
        begins = ~_previous(self._is_word, first=False)
        if self._codes.max() >= UNSPACED_RANGES[0][0]:
            is_alone = np.zeros(len(begins), bool)
            for low, high in UNSPACED_RANGES:
                is_alone |= (self._codes >= low) & (self._codes <= high)
            is_mark = (self.entries >= FIRST_MARK) & (self.entries < FIRST_LETTER)
            begins |= (is_alone | _previous(is_alone, first=False)) & ~is_mark
        return begins & self._is_word


def _previous(flags: Flags, *, first: bool) -> Flags:
    return np.append(first, flags[:-1])


def _text_of(codes: Codes) -> str:
    return codes.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")
