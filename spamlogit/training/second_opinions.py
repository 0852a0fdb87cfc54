"""Fits that make no model: for `audit`, for `label`, and to find the spam that nobody reported."""

from collections.abc import Sequence

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Floats
from spamlogit.base.errors import SpamlogitError
from spamlogit.mail.sections import Text, originals
from spamlogit.model.model import Model
from spamlogit.model.scorer import Scorer
from spamlogit.stats.probabilities import sigmoid
from spamlogit.training.calibration import fit_platt
from spamlogit.training.fits import Fitter, HeldOutFits
from spamlogit.training.options import PLENTY_MESSAGES, Options
from spamlogit.training.plans import FOLDS, Plan
from spamlogit.training.sender_fits import SHARE_OF_C, SenderFits
from spamlogit.training.splits import Groups, check_classes
from spamlogit.training.vectoriser import Resources

# The first round must not trust the labels much. The second leaves out those that it doubted.
C_OF_ROUNDS = (1.0, 100.0)
ROUGH_TOL = 1e-2
DOUBTING_C, DOUBTING_FOLDS = 3.0, 2


def held_out_probabilities(
    texts: Sequence[Text], is_spam: Flags, resources: Resources, *, seed: int
) -> tuple[Floats, Fingerprints]:
    """For every message, from a fit that saw neither it nor a copy; and its fingerprint."""
    check_classes(is_spam)
    fitter = Fitter(originals(texts), is_spam, Options(tol=ROUGH_TOL).resolved(texts), resources)
    fingerprints = fitter.take_fingerprints()
    groups = Groups(fingerprints, is_spam, seed)
    groups.check_labels_differ()
    if groups.smaller_class < FOLDS:
        raise SpamlogitError(
            f"it takes {FOLDS} distinct messages of each class to hold any out{groups.caveat}; "
            "add more"
        )
    folds = 2 if len(texts) >= PLENTY_MESSAGES else FOLDS
    plan = Plan.of_folds(groups.folds(folds), folds)
    margins, trusted = np.empty(len(texts)), np.ones(len(texts), bool)
    for C in C_OF_ROUNDS:
        fits = HeldOutFits(fitter, plan, trusted)
        margins[fits.rows] = fits.held_out(C).scores.whole_log_odds.clip(-1e3, 1e3)
        is_scored = np.abs(margins) < 1e3  # a blank message has no margin
        slope, intercept = fit_platt(margins[is_scored], is_spam[is_scored]) or (1, 0)
        probabilities = sigmoid(slope * margins + intercept)
        trusted = np.abs(is_spam - probabilities) < 0.8
        if any(len(set(is_spam[trusted & ~held].tolist())) < 2 for held in plan.held):
            break
    return probabilities, fingerprints


def quick_scorer(texts: Sequence[Text], is_spam: Flags, *, start: Model | None) -> Scorer:
    """One fit, with nothing tuned."""
    settings = Options(start=start).resolved(texts)
    return Fitter(texts, is_spam, settings, Resources(jobs=1)).fit_all(settings.C[0]).scorer


def doubting_margins(texts: Sequence[Text], is_spam: Flags, resources: Resources) -> Floats | None:
    """Returns each message's margin from a fit that has not seen it, and that trusts no label much.

    Returns None if there are too few to hold any out.
    """
    settings = Options(C=DOUBTING_C, tol=ROUGH_TOL).resolved(texts)
    fitter = Fitter(texts, is_spam, settings, resources)
    groups = Groups(fitter.take_fingerprints(), is_spam, settings.seed)
    if groups.smaller_class < FOLDS:
        return None
    plan = Plan.of_folds(groups.folds(DOUBTING_FOLDS), DOUBTING_FOLDS)
    fits, margins = HeldOutFits(fitter, plan), np.empty(len(texts))
    margins[fits.rows] = fits.held_out(DOUBTING_C).scores.whole_log_odds
    if SenderFits.have_enough(is_spam[fitter.sender_rows], more_spam=0):
        usual = settings._replace(C=(DOUBTING_C / SHARE_OF_C,))  # so that they get the same C
        senders = SenderFits(fitter, plan, usual, weights=None, more_spam=())
        margins[fitter.sender_rows] += np.nan_to_num(senders.held_out_margins)
    return margins
