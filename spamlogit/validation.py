"""Judges fresh models by cross-validation or a hold-out, and a saved model on new messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spamlogit.arrays import Fingerprints, Flags, Floats, Indices
from spamlogit.errors import SpamlogitError, counted, warn
from spamlogit.features.fingerprints import fingerprints
from spamlogit.metrics import Predictions, Report, pooled_report, report
from spamlogit.model import Model, trained_on
from spamlogit.options import Options
from spamlogit.progress import Progress, no_progress
from spamlogit.splits import Groups


class Scored(NamedTuple):
    """The messages that one model scored, by their place in the data."""

    rows: Indices
    predictions: Predictions
    history: Sequence[tuple[float, float]] = ()  # of the fit, for a fresh model


class Evaluation(NamedTuple):
    parts: list[Scored]

    @property
    def rows(self) -> Indices:
        return np.concatenate([part.rows for part in self.parts])

    @property
    def is_spam(self) -> Flags:
        return np.concatenate([part.predictions.is_spam for part in self.parts])

    @property
    def probabilities(self) -> Floats:
        return np.concatenate([part.predictions.probabilities for part in self.parts])

    def report(self) -> Report:
        folds = [part.predictions for part in self.parts]
        return pooled_report(folds) if len(folds) > 1 else report(folds[0])

    def mistakes(self, most: int) -> list[tuple[int, float]]:
        """The row and probability of the most confident ones."""
        is_spam, probabilities = self.is_spam, self.probabilities
        wrong = np.concatenate([part.predictions.blocked for part in self.parts]) != is_spam
        belief_in_truth = np.where(is_spam, probabilities, 1 - probabilities)
        worst = wrong.nonzero()[0][belief_in_truth[wrong].argsort(kind="stable")[:most]]
        return list(zip(self.rows[worst].tolist(), probabilities[worst].tolist(), strict=True))


@dataclass(frozen=True)
class Evaluator:
    texts: Sequence[str]
    is_spam: Flags
    threshold: float | None = None  # in place of each model's own
    jobs: int | None = None
    progress: Progress = no_progress

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return fingerprints(self.texts, self.jobs)

    def predictions(self, model: Model, rows: Indices) -> Predictions:
        probabilities = model.predict_proba([self.texts[row] for row in rows.tolist()], self.jobs)
        threshold = model.threshold if self.threshold is None else self.threshold
        return Predictions(self.is_spam[rows], probabilities, threshold)

    def score_saved(self, model: Model) -> Evaluation:
        self.progress("Scoring", None)
        if seen := int(trained_on(model, self._fingerprints).sum()):
            warn(
                f"the data overlaps what the model was trained on (at least {seen:,} of "
                f"{counted(len(self.texts), 'message')}), so these figures flatter it; use --cv 5"
            )
        rows = np.arange(len(self.texts))
        return Evaluation([Scored(rows, self.predictions(model, rows))])

    def cross_validate(self, folds: int, options: Options) -> Evaluation:
        groups = self._groups(options, folds, f"--cv {folds}", "use fewer folds")
        fold_of = groups.folds(folds)
        return self._score_fresh([fold_of == fold for fold in range(folds)], options)

    def hold_out(self, share: float, options: Options) -> Evaluation:
        groups = self._groups(options, 2, "--test-size", "add more")
        return self._score_fresh([groups.hold_out(share)], options)

    def _groups(self, options: Options, needed: int, flag: str, fix: str) -> Groups:
        from spamlogit.training import check_classes

        check_classes(self.is_spam)
        groups = Groups(self._fingerprints, self.is_spam, options.seed)
        if groups.smaller_class < needed:
            raise SpamlogitError(
                f"{flag} needs {needed:,} distinct messages of each class, but there are "
                f"{groups.spam_count:,} spam and {groups.ham_count:,} ham; {fix}"
            )
        return groups

    def _score_fresh(self, held_out: list[Flags], options: Options) -> Evaluation:
        """Everything that `train` learns, calibration and threshold too, is learnt anew."""
        from spamlogit.training import train_model

        parts: list[Scored] = []
        for held in held_out:
            self.progress("Validating", len(parts) / len(held_out))
            texts = [self.texts[row] for row in (~held).nonzero()[0].tolist()]
            model, fit, _ = train_model(texts, self.is_spam[~held], options, jobs=self.jobs)
            rows = held.nonzero()[0]
            parts.append(Scored(rows, self.predictions(model, rows), fit.history))
        return Evaluation(parts)

    def compare(self, new: Model, of_new: Evaluation, old: Model) -> Report:
        """The verdicts fixed and broken, and the chance of so many broken if neither is worse."""
        from scipy.special import bdtrc

        prints = self._fingerprints
        rows = (~trained_on(new, prints) & ~trained_on(old, prints)).nonzero()[0]
        (scored,) = of_new.parts  # from `score_saved`: every message, in order
        new_right = scored.predictions.blocked[rows] == self.is_spam[rows]
        old_right = self.predictions(old, rows).blocked == self.is_spam[rows]
        fixed, broken = int((new_right & ~old_right).sum()), int((old_right & ~new_right).sum())
        p_value = float(bdtrc(broken - 1, fixed + broken, 0.5)) if broken else 1.0
        return {
            "fixed": fixed,
            "broken": broken,
            "left_out": len(self.texts) - len(rows),
            "p_value": p_value if len(rows) else None,
        }
