"""Splits the terms of one message's score into reasons that people can read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from spamlogit.mail.sections import Text
from spamlogit.model.score import Reason
from spamlogit.model.scorer import Contributions, Scorer
from spamlogit.stats.probabilities import sigmoid


@dataclass(frozen=True)
class Explanation:
    """`bias` and the reasons' weights add up to the log-odds."""

    probability: float
    bias: float | None  # None for a blank message, which is ham for no reason
    reasons: list[Reason]  # strongest first
    passage: str | None = None  # where a part of the message, and not the whole, decided
    view: str | None = None  # of a mail or a comment, the one that decided
    is_unfamiliar: bool = False  # it passes because the model does not know its script


def explain(scorer: Scorer, text: Text, of_user: Sequence[Reason] = ()) -> Explanation:
    """`of_user` has the reasons of the user's term."""
    shared = scorer.score([text])
    is_blank = shared.is_blank[0] and not shared.has_window[0]
    if is_blank and not of_user:
        return Explanation(0.0, None, [])
    found = Contributions([], bias=0.0) if is_blank else scorer.contributions(text, shared)

    weights: defaultdict[str, float] = defaultdict(float)
    for piece, weight in (*found.pieces, *of_user):
        weights[piece] += weight
    scores = shared.for_users({0: of_user})
    return Explanation(
        probability=float(sigmoid(scores.log_odds)[0]),
        bias=found.bias,
        reasons=sorted(map(Reason._make, weights.items()), key=lambda each: -abs(each.weight)),
        passage=found.passage,
        view=found.view,
        is_unfamiliar=bool(scores.is_unfamiliar[0]),
    )
