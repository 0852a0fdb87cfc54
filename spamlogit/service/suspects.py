"""Leaves out the settled ham that looks like the reported spam.

People report only about half of the spam that they get. The rest settles as ham, and a model that
believed it would learn to let spam through.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from spamlogit.base.arrays import Flags
from spamlogit.service.evidence import Kind, Piece
from spamlogit.training.second_opinions import doubting_margins
from spamlogit.training.vectoriser import Resources

SPAM_BELOW = 0.1  # a suspect scores above this share of the spam


def set_suspects_apart(
    pieces: Sequence[Piece], resources: Resources
) -> tuple[list[Piece], list[Piece]]:
    """Returns the pieces to train on, and the suspects."""
    is_suspect = _are_suspects(pieces, resources)
    return list(compress(pieces, ~is_suspect)), list(compress(pieces, is_suspect))


def _are_suspects(pieces: Sequence[Piece], resources: Resources) -> Flags:
    is_spam = np.array([piece.is_spam for piece in pieces])
    is_unvouched = ~is_spam & np.array([piece.kind == Kind.SETTLED for piece in pieces])
    texts = [piece.text for piece in pieces]
    margins = doubting_margins(texts, is_spam, resources) if is_unvouched.any() else None
    if margins is None:
        return np.zeros(len(pieces), bool)
    like_spam = np.quantile(margins[is_spam], SPAM_BELOW, method="lower")
    return np.asarray(is_unvouched & (margins > like_spam))
