"""Derives a model's lessons from the journal's, which are the truth.

The result depends only on the active lessons, and on their order. Each takes its step, and
then whichever no longer hold are repaired. New lessons take the old repairs back and go on from
there, which gives what a replay from the start would.

Say that a model's stamp stands for lessons A and B, and that B's step made a repair of A necessary:

    the journal now has    what is done
    A, B                   nothing
    A, B, C                A's repair is taken back, C takes its step, and all three are checked
    A, C                   the stamp does not fit, so A and C take their steps from the start
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from spamlogit.base.errors import counted, warn
from spamlogit.base.messages import Message
from spamlogit.journal import lessons as recorded
from spamlogit.journal import trainings
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.lessons import Standing
from spamlogit.journal.messages import signed, unsigned
from spamlogit.mail.reading import MailReader
from spamlogit.mail.sections import Text, key_of
from spamlogit.model import forgetting, repairs, teaching
from spamlogit.model.lesson import Lesson
from spamlogit.model.lessons import Lessons, Stamp
from spamlogit.model.model import Model, from_bytes

MOST_IN_FORCE = 100_000  # the newest; older ones live on in what a refit has trained
GUARDED_CHARS = 2_000_000  # of the newest lessons, which are scored again after every change
AT_A_TIME = 10_000


def in_force(standing: Iterable[Standing]) -> list[Standing]:
    """Returns one for each message. A repeat keeps its place; another label takes a new one."""
    by_key: dict[int, Standing] = {}
    for lesson in standing:
        earlier = by_key.get(lesson.key)
        if earlier and earlier.is_spam == lesson.is_spam:
            if (lesson.threshold, lesson.review) != (None, None):
                by_key[lesson.key] = earlier._replace(
                    threshold=lesson.threshold, review=lesson.review
                )
        else:
            by_key.pop(lesson.key, None)
            by_key[lesson.key] = lesson
    return list(by_key.values())[-MOST_IN_FORCE:]


def as_lesson(standing: Standing, text: Text, model: Model) -> Lesson:
    cutoffs = model.cutoffs(threshold=standing.threshold, review=standing.review)
    return Lesson(text, standing.is_spam, cutoffs, model.threshold)


class Replayer:
    def __init__(self, read_mail: MailReader) -> None:
        self._read_mail = read_mail
        self._guarded: dict[tuple[int, int], Text] = {}  # by format and id, from the last time

    def caught_up(self, journal: Journal, model: Model) -> tuple[Model, list[Lesson]]:
        """Returns the model with the active lessons, and those of them that do not hold."""
        if model.can_learn:
            self.follow_format(journal, model)
        with journal.reading() as db:
            stamp = model.lessons.stamp
            if stamp and (stamp.journal, stamp.revision) == recorded.revision(db):
                return model, []
            standing = recorded.standing(db)
            if standing and not model.can_learn:
                warn(f"this model cannot learn, so it lacks the lessons of {journal.path}")
            return self.with_only(db, model, standing)

    def with_only(
        self, db: Database, model: Model, standing: Sequence[Standing]
    ) -> tuple[Model, list[Lesson]]:
        """Returns the model with just those of the journal's lessons, and any that do not hold."""
        if not model.can_learn:
            return model, []
        wanted, trained = in_force(standing), model.teachable()
        lessons, done = self._start(db, model, wanted)
        training = trainings.get(db, model.training_id)
        is_the_journals = training is not None and bool(training.last_lesson or training.data)
        if not (wanted or is_the_journals):
            lessons = replace(lessons, stamp=None, unjournalled=None)
            return model if lessons.is_same_as(model.lessons) else model.with_lessons(lessons), []
        inherited = len(lessons.records) - done

        guarded, new = self._guarded_among(db, model, wanted), wanted[done:]
        for start in range(0, len(new), AT_A_TIME):
            some = self._as_lessons(db, model, new[start : start + AT_A_TIME])
            lessons = teaching.with_new(trained, lessons, some)
        steps = len(lessons.steps)
        lessons, wrong = repairs.repaired(trained, lessons, guarded)
        stamp = Stamp(
            *recorded.revision(db), inherited, len(lessons.steps) - steps, _digest(wanted)
        )
        stamped = replace(lessons, stamp=stamp, unjournalled=None)
        return model.with_lessons(stamped), [guarded[key] for key in wrong]

    def trained_model(self, db: Database, training: str | None, path: str) -> Model | None:
        """Returns a model that the journal at `path` has kept, without the journal's lessons."""
        file = trainings.model_file(db, training) if training else None
        return from_bytes(file, path) if file else None

    def follow_format(self, journal: Journal, model: Model) -> None:
        """Gives the lessons this model's keys: a mail's key depends on the format that reads it."""
        with journal.reading() as db:
            ids = recorded.of_other_formats(db, model.format.number)
            keys = {
                id: signed(key_of(text))
                for start in range(0, len(ids), 1_000)
                for id, text in self.texts(db, model, ids[start : start + 1_000]).items()
            }
        if keys:
            with journal.writing() as db:
                recorded.set_keys(db, keys, model.format.number)

    def inherited(self, db: Database, model: Model) -> Lessons:
        """Returns the model's lessons that are not the journal's."""
        lessons, stamp = model.lessons, model.lessons.stamp
        if stamp and not (lessons.own_count or _may_be_behind(db, stamp)):
            return Lessons()
        known = recorded.ever_shared(db) if lessons.count else {}
        ids = [known[key] for key in map(signed, lessons.records["key"].tolist()) if key in known]
        texts = {key_of(text): text for text in self.texts(db, model, ids).values()}
        own = forgetting.without(model.teachable(), lessons, texts) if texts else lessons
        return replace(own, stamp=None, unjournalled=None)

    def texts(self, db: Database, model: Model, ids: Sequence[int]) -> dict[int, Text]:
        """Returns the texts of those lessons, by id, as the model reads them."""
        number, cache = model.format.number, self._guarded
        messages = recorded.messages(db, (id for id in ids if (number, id) not in cache))
        read = dict(zip(messages, self.read(model, list(messages.values())), strict=True))
        return {id: read[id] if id in read else cache[number, id] for id in ids}

    def read(self, model: Model, messages: Sequence[Message]) -> Sequence[Text]:
        return model.format.texts(messages, self._read_mail)

    def _start(self, db: Database, model: Model, wanted: list[Standing]) -> tuple[Lessons, int]:
        """Returns the lessons to go on from, and how many of those that are wanted they have."""
        lessons, stamp = model.lessons, model.lessons.stamp
        done = len(lessons.records) - stamp.inherited if stamp else 0
        if (
            not stamp
            or stamp.journal != recorded.revision(db)[0]
            or stamp.digest != _digest(wanted[:done])
        ):
            return self.inherited(db, model), 0
        is_repair = np.arange(len(lessons.steps)) >= len(lessons.steps) - stamp.repairs
        repaired = set(map(signed, lessons.steps["key"][is_repair].tolist()))
        texts = self.texts(db, model, [lesson.id for lesson in wanted if lesson.key in repaired])
        by_key = {key_of(text): text for text in texts.values()}
        if repaired:
            lessons = forgetting.stepped_back(model.teachable(), lessons, is_repair, by_key)
        return lessons, done

    def _guarded_among(
        self, db: Database, model: Model, wanted: list[Standing]
    ) -> dict[int, Lesson]:
        sizes = np.array([lesson.size + 20 for lesson in reversed(wanted)]).cumsum()
        newest = wanted[-1 - int(sizes.searchsorted(GUARDED_CHARS)) :]
        texts = self.texts(db, model, [lesson.id for lesson in newest])
        self._guarded = {(model.format.number, id): text for id, text in texts.items()}
        return self._as_lessons(db, model, newest)

    def _as_lessons(self, db: Database, model: Model, some: list[Standing]) -> dict[int, Lesson]:
        texts = self.texts(db, model, [lesson.id for lesson in some])
        return {unsigned(s.key): as_lesson(s, texts[s.id], model) for s in some}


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


def _may_be_behind(db: Database, stamp: Stamp) -> bool:
    """Whether the stamp may be of another journal, or of a later state of this one."""
    name, revision = recorded.revision(db)
    is_earlier = recorded.changes_in(stamp.revision) < recorded.changes_in(revision)
    return stamp.journal != name or not (is_earlier or stamp.revision == revision)


def _digest(lessons: Sequence[Standing]) -> str:
    facts = [(lesson.id, lesson.key, lesson.threshold, lesson.review) for lesson in lessons]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
