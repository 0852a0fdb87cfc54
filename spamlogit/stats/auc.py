"""The area under the ROC curve, with DeLong's variance, summed by groups of near copies."""

import math
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Indices
from spamlogit.stats.intervals import Z, effective_size, variance_of_sum, wilson


class Estimate(NamedTuple):
    value: float | None
    interval: list[float] | None


def roc_auc(is_spam: Flags, scores: Floats) -> float:
    return float(_share_below(scores[~is_spam], scores[is_spam]).mean())


def auc_with_interval(is_spam: Flags, scores: Floats, groups: Indices) -> Estimate:
    if is_spam.all() or not is_spam.any():
        return Estimate(None, None)
    auc, terms = _auc_and_its_terms(is_spam, scores)
    # As the size of a sample whose share would vary as much.
    if (variance := variance_of_sum(terms, groups)) > 1e-30:
        return Estimate(auc, wilson(auc, auc * (1 - auc) / variance))
    return Estimate(auc, wilson(auc, min(effective_size(groups[of]) for of in (is_spam, ~is_spam))))


def auc_difference(is_spam: Flags, *, new: Floats, old: Floats, groups: Indices) -> Estimate:
    """Returns the new scores' AUC less the old ones', on the same messages."""
    if is_spam.all() or not is_spam.any():
        return Estimate(None, None)
    (new_auc, new_terms), (old_auc, old_terms) = (
        _auc_and_its_terms(is_spam, scores) for scores in (new, old)
    )
    reach = Z * math.sqrt(variance_of_sum(new_terms - old_terms, groups))
    return Estimate(gain := new_auc - old_auc, [gain - reach, gain + reach])


def _auc_and_its_terms(is_spam: Flags, scores: Floats) -> tuple[float, Floats]:
    """The terms are (messages,): by how much each one moves the AUC."""
    spam, ham = scores[is_spam], scores[~is_spam]
    beaten_ham, beating_spam = _share_below(ham, spam), 1 - _share_below(spam, ham)
    auc, terms = float(beaten_ham.mean()), np.empty(len(scores))
    terms[is_spam], terms[~is_spam] = (
        (beaten_ham - auc) / len(spam),
        (beating_spam - auc) / len(ham),
    )
    return auc, terms


def _share_below(others: Floats, scores: Floats) -> Floats:
    """Ties count half."""
    ascending = np.sort(others)
    ranks = ascending.searchsorted(scores, "left") + ascending.searchsorted(scores, "right")
    return ranks / (2 * len(ascending))
