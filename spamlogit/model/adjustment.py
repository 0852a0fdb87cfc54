"""The weights while lessons move them. docs/method.md gives the update and its reason."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Codes, Floats
from spamlogit.features.cleaning import CleanedTexts
from spamlogit.features.hashing import (
    BUCKETS,
    CONSTANT_BUCKET,
    Features,
    find_families,
    find_features,
)
from spamlogit.mail.sections import Section, plain_bytes
from spamlogit.model.bucket_weights import BucketWeights, Pairs
from spamlogit.model.class_means import ClassMeans
from spamlogit.model.lessons import (
    PHRASES,
    PHRASES_NOT_LETTERS,
    STEP,
    WHOLE,
    Address,
    Lessons,
    Shift,
    newest_differences,
)
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.senders.clues import SENDER_BUCKETS, Clues

# With less of x than this outside the class means, as in a tiny model, a step goes along x itself.
LEAST_REMAINDER = 0.05
AGAINST_THE_LETTERS = 0.3  # of the step along the phrases
NEGLIGIBLE_SHIFT = 1e-6  # what rounding leaves of a step that was taken back


class Vector(NamedTuple):
    """x, for one message, window or sender."""

    buckets: Codes  # (features,)
    squared_scales: Floats  # (features,)
    norm: float  # √Σ scale²
    trained_margin: float
    on_means: Floats  # (2,) M·x
    is_of_sender: bool
    unseen_share: float  # of its features, by the trained model
    direction: Floats | None = None  # (features,) each one's part in a step, if not along x


class Place(NamedTuple):
    """The part of a lesson's message that a step is to move."""

    key: int
    section: Section
    window: int  # or one of the parts that `lessons.py` names
    x: Vector
    may_be_excused: bool = False  # by a later lesson


def checksum(text: str) -> int:
    return zlib.crc32(plain_bytes(text))


def split_step(size: float, on_means: Floats, inverse_gram: Floats) -> tuple[float, Floats]:
    """Returns how far to go along x, and along each class mean (2,).

    Together they add `size` to x's margin, while the mean ham and the mean spam keep theirs.
    """
    in_span = inverse_gram @ on_means  # (2,)
    remainder = float(1 - in_span @ on_means)
    if remainder < LEAST_REMAINDER:
        return size, np.zeros(2)
    along_x = size / remainder
    return along_x, -along_x * in_span


class _MovingWeights(BucketWeights):
    """Those of the text, or those of the sender. A scorer that has them sees each step at once."""

    def __init__(
        self, trained: BucketWeights, means: ClassMeans, shift: Shift, *, is_of_sender: bool
    ) -> None:
        arrays = trained.buckets, trained.weights, trained.squared_scales
        super().__init__(*arrays, trained.unseen_squared_scale)
        self._means, self._is_of_sender = means, is_of_sender
        self._shifts = np.zeros(SENDER_BUCKETS if is_of_sender else BUCKETS, np.float32)
        self._shifts[shift.buckets] = shift.shifts
        self._along_means = shift.along_means.copy()

    def search(self, buckets: Codes) -> Pairs:
        places, is_known = self.places_of(buckets)
        found = self.pairs_at(places, is_known)
        tilt = self._along_means @ self._means.matrix.take(places, axis=1)  # (buckets,)
        found.real += self._shifts.take(buckets) + tilt * np.sqrt(found.imag) * is_known
        return found

    def table_for(self, buckets: Codes) -> None:
        """A table would be out of date after the next step."""

    def vectors(self, features: Features, *, bias: float) -> Iterator[Vector]:
        buckets, starts = features
        places, is_known = self.places_of(buckets)
        squares = np.where(is_known, self.squared_scales[places], self.unseen_squared_scale)

        def sums(values: NDArray[Any]) -> Floats:
            return np.asarray(np.add.reduceat(values, starts[:-1], axis=-1, dtype=float))

        norms = np.sqrt(sums(squares))  # (messages,)
        margins = sums(self.weights[places] * is_known) / norms + bias
        means = self._means.matrix.take(places, axis=1)  # (2, features)
        on_means = (sums(means * (np.sqrt(squares) * is_known)) / norms).T  # (messages, 2)
        unseen_shares = sums(~is_known) / np.diff(starts)
        for row, (start, end) in enumerate(pairwise(starts.tolist())):
            yield Vector(
                buckets[start:end],
                squares[start:end],
                norms[row],
                margins[row],
                on_means[row],
                self._is_of_sender,
                unseen_shares[row],
            )

    def margin(self, x: Vector) -> float:
        shifted = self._shifts.take(x.buckets).sum(dtype=float) / x.norm
        return float(x.trained_margin + shifted + self._along_means @ x.on_means)

    def move(self, x: Vector, by: float) -> None:
        if x.direction is not None:
            parts = x.squared_scales * x.direction
            self._shifts[x.buckets] += parts * (by * x.norm / parts.sum())
            return
        along_x, along_means = split_step(by, x.on_means, self._means.inverse_gram)
        self._along_means += along_means
        self._shifts[x.buckets] += x.squared_scales * (along_x / x.norm)

    def shift(self) -> Shift:
        buckets = (self._shifts != 0).nonzero()[0]
        buckets = buckets[np.abs(self._shifts[buckets]) > NEGLIGIBLE_SHIFT]
        return Shift(buckets.astype(np.uint32), self._shifts[buckets], self._along_means.copy())


class Adjustment:
    def __init__(self, trained: WindowScorer, lessons: Lessons) -> None:
        self.trained, self._lessons = trained, lessons
        self._of_text = _MovingWeights(
            trained.ngrams.weights, trained.means, lessons.text_shift, is_of_sender=False
        )
        self._of_sender = trained.senders and _MovingWeights(
            trained.senders.weights, trained.senders.means, lessons.sender_shift, is_of_sender=True
        )
        self._steps: list[tuple[int, int, int, int, float]] = []
        self._differences: dict[Address, bytes] = {}
        self._first_steps: dict[int, tuple[Address, float]] = {}  # of the new ones, by key

    @cached_property
    def scorer(self) -> WindowScorer:
        """It follows the steps. It takes every script for familiar, as lessons may make it."""
        trained = self.trained
        scripts = np.ones_like(trained.ngrams.familiar_scripts)
        ngrams = replace(trained.ngrams, weights=self._of_text, familiar_scripts=scripts)
        if trained.senders and self._of_sender:
            trained = replace(trained, senders=replace(trained.senders, weights=self._of_sender))
        return replace(trained, ngrams=ngrams)

    def vectors(self, features: Features) -> Iterator[Vector]:
        return self._of_text.vectors(features, bias=self.trained.bias)

    def vectors_of(self, section: Section, windows: list[int]) -> Iterator[Vector]:
        """Yields those of some windows, of the WHOLE, or of its PHRASES."""
        if windows in ([WHOLE], [PHRASES], [PHRASES_NOT_LETTERS]):
            cleaned = CleanedTexts([section.text], most_chars=self.trained.ngrams.scored_chars)
            x = next(self.vectors(find_features(cleaned)))
            against = AGAINST_THE_LETTERS * (windows == [PHRASES_NOT_LETTERS])
            yield (
                x if windows == [WHOLE] else _along_its_phrases(x, cleaned, against_letters=against)
            )
            return
        found = self.trained.search.windows([section])
        for number in windows:
            if number < len(found.firsts):  # spacing that has changed since can leave fewer
                buckets = np.unique(np.concatenate([f.buckets for f in found.families_in(number)]))
                yield self.vector(buckets)

    def vector(self, buckets: Codes) -> Vector:
        return next(self.vectors(_one_row(buckets)))

    def sender_vector(self, clues: Clues | None) -> Vector | None:
        """Returns None if the message has no sender, or the model no scorer for it."""
        if not (clues and self._of_sender and self.trained.senders):
            return None
        bias = self.trained.senders.mail_bias * clues.is_of_mail
        return next(self._of_sender.vectors(_one_row(clues.buckets), bias=bias))

    def margin(self, x: Vector) -> float:
        return self._weights_for(x).margin(x)

    def move(self, x: Vector, by: float) -> None:
        """Adds that to x's margin."""
        self._weights_for(x).move(x, by)

    def step(self, x: Vector, size: float, address: Address, difference: Codes | None) -> None:
        """Makes a move and notes it, so that it can be taken back."""
        self.move(x, size)
        self._steps.append((*address, size))
        self._first_steps.setdefault(address[0], (address, size))
        if difference is not None:
            self._differences[address] = difference.astype("<u4").tobytes()

    def step_to(self, goal: float, place: Place, *, is_spam: bool) -> None:
        """Moves the place's margin to the goal, unless it is past that already."""
        key, section, window, x, may_be_excused = place
        size = goal - self.margin(x)
        if size <= 0 if is_spam else size >= 0:
            return
        difference = x.buckets if may_be_excused else None
        if section.signature != section.head:
            lasting = next(self.vectors_of(section.in_every_copy, [window]))
            difference = np.setxor1d(x.buckets, lasting.buckets, assume_unique=True)
        self.step(
            x, size, (key, checksum(section.head), checksum(section.body), window), difference
        )

    def cancel_first_step(self, key: int) -> None:
        """Steps back along a lesson's text, by the buckets that were noted. It needs no text."""
        if (first := self._first_steps.get(key)) is None:
            earlier = self._lessons.steps[self._lessons.steps["key"] == np.uint64(key)][:1].tolist()
            if not earlier:
                return
            first = earlier[0][:-1], earlier[0][-1]
        address, size = first
        if buckets := self._differences.get(address) or self._lessons.differences.get(address):
            self.step(self.vector(np.frombuffer(buckets, "<u4")), -size, address, None)

    def result(self, **changes: Any) -> Lessons:
        """Returns the lessons that it began with, with the weights as they now are."""
        steps = changes.pop("steps", self._lessons.steps)
        steps = np.append(steps, np.array(self._steps, STEP))
        return replace(
            self._lessons,
            steps=steps,
            differences=newest_differences(self._lessons.differences | self._differences, steps),
            text_shift=self._of_text.shift(),
            sender_shift=self._of_sender.shift() if self._of_sender else Shift.none(),
            stamp=None,
            **changes,
        )

    def _weights_for(self, x: Vector) -> _MovingWeights:
        return self._of_sender if x.is_of_sender and self._of_sender else self._of_text


def _along_its_phrases(x: Vector, cleaned: CleanedTexts, *, against_letters: float) -> Vector:
    """Such a step reaches the text's near copies, and hardly anything else."""
    pairs, five_grams, singles, *_ = find_families(cleaned)
    of_phrases = np.isin(x.buckets, five_grams.buckets) & (x.buckets != CONSTANT_BUCKET)
    of_language = np.isin(x.buckets, np.append(pairs.buckets, singles.buckets)) & ~of_phrases
    if not of_phrases.any():
        return x
    balance = x.squared_scales[of_phrases].sum() / x.squared_scales[of_language].sum()
    return x._replace(direction=of_phrases - against_letters * balance * of_language)


def _one_row(buckets: Codes) -> Features:
    return Features(buckets, np.array([0, len(buckets)]))
