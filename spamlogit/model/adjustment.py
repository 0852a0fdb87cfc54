"""The weights while lessons move them. docs/method.md gives the update and its reason."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Codes, Floats
from spamlogit.features.cleaning import CleanedTexts
from spamlogit.features.hashing import BUCKETS, Features, find_features
from spamlogit.mail.sections import Section
from spamlogit.model.lessons import STEP, WHOLE, Address, Lessons, newest_differences
from spamlogit.model.window_scorer import WindowScorer

# With less of x than this outside the class means, as in a tiny model, a step goes along x itself.
LEAST_REMAINDER = 0.05
NEGLIGIBLE_SHIFT = 1e-6  # what rounding leaves of a step that was taken back


class Vector(NamedTuple):
    """x, for one message or window."""

    buckets: Codes  # (features,)
    squared_scales: Floats  # (features,)
    norm: float  # √Σ scale²
    trained_margin: float
    on_means: Floats  # (2,) M·x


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


class Adjustment:
    def __init__(self, trained: WindowScorer, lessons: Lessons) -> None:
        self._trained, self._lessons = trained, lessons
        self._shifts = np.zeros(BUCKETS, np.float32)
        self._shifts[lessons.buckets] = lessons.shifts
        self._along_means = lessons.along_means.copy()
        self._steps: list[tuple[int, int, int, int, float]] = []
        self._differences: dict[Address, bytes] = {}

    def vectors(self, features: Features) -> Iterator[Vector]:
        (buckets, starts), ngrams = features, self._trained.ngrams
        places, is_known = ngrams.weights.places_of(buckets)
        squares = np.where(
            is_known, ngrams.weights.squared_scales[places], ngrams.weights.unseen_squared_scale
        )

        def sums(values: NDArray[np.floating[Any]]) -> Floats:
            return np.asarray(np.add.reduceat(values, starts[:-1], axis=-1, dtype=float))

        norms = np.sqrt(sums(squares))  # (messages,)
        margins = sums(ngrams.weights.weights[places] * is_known) / norms + ngrams.bias
        means = self._trained.means.matrix.take(places, axis=1)  # (2, features)
        on_means = (sums(means * (np.sqrt(squares) * is_known)) / norms).T  # (messages, 2)
        for row, (start, end) in enumerate(pairwise(starts.tolist())):
            yield Vector(
                buckets[start:end], squares[start:end], norms[row], margins[row], on_means[row]
            )

    def vectors_of(self, section: Section, windows: list[int]) -> Iterator[Vector]:
        """Of those windows, or of the WHOLE."""
        if windows == [WHOLE]:
            cleaned = CleanedTexts([section.text], most_chars=self._trained.ngrams.scored_chars)
            yield from self.vectors(find_features(cleaned))
            return
        found = self._trained.windows([section])
        for number in windows:
            if number < len(found.firsts):  # spacing that has changed since can leave fewer
                buckets = np.unique(np.concatenate([f.buckets for f in found.families_in(number)]))
                yield self.vector(buckets)

    def vector(self, buckets: Codes) -> Vector:
        return next(self.vectors(Features(buckets, np.array([0, len(buckets)]))))

    def margin(self, x: Vector) -> float:
        shifted = self._shifts.take(x.buckets).sum(dtype=float) / x.norm
        return float(x.trained_margin + shifted + self._along_means @ x.on_means)

    def step(self, x: Vector, size: float, address: Address, difference: Codes | None) -> None:
        """A move that is noted, so that it can be taken back."""
        self.move(x, size)
        self._steps.append((*address, size))
        if difference is not None:
            self._differences[address] = difference.astype("<u4").tobytes()

    @property
    def has_stepped(self) -> bool:
        return bool(self._steps)

    def move(self, x: Vector, by: float) -> None:
        """Adds that to x's margin."""
        along_x, along_means = split_step(by, x.on_means, self._trained.means.inverse_gram)
        self._along_means += along_means
        self._shifts[x.buckets] += x.squared_scales * (along_x / x.norm)

    def result(self, **changes: Any) -> Lessons:
        """The lessons that it began with, with the weights as they now are."""
        buckets = (self._shifts != 0).nonzero()[0]
        buckets = buckets[np.abs(self._shifts[buckets]) > NEGLIGIBLE_SHIFT]
        steps = changes.pop("steps", self._lessons.steps)
        steps = np.append(steps, np.array(self._steps, STEP))
        return replace(
            self._lessons,
            steps=steps,
            differences=newest_differences(self._lessons.differences | self._differences, steps),
            buckets=buckets.astype(np.uint32),
            shifts=self._shifts[buckets],
            along_means=self._along_means.copy(),
            stamp=None,
            **changes,
        )
