"""What can be judged: a saved model, or fresh ones on a split of the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spamlogit.base.arrays import Flags
from spamlogit.base.errors import SpamlogitError, counted, parameter, warn
from spamlogit.evaluation.scored import Part, Scored, Trial
from spamlogit.model.formats import NEWEST
from spamlogit.model.formats.format import Format
from spamlogit.model.model import Model
from spamlogit.solver.descent import Iteration
from spamlogit.training.options import Options
from spamlogit.training.splits import Groups, check_classes
from spamlogit.training.trainer import train_model


class Subject(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def format(self) -> Format: ...

    def score(self, trial: Trial) -> Scored: ...


@dataclass(frozen=True)
class SavedModel:
    model: Model
    title = "Saved model"

    @property
    def format(self) -> Format:
        return self.model.format

    def score(self, trial: Trial) -> Scored:
        trial.progress("Scoring", None)
        if seen := int(trial.met_by(self.model).sum()):
            warn(
                f"the data overlaps what the model was trained on (at least {seen:,} of "
                f"{counted(len(trial.messages), 'message')}), so these figures flatter it; "
                f"use {parameter('cv', 5)}"
            )
        rows = np.arange(len(trial.messages))
        return Scored([Part(rows, trial.predictions(self.model, rows))], self.format)


@dataclass(frozen=True, kw_only=True)
class FreshModels:
    """Everything that `train` learns, calibration and threshold too, is learnt anew."""

    options: Options
    on_fit: Callable[[Sequence[Iteration]], None] | None = None
    format = NEWEST

    def held_out(self, trial: Trial) -> list[Flags]:
        """For each model, the messages that it scores and does not train on."""
        raise NotImplementedError

    def score(self, trial: Trial) -> Scored:
        check_classes(trial.is_spam)
        texts, held_out = trial.texts(self.format), self.held_out(trial)
        parts: list[Part] = []
        for held in held_out:
            trial.progress("Validating", len(parts) / len(held_out))
            known = [texts[row] for row in (~held).nonzero()[0].tolist()]
            trained = train_model(known, trial.is_spam[~held], self.options, jobs=trial.jobs)
            if self.on_fit:
                self.on_fit(trained.fit.history)
            rows = held.nonzero()[0]
            parts.append(Part(rows, trial.predictions(trained.model, rows)))
        return Scored(parts, self.format)

    def _groups(self, trial: Trial, *, needed: int, asked: str, fix: str) -> Groups:
        groups = Groups(trial.fingerprints(self.format), trial.is_spam, self.options.seed)
        groups.check_labels_differ()
        if groups.smaller_class < needed:
            raise SpamlogitError(
                f"{asked} needs {needed:,} distinct messages of each class, but there are "
                f"{groups.spam_count:,} spam and {groups.ham_count:,} ham{groups.caveat}; {fix}"
            )
        return groups


@dataclass(frozen=True, kw_only=True)
class CrossValidation(FreshModels):
    folds: int

    @property
    def title(self) -> str:
        return f"{self.folds}-fold validation"

    def held_out(self, trial: Trial) -> list[Flags]:
        asked = parameter("cv", self.folds)
        groups = self._groups(trial, needed=self.folds, asked=asked, fix="use fewer folds")
        fold_of = groups.folds(self.folds)
        return [fold_of == fold for fold in range(self.folds)]


@dataclass(frozen=True, kw_only=True)
class HoldOut(FreshModels):
    share: float
    title = "Hold-out"

    def __post_init__(self) -> None:
        if not 0 < self.share < 1:
            raise SpamlogitError(
                f"{parameter('test_size')} must be above 0 and below 1, not {self.share:g}"
            )

    def held_out(self, trial: Trial) -> list[Flags]:
        groups = self._groups(trial, needed=2, asked=parameter("test_size"), fix="add more")
        return [groups.hold_out(self.share)]
