"""One user's lessons, as a term that is added to the log-odds of everyone's model.

A copy of the weights would take 22 MB a user. Here the buckets are folded into a small table, each
with a sign, so that those which collide cancel out on average.
"""

import io
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Codes, Floats, Reals
from spamlogit.mail.sections import Text, clues_in, key_of
from spamlogit.model.adjustment import split_step
from spamlogit.model.blame import excused_keys, sender_records
from spamlogit.model.cutoffs import Cutoffs
from spamlogit.model.lesson import Aim, Lesson
from spamlogit.model.ngram_scorer import Found
from spamlogit.model.reputations import (
    SENDER_RECORD,
    SURELY_HAM,
    Reputations,
    as_reasons,
    ceiling_for,
)
from spamlogit.model.score import Reason, Terms
from spamlogit.model.window_scorer import WindowScorer

SLOTS = 1 << 15
_SLOT_MASK, _SIGN_BIT = np.uint32(SLOTS - 1), np.uint32(SLOTS)
# A source is muted once a user has junked this many of its messages, which everyone's model is
# sure are ham, and rescued none. Junking the spam that comes through a list does not mute it.
JUNKED_TO_MUTE = 3


class Overlay(NamedTuple):
    table: NDArray[np.int8]  # (SLOTS,)
    unit: float  # of the table's entries
    spam: bytes  # the keys of its messages, eight bytes each
    ham: bytes
    muted: bytes  # likewise, of its sources
    reputations: Reputations

    def reasons(
        self, text: Text, found: Found, shared: Terms, *, source: str | None, cutoffs: Cutoffs
    ) -> list[Reason]:
        """Returns the parts of the user's term. `shared` has everyone's terms for this text."""
        log_odds, reasons = float(shared.log_odds[0]), []
        if math.isfinite(log_odds):  # or else it is blank
            reasons = self._on_words_and_sender(text, found, shared, cutoffs)
        so_far = log_odds + sum(weight for _, weight in reasons)
        return [*reasons, *self._last_word(key_of(text), source, so_far, cutoffs)]

    def _on_words_and_sender(
        self, text: Text, found: Found, shared: Terms, cutoffs: Cutoffs
    ) -> list[Reason]:
        slots, values = _folded(found)
        words, clues = self.unit * float(self.table[slots] @ values), clues_in(text)
        own = self.reputations.of(clues) if clues else []
        edge = Aim.past(cutoffs.threshold, is_spam=True).edge
        if clues:
            room = ceiling_for(clues, own, edge=edge).log_odds - float(shared.log_odds[0])
            words = min(words, max(room, 0))
        if not own:
            return [Reason("(user: words)", words)]
        limited = as_reasons(
            own,
            text=float(shared.text[0]) + words,
            header=float(shared.sender[0] + shared.relations[0]),
            edge=edge,
        )
        # The user's lessons on a sender take the place of everyone's.
        sender = sum(weight for _, weight in limited) - float(shared.reputation[0])
        return [Reason("(user: words)", words), Reason("(user: sender)", sender)]

    def _last_word(
        self, key: int, source: str | None, log_odds: float, cutoffs: Cutoffs
    ) -> list[Reason]:
        """Takes it past the cut-off, if the user has labelled this message or muted its source."""
        is_ham = _holds(self.ham, key)
        is_labelled = is_ham or _holds(self.spam, key)
        if not (is_labelled or (source and _holds(self.muted, key_of(source)))):
            return []
        cutoff = cutoffs.ham_below if is_ham else cutoffs.threshold
        goal = Aim.past(cutoff, is_spam=not is_ham).last_word(log_odds)
        if goal == log_odds:
            return []
        name = "(user: this message)" if is_labelled else "(user: muted sender)"
        return [Reason(name, goal - log_odds if math.isfinite(log_odds) else goal)]

    def to_bytes(self) -> bytes:
        lists = self.spam, self.ham, self.muted
        head = np.array([self.unit, *map(len, lists)], "<f8")
        senders = self.reputations.records.tobytes()
        return b"".join([self.table.tobytes(), head.tobytes(), *lists, senders])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        stream = io.BytesIO(data)
        table = np.frombuffer(stream.read(SLOTS), np.int8)
        unit, *sizes = np.frombuffer(stream.read(4 * 8), "<f8").tolist()
        spam, ham, muted = (stream.read(int(size)) for size in sizes)
        senders = np.frombuffer(stream.read(), SENDER_RECORD)
        return cls(table, unit, spam, ham, muted, Reputations(senders))


class Means(NamedTuple):
    """The class means, folded."""

    matrix: Floats  # (2, SLOTS)
    inverse_gram: Floats  # (2, 2)

    @classmethod
    def of(cls, trained: WindowScorer) -> Self:
        buckets = trained.ngrams.weights.buckets
        rows = [
            np.bincount(buckets & _SLOT_MASK, _signed(buckets, mean), SLOTS)
            for mean in trained.means.matrix
        ]
        matrix = np.array(rows, float)
        return cls(matrix, np.linalg.pinv(matrix @ matrix.T))


def overlay_of(
    scorer: WindowScorer,
    means: Means,
    lessons: Sequence[Lesson],
    sources: Sequence[str | None],
    *,
    threshold: float,
) -> Overlay:
    """The steps are those of any lesson: the average ham and spam keep their scores."""
    features: list[Found] = []
    scores = scorer.score([lesson.text for lesson in lessons], features)
    log_odds = scores.terms.trained.tolist()
    senders = sender_records(lessons, scorer, threshold=threshold)
    excused = excused_keys(senders)
    table, along_means, taught = np.zeros(SLOTS), np.zeros(2), Counter[bool]()
    for lesson, found, shared in zip(lessons, features, log_odds, strict=True):
        taught[lesson.is_spam] += 1
        if excused and key_of(lesson.text) in excused:
            continue
        slots, values = _folded(found)
        on_means = means.matrix[:, slots] @ values  # (2,)
        now = shared + table[slots] @ values + along_means @ on_means
        size = lesson.aim(threshold).goal(now, taught) - now if math.isfinite(now) else 0
        if size > 0 if lesson.is_spam else size < 0:
            along_x, on_the_means = split_step(size, on_means, means.inverse_gram)
            along_means += on_the_means
            np.add.at(table, slots, along_x * values.astype(float))
    table += along_means @ means.matrix
    unit = float(np.abs(table).max()) / 127 or 1.0

    rescued = {
        source for lesson, source in zip(lessons, sources, strict=True) if not lesson.is_spam
    }
    junked = Counter(
        source for source, shared in zip(sources, log_odds, strict=True) if shared < SURELY_HAM
    )
    muted = [
        source
        for source, count in junked.items()
        if source and count >= JUNKED_TO_MUTE and source not in rescued
    ]
    return Overlay(
        np.rint(table / unit).astype(np.int8),
        unit,
        spam=_packed([key_of(lesson.text) for lesson in lessons if lesson.is_spam]),
        ham=_packed([key_of(lesson.text) for lesson in lessons if not lesson.is_spam]),
        muted=_packed(list(map(key_of, muted))),
        reputations=Reputations(senders),
    )


def _folded(found: Found) -> tuple[Codes, Reals]:
    """The slot of each feature, and its signed value in a vector of length 1."""
    values = np.sqrt(found.squared_scales / found.squared_scales.sum())
    return found.buckets & _SLOT_MASK, _signed(found.buckets, values)


def _signed(buckets: Codes, values: Reals) -> Reals:
    return np.where(buckets & _SIGN_BIT, -values, values)


def _packed(keys: list[int]) -> bytes:
    return np.array(keys, "<u8").tobytes()


def _holds(packed: bytes, key: int) -> bool:
    """A match across two keys is as unlikely as two keys that are equal."""
    return key.to_bytes(8, "little") in packed
