"""Whether a refitted model is worse than the one in use.

No fair test set exists. Settled verdicts are the old model's own opinions, so it wins on those.
Lessons are its errors, so any other model wins on those. So the one is weighed against the other.
The first training data owes nothing to any verdict, and so it shows up many wrong lessons.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from spamlogit.base.errors import counted
from spamlogit.journal.trainings import Validation
from spamlogit.refit.evidence import Kind, Piece
from spamlogit.stats.probabilities import is_blocked, sigmoid
from spamlogit.training.thresholds import HAM_COST
from spamlogit.training.trainer import Trained

# Most errors go unreported and settle. So where a new model fixes one reported error, it will
# seem to break about this many settled verdicts by fixing the others.
UNREPORTED = 4
TOLERATED_SHARE = 0.02  # of the settled verdicts of a class, which any two good models dispute
CHANCE = 0.01  # of keeping the old model by bad luck alone, in each test


class Finding(NamedTuple):
    is_worse: bool
    reason: str


def compare(
    trained: Trained,
    pieces: Sequence[Piece],
    first_validation: Validation | None,
    *,
    suspects: Sequence[Piece] = (),
) -> Finding:
    """On the scores that `train` held out, so the new model never saw what it is judged on.

    The suspects were left out of training, but count here. Or else wrong labels could make suspects
    of the very ham that would have shown them up.
    """
    if not trained.held_out:
        return Finding(True, "there are too few messages to hold any out and judge a new model")
    held = [pieces[row] for row in trained.held_out_rows.tolist()]
    blocked = [part.blocked for part in trained.held_out]
    if sampled := suspects[:: round(len(pieces) / len(held))]:
        log_odds = trained.model.scores_of([piece.text for piece in sampled], jobs=1).log_odds
        blocked.append(is_blocked(sigmoid(log_odds), trained.model.threshold))
        held += sampled
    kinds, is_spam, is_new, old_blocks = (
        np.array([getattr(piece, name) for piece in held])
        for name in ("kind", "is_spam", "is_new", "old_blocks")
    )
    is_right = np.concatenate(blocked) == is_spam
    was_right = old_blocks == is_spam

    examples = int((kinds == Kind.EXAMPLE).sum())
    mistakes = int((~is_right & (kinds == Kind.EXAMPLE)).sum())
    if first_validation and first_validation.held_out and examples:
        rate = (first_validation.mistakes + 1) / (first_validation.held_out + 2)
        if _is_beyond_chance(mistakes, examples, min(2 * rate + TOLERATED_SHARE, 1)):
            return Finding(
                True,
                f"the new model gets {mistakes / examples:.1%} of the training data wrong when "
                f"that is held out, where the first got about {rate:.1%}; "
                "look for wrong lessons or labels",
            )

    fixed = is_new & (kinds == Kind.LESSON) & is_right & ~was_right
    broken = is_new & was_right & ~is_right
    # To block more is to fix missed spam and to break ham; to block less, the other way round.
    for broken_class, harm in (False, "block {} ham"), (True, "pass {} spam"):
        of_class = is_new & (is_spam == broken_class)
        count, gained = int((broken & of_class).sum()), int((fixed & ~of_class).sum())
        total = int(of_class.sum())
        # A missed spam costs less than a blocked ham, so more of those are tolerated.
        tolerated = (
            max(HAM_COST * TOLERATED_SHARE * total, 1) if broken_class else TOLERATED_SHARE * total
        )
        excused = UNREPORTED * gained + tolerated
        if count and _is_beyond_chance(count, total, min(excused / total, 1)):
            what = harm.format(f"{count:,} of {total:,}")
            return Finding(
                True,
                f"the new model would {what}, and fixes only "
                f"{counted(gained, 'reported error')} that way",
            )
    return Finding(
        False,
        f"on {counted(int(is_new.sum()), 'message')} that neither trained on, the new model fixes "
        f"{counted(int(fixed.sum()), 'reported error')} and changes "
        f"{counted(int(broken.sum()), 'other verdict')}",
    )


def _is_beyond_chance(count: int, trials: int, rate: float) -> bool:
    return count > 0 and float(bdtrc(count - 1, trials, rate)) < CHANCE
