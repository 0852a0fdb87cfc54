"""When the next regular refit is due. The journal knows, so that a restart does not put it off."""

import contextlib

from spamlogit.base import times
from spamlogit.journal.errors import JournalError
from spamlogit.journal.journal import Journal, fact, set_fact

_LAST_RUN = "last_scheduled_refit"  # a fact in the journal


class RefitSchedule:
    def __init__(self, journal: Journal, *, period: int) -> None:
        self._journal, self._period = journal, period
        self._last_run: int | None = None
        with contextlib.suppress(JournalError), journal.reading() as db:
            self._last_run = fact(db, _LAST_RUN)

    def take_turn(self) -> bool:
        """Returns whether a refit is due. If so, the next period begins now."""
        now, last_run = times.now(), self._last_run
        if last_run is not None and last_run <= now < last_run + self._period:
            return False
        self._last_run = now
        with (
            contextlib.suppress(JournalError),
            self._journal.writing(is_durable=False, patience=2) as db,
        ):
            set_fact(db, _LAST_RUN, now)
        # With no run yet, or one by a clock that was fast, the schedule only begins.
        return last_run is not None and last_run <= now
