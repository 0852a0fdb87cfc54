"""Hands each request to the filter where it will hold up least: on the spot, or on a thread."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import TypeVar

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.messages import Message
from spamlogit.journal.erasure import Target
from spamlogit.journal.errors import JournalError, NoSuchEntry
from spamlogit.journal.journal import Journal
from spamlogit.journal.lessons import Choice
from spamlogit.mail.sections import Readable
from spamlogit.model.lesson import Lesson
from spamlogit.model.lessons import Forgotten, Learned
from spamlogit.report.output import Json
from spamlogit.serve import limits
from spamlogit.serve.batcher import Batcher
from spamlogit.serve.follower import Duties, Follower
from spamlogit.serve.intake import Room
from spamlogit.serve.limits import BadRequest, NotAllowed, NotFound, Unavailable
from spamlogit.serve.log import Log
from spamlogit.serve.refitter import Refitter
from spamlogit.service.filter import Filter
from spamlogit.service.journal_store import JournalStore
from spamlogit.service.model_file import ModelFile
from spamlogit.service.purge import Erased, Purged, erase, tidied_up
from spamlogit.service.readers import MOST_READERS
from spamlogit.service.verdicts import NO_ORIGIN, EmptyUser, Origin, Verdict

Reply = TypeVar("Reply")

# A request's size, in characters or bytes. Short texts are scored together. Up to USUAL, handing
# texts to a thread would take longer than scoring them. A large request holds up only its like.
SHORT, USUAL, LARGE = 5_000, 15_000, 100_000
SIZE_OF_A_TEXT, SIZE_OF_AN_EXPLANATION = 20, 2_000  # the work that even an empty one makes


class Dispatcher:
    def __init__(
        self, spam_filter: Filter, file: ModelFile, duties: Duties, log: Log, *, connections: int
    ) -> None:
        self.filter, self.duties, self._file = spam_filter, duties, file
        self.log, self.metrics, self.room = log, log.metrics, Room()
        self.follower = Follower(spam_filter, file, log, duties)
        self.refitter: Refitter | None = None
        if store := spam_filter.journal_store:
            store.journal.patience = limits.LOCK_SECONDS
            self.refitter = Refitter(file.path, store, self.follower, log)
        self._batcher = Batcher(self._judge_together)
        self._journal_lane = ThreadPoolExecutor(2)
        # A mail waits for its reader on a thread. Two readers are left for the other lanes.
        self._mail_lane = ThreadPoolExecutor(MOST_READERS - 2)
        self._middle_lane, self._large_lane = ThreadPoolExecutor(2), ThreadPoolExecutor(2)
        self._lesson_lane = ThreadPoolExecutor(2)
        self._lesson_places = asyncio.Semaphore(max(int(limits.LESSONS_SHARE * connections), 1))
        file.lock.patience = limits.LOCK_SECONDS

    async def judge(
        self,
        messages: Sequence[Message],
        reply: Callable[[list[Verdict]], Reply],
        *,
        origins: Sequence[Origin] = (),
        explain: bool = False,
        is_trial: bool = False,
    ) -> Reply:
        """`reply` runs where the scoring did, since a large answer takes long to write too."""

        def counted_reply(verdicts: list[Verdict]) -> Reply:
            for verdict in verdicts:
                self.metrics.verdicts[verdict.label].inc()
            return reply(verdicts)

        def work() -> Reply:
            verdicts = self.filter.judge_all(messages, origins, explain=explain, is_trial=is_trial)
            return counted_reply(list(verdicts))

        size_of_each = SIZE_OF_AN_EXPLANATION if explain else SIZE_OF_A_TEXT
        size = sum(map(len, messages)) + size_of_each * len(messages)
        if size > LARGE:
            return await self._on(self._large_lane, work)
        if bytes in map(type, messages):
            return await self._on(self._mail_lane, work)
        if size > USUAL or not self.filter.judging.is_quick_for(
            messages, origins, self.filter.model
        ):
            return await self._on(self._middle_lane, work)
        if size > SHORT or explain or is_trial:
            return work()
        return counted_reply(
            await self._batcher.submit(
                list(zip(messages, origins or repeat(NO_ORIGIN), strict=False))
            )
        )

    def _judge_together(self, pairs: list[tuple[Message, Origin]]) -> list[Verdict]:
        return list(
            self.filter.judge_all(
                [message for message, _ in pairs], [origin for _, origin in pairs]
            )
        )

    async def read_journal(self, work: Callable[[Journal], Reply]) -> Reply:
        """The journal has every verdict so far."""
        journal = self._store.journal

        def after_flush() -> Reply:
            self.filter.judging.flush()
            return work(journal)

        with self._refusing("a question about the journal was refused"):
            return await self._on(self._journal_lane, after_flush)

    def check_may_learn(self) -> None:
        if not self.duties.may_learn:
            raise NotAllowed("learning is off; start the server with --allow-learn")

    async def learn(self, given: Sequence[Lesson], *, by: str | None, user: str | None) -> Json:
        return await self._counted(lambda: self.filter.teach_all(given, by=by, user=user))

    async def correct(
        self, ids: Sequence[int], *, is_spam: bool, by: str | None, user: str | None
    ) -> Json:
        """Teaches the messages of those verdicts."""

        def teach() -> Learned:
            given = self._with_ids.lessons_on(ids, is_spam=is_spam)
            return self.filter.teach_all(given, by=by, user=user)

        return await self._counted(teach)

    async def forget(
        self,
        messages: Sequence[Readable],
        *,
        ids: Sequence[int] = (),
        by: str | None,
        user: str | None,
    ) -> Json:
        """It does not wait for any retraining, since a mail program may be waiting."""

        def forget() -> Forgotten:
            given = self._with_ids.messages_of(ids) if ids else messages
            return self.filter.forget_all(given, by=by, user=user)

        return await self._counted(forget)

    async def undo(self, choice: Choice) -> int:
        store = self._store
        return await self._take_back(lambda: store.undo(choice))

    async def redo(self, ids: Sequence[int]) -> None:
        store = self._store
        await self._take_back(lambda: store.redo(ids))

    async def purge(self, target: Target) -> Purged:
        store = self._store

        def after_flush() -> Erased:
            self.filter.judging.flush()
            erased = erase(store.journal, target, store)
            with contextlib.suppress(SpamlogitError):  # it is then named as left
                store.finish_change()
            return erased

        erased = await self._take_back(after_flush, is_a_lesson=False)
        return await self._on(self._lesson_lane, lambda: tidied_up(store.journal, erased, store))

    @property
    def _store(self) -> JournalStore:
        if self.filter.journal_store is None:
            raise NotFound("there is no journal; start the server with --journal")
        return self.filter.journal_store

    @property
    def _with_ids(self) -> Filter:
        if self.filter.journal_store is None:
            raise BadRequest("there are no ids without a journal; start the server with --journal")
        return self.filter

    async def _take_back(self, change: Callable[[], Reply], *, is_a_lesson: bool = True) -> Reply:
        """Returns once the model is without it, even if a refit had trained on it."""
        outcome = await self._change(change, is_a_lesson=is_a_lesson)
        if self.refitter:
            await self.refitter.retrain_if_needed()
        return outcome

    def stop_waiting(self) -> None:
        """The server is stopping, so a lesson gives up soon on a lock that is held."""
        self._file.lock.patience = 1

    async def _change(self, change: Callable[[], Reply], *, is_a_lesson: bool = True) -> Reply:
        if is_a_lesson:
            self.check_may_learn()
        if self._lesson_places.locked():  # or they could take every connection
            raise Unavailable("too many lessons are waiting; try again")
        with self._refusing(f"a {'lesson' if is_a_lesson else 'purge'} was refused"):
            async with self._lesson_places:
                outcome = await self._on(self._lesson_lane, change)
        self.follower.announce_change()
        return outcome

    async def _counted(self, change: Callable[[], Learned | Forgotten]) -> Json:
        outcome = await self._change(change)
        for name, count in outcome._asdict().items():
            self.metrics.lessons.labels(name).inc(count)
        return {"model": self._file.path, "id": self.filter.model.id} | outcome._asdict()

    @contextlib.contextmanager
    def _refusing(self, outcome: str) -> Iterator[None]:
        try:
            yield
        except NoSuchEntry as error:
            raise NotFound(str(error)) from error
        except EmptyUser as error:
            raise BadRequest(str(error)) from error
        except SpamlogitError as error:
            if isinstance(error, JournalError):
                self.log.journal_trouble(error, 0)
            raise Unavailable(self.log.failure(error, outcome)) from error

    async def _on(self, lane: ThreadPoolExecutor, work: Callable[[], Reply]) -> Reply:
        return await asyncio.get_running_loop().run_in_executor(lane, work)
