"""Fits a young filter to its lessons and to its own traffic, which has no labels.

A message that passed, and that nobody reported, is probably ham. One that was blocked is probably
spam. The recorded verdicts would say which is which, but they also hold the effect of lessons that
have since been undone. So the traffic is judged again, in stages that double:

    messages   are labelled by a fit on
    1 to 10    nothing: the start labels them
    11 to 20   messages 1 to 10, and the lessons that came before message 21
    21 to 40   messages 1 to 20, and the lessons that came before message 41

The last fit has them all. It depends only on the messages, the lessons and their order.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Indices
from spamlogit.features.scripts import familiar_scripts
from spamlogit.model.class_means import ClassMeans
from spamlogit.model.ngram_scorer import NgramScorer
from spamlogit.solver.fitting import solve
from spamlogit.solver.objective import Objective
from spamlogit.training import tf_idf
from spamlogit.training.ngram_vectoriser import emphasis_of
from spamlogit.training.presence import PresenceBuilder
from spamlogit.training.start import added_to
from spamlogit.training.stores.local import LocalStore

FIRST_STAGE = 10  # messages; with fewer there is no fit
C, TOL, MAX_ITER = 2_000, 1e-3, 30
TRAFFIC_WEIGHT = 0.15  # beside a lesson's
# The start's share of the score is 0.7 for the starter, and half of that after 57 lessons. A start
# counts for one more lesson with each spam of the site that it knows.
STARTER_WORTH, STARTER_DOUBT = 40, 17
# As the start fades, a message with no known feature tends to this many log-odds from the
# threshold. A fitted bias would follow the share of spam in the traffic, and block new ham.
UNKNOWN_MESSAGE = -3.0
# Nobody reports a blocked ham, so it is learnt as spam, and more of its kind are blocked. That
# feeds on itself where ham is scarce. So every score is lowered: by this over √ham, and by that
# times ln(messages / ham). A start that people have labelled needs less of that.
CAUTION_OF_FEW_HAM, CAUTION_OF_MUCH_SPAM = 6.0, 3.4
# The start's narrower blocks count as ham. If that is wrong, a report will put it right.
SURELY_BLOCKED = 1.5  # log-odds past its threshold


class Lessons(NamedTuple):
    texts: Sequence[str]
    is_spam: Flags  # (lessons,)
    traffic_before: Indices  # (lessons,) how many of the traffic's messages had come by then


class Start(NamedTuple):
    ngrams: NgramScorer
    edge: float  # the log-odds of its threshold, which the fit keeps
    known_spam: int  # of this site, that it was trained on or taught
    labelled_spam: int  # those of them that people have labelled


class _Stage(NamedTuple):
    """One fit. A distance is in log-odds past the threshold."""

    distances: Floats  # (rows,) also of those that it was not fitted on
    scaled: tf_idf.Scaled
    coefficients: Floats  # (kept + 1,)
    start_factor: float  # on the start's weights
    bias: float  # as a distance


def fit_to_traffic(
    start: Start, traffic: Sequence[str], lessons: Lessons
) -> tuple[NgramScorer, ClassMeans]:
    """The traffic is in order of arrival."""
    site = _Site(start, traffic, lessons)
    is_spam = np.append(
        site.surely_blocked_by_the_start[: len(traffic)], lessons.is_spam
    )  # (rows,)
    for begin, end in _stages(len(traffic)):
        is_given = lessons.traffic_before <= end
        if is_given.any():
            stage = site.fit(np.append(np.arange(len(traffic)) < begin, is_given), is_spam)
            is_spam[begin:end] = stage.distances[begin:end] >= 0
    return site.scorer_of(site.fit(np.ones(len(is_spam), bool), is_spam), is_spam)


def _stages(count: int) -> Iterator[tuple[int, int]]:
    begin = FIRST_STAGE
    while begin < count:
        yield begin, min(2 * begin, count)
        begin *= 2


class _Site:
    """Its rows are the traffic, and then the lessons."""

    def __init__(self, start: Start, traffic: Sequence[str], lessons: Lessons) -> None:
        texts = [*traffic, *lessons.texts]
        lengths = np.array([min(len(text), start.ngrams.scored_chars) for text in texts], np.uint16)
        builder = PresenceBuilder(LocalStore.for_rows(len(texts)), jobs=1)
        self._scripts = builder.add_texts(texts, lengths).scripts  # (rows,)
        self._presence = builder.result(tol=TOL)
        self._emphasis = emphasis_of(self._presence.buckets)
        self._start, self._is_lesson = start, np.arange(len(texts)) >= len(traffic)
        self._need_for_caution = STARTER_WORTH / (STARTER_WORTH + start.labelled_spam)

        ones, found = self._presence.matrix, start.ngrams.weights.search(self._presence.buckets)
        self._start_sums = ones.times(found.real.astype(float))  # (rows,)
        self._start_norms = np.sqrt(ones.times(found.imag.astype(float)))  # (rows,)

    @property
    def surely_blocked_by_the_start(self) -> Flags:
        ngrams, edge, *_ = self._start
        margins = self._start_sums / self._start_norms + ngrams.bias
        return np.asarray(
            (margins >= edge + SURELY_BLOCKED) & ngrams.familiar_scripts[self._scripts]
        )

    def fit(self, rows: Flags, is_spam: Flags) -> _Stage:
        ham, spam = rows & ~is_spam, rows & is_spam
        # One report of a new campaign has features that are seen once.
        scaled = tf_idf.scaled(
            self._presence, ham=ham, spam=spam, emphasis=self._emphasis, jobs=1, may_prune=False
        )
        row_scale = scaled.matrix.row_scale
        assert row_scale is not None

        worth = STARTER_WORTH + self._start.known_spam
        share = worth / (worth + STARTER_DOUBT + int((rows & self._is_lesson).sum()))
        # The start's weights are divided by the new norms, which have another size.
        start_factor = share / float((self._start_norms * row_scale)[rows].mean())
        bias = share * (self._start.ngrams.bias - self._start.edge) + (1 - share) * UNKNOWN_MESSAGE
        offsets = start_factor * self._start_sums * row_scale + bias  # (rows,)

        caution = _caution(ham=int(ham.sum()), spam=int(spam.sum())) * self._need_for_caution
        costs = C * np.where(self._is_lesson, 1, TRAFFIC_WEIGHT)
        objective = Objective(
            scaled.matrix.select(rows),
            is_spam[rows],
            costs[rows].astype(scaled.matrix.precision),
            # A reported spam has to make up for the caution, so that its near copies are blocked.
            (offsets - caution * (self._is_lesson & is_spam))[rows],
        )
        coefficients = solve(objective, "newton", TOL, MAX_ITER).coefficients
        distances = scaled.matrix.times(coefficients[:-1]) + offsets - caution
        return _Stage(distances, scaled, coefficients, start_factor, bias - caution)

    def scorer_of(self, stage: _Stage, is_spam: Flags) -> tuple[NgramScorer, ClassMeans]:
        ngrams, edge, *_ = self._start
        weights, means = added_to(
            stage.scaled.weights(stage.coefficients),
            stage.scaled.means(ham=~is_spam, spam=is_spam),
            inherited=ngrams.weights.times(stage.start_factor),
        )
        scripts = ngrams.familiar_scripts | familiar_scripts(self._scripts)
        own = replace(ngrams, weights=weights, bias=stage.bias + edge, familiar_scripts=scripts)
        return replace(own, taught_foreign=None), means


def _caution(*, ham: int, spam: int) -> float:
    of_few_ham = CAUTION_OF_FEW_HAM / math.sqrt(1 + ham)
    return of_few_ham + CAUTION_OF_MUCH_SPAM * math.log(1 + spam / (1 + ham))
