"""SpamAssassin's protocol: one request a connection."""

import asyncio
import contextlib
import time
from functools import partial

from spamlogit.base.labels import CLASS_NAMES
from spamlogit.serve import limits, spamd_replies
from spamlogit.serve.connections import Connection
from spamlogit.serve.errors import BadRequest, NotAllowed, Refusal, TooLarge, TooSlow, Unavailable
from spamlogit.serve.service import Service
from spamlogit.serve.spamd_requests import BadCompression, Request, read_request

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
    def __init__(self, service: Service) -> None:
        self._service = service

    def new_protocol(self) -> asyncio.Protocol:
        return asyncio.StreamReaderProtocol(
            asyncio.StreamReader(limit=limits.HEADER_LINE_BYTES), self._answer
        )

    def refusal(self, refusal: Refusal) -> bytes:
        self._service.metrics.count_request(NAME, CODES[type(refusal)])
        return spamd_replies.error(CODES[type(refusal)], str(refusal))

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        started, metrics = time.perf_counter(), self._service.metrics
        if (connection := Connection.of(writer.transport)) is None:
            return
        try:
            request = await read_request(reader)
            connection.begin_work()
            reply = await self._reply_to(request)
            metrics.count_request(NAME, OK, time.perf_counter() - started)
        except ConnectionError:
            return
        except Refusal as refusal:
            reply = self.refusal(refusal)
        except Exception as error:
            metrics.count_request(NAME, SOFTWARE)
            cause = self._service.log.failure(error, "a request failed")
            reply = spamd_replies.error(SOFTWARE, cause)
        connection.finish(reply)
        with contextlib.suppress(OSError):
            await writer.wait_closed()  # a writer that is dropped closes its socket at once

    async def _reply_to(self, request: Request) -> bytes:
        match request.verb:
            case "PING":
                return spamd_replies.PONG
            case "SKIP":
                return b""
            case "TELL":
                return await self._tell(request)
        judged = await self._service.judge([request.mail], explain="REPORT" in request.verb)
        reply = partial(spamd_replies.scored, request, judged)
        if request.verb in ("PROCESS", "HEADERS"):
            return await self._service.run(reply, size=len(request.mail))
        return reply()

    async def _tell(self, request: Request) -> bytes:
        """Only `local` is acknowledged: there is no remote service to report to."""
        self._service.check_may_learn()
        sets, removes = (
            set(request.headers.get(name, "").replace(",", " ").split())
            for name in ("set", "remove")
        )
        if sets & removes or not sets | removes:
            raise BadRequest("TELL takes either Set or Remove")
        acknowledged = []
        if "local" in sets:
            if (label := request.headers.get("message-class", "")) not in CLASS_NAMES:
                raise BadRequest("Message-class must be spam or ham")
            if not (await self._service.learn([request.mail], label))["known"]:
                acknowledged.append("DidSet: local")
        elif "local" in removes and (await self._service.forget([request.mail]))["forgotten"]:
            acknowledged.append("DidRemove: local")
        return spamd_replies.success(*acknowledged)
