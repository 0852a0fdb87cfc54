"""The one type of a lesson, from the front end that gives it to the model that learns it."""

from collections import Counter
from typing import NamedTuple

from spamlogit.mail.sections import Readable, Text
from spamlogit.model.cutoffs import logit

# A lesson aims this far past the threshold, in log-odds. Lessons of one class alone get the least,
# since nothing pushes back; the most suits a new kind of data.
LEAST_MARGIN, MOST_MARGIN = 1.5, 7.0
SHARE_OF_THE_WAY = 0.7  # beyond the least margin; a whole step would trust one message too much
NO_CUTOFF = 0.0


class Lesson(NamedTuple):
    """A front end gives the first two fields, and what it knows of the next three."""

    message: Readable
    is_spam: bool
    author: str | None = None
    ref: str | None = None
    verdict: int | None = None  # the id of the one that it corrects
    # The cut-offs that were in use. It holds there, and at the model's own threshold.
    threshold: float | None = None
    review: float | None = None
    is_ip_shared: bool = False  # a journal has other people's ham from this comment's IP
    text: Text = ""  # the message as the model reads it

    @property
    def cutoff(self) -> float:
        """The probability that it has to pass, besides the model's own threshold."""
        asked = self.threshold if self.is_spam or self.review is None else self.review
        return asked if asked is not None and 0 < asked < 1 else NO_CUTOFF  # none can pass 0 or 1

    def aim(self, own_threshold: float) -> "Aim":
        return Aim.past(self.cutoff, own_threshold, is_spam=self.is_spam)


class Aim(NamedTuple):
    """The side on which a message's log-odds have to end."""

    is_spam: bool
    edge: float

    @classmethod
    def past(cls, *cutoffs: float, is_spam: bool) -> "Aim":
        shares = [min(cutoff, 1 - 1e-12) for cutoff in cutoffs if cutoff != NO_CUTOFF] or [1e-12]
        return cls(is_spam, logit(max(shares) if is_spam else min(shares)))

    def goal(self, now: float, taught: Counter[bool], *, other_terms: float = 0.0) -> float:
        """Returns the text's term after the lesson. `now` is that term before it.

        The text has to make up for other terms that speak against the lesson. It never relies on
        those that agree, since the next copy may come from another sender.
        """
        side = 1 if self.is_spam else -1  # so that further is always more
        edge = max(side * self.edge, 0)
        against = min(side * other_terms, 0)
        balance = min(2 * taught[not self.is_spam] / max(taught[self.is_spam], 1), 1)
        margin = LEAST_MARGIN + balance * (MOST_MARGIN - LEAST_MARGIN)

        past_now = side * now + against - edge
        past_then = max(past_now + SHARE_OF_THE_WAY * (margin - past_now), LEAST_MARGIN)
        return side * (edge + past_then - against)

    def last_word(self, log_odds: float) -> float:
        """Returns the log-odds as they are if they are right, or else just on the right side."""
        if (log_odds >= self.edge) == self.is_spam:
            return log_odds
        return self.edge + (LEAST_MARGIN if self.is_spam else -LEAST_MARGIN)
