"""Fits the sender's scorer, apart from the text's: each has to do without the other."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Indices, Reals
from spamlogit.mail.sections import clues_in
from spamlogit.model.sender_scorer import FLOOR, SenderScorer
from spamlogit.senders.clues import Clues
from spamlogit.solver.fitting import solve
from spamlogit.solver.objective import Objective
from spamlogit.training import tf_idf
from spamlogit.training.calibration import fit_platt
from spamlogit.training.fits import Fitter, balance_classes
from spamlogit.training.options import Settings
from spamlogit.training.plans import FOLDS, Plan
from spamlogit.training.presence import SENDERS_IN_BLOCK, PresenceBuilder
from spamlogit.training.start import Inherited, Start, added_to, share_for
from spamlogit.training.stores.local import LocalStore

ENOUGH_SENDERS = 10  # of each class
LEAST_GAP = 1.0  # between the classes' mean held-out margins; with less, senders say too little
# Held-out messages mostly come from senders that the fit has met. Tomorrow's do so less often.
TRUST = 0.7
# One wrong label taints all of a sender's mail, so senders are fitted less closely than texts.
SHARE_OF_C = 0.1


class _Line(NamedTuple):
    slope: float
    intercept: float  # for a mail


class SenderFits:
    """Its rows are the messages that have a sender, and then `more_spam`, which has no text."""

    def __init__(
        self,
        fitter: Fitter,
        plan: Plan,
        settings: Settings,
        *,
        weights: Floats | None,
        more_spam: Sequence[Clues],
    ) -> None:
        self._settings, self._jobs = settings, fitter.resources.jobs
        rows, self._message_count = fitter.sender_rows, len(plan.part_of)
        self._rows, more_parts = rows, np.arange(len(more_spam)) % FOLDS
        self._is_spam = np.append(fitter.corpus.is_spam[rows], np.ones(len(more_spam), bool))
        self._weights = np.ones(len(self._is_spam))
        if weights is not None:
            self._weights[: len(rows)] = weights[rows]
        self._part_of = np.append(plan.part_of[rows], more_parts)

        is_of_mail: list[bool] = []
        store = fitter.resources.store or LocalStore()
        builder = PresenceBuilder(store.another(), self._jobs)
        of_messages = (clues for text in fitter.corpus.texts if (clues := clues_in(text)))
        builder.add_senders(_in_blocks(itertools.chain(of_messages, more_spam), is_of_mail))
        self._presence, self._is_of_mail = builder.result(tol=settings.tol), np.array(is_of_mail)
        known = settings.start and settings.start.senders
        self._start = Start(known.weights, 0.0, self._presence) if known else None
        self._start_bias = known.mail_bias if known else 0.0

        self.held_out_margins = np.full(len(self._is_spam), np.nan)  # (rows,) margins
        for number, held_messages in enumerate(plan.held):
            held = np.append(held_messages[rows], more_parts == number)
            if len(set(self._is_spam[~held].tolist())) == 2:
                self.held_out_margins[held] = self._fit(~held)[1][held]
        self._lines: dict[int, _Line | None] = {}

    @staticmethod
    def have_enough(is_spam: Flags, *, more_spam: int) -> bool:
        """`is_spam` has the labels of the messages that have a sender."""
        return bool(min(is_spam.sum() + more_spam, (~is_spam).sum()) >= ENOUGH_SENDERS)

    def held_out_log_odds(self, messages: Indices, leave_out: int) -> Floats:
        """Returns what is added to those messages, under the calibration of the other parts."""
        added = np.zeros(self._message_count)
        if line := self._line(leave_out):
            log_odds = line.slope * self.held_out_margins + line.intercept * self._is_of_mail
            added[self._rows] = np.nan_to_num(np.maximum(log_odds, FLOOR))[: len(self._rows)]
        return added[messages]

    def final(self) -> SenderScorer | None:
        """Returns None where held-out senders score little better than chance."""
        if (line := self._line(leave_out=-1)) is None:
            return None
        scorer, _ = self._fit(np.ones(len(self._is_spam), bool))
        intercept = line.intercept if self._is_of_mail.any() else 0.0
        return scorer.calibrated(slope=line.slope, intercept=intercept)

    def _fit(self, rows: Flags) -> tuple[SenderScorer, Floats]:
        """Also returns the margin of every row, fitted on or not."""
        settings, is_spam = self._settings, self._is_spam
        spam, ham = rows & is_spam, rows & ~is_spam
        scaled = tf_idf.scaled(self._presence, ham=ham, spam=spam, emphasis=1.0, jobs=self._jobs)
        costs: Reals = (rows * self._weights).astype(scaled.matrix.precision)
        balance_classes(costs, is_spam)
        costs *= SHARE_OF_C * settings.C[0]
        inherited = self._inherited(scaled, rows)
        offsets = inherited.offsets if inherited else None
        objective = Objective(scaled.matrix, is_spam, costs, offsets)
        found = solve(objective, settings.solver, settings.tol, settings.max_iter).coefficients
        mail_bias = float(found[-1]) if self._is_of_mail.any() else 0.0
        weights, margins = scaled.weights(found), scaled.matrix.times(found[:-1])
        means = scaled.means(ham=ham, spam=spam) if rows.all() else scaled.no_means()
        if inherited:
            weights, means = added_to(weights, means, inherited=inherited.weights)
            margins += inherited.offsets
        return SenderScorer(weights, means, mail_bias), margins + mail_bias * self._is_of_mail

    def _inherited(self, scaled: tf_idf.Scaled, rows: Flags) -> Inherited | None:
        if self._start is None:
            return None
        margins = self._start.margins + self._start_bias * self._is_of_mail
        is_right = (margins >= 0) == self._is_spam
        return self._start.inherited(scaled, share=share_for(is_right, rows * self._weights))

    def _line(self, leave_out: int) -> _Line | None:
        """Returns the calibration that the held-out margins of all the other parts give."""
        if leave_out not in self._lines:
            rows = ~np.isnan(self.held_out_margins) & (self._part_of != leave_out)
            self._lines[leave_out] = _line_through(self.held_out_margins[rows], self._is_spam[rows])
        return self._lines[leave_out]


def _line_through(margins: Floats, is_spam: Flags) -> _Line | None:
    spam, ham = margins[is_spam], margins[~is_spam]
    if not (len(spam) and len(ham)) or spam.mean() - ham.mean() < LEAST_GAP:
        return None
    if (platt := fit_platt(margins, is_spam)) is None:
        return None
    # The text's log-odds have the share of spam in them already. Where spam is rare it counts
    # again, since the fit has then met few of its senders.
    prior = max(math.log(len(spam) / len(ham)), 0)
    return _Line(TRUST * platt[0], TRUST * (platt[1] - prior))


def _in_blocks(senders: Iterator[Clues], is_of_mail: list[bool]) -> Iterator[list[Clues]]:
    """Notes in `is_of_mail` which are a mail's."""
    while block := list(itertools.islice(senders, SENDERS_IN_BLOCK)):
        is_of_mail += (clues.is_of_mail for clues in block)
        yield block
