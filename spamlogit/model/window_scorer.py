"""The default scorer. It gives each section of a message its terms, and the highest sum counts.

A plain text is one section. A mail has one for each view, and for each mail attached to it:

    section      whole   best window   handicap   text   sender   sum
    shown         -1.0          +5.4        2.3   +3.1     -2.5   +0.6   <- it counts
    everything    -2.0          +5.4        2.6   +2.8     -2.5   +0.3
    subject       +2.0                      3.25   void: it is not spam beyond doubt
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from spamlogit.base.arrays import Floats, Indices
from spamlogit.features.windows import CHUNKS_IN_WINDOW
from spamlogit.mail.sections import (
    AUTHOR,
    SENDER,
    SHOWN,
    SUBJECT,
    MailText,
    RichText,
    Section,
    Text,
    rich_among,
    sections_of,
    strings,
)
from spamlogit.model.class_means import ClassMeans
from spamlogit.model.last_words import LastWords
from spamlogit.model.ngram_scorer import Found, NgramScorer
from spamlogit.model.relation_scorer import RelationScorer
from spamlogit.model.reputations import (
    Reputations,
    most_raise,
)
from spamlogit.model.score import Calibration, Scores, Terms
from spamlogit.model.scorer import Contributions
from spamlogit.model.sender_scorer import SenderScorer
from spamlogit.model.window_search import WindowSearch
from spamlogit.senders.clues import Clues

# For a line that is scored alone. A subject gives away more than a window does, since honest ones
# often sound like spam. An honest sender's name is hardly ever a sentence.
SUBJECT_HANDICAP, SUBJECT_BEYOND_WINDOW, SENDER_HANDICAP = 3.25, 1.25, 1.5
AUTHOR_HANDICAP = 3.0  # an honest visitor's site may well be called `jo-music.com/videos`


@dataclass(frozen=True)
class WindowScorer:
    ngrams: NgramScorer
    means: ClassMeans
    width: int
    handicap: float = 0.0
    subject_handicap: float | None = None  # from format 4; before, it follows the windows'
    senders: SenderScorer | None = None  # where training met enough of them
    relations: RelationScorer | None = None  # from format 5, where training met mail
    edge: float = 0.0  # the log-odds of the model's threshold
    is_starter: bool = False
    passes_mail: bool = False  # as unfamiliar, since it has met none
    reputations: Reputations | None = None  # where it has lessons on any
    last_words: LastWords | None = None  # where it has any lessons
    untaught: "WindowScorer | None" = None  # likewise

    @property
    def feature_count(self) -> int:
        return self.ngrams.feature_count

    @property
    def bias(self) -> float:
        return self.ngrams.bias

    @property
    def search(self) -> WindowSearch:
        return WindowSearch(self.ngrams, self.width, self.handicap)

    def score(self, texts: Sequence[Text], found: list[Found] | None = None) -> Scores:
        """`found` gains the features of each text; of a mail, those of its shown original."""
        scores = self._score_best_sections(texts, found)
        if self.last_words:
            scores.lessons[:] = self.last_words.terms(texts, scores.log_odds)
        return scores

    def _score_best_sections(self, texts: Sequence[Text], found: list[Found] | None) -> Scores:
        rich = rich_among(texts)
        # The usual case in a pipe, and far quicker.
        if not rich or (all(map(_is_only_a_body, rich.values())) and not self.passes_mail):
            plain = strings(texts, rich)
            return self._score_texts(plain, lambda row: Section("", plain[row]), found)

        counts = np.array([len(sections_of(text)) for text in texts])
        found_by_section = None if found is None else list[Found]()
        by_section = self._score_each_section(texts, found_by_section)
        if found is not None and found_by_section:
            originals = [text.original_index if isinstance(text, RichText) else 0 for text in texts]
            found += (found_by_section[row] for row in (_starts(counts) + originals).tolist())
        return by_section.pick(_best_in_each(by_section.log_odds, counts))

    def _score_each_section(
        self, texts: Sequence[Text], found: list[Found] | None = None
    ) -> Scores:
        sections = [section for text in texts for section in sections_of(text)]
        scores = self.score_sections(sections, found)
        if self.passes_mail:
            scores = scores.as_unfamiliar(
                np.array([isinstance(text, MailText) for text in texts for _ in sections_of(text)])
            )
        if self.reputations:
            for row, reasons in enumerate(self._reputations(sections, scores.terms)):
                scores.reputations[row] = sum(weight for _, weight in reasons)
        return scores

    def score_sections(
        self, sections: Sequence[Section], found: list[Found] | None = None
    ) -> Scores:
        """Returns the terms that have weights."""
        scores = self._score_texts([each.text for each in sections], sections.__getitem__, found)
        handicaps = np.array([self._line_handicap(section) for section in sections])
        scores = scores._replace(
            margins=scores.margins - handicaps, handicaps=scores.handicaps + handicaps
        )
        # A single line says little, unless it is spam beyond doubt.
        is_void = (handicaps > 0) & (scores.terms.text < 0)
        scores = scores._replace(
            is_blank=scores.is_blank | is_void, has_window=scores.has_window & ~is_void
        )
        self._add_headers(scores, list(map(_judged_clues, sections)))
        return scores

    def _score_texts(
        self, texts: Sequence[str], section_at: Callable[[int], Section], found: list[Found] | None
    ) -> Scores:
        """Scores each as a whole, and then the windows of the long ones."""
        parts, may_be_long = [], [np.zeros(0, bool)]
        for cleaned in self.ngrams.cleaned(texts):
            parts.append(self.ngrams.score_cleaned(cleaned, found))
            may_be_long.append(cleaned.spans > self.search.long_from)
        scores = Scores.joined(parts)
        # The model has no more evidence for ham than for spam, so such a message gets the ceiling.
        np.copyto(scores.margins, scores.ceilings, where=scores.is_foreign)

        sections = {
            row: section_at(row) for row in np.concatenate(may_be_long).nonzero()[0].tolist()
        }
        long = {row: section for row, section in sections.items() if self.search.is_long(section)}
        self.search.add_best_windows(scores, long)
        return scores

    def _line_handicap(self, section: Section) -> float:
        if section.view == SUBJECT:
            return self.subject_handicap or self.handicap + SUBJECT_BEYOND_WINDOW
        return {SENDER: SENDER_HANDICAP, AUTHOR: AUTHOR_HANDICAP}.get(section.view, 0.0)

    def _add_headers(self, scores: Scores, by_row: Sequence[Clues | None]) -> None:
        """Fills in the sender's term and the relations'."""
        judged = {row: clues for row, clues in enumerate(by_row) if clues}
        rows, texts = list(judged), scores.terms.text
        if self.senders and judged:
            scores.senders[rows] = self.senders.log_odds(list(judged.values()))
            for row in (row for row, clues in judged.items() if not clues.is_of_mail):
                most = most_raise(texts[row], edge=self.edge)  # anyone can type a comment's fields
                scores.senders[row] = min(scores.senders[row], most)
        if self.relations and judged:
            relations = np.array([clues.relations for clues in judged.values()])
            scores.relations[rows] = self.relations.log_odds(relations, scores.senders[rows])

    def header_terms(self, clues: Clues | None, sender: float) -> float:
        """Returns the sum of that sender's term and the relations' that goes with it."""
        if not (self.relations and clues):
            return sender
        return sender + float(
            self.relations.log_odds(np.array([clues.relations]), np.array([sender]))[0]
        )

    def _reputations(
        self, sections: Sequence[Section], terms: Terms
    ) -> list[list[tuple[str, float]]]:
        """Returns the reasons of that term, for each section."""
        if not (self.reputations and (untaught := self.untaught)):
            return [[] for _ in sections]
        return self.reputations.reasons(
            [section.sender for section in sections],
            terms,
            edge=self.edge,
            untaught=lambda rows: untaught.score_sections([sections[at] for at in rows]).log_odds,
        )

    def contributions(self, text: Text, scores: Scores) -> Contributions:
        """Splits each term of the section that counted."""
        sections = sections_of(text)
        counted = self._score_each_section([text]).log_odds.argmax() if len(sections) > 1 else 0
        section = sections[int(counted)]
        found = self._text_contributions(text, section, scores)
        found.pieces.extend(self._reputations([section], scores.terms)[0])
        if last_word := float(scores.lessons[0]):
            found.pieces.append(("(lesson: this message)", last_word))
        if self.senders and (clues := _judged_clues(section)):
            found.pieces.extend(self.senders.contributions(clues, float(scores.senders[0])))
        if self.relations and (clues := _judged_clues(section)):
            reasons, bias = self.relations.contributions(
                clues.relations, float(scores.relations[0])
            )
            found = found._replace(pieces=found.pieces + reasons, bias=found.bias + bias)
        names_its_view = isinstance(text, MailText) or section.view != SHOWN
        return found._replace(view=section.view) if names_its_view else found

    def _text_contributions(self, text: Text, section: Section, scores: Scores) -> Contributions:
        if scores.window_log_odds[0] > scores.whole_log_odds[0]:
            return self.search.contributions(section, scores)
        handicap = self._line_handicap(section)
        found = self.ngrams.contributions(
            section.text, scores._replace(margins=scores.margins + handicap)
        )
        is_part = handicap or (isinstance(text, RichText) and len(text.sections) > 1)
        return found._replace(bias=found.bias - handicap, passage=section.text if is_part else None)

    def calibrated(self, calibration: Calibration) -> Self:
        ngrams = self.ngrams.calibrated(calibration)
        return replace(self, ngrams=ngrams, handicap=calibration.handicap)

    def to_plain(self) -> dict[str, Any]:
        own = {"means": self.means.to_plain(), "width": self.width, "handicap": self.handicap}
        optional = {
            "subject_handicap": self.subject_handicap,
            "senders": self.senders and self.senders.to_plain(),
            "relations": self.relations and self.relations.to_plain(),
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
        relations = RelationScorer.from_plain(plain["relations"]) if "relations" in plain else None
        return cls(ngrams, means, width, handicap, of_subject or None, senders, relations)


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
