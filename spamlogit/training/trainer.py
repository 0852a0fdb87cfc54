"""Labelled messages in, a calibrated and validated model out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from spamlogit import __version__
from spamlogit.base.arrays import Fingerprints, Flags, Floats, Indices
from spamlogit.base.errors import counted, parameter, quoted, warn
from spamlogit.base.messages import SpooledMessages
from spamlogit.features.campaigns import NO_MARK, campaign_marks
from spamlogit.features.fingerprints import BLANK
from spamlogit.mail.sections import Readable, Text, originals
from spamlogit.model.formats import NEWEST
from spamlogit.model.model import Model
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.senders.clues import Clues
from spamlogit.solver.descent import Fit
from spamlogit.stats.metrics import Predictions, pooled_figures
from spamlogit.training import thresholds
from spamlogit.training.boilerplate import find_boilerplate
from spamlogit.training.fits import Fitter, HeldOutFits
from spamlogit.training.options import Options, Settings
from spamlogit.training.plans import FOLDS, Plan, validation_plan
from spamlogit.training.relation_fits import RelationFits
from spamlogit.training.sender_fits import SenderFits
from spamlogit.training.splits import Duplicates, Groups, check_classes
from spamlogit.training.tuning import Tuner, Tuning
from spamlogit.training.vectoriser import Resources

# Counts of distinct messages in the smaller class.
CALIBRATE_FROM = 10
SMALL_CLASS = 50
TEXT_BYTES_IN_MEMORY = 30_000_000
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
                f"{counted(copies, 'duplicate')}, each kept with its original in validation"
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
            "warm_start": self.fit.is_warm,
            "history": [iteration._asdict() for iteration in self.fit.history],
        }


class _DistinctMessages(NamedTuple):
    """What is kept of the groups of copies, which take much memory."""

    spam_count: int  # of distinct messages
    ham_count: int
    duplicates: Duplicates
    caveat: str
    sample: Fingerprints  # the lowest ones, which do not depend on the order of the file

    @property
    def smaller_class(self) -> int:
        return min(self.spam_count, self.ham_count)


def training_texts(messages: Sequence[Readable]) -> Sequence[Text]:
    return originals(NEWEST.texts(messages))


class TrainingTexts(SpooledMessages[Any]):
    """Takes messages as they are read, and keeps most of a large archive on disk."""

    def __init__(self) -> None:
        super().__init__(TEXT_BYTES_IN_MEMORY)

    def extend(self, messages: Sequence[Readable]) -> None:
        super().extend(training_texts(messages))


def train_model(
    texts: Sequence[Text],
    is_spam: Flags,
    options: Options,
    resources: Resources,
    *,
    mail: bool = False,
    weights: Floats | None = None,
    spam_senders: Sequence[Clues] = (),
) -> Trained:
    """The texts are those that `training_texts` gives.

    `spam_senders` are those of further spam, whose words are not to blame.
    """
    check_classes(is_spam)
    settings = options.resolved(texts)
    resources.progress("Finding copies", None)
    marks = campaign_marks(texts, resources.jobs)  # first, while there is most room
    fitter = Fitter(texts, is_spam, settings, resources, weights)
    distinct, plan = _count_and_plan(fitter, settings, marks)
    del marks
    threshold = settings.threshold or 0.5
    if settings.is_for_service:
        threshold = thresholds.in_service(
            spam=distinct.spam_count, ham=distinct.ham_count, is_mail=mail
        )

    held_out: list[Predictions] = []
    held_out_rows, senders, of_relations = np.zeros(0, np.intp), None, None
    if plan is None:
        tuning = Tuning(settings.C[0]).at(threshold)
        final = fitter.fit_all(tuning.C)
    else:
        fits = HeldOutFits(fitter, plan)
        if settings.preset.scores_senders and SenderFits.have_enough(
            is_spam[fitter.sender_rows], more_spam=len(spam_senders)
        ):
            senders = SenderFits(fitter, plan, settings, weights=weights, more_spam=spam_senders)
        relations = None
        if settings.preset.scores_senders and len(fitter.sender_rows):
            relations = RelationFits(fitter, plan)
        is_right = fitter.start_is_right
        tuner = Tuner(
            fits.held_out,
            is_spam[fits.rows],
            plan.part_of[fits.rows],
            settings,
            calibrates=settings.preset.calibrates and distinct.smaller_class >= CALIBRATE_FROM,
            senders_without=partial(senders.held_out_log_odds, fits.rows) if senders else None,
            relations=relations,
            start_is_right=None if is_right is None else is_right[fits.rows],
            threshold=threshold,
            campaigns=plan.campaigns,
        )
        tuning, held_out = tuner.tune(), tuner.predictions()
        if relations and relations.has_any_mail:
            of_relations = relations.final(*tuner.text_and_senders(tuning))
        held_out_rows = fits.rows[tuner.part_of.argsort(kind="stable")]
        final = fits.final(tuning.C) if settings.preset.starts_warm else fitter.fit_all(tuning.C)
    _warn_of_weaknesses(settings, distinct, final.fit, int((~is_spam[held_out_rows]).sum()), tuning)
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
        "validation": _validation(held_out, plan) if plan and plan.is_fair else None,
    }
    scorer = final.scorer.calibrated(tuning.calibration)
    met, start = distinct.sample, settings.start
    if isinstance(scorer, WindowScorer):
        of_senders = senders and senders.final()
        scorer = replace(
            scorer,
            senders=of_senders or (start.senders if start else None),
            relations=of_relations or (start.relations if start else None),
        )
    if start:
        met = np.union1d(met, start.model.fingerprints)[:MOST_FINGERPRINTS]
    model = Model(NEWEST, scorer, info, met)
    return Trained(model, final.fit, distinct.duplicates, settings.solver, held_out, held_out_rows)


def _validation(held_out: list[Predictions], plan: Plan) -> dict[str, Any]:
    report = pooled_figures(held_out).to_json()
    return report if len(plan.held) > 1 else report | {"folds": []}  # one model scored them all


def _count_and_plan(
    fitter: Fitter, settings: Settings, marks: Fingerprints
) -> tuple[_DistinctMessages, Plan | None]:
    """No plan where there are too few messages to hold any out."""
    fingerprints = fitter.take_fingerprints()
    groups = Groups(fingerprints, fitter.corpus.is_spam, settings.seed)
    groups.check_labels_differ()
    np.copyto(marks, fingerprints, where=marks == NO_MARK)
    fingerprints.sort()
    is_new = np.append(True, fingerprints[1:] != fingerprints[:-1]) & (fingerprints != BLANK)
    sample = fingerprints[is_new][:MOST_FINGERPRINTS].copy()
    distinct = _DistinctMessages(
        groups.spam_count, groups.ham_count, groups.duplicates, groups.caveat, sample
    )
    if distinct.smaller_class < FOLDS:
        return distinct, None
    del fingerprints, is_new
    campaigns = Groups(marks, fitter.corpus.is_spam, settings.seed)
    # Calibration needs some folds, even where all the spam is one campaign. A report does not.
    is_fair = campaigns.smaller_class >= FOLDS
    plan = validation_plan(fitter.corpus, campaigns if is_fair else groups, settings.target_fpr)
    return distinct, plan._replace(campaigns=marks[plan.held_rows], is_fair=is_fair)


def _warn_of_weaknesses(
    settings: Settings, distinct: _DistinctMessages, fit: Fit, held_out_ham: int, tuning: Tuning
) -> None:
    if conflicts := distinct.duplicates.conflicts:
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
    if distinct.smaller_class < SMALL_CLASS and not (settings.start and distinct.smaller_class):
        name = "spam" if distinct.spam_count <= distinct.ham_count else "ham"
        few = counted(distinct.smaller_class, f"distinct {name} message")
        effect = "too few to calibrate or trust a model" if uncalibrated else "expect a weak model"
        if not distinct.smaller_class:
            warn(f"every {name} text also carries the other label: {effect}; check the labels")
        else:
            warn(f"the {name} class is small, with only {few}{distinct.caveat}: {effect}; add more")
    elif uncalibrated and not settings.start:
        warn("held-out messages score no better than chance, so the model is not calibrated")
    if (rate := settings.target_fpr) is not None and held_out_ham < 3 / rate:
        warn(
            f"too little ham for {parameter('target_fpr', f'{rate:g}')}: that takes about "
            f"{3 / rate:,.0f} held-out ham messages, and there are {held_out_ham:,}; "
            "the real rate may be higher"
        )
