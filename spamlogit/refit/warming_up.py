"""How far a filter with a journal has got towards blocking mail."""

import itertools

from spamlogit.base import times
from spamlogit.base.messages import Message
from spamlogit.journal import lessons, reports, trainings, verdicts
from spamlogit.journal.journal import Journal
from spamlogit.journal.replay import in_force
from spamlogit.journal.verdicts import SETTLED
from spamlogit.model.enough_mail import ENOUGH, Counts
from spamlogit.model.model import Model


def is_let_through(model: Model, message: Message) -> bool:
    """The starter knows nothing of mail, so with a journal it blocks none."""
    return model.is_starter and isinstance(message, bytes)


def counts_so_far(journal: Journal, starter: Model) -> Counts:
    """Returns what a refit would have now. It counts no further than it has to."""
    until = times.now() - SETTLED
    with journal.reading() as db:
        labels = [lesson.is_spam for lesson in in_force(lessons.standing(db))]
        labels += trainings.example_labels(db, starter.training_id)
        reported = reports.of_plain_spam(
            db, last_lesson=lessons.last_id(db), last_verdict=verdicts.last_before(db, until)
        )
        spam = sum(labels) + sum(1 for _ in itertools.islice(reported, ENOUGH.spam))
        ham = labels.count(False) + verdicts.count_settled_ham(db, until=until, most=ENOUGH.ham)
    return Counts(spam=spam, ham=ham)


def notice_of(so_far: Counts) -> str:
    return f"warming up, so no mail is blocked: {progress_of(so_far)}"


def progress_of(so_far: Counts) -> str:
    if so_far.are_enough:
        return "it has enough spam and ham, and waits for a refit"
    spam, ham = min(so_far.spam, ENOUGH.spam), min(so_far.ham, ENOUGH.ham)
    text = (
        f"it has {spam} of the {ENOUGH.spam} spam and {ham} of the {ENOUGH.ham} ham that it needs"
    )
    if ham < ENOUGH.ham:
        text += "; mail that nobody moves to Junk counts as ham after two days"
    return text
