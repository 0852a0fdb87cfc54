"""Trains the model that a refit proposes, and finds out whether it may replace the old one."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitWarning, counted
from spamlogit.journal import trainings, verdicts
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.trainings import Example, Training, Validation
from spamlogit.mail.reading import MailReader
from spamlogit.mail.sections import MailText, clues_in, original_of
from spamlogit.model.enough_mail import Counts
from spamlogit.model.model import STARTER, Model, from_bytes, load
from spamlogit.refit import gate
from spamlogit.refit.evidence import Evidence, Kind, Piece
from spamlogit.refit.suspects import set_suspects_apart
from spamlogit.refit.warming_up import progress_of
from spamlogit.senders.clues import Clues
from spamlogit.training.options import Options
from spamlogit.training.plans import FOLDS
from spamlogit.training.trainer import Trained, train_model
from spamlogit.training.vectoriser import Resources

# Some settled verdicts are errors that nobody reported: more of the spam, which few people look at.
SETTLED_HAM_WEIGHT, SETTLED_SPAM_WEIGHT = 0.3, 0.1


class Candidate(NamedTuple):
    model: Model | None  # None where the old one should stay
    reason: str
    validation: Validation = Validation(0, 0)  # of the first model of its training data


def candidate_for(
    journal: Journal,
    read_mail: MailReader,
    resources: Resources,
    *,
    old: Model,
    before: Training,
    plan: Training,
    examples: Sequence[Example],
    has_new_examples: bool,
    like: Model | None = None,
) -> Candidate:
    """`before` is the training of `old`. `plan` says which lessons and verdicts count.

    The new model gets the options of `like`, or else those of `old`.
    """
    pieces = Evidence(journal, read_mail, old=old, before=before, plan=plan).pieces(examples)
    with journal.reading() as db:
        waiting = verdicts.count_between(db, after=plan.last_verdict, until=times.now())
    to_come = f"; {counted(waiting, 'verdict')} will count once two days old" if waiting else ""
    if not (has_new_examples or any(piece.is_new for piece in pieces)):
        return Candidate(None, f"there is no new lesson or settled verdict to learn from{to_come}")
    spam_senders = [c for piece in pieces if piece.is_senders_fault and (c := clues_in(piece.text))]
    pieces = [piece for piece in pieces if not piece.is_senders_fault]
    is_first = not has_new_examples and (old.is_starter or not examples)
    if lack := _lack(pieces, is_first=is_first, to_come=to_come):
        return Candidate(None, lack)
    pieces, suspects = set_suspects_apart(pieces, resources)
    if lack := _lack(pieces, is_first=False, to_come=to_come):
        return Candidate(None, lack)

    with journal.reading() as db:
        first_validation = trainings.validation(db, before.data)
        options = options_like(like or old, start_of(db, old, plan, journal.path))
    trained = trained_on(pieces, options, resources, spam_senders=spam_senders)
    finding = gate.compare(trained, pieces, first_validation, suspects=suspects)
    model = None if finding.is_worse else trained.model
    return Candidate(model, finding.reason, first_validation or _validation(trained, pieces))


def has_a_start(model: Model) -> bool:
    return model.is_starter or model.info["options"].get("start") is not None


def start_of(db: Database, model: Model, training: Training, journal_path: str) -> Model | None:
    """Returns the model that this one started from, unless the journal lacks it.

    The starter's refits start from the starter.
    """
    if model.is_starter or model.info["options"].get("start") == STARTER:
        return load(STARTER)
    own = trainings.as_redone(db, training.start)
    name = own.id if own else training.start
    file = trainings.model_file(db, name) if name and has_a_start(model) else None
    return from_bytes(file, journal_path) if file else None


def options_like(model: Model, start: Model | None) -> Options:
    """Returns those of a refit. It keeps what the user asked of that model."""
    asked = Options() if model.is_starter else Options.asked_for(model)
    return replace(asked, start=start, is_for_service=True)


def trained_on(
    pieces: Sequence[Piece],
    options: Options,
    resources: Resources,
    *,
    spam_senders: Sequence[Clues] = (),
) -> Trained:
    with warnings.catch_warnings(action="ignore", category=SpamlogitWarning):  # they advise on DATA
        return train_model(
            [original_of(piece.text) for piece in pieces],
            np.array([piece.is_spam for piece in pieces]),
            options,
            resources,
            mail=_is_mail(pieces),
            weights=np.array([_weight(piece) for piece in pieces]),
            spam_senders=spam_senders,
        )


def _weight(piece: Piece) -> float:
    if piece.kind != Kind.SETTLED:
        return 1.0
    return SETTLED_SPAM_WEIGHT if piece.is_spam else SETTLED_HAM_WEIGHT


def _validation(trained: Trained, pieces: Sequence[Piece]) -> Validation:
    if not trained.held_out:
        return Validation(0, 0)
    is_example = np.array(
        [pieces[row].kind == Kind.EXAMPLE for row in trained.held_out_rows.tolist()]
    )
    is_wrong = np.concatenate([part.blocked != part.is_spam for part in trained.held_out])
    return Validation(int(is_example.sum()), int((is_wrong & is_example).sum()))


def _lack(pieces: Sequence[Piece], *, is_first: bool, to_come: str) -> str | None:
    spam = sum(piece.is_spam for piece in pieces)
    counts = Counts(spam=spam, ham=len(pieces) - spam)
    if is_first and _is_mail(pieces) and not counts.are_enough:
        return progress_of(counts)
    if min(counts) < FOLDS:
        return (
            f"there are {counts.spam:,} spam and {counts.ham:,} ham to learn from, and it takes "
            f"{FOLDS} of each to test a new model{to_come}"
        )
    return None


def _is_mail(pieces: Sequence[Piece]) -> bool:
    return 2 * sum(isinstance(piece.text, MailText) for piece in pieces) > len(pieces)
