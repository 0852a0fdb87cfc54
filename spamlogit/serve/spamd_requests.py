"""Reads one request of SpamAssassin's protocol."""

import asyncio
import re
import zlib
from typing import NamedTuple

from spamlogit.serve import limits
from spamlogit.serve.errors import BadRequest, Refusal, TooLarge

WITHOUT_MAIL = ("PING", "SKIP")
WITH_MAIL = ("CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS", "TELL")
TOO_LARGE = f"the mail is larger than the limit of {limits.REQUEST_BYTES:,} bytes"
PIECE_BYTES = 1 << 18

_FIRST_LINE = re.compile(r"([A-Z_]+) SPAMC/([0-9]{1,3})\.([0-9]{1,3})")


class BadCompression(Refusal):
    pass


class Request(NamedTuple):
    verb: str
    version: tuple[int, int]
    headers: dict[str, str]  # names and values in lower case
    mail: bytes


async def read_request(reader: asyncio.StreamReader) -> Request:
    first = _FIRST_LINE.fullmatch(await _read_line(reader))
    if not first or first[1] not in WITHOUT_MAIL + WITH_MAIL:
        raise BadRequest("the first line is not a known verb and SPAMC/VERSION")
    verb, version = first[1], (int(first[2]), int(first[3]))
    if verb in WITHOUT_MAIL:
        return Request(verb, version, {}, b"")
    headers = await _read_headers(reader)
    if headers.get("compress", "zlib") != "zlib":
        raise BadRequest("the only compression is zlib")
    mail = await _read_mail(reader, headers.get("content-length"))
    if "compress" in headers:
        mail = await asyncio.to_thread(_inflated, mail)
    return Request(verb, version, headers, mail)


async def _read_line(reader: asyncio.StreamReader) -> str:
    try:
        return (await reader.readuntil(b"\n")).decode("latin-1").strip()
    except asyncio.IncompleteReadError as error:
        raise BadRequest("the request is cut short") from error
    except asyncio.LimitOverrunError as error:
        raise TooLarge(f"a line is longer than {limits.HEADER_LINE_BYTES:,} bytes") from error


async def _read_headers(reader: asyncio.StreamReader) -> dict[str, str]:
    headers: dict[str, str] = {}
    for _ in range(limits.HEADER_LINES + 1):
        if not (line := (await _read_line(reader)).lower()):
            return headers
        name, colon, value = (piece.strip() for piece in line.partition(":"))
        if not colon:
            raise BadRequest("a header has no colon")
        if headers.setdefault(name, value) != value and name == "content-length":
            raise BadRequest("there are two lengths")
    raise TooLarge(f"there are more than {limits.HEADER_LINES} headers")


async def _read_mail(reader: asyncio.StreamReader, declared: str | None) -> bytes:
    """With no length declared, up to the end of the input."""
    if declared is not None and not re.fullmatch(r"[0-9]{1,30}", declared):
        raise BadRequest("Content-length is not a number")
    if declared and int(declared) > limits.REQUEST_BYTES:
        raise TooLarge(TOO_LARGE)
    wanted, mail = limits.REQUEST_BYTES + 1 if declared is None else int(declared), bytearray()
    while piece := await reader.read(min(wanted - len(mail), PIECE_BYTES)):
        mail += piece
    if len(mail) > limits.REQUEST_BYTES:
        raise TooLarge(TOO_LARGE)
    if declared and len(mail) < wanted:
        raise BadRequest("the mail is shorter than its Content-length")
    return bytes(mail)


def _inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    try:
        mail = inflater.decompress(data, limits.REQUEST_BYTES + 1)
    except zlib.error as error:
        raise BadCompression("the zlib data is damaged") from error
    if len(mail) > limits.REQUEST_BYTES:
        raise TooLarge(TOO_LARGE)
    if not inflater.eof or inflater.unused_data:
        raise BadCompression("the zlib data is cut short, or followed by more")
    return mail
