"""Labelled messages in, a calibrated and validated model out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spamlogit import __version__
from spamlogit.arrays import Fingerprints, Flags
from spamlogit.errors import SpamlogitError, counted, warn
from spamlogit.features.fingerprints import BLANK
from spamlogit.fits import Fitter, FoldFits, HoldOutFits
from spamlogit.metrics import Report
from spamlogit.model import Model
from spamlogit.options import PLENTY_MESSAGES, Options
from spamlogit.progress import Progress, no_progress
from spamlogit.solver.descent import Fit
from spamlogit.splits import Duplicates, Groups
from spamlogit.tuning import Tuner, Tuning

FOLDS = 5
# Counts of distinct messages in the smaller class.
CALIBRATE_FROM = 10
SMALL_CLASS = 50
# With plenty of messages, and this many of each class, one hold-out says as much as five folds.
PLENTY_IN_CLASS, HOLD_OUT_SHARE = 2_000, 0.1
MOST_FINGERPRINTS = 100_000


class Trained(NamedTuple):
    model: Model
    fit: Fit
    duplicates: Duplicates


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
    fitter = Fitter(texts, is_spam, settings, jobs, progress)
    groups = Groups(fitter.fingerprints, is_spam, options.seed)

    validation: Report | None = None
    tuning, held_out_ham = Tuning(settings.C[0]), 0
    if groups.smaller_class < FOLDS:
        final = fitter.fit_all(tuning.C)
    else:
        is_plenty = len(texts) >= PLENTY_MESSAGES and groups.smaller_class >= PLENTY_IN_CLASS
        fold_of = groups.folds(FOLDS)
        fits = (
            HoldOutFits(fitter, groups.hold_out(HOLD_OUT_SHARE))
            if is_plenty
            else FoldFits(fitter, fold_of)
        )
        calibrates = options.preset == "default" and groups.smaller_class >= CALIBRATE_FROM
        tuner = Tuner(fits.scores, is_spam[fits.rows], fold_of[fits.rows], settings, calibrates)
        tuning = tuner.tune()
        validation = tuner.validate() | ({"folds": []} if is_plenty else {})
        final, held_out_ham = fits.final(tuning.C), int((~tuner.is_spam).sum())
    _warn_of_weaknesses(options, groups, final.fit, held_out_ham, tuning)

    spam = int(is_spam.sum())
    info = {
        "version": __version__,
        "options": settings._asdict() | {"C": tuning.C},
        "messages": len(texts),
        "spam": spam,
        "ham": len(texts) - spam,
        "mail": mail,
        "features": final.scorer.feature_count,
        "calibrated": tuning.platt is not None,
        "converged": final.fit.stop == "converged",
        "threshold": tuning.threshold,
        "validation": validation,
    }
    scorer = final.scorer.calibrated(*tuning.platt or (1.0, 0.0), tuning.threshold)
    model = Model(scorer, info, _sample(fitter.fingerprints))
    return Trained(model, final.fit, groups.duplicates)


def check_classes(is_spam: Flags) -> None:
    if not len(is_spam):
        raise SpamlogitError("there are no messages to train on")
    if is_spam.all() or not is_spam.any():
        raise SpamlogitError(
            f"only one class: every message is {'spam' if is_spam[0] else 'ham'}, and both spam "
            "and ham are needed; add the other class, or check --label-column and --spam-label"
        )


def _sample(fingerprints: Fingerprints) -> Fingerprints:
    """The lowest ones: a sample that does not depend on the order of the file."""
    ascending = np.sort(fingerprints[fingerprints != BLANK])
    return ascending[np.append(True, ascending[1:] != ascending[:-1])][:MOST_FINGERPRINTS]


def _warn_of_weaknesses(
    options: Options, groups: Groups, fit: Fit, held_out_ham: int, tuning: Tuning
) -> None:
    if fit.stop != "converged":
        fix = "raise --max-iter" if fit.stop == "iteration limit" else "raise --tol"
        steps = counted(len(fit.history), "iteration")
        warn(f"the fit did not converge ({fit.stop}, after {steps}); {fix} or lower -C")
    uncalibrated = options.preset == "default" and tuning.platt is None
    if groups.smaller_class < SMALL_CLASS:
        name = "spam" if groups.spam_count <= groups.ham_count else "ham"
        few = counted(groups.smaller_class, f"distinct {name} message")
        effect = "too few to calibrate or trust a model" if uncalibrated else "expect a weak model"
        warn(f"the {name} class is small, with only {few}: {effect}; add more")
    elif uncalibrated:
        warn("held-out messages score no better than chance, so the model is not calibrated")
    if (rate := options.target_fpr) is not None and held_out_ham < 3 / rate:
        warn(
            f"too little ham for --target-fpr {rate:g}: that takes about {3 / rate:,.0f} held-out "
            f"ham messages, and there are {held_out_ham:,}; the real rate may be higher"
        )
