"""Keeps the server's filter in step with its files, and knows what is amiss."""

import asyncio
import contextlib
import math
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.safe_write import Version, version_of
from spamlogit.journal.errors import JournalError
from spamlogit.model.enough_mail import Counts
from spamlogit.model.model import Model, keep_for_its_lessons
from spamlogit.refit.warming_up import counts_so_far, notice_of
from spamlogit.report.output import tell
from spamlogit.serve.log import Log
from spamlogit.service.filter import Filter
from spamlogit.service.model_file import ModelFile

POLL_SECONDS = 0.5
RETRY_SECONDS = 2.0  # for a file that could not be read: the cause may pass, and the file stay
STUCK_SECONDS = 1.0
COUNT_EVERY_SECONDS, LOG_EVERY_SECONDS = 2.0, 600.0  # while it is warming up


class Duties(NamedTuple):
    may_learn: bool
    refit_every: int | None
    expects_mail: bool


class Follower:
    def __init__(self, spam_filter: Filter, file: ModelFile, log: Log, duties: Duties) -> None:
        self._filter, self._file, self._duties = spam_filter, file, duties
        self._log, self._metrics = log, log.metrics
        self.warming_up: Counts | None = None
        self._last_notice = ""
        self._counted_at = self._logged_at = -math.inf
        self._rules_are_wrong = False
        self._thread = ThreadPoolExecutor(1)
        self._failed: tuple[Version, float] | None = None  # which file, and when
        self._announced = spam_filter.model.id
        self._metrics.describe(spam_filter.model)

    @property
    def problems(self) -> list[str]:
        """Anyone may ask for these, so they name no path."""
        found = []
        if self._failed:
            found.append("the model's file cannot be read, so an older model is in use")
        if self._file.lock.seconds_stuck >= STUCK_SECONDS:
            found.append("another process holds the model's lock, so lessons wait or are refused")
        if self._log.is_journal_failing:
            found.append("the journal cannot be used, so lessons are refused")
        if (store := self._filter.journal_store) and store.reconciler.needs_retraining:
            found.append("the model still has to be trained again without what was undone")
        if store and store.fitter.has_failed:
            found.append("the model could not be fitted to the traffic")
        if self._rules_are_wrong:
            found.append("the rules file has a mistake, so older rules are in use")
        return found

    async def follow(self) -> None:
        while True:
            try:
                await self.reload()
            except Exception as error:
                self._log.failure(error, "it will be tried again")
            await asyncio.sleep(POLL_SECONDS)

    def reload(self, *, is_asked: bool = False) -> "asyncio.Future[None]":
        return asyncio.get_running_loop().run_in_executor(self._thread, self._reload, is_asked)

    def _reload(self, is_asked: bool) -> None:
        self._reload_rules()
        self._reload_model(is_asked)
        self._count_the_warm_up()

    def _reload_rules(self) -> None:
        try:
            if self._filter.judging.rule_book.refresh():
                self._rules_are_wrong = False
                self._log.notice("the new rules are in use")
        except SpamlogitError as error:
            self._rules_are_wrong = True
            tell(f"{error}; the old rules stay in use", "error")

    def _count_the_warm_up(self) -> None:
        store, now = self._filter.journal_store, time.monotonic()
        model = self._filter.model
        is_for_short_messages = model.lessons.fit and not self._duties.expects_mail
        if not (store and model.is_starter) or is_for_short_messages:
            if self.warming_up and self._duties.expects_mail:
                self._log.notice("the warm-up is over, so spam is blocked from now on")
            self.warming_up = None
        elif now - self._counted_at >= COUNT_EVERY_SECONDS:
            self._counted_at = now
            with contextlib.suppress(JournalError):
                self.warming_up = so_far = counts_so_far(store.journal, self._filter.model)
                is_due = so_far.are_enough or now - self._logged_at >= LOG_EVERY_SECONDS
                is_news = (notice := notice_of(so_far)) != self._last_notice
                if is_due and is_news and self._duties.expects_mail:
                    self._logged_at, self._last_notice = now, notice
                    self._log.notice(notice)

    def _reload_model(self, is_asked: bool) -> None:
        file = self._file
        if self._duties.may_learn:
            file.lock.look()
        version, now = version_of(file.path), time.monotonic()
        has_failed_before = self._failed is not None and self._failed[0] == version and not is_asked
        if self._failed and has_failed_before and now - self._failed[1] < RETRY_SECONDS:
            return
        old = self._filter.model
        try:
            self._filter.refresh_model()
        except (SpamlogitError, MemoryError) as error:
            self._failed = version, now
            if not has_failed_before:
                self._metrics.reloads.labels("failed").inc()
                self._log.failure(error, f"model {self._filter.model.id} stays in use")
            return
        self._failed = None
        self.announce_change(even_if_none=is_asked)
        if old is not self._filter.model:
            self._keep_lost_lessons(old)

    def announce_change(self, *, even_if_none: bool = False) -> None:
        model = self._filter.model
        is_new, self._announced = model.id != self._announced, model.id
        if is_new:
            self._metrics.describe(model)
            self._metrics.reloads.labels("done").inc()
        if is_new or even_if_none:
            self._log.notice(f"{self._file.path}: model {model.id} is in use")

    def _keep_lost_lessons(self, old: Model) -> None:
        """After `mv`, only this process still has them. With the same training, `forget` ran."""
        new = self._filter.model
        if new.info == old.info or (self._filter.journal_store and not old.lessons.own_count):
            return
        try:
            keep_for_its_lessons(old, self._file.path, lost=new.lessons_lacking(old))
        except SpamlogitError as error:
            self._log.failure(error, f"the lessons of model {old.id} could not be kept")
