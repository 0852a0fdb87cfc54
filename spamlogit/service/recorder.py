"""Writes verdicts to the journal, and drops the old ones. No failure of that stops a verdict."""

import contextlib
import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, cause_without_text
from spamlogit.journal import erasure, trainings, verdicts
from spamlogit.journal.errors import JournalError
from spamlogit.journal.journal import Database, Journal, fact, set_fact, take_numbers
from spamlogit.journal.messages import signed
from spamlogit.journal.replay import Replayer
from spamlogit.journal.retractions import Basis
from spamlogit.journal.schema import USUAL_KEEP
from spamlogit.journal.verdicts import NewVerdict
from spamlogit.mail.sections import key_of
from spamlogit.model.cutoffs import LABELS, distance_from_threshold
from spamlogit.rules.headers import Headers
from spamlogit.service.keeping import kept_forms
from spamlogit.service.kept_models import note_use
from spamlogit.service.stores import InUse
from spamlogit.service.verdicts import UNRECORDED, Origin, Verdicts
from spamlogit.service.wiring import Wiring

PATIENCE_SECONDS = 2.0
REST_SECONDS = 5.0  # after a failure, so that each verdict does not wait for the same lock
WRITE_EVERY_SECONDS, EXPIRE_EVERY_SECONDS = 0.1, 10.0
MOST_WAITING_BYTES = 100_000_000
IDS_IN_STOCK = 200  # at least


class Judged(NamedTuple):
    """A batch that is to be written."""

    verdicts: Verdicts
    in_use: InUse  # what gave them
    ids: Sequence[int | None]
    personal: frozenset[int]  # the rows to which a user's own lessons gave another label

    @property
    def size(self) -> int:
        return sum(map(len, self.verdicts.messages)) + 500 * len(self.ids)

    def rows(self) -> Iterator[NewVerdict]:
        batch, training = self.verdicts, self.in_use.model.training_id
        basis = self.in_use.basis or Basis()
        columns = batch.codes.tolist(), batch.probabilities.tolist(), batch.log_odds.tolist()
        origins = batch.origins or itertools.repeat(Origin())
        for row, (code, probability, log_odds, origin) in enumerate(
            zip(*columns, origins, strict=False)
        ):
            if origin is UNRECORDED:
                continue
            kept = kept_forms(batch.messages[row], batch.texts[row])
            headers = None if kept.mail is None else Headers(kept.mail)
            rule, label = batch.rules.get(row), LABELS[code]
            is_the_models = rule in (None, "WARMING_UP") and row not in self.personal
            # An unsure mail is delivered, and its reader can object. An unsure comment may be held.
            has_taken_effect = label != "unsure" or kept.mail is not None
            yield NewVerdict(
                id=self.ids[row],
                time=batch.moment,
                key=signed(key_of(batch.texts[row])),
                label=label,
                probability=probability,
                distance=distance_from_threshold(log_odds, batch.threshold),
                is_evidence=is_the_models and has_taken_effect and probability > 0,
                model=batch.model,
                training=training,
                last_lesson=basis.last_lesson,
                last_retraction=basis.last_retraction,
                rule=rule,
                user=origin.user,
                author=origin.author,
                ref=origin.ref or (headers.message_id if headers else None),
                sender=headers.sender if headers else None,
                mailing_list=headers.mailing_list if headers else None,
                website=kept.sender.url,
                entry=batch.entries.get(row),
                message=kept,
            )


class Recorder:
    """Writes each batch before it returns."""

    def __init__(
        self, journal: Journal, replayer: Replayer, wiring: Wiring, *, keep: int | None
    ) -> None:
        self._journal, self._replayer = journal, replayer
        self._keep, self._on_trouble = keep, wiring.on_trouble
        self._last_resort_keep = USUAL_KEEP if wiring.carries_traffic else None
        self._expired_at = self._failed_at = -math.inf
        self._has_traces = False
        self.is_failing = False

    def record(self, judged: Judged) -> Sequence[int | None]:
        """Returns the ids."""
        rows = list(judged.rows())
        is_resting = time.monotonic() - self._failed_at < REST_SECONDS
        try:
            with self._journal.writing(
                is_durable=False, patience=0 if is_resting else PATIENCE_SECONDS
            ) as db:
                ids = take_numbers(db, "next_id", len(rows))
                note_use(db, judged.in_use.model, self._replayer)
                verdicts.add(db, [row._replace(id=id) for row, id in zip(rows, ids, strict=True)])
        except JournalError as error:
            self._failed_at = time.monotonic()
            self._on_trouble(error, len(rows))
            return judged.ids
        self._expire_if_due()
        if not (origins := judged.verdicts.origins):
            return ids
        given = iter(ids)
        return [None if origin is UNRECORDED else next(given) for origin in origins]

    def unwritten(self) -> list[Judged]:
        return []

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

    def _expire_if_due(self) -> None:
        period = min(
            EXPIRE_EVERY_SECONDS, math.inf if self._keep is None else self._keep / times.SECOND
        )
        if time.monotonic() - self._expired_at < period:
            return
        with contextlib.suppress(JournalError):  # the next write will tell of it
            with self._journal.writing(is_durable=False, patience=0.1) as db:
                ages = self._keep, fact(db, "keep"), self._last_resort_keep
                keep = next((age for age in ages if age is not None), None)
                count = 0 if keep is None else erasure.expire(db, times.now() - keep)
                if count:
                    trainings.prune(db)
            if count < erasure.AT_A_TIME:
                self._expired_at = time.monotonic()
            if count or self._has_traces:
                self._has_traces = not self._journal.wipe(rewrites=False, patience=0.1)


class BackgroundRecorder(Recorder):
    """Writes on a thread of its own, and keeps trying. Its ids are reserved in advance."""

    def __init__(
        self, journal: Journal, replayer: Replayer, wiring: Wiring, *, keep: int | None
    ) -> None:
        super().__init__(journal, replayer, wiring, keep=keep)
        self._waiting: list[Judged] = []
        self._waiting_bytes = 0
        self._ids: deque[int] = deque()
        self._reserved_until = 0
        self._adding, self._writing = threading.Lock(), threading.Lock()
        self._is_closing = threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)
        self._writer.start()

    def record(self, judged: Judged) -> Sequence[int | None]:
        count, size = len(judged.ids), judged.size
        with self._adding:
            if self._waiting_bytes + size > MOST_WAITING_BYTES:
                cause = f"{self._journal.path}: too many verdicts wait for the journal"
                self._on_trouble(JournalError(cause), count)
                return judged.ids
            if len(self._ids) < count and not self.is_failing:
                self._reserve_now(count + IDS_IN_STOCK)
            if len(self._ids) >= count:
                judged = judged._replace(ids=[self._ids.popleft() for _ in range(count)])
            self._waiting.append(judged)
            self._waiting_bytes += size
        return judged.ids

    def unwritten(self) -> list[Judged]:
        return self._waiting.copy()

    def flush(self) -> None:
        """Writes the verdicts that wait, as far as the journal allows."""
        with self._writing:
            if not (batches := self.unwritten()) and self._ids:
                return
            rows = [row for judged in batches for row in judged.rows()]
            models = {judged.in_use.model.training_id: judged.in_use.model for judged in batches}
            wanted = max(IDS_IN_STOCK, 5 * len(rows))
            try:
                with self._journal.writing(is_durable=False, patience=PATIENCE_SECONDS) as db:
                    for model in models.values():
                        note_use(db, model, self._replayer)
                    verdicts.add(db, rows)
                    ids = self._reserve(db, wanted) if len(self._ids) < wanted / 2 else ()
            except JournalError as error:
                self.is_failing = True
                self._on_trouble(error, 0)
                return
            self.is_failing = False
            with self._adding:
                self._ids += ids
                del self._waiting[: len(batches)]
                self._waiting_bytes -= sum(judged.size for judged in batches)

    def close(self) -> None:
        self._is_closing.set()
        self._writer.join()
        self.flush()

    def _reserve(self, db: Database, count: int) -> range:
        """No id comes twice, even if the journal has gone back to a backup."""
        set_fact(db, "next_id", max(fact(db, "next_id"), self._reserved_until))
        ids = take_numbers(db, "next_id", count)
        self._reserved_until = ids.stop
        return ids

    def _reserve_now(self, count: int) -> None:
        """A burst has used up the stock. It may be the event loop that waits here."""
        try:
            with self._journal.writing(is_durable=False, patience=0.25) as db:
                ids = self._reserve(db, count)
            self._ids += ids
        except JournalError:
            self.is_failing = True

    def _keep_writing(self) -> None:
        while not self._is_closing.is_set():
            try:
                self.flush()
                self._expire_if_due()
            except Exception as error:  # a batch that can never be written must not stop the rest
                with self._adding:
                    lost, self._waiting, self._waiting_bytes = self._waiting, [], 0
                self._on_trouble(
                    SpamlogitError(cause_without_text(error)), sum(len(j.ids) for j in lost)
                )
            self._is_closing.wait(1 if self.is_failing else WRITE_EVERY_SECONDS)
