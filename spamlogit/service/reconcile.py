"""The one owner of the model in use.

The journal says what the model should be: which training, and which lessons. The model says by
ids what it was made from. `Reconciler.reconcile` compares the two, and does what is missing. Every
process calls it at its start and after each change, so a kill or a race only leaves work that the
next call finds.

After `undo` has taken back a lesson that a refit had learnt, for example:

1. `_wanted_for` finds that the training in use is stale, and names it in `to_redo`.
2. Meanwhile it replays the other lessons on that training, and `install` writes the result.
3. `_retrain` trains again without the lesson, and keeps the new model in the journal.
4. The next round finds that model, replays the lessons on it, and installs it.
"""

import contextlib
import math
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, cause_without_text, warn
from spamlogit.journal import belongings, lessons, retractions, trainings
from spamlogit.journal.belongings import Belonging, Kind
from spamlogit.journal.errors import JournalError, Unsupported
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.replay import Replayer, warn_if_behind
from spamlogit.journal.retractions import Basis
from spamlogit.model.lesson import Lesson
from spamlogit.model.lock import Busy, ModelLock
from spamlogit.model.model import STARTER, Model, from_bytes, keep_for_its_lessons
from spamlogit.service.lesson_rows import take_over_unjournalled
from spamlogit.service.model_file import HeldModel, ModelFile, is_same, with_id
from spamlogit.service.stores import InUse
from spamlogit.service.wiring import Wiring

RETRY_SECONDS = 2.0  # before another attempt to write a file that could not be written


class _State(NamedTuple):
    """Of the journal. While it stays the same, so does the model that is wanted."""

    lessons: tuple[str, str]
    trainings: str
    basis: Basis

    @classmethod
    def of(cls, db: Database) -> "_State":
        return cls(lessons.revision(db), trainings.revision(db), retractions.basis(db))


class _Wanted(NamedTuple):
    model: Model
    source: Model  # what the file holds
    state: _State | None = None  # None if the journal could not be read
    to_redo: str | None = None  # a training that rests on something that was taken back
    ends_handover: bool = False
    failing: Sequence[Lesson] = ()  # the lessons that do not hold


class Reconciler:
    def __init__(
        self, journal: Journal, file: ModelFile | HeldModel, replayer: Replayer, wiring: Wiring
    ) -> None:
        self._journal, self._file, self._replayer, self._wiring = journal, file, replayer, wiring
        self._adopting = threading.Lock()
        self._last_attempt_to_write = -math.inf
        self._given_up_at: _State | None = None  # where a retraining has failed
        self._wanted: _Wanted | None = None
        if isinstance(file, ModelFile):
            file.bring_back = self._last_in_use
        self.reconcile()

    @property
    def in_use(self) -> InUse:
        wanted = self._wanted
        assert wanted  # the first `reconcile` has set it
        return InUse(wanted.model, wanted.state.basis if wanted.state else None)

    @property
    def needs_retraining(self) -> bool:
        return self._wanted is not None and self._wanted.to_redo is not None

    @property
    def is_behind(self) -> bool:
        """Whether the model or its file is not yet what the journal says."""
        wanted = self._wanted
        assert wanted
        return wanted.state is None or self.needs_retraining or self._is_unwritten(wanted)

    def reconcile(self, *, waits: bool = False) -> None:
        """Makes the model in use what the journal says, and its file too if that can be written.

        Unless it `waits`, it leaves to another process whatever that is already doing.
        """
        while (wanted := self._follow(waits=waits)).to_redo and self._wiring.retrains:
            if not self._retrain(wanted, waits=waits):
                return

    def install(self) -> Sequence[Lesson]:
        """Writes the model that is wanted, or raises an error. The caller has the file's turn.

        It trains nothing. It returns the lessons that do not hold.
        """

        def change(found: Model) -> tuple[Model, _Wanted]:
            wanted = self._wanted_for(found)
            self._keep_lost_lessons(old=found, new=wanted.model)
            return wanted.model, wanted

        saved, wanted = self._file.change(change)
        with self._adopting:  # from memory, so that no failed reload can leave a lesson out
            self._wanted = wanted._replace(model=saved, source=saved, ends_handover=False)
        with contextlib.suppress(JournalError):  # the next verdict or change will tell of it
            self._note_use(saved, ends_handover=wanted.ends_handover)
        return wanted.failing

    def _follow(self, *, waits: bool) -> _Wanted:
        before, may_write = self._wanted, self._wiring.records != "never"
        try:
            wanted = self._wanted_for_the_file(before)
        except Unsupported:
            raise
        except JournalError as error:
            self._wiring.on_trouble(error, 0)
            found = self._file.newest()
            wanted = before if before and before.source.id == found.id else _Wanted(found, found)
            may_write = False
        with self._adopting:
            if self._wanted is before:  # or else another thread has brought a newer one meanwhile
                with_id(wanted.model)
                self._wanted = wanted

        is_due = time.monotonic() - self._last_attempt_to_write > RETRY_SECONDS
        if may_write and self._is_unwritten(wanted) and (waits or is_due or wanted is not before):
            self._try_to_install(waits=waits)
        elif may_write and not (before and before.source.id == wanted.source.id):
            with contextlib.suppress(JournalError):
                self._note_use(wanted.model, ends_handover=False)
        return self._wanted or wanted

    def _wanted_for_the_file(self, before: _Wanted | None) -> _Wanted:
        with self._journal.reading() as db:
            state = _State.of(db)
        found = self._file.newest()
        if before and (before.source.id, before.state) == (found.id, state):
            return before
        return self._wanted_for(found)

    def _wanted_for(self, found: Model) -> _Wanted:
        """Works out what should take the place of the model that the file holds."""
        take_over_unjournalled(self._journal, found, self._replayer)
        with self._journal.reading() as db:
            state, earlier = _State.of(db), self._wanted
            # Replaying takes long, so it goes on from the last result if the training is the same.
            if earlier and earlier.source.id == found.id and _has_same_training(earlier, state):
                wanted = earlier
            else:
                wanted = self._with_the_right_training(db, found)
        model, failing = self._replayer.caught_up(self._journal, wanted.model)
        return wanted._replace(model=model, state=state, failing=failing)

    def _with_the_right_training(self, db: Database, found: Model) -> _Wanted:
        handed_over = trainings.handover(db, in_place_of=found.training_id)
        model = from_bytes(handed_over, self._journal.path) if handed_over else found
        training = trainings.as_redone(db, model.training_id)
        if training and trainings.is_stale(db, training):
            return _Wanted(found, found, to_redo=training.id)
        if training and training.id != model.training_id:
            model = self._replayer.trained_model(db, training.id, self._journal.path) or model
        if model is found:
            warn_if_behind(db, found, self._journal.path)
        return _Wanted(model, found, ends_handover=handed_over is not None)

    def _is_unwritten(self, wanted: _Wanted) -> bool:
        if wanted.ends_handover or not is_same(wanted.model, wanted.source):
            return True
        # A starter that has learnt nothing needs no file yet.
        has_anything_to_keep = wanted.model.lessons.count > 0 or not wanted.model.is_starter
        return self._file.is_missing and has_anything_to_keep

    def _try_to_install(self, *, waits: bool) -> None:
        self._last_attempt_to_write = time.monotonic()
        try:
            self._file.check_can_change()
            with self._file.turn(patience=None if waits else 0):
                self.install()
        except SpamlogitError as error:
            if waits:
                warn(
                    f"{error}; the journal has the change, and the model's file will get it at "
                    "its next use with the journal"
                )

    def _retrain(self, wanted: _Wanted, *, waits: bool) -> bool:
        """Returns whether it has. After a failure, it tries again only once something changes."""
        from spamlogit.refit.retraining import redo

        if wanted.state == self._given_up_at and not waits:
            return False
        try:
            with ModelLock(f"{self._journal.real_path}.training").held(math.inf if waits else 0):
                redo(self._journal, wanted.to_redo, self._wiring.read_mail)
        except Busy:
            return False
        except (SpamlogitError, MemoryError) as error:
            self._given_up_at = wanted.state
            warn(
                "the model still has what it learnt from something that was undone, until "
                f"`spamlogit refit` can train it again: {cause_without_text(error)}"
            )
            return False
        return True

    def _note_use(self, model: Model, *, ends_handover: bool) -> None:
        """Tells the journal which training is in use, and in which file."""
        has_a_file = self._file.path not in ("", STARTER)
        file, folder = (
            Belonging(Kind.MODEL, self._file.path, model.training_id),
            self._journal.folder,
        )
        with self._journal.reading() as db:
            is_known = trainings.in_use(db) == model.training_id and (
                not has_a_file or belongings.is_noted(db, file, folder=folder)
            )
        if ends_handover or not is_known:
            patience = None if ends_handover else 1
            with self._journal.writing(is_durable=False, patience=patience) as db:
                note_use(db, model, self._replayer)
                if has_a_file:
                    belongings.note(db, file, folder=folder)
                if ends_handover:
                    trainings.end_handovers(db)
        if model.lessons.own_count:
            self.note_own_lessons(model)

    def note_own_lessons(self, model: Model) -> None:
        """Keeps those that only its file has, so that the journal can bring it back whole."""
        with self._journal.reading() as db:
            kept = self._replayer.trained_model(db, model.training_id, self._journal.path)
            own = model.with_lessons(self._replayer.inherited(db, model))
        if kept and not kept.lessons.is_same_as(own.lessons):
            with self._journal.writing() as db:
                trainings.set_model_file(db, model.training_id, own.to_bytes())

    def _keep_lost_lessons(self, *, old: Model, new: Model) -> None:
        if old.training_id == new.training_id or not (old.lessons.own_count and self._file.path):
            return
        with self._journal.reading() as db:
            own = old.with_lessons(self._replayer.inherited(db, old))
        keep_for_its_lessons(own, self._file.path, lost=new.lessons_lacking(own))

    def _last_in_use(self) -> Model | None:
        """Returns the model to use in the place of a file that is not there."""
        model = self._wanted and self._wanted.model
        with contextlib.suppress(JournalError), self._journal.reading() as db:
            last = trainings.in_use(db)
            model = model or self._replayer.trained_model(db, last, self._journal.path)
        if model:
            warn(f"{self._file.path} is not there, so the journal's last model takes its place")
        return model


def note_use(db: Database, model: Model, replayer: Replayer) -> None:
    """Keeps the trained model: to bring it back, and for the reasons that its verdicts had."""
    if trainings.get(db, model.training_id) is None:
        untaught = model.with_lessons(replayer.inherited(db, model)) if model.can_learn else model
        last_retraction = retractions.basis(db).last_retraction
        training = trainings.Training(
            model.training_id, times.now(), last_retraction=last_retraction
        )
        trainings.add(db, training, untaught.to_bytes())
    trainings.note_use(db, model.training_id, times.now())


def _has_same_training(earlier: _Wanted, now: _State) -> bool:
    then = earlier.state
    if then is None:
        return False
    return (then.trainings, then.basis.last_retraction) == (
        now.trainings,
        now.basis.last_retraction,
    )
