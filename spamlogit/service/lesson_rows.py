"""Writes lessons to the journal: those that say anything new, and those given without it."""

from collections.abc import Mapping, Sequence

import numpy as np

from spamlogit.base import times
from spamlogit.base.messages import Message
from spamlogit.base.names import optional_key
from spamlogit.features import near_copies
from spamlogit.journal import lessons as recorded
from spamlogit.journal import people, verdicts
from spamlogit.journal.journal import Database, Journal, fact, set_fact
from spamlogit.journal.messages import signed, unsigned
from spamlogit.journal.replay import Replayer, in_force
from spamlogit.journal.verdicts import SETTLED
from spamlogit.mail.sections import key_of
from spamlogit.model import teaching
from spamlogit.model.lesson import Lesson
from spamlogit.model.lessons import Learned
from spamlogit.model.model import Model
from spamlogit.rules.headers import Headers
from spamlogit.service.agreement import share_what_is_agreed
from spamlogit.service.keeping import kept_forms
from spamlogit.service.stores import Teacher

_TAKEN_OVER = "unjournalled_model"  # a fact in the journal


def add_lessons(
    db: Database, model: Model, rows: Sequence[recorded.NewLesson], teacher: Teacher
) -> tuple[list[int], Learned]:
    """Returns the ids of the rows that said anything new, and the counts for the teacher."""
    standing = standing_for(db, teacher)
    before = {lesson.key: lesson.is_spam for lesson in standing}
    adopted = []
    if teacher.is_for_everyone:
        adopted = _from_before_the_journal(model, rows, recorded.ever_shared(db))
        before |= {row.key: row.is_spam for row in adopted}
    new = _saying_anything_new([*adopted, *rows], standing)
    if not teacher.is_for_everyone:
        new = _with_sketches(new)
    ids = recorded.add(db, new)
    _note_shared_ips(db, ids, new)
    if not teacher.is_for_everyone:
        share_what_is_agreed(db, ids, new)
    keys, is_spam = [row.key for row in rows], [row.is_spam for row in rows]
    return ids, teaching.count_changes(keys, is_spam, before)


def standing_for(db: Database, teacher: Teacher) -> list[recorded.Standing]:
    return recorded.standing(db, user=None if teacher.is_for_everyone else teacher.user)


def take_over_unjournalled(journal: Journal, model: Model, replayer: Replayer) -> None:
    """Records what the model was taught or made to forget without its journal.

    Or else the journal's older word on those messages would undo that. The journal can take only
    a message whose text it has. A lesson on any other stays in the model alone.
    """
    if (unjournalled := model.lessons.unjournalled) is None:
        return
    keys = np.frombuffer(unjournalled.keys, "<u8").tolist()
    labels = model.lessons.labels_of(keys)
    replayer.follow_format(journal, model)
    with journal.writing() as db:
        if recorded.revision(db)[0] != unjournalled.journal or fact(db, _TAKEN_OVER) == model.id:
            return
        set_fact(db, _TAKEN_OVER, model.id)  # a second time would overrule any lesson since
        standing = recorded.standing(db)
        forgotten = set(map(signed, keys - labels.keys()))
        recorded.set_undone(db, [s.id for s in standing if s.key in forgotten], at=times.now())
        said = {(unsigned(lesson.key), lesson.is_spam) for lesson in in_force(standing)}
        messages = verdicts.messages_by_key(db, [signed(key) for key, _ in labels.items() - said])
        take_in(db, model, messages, replayer)


def take_in(
    db: Database, model: Model, messages: Mapping[int, Message], replayer: Replayer
) -> None:
    """Records the model's own lessons on those messages, which are given by key."""
    labels = model.lessons.labels_of(list(map(unsigned, messages)))
    given = [Lesson(message, labels[unsigned(key)]) for key, message in messages.items()]
    recorded.add(db, rows_of(model, model.read(given, replayer.read_mail), Teacher()))


def rows_of(model: Model, lessons: Sequence[Lesson], teacher: Teacher) -> list[recorded.NewLesson]:
    """Lessons that are given together have one time, by which they are known as one answer."""
    now = times.now()
    return [_row_of(model, lesson, teacher, time=now) for lesson in lessons]


def _row_of(model: Model, lesson: Lesson, teacher: Teacher, *, time: int) -> recorded.NewLesson:
    kept = kept_forms(lesson.message, lesson.text)
    headers = None if kept.mail is None else Headers(kept.mail)
    return recorded.NewLesson(
        time=time,
        key=signed(key_of(lesson.text)),
        format=model.format.number,
        is_spam=lesson.is_spam,
        threshold=lesson.threshold,
        review=lesson.review,
        size=len(kept.text),
        by=teacher.by or teacher.user,
        user=teacher.user,
        verdict=lesson.verdict,
        author=lesson.author,
        sender=headers.sender if headers else None,
        ref=lesson.ref or (headers.message_id if headers else None),
        is_shared=teacher.is_for_everyone,
        sketch=None,
        message=kept,
    )


def _from_before_the_journal(
    model: Model, rows: Sequence[recorded.NewLesson], known: dict[int, int]
) -> list[recorded.NewLesson]:
    """Returns the model's own lessons on those messages, which an undo has to bring back."""
    by_key = {unsigned(row.key): row for row in rows if row.key not in known}
    return [
        by_key[key]._replace(
            is_spam=is_spam, by=None, user=None, verdict=None, threshold=None, review=None
        )
        for key, is_spam in model.lessons.labels_of(list(by_key)).items()
    ]


def _saying_anything_new(
    rows: Sequence[recorded.NewLesson], standing: Sequence[recorded.Standing]
) -> list[recorded.NewLesson]:
    """Learning twice is learning once.

    But a second teacher's word must outlast the first's undo, and a lesson on a second author's
    words must outlast the first's purge.
    """
    said: dict[int, tuple[bool, set[object]]] = {}  # by key: its label, and who gave that

    def is_new(lesson: recorded.NewLesson | recorded.Standing) -> bool:
        if said.setdefault(lesson.key, (lesson.is_spam, set()))[0] != lesson.is_spam:
            said[lesson.key] = lesson.is_spam, set()
        if isinstance(lesson, recorded.Standing):
            by, author = lesson.by_key, lesson.author_key
        else:
            by, author = optional_key(lesson.by), optional_key(lesson.author)
        word, words = (by, lesson.threshold, lesson.review), said[lesson.key][1]
        was_said = (*word, author, lesson.verdict) in words
        words.update([(*word, author, lesson.verdict), (*word, author, None), (*word, None, None)])
        return not was_said

    for lesson in standing:
        is_new(lesson)
    return list(filter(is_new, rows))


def _note_shared_ips(db: Database, ids: Sequence[int], rows: Sequence[recorded.NewLesson]) -> None:
    """They are in the journal by now, so the comments that they report count as no ham."""
    until = times.now() - SETTLED
    reports = {id: row.message.sender for id, row in zip(ids, rows, strict=True) if row.is_spam}
    shared = [
        id
        for id, sender in reports.items()
        if sender.ip and people.has_carried_ham(db, sender, settled_until=until)
    ]
    recorded.note_shared_ips(db, shared)


def _with_sketches(rows: Sequence[recorded.NewLesson]) -> list[recorded.NewLesson]:
    reported = [row.message for row in rows if row.is_spam]
    gists = [near_copies.gist(kept.text, is_mail=kept.mail is not None) for kept in reported]
    sketches = map(near_copies.packed, near_copies.sketches(gists))
    return [row._replace(sketch=next(sketches)) if row.is_spam else row for row in rows]
