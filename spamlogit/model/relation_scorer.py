"""Scores how a mail's parts belong together, and limits what a header can excuse."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spamlogit.base.arrays import Floats, Indices
from spamlogit.senders.relations import IN_WORDS, UNBELIEVED, WEIGHED, Relation

# The least that the sender and the relations add together. A spammer can copy a ham's header, so
# one that the text does not bear out excuses next to nothing.
HEADER_FLOOR, UNBELIEVED_FLOOR = -5.0, -0.25
_BITS = np.array([relation.value for relation in WEIGHED])
_UNBELIEVED_BITS = sum(relation.value for relation in UNBELIEVED)


def as_columns(relations: Indices) -> Floats:
    """From (mails,) sets of bits to (mails, len(WEIGHED)) zeros and ones."""
    return np.asarray((relations[:, None] & _BITS) > 0, float)


def within_the_floor(weighed: Floats, relations: Indices, senders: Floats) -> Floats:
    """Returns the term. All are (mails,), and `senders` has the sender's term."""
    floors = np.where(relations & _UNBELIEVED_BITS, UNBELIEVED_FLOOR, HEADER_FLOOR)
    return np.asarray(np.maximum(weighed, floors - senders))


@dataclass(frozen=True)
class RelationScorer:
    weights: Floats  # (len(WEIGHED),) all zero where the relations did not help in training

    def log_odds(self, relations: Indices, senders: Floats) -> Floats:
        weighed = np.einsum("ij,j", as_columns(relations), self.weights)
        return within_the_floor(weighed, relations, senders)

    def contributions(self, relations: int, term: float) -> tuple[list[tuple[str, float]], float]:
        """Returns the reasons and the bias, which add up to the term."""
        pairs = zip(WEIGHED, self.weights.tolist(), strict=True)
        found = {relation: weight for relation, weight in pairs if relation & relations and weight}
        floored = term - sum(found.values())
        bias = found.pop(Relation.HAS_A_SENDER, 0.0)
        reasons = [(IN_WORDS[relation], weight) for relation, weight in found.items()]
        if floored > 1e-9:
            causes = [IN_WORDS[relation] for relation in UNBELIEVED if relation & relations]
            reasons.append(((causes or ["a header excuses only so much"])[-1], floored))
        return reasons, bias

    def to_plain(self) -> list[float]:
        return list(map(float, self.weights))

    @classmethod
    def from_plain(cls, plain: list[float]) -> Self:
        weights = np.array(plain, float)
        if weights.shape != _BITS.shape or not np.isfinite(weights).all():
            raise ValueError("its weights for relations are not valid")
        return cls(weights)
