"""SpamAssassin's protocol: one request a connection."""

import asyncio
import contextlib
import time
from functools import partial

from spamlogit.base.labels import CLASS_NAMES
from spamlogit.model.lesson import Lesson
from spamlogit.serve import limits, spamd_replies
from spamlogit.serve.connections import Connection
from spamlogit.serve.dispatcher import Dispatcher
from spamlogit.serve.intake import Intake
from spamlogit.serve.limits import (
    BadRequest,
    NotAllowed,
    Refusal,
    TooLarge,
    TooSlow,
    Unavailable,
)
from spamlogit.serve.spamd_requests import BadCompression, Request, read_request
from spamlogit.service.verdicts import Origin

NAME = "spamd"
# From sysexits.h, as spamd uses them.
OK, SOFTWARE = 0, 70
CODES: dict[type[Refusal], int] = {
    NotAllowed: 69,
    BadCompression: 69,
    Unavailable: 75,
    BadRequest: 76,
    TooLarge: 76,
    TooSlow: 79,
}


class Spamd:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def new_protocol(self) -> asyncio.Protocol:
        return asyncio.StreamReaderProtocol(
            asyncio.StreamReader(limit=limits.HEADER_LINE_BYTES), self._answer
        )

    def refusal(self, refusal: Refusal, request: bytes = b"") -> bytes:
        if isinstance(refusal, Unavailable) and request.startswith(b"PING SPAMC/"):
            return spamd_replies.PONG  # a server that is full is still alive
        self._dispatcher.metrics.count_request(NAME, CODES[type(refusal)])
        return spamd_replies.error(CODES[type(refusal)], str(refusal))

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if (connection := Connection.of(writer.transport)) is None:
            return
        intake = Intake(self._dispatcher.room, connection)
        try:
            with contextlib.suppress(OSError):
                connection.finish(await self._reply(reader, intake))
                await writer.wait_closed()  # a writer that is dropped closes its socket at once
        finally:
            intake.release()

    async def _reply(self, reader: asyncio.StreamReader, intake: Intake) -> bytes:
        started, metrics = time.perf_counter(), self._dispatcher.metrics
        try:
            reply = await self._reply_to(await read_request(reader, intake))
        except ConnectionError:
            return b""
        except Refusal as refusal:
            return self.refusal(refusal)
        except Exception as error:
            metrics.count_request(NAME, SOFTWARE)
            cause = self._dispatcher.log.failure(error, "a request failed")
            return spamd_replies.error(SOFTWARE, cause)
        metrics.count_request(NAME, OK, time.perf_counter() - started)
        return reply

    async def _reply_to(self, request: Request) -> bytes:
        match request.verb:
            case "PING":
                return spamd_replies.PONG
            case "SKIP":
                return b""
            case "TELL":
                return await self._tell(request)
        reply = partial(spamd_replies.scored, request)
        return await self._dispatcher.judge(
            [request.mail],
            reply,
            origins=[Origin(request.user or None)],
            explain="REPORT" in request.verb,
        )

    async def _tell(self, request: Request) -> bytes:
        """Only `local` is acknowledged: there is no remote service to report to."""
        self._dispatcher.check_may_learn()
        sets, removes = (
            set(request.headers.get(name, "").replace(",", " ").split())
            for name in ("set", "remove")
        )
        if sets & removes or not sets | removes:
            raise BadRequest("TELL takes either Set or Remove")
        acknowledged, user = [], request.user
        if "local" in sets:
            if (label := request.headers.get("message-class", "")) not in CLASS_NAMES:
                raise BadRequest("Message-class must be spam or ham")
            lesson = Lesson(request.mail, label == "spam")
            if not (await self._dispatcher.learn([lesson], by=user, user=user))["known"]:
                acknowledged.append("DidSet: local")
        elif (
            "local" in removes
            and (await self._dispatcher.forget([request.mail], by=user, user=user))["forgotten"]
        ):
            acknowledged.append("DidRemove: local")
        return spamd_replies.success(*acknowledged)
