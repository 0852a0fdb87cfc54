"""Formats that have columns but no delimiter: fastText's, and WhatsApp's export."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from spamlogit.base.limits import READ_CHARS
from spamlogit.sources.chat_exports import WHATSAPP_LINE, is_whatsapp_export
from spamlogit.sources.lines import Lines, without_line_end
from spamlogit.sources.tables.cells import CellRow

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")


class LineFormat(NamedTuple):
    name: str
    columns: list[str]
    rows_of: Callable[[Iterable[Lines]], Iterator[list[CellRow]]]


def line_format_of(sample: Sequence[str]) -> LineFormat | None:
    lines = [line for line in sample[:200] if line.strip()]
    if 2 * sum(bool(_FASTTEXT_LABEL.search(line)) for line in lines) > len(lines):
        return LineFormat("fastText's format", ["label", "text"], _fasttext_rows)
    if is_whatsapp_export(lines):
        return LineFormat("a WhatsApp export", ["date", "author", "text"], _whatsapp_rows)
    return None


def _fasttext_rows(batches: Iterable[Lines]) -> Iterator[list[CellRow]]:
    """A label may stand anywhere in its line. Several are one label, which nothing knows."""
    for first, lines, _ in batches:
        pieces_by_line = map(_FASTTEXT_LABEL.split, lines)  # a text, a label, a text, and so on
        yield [
            (number, [" ".join(dict.fromkeys(pieces[1::2])), "".join(pieces[::2]).strip()])
            for number, pieces in enumerate(pieces_by_line, first)
        ]


def _whatsapp_rows(batches: Iterable[Lines]) -> Iterator[list[CellRow]]:
    """A message goes on until the next date. A notice, such as who has joined, has no author."""
    start, date, author, texts, length = 0, "", None, list[str](), 0

    def finished() -> list[CellRow]:
        return [(start, [date, author, "\n".join(texts).strip()])] if author else []

    for first, lines, _ in batches:
        rows = []
        for number, line in enumerate(map(without_line_end, lines), first):
            if found := WHATSAPP_LINE.match(line):
                rows += finished()
                start, date, author = number, found["date"].strip(), found["author"]
                line, texts, length = line[found.end() :], [], 0
            if length < READ_CHARS:
                texts.append(line)
                length += len(line) + 1
        yield rows
    yield finished()
