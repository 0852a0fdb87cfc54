"""The fits that training needs: some with messages held out, and one on them all."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Fingerprints, Flags, Floats, Indices, Parts, Reals
from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.base.parallel import ordered_map
from spamlogit.base.progress import no_progress
from spamlogit.features.cleaning import TEXTS_AT_ONCE, split_by_size
from spamlogit.features.fingerprints import BLANK
from spamlogit.mail.sections import Text, clues_in, rich_among
from spamlogit.model.formats import SCORED_CHARS
from spamlogit.model.score import Scores
from spamlogit.model.scorer import Scorer
from spamlogit.solver.descent import Fit
from spamlogit.solver.fitting import solve
from spamlogit.solver.objective import Objective
from spamlogit.training.options import Settings
from spamlogit.training.passages import HAM_LOOKED_AT, long_ham
from spamlogit.training.plans import Plan
from spamlogit.training.vectoriser import Corpus, Resources

# Below this, several fits at once use the cores better than one does, and fit in memory.
SIDE_BY_SIDE_CHARS = 20_000_000
TEXTS_AT_A_TIME = 20_000


class Fitted(NamedTuple):
    scorer: Scorer
    fit: Fit
    start: Floats  # for another fit: the coefficients of all the features, and the bias


class HeldOut(NamedTuple):
    """Scores from fits that never saw the messages."""

    scores: Scores
    long_ham: Scores  # of their ham, joined into long messages
    long_ham_parts: Parts  # the part that each of those was made from

    @staticmethod
    def joined(parts: "Sequence[HeldOut]") -> "HeldOut":
        scores, long_ham, long_ham_parts = zip(*parts, strict=True)
        return HeldOut(
            Scores.joined(scores), Scores.joined(long_ham), np.concatenate(long_ham_parts)
        )


def balance_classes(costs: Reals, is_spam: Flags) -> None:
    """Changes the costs so that both classes count the same."""
    spam_share = costs[is_spam].sum(dtype=float) / costs.sum(dtype=float)
    costs[is_spam] /= 2 * spam_share
    costs[~is_spam] /= 2 * (1 - spam_share)


class Fitter:
    """Vectorises the messages once, then fits on any part of them."""

    def __init__(
        self,
        texts: Sequence[Text],
        is_spam: Flags,
        settings: Settings,
        resources: Resources,
        weights: Floats | None = None,
    ) -> None:
        lengths, self.sender_rows = _lengths_and_sender_rows(texts)
        self.corpus = Corpus(texts, lengths, is_spam, weights)
        self._settings, self._weights, self.resources = settings, weights, resources
        start = settings.start and settings.start.ngrams
        self._vectoriser = settings.preset.vectoriser(self.corpus, settings.tol, resources, start)
        self.start_is_right = self._vectoriser.start_is_right
        if (self._vectoriser.fingerprints == BLANK).all():
            raise SpamlogitError(f"every message is blank; check {parameter('texts')}")

    def take_fingerprints(self) -> Fingerprints:
        """Once only: on large data, the fits need their room."""
        taken, self._vectoriser.fingerprints = self._vectoriser.fingerprints, np.zeros(0, np.uint64)
        return taken

    def fit_all(self, C: float, start: Floats | None = None) -> Fitted:
        return self.fit(C, np.ones(len(self.corpus.texts), bool), "Fitting", start)

    def fit(self, C: float, rows: Flags, stage: str | None, start: Floats | None = None) -> Fitted:
        """A fit without a stage is one of several at once: it gets one core, and no progress."""
        settings, is_spam = self._settings, self.corpus.is_spam
        report = partial(self.resources.progress if stage else no_progress, stage or "")
        report(0)
        jobs = self.resources.jobs if stage else 1
        matrix, used, make_scorer, openings, offsets = self._vectoriser.fit(rows, jobs)
        weights = rows if self._weights is None else rows * self._weights
        costs: Reals = weights.astype(matrix.precision)
        if settings.preset.balances_classes:
            balance_classes(costs, is_spam)
        costs *= C
        if openings:
            of_openings = costs[openings.origins] * openings.weights
            costs = np.concatenate([costs, of_openings], dtype=costs.dtype)
            is_spam = np.append(is_spam, is_spam[openings.origins])
        used = np.append(used, True)
        objective = Objective(matrix, is_spam, costs, offsets)
        own_start = None if start is None else start[used]
        fit = solve(
            objective,
            settings.solver,
            settings.tol,
            settings.max_iter,
            own_start,
            report,
            may_sample=settings.preset.starts_warm,
        )
        of_all_features = np.zeros(len(used))
        of_all_features[used] = fit.coefficients
        return Fitted(make_scorer(fit.coefficients), fit, of_all_features)

    def score_held(self, scorer: Scorer, held: Flags, part_of: Parts, jobs: int | None) -> HeldOut:
        """Through the scorer, so that validation meets just what `predict` will."""
        rows, is_spam = held.nonzero()[0], self.corpus.is_spam
        parts = np.unique(part_of[rows]) if self._settings.preset.calibrates else part_of[:0]
        ham: dict[int, list[Text]] = {part: [] for part in parts.tolist()}

        def blocks() -> Iterator[Sequence[Text]]:
            for start in range(0, len(rows), TEXTS_AT_A_TIME):
                some = rows[start : start + TEXTS_AT_A_TIME]
                texts = list(map(self.corpus.texts.__getitem__, some.tolist()))
                for part, found in ham.items():
                    is_wanted = ((part_of[some] == part) & ~is_spam[some]).tolist()
                    found += itertools.islice(
                        itertools.compress(texts, is_wanted), HAM_LOOKED_AT - len(found)
                    )
                yield from split_by_size(texts)

        scores = Scores.joined(ordered_map(scorer.score, blocks(), jobs))
        joined = list(map(long_ham, ham.values()))
        long_blocks = split_by_size(list(itertools.chain.from_iterable(joined)))
        long_scores = Scores.joined(ordered_map(scorer.score, long_blocks, jobs))
        return HeldOut(scores, long_scores, parts.repeat(list(map(len, joined))))


def _lengths_and_sender_rows(texts: Sequence[Text]) -> tuple[NDArray[np.uint16], Indices]:
    """In one pass, since the texts may lie on disk."""
    lengths, sender_rows = np.empty(len(texts), np.uint16), [np.zeros(0, np.intp)]
    waiting = iter(texts)
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        some = list(itertools.islice(waiting, TEXTS_AT_ONCE))
        own_lengths = np.fromiter(map(len, some), np.uint32, len(some))
        lengths[start : start + len(some)] = own_lengths.clip(max=SCORED_CHARS)
        if rows := [start + row for row, text in rich_among(some).items() if clues_in(text)]:
            sender_rows.append(np.array(rows, np.intp))
    return lengths, np.concatenate(sender_rows)


class HeldOutFits:
    """Each starts from zero: a start from another would carry what it must not see."""

    def __init__(self, fitter: Fitter, plan: Plan, trusted: Flags | bool = True) -> None:
        """Only the trusted messages are fitted on."""
        self._fitter, self._plan, self._trusted = fitter, plan, trusted
        self.rows = plan.held_rows
        self._done: dict[float, tuple[HeldOut, Floats]] = {}

    def held_out(self, C: float) -> HeldOut:
        if C not in self._done:
            (jobs, progress, _), stage = self._fitter.resources, f"Validating C = {C:g}"
            every_held = self._plan.held
            if len(every_held) > 1 and self._fitter.corpus.lengths.sum() < SIDE_BY_SIDE_CHARS:
                results = ordered_map(partial(self._fit, C, None), every_held, jobs)
            else:
                results = map(partial(self._fit, C, stage), every_held)
            parts, starts = [], []
            progress(stage, 0)
            for scores, start in results:
                parts.append(scores)
                starts.append(start)
                progress(stage, len(parts) / len(every_held))
            self._done[C] = HeldOut.joined(parts), np.mean(starts, axis=0)
        return self._done[C][0]

    def final(self, C: float) -> Fitted:
        return self._fitter.fit_all(C, self._done[C][1])

    def _fit(self, C: float, stage: str | None, held: Flags) -> tuple[HeldOut, Floats]:
        scorer, _, start = self._fitter.fit(C, ~held & self._trusted, stage)
        jobs = self._fitter.resources.jobs if stage else 1
        return self._fitter.score_held(scorer, held, self._plan.part_of, jobs), start
