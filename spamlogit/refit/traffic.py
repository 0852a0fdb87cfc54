"""Takes from the journal what a young filter is fitted to. `training/traffic.py` does the fit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from spamlogit.features import near_copies
from spamlogit.journal import lessons as recorded
from spamlogit.journal import retractions, traffic, trainings
from spamlogit.journal.journal import Database
from spamlogit.journal.lessons import Standing
from spamlogit.journal.messages import unsigned
from spamlogit.journal.replay import Replayer, in_force
from spamlogit.mail.sections import strings
from spamlogit.model.blame import excused_keys
from spamlogit.model.formats import SCORED_CHARS
from spamlogit.model.model import Model
from spamlogit.model.traffic_fit import Source, TrafficFit
from spamlogit.training.traffic import FIRST_STAGE, Lessons, Start, fit_to_traffic

# The newest count, of the traffic and of the lessons each. That bounds the work of a fit.
MOST_MESSAGES, MOST_CHARS = 2_560, 400_000


class _Message(NamedTuple):
    text: str
    seq: int  # of its verdict; for a lesson, of the newest verdict at the time
    is_spam: bool = False


def fit_for(
    db: Database, model: Model, standing: Sequence[Standing], replayer: Replayer
) -> TrafficFit | None:
    """`model` has those lessons. Returns None if there is too little to fit to."""
    wanted, stamp = in_force(standing), model.lessons.stamp
    if not (model.follows_traffic and wanted and stamp):
        return None
    last_verdict = max(lesson.last_verdict for lesson in wanted)
    seen = _newest(_traffic(db, model, replayer, last_verdict=last_verdict))
    if len(seen) < FIRST_STAGE:
        return None
    taught = _newest(_lessons(db, model, replayer, wanted))
    seen = _without_near_copies(seen, of=taught)
    if not taught or len(seen) < FIRST_STAGE:
        return None

    places = np.searchsorted([each.seq for each in seen], [each.seq for each in taught], "right")
    ngrams, means = fit_to_traffic(
        _start(db, replayer.with_own_lessons(db, model)),
        [each.text for each in seen],
        Lessons([each.text for each in taught], np.array([e.is_spam for e in taught]), places),
    )
    source = Source(stamp.digest, retractions.basis(db).last_retraction, len(taught), len(seen))
    return TrafficFit(ngrams, means, source)


def as_it_was_with(
    db: Database, model: Model, standing: Sequence[Standing], replayer: Replayer
) -> Model:
    """Returns a trained model with just those lessons, and with the fit that they led to."""
    model = replayer.with_only(db, model, standing)
    fit = fit_for(db, model, standing, replayer)
    return model.with_lessons(replace(model.lessons, fit=fit)) if fit else model


def _start(db: Database, model: Model) -> Start:
    """`model` has only the lessons that the journal lacks."""
    taught = model.lessons.class_counts()[True]
    trained = labelled = 0 if model.is_starter else model.info["spam"]
    if (training := trainings.get(db, model.training_id)) and training.data:
        labelled = sum(trainings.example_labels(db, training.id))  # a refit has verdicts too
    scorer = model.lessons.applied_to(model.teachable(), threshold=model.threshold)
    return Start(
        scorer.ngrams, scorer.edge, known_spam=taught + trained, labelled_spam=taught + labelled
    )


def _traffic(
    db: Database, model: Model, replayer: Replayer, *, last_verdict: int
) -> Iterator[_Message]:
    for seq, message in traffic.short_messages(db, last_verdict=last_verdict):
        yield _Message(strings(replayer.read(model, [message]))[0], seq)


def _lessons(
    db: Database, model: Model, replayer: Replayer, wanted: Sequence[Standing]
) -> Iterator[_Message]:
    """Newest first. A report that blames only the sender says nothing of the words."""
    excused = excused_keys(model.lessons.senders)
    for lesson in reversed(wanted[-traffic.MOST_VERDICTS :]):
        message = recorded.messages(db, [lesson.id])[lesson.id]
        if not (isinstance(message, bytes) or unsigned(lesson.key) in excused):
            (text,) = strings(replayer.read(model, [message]))
            yield _Message(text, lesson.last_verdict, bool(lesson.is_spam))


def _newest(newest_first: Iterable[_Message]) -> list[_Message]:
    """Returns as many as the limits allow, oldest first. A text that is repeated counts once."""
    by_text, room = dict[str, _Message](), MOST_CHARS
    for message in newest_first:
        text = message.text[:SCORED_CHARS]
        if text.strip() and text not in by_text:
            by_text[text] = message._replace(text=text)
            room -= len(text)
        if len(by_text) == MOST_MESSAGES or room <= 0:
            break
    return list(by_text.values())[::-1]


def _without_near_copies(seen: Sequence[_Message], *, of: Sequence[_Message]) -> list[_Message]:
    """People report one copy of a campaign. The others must not outweigh it as ham."""
    sketches = near_copies.sketches([each.text for each in seen])
    is_copy = np.zeros(len(seen), bool)
    for sketch in near_copies.sketches([each.text for each in of]):
        is_copy |= near_copies.are_near(sketches, sketch)
    return list(compress(seen, ~is_copy))
