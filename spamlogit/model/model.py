"""A trained filter: it scores, explains and learns messages, and goes to and from a file."""

import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Floats
from spamlogit.base.errors import SpamlogitError, counted, warn
from spamlogit.base.labels import checked_labels
from spamlogit.base.messages import Message, checked_messages
from spamlogit.base.parallel import ordered_map
from spamlogit.features.cleaning import split_blocks
from spamlogit.features.fingerprints import BLANK
from spamlogit.model import file
from spamlogit.model.formats import FORMATS
from spamlogit.model.formats.format import Format
from spamlogit.model.lessons import Lessons
from spamlogit.model.outcomes import Forgotten, Learned
from spamlogit.model.scorer import Scorer, Scores
from spamlogit.model.verdicts import LABELS, Judge
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.stats.probabilities import sigmoid

if TYPE_CHECKING:
    from spamlogit.model.teacher import Teacher

STARTER = "starter"
STARTER_PATH = os.path.join(os.path.dirname(os.path.dirname(__file__)), "starter.joblib")
INFO_KEYS = {
    *("version", "options", "messages", "spam", "ham", "mail", "features"),
    *("calibrated", "converged", "threshold", "validation"),
}


class Reason(NamedTuple):
    text: str
    weight: float


class _Explained(NamedTuple):
    probability: float
    bias: float | None
    reasons: list[Reason]  # strongest first


class Explanation(_Explained):
    """`bias` and the weights add up to the log-odds. A blank message has none: `bias` is None.

    Where one passage decided, `passage` holds it. It is no item of the tuple, which stays a triple.
    """

    passage: str | None = None


class Model:
    """Made by `spamlogit.train` or `spamlogit.load`. `info` holds what `inspect` shows.

    Wherever a method takes a text, `bytes` are a raw mail.
    """

    def __init__(
        self, format: Format, scorer: Scorer, info: dict[str, Any], fingerprints: Fingerprints
    ) -> None:
        self.format, self.scorer, self.info = format, scorer, info
        self._trained, self._fingerprints = scorer, fingerprints
        self.lessons = Lessons()
        self.id: str | None = None  # of the file that it was read from or saved to

    @property
    def threshold(self) -> float:
        return float(self.info["threshold"])

    def predict_proba(self, texts: Iterable[Message], jobs: int | None = None) -> Floats:
        """The probability of spam for each text."""
        return sigmoid(self.scores(texts, jobs).log_odds)

    def scores(self, texts: Iterable[Message], jobs: int | None = None) -> Scores:
        blocks = split_blocks(self.format.texts(checked_messages(texts)))
        return Scores.joined(ordered_map(self.scorer.score, blocks, jobs))

    def predict(self, texts: Iterable[Message], jobs: int | None = None) -> list[str]:
        """The label of each text: "spam" or "ham"."""
        verdicts = Judge(self.threshold)(self.predict_proba(texts, jobs))
        return [LABELS[verdict] for verdict in verdicts.tolist()]

    def explain(self, text: Message) -> Explanation:
        (text,) = self.format.texts(checked_messages([text]))
        scores = self.scorer.score([text])
        log_odds = scores.log_odds
        if log_odds[0] == -math.inf:
            return Explanation(0.0, None, [])
        weights: dict[str, float] = {}
        pieces, bias, passage = self.scorer.contributions(text, scores)
        for piece, weight in pieces:
            weights[piece] = weights.get(piece, 0) + weight
        reasons = sorted(map(Reason._make, weights.items()), key=lambda r: -abs(r.weight))
        explanation = Explanation(float(sigmoid(log_odds)[0]), bias, reasons)
        explanation.passage = passage
        return explanation

    def learn(self, texts: Iterable[Message], labels: Iterable[object]) -> Learned:
        """Corrects the model in memory, one message after another."""
        messages = checked_messages(texts)
        is_spam, teacher = checked_labels(labels, len(messages)), self._teacher()
        outcome = teacher.learn(self.format.texts(messages), is_spam)
        self._adopt(teacher.lessons)
        if outcome.still_wrong:
            warn(
                f"{counted(outcome.still_wrong, 'lesson')} did not stick; a blank message is "
                "always ham, and near copies cannot have different labels"
            )
        return outcome

    def forget(self, texts: Iterable[Message]) -> Forgotten:
        """Takes back the lessons about those messages."""
        teacher = self._teacher()
        outcome = teacher.forget(self.format.texts(checked_messages(texts)))
        self._adopt(teacher.lessons)
        return outcome

    def check_can_learn(self) -> WindowScorer:
        if isinstance(self._trained, WindowScorer):
            return self._trained
        is_baseline = self.info["options"]["preset"] == "baseline"
        raise SpamlogitError(
            f"a {'baseline' if is_baseline else 'format 1'} model cannot learn; make one that can "
            "with `spamlogit train DATA` and the default preset"
        )

    def _teacher(self) -> "Teacher":
        from spamlogit.model.teacher import Teacher

        return Teacher(self.check_can_learn(), self.lessons, self.threshold)

    def _adopt(self, lessons: Lessons) -> None:
        if lessons is not self.lessons:
            self.scorer = lessons.applied_to(self.check_can_learn())
            self.lessons, self.id = lessons, None

    def has_met(self, fingerprints: Fingerprints) -> Flags:
        """Marks the messages that the model is known to have met, in training or as lessons."""
        met = np.concatenate([self._fingerprints, self.lessons.records["fingerprint"]])
        return np.isin(fingerprints, met[met != BLANK])

    def describe(self, path: str) -> dict[str, Any]:
        """The JSON of `inspect`."""
        own = {"model": path, "format": self.format.number, **self.info}
        return own | {"id": self.id, "lessons": self.lessons.count}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Any model at `path` stays whole until the new one is."""
        with self.saving(path):
            pass

    @contextmanager
    def saving(self, path: str | os.PathLike[str]) -> Iterator[None]:
        """Writes the file now, and puts it at `path` only if the block ends well."""
        content = {
            "format": self.format.number,
            # Pickle shares equal strings only if they are one object; JSON makes that uniform.
            "info": json.loads(json.dumps(self.info)),
            "scorer": self._trained.to_plain(),
            "fingerprints": self._fingerprints.astype("<u8").tobytes(),
        }
        if self.lessons.count:
            content["lessons"] = self.lessons.to_plain()
        with file.writing(path, content) as self.id:
            yield


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model file, or the bundled model for "starter". It never runs code."""
    content = file.read(STARTER_PATH if path == STARTER else path)
    if (format := FORMATS.get(content["format"])) is None:
        raise SpamlogitError(
            f"{path}: the model has format {content['format']}, and this release reads up to "
            f"format {max(FORMATS)}; upgrade to a newer spamlogit"
        )
    try:
        info = content["info"]
        if not (info.keys() >= INFO_KEYS and 0 <= info["threshold"] <= 1):
            raise ValueError("its description is incomplete")
        scorer = format.scorer_readers[info["options"]["preset"]](content["scorer"])
        model = Model(format, scorer, info, np.frombuffer(content["fingerprints"], "<u8"))
        if "lessons" in content:
            model._adopt(Lessons.from_plain(content["lessons"]))
        model.id = content["id"]
        return model
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise SpamlogitError(f"{path}: not a valid spamlogit model: {error}") from error
