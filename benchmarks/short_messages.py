"""Messages cut to a few words."""

from collections.abc import Iterator

import numpy as np

from benchmarks.fold_models import FoldModels

WORDS = 6
WITH_SPACES = "sms", "youtube", "india", "indonesian", "telegram"


def first_words(text: str) -> str:
    return " ".join(text.split()[:WORDS])


def middle_words(text: str) -> str:
    """Training takes its short rows from the start of a message, so these are a harder test."""
    words = text.split()
    start = max(len(words) - WORDS, 0) // 2
    return " ".join(words[start : start + WORDS])


def blocked_shares(folds: FoldModels) -> list[float]:
    """Returns those of the spam and of the ham: cut to their first words, then to their middle."""
    corpus = folds.corpus
    return [
        folds.blocked_share(lambda held, cut=cut, of=of: list(map(cut, corpus.pick(held & of))))
        for cut in (first_words, middle_words)
        for of in (corpus.is_spam, ~corpus.is_spam)
    ]


def rows(by_name: dict[str, FoldModels]) -> Iterator[list[str]]:
    shares = {name: blocked_shares(by_name[name]) for name in WITH_SPACES if name in by_name}
    for name, each in (shares | {"Mean": np.mean(list(shares.values()), axis=0)}).items():
        yield [name, *(f"{share:.1%}" for share in each)]
