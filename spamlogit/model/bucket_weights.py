"""The weight and the scale of every hash bucket."""

import threading
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spamlogit import kernel
from spamlogit.base.arrays import Codes, Flags, Floats, Indices
from spamlogit.features.hashing import BUCKETS, Features

# weight + i · scale²: as one number, the two take one memory access.
Pairs = NDArray[np.complex64]

# Filling the table of all buckets costs about as much as searching for this many.
TABLE_WORTH_KEYS = 50_000


class Sums(NamedTuple):
    """Over each group of buckets. All are (groups,)."""

    weights: Floats
    squared_scales: Floats
    unseen: Floats  # how many have no weight


class BucketWeights:
    """Fixed once made. Look-ups are safe between threads, and their cache is never pickled."""

    def __init__(
        self,
        buckets: Codes,  # (kept,) ascending
        weights: NDArray[np.float32],  # (kept,)
        squared_scales: NDArray[np.float32],  # (kept,)
        unseen_squared_scale: float,  # of every other bucket, whose weight is 0
    ) -> None:
        self.buckets, self.weights, self.squared_scales = buckets, weights, squared_scales
        self.unseen_squared_scale = unseen_squared_scale
        self._table: Pairs | None = None  # (BUCKETS,) 21 MB
        self._keys_searched = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = self.buckets, self.weights, self.squared_scales
        return type(self), (*arrays, self.unseen_squared_scale)

    def times(self, factor: float) -> Self:
        weights = self.weights * np.float32(factor)
        return type(self)(self.buckets, weights, self.squared_scales, self.unseen_squared_scale)

    def plus(self, gains: NDArray[np.float32], buckets: Codes, shifts: NDArray[np.float32]) -> Self:
        """With a gain for each kept bucket, and a shift for each of `buckets`, kept or not."""
        places, is_kept = self.places_of(buckets)
        weights = self.weights + gains
        weights[places[is_kept]] += shifts[is_kept]
        new = buckets[~is_kept]
        merged = np.concatenate([self.buckets, new])
        order = merged.argsort(kind="stable")  # which only has to merge two ascending runs
        scales = np.full(len(new), self.unseen_squared_scale, np.float32)
        return type(self)(
            merged[order],
            np.concatenate([weights, shifts[~is_kept]], dtype=np.float32)[order],
            np.concatenate([self.squared_scales, scales])[order],
            self.unseen_squared_scale,
        )

    def places_of(self, buckets: Codes) -> tuple[Indices, Flags]:
        """Where each stands among the kept buckets, and whether it is one of them."""
        places = self.buckets[:-1].searchsorted(buckets)
        return places, self.buckets[places] == buckets

    def sums(self, features: Features) -> Sums:
        buckets, starts = features
        if not kernel.compiled:
            found, is_filled = self.look_up(buckets), starts[1:] > starts[:-1]
            sums = np.zeros((3, len(is_filled)))
            for row, values in zip(sums, (found.real, found.imag, found.real == 0), strict=True):
                row[is_filled] = np.add.reduceat(values, starts[:-1][is_filled], dtype=float)
            return Sums(*sums)
        if (table := self.table_for(buckets)) is None:
            table, buckets = self.search(buckets), np.arange(len(buckets), dtype=np.uint32)
        return Sums(*kernel.sums(table, buckets, starts))

    def look_up(self, buckets: Codes) -> Pairs:
        if (table := self.table_for(buckets)) is None:
            return self.search(buckets)
        return table.take(buckets, mode="wrap")  # in range anyway, and the quickest mode

    def table_for(self, buckets: Codes) -> Pairs | None:
        """Returns None until enough buckets have been looked up to pay for it."""
        if self._table is None:
            with self._lock:
                self._keys_searched += len(buckets)
                if self._table is None and self._keys_searched >= TABLE_WORTH_KEYS:
                    self._table = self._filled_table()
        return self._table

    def _filled_table(self) -> Pairs:
        table = np.full(BUCKETS, 1j * self.unseen_squared_scale, np.complex64)
        table[self.buckets] = self.weights + 1j * self.squared_scales
        return table

    def search(self, buckets: Codes) -> Pairs:
        """Like `look_up`, but it never takes the memory for a table."""
        return self.pairs_at(*self.places_of(buckets))

    def pairs_at(self, places: Indices, is_kept: Flags) -> Pairs:
        found = np.empty(len(places), np.complex64)
        found.real, found.imag = self.weights[places], self.squared_scales[places]
        found[~is_kept] = 1j * self.unseen_squared_scale
        return found

    def to_plain(self) -> dict[str, Any]:
        return {
            "buckets": self.buckets.astype("<u4").tobytes(),
            "weights": self.weights.astype("<f4").tobytes(),
            "squared_scales": self.squared_scales.astype("<f4").tobytes(),
            "unseen_squared_scale": self.unseen_squared_scale,
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        buckets = np.frombuffer(plain["buckets"], "<u4")
        weights = np.frombuffer(plain["weights"], "<f4")
        squares = np.frombuffer(plain["squared_scales"], "<f4")
        unseen = float(plain["unseen_squared_scale"])
        if not (
            len(buckets) == len(weights) == len(squares)
            and buckets.max() < BUCKETS
            and squares.min() > 0 < unseen
            and np.isfinite(weights.sum())
        ):
            raise ValueError("its weights do not fit together")
        return cls(buckets, weights, squares, unseen)
