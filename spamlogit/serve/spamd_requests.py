"""Reads one request of SpamAssassin's protocol."""

import asyncio
import re
import zlib
from collections.abc import AsyncIterator
from typing import NamedTuple

from spamlogit.serve import limits
from spamlogit.serve.intake import Intake, check_size
from spamlogit.serve.limits import BadRequest, Refusal, TooLarge
from spamlogit.service.verdicts import NAME_CHARS

WITHOUT_MAIL = ("PING", "SKIP")
WITH_MAIL = ("CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS", "TELL")
PIECE_BYTES = 1 << 16

_FIRST_LINE = re.compile(r"([A-Z_]+) SPAMC/([0-9]{1,3})\.([0-9]{1,3})")


class BadCompression(Refusal):
    pass


class Request(NamedTuple):
    verb: str
    version: tuple[int, int]
    headers: dict[str, str]  # names and values in lower case, but for the user's name
    mail: bytes

    @property
    def user(self) -> str | None:
        return self.headers["user"][:NAME_CHARS] if "user" in self.headers else None


async def read_request(reader: asyncio.StreamReader, intake: Intake) -> Request:
    first = _FIRST_LINE.fullmatch(await _read_line(reader))
    if not first or first[1] not in WITHOUT_MAIL + WITH_MAIL:
        raise BadRequest("the first line is not a known verb and SPAMC/VERSION")
    verb, version = first[1], (int(first[2]), int(first[3]))
    if verb in WITHOUT_MAIL:
        return Request(verb, version, {}, b"")
    headers = await _read_headers(reader)
    if headers.get("compress", "zlib") != "zlib":
        raise BadRequest("the only compression is zlib")
    declared = _declared_length(headers)
    pieces = _pieces(reader, declared)
    if "compress" in headers:
        pieces, declared = _inflated(pieces), None
    mail = await intake.body(pieces, declared=declared, most=limits.REQUEST_BYTES)
    return Request(verb, version, headers, mail)


async def _read_line(reader: asyncio.StreamReader) -> str:
    try:
        return (await reader.readuntil(b"\n")).decode("latin-1").strip()
    except asyncio.IncompleteReadError as error:
        raise BadRequest("the request is incomplete") from error
    except asyncio.LimitOverrunError as error:
        raise TooLarge(f"a line is longer than {limits.HEADER_LINE_BYTES:,} bytes") from error


async def _read_headers(reader: asyncio.StreamReader) -> dict[str, str]:
    headers: dict[str, str] = {}
    for _ in range(limits.HEADER_LINES + 1):
        if not (line := await _read_line(reader)):
            return headers
        name, colon, value = (piece.strip() for piece in line.partition(":"))
        name = name.lower()
        value = (
            value.encode("latin-1").decode(errors="replace") if name == "user" else value.lower()
        )
        if not colon:
            raise BadRequest("a header has no colon")
        if headers.setdefault(name, value) != value and name == "content-length":
            raise BadRequest("there are two lengths")
    raise TooLarge(f"there are more than {limits.HEADER_LINES} headers")


def _declared_length(headers: dict[str, str]) -> int | None:
    if (declared := headers.get("content-length")) is None:
        return None
    if not re.fullmatch(r"[0-9]{1,30}", declared):
        raise BadRequest("Content-length is not a number")
    check_size(int(declared), limits.REQUEST_BYTES)
    return int(declared)


async def _pieces(reader: asyncio.StreamReader, declared: int | None) -> AsyncIterator[bytes]:
    """With no length declared, up to the end of the input."""
    wanted, taken = limits.REQUEST_BYTES + 1 if declared is None else declared, 0
    while piece := await reader.read(min(wanted - taken, PIECE_BYTES)):
        taken += len(piece)
        yield piece
    check_size(taken, limits.REQUEST_BYTES)
    if declared and taken < declared:
        raise BadRequest("the mail is shorter than its Content-length")


async def _inflated(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """A piece at a time, since a thousandth of a large mail can stand for all of it."""
    inflater = zlib.decompressobj()
    try:
        async for piece in pieces:
            while inflated := inflater.decompress(piece, PIECE_BYTES):
                yield inflated
                piece = inflater.unconsumed_tail
                await asyncio.sleep(0)
            if inflater.unused_data:
                break
    except zlib.error as error:
        raise BadCompression("the zlib data is damaged") from error
    if not inflater.eof or inflater.unused_data:
        raise BadCompression("the zlib data is incomplete, or followed by more")
