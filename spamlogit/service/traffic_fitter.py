"""Keeps a young filter fitted to its newest lessons and to the traffic before them."""

import threading
from dataclasses import replace

from spamlogit.base.errors import SpamlogitError, cause_without_text, warn
from spamlogit.journal import lessons
from spamlogit.journal.journal import Journal
from spamlogit.journal.replay import Replayer
from spamlogit.model.model import Model
from spamlogit.model.traffic_fit import TrafficFit
from spamlogit.service.model_file import HeldModel, ModelFile
from spamlogit.service.reconcile import Reconciler
from spamlogit.service.stores import InUse


class TrafficFitter:
    def __init__(
        self,
        journal: Journal,
        file: ModelFile | HeldModel,
        replayer: Replayer,
        reconciler: Reconciler,
    ) -> None:
        self._journal, self._file = journal, file
        self._replayer, self._reconciler = replayer, reconciler
        self._one_at_a_time = threading.Lock()
        self._last_tried: object = None
        self.has_failed = False

    @property
    def is_due(self) -> bool:
        in_use = self._reconciler.in_use
        stamp, source = in_use.model.lessons.stamp, in_use.model.lessons.fit_source
        if not (in_use.model.follows_traffic and stamp):
            return False
        is_up_to_date = source is not None and source.digest == stamp.digest
        return not is_up_to_date and _state_of(in_use) != self._last_tried

    def keep_up(self) -> None:
        """The lessons stand whatever happens here, so a failure is a warning."""
        with self._one_at_a_time:
            if not self.is_due:
                return
            in_use = self._reconciler.in_use
            self._last_tried = _state_of(in_use)
            try:
                fit = self._fit_for(in_use.model)
                if fit or in_use.model.lessons.fit:
                    self._install(fit, training_id=in_use.model.training_id)
                self.has_failed = False
            except (SpamlogitError, MemoryError) as error:
                self.has_failed = True
                warn(
                    "the model has its lessons, but is not fitted to the traffic until the next "
                    f"one: {cause_without_text(error)}"
                )

    def _fit_for(self, model: Model) -> TrafficFit | None:
        from spamlogit.refit.traffic import fit_for

        with self._journal.reading() as db:
            standing = lessons.standing(db)
            model = self._replayer.with_only(db, model, standing)  # one may have come meanwhile
            return fit_for(db, model, standing, self._replayer)

    def _install(self, fit: TrafficFit | None, *, training_id: str) -> None:
        def with_the_fit(model: Model) -> Model:
            if model.training_id != training_id:
                return model
            fitted = model.with_lessons(replace(model.lessons, fit=fit))
            # That drops it again, if something was taken back while it was being made.
            return self._replayer.caught_up(self._journal, fitted)

        self._file.check_can_change()
        with self._file.turn():
            self._reconciler.install(with_the_fit)


def _state_of(in_use: InUse) -> object:
    return in_use.model.training_id, in_use.model.lessons.stamp, in_use.basis
