"""The one owner of the model in use: it makes that, and its file, what the journal wants.

Every process calls `reconcile` at its start and after each change. So a kill or a race only leaves
work that the next call finds. After `undo` has taken back a lesson that a refit had learnt:

1. `_look` finds that the training in use has to be redone (`wanted.py`).
2. Meanwhile the other lessons are replayed on that training, and `_write` saves the result.
3. `_retrain` trains again without the lesson, and keeps the new model in the journal.
4. The next round finds that model, replays the lessons on it, and saves it.
"""

import contextlib
import math
import threading
import time
from collections.abc import Callable

from spamlogit.base.errors import SpamlogitError, cause_without_text, warn
from spamlogit.journal.errors import JournalError, Unsupported
from spamlogit.journal.journal import Journal
from spamlogit.journal.replay import Replayer
from spamlogit.model.lock import Busy, ModelLock
from spamlogit.model.model import Model, keep_for_its_lessons
from spamlogit.service import kept_models
from spamlogit.service.model_file import HeldModel, ModelFile, is_same, with_id
from spamlogit.service.stores import InUse
from spamlogit.service.wanted import State, Wanted, wanted_for
from spamlogit.service.wiring import Wiring

RETRY_SECONDS = 2.0  # before another attempt to write a file that could not be written


class Reconciler:
    def __init__(
        self, journal: Journal, file: ModelFile | HeldModel, replayer: Replayer, wiring: Wiring
    ) -> None:
        self._journal, self._file, self._replayer, self._wiring = journal, file, replayer, wiring
        self._adopting = threading.Lock()
        self._last_attempt_to_write = -math.inf
        self._given_up_at: State | None = None  # where a retraining has failed
        self._wanted: Wanted | None = None
        if isinstance(file, ModelFile):
            file.bring_back = self._last_in_use
        self.reconcile()

    @property
    def _current(self) -> Wanted:
        assert self._wanted  # the first `reconcile` has set it
        return self._wanted

    @property
    def in_use(self) -> InUse:
        wanted = self._current
        return InUse(wanted.model, wanted.state.basis if wanted.state else None)

    @property
    def needs_retraining(self) -> bool:
        return self._current.to_redo is not None

    @property
    def is_behind(self) -> bool:
        """Whether the model or its file is not yet what the journal says."""
        wanted = self._current
        return wanted.state is None or self.needs_retraining or self._is_unwritten(wanted)

    def reconcile(self, *, waits: bool = False) -> None:
        """Unless it `waits`, it leaves to another process whatever that is already doing.

        The fit to the traffic is a step of its own, so that no verdict has to wait for it.
        """
        while True:
            before = self._wanted
            if (wanted := self._look(before)) and self._wiring.records != "never":
                self._write(wanted, before, waits=waits)
            if not (self.needs_retraining and self._wiring.retrains and self._retrain(waits=waits)):
                return

    def _look(self, before: Wanted | None) -> Wanted | None:
        """Puts the wanted model in use. Returns None if the journal cannot be read."""
        try:
            with self._journal.reading() as db:
                state = State.of(db)
            in_file = self._file.newest()
            if before and (before.in_file.id, before.state) == (in_file.id, state):
                return before
            wanted = wanted_for(in_file, self._journal, self._replayer, earlier=self._wanted)
        except Unsupported:
            raise
        except JournalError as error:
            self._wiring.on_trouble(error, 0)
            in_file = self._file.newest()
            if not (before and before.in_file.id == in_file.id):
                self._adopt(Wanted(in_file, in_file), in_place_of=before)
            return None
        self._adopt(wanted, in_place_of=before)
        return wanted

    def _adopt(self, wanted: Wanted, *, in_place_of: Wanted | None) -> None:
        with self._adopting:
            if self._wanted is in_place_of:  # or else another thread has brought a newer one
                with_id(wanted.model)
                self._wanted = wanted

    def _write(self, wanted: Wanted, before: Wanted | None, *, waits: bool) -> None:
        """Brings the file up to date if it can be written, or tells the journal of a new file."""
        is_due = time.monotonic() - self._last_attempt_to_write > RETRY_SECONDS
        if self._is_unwritten(wanted) and (waits or is_due or wanted is not before):
            self._try_to_install(waits=waits)
        elif not (before and before.in_file.id == wanted.in_file.id):
            self._note_use(wanted.model, ends_handover=False)

    def _is_unwritten(self, wanted: Wanted) -> bool:
        if wanted.ends_handover or not is_same(wanted.model, wanted.in_file):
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

    def install(self, revise: Callable[[Model], Model] = lambda model: model) -> None:
        """Writes the model that is wanted, or raises an error. The caller has the file's turn."""

        def change(in_file: Model) -> tuple[Model, Wanted]:
            wanted = wanted_for(in_file, self._journal, self._replayer, earlier=self._wanted)
            self._keep_lost_lessons(old=in_file, new=wanted.model)
            return revise(wanted.model), wanted

        saved, wanted = self._file.change(change)
        with self._adopting:  # from memory, so that no failed reload can leave a lesson out
            self._wanted = wanted._replace(model=saved, in_file=saved, ends_handover=False)
        self._note_use(saved, ends_handover=wanted.ends_handover)

    def _retrain(self, *, waits: bool) -> bool:
        """Returns whether it has. After a failure, it tries again only once something changes."""
        from spamlogit.refit.retraining import redo

        wanted = self._current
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
        with contextlib.suppress(JournalError):  # the next verdict or change will tell of it
            kept_models.note_use_in_file(
                self._journal, model, self._file.path, self._replayer, ends_handover=ends_handover
            )

    def _keep_lost_lessons(self, *, old: Model, new: Model) -> None:
        if old.training_id == new.training_id or not (old.lessons.own_count and self._file.path):
            return
        with self._journal.reading() as db:
            own = self._replayer.with_own_lessons(db, old)
        keep_for_its_lessons(own, self._file.path, lost=new.lessons_lacking(own))

    def _last_in_use(self) -> Model | None:
        """Returns the model to use in the place of a file that is not there."""
        model = self._wanted and self._wanted.model
        with contextlib.suppress(JournalError), self._journal.reading() as db:
            model = model or kept_models.model_in_use(db, self._journal.path)
        if model:
            warn(f"{self._file.path} is not there, so the journal's last model takes its place")
        return model
