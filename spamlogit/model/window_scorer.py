"""The default scorer from format 2 on: a message's text or its worst passage, and its sender."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Indices
from spamlogit.features.cleaning import split_by_size
from spamlogit.features.scripts import unfamiliar_letters
from spamlogit.features.windows import CHUNKS_IN_WINDOW, Windows
from spamlogit.mail.sections import (
    AUTHOR,
    SENDER,
    SHOWN,
    SUBJECT,
    MailText,
    RichText,
    Section,
    Text,
    key_of,
    rich_among,
    sections_of,
    strings,
)
from spamlogit.model.class_means import ClassMeans
from spamlogit.model.ngram_scorer import Found, NgramScorer
from spamlogit.model.reputations import Reputations
from spamlogit.model.scorer import Calibration, Contributions, Scores
from spamlogit.model.sender_scorer import SenderScorer
from spamlogit.senders.clues import Clues

SEARCHED_CHARS = 100_000  # of a message, after cleaning
WINDOWED_CHARS = 30_000  # at a time; many more would need wider keys, which sort slower
LONG_IN_WIDTHS = 1.5  # a shorter message is its own window
# The more windows, the likelier that one of a ham's looks like spam. Past this many, the handicap
# grows by this much for each factor of e.
USUAL_WINDOWS, HANDICAP_GROWTH = 20, 0.5
# For a line that is scored alone. A subject gives away more than a window does, since honest ones
# often sound like spam. An honest sender's name is hardly ever a sentence.
SUBJECT_HANDICAP, SUBJECT_BEYOND_WINDOW, SENDER_HANDICAP = 3.25, 1.25, 1.5
AUTHOR_HANDICAP = 3.0  # an honest visitor's site may well be called `jo-music.com/videos`
VOID = -math.inf  # the margin of a window that does not count


@dataclass(frozen=True)
class WindowScorer:
    ngrams: NgramScorer
    means: ClassMeans
    width: int
    handicap: float = 0.0
    subject_handicap: float | None = None  # from format 4; before, it follows the windows'
    senders: SenderScorer | None = None  # where training met enough of them
    reputations: Reputations | None = None  # where it has lessons on any

    @property
    def feature_count(self) -> int:
        return self.ngrams.feature_count

    @property
    def bias(self) -> float:
        return self.ngrams.bias

    def score(self, texts: Sequence[Text], found: list[Found] | None = None) -> Scores:
        """A mail scores as the worst of its views, and of the mails attached to it.

        `found` gains the features of each text; of a mail, those of its shown original.
        """
        if all(map(_is_only_a_body, (rich := rich_among(texts)).values())):
            plain = strings(texts, rich)
            return self._score(plain, lambda row: Section("", plain[row]), found)
        by_text = list(map(sections_of, texts))
        counts, of_sections = (
            np.array(list(map(len, by_text))),
            None if found is None else list[Found](),
        )
        keys = None
        if self.reputations:
            keys = [key for text in texts for key in [key_of(text)] * len(sections_of(text))]
        scores = self.score_sections(list(itertools.chain(*by_text)), of_sections, keys=keys)
        if found is not None and of_sections:
            originals = [text.original_index if isinstance(text, RichText) else 0 for text in texts]
            found += map(of_sections.__getitem__, (_starts(counts) + originals).tolist())
        return scores.pick(_best_in_each(scores.log_odds, counts))

    def score_sections(
        self,
        sections: Sequence[Section],
        found: list[Found] | None = None,
        *,
        keys: Sequence[int] | None = None,
    ) -> Scores:
        """`keys` has that of each section's message. Without them, no reputation counts."""
        scores = self._score([section.text for section in sections], sections.__getitem__, found)
        handicaps = np.array([self.handicap_of(section) for section in sections])
        scores = scores._replace(
            margins=scores.margins - handicaps, handicaps=scores.handicaps + handicaps
        )
        # So short a text says little, unless it is spam beyond doubt.
        is_void = (handicaps > 0) & (scores.log_odds < 0)
        if keys is not None:
            scores.reputations[:] = [
                sum(weight for _, weight in self._reputation_of(section, key))
                for section, key in zip(sections, keys, strict=True)
            ]
        return scores._replace(
            is_blank=scores.is_blank | is_void,
            has_window=scores.has_window & ~is_void,
            senders=self.senders_of(sections),
        )

    def senders_of(self, sections: Sequence[Section]) -> Floats:
        """Returns what the sender's scorer adds to each section."""
        added = np.zeros(len(sections))
        judged = {row: clues for row, each in enumerate(sections) if (clues := _judged_clues(each))}
        if self.senders and judged:
            added[list(judged)] = self.senders.log_odds(list(judged.values()))
        return added

    def _reputation_of(self, section: Section, key: int) -> list[tuple[str, float]]:
        return (
            self.reputations.of(section.sender, key) if self.reputations and section.sender else []
        )

    def handicap_of(self, section: Section) -> float:
        if section.view == SUBJECT:
            return self.subject_handicap or self.handicap + SUBJECT_BEYOND_WINDOW
        return {SENDER: SENDER_HANDICAP, AUTHOR: AUTHOR_HANDICAP}.get(section.view, 0.0)

    @property
    def _long_from(self) -> float:
        return LONG_IN_WIDTHS * self.width

    def is_long(self, section: Section) -> bool:
        return len(section.body) > self._long_from

    def _score(
        self, texts: Sequence[str], section_at: Callable[[int], Section], found: list[Found] | None
    ) -> Scores:
        parts, is_long = [], [np.zeros(0, bool)]
        for cleaned in self.ngrams.cleaned(texts):
            parts.append(self.ngrams.score_cleaned(cleaned, found))
            is_long.append(cleaned.spans > self._long_from)
        scores = Scores.joined(parts)
        # The model has no more evidence for ham than for spam, so such a message gets the ceiling.
        np.copyto(scores.margins, scores.ceilings, where=scores.is_foreign)
        candidates = np.concatenate(is_long).nonzero()[0].tolist()
        long = {row: section for row in candidates if self.is_long(section := section_at(row))}
        waiting = iter(long)
        for some in split_by_size([texts[row] for row in long], WINDOWED_CHARS):
            rows = list(itertools.islice(waiting, len(some)))
            windows = self.windows([long[row] for row in rows])
            margins = self.window_margins(windows, scores.is_foreign[rows])
            best = np.maximum.reduceat(margins, _starts(windows.counts))
            scores.has_window[rows] = is_found = best > VOID
            scores.passages[rows] = np.where(is_found, best, 0)
            scores.handicaps[rows] = self.handicaps(windows)
        return scores

    def windows(self, sections: Sequence[Section], track: bool = False) -> Windows:
        texts = [text for section in sections for text in (section.head, section.body)]
        return Windows(texts, width=self.width, most_chars=SEARCHED_CHARS, track=track)

    def handicaps(self, windows: Windows) -> Floats:
        crowding = [math.log(max(count / USUAL_WINDOWS, 1)) for count in windows.counts.tolist()]
        return np.array([self.handicap + HANDICAP_GROWTH * each for each in crowding])

    def window_margins(self, windows: Windows, is_foreign: Flags) -> Floats:
        """(windows,). In a foreign message, only the windows in a familiar script count."""
        by_cell = self.ngrams.weights.sums(windows.occurrences())
        norms = np.sqrt(windows.sums(by_cell.squared_scales))
        margins = windows.sums(by_cell.weights) / norms + self.ngrams.bias
        # What cleaning has left of a long text may be short, or blank.
        is_void = (windows.cleaned.spans[1::2] <= self._long_from).repeat(windows.counts)
        if np.any(is_foreign):
            balance = unfamiliar_letters(windows.cleaned, self.ngrams.familiar_scripts)[:-1]
            is_void |= np.repeat(is_foreign, windows.counts) & (windows.totals(balance) >= 0)
        return np.asarray(np.where(is_void, VOID, margins))

    def contributions(self, text: Text, scores: Scores) -> Contributions:
        sections, key = sections_of(text), key_of(text)
        section = sections[0]
        if len(sections) > 1:
            log_odds = self.score_sections(sections, keys=[key] * len(sections)).log_odds
            section = sections[int(log_odds.argmax())]
        found = self._of_text(text, section, scores)
        found.pieces.extend(self._reputation_of(section, key))
        if self.senders and (clues := _judged_clues(section)):
            found.pieces.extend(self.senders.contributions(clues))
        names_its_view = isinstance(text, MailText) or section.view != SHOWN
        return found._replace(view=section.view) if names_its_view else found

    def _of_text(self, text: Text, section: Section, scores: Scores) -> Contributions:
        if scores.text_log_odds[0] > scores.whole_log_odds[0]:
            return self._of_best_window(section, scores)
        handicap = self.handicap_of(section)
        found = self.ngrams.contributions(
            section.text, scores._replace(margins=scores.margins + handicap)
        )
        is_part = handicap or (isinstance(text, RichText) and len(text.sections) > 1)
        return found._replace(bias=found.bias - handicap, passage=section.text if is_part else None)

    def _of_best_window(self, section: Section, scores: Scores) -> Contributions:
        from spamlogit.features.attribution import share_among_pieces

        windows = self.windows([section], track=True)
        best = int(self.window_margins(windows, scores.is_foreign).argmax())
        families, is_inside = windows.families_in(best), windows.places_in(best)
        buckets, weights = self.ngrams.terms(families)
        typed = f"{section.head} {section.body}"
        pieces = share_among_pieces(typed, windows.cleaned, families, buckets, weights, is_inside)
        first = windows.firsts[best]
        start, end = windows.chunk_at.searchsorted([first, first + CHUNKS_IN_WINDOW])
        assert windows.cleaned.origins is not None
        passage = _whole_words(typed, *windows.cleaned.origins[[start, end]].tolist())
        return Contributions(pieces, self.ngrams.bias - float(scores.handicaps[0]), passage)

    def calibrated(self, calibration: Calibration) -> Self:
        ngrams = self.ngrams.calibrated(calibration)
        return replace(self, ngrams=ngrams, handicap=calibration.handicap)

    def to_plain(self) -> dict[str, Any]:
        own = {"means": self.means.to_plain(), "width": self.width, "handicap": self.handicap}
        optional = {
            "subject_handicap": self.subject_handicap,
            "senders": self.senders and self.senders.to_plain(),
        }
        return self.ngrams.to_plain() | own | {key: v for key, v in optional.items() if v}

    @classmethod
    def from_plain(cls, plain: dict[str, Any], scored_chars: int) -> Self:
        width, handicap = int(plain["width"]), float(plain["handicap"])
        of_subject = float(plain.get("subject_handicap", 0))
        if width < 10 * CHUNKS_IN_WINDOW or not math.isfinite(handicap + of_subject):
            raise ValueError("its windows are not valid")
        ngrams = NgramScorer.from_plain(plain, scored_chars)
        means = ClassMeans.from_plain(plain["means"], ngrams.feature_count)
        senders = SenderScorer.from_plain(plain["senders"]) if "senders" in plain else None
        return cls(ngrams, means, width, handicap, of_subject or None, senders)


def _is_only_a_body(text: RichText) -> bool:
    first, *more = text.sections
    return not (more or text.other_views or first.head or first.sender)


def _judged_clues(section: Section) -> Clues | None:
    """A line that is scored alone gets no help from its sender: an honest form may have sent it."""
    return None if section.view in (SUBJECT, SENDER, AUTHOR) else section.sender


def _starts(lengths: Indices) -> Indices:
    return np.asarray(lengths.cumsum() - lengths)


def _best_in_each(values: Floats, lengths: Indices) -> Indices:
    """The index of the highest value in each run of those lengths."""
    runs = np.arange(len(lengths)).repeat(lengths)
    return np.asarray(np.lexsort((-values, runs))[_starts(lengths)])


def _whole_words(text: str, start: int, end: int) -> str:
    """That stretch, widened by a little to the spaces around it."""
    before, after = text.rfind(" ", max(start - 20, 0), start + 1), text.find(" ", end, end + 20)
    return text[start if before < 0 else before : end if after < 0 else after].strip()
