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
from spamlogit.training.passages import long_ham


class Fitted(NamedTuple):
    scorer: Scorer
    fit: Fit


class HeldOut(NamedTuple):
    """Scores from fits that never saw the messages."""

    scores: Scores
    long_ham: Scores  # of their ham, joined into long messages
    long_ham_parts: Indices  # the part that each of those was made from

    @staticmethod
    def joined(parts: "Sequence[HeldOut]") -> "HeldOut":
        scores, long_ham, long_ham_parts = zip(*parts, strict=True)
        return HeldOut(
            Scores.joined(scores), Scores.joined(long_ham), np.concatenate(long_ham_parts)
        )


class Fitter:
    """Vectorises the messages once, then fits on any part of them."""

    def __init__(
        self,
        texts: Sequence[str],
        is_spam: Flags,
        settings: Settings,
        *,
        weights: Floats | None,
        jobs: int | None,
        progress: Progress,
    ) -> None:
        self._texts, self._is_spam, self._settings = texts, is_spam, settings
        self._weights = np.ones(len(texts)) if weights is None else weights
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
        report = partial(self.progress if stage else no_progress, stage or "")
        report(0)
        matrix, make_scorer = self._vectoriser.fit(is_spam, rows, self.jobs if stage else 1)
        weights = self._weights * rows
        if settings.preset.balances_classes:
            spam_share = weights[is_spam].sum() / weights.sum()
            weights /= 2 * np.where(is_spam, spam_share, 1 - spam_share)
        objective = Objective(matrix, is_spam.astype(float), C * weights)
        fit = solve(objective, settings.solver, settings.tol, settings.max_iter, start, report)
        return Fitted(make_scorer(fit.coefficients), fit)

    def score_held(
        self, scorer: Scorer, held: Flags, part_of: Indices, jobs: int | None
    ) -> HeldOut:
        """Through the scorer, so that validation meets just what `predict` will."""

        def scores_of(texts: Sequence[str]) -> Scores:
            return Scores.joined(ordered_map(scorer.score, split_blocks(texts), jobs))

        parts = np.unique(part_of[held]) if self._settings.preset.calibrates else np.zeros(0, int)
        joined = [long_ham(self._pick(held & ~self._is_spam & (part_of == p))) for p in parts]
        return HeldOut(
            scores_of(self._pick(held)),
            scores_of([text for texts in joined for text in texts]),
            parts.repeat(list(map(len, joined))),
        )

    def _pick(self, rows: Flags) -> list[str]:
        return [self._texts[row] for row in rows.nonzero()[0].tolist()]


class FoldFits:
    """Each fold starts from zero: a start from another would carry what it must not see."""

    def __init__(self, fitter: Fitter, fold_of: Indices) -> None:
        self._fitter, self._fold_of = fitter, fold_of
        self.rows: Indices = fold_of.argsort(kind="stable")
        self._done: dict[float, tuple[HeldOut, Fitted]] = {}

    def held_out(self, C: float) -> HeldOut:
        if C not in self._done:
            # No message is in the last fold, so that fit is the final one.
            folds, stage = range(self._fold_of.max() + 2), f"Fitting at C = {C:g}"
            parts: list[HeldOut] = []
            self._fitter.progress(stage, 0)
            for result in ordered_map(partial(self._fit_fold, C), folds, self._fitter.jobs):
                parts.append(result[0])
                self._fitter.progress(stage, len(parts) / len(folds))
            self._done[C] = HeldOut.joined(parts), result[1]
        return self._done[C][0]

    def _fit_fold(self, C: float, fold: int) -> tuple[HeldOut, Fitted]:
        held = self._fold_of == fold
        fitted = self._fitter.fit(C, held, stage=None)
        return self._fitter.score_held(fitted.scorer, held, self._fold_of, jobs=1), fitted

    def final(self, C: float) -> Fitted:
        return self._done[C][1]


class HoldOutFits:
    def __init__(self, fitter: Fitter, held: Flags, part_of: Indices) -> None:
        self._fitter, self._held, self._part_of = fitter, held, part_of
        self.rows: Indices = held.nonzero()[0]
        self._done: dict[float, tuple[HeldOut, Fit]] = {}

    def held_out(self, C: float) -> HeldOut:
        if C not in self._done:
            scorer, fit = self._fitter.fit(C, self._held, f"Validating C = {C:g}")
            scores = self._fitter.score_held(scorer, self._held, self._part_of, self._fitter.jobs)
            self._done[C] = scores, fit
        return self._done[C][0]

    def final(self, C: float) -> Fitted:
        return self._fitter.fit_all(C, self._done[C][1].coefficients)
