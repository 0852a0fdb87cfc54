"""The mean training vector of each class, which keeps lessons from moving all messages one way."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Floats


@dataclass(frozen=True)
class ClassMeans:
    # (2, kept) for ham and spam. Half precision holds a small mean's square root well enough.
    roots: NDArray[np.float16]

    @classmethod
    def of(cls, means: Floats) -> Self:
        return cls(np.sqrt(means).astype("<f2"))

    @cached_property
    def matrix(self) -> NDArray[np.float32]:
        """M, (2, kept)."""
        return np.square(self.roots, dtype=np.float32)

    @cached_property
    def inverse_gram(self) -> Floats:
        """(MMᵀ)⁻¹, (2, 2)."""
        return np.linalg.pinv(np.einsum("ik,jk", self.matrix, self.matrix, dtype=float))

    def to_plain(self) -> bytes:
        return self.roots.tobytes()

    @classmethod
    def from_plain(cls, plain: bytes, kept: int) -> Self:
        return cls(np.frombuffer(plain, "<f2").reshape(2, kept))
