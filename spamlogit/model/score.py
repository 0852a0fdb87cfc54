"""Why a message is spam. Its log-odds are the sum of six terms, and of nothing else.

A message with several views or sections gets the terms of the one with the highest sum. Only a
rule can overrule the label that follows. For example:

    text        +3.1   its best window has +5.4, less a handicap of 2.3
    sender      -2.5   a header like that of known ham
    relations   +0.5   its links go to another domain than the sender's
    reputation  +1.5   one report on the same address
    lesson       0.0   nobody has labelled this very message
    user        -4.5   this user has rescued similar mail
                -1.9   a probability of 0.13
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Indices


class Terms(NamedTuple):
    """All (messages,), in log-odds."""

    text: Floats  # the whole text or its best window, whichever is higher: `window_scorer.py`
    sender: Floats  # what training has learnt of such senders: `sender_scorer.py`
    relations: Floats  # whether a mail's parts belong together: `relation_scorer.py`
    reputation: Floats  # everyone's lessons on this very sender: `reputations.py`
    lesson: Floats  # everyone's lesson on this very message: `last_words.py`
    user: Floats  # the lessons of the user whom it is for: `overlay.py`

    @property
    def trained(self) -> Floats:
        """The sum of the terms that have weights."""
        return self.text + self.sender + self.relations

    @property
    def log_odds(self) -> Floats:
        return self.trained + self.reputation + self.lesson + self.user


class Reason(NamedTuple):
    """A part of a term, for people to read."""

    text: str
    weight: float


class Calibration(NamedTuple):
    slope: float = 1.0
    intercept: float = 0.0
    handicap: float = 0.0  # of a window, in log-odds
    threshold: float = 0.5


class Scores(NamedTuple):
    """What the terms are made from. All (messages,). A margin is w·x + b."""

    margins: Floats  # of the whole message
    is_blank: Flags  # it has nothing to see, and is ham at any threshold
    is_foreign: Flags  # it is in a script that the model does not know
    ceilings: Floats  # where it is foreign, the most that it scores as a whole
    has_window: Flags  # it is long enough to be searched for a passage of spam
    passages: Floats  # where it has one, the margin of its most spam-like window
    handicaps: Floats  # what that window must give away
    senders: Floats
    relations: Floats
    reputations: Floats
    lessons: Floats
    users: Floats

    @classmethod
    def of_whole(
        cls,
        margins: Floats,
        *,
        is_blank: Flags,
        is_foreign: Flags | None = None,
        ceiling: float = 0.0,
    ) -> "Scores":
        count = len(margins)
        return cls(
            margins,
            is_blank=is_blank,
            is_foreign=np.zeros(count, bool) if is_foreign is None else is_foreign,
            ceilings=np.full(count, ceiling),
            has_window=np.zeros(count, bool),
            passages=np.zeros(count),
            handicaps=np.zeros(count),
            senders=np.zeros(count),
            relations=np.zeros(count),
            reputations=np.zeros(count),
            lessons=np.zeros(count),
            users=np.zeros(count),
        )

    @property
    def whole_log_odds(self) -> Floats:
        log_odds: Floats = np.minimum(
            self.margins, self.ceilings, out=self.margins.copy(), where=self.is_foreign
        )
        log_odds[self.is_blank] = -np.inf
        return log_odds

    @property
    def window_log_odds(self) -> Floats:
        return np.where(self.has_window, self.passages - self.handicaps, -np.inf)

    @property
    def terms(self) -> Terms:
        text = np.maximum(self.whole_log_odds, self.window_log_odds)
        return Terms(text, self.senders, self.relations, self.reputations, self.lessons, self.users)

    @property
    def log_odds(self) -> Floats:
        return self.terms.log_odds

    @property
    def is_unfamiliar(self) -> Flags:
        """It passes for lack of knowledge: of its script, or of mail."""
        return self.is_foreign & (self.log_odds <= self.ceilings)

    def for_users(self, reasons_by_row: Mapping[int, Sequence[Reason]]) -> "Scores":
        """Returns them with each user's term. For a blank message, that is the only one."""
        scores = Scores._make(values.copy() for values in self)
        for row, reasons in reasons_by_row.items():
            scores.users[row] = sum(weight for _, weight in reasons)
            if reasons and self.is_blank[row] and not self.has_window[row]:
                for values in scores.margins, scores.senders, scores.relations, scores.reputations:
                    values[row] = 0
                scores.is_blank[row] = scores.is_foreign[row] = False
        return scores

    def as_unfamiliar(self, rows: Flags) -> "Scores":
        """Returns them with no trained evidence in those rows, for spam or for ham."""
        return self._replace(
            margins=np.where(rows, self.ceilings, self.margins),
            is_foreign=self.is_foreign | rows,
            has_window=self.has_window & ~rows,
        )

    def pick(self, rows: Flags | Indices) -> "Scores":
        return Scores._make(values[rows] for values in self)

    def calibrated(self, calibration: Calibration) -> "Scores":
        """What the calibrated scorer would have given."""
        slope, intercept, handicap, _ = calibration
        return self._replace(
            margins=np.where(self.is_foreign, self.margins, slope * self.margins + intercept),
            passages=slope * self.passages + intercept,
            handicaps=self.handicaps + handicap,
        )

    @staticmethod
    def joined(parts: "Iterable[Scores]") -> "Scores":
        parts = list(parts) or [Scores.of_whole(np.zeros(0), is_blank=np.zeros(0, bool))]
        return (
            parts[0] if len(parts) == 1 else Scores(*map(np.concatenate, zip(*parts, strict=True)))
        )
