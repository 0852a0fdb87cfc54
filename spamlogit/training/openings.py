"""The first few words of each text, and the subject of each mail, as further rows to train on.

In most data nearly all the spam is long. A model of whole messages learns that short means ham.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Fingerprints, Floats, Indices
from spamlogit.features.fingerprints import scramble
from spamlogit.mail.sections import MailText, Text

FEWEST_WORDS, MOST_WORDS = 4, 8
# Beside the whole message's. More catches more short spam, but ranks whole messages worse. A
# subject was written to stand alone, so it says more than the start of a sentence.
TEXT_WEIGHT, SUBJECT_WEIGHT = 0.012, 0.3
MOST_OPENINGS = 20_000  # about; of more messages, a sample stands for all
OPENING_CHARS = 300


class Openings(NamedTuple):
    texts: list[str]
    origins: Indices  # (openings,) the row of each one's message
    weights: Floats  # (openings,)


def openings_of(texts: Sequence[Text], fingerprints: Fingerprints) -> Openings:
    """A message's fingerprint decides whether it gives one, and how long, so no order matters."""
    one_in = -(-len(texts) // MOST_OPENINGS)
    draws = fingerprints % np.uint64(one_in)
    rows = np.flatnonzero(draws == 0)[: 2 * MOST_OPENINGS]  # or one text's copies might be all
    counts = FEWEST_WORDS + scramble(fingerprints[rows]) % np.uint64(MOST_WORDS - FEWEST_WORDS + 1)
    openings, origins, weights = [], [], []
    for row, count in zip(rows.tolist(), counts.tolist(), strict=True):
        if opening := _opening_of(text := texts[row], words=int(count)):
            openings.append(opening)
            origins.append(row)
            weights.append(SUBJECT_WEIGHT if isinstance(text, MailText) else TEXT_WEIGHT)
    return Openings(openings, np.array(origins, np.intp), np.array(weights) * one_in)


def _opening_of(text: Text, *, words: int) -> str:
    if isinstance(text, MailText):
        return text.sections[0].head.partition("\n")[0]
    pieces = str(text)[:OPENING_CHARS].split(maxsplit=words)
    return " ".join(pieces[:words]) if len(pieces) > words else ""
