"""What can be judged: a saved model, or fresh ones on a split of the data."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Protocol, Self

import numpy as np

from spamlogit.base.arrays import Flags
from spamlogit.base.errors import SpamlogitError, counted, parameter, warn
from spamlogit.evaluation import splits
from spamlogit.evaluation.scored import Part, Scored, Trial
from spamlogit.evaluation.splits import Split
from spamlogit.mail.sections import MailText
from spamlogit.model.formats import NEWEST, Format
from spamlogit.model.model import Model
from spamlogit.solver.descent import Fit
from spamlogit.training.options import Options
from spamlogit.training.splits import Groups, check_classes
from spamlogit.training.trainer import train_model, training_texts
from spamlogit.training.vectoriser import Resources


class Subject(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def name(self) -> str:
        """Returns what a picture or a report calls its model."""

    @property
    def format(self) -> Format: ...

    def score(self, trial: Trial) -> Scored: ...


@dataclass(frozen=True)
class SavedModel:
    model: Model
    _: KW_ONLY
    name: str = "the model"
    threshold: float | None = None  # in place of its own
    skip_trained: bool = False
    advice: str = ""  # another way to get fair figures
    title = "Saved model"

    @property
    def format(self) -> Format:
        return self.model.format

    def score(self, trial: Trial) -> Scored:
        trial.progress("Scoring", None)
        to_score, overlap = _without_overlap(
            trial,
            self.model,
            name="the model",
            skips=self.skip_trained,
            advice=self.advice,
        )
        rows = to_score.nonzero()[0]
        part = Part(rows, trial.predictions(self.model, rows, self.threshold))
        return Scored([part], self.format, overlap)


def _without_overlap(
    trial: Trial, model: Model, *, name: str, skips: bool, advice: str = ""
) -> tuple[Flags, int]:
    """Marks the messages to score, and counts those that the model has seen."""
    is_met = trial.met_by(model)
    overlap = int(is_met.sum())
    if skips and is_met.all():
        raise SpamlogitError(f"{name} has seen every message, so none is left; give new ones")
    if overlap and not skips:
        warn(
            f"the data overlaps what {name} was trained on (at least {overlap:,} of "
            f"{counted(len(trial.messages), 'message')}), so these figures are too good; "
            f"use {parameter('skip_trained', True)}{advice}"
        )
    return ~(is_met & skips), overlap


@dataclass(frozen=True, kw_only=True)
class FreshModels:
    """Everything that `train` learns, calibration and threshold too, is learnt anew."""

    options: Options
    name: str
    seed: int  # of the splits
    threshold: float | None = None  # in place of each one's own
    on_fit: Callable[[Fit], None] | None = None
    skip_trained: bool = False  # what the model that they start from has met
    format = NEWEST

    @property
    def title(self) -> str:
        raise NotImplementedError

    def splits(self, trial: Trial) -> list[Split]:
        raise NotImplementedError

    def with_recipe(self, options: Options, *, name: str) -> Self:
        """Returns other models for the same splits."""
        return replace(self, options=options, name=name, threshold=None, on_fit=None)

    def score(self, trial: Trial) -> Scored:
        check_classes(trial.is_spam)
        texts, campaigns = trial.texts(self.format), trial.campaigns(self.format)
        is_mail = 2 * sum(isinstance(text, MailText) for text in texts) > len(texts)
        every_split = [split.without_copies(campaigns) for split in self.splits(trial)]
        for known, _ in every_split:
            if len(set(trial.is_spam[known].tolist())) < 2:
                raise SpamlogitError(
                    "a split leaves its model without both spam and ham to train on, since the "
                    "classes lie in different groups or times; split another way, or add data"
                )
        to_score, overlap = np.ones(len(texts), bool), 0
        if start := self.options.start:
            to_score, overlap = _without_overlap(
                trial, start, name="the starting model", skips=self.skip_trained
            )
            every_split = [split for split in every_split if (split[1] & to_score).any()]
        parts: list[Part] = []
        for known, held in every_split:
            trial.progress("Validating", len(parts) / len(every_split))
            chosen = training_texts([texts[row] for row in known.nonzero()[0].tolist()])
            trained = train_model(
                chosen, trial.is_spam[known], self.options, Resources(trial.jobs), mail=is_mail
            )
            if self.on_fit:
                self.on_fit(trained.fit)
            rows = (held & to_score).nonzero()[0]
            parts.append(Part(rows, trial.predictions(trained.model, rows, self.threshold)))
        if not parts:
            raise SpamlogitError("the starting model has seen every message that is held out")
        return Scored(parts, self.format, overlap)

    def _copies(self, trial: Trial, *, needed: int, asked: str, fix: str) -> Groups:
        Groups(trial.fingerprints(self.format), trial.is_spam, self.seed).check_labels_differ()
        groups = Groups(trial.campaigns(self.format), trial.is_spam, self.seed)
        if groups.smaller_class < needed:
            raise SpamlogitError(
                f"{asked} needs {needed:,} distinct messages of each class, but there are "
                f"{groups.spam_count:,} spam and {groups.ham_count:,} ham{groups.caveat}, with "
                f"near copies as one; {fix}"
            )
        return groups


@dataclass(frozen=True, kw_only=True)
class CrossValidation(FreshModels):
    folds: int
    by_time: bool = False

    @property
    def title(self) -> str:
        return f"{self.folds} periods in turn" if self.by_time else f"{self.folds}-fold validation"

    def splits(self, trial: Trial) -> list[Split]:
        if trial.seconds is not None:
            periods = min(self.folds, len(trial.seconds)) + 1
            return splits.by_time(trial.seconds, [at / periods for at in range(1, periods)])
        if trial.groups is not None:
            return splits.by_group(trial.groups, self.folds, self.seed)
        asked = parameter("cv", self.folds)
        copies = self._copies(trial, needed=self.folds, asked=asked, fix="use fewer folds")
        fold_of = copies.folds(self.folds)
        return [Split.around(fold_of == fold) for fold in range(self.folds)]


@dataclass(frozen=True, kw_only=True)
class HoldOut(FreshModels):
    share: float
    by_time: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.share < 1:
            raise SpamlogitError(
                f"{parameter('test_size')} must be above 0 and below 1, not {self.share:g}"
            )

    @property
    def title(self) -> str:
        return f"The newest {self.share:.0%}" if self.by_time else "Hold-out"

    def splits(self, trial: Trial) -> list[Split]:
        if trial.seconds is not None:
            return splits.by_time(trial.seconds, [1 - self.share])
        if trial.groups is not None:
            return [splits.group_hold_out(trial.groups, self.share, self.seed)]
        copies = self._copies(trial, needed=2, asked=parameter("test_size"), fix="add more")
        return [Split.around(copies.hold_out(self.share))]
