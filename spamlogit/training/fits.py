"""The fits that training needs: some with messages held out, and one on them all."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Indices
from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.base.parallel import ordered_map
from spamlogit.base.progress import Progress, no_progress
from spamlogit.features.cleaning import split_blocks
from spamlogit.features.fingerprints import BLANK
from spamlogit.model.scorer import Scorer, Scores
from spamlogit.solver.descent import Fit
from spamlogit.solver.fitting import solve
from spamlogit.solver.objective import Objective
from spamlogit.training.options import Settings


class Fitted(NamedTuple):
    scorer: Scorer
    fit: Fit
    held_out: Scores


class Fitter:
    """Vectorises the messages once, then fits on any part of them."""

    def __init__(
        self,
        texts: Sequence[str],
        is_spam: Flags,
        settings: Settings,
        jobs: int | None,
        progress: Progress,
    ) -> None:
        self._texts, self._is_spam, self._settings = texts, is_spam, settings
        self.jobs, self.progress = jobs, progress
        self._vectoriser = settings.preset.vectoriser(texts, settings.tol, jobs, progress)
        self.fingerprints = self._vectoriser.fingerprints
        if (self.fingerprints == BLANK).all():
            raise SpamlogitError(f"every message is blank; check {parameter('texts')}")

    def fit_all(self, C: float, start: Floats | None = None) -> Fitted:
        return self.fit(C, np.zeros(len(self._texts), bool), "Fitting", start)

    def fit(self, C: float, held: Flags, stage: str | None, start: Floats | None = None) -> Fitted:
        """A fit without a stage is one of several at once: it gets one core, and no progress."""
        settings, is_spam, rows = self._settings, self._is_spam, ~held
        jobs = self.jobs if stage else 1
        report = partial(self.progress if stage else no_progress, stage or "")
        report(0)
        matrix, make_scorer = self._vectoriser.fit(is_spam, rows, jobs)
        costs = C * rows.astype(np.float64)
        if settings.preset.balances_classes:
            spam_share = is_spam[rows].mean()
            costs /= 2 * np.where(is_spam, spam_share, 1 - spam_share)
        objective = Objective(matrix, is_spam.astype(float), costs)
        fit = solve(objective, settings.solver, settings.tol, settings.max_iter, start, report)
        scorer = make_scorer(fit.coefficients)
        # Through the scorer, so that validation meets just what `predict` will.
        blocks = split_blocks([self._texts[row] for row in held.nonzero()[0].tolist()])
        return Fitted(scorer, fit, Scores.joined(ordered_map(scorer.score, blocks, jobs)))


class FoldFits:
    """Each fold starts from zero: a start from another would carry what it must not see."""

    def __init__(self, fitter: Fitter, fold_of: Indices) -> None:
        self._fitter, self._fold_of = fitter, fold_of
        self.rows: Indices = fold_of.argsort(kind="stable")
        self._done: dict[float, tuple[Scores, Fitted]] = {}

    def scores(self, C: float) -> Scores:
        if C not in self._done:
            # No message is in the last fold, so that fit is the final one.
            held = [self._fold_of == fold for fold in range(self._fold_of.max() + 2)]
            scores: list[Scores] = []
            self._fitter.progress(f"Fitting at C = {C:g}", 0)
            for fitted in ordered_map(
                lambda h: self._fitter.fit(C, h, None), held, self._fitter.jobs
            ):
                scores.append(fitted.held_out)
                self._fitter.progress(f"Fitting at C = {C:g}", len(scores) / len(held))
            self._done[C] = Scores.joined(scores), fitted
        return self._done[C][0]

    def final(self, C: float) -> Fitted:
        return self._done[C][1]


class HoldOutFits:
    def __init__(self, fitter: Fitter, held: Flags) -> None:
        self._fitter, self._held = fitter, held
        self.rows: Indices = held.nonzero()[0]
        self._done: dict[float, Fitted] = {}

    def scores(self, C: float) -> Scores:
        if C not in self._done:
            self._done[C] = self._fitter.fit(C, self._held, f"Validating C = {C:g}")
        return self._done[C].held_out

    def final(self, C: float) -> Fitted:
        return self._fitter.fit_all(C, self._done[C].fit.coefficients)
