"""A message that has been taught keeps its label, whatever later lessons do to the weights."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Floats
from spamlogit.mail.sections import Text, key_of, plain_bytes, unseen_views
from spamlogit.model.lesson import Aim

NO_EXTRAS = 0  # the checksum of nothing


class LastWords:
    def __init__(self, records: NDArray[np.void], own_threshold: float) -> None:
        self._records = records[records["key"].argsort()]
        self._keys, self._own_threshold = self._records["key"].copy(), own_threshold

    def terms(self, texts: Sequence[Text], log_odds: Floats) -> Floats:
        """Returns (texts,): 0, unless the other terms contradict a lesson on that very message."""
        keys = np.fromiter(map(key_of, texts), np.uint64, len(texts))
        places = self._keys[:-1].searchsorted(keys)
        is_taught = (self._keys[places] == keys) & np.isfinite(log_odds)  # a blank one is ham
        terms = np.zeros(len(texts))
        for row in np.flatnonzero(is_taught).tolist():
            record = self._records[places[row]]
            if record["is_spam"] or extras_of(texts[row]) in (NO_EXTRAS, record["extras"]):
                aim = Aim.past(record["cutoff"], self._own_threshold, is_spam=record["is_spam"])
                terms[row] = aim.last_word(log_odds[row]) - log_odds[row]
        return terms


def extras_of(text: Text) -> int:
    """Returns a checksum of what its key leaves out: any wrapper, and any hidden text.

    Or else a spam could pass by carrying a ham that has been taught.
    """
    if isinstance(text, str):
        return NO_EXTRAS
    wrappers = [each for at, each in enumerate(text.sections) if at != text.original_index]
    return zlib.crc32(b"".join(plain_bytes(each.body) for each in wrappers + unseen_views(text)))
