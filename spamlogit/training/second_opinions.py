"""Fits for `audit` and `label`, which make no model."""

from collections.abc import Sequence

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Floats
from spamlogit.base.errors import SpamlogitError
from spamlogit.mail.sections import Text, originals
from spamlogit.model.scorer import Scorer
from spamlogit.stats.probabilities import sigmoid
from spamlogit.training.calibration import fit_platt
from spamlogit.training.fits import Fitter, HeldOutFits
from spamlogit.training.options import PLENTY_MESSAGES, Options
from spamlogit.training.plans import FOLDS, Plan
from spamlogit.training.splits import Groups, check_classes
from spamlogit.training.vectoriser import Resources

# The first round must not trust the labels much. The second leaves out those that it doubted.
C_OF_ROUNDS = (1.0, 100.0)
ROUGH_TOL = 1e-2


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


def quick_scorer(texts: Sequence[Text], is_spam: Flags) -> Scorer:
    """One fit, with nothing tuned."""
    settings = Options().resolved(texts)
    return Fitter(texts, is_spam, settings, Resources(jobs=1)).fit_all(settings.C[0]).scorer
