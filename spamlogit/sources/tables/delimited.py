"""Reads CSV and TSV."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from spamlogit.base.labels import Labels
from spamlogit.sources.lines import Lines
from spamlogit.sources.tables.cells import CellRow, split_rows
from spamlogit.sources.tables.dialect import find_dialect, holds_a_row
from spamlogit.sources.tables.grid import filled_width
from spamlogit.sources.tables.layout import Layout
from spamlogit.sources.tables.rows import Problem, Rows

TOO_FEW_COLUMNS = Problem("it has too few columns", skipped="with too few columns")
REPEATED_HEADER = Problem("it repeats the header", skipped="repeating the header")


@dataclass(frozen=True)
class DelimitedReader:
    layout: Layout
    labels: Labels

    def read(self, batches: Iterable[Lines]) -> Iterator[Rows]:
        for cell_rows in split_rows(batches, self.layout.dialect, self.labels):
            yield self._rows(cell_rows)

    def for_whole_file(self, lines: Sequence[str]) -> Self:
        """Whether a TSV's quotes are quoting can turn on its last line."""
        if self.layout.dialect.delimiter != "\t":
            return self
        dialect = find_dialect(lines, "\t", self.labels, complete=True)
        return replace(self, layout=replace(self.layout, dialect=dialect))

    def _rows(self, cell_rows: list[CellRow]) -> Rows:
        layout, rows = self.layout, Rows(self._fields)
        text_at, label_at = layout.text, layout.label
        needed = max(text_at, label_at or 0) + 1
        label_name, text_name = self._labelled_header
        for line, cells in cell_rows:
            if line < layout.first_line:
                continue
            if isinstance(cells, str):
                rows.add_bad(line, Problem(cells), original=None)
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
            if has_lines and holds_a_row(text, layout.dialect.delimiter, self.labels):
                rows.hiding_rows.append(line)
            rows.add(line, text, label, cells)
        return rows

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
        if (
            layout.text < layout.width - 1
        ):  # later columns were pushed along, unless they look right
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


def _distinct_names(header: list[str], width: int) -> list[str]:
    """A column without a name goes by its number."""
    names: dict[str, None] = {}
    for number in range(1, width + 1):
        name = header[number - 1] if number <= len(header) else ""
        name = name if name.strip() else str(number)
        names[f"{name}_{number}" if name in names else name] = None
    return list(names)
