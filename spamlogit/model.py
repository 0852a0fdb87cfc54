"""A trained filter: it scores and explains messages, and goes to and from a file."""

import json
import math
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from spamlogit import model_file
from spamlogit.arrays import Fingerprints, Flags, Floats
from spamlogit.errors import SpamlogitError
from spamlogit.features.cleaning import split_blocks
from spamlogit.features.ngram_scorer import NgramScorer
from spamlogit.features.scorer import Scorer, Scores, sigmoid
from spamlogit.parallel import ordered_map
from spamlogit.verdicts import LABELS, Judge

STARTER = "starter"
STARTER_PATH = os.path.join(os.path.dirname(__file__), "starter.joblib")
INFO_KEYS = {
    *("version", "options", "messages", "spam", "ham", "mail", "features"),
    *("calibrated", "converged", "threshold", "validation"),
}


class Reason(NamedTuple):
    text: str
    weight: float


class Explanation(NamedTuple):
    """`bias` and the weights add up to the log-odds. A blank message has none: `bias` is None."""

    probability: float
    bias: float | None
    reasons: list[Reason]  # strongest first


class Model:
    """Made by `spamlogit.train` or `spamlogit.load`. `info` holds what `inspect` shows."""

    def __init__(self, scorer: Scorer, info: dict[str, Any], fingerprints: Fingerprints) -> None:
        self._scorer = scorer
        self._fingerprints = fingerprints
        self.info = info

    @property
    def threshold(self) -> float:
        return float(self.info["threshold"])

    def predict_proba(self, texts: Iterable[str], jobs: int | None = None) -> Floats:
        """The probability of spam for each text."""
        blocks = ordered_map(self._scorer.score, split_blocks(checked_texts(texts)), jobs)
        return sigmoid(Scores.joined(blocks).log_odds)

    def predict(self, texts: Iterable[str], jobs: int | None = None) -> list[str]:
        """The label of each text: "spam" or "ham"."""
        verdicts = Judge(self.threshold)(self.predict_proba(texts, jobs))
        return [LABELS[verdict] for verdict in verdicts.tolist()]

    def explain(self, text: str) -> Explanation:
        scores = self._scorer.score(checked_texts([text]))
        log_odds = scores.log_odds
        if log_odds[0] == -math.inf:
            return Explanation(0.0, None, [])
        weights: dict[str, float] = {}
        for piece, weight in self._scorer.contributions(text, scores):
            weights[piece] = weights.get(piece, 0) + weight
        reasons = sorted(map(Reason._make, weights.items()), key=lambda r: -abs(r.weight))
        return Explanation(float(sigmoid(log_odds)[0]), self._scorer.bias, reasons)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Any file at `path` stays whole until the new one is."""
        content = {
            # Pickle shares equal strings only if they are one object; JSON makes that uniform.
            "info": json.loads(json.dumps(self.info)),
            "scorer": self._scorer.to_plain(),
            "fingerprints": self._fingerprints.astype("<u8").tobytes(),
        }
        model_file.write(path, content)


def trained_on(model: Model, fingerprints: Fingerprints) -> Flags:
    """Marks the messages that the model is known to have met in training."""
    return np.isin(fingerprints, model._fingerprints)


def describe(model: Model, path: str) -> dict[str, Any]:
    """The JSON of `inspect`."""
    return {"model": path, "format": model_file.FORMAT, **model.info}


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model file, or the bundled model for "starter". It never runs code."""
    content = model_file.read(STARTER_PATH if path == STARTER else path)
    try:
        info = content["info"]
        if not (info.keys() >= INFO_KEYS and 0 <= info["threshold"] <= 1):
            raise ValueError("its description is incomplete")
        scorer: Scorer
        if info["options"]["preset"] == "baseline":
            from spamlogit.features.word_scorer import WordScorer

            scorer = WordScorer.from_plain(content["scorer"])
        else:
            scorer = NgramScorer.from_plain(content["scorer"])
        return Model(scorer, info, np.frombuffer(content["fingerprints"], "<u8"))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise SpamlogitError(f"{path}: not a valid spamlogit model: {error}") from error


def checked_texts(texts: Iterable[str]) -> Sequence[str]:
    if isinstance(texts, str | bytes):
        raise TypeError("texts must be a list of strings; for one message, pass [text]")
    texts = list(texts)
    for kind in set(map(type, texts)):
        if not issubclass(kind, str):
            raise TypeError(f"every text must be a string, but one is a {kind.__name__}")
    return texts
