"""Scores, learns and forgets. It knows no transport."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar, cast

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.messages import Message
from spamlogit.model.model import Explanation, Model
from spamlogit.model.outcomes import Forgotten, Learned
from spamlogit.model.points import Verdict
from spamlogit.report.output import Json
from spamlogit.serve.batcher import Batcher
from spamlogit.serve.errors import NotAllowed, Unavailable
from spamlogit.serve.live_model import InUse, LiveModel
from spamlogit.serve.log import Log
from spamlogit.serve.metrics import Metrics

Result = TypeVar("Result")

# A request's size, in characters or bytes. Short texts are scored together. Up to USUAL, handing
# the work to a thread would take longer than doing it. A large one holds up only its like.
SHORT, USUAL, LARGE = 5_000, 15_000, 100_000
SIZE_OF_A_TEXT, SIZE_OF_AN_EXPLANATION = 20, 2_000  # the work that even an empty one makes


class Judged(NamedTuple):
    model: Model
    verdicts: list[Verdict]
    explanations: Sequence[Explanation] = ()


class Service:
    def __init__(self, live: LiveModel, *, may_learn: bool, log: Log, metrics: Metrics) -> None:
        self.live, self.log, self.metrics, self._may_learn = live, log, metrics, may_learn
        self._batcher = Batcher(self._judge_short)
        self._middle_lane, self._large_lane = ThreadPoolExecutor(2), ThreadPoolExecutor(1)

    async def judge(self, messages: Sequence[Message], *, explain: bool = False) -> Judged:
        size_of_each = SIZE_OF_AN_EXPLANATION if explain else SIZE_OF_A_TEXT
        size = sum(map(len, messages)) + size_of_each * len(messages)
        if size > SHORT or explain or bytes in map(type, messages):
            judged = await self.run(partial(_judge, self.live.in_use, messages, explain), size=size)
        else:
            judged = Judged(*await self._batcher.submit(cast(Sequence[str], messages)))
        for verdict in judged.verdicts:
            self.metrics.verdicts[verdict.label].inc()
        return judged

    async def run(self, work: Callable[[], Result], *, size: int) -> Result:
        if size <= USUAL:
            return work()
        lane = self._large_lane if size > LARGE else self._middle_lane
        return await asyncio.get_running_loop().run_in_executor(lane, work)

    def check_may_learn(self) -> None:
        if not self._may_learn:
            raise NotAllowed("learning is off; start the server with --allow-learn")

    async def learn(self, messages: Sequence[Message], label: str) -> Json:
        return await self._teach(lambda model: model.learn(messages, [label] * len(messages)))

    async def forget(self, messages: Sequence[Message]) -> Json:
        return await self._teach(lambda model: model.forget(messages))

    async def _teach(self, teach: Callable[[Model], Learned | Forgotten]) -> Json:
        self.check_may_learn()
        try:
            model, outcome = await self.live.change(teach)
        except SpamlogitError as error:
            raise Unavailable(self.log.failure(error, "a lesson was refused")) from error
        for name, count in outcome._asdict().items():
            self.metrics.lessons.labels(name).inc(count)
        return {"model": self.live.path, "id": model.id} | outcome._asdict()

    def _judge_short(self, texts: list[str]) -> tuple[Model, list[Verdict]]:
        model, judge = self.live.in_use
        return model, judge.verdicts(model.scorer.score(texts))


def _judge(in_use: InUse, messages: Sequence[Message], explain: bool) -> Judged:
    model, judge = in_use
    texts = model.format.texts(messages)
    verdicts = [
        verdict.unless_gtube(message, text) if isinstance(message, bytes) else verdict
        for verdict, message, text in zip(
            judge.verdicts(model.scorer.score(texts)), messages, texts, strict=True
        )
    ]
    return Judged(model, verdicts, list(map(model.explain, texts)) if explain else ())
