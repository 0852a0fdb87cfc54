"""Searches a long message for the window that looks most like spam.

With a width of 160, a body of 1,000 characters has overlapping windows of 160 each. Each is scored
together with the message's head. If the best has a margin of 5.4 and the handicap is 2.3, the
message's text gets 3.1, unless it has more as a whole.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from spamlogit import kernel
from spamlogit.base.arrays import Flags, Floats
from spamlogit.features.cleaning import split_by_size
from spamlogit.features.scripts import unfamiliar_letters
from spamlogit.features.windows import CHUNKS_IN_WINDOW, Windows
from spamlogit.mail.sections import Section
from spamlogit.model.ngram_scorer import NgramScorer
from spamlogit.model.score import Scores
from spamlogit.model.scorer import Contributions

SEARCHED_CHARS = 100_000  # of a message, after cleaning
# At a time. In NumPy, many more would need wider keys, which sort slower.
WINDOWED_CHARS = 100_000 if kernel.compiled else 30_000
LONG_IN_WIDTHS = 1.5  # a shorter message is its own window
# The more windows, the likelier that one of a ham's looks like spam. Past this many, the handicap
# grows by this much for each factor of e.
USUAL_WINDOWS, HANDICAP_GROWTH = 20, 0.5
VOID = -math.inf  # the margin of a window that does not count


@dataclass(frozen=True)
class WindowSearch:
    ngrams: NgramScorer
    width: int  # in characters
    handicap: float

    @property
    def long_from(self) -> float:
        return LONG_IN_WIDTHS * self.width

    def is_long(self, section: Section) -> bool:
        return len(section.body) > self.long_from

    def add_best_windows(self, scores: Scores, long_by_row: Mapping[int, Section]) -> None:
        """Fills in those rows of the scores."""
        waiting = iter(long_by_row)
        for some in split_by_size([each.text for each in long_by_row.values()], WINDOWED_CHARS):
            rows = list(islice(waiting, len(some)))
            windows = self.windows([long_by_row[row] for row in rows])
            margins = self.margins(windows, is_foreign=scores.is_foreign[rows])
            best = np.maximum.reduceat(margins, windows.counts.cumsum() - windows.counts)
            scores.has_window[rows] = best > VOID
            scores.passages[rows] = np.where(best > VOID, best, 0)
            scores.handicaps[rows] = self.handicaps(windows)

    def windows(self, sections: Sequence[Section], *, track: bool = False) -> Windows:
        texts = [text for section in sections for text in (section.head, section.body)]
        return Windows(texts, width=self.width, most_chars=SEARCHED_CHARS, track=track)

    def handicaps(self, windows: Windows) -> Floats:
        """(messages,)"""
        crowding = [math.log(max(count / USUAL_WINDOWS, 1)) for count in windows.counts.tolist()]
        return np.array([self.handicap + HANDICAP_GROWTH * each for each in crowding])

    def margins(self, windows: Windows, *, is_foreign: Flags) -> Floats:
        """(windows,). In a foreign message, only the windows in a familiar script count."""
        by_cell = self.ngrams.weights.sums(windows.occurrences())
        norms = np.sqrt(windows.sums(by_cell.squared_scales))
        margins = windows.sums(by_cell.weights) / norms + self.ngrams.bias
        # What cleaning has left of a long text may be short, or blank.
        is_void = (windows.cleaned.spans[1::2] <= self.long_from).repeat(windows.counts)
        if np.any(is_foreign):
            balance = unfamiliar_letters(windows.cleaned, self.ngrams.familiar_scripts)[:-1]
            is_void |= np.repeat(is_foreign, windows.counts) & (windows.totals(balance) >= 0)
        return np.asarray(np.where(is_void, VOID, margins))

    def contributions(self, section: Section, scores: Scores) -> Contributions:
        """Returns those of the section's best window."""
        from spamlogit.features.attribution import share_among_pieces

        windows = self.windows([section], track=True)
        best = int(self.margins(windows, is_foreign=scores.is_foreign).argmax())
        families, is_inside = windows.families_in(best), windows.places_in(best)
        buckets, weights = self.ngrams.terms(families)
        typed = f"{section.head} {section.body}"
        pieces = share_among_pieces(typed, windows.cleaned, families, buckets, weights, is_inside)
        first = windows.firsts[best]
        start, end = windows.chunk_at.searchsorted([first, first + CHUNKS_IN_WINDOW])
        assert windows.cleaned.origins is not None
        passage = _whole_words(typed, *windows.cleaned.origins[[start, end]].tolist())
        return Contributions(pieces, self.ngrams.bias - float(scores.handicaps[0]), passage)


def _whole_words(text: str, start: int, end: int) -> str:
    """That stretch, widened by a little to the spaces around it."""
    before, after = text.rfind(" ", max(start - 20, 0), start + 1), text.find(" ", end, end + 20)
    return text[start if before < 0 else before : end if after < 0 else after].strip()
