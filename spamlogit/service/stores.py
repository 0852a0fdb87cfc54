"""Where a filter's lessons are kept. Here it is the model's file alone; `JournalStore` has more."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.mail.reading import MailReader
from spamlogit.mail.sections import Readable, Text
from spamlogit.model.lesson import Lesson
from spamlogit.model.lessons import Forgotten, Learned
from spamlogit.model.model import Model
from spamlogit.service.model_file import Change, HeldModel, ModelFile, Outcome

if TYPE_CHECKING:
    from spamlogit.journal.retractions import Basis


class InUse(NamedTuple):
    """It is replaced whole, so that a call never meets two models."""

    model: Model
    basis: "Basis | None" = None  # how far the journal had got, if there is one


class Teacher(NamedTuple):
    """Who gives some lessons, and for whom."""

    by: str | None = None
    user: str | None = None
    is_for_everyone: bool = True


class LessonStore(Protocol):
    """Any thread may use one. When a change returns, it is on disk and in use."""

    @property
    def in_use(self) -> InUse: ...

    def follow(self) -> None:
        """Takes up whatever other processes have changed."""

    def teach(self, given: Sequence[Lesson], teacher: Teacher) -> Learned: ...

    def forget(self, messages: Sequence[Readable], teacher: Teacher) -> Forgotten: ...

    def close(self) -> None: ...


class ModelStore:
    """The lessons are in the model alone, as hashes and numbers."""

    def __init__(self, file: ModelFile | HeldModel, read_mail: MailReader) -> None:
        self._file, self._read_mail = file, read_mail
        self._adopting = threading.Lock()
        self.in_use = InUse(file.newest())

    def follow(self) -> None:
        before, newest = self.in_use, self._file.newest()
        with self._adopting:
            if self.in_use is before:  # or else a lesson has brought a newer one meanwhile
                self.in_use = InUse(newest)

    def teach(self, given: Sequence[Lesson], teacher: Teacher) -> Learned:
        reading = self._reading([lesson.message for lesson in given], teacher)
        return self._change(lambda old: old.after_learning(reading.of_lessons(given, old)))

    def forget(self, messages: Sequence[Readable], teacher: Teacher) -> Forgotten:
        reading = self._reading(messages, teacher)
        return self._change(lambda old: old.after_forgetting(reading.by(old)))

    def close(self) -> None:
        pass

    def _reading(self, messages: Sequence[Readable], teacher: Teacher) -> "Reading":
        if not teacher.is_for_everyone:
            raise needs_journal(f"a lesson for one {parameter('user')}")
        return Reading(messages, self.in_use.model, self._read_mail)

    def _change(self, change: Change[Outcome]) -> Outcome:
        with self._file.turn():
            model, outcome = self._file.change(change)
            with self._adopting:  # from memory, so that no failed reload can leave a lesson out
                self.in_use = InUse(model)
        return outcome


class Reading:
    """Messages that are read before the lock is taken, and again only for another format."""

    def __init__(self, messages: Sequence[Readable], model: Model, read_mail: MailReader) -> None:
        self._messages, self._read_mail = messages, read_mail
        self._by_format: dict[int, Sequence[Text]] = {}
        self.by(model)

    def by(self, model: Model) -> Sequence[Text]:
        if (number := model.format.number) not in self._by_format:
            self._by_format[number] = model.format.texts(self._messages, self._read_mail)
        return self._by_format[number]

    def of_lessons(self, given: Sequence[Lesson], model: Model) -> list[Lesson]:
        """Returns the lessons on these messages, each with its text."""
        return [each._replace(text=text) for each, text in zip(given, self.by(model), strict=True)]


def needs_journal(asker: str) -> SpamlogitError:
    return SpamlogitError(f"{asker} needs a journal; name one with {parameter('journal')}")
