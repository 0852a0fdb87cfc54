"""When a refit is due: once in each period, and sooner while the model is young.

The journal knows of the last one, so that a restart does not put it off.
"""

import contextlib
import math
import time

from spamlogit.base import times
from spamlogit.journal import lessons, trainings, verdicts
from spamlogit.journal.errors import JournalError
from spamlogit.journal.journal import Database, Journal, fact, set_fact
from spamlogit.journal.verdicts import SETTLED
from spamlogit.model.model import Model
from spamlogit.refit.warming_up import counts_so_far

_LAST_RUN = "last_scheduled_refit"  # a fact in the journal
_LAST_EARLY_RUN = "last_early_refit"  # the training in use then, and the last lesson and verdict
# A refit is early once the news is this share of what the model was trained on, and this much.
GROWTH, LEAST_NEWS = 0.25, 50
LOOK_EVERY_SECONDS = 2.0


class RefitSchedule:
    def __init__(self, journal: Journal, *, period: int) -> None:
        self._journal, self._period = journal, period
        self._last_run: int | None = None
        self._looked_at = -math.inf
        with contextlib.suppress(JournalError), journal.reading() as db:
            self._last_run = fact(db, _LAST_RUN)

    def take_turn(self, model: Model) -> bool:
        """Returns whether a refit of the model in use is due. If so, the next period begins now."""
        now, last_run = times.now(), self._last_run
        is_early = self._take_early_turn(model)
        if not is_early and last_run is not None and last_run <= now < last_run + self._period:
            return False
        self._last_run = now
        with contextlib.suppress(JournalError):
            self._note(_LAST_RUN, now)
        # With no run yet, or one by a clock that was fast, the schedule only begins.
        return is_early or (last_run is not None and last_run <= now)

    def _take_early_turn(self, model: Model) -> bool:
        if time.monotonic() - self._looked_at < LOOK_EVERY_SECONDS:
            return False
        self._looked_at = time.monotonic()
        with contextlib.suppress(JournalError):
            if self._has_outgrown(model):
                with self._journal.reading() as db:
                    last_settled = verdicts.last_before(db, times.now() - SETTLED)
                    marks = f"{model.training_id} {lessons.last_id(db)} {last_settled}"
                self._note(_LAST_EARLY_RUN, marks)
                return True
        return False

    def _has_outgrown(self, model: Model) -> bool:
        if model.lessons.fit:
            return False  # it has grown with each lesson
        with self._journal.reading() as db:
            training = trainings.get(db, model.training_id) or trainings.Training("")
            tried = _last_tried(db, model)
            last_lesson, last_verdict = tried or (training.last_lesson, training.last_verdict)
            news = lessons.last_id(db) - last_lesson
            news += verdicts.count_between(db, after=last_verdict, until=times.now() - SETTLED)
        if model.is_starter and not tried:
            return counts_so_far(self._journal, model).are_enough
        if not (model.is_starter or training.data):
            return False  # a refit would only ask for the data
        # After a refit that kept the model, as much has to come again.
        known = last_lesson + last_verdict if model.is_starter else model.info["messages"]
        return news >= max(GROWTH * known, LEAST_NEWS)

    def _note(self, name: str, value: int | str) -> None:
        with self._journal.writing(is_durable=False, patience=2) as db:
            set_fact(db, name, value)


def _last_tried(db: Database, model: Model) -> tuple[int, int] | None:
    """Returns the last lesson and verdict of any early refit that has kept this model."""
    training, *marks = str(fact(db, _LAST_EARLY_RUN)).split()
    return (int(marks[0]), int(marks[1])) if training == model.training_id else None
