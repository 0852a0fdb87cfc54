"""Scores messages under the baseline preset.

It repeats `TfidfVectorizer().transform`, so that predicting neither waits seconds for
scikit-learn to load nor changes with its version.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from spamlogit.base.arrays import Floats
from spamlogit.base.limits import READ_CHARS
from spamlogit.mail.sections import ALTERNATIVE, EVERYTHING, SHOWN, CommentText, MailText, Text
from spamlogit.model.score import Calibration, Scores
from spamlogit.model.scorer import Contributions

WORD = re.compile(r"\b\w\w+\b")


@dataclass(frozen=True)
class WordScorer:
    vocabulary: list[str]
    idf: Floats
    weights: Floats
    bias: float

    @property
    def feature_count(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def _known(self) -> dict[str, tuple[float, float]]:
        pairs = zip(self.idf.tolist(), self.weights.tolist(), strict=True)
        return dict(zip(self.vocabulary, pairs, strict=True))

    def _word_weights(self, text: str) -> dict[str, float]:
        counts = Counter(WORD.findall(text[:READ_CHARS].lower()))
        tf_idf = {
            word: n * self._known[word][0] for word, n in counts.items() if word in self._known
        }
        norm = math.hypot(*tf_idf.values())
        return {word: value / norm * self._known[word][1] for word, value in tf_idf.items()}

    def score(self, texts: Sequence[Text]) -> Scores:
        chosen = list(map(self._worst_view, texts))
        margins = [self._margin(text) for text, _ in chosen]
        is_blank = np.array([not text.strip() for text, _ in chosen], bool)
        return Scores.of_whole(np.array(margins), is_blank=is_blank)

    def _margin(self, text: str) -> float:
        return math.fsum(self._word_weights(text).values()) + self.bias

    def _worst_view(self, text: Text) -> tuple[str, str | None]:
        """Its text and its name. Without calibration, a line alone cannot be judged."""
        if not isinstance(text, MailText):
            return as_typed(text), None
        views = [
            (str(text), SHOWN),
            *(
                (s.full_text, s.view)
                for s in text.other_views
                if s.view in (EVERYTHING, ALTERNATIVE)
            ),
        ]
        return max(views, key=lambda view: self._margin(view[0])) if views[1:] else views[0]

    def contributions(self, text: Text, scores: Scores) -> Contributions:
        text, view = self._worst_view(text)
        spellings = {word.lower(): word for word in reversed(WORD.findall(text[:READ_CHARS]))}
        pieces = [(spellings.get(word, word), w) for word, w in self._word_weights(text).items()]
        return Contributions(pieces, self.bias, view=view)

    def calibrated(self, calibration: Calibration) -> Self:
        slope, intercept = calibration.slope, calibration.intercept
        return replace(self, weights=self.weights * slope, bias=self.bias * slope + intercept)

    def to_plain(self) -> dict[str, Any]:
        return {
            "vocabulary": self.vocabulary,
            "idf": self.idf.astype("<f8").tobytes(),
            "weights": self.weights.astype("<f8").tobytes(),
            "bias": self.bias,
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        vocabulary, bias = list(plain["vocabulary"]), float(plain["bias"])
        idf, weights = np.frombuffer(plain["idf"], "<f8"), np.frombuffer(plain["weights"], "<f8")
        if not (
            len(vocabulary) == len(idf) == len(weights)
            and np.all(idf > 0)
            and np.isfinite(weights.sum() + bias)
        ):
            raise ValueError("its weights do not fit together")
        return cls(vocabulary, idf, weights, bias)


def as_typed(text: Text) -> str:
    """The baseline is scikit-learn's recipe, and that takes no notice of a comment's markup."""
    return text.captions[0] if isinstance(text, CommentText) else str(text)
