"""A new model beside an old one, on the messages that neither has met."""

from dataclasses import dataclass

from spamlogit.base import memory
from spamlogit.evaluation.scored import Scored, Trial
from spamlogit.model.model import Model


@dataclass(frozen=True)
class Comparison:
    fixed: int
    broken: int
    left_out: int
    p_value: float | None  # the chance of so many broken if neither model is worse


def compare(trial: Trial, scored: Scored, *, new: Model, old: Model) -> Comparison:
    """`scored` holds the new model's verdict on every message, in order."""
    rows = (~trial.met_by(new) & ~trial.met_by(old)).nonzero()[0]
    new_right = scored.blocked[rows] == trial.is_spam[rows]
    old_right = trial.predictions(old, rows).blocked == trial.is_spam[rows]
    fixed, broken = int((new_right & ~old_right).sum()), int((old_right & ~new_right).sum())
    return Comparison(
        fixed=fixed,
        broken=broken,
        left_out=len(trial.messages) - len(rows),
        p_value=_sign_test(fixed, broken) if len(rows) else None,
    )


def _sign_test(fixed: int, broken: int) -> float:
    memory.require_room(memory.SCIPY_OR_MATPLOTLIB)
    from scipy.special import bdtrc

    return float(bdtrc(broken - 1, fixed + broken, 0.5)) if broken else 1.0
