"""Fits the relations of a mail's parts, and finds out how much they should count.

They are for senders that a model has never met. So only held-out mail from such senders has a say.
"""

import zlib

import numpy as np

from spamlogit.base.arrays import Flags, Floats
from spamlogit.mail.sections import clues_in
from spamlogit.model.relation_scorer import RelationScorer, as_columns, within_the_floor
from spamlogit.senders.sites import domain_of
from spamlogit.solver.dense import fit_dense
from spamlogit.stats.auc import roc_auc
from spamlogit.training.fits import Fitter, balance_classes
from spamlogit.training.plans import FOLDS, Plan

C = 1.0
# Taken from the bias. Ham has more kinds than a fit has met, and a new kind has unusual relations.
CAUTION = 1.25
SHARES = 1.0, 0.75, 0.5, 0.25, 0.0  # of the fitted weights; of two that do as well, the first


class RelationFits:
    """Its arrays have a row for each message. One that is no mail has no relations."""

    def __init__(self, fitter: Fitter, plan: Plan) -> None:
        texts, _, self._is_spam, weights = fitter.corpus
        self._rows, self._part_of = plan.held_rows, plan.part_of[plan.held_rows]
        self._relations, domains = np.zeros((2, len(texts)), np.intp)
        for row in fitter.sender_rows.tolist():
            if (clues := clues_in(texts[row])) and clues.relations:
                self._relations[row] = clues.relations
                domains[row] = zlib.crc32(domain_of(clues.host).encode())
        self._weights = (self._relations > 0) * (1.0 if weights is None else weights)

        self._held_out, self._is_stranger = np.zeros(len(texts)), np.zeros(len(texts), bool)
        for held in plan.held:
            columns = as_columns(self._relations[held])
            self._held_out[held] = np.einsum("ij,j", columns, self._fit(~held))
            self._is_stranger[held] = ~np.isin(domains[held], domains[~held])

    @property
    def has_any_mail(self) -> bool:
        return bool(self._relations.any())

    def held_out_log_odds(self, text: Floats, senders: Floats, leave_out: int) -> Floats:
        """Takes the other terms of the plan's held rows. The part left out has no say."""
        return self._terms(self._share(text, senders, leave_out), senders)

    def final(self, text: Floats, senders: Floats) -> RelationScorer:
        share = self._share(text, senders, leave_out=-1)
        weights = share * self._fit(np.ones(len(self._is_spam), bool))
        weights[0] -= self._caution(share)
        return RelationScorer(weights)

    def _share(self, text: Floats, senders: Floats, leave_out: int) -> float:
        """Returns the one that ranks the strangers' mail best."""
        has_a_say = (self._is_stranger & (self._relations > 0))[self._rows]
        has_a_say &= self._part_of != leave_out
        is_spam = self._is_spam[self._rows][has_a_say]
        if min(is_spam.sum(), (~is_spam).sum()) < FOLDS:
            return 0.0

        def merit(share: float) -> float:
            return roc_auc(is_spam, (text + senders + self._terms(share, senders))[has_a_say])

        return max(SHARES, key=merit)

    def _terms(self, share: float, senders: Floats) -> Floats:
        weighed, relations = share * self._held_out[self._rows], self._relations[self._rows]
        weighed -= self._caution(share) * (relations > 0)
        return within_the_floor(weighed, relations, senders)

    def _caution(self, share: float) -> float:
        """Returns less for relations that say little, which would only lower every score."""
        rows = self._rows[self._relations[self._rows] > 0]
        return min(CAUTION, share * float(np.abs(self._held_out[rows]).sum()) / max(len(rows), 1))

    def _fit(self, rows: Flags) -> Floats:
        """Returns a weight for each relation."""
        rows = rows & (self._relations > 0)
        is_spam, columns = self._is_spam[rows], as_columns(self._relations[rows])
        if is_spam.all() or not is_spam.any():
            return np.zeros(columns.shape[1])
        costs = self._weights[rows]
        balance_classes(costs, is_spam)
        *weights, bias = fit_dense(columns[:, 1:], is_spam, costs=C * costs)
        return np.array([bias, *weights])  # the first relation always holds
