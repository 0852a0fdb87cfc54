"""Trains the model that a refit proposes, and finds out whether it may replace the old one."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spamlogit.base.errors import SpamlogitWarning
from spamlogit.journal import trainings
from spamlogit.journal.journal import Journal
from spamlogit.journal.trainings import Example, Training, Validation
from spamlogit.mail.reading import MailReader
from spamlogit.mail.sections import MailText, clues_in
from spamlogit.model.model import Model
from spamlogit.senders.clues import Clues
from spamlogit.service import gate
from spamlogit.service.evidence import Evidence, Kind, Piece
from spamlogit.service.warming_up import ENOUGH_MAIL, ENOUGH_TEXTS, Counts
from spamlogit.training.options import Options
from spamlogit.training.trainer import Trained, train_model
from spamlogit.training.vectoriser import Resources

# Some settled verdicts are errors that nobody reported: more of the spam, which few people look at.
SETTLED_HAM_WEIGHT, SETTLED_SPAM_WEIGHT = 0.3, 0.1
CAUTION = 0.45  # log-odds, for the same reason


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
) -> Candidate:
    """`before` is the training of `old`. `plan` says which lessons and verdicts count."""
    pieces = Evidence(journal, read_mail, old=old, before=before, plan=plan).pieces(examples)
    if not (has_new_examples or any(piece.is_new for piece in pieces)):
        return Candidate(None, "there is no new lesson or settled verdict to learn from")
    spam_senders = [c for piece in pieces if piece.is_senders_fault and (c := clues_in(piece.text))]
    pieces = [piece for piece in pieces if not piece.is_senders_fault]
    is_first = not has_new_examples and (old.is_starter or not examples)
    if lack := _lack(pieces, is_first=is_first):
        return Candidate(None, lack)

    trained = trained_on(pieces, like=old, resources=resources, spam_senders=spam_senders)
    with journal.reading() as db:
        first_validation = trainings.validation(db, before.data)
    if old.is_starter:
        finding = gate.Finding(False, "there is enough to do without the starter")
    else:
        finding = gate.compare(trained, pieces, first_validation)
    model = None if finding.is_worse else trained.model
    return Candidate(model, finding.reason, first_validation or _validation(trained, pieces))


def trained_on(
    pieces: Sequence[Piece],
    *,
    like: Model,
    resources: Resources,
    preset: str = "default",
    spam_senders: Sequence[Clues] = (),
) -> Trained:
    """Trains with the solver, the target rate and the seed that `like` was given."""
    asked = {} if like.is_starter else like.info["options"]
    options = Options(
        preset=preset,
        solver=asked.get("solver", "newton"),
        target_fpr=asked.get("target_fpr"),
        seed=asked.get("seed", 0),
    )
    with warnings.catch_warnings(action="ignore", category=SpamlogitWarning):  # they advise on DATA
        return train_model(
            [piece.text for piece in pieces],
            np.array([piece.is_spam for piece in pieces]),
            options,
            resources,
            mail=_is_mail(pieces),
            weights=np.array([_weight(piece) for piece in pieces]),
            caution=CAUTION if any(piece.kind == Kind.SETTLED for piece in pieces) else 0,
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


def _lack(pieces: Sequence[Piece], *, is_first: bool) -> str | None:
    spam = sum(piece.is_spam for piece in pieces)
    enough = ENOUGH_MAIL if is_first and _is_mail(pieces) else ENOUGH_TEXTS
    if Counts(spam, len(pieces) - spam).reach(enough):
        return None
    return (
        f"there are {spam:,} spam and {len(pieces) - spam:,} ham to learn from, and it takes "
        f"{enough.spam:,} and {enough.ham:,}"
    )


def _is_mail(pieces: Sequence[Piece]) -> bool:
    return 2 * sum(isinstance(piece.text, MailText) for piece in pieces) > len(pieces)
