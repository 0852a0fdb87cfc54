"""One message with its label, and how far a lesson moves it."""

from collections import Counter
from typing import NamedTuple

from spamlogit.mail.sections import Text
from spamlogit.model.cutoffs import Cutoffs, logit

# A lesson aims this far past the threshold, in log-odds. Lessons of one class alone get the least,
# since nothing pushes back; the most suits a new kind of data.
LEAST_MARGIN, MOST_MARGIN = 1.5, 7.0
SHARE_OF_THE_WAY = 0.7  # beyond the least margin; a whole step would trust one message too much


class Lesson(NamedTuple):
    """It must hold at the cut-offs that were in use, and at the model's own threshold."""

    text: Text
    is_spam: bool
    cutoffs: Cutoffs
    own_threshold: float

    @property
    def edge(self) -> float:
        """The log-odds that it has to pass."""
        asked = self.cutoffs.threshold if self.is_spam else self.cutoffs.ham_below
        shares = [min(max(self.own_threshold, 1e-12), 1 - 1e-12)]
        if 0 < asked < 1:  # or else no step is long enough
            shares.append(asked)
        return logit(max(shares) if self.is_spam else min(shares))

    def goal(self, now: float, taught: Counter[bool], *, sender: float = 0.0) -> float:
        """Returns the margin that it gives its text, which has the margin `now`.

        The text has to make up for a sender that speaks against the lesson. It never relies on
        one that agrees, since the next copy may come from another.
        """
        side = 1 if self.is_spam else -1  # so that further is always more
        edge = max(side * self.edge, 0)
        against = min(side * sender, 0)
        balance = min(2 * taught[not self.is_spam] / max(taught[self.is_spam], 1), 1)
        aim = LEAST_MARGIN + balance * (MOST_MARGIN - LEAST_MARGIN)

        past_now = side * now + against - edge
        past_then = max(past_now + SHARE_OF_THE_WAY * (aim - past_now), LEAST_MARGIN)
        return side * (edge + past_then - against)
