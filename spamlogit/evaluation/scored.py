"""Labelled messages, and the scores that one or several models gave them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Floats, Indices
from spamlogit.base.progress import Progress, no_progress
from spamlogit.features.campaigns import NO_MARK, campaign_marks
from spamlogit.features.fingerprints import fingerprints
from spamlogit.mail.sections import Readable, Text, as_it_came, originals
from spamlogit.model.formats import Format
from spamlogit.model.model import Model
from spamlogit.stats.metrics import (
    Figures,
    Predictions,
    figures_among,
    figures_of,
    pooled,
    pooled_figures,
)
from spamlogit.stats.probabilities import sigmoid


@dataclass(frozen=True)
class Mistake:
    source: str
    text: str
    label: str  # the one that the data gives
    probability: float


class Part(NamedTuple):
    """The messages that one model scored."""

    rows: Indices  # their places in the data
    predictions: Predictions


@dataclass(frozen=True)
class Trial:
    """Labelled messages that models are tried on. Each format reads them once, in its own way."""

    messages: Sequence[Readable]
    is_spam: Flags
    source: Callable[[int], str] = str  # where a row came from
    places: Indices | None = None  # of the messages in their dataset, which may have more
    groups: Sequence[str] | None = None
    seconds: Floats | None = None  # when each was sent
    skipped: int = 0  # rows of the data that are not among the messages
    jobs: int | None = None
    progress: Progress = no_progress
    _texts: dict[int, Sequence[Text]] = field(default_factory=dict, init=False)
    _fingerprints: dict[int, Fingerprints] = field(default_factory=dict, init=False)
    _campaigns: dict[int, Fingerprints] = field(default_factory=dict, init=False)

    def texts(self, format: Format) -> Sequence[Text]:
        if format.number not in self._texts:
            self._texts[format.number] = format.texts(self.messages)
        return self._texts[format.number]

    def fingerprints(self, format: Format) -> Fingerprints:
        if format.number not in self._fingerprints:
            self._fingerprints[format.number] = fingerprints(
                originals(self.texts(format)), self.jobs
            )
        return self._fingerprints[format.number]

    def campaigns(self, format: Format) -> Fingerprints:
        """Returns a number for each message, which its near copies share."""
        if format.number not in self._campaigns:
            marks = campaign_marks(originals(self.texts(format)), self.jobs)
            np.copyto(marks, self.fingerprints(format), where=marks == NO_MARK)
            self._campaigns[format.number] = marks
        return self._campaigns[format.number]

    def met_by(self, model: Model) -> Flags:
        return model.has_met(self.fingerprints(model.format))

    def predictions(self, model: Model, rows: Indices, threshold: float | None) -> Predictions:
        """`threshold` is in place of the model's own."""
        texts = self.texts(model.format)
        probabilities = sigmoid(
            model.scores_of([texts[row] for row in rows.tolist()], self.jobs).log_odds
        )
        threshold = model.threshold if threshold is None else threshold
        campaigns = self.campaigns(model.format)[rows]
        return Predictions(self.is_spam[rows], probabilities, threshold, campaigns)


class Scored(NamedTuple):
    parts: list[Part]
    format: Format  # of the models
    overlap: int = 0  # messages that a saved model has met, scored or not

    @property
    def rows(self) -> Indices:
        return np.concatenate([part.rows for part in self.parts])

    @property
    def is_spam(self) -> Flags:
        return np.concatenate([part.predictions.is_spam for part in self.parts])

    @property
    def probabilities(self) -> Floats:
        return np.concatenate([part.predictions.probabilities for part in self.parts])

    @property
    def blocked(self) -> Flags:
        return np.concatenate([part.predictions.blocked for part in self.parts])

    @property
    def predictions(self) -> Predictions:
        return pooled([part.predictions for part in self.parts])[0]

    def among(self, is_wanted: Flags) -> "Scored":
        """`is_wanted` marks rows of the data."""
        kept = ((part, is_wanted[part.rows]) for part in self.parts)
        parts = [Part(part.rows[at], part.predictions.pick(at)) for part, at in kept if at.any()]
        return self._replace(parts=parts)

    def figures(self) -> Figures:
        folds = [part.predictions for part in self.parts]
        return pooled_figures(folds) if len(folds) > 1 else figures_of(folds[0])

    def figures_at(self, subsets: Iterable[Indices]) -> list[Figures]:
        """For each list of places in `rows`."""
        return figures_among([part.predictions for part in self.parts], subsets)

    def mistakes(self, trial: Trial, most: int, *, among: Flags | bool = True) -> list[Mistake]:
        """Returns the most confident ones. `among` marks places in `rows`."""
        is_spam, probabilities = self.is_spam, self.probabilities
        wrong = (self.blocked != is_spam) & among
        belief_in_truth = np.where(is_spam, probabilities, 1 - probabilities)
        worst = wrong.nonzero()[0][belief_in_truth[wrong].argsort(kind="stable")[:most]]
        texts = trial.texts(self.format)
        pairs = zip(self.rows[worst].tolist(), probabilities[worst].tolist(), strict=True)
        return [
            Mistake(
                trial.source(row),
                as_it_came(trial.messages[row], texts[row]),
                "spam" if trial.is_spam[row] else "ham",
                probability,
            )
            for row, probability in pairs
        ]
