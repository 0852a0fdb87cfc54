"""The threshold of a model in service, where a blocked ham costs five missed spam.

For calibrated log-odds that cost puts it at ln 5. But calibration rests on held-out messages, and
those come from senders that the model has seen. Later ones are often of a new kind, and the more so
the fewer it has met.
"""

import math
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats
from spamlogit.model.score import Scores
from spamlogit.stats.probabilities import sigmoid
from spamlogit.training.fits import Fitter
from spamlogit.training.plans import FOLDS, Plan
from spamlogit.training.sender_fits import SenderFits
from spamlogit.training.tuning import Tuning

HAM_COST = 5
LOWEST, HIGHEST = 0.7, 4.0  # log-odds, before the trial
NEWEST_SHARE = 0.25  # of each class, on which a model of the rest is tried
MOST_RAISE, RAISE_STEP = 4.0, 0.1
# A raise costs this many missed spam, times its square. So one odd ham moves the threshold little.
RAISE_COST = 3


class Novelty(NamedTuple):
    """New messages look more like the other class: by this much over √(those met)."""

    of_ham: float
    of_spam: float


# Mail comes from few senders, in bursts. Short messages are more alike from day to day.
OF_MAIL, OF_TEXTS = Novelty(of_ham=25, of_spam=12), Novelty(of_ham=3, of_spam=2)


def usual_log_odds(*, spam: int, ham: int, is_mail: bool, lenience: float = 0.0) -> float:
    """Returns the threshold for a model that has met so many distinct messages."""
    novelty = OF_MAIL if is_mail else OF_TEXTS
    caution = novelty.of_ham / math.sqrt(max(ham, 1)) - novelty.of_spam / math.sqrt(max(spam, 1))
    return min(max(math.log(HAM_COST) + caution - lenience, LOWEST), HIGHEST)


def probability_of(log_odds: float) -> float:
    """It is rounded, so that people can read it and type it."""
    return round(float(sigmoid(np.array([log_odds]))[0]), 4)


class ThresholdByCost:
    """Raises the usual threshold, where a model of the older messages blocks the newest ham."""

    def __init__(
        self,
        usual: float,
        fitter: Fitter,
        plan: Plan,
        senders: SenderFits | None,
        times: Floats | None,
    ) -> None:
        self._usual, self._fitter, self._plan, self._senders = usual, fitter, plan, senders
        self._is_newest = None if times is None else _newest(times, fitter.corpus.is_spam)
        self._scores: dict[float, Scores] = {}  # by C
        self._sender_margins: Floats | None = None
        if senders and self._is_newest is not None:
            self._sender_margins = senders.margins_without(self._is_newest)

    def __call__(self, tuning: Tuning) -> float:
        if (is_newest := self._is_newest) is None or not tuning.is_calibrated:
            return probability_of(self._usual)
        log_odds = self._scores_at(tuning.C, is_newest).calibrated(tuning.calibration).log_odds
        if self._senders and self._sender_margins is not None:
            log_odds += self._senders.log_odds_of(self._sender_margins, tuning.leave_out)[is_newest]
        _, _, is_spam, weights = self._fitter.corpus
        has_a_say = (self._plan.part_of != tuning.leave_out) * (1.0 if weights is None else weights)
        costs = (np.where(is_spam, 1, HAM_COST) * has_a_say)[is_newest]
        raised = cheapest_raise(log_odds - self._usual, is_spam[is_newest], costs)
        return probability_of(self._usual + raised)

    def _scores_at(self, C: float, is_newest: Flags) -> Scores:
        if C not in self._scores:
            fitter = self._fitter
            scorer = fitter.fit(C, ~is_newest, "Trying it on the newest").scorer
            held_out = fitter.score_held(
                scorer, is_newest, self._plan.part_of, fitter.resources.jobs
            )
            self._scores[C] = held_out.scores
        return self._scores[C]


def cheapest_raise(past_usual: Floats, is_spam: Flags, costs: Floats) -> float:
    """Takes how far each message's log-odds are past the usual threshold, and a mistake's cost."""

    def cost_of(raised: float) -> float:
        is_wrong = (past_usual >= raised) != is_spam
        return float(costs[is_wrong].sum()) + RAISE_COST * raised**2

    return float(min(np.arange(0, MOST_RAISE, RAISE_STEP), key=cost_of))


def _newest(times: Floats, is_spam: Flags) -> Flags | None:
    """Folders cover different spans of time, so each class is cut by itself.

    Returns None unless both classes have some messages with a time.
    """
    is_newest = np.zeros(len(times), bool)
    for of_class in is_spam, ~is_spam:
        dated = np.flatnonzero(of_class & ~np.isnan(times))
        if len(np.unique(times[dated])) < FOLDS:
            return None
        count = int(NEWEST_SHARE * len(dated))
        is_newest[dated[times[dated].argsort(kind="stable")[-count:]]] = True
    return is_newest
