"""Holds every client to the limits on who, how many and how slow, whatever the protocol."""

import asyncio
import contextlib
import math
import resource
import socket
import time
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Protocol, cast

from spamlogit.base.errors import warn
from spamlogit.serve import limits
from spamlogit.serve.addresses import BACKLOG, Network, is_among
from spamlogit.serve.limits import NotAllowed, Refusal, TooSlow, Unavailable

PATROL_SECONDS = 0.2
# Closing on unread input would reset the connection, and the client could miss its answer.
LINGER_SECONDS = 1.0
# Open files: asyncio takes this many connections at a time, for a few turns before we see them.
ACCEPTED_AT_ONCE, MOST_TURNED_AWAY, OWN_FILES = 4, 16, 50


def connection_limit(listeners: int) -> int:
    """For each listener. Raises the limit on open files, where it must and may."""
    beside_each = MOST_TURNED_AWAY + 4 * ACCEPTED_AT_ONCE
    wanted = OWN_FILES + listeners * (limits.CONNECTIONS + beside_each)
    files, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= files < wanted:
        files = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, most))
    if not 0 <= files < wanted:
        return limits.CONNECTIONS
    fewer = max((files - OWN_FILES) // listeners - beside_each, 1)
    warn(f"only {files} files may be open, so {fewer} clients for each listener; raise `ulimit -n`")
    return fewer


class Transport(Protocol):
    def new_protocol(self) -> asyncio.Protocol: ...

    def refusal(self, refusal: Refusal, request: bytes = b"") -> bytes:
        """The whole reply, after which the connection is closed. `request` is how that began."""


class Listener:
    def __init__(
        self, transport: Transport, *, allowed: Sequence[Network] | None, most: int
    ) -> None:
        """With `allowed` None, anyone may connect."""
        self.transport, self._allowed, self._most = transport, allowed, most
        self.admitted: set[Connection] = set()
        self.turned_away: dict[Connection, None] = {}  # oldest first
        self.is_stopping = False

    async def serve(self, listener: socket.socket, stop: asyncio.Event) -> None:
        """Until it is stopped, and the requests in flight have their answers."""
        server = await asyncio.get_running_loop().create_server(
            lambda: Connection(self), sock=listener, backlog=ACCEPTED_AT_ONCE
        )
        listener.listen(BACKLOG)  # asyncio has one number for both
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
        if len(self.admitted) >= self._most:
            return Unavailable(f"too many connections; the limit is {self._most}")
        return None

    def turn_away(self, connection: "Connection") -> None:
        """In a flood even lingering would use up the open files, so the oldest makes way."""
        self.turned_away[connection] = None
        if len(self.turned_away) > MOST_TURNED_AWAY:
            del self.turned_away[oldest := next(iter(self.turned_away))]
            oldest.expire()
            oldest.close()

    async def _patrol(self) -> None:
        await asyncio.sleep(PATROL_SECONDS)
        now = time.monotonic()
        for connection in [*self.admitted, *self.turned_away]:
            if now > connection.deadline:
                connection.expire()


class State(Enum):
    TURNED_AWAY = auto()  # its refusal is sent once it speaks
    IDLE = auto()  # between requests
    RECEIVING = auto()
    WORKING = auto()  # the time is ours, and not the client's
    FINISHED = auto()  # its last answer is written


class Connection(asyncio.Protocol):
    """Stands between a socket and the protocol that speaks on it."""

    deadline: float  # for leaving its present state

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._protocol = asyncio.Protocol()
        self._has_all_input = False  # the client has closed its half
        self._enter(State.IDLE, limits.REQUEST_SECONDS)

    @staticmethod
    def of(transport: asyncio.BaseTransport | None) -> "Connection | None":
        """None once the client has gone."""
        return cast(Connection | None, transport and transport.get_protocol())

    @property
    def is_last_request(self) -> bool:
        return self._listener.is_stopping

    def begin_request(self) -> None:
        if self._state is State.IDLE:
            self._enter(State.RECEIVING, limits.REQUEST_SECONDS)

    def begin_work(self) -> None:
        if self._state is State.RECEIVING:
            self._enter(State.WORKING, math.inf)

    @contextlib.contextmanager
    def clock_stopped(self) -> Iterator[None]:
        self.begin_work()
        try:
            yield
        finally:
            if self._state is State.WORKING:
                self._enter(State.RECEIVING, limits.REQUEST_SECONDS)

    def await_next_request(self) -> None:
        if self._state is not State.FINISHED:
            self._enter(State.IDLE, 0 if self._has_all_input else limits.REQUEST_SECONDS)

    def finish(self, reply: bytes) -> None:
        if self._state is State.FINISHED or self._socket.is_closing():
            return
        self._socket.write(reply)
        is_sent = not self._socket.get_write_buffer_size()
        self._enter(State.FINISHED, LINGER_SECONDS if is_sent else limits.REQUEST_SECONDS)
        if self._has_all_input:
            self.close()
            return
        try:
            self._socket.write_eof()
            self._socket.resume_reading()
        except OSError:
            self._socket.abort()

    def close(self) -> None:
        self._socket.close()

    def hurry_if_idle(self) -> None:
        if self._state is State.IDLE and not self._socket.get_write_buffer_size():
            self.deadline = min(self.deadline, time.monotonic() + LINGER_SECONDS)

    def expire(self) -> None:
        if self._state is State.TURNED_AWAY:
            self.data_received(b"")
        elif self._state is State.FINISHED or self._socket.is_closing():
            self._socket.abort()
        elif self._state is State.RECEIVING:
            cause = f"the request took longer than {limits.REQUEST_SECONDS:g} s to arrive"
            if self._has_all_input:
                cause = "the request is incomplete"
            self.finish(self._listener.transport.refusal(TooSlow(cause)))
        elif self._has_all_input:  # it may still be taking its answer
            self.finish(b"")
        else:
            self._socket.abort()

    def _enter(self, state: State, seconds: float) -> None:
        self._state, self.deadline = state, time.monotonic() + seconds

    # The rest is what asyncio calls.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket, listener = cast(asyncio.Transport, transport), self._listener
        if refusal := listener.reason_to_refuse(transport.get_extra_info("peername")):
            self._refusal = refusal
            self._enter(State.TURNED_AWAY, PATROL_SECONDS)
            listener.turn_away(self)
            return
        listener.admitted.add(self)
        self._protocol = listener.transport.new_protocol()
        self._protocol.connection_made(transport)

    def data_received(self, data: bytes) -> None:
        if self._state is State.TURNED_AWAY:
            self.finish(self._listener.transport.refusal(self._refusal, data))
        elif self._state is not State.FINISHED:
            self.begin_request()
            self._protocol.data_received(data)

    def eof_received(self) -> bool:
        """Whether to keep the connection open for an answer."""
        self._has_all_input = True
        if self._state in (State.IDLE, State.FINISHED):
            return False
        self._protocol.eof_received()
        if self._state is not State.WORKING:  # what has come will soon prove whole, or not
            self.deadline = min(self.deadline, time.monotonic() + LINGER_SECONDS)
        return True

    def connection_lost(self, error: Exception | None) -> None:
        self._listener.admitted.discard(self)
        self._listener.turned_away.pop(self, None)
        self._protocol.connection_lost(error)

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()
