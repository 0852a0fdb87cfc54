"""Lines of a CSV or TSV file as rows of cells, in linear time whatever their quotes do."""

import contextlib
import csv
import itertools
from collections.abc import Iterable, Iterator

from spamlogit.base.labels import Labels
from spamlogit.base.limits import LINE_CHARS
from spamlogit.base.messages import BYTES_OF_A_STRING
from spamlogit.base.scratch import Spool
from spamlogit.sources.lines import Lines
from spamlogit.sources.tables.dialect import Dialect, long_fields, tsv_is_quoted
from spamlogit.sources.tables.rows import TOO_LONG

BAD_QUOTE = 'a quote is not closed, or stands inside a quoted field; write it there as ""'
BARE_CR = "a carriage return stands outside quotes; quote the text that holds it"

# The number of a row's first line, then its cells, or why it cannot be read.
CellRow = tuple[int, list[str] | str]


def split_rows(
    batches: Iterable[Lines], dialect: Dialect, labels: Labels
) -> Iterator[list[CellRow]]:
    """The rows that each batch completes. After a broken row, reading resumes on its next line."""
    quoted, splitter = dialect.quoted, _QuotedSplitter(dialect)
    for first, lines, _ in batches:
        if quoted is None:
            quoted = tsv_is_quoted([lines], labels)
        if quoted:
            yield from splitter.split(first, lines)
        else:
            cells = [
                line.rstrip("\r\n").split(dialect.delimiter)
                if len(line) <= LINE_CHARS
                else TOO_LONG
                for line in lines
            ]
            yield list(enumerate(cells, first))
    yield from splitter.give_up(BAD_QUOTE)


class _OpenRow:
    """The lines of a row whose quote is still open. Past the limit they wait on disk."""

    def __init__(self, number: int, line: str) -> None:
        self.number, self.first_line = number, line
        self.later_lines: Spool[list[str]] = Spool(LINE_CHARS)

    def add(self, lines: list[str]) -> None:
        self.later_lines.append(lines, sum(map(len, lines)) + BYTES_OF_A_STRING * len(lines))


class _QuotedSplitter:
    """Parses whole batches while it can, and follows a row that spans or breaks line by line."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._open: _OpenRow | None = None

    def split(self, first: int, lines: list[str]) -> Iterator[list[CellRow]]:
        rows: list[CellRow] = []
        at = 0
        while at < len(lines):
            if self._open is None:
                at = self._take_rows(first, lines, at, rows)
            else:
                at, problem = self._follow_open_row(self._open, lines, at, rows)
                if problem:
                    yield rows
                    yield from self.give_up(problem)
                    rows = []
        yield rows

    def give_up(self, problem: str) -> Iterator[list[CellRow]]:
        """The open row is bad. Each of its later lines is a row of its own, or as bad.

        One that opens a quote would be followed to the same end, so there is no need to do it.
        """
        if (row := self._open) is None:
            return
        self._open, number = None, row.number + 1
        yield [(row.number, problem)]
        for lines in row.later_lines:
            with long_fields():
                found = [self._parse([line]) for line in lines]
            yield [(at, problem if c is None else c) for at, c in enumerate(found, number)]
            number += len(lines)

    def _take_rows(self, first: int, lines: list[str], at: int, rows: list[CellRow]) -> int:
        """Adds complete rows, then deals with one line that is not. Returns the next index."""
        start = at
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = self._dialect.reader(itertools.takewhile(lambda s: len(s) <= LINE_CHARS, rest))
        with long_fields():
            with contextlib.suppress(csv.Error):
                for cells in reader:
                    rows.append((first + at, cells))
                    at = start + reader.line_num
            if at == len(lines):
                return at
            if (found := self._parse([lines[at]])) is None:
                self._open = _OpenRow(first + at, lines[at])
            else:
                rows.append((first + at, found))
        return at + 1

    def _follow_open_row(
        self, row: _OpenRow, lines: list[str], start: int, rows: list[CellRow]
    ) -> tuple[int, str | None]:
        """Adds the row if it ends here. Returns the next index, and why the row broke if it did."""
        with long_fields():
            for at in range(start, len(lines)):
                line = lines[at]
                if '"' not in line and len(line) <= LINE_CHARS:
                    continue
                if (ending := self._parse(['"', line])) is None:
                    continue
                row.add(lines[start:at])
                if isinstance(ending, str):
                    return at, ending
                held = itertools.chain.from_iterable(row.later_lines)
                whole = self._parse(itertools.chain([row.first_line], held, [line]))
                rows.append((row.number, whole or BAD_QUOTE))
                self._open = None
                return at + 1, None
        row.add(lines[start:])
        return len(lines), None

    def _parse(self, lines: Iterable[str]) -> list[str] | str | None:
        """One row's cells, or why it is broken, or None if a quote is open at the end."""
        ran_out = False

        def feed() -> Iterator[str]:
            nonlocal ran_out
            for line in lines:
                if len(line) > LINE_CHARS:
                    raise csv.Error("over the limit")
                yield line
            ran_out = True

        try:
            return list(next(self._dialect.reader(feed())))
        except csv.Error as error:
            if ran_out:
                return None
            if "limit" in str(error):
                return TOO_LONG
            return BARE_CR if "new-line" in str(error) else BAD_QUOTE
