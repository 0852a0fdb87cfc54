"""Finds a piece that marks nearly all the spam and no ham, as another filter's tag would."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from spamlogit.base.arrays import Flags
from spamlogit.mail.sections import Text

NEARLY_ALL, HARDLY_ANY = 0.9, 0.005
FEWEST, MOST = 20, 400  # distinct messages of a class that are looked at
END_CHARS = 1_500  # a filter writes at the start or the end
SEED_CHARS = (5, 24)  # a tag, or a sentence of common words
LONGEST_SHOWN = 120


def find_boilerplate(texts: Sequence[Text], is_spam: Flags) -> str | None:
    of_classes = _sample(is_spam), _sample(~is_spam)
    # In one pass, since the texts may lie on disk.
    ends = {row: _ends(str(texts[row])) for row in sorted(chain(*of_classes))}
    spam, ham = (list(dict.fromkeys(ends[row] for row in rows)) for rows in of_classes)
    if min(len(spam), len(ham)) < FEWEST:
        return None
    # Any three are unlikely all to lack it.
    for example in spam[0], spam[len(spam) // 2], spam[-1]:
        for length in SEED_CHARS:
            for start in range(0, len(example) - length + 1, length // 3):
                seed = example[start : start + length]
                if _is_in_nearly_all(seed, spam) and _is_in_hardly_any(seed, ham):
                    return _widened(example, start, start + length, spam)
    return None


def _sample(rows: Flags) -> list[int]:
    """Spread over the data, since the filter may have been set up halfway through it."""
    numbers = rows.nonzero()[0]
    places = np.linspace(0, len(numbers) - 1, min(MOST, len(numbers))).astype(int)
    return list(map(int, numbers[places]))


def _ends(text: str) -> str:
    return text if len(text) <= 2 * END_CHARS else f"{text[:END_CHARS]}\n{text[-END_CHARS:]}"


def _is_in_nearly_all(piece: str, texts: list[str]) -> bool:
    if sum(piece in text for text in texts[:: len(texts) // 8][:8]) < 5:  # spares the full count
        return False
    return sum(piece in text for text in texts) >= NEARLY_ALL * len(texts)


def _is_in_hardly_any(piece: str, texts: list[str]) -> bool:
    return sum(piece in text for text in texts) <= HARDLY_ANY * len(texts)


def _widened(example: str, start: int, end: int, spam: list[str]) -> str:
    def still_marks(first: int, last: int) -> bool:
        fits = first >= 0 and last <= len(example) and last - first <= LONGEST_SHOWN
        return fits and _is_in_nearly_all(example[first:last], spam)

    while still_marks(start - 1, end):
        start -= 1
    while still_marks(start, end + 1):
        end += 1
    return example[start:end].strip()
