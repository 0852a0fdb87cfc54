"""The words that say most to a model, for each class."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from spamlogit.base.arrays import Flags
from spamlogit.base.errors import SpamlogitError
from spamlogit.base.unspaced import UNSPACED_CLASS
from spamlogit.features.hashing import find_features
from spamlogit.mail.sections import Text, strings
from spamlogit.model.formats import SCORED_CHARS
from spamlogit.model.model import Model
from spamlogit.model.word_scorer import WordScorer

MOST_MESSAGES = 50_000  # in which the words are counted
FEWEST_MESSAGES, LEAST_SHARE = 2, 0.005  # of its class, that a word must be in
# In a script without spaces, each pair of characters stands in for a word.
_WORD = f"(?=([{UNSPACED_CLASS}]{{2}}))|\\b([^\\W\\d_{UNSPACED_CLASS}]{{2,30}})\\b"

Words = dict[str, list[dict[str, Any]]]  # by class: each `word`, with its `weight`


def strongest_in_the_data(model: Model, texts: Sequence[Text], is_spam: Flags, count: int) -> Words:
    """A default model holds no words, so it is asked about each that is common in one class."""
    if isinstance(model.scorer, WordScorer):
        return strongest_in_the_vocabulary(model, count)
    rows = range(0, len(texts), -(-len(texts) // MOST_MESSAGES))
    in_ham, in_spam = counts = Counter[str](), Counter[str]()
    for row in rows:
        (text,) = strings([texts[row]])
        counts[int(is_spam[row])].update(
            {a or b for a, b in re.findall(_WORD, text[:SCORED_CHARS].lower())}
        )
    spam = max(int(is_spam[rows].sum()), 1)
    ham = max(len(rows) - spam, 1)

    def typical(own: Counter[str], size: int, other: Counter[str], other_size: int) -> list[str]:
        fewest = max(FEWEST_MESSAGES, LEAST_SHARE * size)
        return [w for w, n in own.items() if n >= fewest and n / size > other[w] / other_size]

    of_spam, of_ham = typical(in_spam, spam, in_ham, ham), typical(in_ham, ham, in_spam, spam)
    return {
        "spam": _strongest(zip(of_spam, _weights(model, of_spam), strict=True), count, sign=1),
        "ham": _strongest(zip(of_ham, _weights(model, of_ham), strict=True), count, sign=-1),
    }


def strongest_in_the_vocabulary(model: Model, count: int) -> Words:
    if not isinstance(scorer := model.scorer, WordScorer):
        raise SpamlogitError(
            "only a baseline model holds words; for this one, run `spamlogit train DATA --words N`"
        )
    pairs = list(zip(scorer.vocabulary, scorer.weights.tolist(), strict=True))
    return {"spam": _strongest(pairs, count, sign=1), "ham": _strongest(pairs, count, sign=-1)}


def _weights(model: Model, words: list[str]) -> list[float]:
    """Returns what each adds to the log-odds of a message that is only that word."""
    ngrams = model.teachable().ngrams
    sums = [ngrams.weights.sums(find_features(cleaned)) for cleaned in ngrams.cleaned(words)]
    return [w for each in sums for w in (each.weights / np.sqrt(each.squared_scales)).tolist()]


def _strongest(
    pairs: Iterable[tuple[str, float]], count: int, *, sign: int
) -> list[dict[str, Any]]:
    ranked = sorted((-sign * weight, word) for word, weight in pairs if sign * weight > 0)
    return [{"word": word, "weight": -sign * key} for key, word in ranked[:count]]
