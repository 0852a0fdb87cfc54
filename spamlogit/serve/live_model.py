"""The model that is in use, which follows its file."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from spamlogit.base.errors import SpamlogitError
from spamlogit.model.model import STARTER, Model, load
from spamlogit.model.shared_file import SharedFile, Version, version_of
from spamlogit.model.verdicts import Judge
from spamlogit.serve.log import Log
from spamlogit.serve.metrics import Metrics

Outcome = TypeVar("Outcome")

POLL_SECONDS = 0.5


class InUse(NamedTuple):
    model: Model
    judge: Judge


class LiveModel:
    """`in_use` is replaced whole, so a request that has taken it never meets two models."""

    def __init__(
        self,
        path: str,
        model: Model,
        *,
        threshold: float | None,
        review: float | None,
        log: Log,
        metrics: Metrics,
    ) -> None:
        """`model` is the one at `path`, or the starter if there is no such file yet."""
        self.path, self._log, self._metrics = path, log, metrics
        self._threshold, self._review = threshold, review
        self._is_stand_in = version_of(path) is None
        self._version: Version = None  # of the file last tried
        # A thread each: a wait for another process's lock must not hold up a reload.
        self._reader, self._writer = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._adopt(model)

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.reload()

    def reload(self, *, force: bool = False) -> "asyncio.Future[None]":
        return asyncio.get_running_loop().run_in_executor(self._reader, self._reload, force)

    async def change(self, teach: Callable[[Model], Outcome]) -> tuple[Model, Outcome]:
        """When it returns, the lesson is on disk and in use."""
        file = SharedFile(self.path, if_missing=STARTER if self._is_stand_in else None)
        changed = await asyncio.get_running_loop().run_in_executor(self._writer, file.change, teach)
        await self.reload()
        return changed

    def _reload(self, force: bool) -> None:
        version = version_of(self.path)
        if self.path == STARTER or (version == self._version and not (force and version)):
            return
        self._version, old = version, self.in_use.model
        try:
            if (model := load(self.path)).id != old.id:
                self._adopt(model)
                self._metrics.reloads.labels("done").inc()
            if model.id != old.id or force:
                self._log.notice(f"{self.path}: model {model.id} is in use")
            self._is_stand_in = False
        except (SpamlogitError, MemoryError) as error:
            self._metrics.reloads.labels("failed").inc()
            self._log.failure(error, f"model {old.id} stays in use")

    def _adopt(self, model: Model) -> None:
        threshold = model.threshold if self._threshold is None else self._threshold
        self.in_use = InUse(model, Judge(threshold, self._review))
        self._metrics.describe(model)
