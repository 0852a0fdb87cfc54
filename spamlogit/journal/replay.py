"""Derives a model's lessons from the journal's, which are the truth.

The result depends only on the lessons in force, and on their order. A model's stamp says which it
has, so that it can go on from there. Say that the stamp stands for lessons A and B:

    the journal now has    what is done
    A, B                   nothing
    A, B, C                C takes its steps
    A, C                   the stamp does not fit, so A and C take their steps from the start

A model may also have lessons of its own, from before it met the journal. They have no text, so they
cannot take their steps again: they are the start.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from spamlogit.base.errors import counted, warn
from spamlogit.base.messages import Message
from spamlogit.journal import lessons as recorded
from spamlogit.journal import retractions, trainings
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.lessons import Standing
from spamlogit.journal.messages import signed
from spamlogit.mail.reading import MailReader
from spamlogit.mail.sections import Text, key_of
from spamlogit.model import forgetting, teaching
from spamlogit.model.lesson import Lesson
from spamlogit.model.lessons import Lessons, Stamp
from spamlogit.model.model import Model, from_bytes
from spamlogit.model.traffic_fit import TrafficFit

MOST_IN_FORCE = 100_000  # the newest; older ones live on in what a refit has trained
AT_A_TIME = 2_000


def in_force(standing: Iterable[Standing]) -> list[Standing]:
    """Returns one for each message. A repeat keeps its place; another label takes a new one."""
    by_key: dict[int, Standing] = {}
    for lesson in standing:
        earlier = by_key.get(lesson.key)
        if not (earlier and earlier.is_spam == lesson.is_spam):
            by_key.pop(lesson.key, None)
            by_key[lesson.key] = lesson
        elif (lesson.threshold, lesson.review) != (None, None):
            by_key[lesson.key] = earlier._replace(threshold=lesson.threshold, review=lesson.review)
    return list(by_key.values())[-MOST_IN_FORCE:]


class _Start(NamedTuple):
    lessons: Lessons
    done: int  # how many of the lessons in force those have already


class Replayer:
    def __init__(self, read_mail: MailReader) -> None:
        self.read_mail = read_mail

    def caught_up(self, journal: Journal, model: Model) -> Model:
        """Returns the model with the lessons that stand now."""
        if model.can_learn:
            self.follow_format(journal, model)
        with journal.reading() as db:
            stamp = model.lessons.stamp
            has_them_all = stamp and (stamp.journal, stamp.revision) == recorded.revision(db)
            if has_them_all and _fit_that_stands(db, model.lessons) is model.lessons.fit:
                return model
            standing = recorded.standing(db)
            if standing and not model.can_learn:
                warn(f"this model cannot learn, so it lacks the lessons of {journal.path}")
            return self.with_only(db, model, standing)

    def with_only(self, db: Database, model: Model, standing: Sequence[Standing]) -> Model:
        """Returns the model with just those of the journal's lessons."""
        if not model.can_learn:
            return model
        wanted = in_force(standing)
        lessons, done = self._start(db, model, wanted)
        own_count = len(lessons.records) - done
        for first in range(done, len(wanted), AT_A_TIME):
            some = self.lessons(db, model, wanted[first : first + AT_A_TIME])
            lessons, _ = teaching.learn(model.teachable(), lessons, some, threshold=model.threshold)

        stamp = None
        if wanted or _is_trained_by_the_journal(db, model):
            stamp = Stamp(*recorded.revision(db), own_count, repairs=0, digest=_digest(wanted))
        fit = _fit_that_stands(db, model.lessons)
        lessons = replace(lessons, fit=fit, stamp=stamp, unjournalled=None)
        return model if lessons.is_same_as(model.lessons) else model.with_lessons(lessons)

    def _start(self, db: Database, model: Model, wanted: Sequence[Standing]) -> _Start:
        if (stamp := model.lessons.stamp) and stamp.journal == recorded.revision(db)[0]:
            done = len(model.lessons.records) - stamp.inherited
            if stamp.digest == _digest(wanted[:done]):
                return _Start(model.lessons, done)
        return _Start(self.own_lessons(db, model), done=0)

    def with_own_lessons(self, db: Database, model: Model) -> Model:
        return model.with_lessons(self.own_lessons(db, model)) if model.can_learn else model

    def own_lessons(self, db: Database, model: Model) -> Lessons:
        """Returns the model's lessons, with those of the journal taken back."""
        lessons, stamp = model.lessons, model.lessons.stamp
        if stamp and not (lessons.own_count or _may_be_behind(db, stamp)):
            return Lessons()
        known = recorded.ever_shared(db) if lessons.count else {}
        ids = [known[key] for key in map(signed, lessons.records["key"].tolist()) if key in known]
        texts = {key_of(text): text for text in self.texts(db, model, ids).values()}
        own = forgetting.without(model.teachable(), lessons, texts) if texts else lessons
        return replace(own, fit=None, stamp=None, unjournalled=None)

    def lessons(self, db: Database, model: Model, standing: Sequence[Standing]) -> list[Lesson]:
        """Returns them whole, and read by that model."""
        messages = recorded.messages(db, [each.id for each in standing])
        given = [
            Lesson(
                messages[each.id],
                each.is_spam,
                threshold=each.threshold,
                review=each.review,
                is_ip_shared=bool(each.is_ip_shared),
            )
            for each in standing
        ]
        return model.read(given, self.read_mail)

    def texts(self, db: Database, model: Model, ids: Sequence[int]) -> dict[int, Text]:
        """Returns the texts of those lessons, by id, as the model reads them."""
        messages = recorded.messages(db, ids)
        return dict(zip(messages, self.read(model, list(messages.values())), strict=True))

    def read(self, model: Model, messages: Sequence[Message]) -> Sequence[Text]:
        return model.format.texts(messages, self.read_mail)

    def follow_format(self, journal: Journal, model: Model) -> None:
        """Gives the lessons this model's keys: a mail's key depends on the format that reads it."""
        with journal.reading() as db:
            ids = recorded.of_other_formats(db, model.format.number)
            keys = {
                id: signed(key_of(text))
                for first in range(0, len(ids), AT_A_TIME)
                for id, text in self.texts(db, model, ids[first : first + AT_A_TIME]).items()
            }
        if keys:
            with journal.writing() as db:
                recorded.set_keys(db, keys, model.format.number)


def trained_model(db: Database, training: str | None, path: str) -> Model | None:
    """Returns a model that the journal at `path` has kept, without the journal's lessons."""
    file = trainings.model_file(db, training) if training else None
    return from_bytes(file, path) if file else None


def warn_if_behind(db: Database, model: Model, path: str) -> None:
    """The journal may be an old copy, or one that was copied without its WAL."""
    stamp = model.lessons.stamp
    if not (stamp and _may_be_behind(db, stamp)):
        return
    known = recorded.ever_shared(db)
    own_keys = model.lessons.records["key"][stamp.inherited :].tolist()
    lacking = sum(signed(key) not in known for key in own_keys)
    if lacking or recorded.changes_in(stamp.revision):
        kept = f"; the model keeps {counted(lacking, 'lesson')} that it lacks" if lacking else ""
        warn(
            f"{path}: this journal is behind its model, which was last used with a newer one{kept}"
            "; to go back to a backup, use `spamlogit backup --restore`"
        )


def _fit_that_stands(db: Database, lessons: Lessons) -> TrafficFit | None:
    """It may lack the newest lessons, but must hold nothing that was taken back."""
    fit, stamp = lessons.fit, lessons.stamp
    if fit is None or stamp is None or _may_be_behind(db, stamp):
        return None
    return fit if fit.source.last_retraction == retractions.basis(db).last_retraction else None


def _is_trained_by_the_journal(db: Database, model: Model) -> bool:
    training = trainings.get(db, model.training_id)
    return training is not None and bool(training.last_lesson or training.data)


def _may_be_behind(db: Database, stamp: Stamp) -> bool:
    """Whether the stamp may be of another journal, or of a later state of this one."""
    name, revision = recorded.revision(db)
    is_earlier = recorded.changes_in(stamp.revision) < recorded.changes_in(revision)
    return stamp.journal != name or not (is_earlier or stamp.revision == revision)


def _digest(lessons: Sequence[Standing]) -> str:
    facts = [(lesson.id, lesson.key, lesson.threshold, lesson.review) for lesson in lessons]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
