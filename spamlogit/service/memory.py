"""A filter's journal at work: it keeps lessons there, and derives the model's from them."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from spamlogit.base import times
from spamlogit.base.errors import counted, listed, warn
from spamlogit.base.safe_write import PathLike
from spamlogit.features import near_copies
from spamlogit.journal import lessons as recorded
from spamlogit.journal import verdicts
from spamlogit.journal.journal import (
    Journal,
    JournalError,
    NewerJournal,
    NoSuchEntry,
    signed,
    unsigned,
)
from spamlogit.mail.reading import read_mail
from spamlogit.mail.sections import Text
from spamlogit.model import teaching
from spamlogit.model.formats import MailReader
from spamlogit.model.lessons import Learned, key_of
from spamlogit.model.model import Model
from spamlogit.rules.headers import Headers
from spamlogit.service.recorder import kept_forms
from spamlogit.service.replay import Replayer
from spamlogit.service.users import Overlays, share_what_is_agreed
from spamlogit.service.verdicts import Taught


class Teacher(NamedTuple):
    """Who gives some lessons, and for whom."""

    by: str | None = None
    user: str | None = None
    is_for_everyone: bool = True
    threshold: float | None = None
    review: float | None = None


class Memory:
    def __init__(self, journal: Journal, read_mail: MailReader, *, agree: int) -> None:
        self.journal, self._agree = journal, agree
        self.replayer = Replayer(read_mail)
        self.overlays = Overlays(journal, self.replayer)

    def messages_of(self, ids: Sequence[int]) -> list[Taught]:
        with self.journal.reading() as db:
            found = verdicts.entries(db, ids)
            return [
                Taught(verdicts.message_of(db, id), id, found[id].author, found[id].ref)
                for id in ids
            ]

    def state(self) -> tuple[str, str]:
        """It changes whenever everyone's lessons do."""
        with self.journal.reading() as db:
            self.overlays.refresh(db)
            return recorded.revision(db)

    def derived(self, model: Model) -> tuple[Model, list[teaching.Lesson]]:
        """The model with the journal's lessons, and those of them that do not hold."""
        if not model.can_learn:
            with self.journal.reading() as db:
                if recorded.standing(db):
                    warn(f"this model cannot learn, so it lacks the lessons of {self.journal.path}")
            return model, []
        self._follow_format(model)
        with self.journal.reading() as db:
            return self.replayer.derived(db, model)

    def add(
        self,
        model: Model,
        given: Sequence[Taught],
        texts: Sequence[Text],
        is_spam: Sequence[bool],
        teacher: Teacher,
    ) -> tuple[list[int], Learned]:
        """Commits the lessons that say anything new. Returns their ids."""
        self._follow_format(model)
        keys = [signed(key_of(text)) for text in texts]
        rows = [
            _row(model, teacher, *facts) for facts in zip(given, texts, keys, is_spam, strict=True)
        ]
        with self.journal.writing() as db:
            standing = recorded.standing(db, user=None if teacher.is_for_everyone else teacher.user)
            before = {lesson.key: lesson.is_spam for lesson in standing}
            adopted = []
            if teacher.is_for_everyone:
                adopted = _from_before_the_journal(model, rows, recorded.ever_shared(db))
                before |= {row.key: row.is_spam for row in adopted}
            rows = _saying_anything_new(adopted + rows, standing)
            if not teacher.is_for_everyone:
                rows = _with_sketches(rows)
            ids = recorded.add(db, rows)
            if any(row.sketch for row in rows):
                share_what_is_agreed(db, ids, rows, agree=self._agree)
        return ids, teaching.count_changes(keys, is_spam, before)

    def withdraw(self, ids: Sequence[int]) -> None:
        """Lessons that the model could not take are refused, so they must not turn up later."""
        with contextlib.suppress(JournalError), self.journal.writing() as db:
            recorded.remove(db, ids)

    def forget(self, model: Model, texts: Sequence[Text], teacher: Teacher) -> set[int]:
        """Undoes every lesson on those messages. Returns the keys that had one."""
        self._follow_format(model)
        keys = {signed(key_of(text)) for text in texts}
        with self.journal.writing() as db:
            standing = recorded.standing(db, user=None if teacher.is_for_everyone else teacher.user)
            found = [lesson for lesson in standing if lesson.key in keys]
            recorded.set_undone(db, [lesson.id for lesson in found], at=times.now(), by=teacher.by)
        return {unsigned(lesson.key) for lesson in found}

    def undo(self, choice: recorded.Choice, *, by: str | None) -> list[int]:
        with self.journal.writing() as db:
            found = recorded.chosen(db, choice)
            named = choice.ids or ()
            if missing := set(named) - set(recorded.chosen(db, recorded.Choice(ids=named))):
                raise NoSuchEntry(f"{self.journal.path} has no lesson {listed(sorted(missing), 5)}")
            ids = [id for id, is_undone in found.items() if not is_undone]
            recorded.set_undone(db, ids, at=times.now(), by=by)
        return ids

    def redo(self, ids: Sequence[int]) -> None:
        with self.journal.writing() as db:
            recorded.set_undone(db, ids, at=None)

    def _follow_format(self, model: Model) -> None:
        """A mail's key depends on the format that reads it."""
        with self.journal.reading() as db:
            ids = recorded.of_other_formats(db, model.format.number)
            keys = {
                id: signed(key_of(text))
                for start in range(0, len(ids), 1_000)
                for id, text in self.replayer.texts(db, model, ids[start : start + 1_000]).items()
            }
        if keys:
            with self.journal.writing() as db:
                recorded.set_keys(db, keys, model.format.number)


def open_memory(path: PathLike, read_mail: MailReader = read_mail, *, agree: int = 3) -> Memory:
    """A journal that is in trouble may recover, but a newer one never will."""
    memory = Memory(Journal(path), read_mail, agree=agree)
    try:
        memory.state()
    except NewerJournal:
        raise
    except JournalError:
        pass  # its first use will tell of it
    return memory


def _row(
    model: Model, teacher: Teacher, taught: Taught, read: Text, key: int, is_spam: bool
) -> recorded.NewLesson:
    text, mail = kept_forms(taught.message, read)
    headers = Headers(mail) if mail is not None else None
    return recorded.NewLesson(
        time=times.now(),
        key=key,
        format=model.format.number,
        is_spam=is_spam,
        threshold=teacher.threshold,
        review=teacher.review,
        size=len(text),
        by=teacher.by or teacher.user,
        user=teacher.user,
        verdict=taught.verdict,
        author=taught.author,
        sender=headers.sender if headers else None,
        ref=taught.ref or (headers.message_id if headers else None),
        is_shared=teacher.is_for_everyone,
        sketch=None,
        text=text,
        mail=mail,
    )


def _from_before_the_journal(
    model: Model, rows: Sequence[recorded.NewLesson], known: dict[int, int]
) -> list[recorded.NewLesson]:
    """The model's own lessons on those messages, which an undo must be able to bring back."""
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
    """Learning twice is learning once. But a second person's word must outlast the first's undo."""
    said: dict[int, tuple[bool, set[object]]] = {}  # by key: its label, and who gave that

    def is_new(lesson: recorded.NewLesson | recorded.Standing) -> bool:
        if said.setdefault(lesson.key, (lesson.is_spam, set()))[0] != lesson.is_spam:
            said[lesson.key] = lesson.is_spam, set()
        word, words = (lesson.by, lesson.threshold, lesson.review), said[lesson.key][1]
        was_said = (*word, lesson.verdict) in words
        words.update([(*word, lesson.verdict), (*word, None)])
        return not was_said

    for lesson in standing:
        is_new(lesson)
    return list(filter(is_new, rows))


def _with_sketches(rows: Sequence[recorded.NewLesson]) -> list[recorded.NewLesson]:
    gists = [
        near_copies.gist(row.text, is_mail=row.mail is not None) for row in rows if row.is_spam
    ]
    sketches = map(near_copies.packed, near_copies.sketches(gists))
    return [row._replace(sketch=next(sketches)) if row.is_spam else row for row in rows]


def count_unheld(
    old: Model, failing: Sequence[teaching.Lesson], just_taught: Sequence[Text]
) -> int:
    """The new lessons that do not hold, and the earlier ones that they have overturned."""
    new_keys = set(map(key_of, just_taught))
    earlier = [lesson for lesson in failing if key_of(lesson.text) not in new_keys]
    if overturned := int((~teaching.failing(old.scorer, earlier)[0]).sum()) if earlier else 0:
        warn(
            f"this has overturned {counted(overturned, 'earlier lesson')}, on a near copy with the "
            "other label; `spamlogit lessons` lists them all, and `undo` takes one back"
        )
    return len(failing) - len(earlier) + overturned
