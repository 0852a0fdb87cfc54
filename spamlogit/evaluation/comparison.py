"""Whether a new model is better or worse than an old one, and in what."""

import math
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import numpy as np

from spamlogit.base import needs
from spamlogit.base.arrays import Flags, Indices
from spamlogit.evaluation.pairs import Pair
from spamlogit.evaluation.scored import Mistake, Trial
from spamlogit.stats.auc import Estimate, auc_difference
from spamlogit.stats.metrics import Figures

SIGNIFICANCE = 0.05
CLEARLY_WORSE = 0.05  # of the spam, or of the ham


class SignTest(NamedTuple):
    """Each p is the chance of so uneven a count, if neither model is better.

    To be worse, every message counts: one campaign that is now missed is a real loss. To be better,
    near copies count once: one campaign that is now caught may be luck.
    """

    fixed: int = 0
    broken: int = 0
    p_value: float | None = None  # that the new model is worse
    p_better: float | None = None

    @property
    def is_worse(self) -> bool:
        return self.p_value is not None and self.p_value < SIGNIFICANCE

    @property
    def is_better(self) -> bool:
        return self.p_better is not None and self.p_better < SIGNIFICANCE and not self.is_worse


_UNTESTED, _UNKNOWN = SignTest(), Estimate(None, None)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    left_out: int
    of_all: SignTest = _UNTESTED
    of_ham: SignTest = _UNTESTED
    of_spam: SignTest = _UNTESTED
    auc_difference: Estimate = _UNKNOWN
    old: Figures | None = None  # both models, on the messages that are compared
    new: Figures | None = None
    newly_wrong: tuple[Mistake, ...] = ()
    too_few: bool = False  # to show any difference, or to rule out a clear loss

    @property
    def findings(self) -> tuple[list[str], list[str]]:
        """Returns in what the new model is better, and in what it is worse."""

        def found_by(*tests: tuple[SignTest, str, str]) -> tuple[list[str], list[str]]:
            better = [f"{gain} (p = {t.p_better:.2g})" for t, gain, _ in tests if t.is_better]
            return better, [f"{loss} (p = {t.p_value:.2g})" for t, _, loss in tests if t.is_worse]

        by_class = found_by(
            (self.of_ham, "blocks less ham", "blocks more ham"),
            (self.of_spam, "catches more spam", "misses more spam"),
        )
        in_all = found_by((self.of_all, "makes fewer mistakes", "makes more mistakes"))
        return by_class if any(by_class) else in_all

    @property
    def conclusion(self) -> str:
        better, worse = (" and ".join(some) for some in self.findings)
        if better and worse:
            return f"The new model trades one error for the other: it {better}, but {worse}."
        if better or worse:
            return f"The new model is {'better' if better else 'worse'}: it {better or worse}."
        if self.old is None:
            return "Nothing can be compared: no message is new to both models."
        if self.too_few:
            return (
                f"This sample is too small to tell: the new model may get {CLEARLY_WORSE:.0%} more "
                "of the spam or the ham wrong. Compare them on more messages."
            )
        return f"There is no clear difference, and no loss of {CLEARLY_WORSE:.0%} in either class."

    def to_json(self) -> dict[str, object]:
        tests = {"": self.of_all, "ham_": self.of_ham, "spam_": self.of_spam}
        return {
            **{prefix + k: v for prefix, test in tests.items() for k, v in test._asdict().items()},
            "left_out": self.left_out,
            "old": self.old and self.old.to_json(),
            "new": self.new and self.new.to_json(),
            "auc_difference": self.auc_difference.value,
            "intervals": {"auc_difference": self.auc_difference.interval},
            "newly_wrong": list(map(asdict, self.newly_wrong)),
            "too_few": self.too_few,
            "conclusion": self.conclusion,
        }


def compare(trial: Trial, pair: Pair, *, most_listed: int) -> Comparison:
    new, old, left_out = pair
    if not new.parts:
        return Comparison(left_out=left_out)
    is_spam, groups = new.is_spam, new.predictions.groups
    is_right, was_right = new.blocked == is_spam, old.blocked == is_spam
    is_fixed, is_broken = is_right & ~was_right, was_right & ~is_right
    of_all, of_ham, of_spam = (
        _sign_test(is_fixed[among], is_broken[among], groups[among])
        for among in (np.ones(len(is_spam), bool), ~is_spam, is_spam)
    )
    found = Comparison(
        left_out=left_out,
        of_all=of_all,
        of_ham=of_ham,
        of_spam=of_spam,
        auc_difference=auc_gain(pair),
        old=old.figures(),
        new=new.figures(),
        newly_wrong=tuple(new.mistakes(trial, most_listed, among=is_broken)),
    )
    spam = int(is_spam.sum())
    is_open = _may_be_worse(of_ham, len(is_spam) - spam) or _may_be_worse(of_spam, spam)
    return replace(found, too_few=is_open and not any(found.findings))


def auc_gain(pair: Pair) -> Estimate:
    new = pair.new.predictions
    return auc_difference(
        new.is_spam, new=new.probabilities, old=pair.old.probabilities, groups=new.groups
    )


def _may_be_worse(test: SignTest, messages: int) -> bool:
    """Whether the one-sided 95% bound of the loss on one class is past what is tolerated.

    With no difference at all, it is the rule of three.
    """
    most_lost = test.broken - test.fixed + 1.645 * math.sqrt(test.broken + test.fixed + 3.3)
    return messages > 0 and most_lost > CLEARLY_WORSE * messages


def _sign_test(is_fixed: Flags, is_broken: Flags, groups: Indices) -> SignTest:
    if not len(groups):
        return _UNTESTED
    fixed, broken = int(is_fixed.sum()), int(is_broken.sum())
    gains = np.bincount(groups, is_fixed.astype(int) - is_broken)  # (groups,)
    p_better = _chance_of(int((gains > 0).sum()), against=int((gains < 0).sum()))
    return SignTest(fixed, broken, _chance_of(broken, against=fixed), p_better)


def _chance_of(heads: int, *, against: int) -> float:
    """That a fair coin gives at least so many."""
    needs.require_room(needs.SCIPY_OR_MATPLOTLIB)
    from scipy.special import bdtrc

    return float(bdtrc(heads - 1, heads + against, 0.5)) if heads else 1.0
