"""Keeps a filter's lessons in a journal. Each change is committed there, and then reconciled."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, warn
from spamlogit.base.safe_write import PathLike
from spamlogit.features.fingerprints import fingerprints
from spamlogit.journal import belongings, trainings, verdicts
from spamlogit.journal import lessons as recorded
from spamlogit.journal.belongings import Belonging, Kind
from spamlogit.journal.errors import JournalError
from spamlogit.journal.journal import Database, Journal, fact, set_fact
from spamlogit.journal.messages import signed, unsigned
from spamlogit.journal.replay import Replayer
from spamlogit.mail.sections import Readable, Text, key_of, originals
from spamlogit.model import forgetting
from spamlogit.model.lesson import Lesson
from spamlogit.model.lessons import Forgotten, Learned
from spamlogit.model.model import STARTER, Model
from spamlogit.service.keeping import as_kept
from spamlogit.service.kept_models import note_own_lessons
from spamlogit.service.lesson_rows import (
    add_lessons,
    rows_of,
    standing_for,
    take_over_unjournalled,
)
from spamlogit.service.model_file import HeldModel, ModelFile
from spamlogit.service.reconcile import Reconciler
from spamlogit.service.rules_backup import finish_restoring
from spamlogit.service.stores import InUse, Reading, Teacher
from spamlogit.service.traffic_fitter import TrafficFitter
from spamlogit.service.users import Overlays
from spamlogit.service.wiring import Wiring


class JournalStore:
    def __init__(
        self, journal: PathLike | Journal, file: ModelFile | HeldModel, wiring: Wiring
    ) -> None:
        self.journal = journal if isinstance(journal, Journal) else Journal(journal)
        self.replayer = Replayer(wiring.read_mail)
        self.overlays = Overlays(self.journal, self.replayer)
        self.file, self._wiring = file, wiring
        try:
            self.reconciler = Reconciler(self.journal, file, self.replayer, wiring)
        except BaseException:
            self.journal.close()
            raise
        self.fitter = TrafficFitter(self.journal, file, self.replayer, self.reconciler)
        self.overlays.refresh()
        if wiring.records != "never":
            with contextlib.suppress(SpamlogitError):  # the restore has told of it
                finish_restoring(self.journal)

    @property
    def in_use(self) -> InUse:
        return self.reconciler.in_use

    def follow(self) -> None:
        self.overlays.refresh()
        self.reconciler.reconcile()

    def finish_change(self, *, fits: bool = True) -> None:
        """Returns once the model is all that the journal says."""
        self.overlays.refresh()
        self.reconciler.reconcile(waits=True)
        if fits and self._wiring.records != "never":
            self.fitter.keep_up()

    def close(self) -> None:
        self.journal.close()

    def remember(self, **settings: int | None) -> None:
        """Keeps those that are given, for the processes that are given none."""
        given = {name: value for name, value in settings.items() if value is not None}
        if not given or self._wiring.records == "never":
            return
        try:
            with self.journal.reading() as db:
                changed = {name: new for name, new in given.items() if fact(db, name) != new}
            for name, value in changed.items():
                with self.journal.writing() as db:
                    set_fact(db, name, value)
        except JournalError as error:
            self._wiring.on_trouble(error, 0)

    def note_rules(self, path: PathLike) -> None:
        """Tells the journal which rules to back up."""
        rules, folder = Belonging(Kind.RULES, os.fspath(path)), self.journal.folder
        if self._wiring.records == "never":
            return
        with contextlib.suppress(JournalError):  # the first verdict will tell of it
            with self.journal.reading() as db:
                has_others = belongings.paths(db, Kind.RULES, folder=folder)
                if belongings.is_noted(db, rules, folder=folder) or (
                    has_others and self._wiring.is_only_a_test
                ):
                    return
            with self.journal.writing(is_durable=False, patience=1) as db:
                belongings.note(db, rules, folder=folder)

    def lessons_on(self, ids: Sequence[int], *, is_spam: bool) -> list[Lesson]:
        with self.journal.reading() as db:
            found = verdicts.entries(db, ids)
            return [
                Lesson(verdicts.message_of(db, id), is_spam, found[id].author, found[id].ref, id)
                for id in ids
            ]

    def teach(self, given: Sequence[Lesson], teacher: Teacher) -> Learned:
        reading = self._reading([lesson.message for lesson in given])
        with self._turn(fits=not self._wiring.fits_later) as old:
            lessons = reading.of_lessons(given, old)
            rows = rows_of(old, lessons, teacher)
            with self.journal.writing() as db:
                ids, outcome = add_lessons(db, old, rows, teacher)
            self._install_or_withdraw(partial(recorded.remove, ids=ids))
        model = self.in_use.model
        if teacher.user and not teacher.is_for_everyone:
            self.overlays.of(teacher.user, model)  # so that no message waits for that
            return outcome
        return outcome._replace(still_wrong=model.count_wrong(reading.of_lessons(given, model)))

    def forget(self, messages: Sequence[Readable], teacher: Teacher) -> Forgotten:
        """Undoes every lesson on those messages."""
        reading = self._reading(messages)
        with self._turn() as old:
            by_key = {key_of(text): text for text in reading.by(old)}
            with self.journal.reading() as db:
                found = [s for s in standing_for(db, teacher) if unsigned(s.key) in by_key]
                known = recorded.ever_shared(db)
            forgotten = {unsigned(lesson.key) for lesson in found}
            if teacher.is_for_everyone:  # the model may have lessons from before the journal
                in_model = old.lessons.labels_of(list(by_key))
                older = {key: by_key[key] for key in in_model if signed(key) not in known}
                if older:
                    new, _ = self.file.change(lambda model: (without(model, older), None))
                    note_own_lessons(self.journal, new, self.replayer)
                forgotten.update(older)
            with self.journal.writing() as db:
                recorded.set_undone(db, [s.id for s in found], at=times.now(), by=teacher.by)
        return Forgotten(len(forgotten), len(messages) - len(forgotten))

    def undo(self, choice: recorded.Choice) -> int:
        """Returns how many lessons it has taken back."""
        with self._turn(), self.journal.writing() as db:
            ids = recorded.standing_among(db, choice)
            recorded.set_undone(db, ids, at=times.now())
        with contextlib.suppress(JournalError):  # they are undone, whatever this finds
            self._warn_if_in_its_start(ids)
        return len(ids)

    def _warn_if_in_its_start(self, ids: Sequence[int]) -> None:
        """`train --from` without the journal makes a start's lessons part of the training."""
        model = self.in_use.model
        if model.info["options"].get("start") in (None, STARTER):
            return
        with self.journal.reading() as db:
            if (training := trainings.get(db, model.training_id)) and training.data:
                return
            texts = originals(list(self.replayer.texts(db, model, ids).values()))
        if met := int(model.with_lessons(None).has_met(fingerprints(texts, jobs=1)).sum()):
            warn(
                "the model was trained without this journal, from one that may have had "
                f"{met:,} of these lessons; to be rid of that, run `train` again"
            )

    def redo(self, ids: Sequence[int]) -> None:
        """Lets undone lessons stand again."""
        with self._turn(), self.journal.writing() as db:
            recorded.set_undone(db, ids, at=None)

    def hand_over(self, new: Model, *, in_place_of: Model) -> bool:
        """Puts in use a model whose training the journal has. False if another got there first.

        After an error, the old model stays in use.
        """
        # This takes long, so it comes before the lock that other lessons wait for.
        taught = self.replayer.caught_up(self.journal, new)
        self.file.check_can_change()
        with self.file.turn():
            with self.journal.writing() as db:
                old, now = in_place_of.training_id, self.file.newest().training_id
                if now != old and trainings.as_redone(db, old) != trainings.get(db, now):
                    return False
                trainings.add_handover(db, taught.to_bytes(), in_place_of=now)
            self._install_or_withdraw(trainings.end_handovers)
        self.finish_change()
        return True

    @contextlib.contextmanager
    def _turn(self, *, fits: bool = True) -> Iterator[Model]:
        """Yields the newest model, with its lock held, and reconciles afterwards.

        What the block has committed stands, so a failure after it is a warning and no error.
        """
        with self.file.turn():
            model = self.file.newest()
            take_over_unjournalled(self.journal, model, self.replayer)
            self.replayer.follow_format(self.journal, model)
            yield model
        self.finish_change(fits=fits)

    def _install_or_withdraw(self, withdraw: Callable[[Database], None]) -> None:
        """A change that the model's file cannot take is refused, so it must not turn up later."""
        try:
            self.reconciler.install()
        except Exception:
            try:
                with self.journal.writing() as db:
                    withdraw(db)
            except JournalError:
                return  # so it stands after all, and `reconcile` warns of the file
            raise

    def _reading(self, messages: Sequence[Readable]) -> Reading:
        """Reads each text as the journal will hold it, so that a replay meets the same."""
        return Reading(list(map(as_kept, messages)), self.in_use.model, self._wiring.read_mail)


def without(model: Model, texts: dict[int, Text]) -> Model:
    return model.with_lessons(forgetting.without(model.teachable(), model.lessons, texts))
