"""How much mail the starter has to meet before it may block any."""

from typing import NamedTuple


class Counts(NamedTuple):
    spam: int
    ham: int

    @property
    def are_enough(self) -> bool:
        return self.spam >= ENOUGH.spam and self.ham >= ENOUGH.ham


# Blocked ham depends on the ham that a model has met, and hardly on the spam. Ten are what
# calibration needs. docs/figures.md has the risk.
ENOUGH = Counts(spam=10, ham=150)
