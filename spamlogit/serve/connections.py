"""Holds every client to the limits on who, how many and how slow, whatever the protocol."""

import asyncio
import math
import socket
import time
from collections.abc import Sequence
from typing import Protocol, cast

from spamlogit.serve import limits
from spamlogit.serve.addresses import BACKLOG, Network, is_among
from spamlogit.serve.errors import NotAllowed, Refusal, TooSlow, Unavailable

PATROL_SECONDS = 0.2
# Closing on unread input would reset the connection, and the client could miss its answer.
LINGER_SECONDS = 1.0


class Transport(Protocol):
    def new_protocol(self) -> asyncio.Protocol: ...

    def refusal(self, refusal: Refusal) -> bytes:
        """The whole reply, after which the connection is closed."""


class Listener:
    def __init__(self, transport: Transport, *, allowed: Sequence[Network] | None) -> None:
        """With `allowed` None, anyone may connect."""
        self.transport, self._allowed = transport, allowed
        self.admitted: set[Connection] = set()
        self.turned_away: set[Connection] = set()
        self.is_stopping = False

    async def serve(self, listener: socket.socket, stop: asyncio.Event) -> None:
        """Until it is stopped, and the requests in flight have their answers."""
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: Connection(self), sock=listener, backlog=BACKLOG)
        while not stop.is_set():
            await self._patrol()
        server.close()
        self.is_stopping = True
        await self._patrol()  # those accepted a moment ago are not counted yet
        for connection in self.admitted:
            connection.hurry_if_idle()
        while self.admitted:
            await self._patrol()

    def reason_to_refuse(self, peer: tuple[str, int] | str | None) -> Refusal | None:
        is_screened = isinstance(peer, tuple) and self._allowed is not None
        if peer and is_screened and not is_among(peer[0], self._allowed or ()):
            return NotAllowed("this address may not connect; see --allow")
        if len(self.admitted) >= limits.CONNECTIONS:
            return Unavailable(f"too many connections; the limit is {limits.CONNECTIONS}")
        return None

    async def _patrol(self) -> None:
        await asyncio.sleep(PATROL_SECONDS)
        now = time.monotonic()
        for connection in self.admitted | self.turned_away:
            if now > connection.deadline:
                connection.expire()


class Connection(asyncio.Protocol):
    """Stands between a socket and the protocol that speaks on it."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._protocol = asyncio.Protocol()
        self._is_idle, self._is_finished, self._has_all_input = True, False, False
        self.deadline = time.monotonic() + limits.REQUEST_SECONDS

    @staticmethod
    def of(transport: asyncio.BaseTransport | None) -> "Connection | None":
        """None once the client has gone."""
        return cast(Connection | None, transport and transport.get_protocol())

    def begin_work(self) -> None:
        """The request is whole, so the time from here on is not the client's."""
        self.deadline = math.inf

    def await_next_request(self) -> None:
        self._is_idle, self.deadline = True, time.monotonic() + limits.REQUEST_SECONDS

    @property
    def is_last_request(self) -> bool:
        return self._listener.is_stopping

    def finish(self, reply: bytes) -> None:
        if self._is_finished or self._socket.is_closing():
            return
        self._is_finished, self._is_idle = True, False
        self._socket.write(reply)
        is_sent = not self._socket.get_write_buffer_size()
        self.deadline = time.monotonic() + (LINGER_SECONDS if is_sent else limits.REQUEST_SECONDS)
        if self._has_all_input:
            self._socket.close()
            return
        try:
            self._socket.write_eof()
            self._socket.resume_reading()
        except OSError:
            self._socket.abort()

    def hurry_if_idle(self) -> None:
        if self._is_idle and not self._socket.get_write_buffer_size():
            self.deadline = min(self.deadline, time.monotonic() + LINGER_SECONDS)

    def expire(self) -> None:
        if self._is_idle or self._is_finished or self._socket.is_closing():
            self._socket.abort()
        else:
            cause = f"the request took longer than {limits.REQUEST_SECONDS:g} s to arrive"
            self.finish(self._listener.transport.refusal(TooSlow(cause)))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket, listener = cast(asyncio.Transport, transport), self._listener
        if refusal := listener.reason_to_refuse(transport.get_extra_info("peername")):
            # In a flood, even lingering would use up the open files.
            self._has_all_input = len(listener.turned_away) > limits.CONNECTIONS / 8
            listener.turned_away.add(self)
            self.finish(listener.transport.refusal(refusal))
            return
        listener.admitted.add(self)
        self._protocol = listener.transport.new_protocol()
        self._protocol.connection_made(transport)

    def data_received(self, data: bytes) -> None:
        if self._is_finished:
            return
        if self._is_idle:
            self._is_idle, self.deadline = False, time.monotonic() + limits.REQUEST_SECONDS
        self._protocol.data_received(data)

    def eof_received(self) -> bool:
        """Whether to keep the connection open for the answer."""
        self._has_all_input = True
        return not self._is_finished and bool(self._protocol.eof_received())

    def connection_lost(self, error: Exception | None) -> None:
        self._listener.admitted.discard(self)
        self._listener.turned_away.discard(self)
        self._protocol.connection_lost(error)

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()
