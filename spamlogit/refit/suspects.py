"""Leaves out the settled ham that looks like the reported spam.

People report only about half of the spam that they get. The rest settles as ham, and a model that
believed it would learn to let spam through.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from spamlogit.base.arrays import Flags, Floats
from spamlogit.mail.sections import clues_in
from spamlogit.refit.evidence import Kind, Piece
from spamlogit.training.second_opinions import doubting_margins
from spamlogit.training.vectoriser import Resources

# A suspect scores above this share of all the spam, or above that share of the reported spam. The
# unreported spam is as hard as the reported, and where most spam is easy, the first would miss it.
SHARE_OF_SPAM, SHARE_OF_REPORTED = 0.1, 0.7
FEWEST_REPORTED = 5


def set_suspects_apart(
    pieces: Sequence[Piece], resources: Resources
) -> tuple[list[Piece], list[Piece]]:
    """Returns the pieces to train on, and the suspects."""
    is_suspect = _are_suspects(pieces, resources)
    return list(compress(pieces, ~is_suspect)), list(compress(pieces, is_suspect))


def _are_suspects(pieces: Sequence[Piece], resources: Resources) -> Flags:
    is_spam = np.array([piece.is_spam for piece in pieces])
    kinds = np.array([piece.kind for piece in pieces])
    is_unvouched = ~is_spam & (kinds == Kind.SETTLED) & ~_are_of_honest_senders(pieces)
    texts = [piece.text for piece in pieces]
    margins = doubting_margins(texts, is_spam, resources) if is_unvouched.any() else None
    if margins is None:
        return np.zeros(len(pieces), bool)
    return np.asarray(is_unvouched & (margins > like_spam(margins, is_spam, kinds == Kind.LESSON)))


def _are_of_honest_senders(pieces: Sequence[Piece]) -> Flags:
    """A real notice looks like the phishing that imitates it, and is what tells the two apart."""
    senders = [clues_in(piece.text) for piece in pieces]
    reported = {
        clues.identities.address
        for clues, piece in zip(senders, pieces, strict=True)
        if clues and piece.is_spam
    }
    return np.array(
        [bool(c and c.is_who_it_says and c.identities.address not in reported) for c in senders]
    )


def like_spam(margins: Floats, is_spam: Flags, is_lesson: Flags) -> float:
    """Returns the margin above which a settled ham is a suspect."""
    limits = [np.quantile(margins[is_spam], SHARE_OF_SPAM, method="lower")]
    if len(reported := margins[is_spam & is_lesson]) >= FEWEST_REPORTED:
        limits.append(np.quantile(reported, SHARE_OF_REPORTED, method="higher"))
    return float(min(limits))
