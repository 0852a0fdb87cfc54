"""Derives a model's lessons from the journal's, which are the truth.

The result depends only on the lessons that stand, and on their order. Each takes its step, and
then whichever no longer hold are repaired. New lessons take the old repairs back and go on from
there, which gives what a replay from the start would.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from spamlogit.journal import lessons as recorded
from spamlogit.journal.journal import Database, signed, unsigned
from spamlogit.journal.lessons import Standing
from spamlogit.mail.sections import Text
from spamlogit.model import teaching
from spamlogit.model.cutoffs import Cutoffs
from spamlogit.model.formats import MailReader
from spamlogit.model.lessons import Lessons, Stamp, key_of
from spamlogit.model.model import Model

MOST_IN_FORCE = 100_000  # the newest; older ones live on in what a refit has trained
GUARDED_CHARS = 2_000_000  # of the newest lessons, which are scored again after every change
AT_A_TIME = 10_000


def in_force(standing: Iterable[Standing]) -> list[Standing]:
    """One for each message. The same label again keeps its place, and another takes a new one."""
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


def as_lesson(standing: Standing, text: Text, model: Model) -> teaching.Lesson:
    threshold = model.threshold if standing.threshold is None else standing.threshold
    review = None if standing.review is None else min(standing.review, threshold)
    return teaching.Lesson(text, standing.is_spam, Cutoffs(threshold, review), model.threshold)


class Replayer:
    def __init__(self, read_mail: MailReader) -> None:
        self._read_mail = read_mail
        self._guarded: dict[tuple[int, int], Text] = {}  # by format and id, from the last time

    def derived(
        self, db: Database, model: Model, *, at: int | None = None
    ) -> tuple[Model, list[teaching.Lesson]]:
        """The model with the lessons that stand, or stood `at` a time; and any that fail."""
        name, revision = recorded.revision(db)
        stamp = model.lessons.stamp
        if at is None and stamp and (stamp.journal, stamp.revision) == (name, revision):
            return model, []
        wanted, trained = in_force(recorded.standing(db, at=at)), model.teachable()
        lessons, done = self._start(db, model, wanted)
        if not wanted:
            return model if lessons.is_same_as(model.lessons) else model.with_lessons(lessons), []
        inherited = len(lessons.records) - done

        guarded, new = self._guarded_among(db, model, wanted), wanted[done:]
        for start in range(0, len(new), AT_A_TIME):
            some = self._as_lessons(db, model, new[start : start + AT_A_TIME])
            lessons = teaching.with_new(trained, lessons, some)
        steps = len(lessons.steps)
        lessons, wrong = teaching.repaired(trained, lessons, guarded)
        stamp = Stamp(name, revision, inherited, len(lessons.steps) - steps, _digest(wanted))
        return model.with_lessons(replace(lessons, stamp=stamp)), [guarded[key] for key in wrong]

    def inherited(self, db: Database, model: Model) -> Lessons:
        """The model's lessons that are not the journal's."""
        lessons, stamp = model.lessons, model.lessons.stamp
        if (
            stamp
            and stamp.journal == recorded.revision(db)[0]
            and not (stamp.inherited or lessons.frozen)
        ):
            return Lessons()
        known = recorded.ever_shared(db) if lessons.count else {}
        ids = [known[key] for key in map(signed, lessons.records["key"].tolist()) if key in known]
        texts = {key_of(text): text for text in self.texts(db, model, ids).values()}
        return teaching.without(model.teachable(), lessons, texts) if texts else lessons

    def texts(self, db: Database, model: Model, ids: Sequence[int]) -> dict[int, Text]:
        """By lesson, as the model reads them."""
        number, cache = model.format.number, self._guarded
        messages = recorded.messages(db, (id for id in ids if (number, id) not in cache))
        read = dict(
            zip(messages, model.format.texts(list(messages.values()), self._read_mail), strict=True)
        )
        return {id: read[id] if id in read else cache[number, id] for id in ids}

    def _start(self, db: Database, model: Model, wanted: list[Standing]) -> tuple[Lessons, int]:
        """The lessons to go on from, and how many of those that are wanted they have."""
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
            lessons = teaching.stepped_back(model.teachable(), lessons, is_repair, by_key)
        return lessons, done

    def _guarded_among(
        self, db: Database, model: Model, wanted: list[Standing]
    ) -> dict[int, teaching.Lesson]:
        sizes = np.array([lesson.size + 20 for lesson in reversed(wanted)]).cumsum()
        newest = wanted[-1 - int(sizes.searchsorted(GUARDED_CHARS)) :]
        texts = self.texts(db, model, [lesson.id for lesson in newest])
        self._guarded = {(model.format.number, id): text for id, text in texts.items()}
        return self._as_lessons(db, model, newest)

    def _as_lessons(
        self, db: Database, model: Model, some: list[Standing]
    ) -> dict[int, teaching.Lesson]:
        texts = self.texts(db, model, [lesson.id for lesson in some])
        return {unsigned(s.key): as_lesson(s, texts[s.id], model) for s in some}


def _digest(lessons: Sequence[Standing]) -> str:
    facts = [(lesson.id, lesson.key, lesson.threshold, lesson.review) for lesson in lessons]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
