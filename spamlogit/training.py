"""Labelled messages in, a calibrated and validated model out."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from spamlogit import __version__
from spamlogit.arrays import Fingerprints, Flags, Floats, Indices
from spamlogit.calibration import Calibration, HeldOut
from spamlogit.errors import SpamlogitError, counted, warn
from spamlogit.features.cleaning import split_blocks
from spamlogit.features.fingerprints import BLANK
from spamlogit.features.ngram_vectoriser import NgramVectoriser
from spamlogit.features.scorer import Scorer, Scores
from spamlogit.features.vectoriser import Vectoriser
from spamlogit.model import Model
from spamlogit.options import PLENTY_MESSAGES, Options, Settings
from spamlogit.parallel import ordered_map
from spamlogit.progress import Progress, no_progress
from spamlogit.solver.descent import Fit
from spamlogit.solver.fitting import solve
from spamlogit.solver.objective import Objective
from spamlogit.splits import Duplicates, Groups

FOLDS = 5
# Counts of distinct messages in the smaller class.
CALIBRATE_FROM = 10
SMALL_CLASS = 50
# With plenty of messages and this many of each class, one
# hold-out says as much as five folds, in a third of the time.
PLENTY_IN_CLASS, HOLD_OUT_SHARE = 2_000, 0.1
MOST_FINGERPRINTS = 100_000


class Trained(NamedTuple):
    model: Model
    fit: Fit
    duplicates: Duplicates


class _Fitted(NamedTuple):
    scorer: Scorer
    fit: Fit


def train_model(
    texts: Sequence[str],
    is_spam: Flags,
    options: Options,
    *,
    mail: bool = False,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Trained:
    check_classes(is_spam)
    settings = options.settled(len(texts))
    trainer = _Trainer(texts, is_spam, settings, jobs, progress)
    groups = Groups(trainer.vectoriser.fingerprints, is_spam, options.seed)

    if groups.smaller_class < FOLDS:
        final, held_out = trainer.fit(np.ones(len(texts), bool), jobs, stage="Fitting"), None
    elif len(texts) >= PLENTY_MESSAGES and groups.smaller_class >= PLENTY_IN_CLASS:
        final, held_out = trainer.fit_with_hold_out(groups)
    else:
        final, held_out = trainer.fit_with_folds(groups)

    wants_platt = options.preset == "default" and groups.smaller_class >= CALIBRATE_FROM
    calibration, validation = Calibration(), None
    if held_out:
        calibration = held_out.calibrate(wants_platt, options.target_fpr)
        validation = held_out.validate(wants_platt, options.target_fpr)
    _warn_of_weaknesses(options, groups, final.fit, held_out, calibration)

    spam = int(is_spam.sum())
    info = {
        "version": __version__,
        "options": settings._asdict(),
        "messages": len(texts),
        "spam": spam,
        "ham": len(texts) - spam,
        "mail": mail,
        "features": final.scorer.feature_count,
        "calibrated": calibration.platt is not None,
        "converged": final.fit.stop == "converged",
        "threshold": calibration.threshold,
        "validation": validation,
    }
    scorer = final.scorer.calibrated(*calibration.platt or (1.0, 0.0), calibration.threshold)
    model = Model(scorer, info, _sample(trainer.vectoriser.fingerprints))
    return Trained(model, final.fit, groups.duplicates)


def check_classes(is_spam: Flags) -> None:
    if not len(is_spam):
        raise SpamlogitError("there are no messages to train on")
    if is_spam.all() or not is_spam.any():
        raise SpamlogitError(
            f"only one class: every message is {'spam' if is_spam[0] else 'ham'}, and both spam "
            "and ham are needed; add the other class, or check --label-column and --spam-label"
        )


class _Trainer:
    def __init__(
        self,
        texts: Sequence[str],
        is_spam: Flags,
        options: Settings,
        jobs: int | None,
        progress: Progress,
    ) -> None:
        self._texts, self._is_spam, self._options = texts, is_spam, options
        self._jobs, self._progress = jobs, progress
        self.vectoriser: Vectoriser
        if options.preset == "baseline":
            from spamlogit.features.word_vectoriser import WordVectoriser

            progress("Vectorising", None)
            self.vectoriser = WordVectoriser(texts, jobs)
        else:
            self.vectoriser = NgramVectoriser(texts, options.tol, jobs, progress)
        if (self.vectoriser.fingerprints == BLANK).all():
            raise SpamlogitError("every message is blank; name the text with --text-column")

    def fit(
        self, rows: Flags, jobs: int | None, start: Floats | None = None, stage: str = ""
    ) -> _Fitted:
        options, is_spam = self._options, self._is_spam
        matrix, make_scorer = self.vectoriser.fit(is_spam, rows, jobs)
        costs = options.C * rows.astype(np.float64)
        if options.preset == "default":
            # Both classes weigh the same; calibration then restores the real odds.
            spam_share = is_spam[rows].mean()
            costs /= 2 * np.where(is_spam, spam_share, 1 - spam_share)
        objective = Objective(matrix, is_spam.astype(float), costs)
        progress = self._progress if stage else no_progress
        report = partial(progress, stage)
        report(0)
        fit = solve(objective, options.solver, options.tol, options.max_iter, start, report)
        return _Fitted(make_scorer(fit.coefficients), fit)

    def _score(self, scorer: Scorer, rows: Indices, jobs: int | None) -> Scores:
        blocks = split_blocks([self._texts[row] for row in rows.tolist()])
        return Scores.joined(ordered_map(scorer.score, blocks, jobs))

    def fit_with_folds(self, groups: Groups) -> tuple[_Fitted, HeldOut]:
        """Each fold starts from zero: a start from another would carry what it must not see."""
        fold_of = groups.folds(FOLDS)

        def fit_without(fold: int) -> tuple[_Fitted, Scores]:
            fitted = self.fit(fold_of != fold, jobs=1)
            return fitted, self._score(fitted.scorer, (fold_of == fold).nonzero()[0], jobs=1)

        # No message is in the last fold, so that fit is the final one.
        scores = []
        self._progress("Fitting", 0)
        for fitted, fold_scores in ordered_map(fit_without, range(FOLDS + 1), self._jobs):
            final = fitted
            scores.append(fold_scores)
            self._progress("Fitting", len(scores) / (FOLDS + 1))
        order = fold_of.argsort(kind="stable")
        return final, HeldOut(Scores.joined(scores), self._is_spam[order], fold_of[order], True)

    def fit_with_hold_out(self, groups: Groups) -> tuple[_Fitted, HeldOut]:
        held = groups.hold_out(HOLD_OUT_SHARE)
        first = self.fit(~held, self._jobs, stage="Fitting without the hold-out")
        scores = self._score(first.scorer, held.nonzero()[0], self._jobs)
        final = self.fit(np.ones_like(held), self._jobs, first.fit.coefficients, "Fitting")
        return final, HeldOut(scores, self._is_spam[held], groups.folds(FOLDS)[held], False)


def _sample(fingerprints: Fingerprints) -> Fingerprints:
    """The lowest ones: a sample that does not depend on the order of the file."""
    ascending = np.sort(fingerprints[fingerprints != BLANK])
    return ascending[np.append(True, ascending[1:] != ascending[:-1])][:MOST_FINGERPRINTS]


def _warn_of_weaknesses(
    options: Options, groups: Groups, fit: Fit, held_out: HeldOut | None, calibration: Calibration
) -> None:
    if fit.stop != "converged":
        fix = "raise --max-iter" if fit.stop == "iteration limit" else "raise --tol"
        steps = counted(len(fit.history), "iteration")
        warn(f"the fit did not converge ({fit.stop}, after {steps}); {fix} or lower -C")
    uncalibrated = options.preset == "default" and calibration.platt is None
    if groups.smaller_class < SMALL_CLASS:
        name = "spam" if groups.spam_count <= groups.ham_count else "ham"
        few = counted(groups.smaller_class, f"distinct {name} message")
        effect = "too few to calibrate or trust a model" if uncalibrated else "expect a weak model"
        warn(f"the {name} class is small, with only {few}: {effect}; add more")
    elif uncalibrated:
        warn("held-out messages score no better than chance, so the model is not calibrated")
    if (rate := options.target_fpr) is not None:
        ham = int((~held_out.is_spam).sum()) if held_out else 0
        if ham < 3 / rate:
            warn(
                f"too little ham for --target-fpr {rate:g}: that takes about {3 / rate:,.0f} "
                f"held-out ham messages, and there are {ham:,}; the real rate may be higher"
            )
