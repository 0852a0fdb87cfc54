"""Splices the verdict header into a mail's bytes. Parsing and rewriting would change them."""

import io
import re
import shutil
from collections.abc import Iterator
from typing import BinaryIO

HEADER_NAME = b"X-Spamlogit"
PIECE_BYTES = 1 << 16  # a longer line is copied in pieces, so memory stays flat
_OUR_HEADER = re.compile(HEADER_NAME + rb"[ \t]*(:|\Z)", re.IGNORECASE)


def copy_mail(head: bytes, rest: BinaryIO, out: BinaryIO, verdict: str | None) -> None:
    """Writes `head` and then `rest`, without any verdict that they came with, and with ours.

    Ours goes first in the header, where even a mail with no body or final newline has room.
    """
    mail = io.BufferedReader(_Joined(io.BytesIO(head), rest))
    line, previous = mail.readline(PIECE_BYTES), b""
    # After the envelope line, and after stray continuations, which would otherwise extend ours.
    while line.endswith(b"\n") and line.startswith(
        (b" ", b"\t") if previous else (b"From ", b" ", b"\t")
    ):
        out.write(line)
        line, previous = mail.readline(PIECE_BYTES), line
    line_end = b"\r\n" if (line or previous).endswith(b"\r\n") else b"\n"
    if verdict is not None:
        out.write(HEADER_NAME + b": " + verdict.encode("ascii") + line_end)

    forged = False
    # Among LF lines, procmail does not take a CRLF for the blank line, so neither can we.
    while line not in (b"", b"\n", line_end):
        if not line.startswith((b" ", b"\t")):
            forged = _is_forged(line)
        for piece in _whole_line(line, mail):
            if not forged:
                out.write(piece)
        line = mail.readline(PIECE_BYTES)
    out.write(line)
    shutil.copyfileobj(mail, out)


def _is_forged(line: bytes) -> bool:
    """Blanks before the colon may fill the whole of a long line's first piece."""
    found = _OUR_HEADER.match(line)
    return found is not None and (found[1] == b":" or len(line) == PIECE_BYTES)


def _whole_line(piece: bytes, mail: BinaryIO) -> Iterator[bytes]:
    yield piece
    while piece and not piece.endswith(b"\n"):
        yield (piece := mail.readline(PIECE_BYTES))


class _Joined(io.RawIOBase):
    def __init__(self, *streams: BinaryIO) -> None:
        self._streams = list(streams)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "memoryview") -> int:  # type: ignore[override]
        while self._streams:
            if data := self._streams[0].read(len(buffer)):
                buffer[: len(data)] = data
                return len(data)
            del self._streams[0]
        return 0
