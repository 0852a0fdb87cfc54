"""Takes in requests' bodies, and holds the large ones together to a number of bytes."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from spamlogit.serve import limits
from spamlogit.serve.connections import Connection
from spamlogit.serve.limits import TooLarge, Unavailable

RETRY_SECONDS = 0.02


class Room:
    """The bytes that are left, for both listeners. First come, first served."""

    def __init__(self) -> None:
        self.free = limits.BYTES_IN_FLIGHT
        self._queue = asyncio.Lock()

    async def take(self, size: int, connection: Connection) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(limits.TURN_SECONDS), self._queue:
                while self.free < size and not connection.is_last_request:
                    await asyncio.sleep(RETRY_SECONDS)
                if self.free >= size:
                    self.free -= size
                    return
        raise Unavailable("too many large requests are in progress; try again")


class Intake:
    """For one request. Its share of the room is held until `release`."""

    def __init__(self, room: Room, connection: Connection) -> None:
        self._room, self._connection = room, connection
        self.held = 0

    async def body(self, pieces: AsyncIterator[bytes], *, declared: int | None, most: int) -> bytes:
        """Room is taken for all of it at once, or else two halves could wait for each other."""
        check_size(declared or 0, most)
        body = bytearray()
        async for piece in pieces:
            body += piece
            check_size(len(body), most)
            if len(body) > limits.SMALL_BODY_BYTES and not self.held:
                with self._connection.clock_stopped():
                    await self._room.take(declared or most, self._connection)
                self.held = declared or most
        self.release(keep=min(self.held, len(body)))
        self._connection.begin_work()
        return bytes(body)

    def small_body(self, body: bytes, *, most: int) -> bytes:
        """Most bodies arrive whole with their headers. They need no room, and no waiting."""
        check_size(len(body), most)
        self._connection.begin_work()
        return body

    def release(self, *, keep: int = 0) -> None:
        self._room.free += self.held - keep
        self.held = keep


def check_size(size: int, most: int) -> None:
    if size > most:
        raise TooLarge(f"the body is larger than the limit of {most:,} bytes")
