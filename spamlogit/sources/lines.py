"""A byte stream as batches of lines. Each batch holds what has arrived, and waits for no more."""

import codecs
import io
from collections.abc import Iterator
from typing import NamedTuple

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.base.limits import LINE_CHARS
from spamlogit.sources.decoding import Encoding

READ_BYTES = 1 << 18


class Lines(NamedTuple):
    first_number: int
    lines: list[str]  # with their line ends; one that was cut is longer than LINE_CHARS
    overflow: str = ""  # more of the line that was cut


def read_lines(
    stream: io.BufferedReader, encoding: Encoding, *, cr_ends_line: bool
) -> Iterator[Lines]:
    newline = "" if cr_ends_line else "\n"
    number = 1
    unfinished: list[str] = []
    unfinished_chars = 0
    overflowing = False
    for text in _decoded(stream, encoding, cr_ends_line):
        lines = _split(text, newline)
        tail = "" if text.endswith(("\n", "\r") if cr_ends_line else "\n") else lines.pop()
        if overflowing:
            overflowing = not lines
            yield Lines(number, [], lines.pop(0) if lines else tail)
            if overflowing:
                continue
        if lines:
            lines[0] = "".join(unfinished) + lines[0]
            unfinished, unfinished_chars = [], 0
        if tail:
            unfinished.append(tail)
            unfinished_chars += len(tail)
        if unfinished_chars > LINE_CHARS:
            lines.append("".join(unfinished))
            unfinished, unfinished_chars, overflowing = [], 0, True
        if lines:
            yield Lines(number, lines)
            number += len(lines)
    if unfinished:
        yield Lines(number, ["".join(unfinished)])


def _split(text: str, newline: str) -> list[str]:
    """`splitlines` is quicker, but also ends a line at a form feed and the like."""
    lines = text.splitlines(keepends=True)
    if len(lines) == text.count("\n") + (not text.endswith("\n")):
        return lines
    return io.StringIO(text, newline).readlines()


def _decoded(stream: io.BufferedReader, encoding: Encoding, hold_cr: bool) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding.name)(encoding.errors)
    # This one holds back a final CR until it knows whether an LF follows.
    lines = io.IncrementalNewlineDecoder(decoder, translate=False) if hold_cr else decoder
    while True:
        data = stream.read1(READ_BYTES)
        try:
            text = lines.decode(data, not data)
        except UnicodeError as error:  # such as UTF-16 with no byte-order mark
            asked = parameter("encoding", encoding.name)
            raise SpamlogitError(f"{asked}: {error}; try another, such as utf-16-le") from error
        if text:
            yield text
        if not data:
            return


def without_line_end(line: str) -> str:
    return line.removesuffix("\n").removesuffix("\r")
