"""Reads rows of cells: those of CSV and TSV, or of a sheet."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Self

from spamlogit.base.labels import Labels
from spamlogit.sources.lines import Lines
from spamlogit.sources.own_csv import has_guarded_cells, unguarded
from spamlogit.sources.tables.cells import BAD_QUOTE, CellRow, split_rows
from spamlogit.sources.tables.dialect import Dialect, tsv_is_quoted
from spamlogit.sources.tables.grid import filled_width
from spamlogit.sources.tables.head import LookAhead
from spamlogit.sources.tables.layout import Layout
from spamlogit.sources.tables.rows import Problem, Rows

TOO_FEW_COLUMNS = Problem("it has too few columns", skipped="with too few columns")
STRAY_QUOTE = Problem(BAD_QUOTE, skipped="with a stray quote")
REPEATED_HEADER = Problem("it repeats the header", skipped="repeating the header")


@dataclass(frozen=True)
class DelimitedReader:
    layout: Layout
    labels: Labels

    def read(self, batches: Iterable[Lines]) -> Iterator[Rows]:
        for cell_rows in split_rows(batches, self.layout.dialect, self.labels):
            yield self.rows_of(cell_rows)

    def for_whole_file(self, batches: Iterator[Lines]) -> tuple[Self, Iterator[Lines]]:
        """Whether a TSV's quotes are quoting can turn on its last line. The lines come back too."""
        if self.layout.dialect.delimiter != "\t":
            return self, batches
        ahead = LookAhead(batches)
        dialect = Dialect("\t", quoted=tsv_is_quoted(ahead, self.labels, complete=True))
        return replace(self, layout=replace(self.layout, dialect=dialect)), ahead.from_the_start()

    def rows_of(self, cell_rows: list[CellRow]) -> Rows:
        layout, rows = self.layout, Rows(self._fields)
        text_at, label_at = layout.text, layout.label
        needed = max(text_at, label_at or 0) + 1
        label_name, text_name = self._labelled_header
        is_guarded, is_joined = has_guarded_cells(layout.header or ()), len(layout.texts) > 1
        if not (is_guarded or is_joined) and (regular := self._if_regular(cell_rows)):
            return regular
        for line, cells in cell_rows:
            if line < layout.first_line:
                continue
            if isinstance(cells, str):
                rows.add_bad(line, STRAY_QUOTE if cells == BAD_QUOTE else Problem(cells), None)
                continue
            if not (cells and cells[0].strip()) and not filled_width(cells):
                continue
            if len(cells) > layout.width:
                spilt, cells = cells, self._mended(cells)
                if cells[text_at] != spilt[text_at]:
                    rows.joined.append(line)
            if len(cells) < needed:
                rows.add_bad(line, TOO_FEW_COLUMNS, cells)
                continue
            text, label = cells[text_at], "" if label_at is None else cells[label_at].strip()
            if label == label_name and text.strip() == text_name:
                rows.add_bad(line, REPEATED_HEADER, cells)
                continue
            has_lines = "\n" in text or "\r" in text
            if has_lines and self._hides_rows(text):
                rows.hiding_rows.append(line)
            if is_guarded:
                cells = list(map(unguarded, cells))
                text = cells[text_at]
            if is_joined:
                text = "\n".join(filter(None, (cells[column] for column in layout.texts)))
            rows.add(line, text, label, cells)
        return rows

    def _if_regular(self, cell_rows: list[CellRow]) -> Rows | None:
        """Most batches of labelled rows need no fixing, and can be taken a column at a time."""
        layout = self.layout
        if layout.label is None or not cell_rows or cell_rows[0][0] < layout.first_line:
            return None
        lines, cells = (list(map(itemgetter(at), cell_rows)) for at in (0, 1))
        if str in map(type, cells) or set(map(len, cells)) != {layout.width}:
            return None
        texts = list(map(itemgetter(layout.text), cells))
        labels = list(map(str.strip, map(itemgetter(layout.label), cells)))
        if (
            "\n" in (joined := "".join(texts))
            or "\r" in joined
            or {"", self._labelled_header[0]} & set(labels)
        ):
            return None
        return Rows(self._fields, lines, texts, labels, cells)

    def _hides_rows(self, text: str) -> bool:
        """Between two stray quotes, every line is a row of this table, with its label in place."""
        layout, delimiter = self.layout, self.layout.dialect.delimiter
        if not delimiter:
            return False

        def is_a_row(line: str, place: int) -> bool:
            cells = line.split(delimiter)
            if len(cells) < (2 if place < 0 else max(place + 1, 2)) or len(cells) < -place:
                return False
            if _is_prose(cells, place) and not layout.dialect.padded:
                return False
            if len(layout.label_values) > 1:
                return cells[place] in layout.label_values
            return self.labels.is_known(cells[place])

        lines, label = [line for line in text.splitlines() if line.strip()], layout.label
        if label is None:
            tries = [(lines[1:], 0), (lines[:-1], -1)]
        else:
            tries = [
                (lines[1:], label) if label < layout.text else (lines[:-1], label - layout.width)
            ]
        return any(some and all(is_a_row(line, place) for line in some) for some, place in tries)

    @cached_property
    def _labelled_header(self) -> tuple[str | None, str | None]:
        """The names of the label and the text, where labels are read."""
        header, label = self.layout.header, self.layout.label
        if header is None or label is None:
            return None, None
        return header[label].strip(), header[self.layout.text].strip()

    def _mended(self, cells: list[str]) -> list[str]:
        """A row that is too wide, with the text that spilt over its neighbours joined back."""
        layout = self.layout
        if not layout.dialect.delimiter:
            return cells
        # Later columns were pushed along, unless they look right.
        if layout.text < layout.width - 1:
            if layout.label is not None and layout.label > layout.text:
                if self.labels.is_known(cells[layout.label]):
                    return cells
            elif len(cells) <= len(layout.header or ()):
                return cells
        after = layout.text + 1 + max(filled_width(cells) - layout.width, 0)
        text = layout.dialect.delimiter.join(cells[layout.text : after])
        return [*cells[: layout.text], text, *cells[after:]]

    @cached_property
    def _names(self) -> list[str]:
        return _distinct_names(self.layout.header or [], self.layout.width)

    def _fields(self, cells: list[str] | None) -> dict[str, str | None]:
        names = self._names
        if cells is None:
            return dict.fromkeys(names)
        if len(cells) > len(names) and any(cells[len(names) :]):
            names = _distinct_names(names, len(cells))
        return dict(zip(names, itertools.chain(cells, itertools.repeat("")), strict=False))


def _is_prose(cells: list[str], place: int) -> bool:
    """`No, thanks`, `on May 5, 1` or `1,000 coins`: that comma is the text's own."""
    after_comma = cells[place if place < 0 else min(place + 1, len(cells) - 1)]
    is_thousands = cells[place].isdecimal() and after_comma[:3].isdecimal() and place >= 0
    return after_comma.startswith(" ") or is_thousands


def _distinct_names(header: list[str], width: int) -> list[str]:
    """A column without a name goes by its number."""
    names: dict[str, None] = {}
    for number in range(1, width + 1):
        name = header[number - 1] if number <= len(header) else ""
        name = name if name.strip() else str(number)
        names[f"{name}_{number}" if name in names else name] = None
    return list(names)
