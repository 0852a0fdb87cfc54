"""How much a refit needs before it may take the starter's place, and how far a journal has got."""

from typing import NamedTuple

from spamlogit.base import times
from spamlogit.journal import lessons, trainings, verdicts
from spamlogit.journal.journal import Journal
from spamlogit.model.model import Model
from spamlogit.service.replay import in_force
from spamlogit.service.verdicts import SETTLED


class Counts(NamedTuple):
    spam: int
    ham: int

    def reach(self, enough: "Counts") -> bool:
        return self.spam >= enough.spam and self.ham >= enough.ham


ENOUGH_TEXTS = Counts(spam=10, ham=10)
ENOUGH_MAIL = Counts(spam=100, ham=300)  # docs/figures.md has what fewer would block


def mail_so_far(journal: Journal, starter: Model) -> Counts:
    """The starter blocks no mail, so only lessons and a mailbox's first mail give spam."""
    with journal.reading() as db:
        labels = [lesson.is_spam for lesson in in_force(lessons.standing(db))]
        labels += trainings.example_labels(db, starter.training_id)
        ham = verdicts.count_settled_ham(db, until=times.now() - SETTLED, most=ENOUGH_MAIL.ham)
    return Counts(spam=sum(labels), ham=labels.count(False) + ham)


def notice_of(so_far: Counts) -> str:
    return (
        f"warming up, so no mail is blocked: a refit has {so_far.spam:,} of the "
        f"{ENOUGH_MAIL.spam:,} spam and {so_far.ham:,} of the {ENOUGH_MAIL.ham:,} ham it needs"
    )
