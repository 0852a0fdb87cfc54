"""`spamlogit.train`."""

from collections.abc import Iterable

import numpy as np

from spamlogit.errors import SpamlogitError, quoted
from spamlogit.loader.labels import Labels
from spamlogit.model import Model, checked_texts
from spamlogit.options import Options
from spamlogit.training import train_model


def train(
    texts: Iterable[str],
    labels: Iterable[object],
    *,
    preset: str = "default",
    solver: str = "newton",
    C: float | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    target_fpr: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Model:
    """Trains a model. A label is "spam" or "ham", 1 or 0, True or False.

    The options are those of `spamlogit train`. Bad input raises `SpamlogitError`, and a weak
    result gives a `SpamlogitWarning`.
    """
    options = Options(preset, solver, C, tol, max_iter, target_fpr, seed)
    texts, names = checked_texts(texts), list(map(str, labels))
    if len(texts) != len(names):
        raise SpamlogitError(f"there are {len(texts):,} texts but {len(names):,} labels")
    meanings = {name: Labels().is_spam(name) for name in dict.fromkeys(names)}
    for name, meaning in meanings.items():
        if meaning is None:
            raise SpamlogitError(f"unknown label {quoted(name)}; use spam and ham, or 1 and 0")
    is_spam = np.array([meanings[name] for name in names], bool)
    return train_model(texts, is_spam, options, jobs=jobs).model
