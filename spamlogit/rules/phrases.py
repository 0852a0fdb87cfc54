"""Finds blocked phrases. A search costs the same however long the list is.

A phrase of words alone matches those words in a row, whatever signs are between them, but not
across a full stop or a comma. A phrase with signs needs just those signs.
"""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from spamlogit.features.cleaning import split_by_size
from spamlogit.rules.spelling import SHORT_LETTERS, is_spelling_of
from spamlogit.rules.tokens import BLANK, END, FoldedTexts, Tokens

if TYPE_CHECKING:
    from ahocorasick import Automaton

JOINED_FROM = 10  # letters; a shorter phrase without its spaces may be a word, as `pen is` is
SPACED_LETTERS = 3  # in a row show that a word is spelt out
WORDS_BEFORE_SPACED = 10  # at which a phrase may begin
_ONE_LETTER_WORDS = "a", "i"


class _Found(NamedTuple):
    row: int
    phrases: list[str]  # that fold to the same
    first: int  # the places of its first and last entry
    last: int


class Phrases:
    def __init__(self, phrases: Sequence[str] = ()) -> None:
        self.blank: list[str] = []  # nothing of these can be seen
        self._of_words, self._with_signs = _Patterns(with_signs=False), _Patterns(with_signs=True)
        spellings = [(each, phrase) for phrase in phrases for each in _in_each_case(phrase)]
        meant = (phrase for _, phrase in spellings)
        for some in split_by_size([each for each, _ in spellings]):
            folded = FoldedTexts(some)
            of_words, with_signs = (
                folded.tokens(with_signs=wanted).text.split(END)[:-1] for wanted in (False, True)
            )
            for row, phrase in zip(range(len(some)), meant, strict=False):
                if row in folded.rows_with_signs:
                    self._with_signs.add(with_signs[row], phrase)
                elif (words := of_words[row]).strip():
                    self._of_words.add(words, phrase)
                    if (
                        words.count(" ") > 2
                        and len(joined := words.replace(" ", "")) >= JOINED_FROM
                    ):
                        self._of_words.add(f" {joined} ", phrase)
                elif some[row] == phrase:
                    self.blank.append(phrase)

    def __bool__(self) -> bool:
        return bool(self._of_words.phrases or self._with_signs.phrases)

    def found_in(self, texts: FoldedTexts) -> dict[int, str]:
        """Returns a phrase for each row that has one."""
        by_row: dict[int, str] = {}
        for patterns in self._of_words, self._with_signs:
            for row, phrases, first, last in patterns.found_in(texts):
                if row not in by_row:
                    typed, within = texts.typed_between(first, last), texts.texts[row]
                    meant = (p for p in phrases if is_spelling_of(p, typed, within=within))
                    if phrase := next(meant, None):
                        by_row[row] = phrase
        return by_row


def _in_each_case(phrase: str) -> Iterable[str]:
    """Folding goes by looks: the Greek ν becomes v, but its capital becomes n. And ß is SS."""
    if phrase.isascii():
        return [phrase]
    return dict.fromkeys([phrase, phrase.lower(), phrase.upper(), phrase.capitalize()])


class _Patterns:
    """Each is a phrase's tokens, with a space at both ends."""

    def __init__(self, *, with_signs: bool) -> None:
        self._with_signs = with_signs
        self.phrases = defaultdict[str, list[str]](list)  # by pattern

    def add(self, pattern: str, phrase: str) -> None:
        if self.phrases[pattern][-1:] != [phrase]:
            self.phrases[pattern].append(phrase)

    def found_in(self, texts: FoldedTexts) -> Iterator[_Found]:
        if not self.phrases:
            return
        tokens = texts.tokens(with_signs=self._with_signs)
        found = list(self._automaton.iter(tokens.text))  # the last place of each, and its pattern
        firsts = tokens.places[[last + 1 - len(pattern) for last, pattern in found]].tolist()
        for (last, pattern), first, row in zip(found, firsts, texts.rows_at(firsts), strict=True):
            yield _Found(row, self.phrases[pattern], first, tokens.places[last - 1])
        if texts.rows_with_spaced_letters:
            yield from self._spelt_out(texts, tokens)

    @cached_property
    def _automaton(self) -> "Automaton":
        from ahocorasick import Automaton

        automaton = Automaton()
        for pattern in self.phrases:
            automaton.add_word(pattern, pattern)
        automaton.make_automaton()
        return automaton

    @cached_property
    def _unspaced(self) -> list[tuple[str, str]]:
        """Each pattern without its spaces, and the pattern, in order."""
        return sorted((p.replace(" ", "").replace(BLANK, ""), p) for p in self.phrases)

    def _spelt_out(self, texts: FoldedTexts, tokens: Tokens) -> Iterator[_Found]:
        """Spacing out the letters hides where words end, so there a phrase may end anywhere."""
        rows, start = set(texts.rows_with_spaced_letters), 0
        for row, line in enumerate(tokens.text.split(END)):
            if row in rows:
                words = _words_at(line, start)
                for first, last, pattern in self._joining([word for word, _ in words]):
                    end = words[last][1] + len(words[last][0]) - 1
                    places = tokens.places[words[first][1]], tokens.places[end]
                    yield _Found(row, self.phrases[pattern], *places)
            start += len(line) + len(END)

    def _joining(self, words: list[str]) -> Iterator[tuple[int, int, str]]:
        """Yields the first and last of the words that give a pattern if joined, and the pattern."""
        lone = "".join(["1" if len(word) == 1 else "0" for word in words])
        run, known = "1" * SPACED_LETTERS, self._unspaced
        for first in range(len(words)):
            if run not in lone[first : first + WORDS_BEFORE_SPACED + SPACED_LETTERS]:
                continue
            joined, place = "", 0
            for last in range(first, len(words)):
                joined += words[last]
                place = bisect.bisect_left(known, (joined,), place)
                if place == len(known) or not known[place][0].startswith(joined):
                    break
                is_spelt = known[place][0] == joined and run in lone[first : last + 1]
                if is_spelt and _stands_out(
                    joined, words[max(first - 1, 0) : first] + words[last + 1 : last + 2]
                ):
                    yield first, last, known[place][1]


def _words_at(line: str, start: int) -> list[tuple[str, int]]:
    """Returns each token but the blanks, with its place. The line begins at `start`."""
    return [(found[0], start + found.start()) for found in re.finditer(f"[^ {BLANK}]+", line)]


def _stands_out(joined: str, neighbours: list[str]) -> bool:
    """A short phrase is in many words, as in `E s s e x`."""
    if sum(map(str.isalnum, joined)) < 2:
        return False
    letters = (word for word in neighbours if len(word) == 1 and word.isalpha())
    return len(joined) > SHORT_LETTERS or all(word in _ONE_LETTER_WORDS for word in letters)
