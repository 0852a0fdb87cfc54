"""A new model beside an old one, on the messages that neither has met."""

import math
from dataclasses import asdict, dataclass, replace

import numpy as np

from spamlogit.base import needs
from spamlogit.base.arrays import Flags
from spamlogit.evaluation.scored import Mistake, Scored, Trial
from spamlogit.model.model import Model
from spamlogit.stats.metrics import Figures, figures_of

SIGNIFICANCE = 0.05
CLEARLY_WORSE = 0.05  # of the spam, or of the ham


@dataclass(frozen=True)
class Comparison:
    fixed: int
    broken: int
    p_value: float | None  # the chance of so many broken if neither model is worse
    ham_fixed: int  # the same three, on ham alone
    ham_broken: int
    ham_p_value: float | None
    left_out: int
    old: Figures | None  # both models, on the messages that are compared
    new: Figures | None
    newly_wrong: list[Mistake]
    too_few: bool  # to rule out that the new model is clearly worse

    def to_json(self) -> dict[str, object]:
        figures = {"old": self.old and self.old.to_json(), "new": self.new and self.new.to_json()}
        return asdict(replace(self, old=None, new=None)) | figures


def compare(
    trial: Trial, scored: Scored, *, new: Model, old: Model, most_listed: int
) -> Comparison:
    is_fair = (~trial.met_by(new) & ~trial.met_by(old))[scored.rows]
    rows = scored.rows[is_fair]
    is_spam, by_old = trial.is_spam[rows], trial.predictions(old, rows)
    new_right, old_right = scored.blocked[is_fair] == is_spam, by_old.blocked == is_spam
    is_broken = np.zeros(len(is_fair), bool)
    is_broken[is_fair] = old_right & ~new_right
    of_all = _sign_test(new_right, old_right)
    may_be_worse = any(_may_be_worse(new_right[of], old_right[of]) for of in (is_spam, ~is_spam))
    return Comparison(
        *of_all,
        *_sign_test(new_right[~is_spam], old_right[~is_spam]),
        left_out=len(trial.messages) - len(rows),
        old=figures_of(by_old) if len(rows) else None,
        new=scored.figures_at([np.flatnonzero(is_fair)])[0] if len(rows) else None,
        newly_wrong=scored.mistakes(trial, most_listed, among=is_broken),
        too_few=may_be_worse and (of_all[2] is None or of_all[2] >= SIGNIFICANCE),
    )


def _may_be_worse(new_right: Flags, old_right: Flags) -> bool:
    """Whether the one-sided 95% bound of the loss on one class is past what is tolerated.

    With no difference at all, it is the rule of three.
    """
    fixed, broken = int((new_right & ~old_right).sum()), int((old_right & ~new_right).sum())
    most_lost = broken - fixed + 1.645 * math.sqrt(broken + fixed + 3.3)
    return len(new_right) > 0 and most_lost > CLEARLY_WORSE * len(new_right)


def _sign_test(new_right: Flags, old_right: Flags) -> tuple[int, int, float | None]:
    needs.require_room(needs.SCIPY_OR_MATPLOTLIB)
    from scipy.special import bdtrc

    fixed, broken = int((new_right & ~old_right).sum()), int((old_right & ~new_right).sum())
    p_value = float(bdtrc(broken - 1, fixed + broken, 0.5)) if broken else 1.0
    return fixed, broken, p_value if len(new_right) else None
