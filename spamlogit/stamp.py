"""Splices the verdict header into a mail's bytes. Parsing and rewriting would change them."""

import io
import itertools
import re
import shutil
from typing import BinaryIO

HEADER_NAME = b"X-Spamlogit"
_OUR_HEADER = re.compile(HEADER_NAME + rb"[ \t]*:", re.IGNORECASE)


def copy_mail(head: bytes, rest: BinaryIO, out: BinaryIO, verdict: str | None) -> None:
    """Writes `head` and then `rest`, without any verdict that they came with, and with ours.

    Ours goes first in the header, where even a mail with no body or final newline has room.
    """
    # A line cut between the two would be taken for two lines.
    start = io.BytesIO(head if head.endswith(b"\n") else head + rest.readline())
    lines = itertools.chain(start, rest)
    line = next(lines, b"")
    before: list[bytes] = []
    # After the envelope line, and after stray continuations, which would otherwise extend ours.
    while line.endswith(b"\n") and line.startswith(
        (b" ", b"\t") if before else (b"From ", b" ", b"\t")
    ):
        before.append(line)
        line = next(lines, b"")
    line_end = b"\r\n" if (line or b"".join(before)).endswith(b"\r\n") else b"\n"
    out.writelines(before)
    if verdict is not None:
        out.write(HEADER_NAME + b": " + verdict.encode("ascii") + line_end)

    forged = False
    # Among LF lines, procmail does not take a CRLF for the blank line, so neither can we.
    while line not in (b"", b"\n", line_end):
        if not line.startswith((b" ", b"\t")):
            forged = bool(_OUR_HEADER.match(line))
        if not forged:
            out.write(line)
        line = next(lines, b"")
    out.write(line + start.read())
    shutil.copyfileobj(rest, out)
