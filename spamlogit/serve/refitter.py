"""Has models trained and fitted in the background, so that no request waits for that."""

import asyncio
import contextlib
import math
import time
from concurrent.futures import ThreadPoolExecutor

from spamlogit.base.child_process import Children
from spamlogit.base.errors import SpamlogitError, warn
from spamlogit.refit.schedule import RefitSchedule
from spamlogit.serve.follower import Follower
from spamlogit.serve.log import Log
from spamlogit.serve.refit_worker import Done, Job, Order, carry_out
from spamlogit.service.journal_store import JournalStore

POLL_SECONDS = 0.25
RETRY_SECONDS = 60.0  # after a retraining has failed


class Refitter:
    def __init__(self, model_path: str, store: JournalStore, follower: Follower, log: Log) -> None:
        self._model_path, self._store = model_path, store
        self._follower, self._log = follower, log
        self._one_at_a_time = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1)
        self._failed_at = -math.inf

    async def keep_up(self, *, period: int | None) -> None:
        """Retrains whenever that is needed, and refits whenever the schedule says so."""
        schedule = None if period is None else RefitSchedule(self._store.journal, period=period)
        while True:
            if time.monotonic() - self._failed_at > RETRY_SECONDS:
                await self.retrain_if_needed()
            model = self._store.in_use.model
            is_due = schedule is not None and await asyncio.to_thread(schedule.take_turn, model)
            if is_due:
                with contextlib.suppress(SpamlogitError):  # it is in the log
                    await self.run("refit")
            await asyncio.sleep(POLL_SECONDS)

    async def follow_traffic(self) -> None:
        """Lessons that come together share one fit, and none of them waits for it."""
        while True:
            if self._store.fitter.is_due:
                try:
                    await asyncio.to_thread(self._store.fitter.keep_up)
                except Exception as error:
                    self._log.failure(error, "the model was not fitted to the traffic")
                self._follower.announce_change()
            await asyncio.sleep(POLL_SECONDS)

    async def retrain_if_needed(self) -> None:
        """A failure goes to the log and to `/health`: what was taken back stays taken back."""
        if not self._store.reconciler.needs_retraining:
            return
        async with self._one_at_a_time:
            try:
                if self._store.reconciler.needs_retraining:  # it may have been done meanwhile
                    await self._run("retrain")
            except SpamlogitError:
                self._failed_at = time.monotonic()

    async def run(self, job: Job) -> Done:
        """Returns once any new model is in use."""
        async with self._one_at_a_time:
            return await self._run(job)

    async def _run(self, job: Job) -> Done:
        order = Order(job, self._model_path, self._store.journal.path)
        try:
            with Children(carry_out, most=1, are_fresh=True) as worker:  # so its memory goes too
                worker.start(1)
                done = await asyncio.get_running_loop().run_in_executor(self._thread, worker, order)
        except SpamlogitError as error:
            self._log.metrics.refits.labels("failed").inc()
            self._log.failure(error, "there was no refit")
            raise
        for warning in done.warnings:
            warn(warning)
        await self._follower.reload()
        verb = "replaced" if done.replaced else "kept"
        self._log.metrics.refits.labels(verb).inc()
        self._log.notice(f"a refit {verb} the model: {done.reason}")
        return done
