"""Labelled messages in, a calibrated and validated model out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from spamlogit import __version__
from spamlogit.base.arrays import Fingerprints, Flags, Floats, Indices
from spamlogit.base.errors import SpamlogitError, counted, parameter, quoted, warn
from spamlogit.base.messages import Message
from spamlogit.base.progress import Progress, no_progress
from spamlogit.features.fingerprints import BLANK
from spamlogit.mail.sections import originals
from spamlogit.model.formats import NEWEST
from spamlogit.model.model import Model
from spamlogit.model.scorer import Scorer
from spamlogit.solver.descent import Fit
from spamlogit.stats.metrics import Figures, Predictions, pooled_figures
from spamlogit.training.boilerplate import find_boilerplate
from spamlogit.training.fits import Fitter, FoldFits, HoldOutFits
from spamlogit.training.options import PLENTY_MESSAGES, Options, Settings
from spamlogit.training.splits import Duplicates, Groups, check_classes
from spamlogit.training.tuning import Tuner, Tuning

FOLDS = 5
# Counts of distinct messages in the smaller class.
CALIBRATE_FROM = 10
SMALL_CLASS = 50
# With plenty of messages, and this many of each class, one hold-out says as much as five folds.
PLENTY_IN_CLASS, HOLD_OUT_SHARE = 2_000, 0.1
MOST_FINGERPRINTS = 100_000
SURELY_WRONG, NOISY_SHARE = 0.9, 0.015


class Trained(NamedTuple):
    model: Model
    fit: Fit
    duplicates: Duplicates
    solver: str
    held_out: list[Predictions]  # by fold
    held_out_rows: Indices  # of those, laid end to end

    @property
    def notes(self) -> list[str]:
        notes = []
        if copies := self.duplicates.copies:
            notes.append(
                f"{counted(copies, 'duplicate')}, each validated on the side of its original"
            )
        doubted = sum(
            int((abs(f.is_spam - f.probabilities) > SURELY_WRONG).sum()) for f in self.held_out
        )
        if doubted >= max(5, NOISY_SHARE * len(self.held_out_rows)):
            notes.append(
                f"the labels look noisy: held-out models are sure that "
                f"{doubted / len(self.held_out_rows):.1%} are wrong; `spamlogit audit` lists them"
            )
        return notes

    def to_json(self) -> dict[str, Any]:
        """What the JSON of `train` says of the run."""
        return {
            "duplicates": self.duplicates.copies,
            "conflicts": self.duplicates.conflicts,
            "solver": self.solver,
            "iterations": len(self.fit.history),
            "loss": self.fit.loss,
            "history": [iteration._asdict() for iteration in self.fit.history],
        }


def train_model(
    messages: Sequence[Message],
    is_spam: Flags,
    options: Options,
    *,
    mail: bool = False,
    weights: Floats | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Trained:
    check_classes(is_spam)
    texts = originals(NEWEST.texts(messages))
    settings = options.settled(len(texts))
    fitter = Fitter(texts, is_spam, settings, weights=weights, jobs=jobs, progress=progress)
    groups = Groups(fitter.fingerprints, is_spam, options.seed)
    groups.check_labels_differ()

    validation: Figures | None = None
    held_out: list[Predictions] = []
    held_out_rows = np.zeros(0, np.intp)
    tuning, held_out_ham = Tuning(settings.C[0]), 0
    if groups.smaller_class < FOLDS:
        final = fitter.fit_all(tuning.C)
    else:
        is_plenty = len(texts) >= PLENTY_MESSAGES and groups.smaller_class >= PLENTY_IN_CLASS
        fold_of = groups.folds(FOLDS)
        fits = (
            HoldOutFits(fitter, groups.hold_out(HOLD_OUT_SHARE), fold_of)
            if is_plenty
            else FoldFits(fitter, fold_of)
        )
        calibrates = settings.preset.calibrates and groups.smaller_class >= CALIBRATE_FROM
        tuner = Tuner(fits.held_out, is_spam[fits.rows], fold_of[fits.rows], settings, calibrates)
        tuning = tuner.tune()
        held_out, held_out_rows = (
            tuner.predictions(),
            fits.rows[tuner.part_of.argsort(kind="stable")],
        )
        validation = pooled_figures(held_out)
        validation = replace(validation, folds=[]) if is_plenty else validation
        final, held_out_ham = fits.final(tuning.C), int((~tuner.is_spam).sum())
    _warn_of_weaknesses(settings, groups, final.fit, held_out_ham, tuning)
    if boilerplate := find_boilerplate(texts, is_spam):
        warn(
            f"nearly all the spam, and no ham, holds {quoted(boilerplate, 125)}. If another filter "
            "or an export added it, the model has learnt only that; remove it, and train again"
        )

    spam = int(is_spam.sum())
    info = {
        "version": __version__,
        "options": settings.to_json(tuning.C),
        "messages": len(texts),
        "spam": spam,
        "ham": len(texts) - spam,
        "mail": mail,
        "features": final.scorer.feature_count,
        "calibrated": tuning.is_calibrated,
        "converged": final.fit.stop == "converged",
        "threshold": tuning.calibration.threshold,
        "validation": validation and validation.to_json(),
    }
    scorer = final.scorer.calibrated(tuning.calibration)
    model = Model(NEWEST, scorer, info, _sample(fitter.fingerprints))
    return Trained(model, final.fit, groups.duplicates, settings.solver, held_out, held_out_rows)


def held_out_probabilities(
    texts: Sequence[str], is_spam: Flags, options: Options, *, jobs: int | None, progress: Progress
) -> tuple[Floats, Fingerprints]:
    """For every message, from a model that saw neither it nor a copy; and its fingerprint."""
    check_classes(is_spam)
    settings = options.settled(len(texts))
    fitter = Fitter(originals(texts), is_spam, settings, weights=None, jobs=jobs, progress=progress)
    groups = Groups(fitter.fingerprints, is_spam, options.seed)
    groups.check_labels_differ()
    if groups.smaller_class < FOLDS:
        raise SpamlogitError(
            f"it takes {FOLDS} distinct messages of each class to hold any out"
            f"{groups.caveat}; add more"
        )
    fold_of = groups.folds(2 if len(texts) >= PLENTY_MESSAGES else FOLDS)
    fits = FoldFits(fitter, fold_of)
    tuner = Tuner(
        fits.held_out,
        is_spam[fits.rows],
        fold_of[fits.rows],
        settings,
        groups.smaller_class >= CALIBRATE_FROM,
    )
    probabilities = np.empty(len(texts))
    probabilities[fits.rows] = np.concatenate([fold.probabilities for fold in tuner.predictions()])
    return probabilities, fitter.fingerprints


def quick_scorer(texts: Sequence[str], is_spam: Flags) -> Scorer:
    """One fit, with nothing tuned."""
    settings = Options().settled(len(texts))
    fitter = Fitter(texts, is_spam, settings, weights=None, jobs=1, progress=no_progress)
    return fitter.fit_all(settings.C[0]).scorer


def _sample(fingerprints: Fingerprints) -> Fingerprints:
    """The lowest ones: a sample that does not depend on the order of the file."""
    ascending = np.sort(fingerprints[fingerprints != BLANK])
    return ascending[np.append(True, ascending[1:] != ascending[:-1])][:MOST_FINGERPRINTS]


def _warn_of_weaknesses(
    settings: Settings, groups: Groups, fit: Fit, held_out_ham: int, tuning: Tuning
) -> None:
    if conflicts := groups.duplicates.conflicts:
        warn(
            f"conflicting labels: {counted(conflicts, 'message')} labelled both spam and ham; "
            "`spamlogit audit` lists them"
        )
    if fit.stop != "converged":
        fix = parameter("max_iter" if fit.stop == "iteration limit" else "tol")
        steps = counted(len(fit.history), "iteration")
        warn(
            f"the fit did not converge ({fit.stop}, after {steps}); "
            f"raise {fix} or lower {parameter('C')}"
        )
    uncalibrated = settings.preset.calibrates and not tuning.is_calibrated
    if groups.smaller_class < SMALL_CLASS:
        name = "spam" if groups.spam_count <= groups.ham_count else "ham"
        few = counted(groups.smaller_class, f"distinct {name} message")
        effect = "too few to calibrate or trust a model" if uncalibrated else "expect a weak model"
        if not groups.smaller_class:
            warn(f"every {name} text also carries the other label: {effect}; check the labels")
        else:
            warn(f"the {name} class is small, with only {few}{groups.caveat}: {effect}; add more")
    elif uncalibrated:
        warn("held-out messages score no better than chance, so the model is not calibrated")
    if (rate := settings.target_fpr) is not None and held_out_ham < 3 / rate:
        warn(
            f"too little ham for {parameter('target_fpr', f'{rate:g}')}: that takes about "
            f"{3 / rate:,.0f} held-out ham messages, and there are {held_out_ham:,}; "
            "the real rate may be higher"
        )
