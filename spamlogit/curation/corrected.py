"""Writes labelled tables out again as one, with some labels changed and all else kept."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.base.safe_write import check_writable, replace_file
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.own_csv import csv_text, guarded, has_guarded_cells
from spamlogit.sources.streams import suffix_of
from spamlogit.sources.tables.columns import is_wordpress_status
from spamlogit.sources.tables.detect import JSON_SUFFIXES
from spamlogit.sources.tables.dialect import Dialect
from spamlogit.sources.tables.json_lines import (
    JsonReader,
    as_cell,
    decode_json,
    json_text,
    place_of,
)
from spamlogit.sources.tables.labelled import open_labelled_table
from spamlogit.sources.tables.layout import Layout
from spamlogit.sources.tables.table import Table

DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}


class CorrectedData:
    """It reads the tables at once, so that no failure comes after the user's work."""

    def __init__(
        self, tables: Sequence[str], options: ReadOptions, path: str, *, is_exact: bool
    ) -> None:
        if os.path.lexists(path):
            raise SpamlogitError(f"{parameter('fix', path)}: it exists; name a new file")
        if path.lower().endswith((".xlsx", ".parquet", ".gz")):
            raise SpamlogitError(f"{parameter('fix', path)}: name a .csv, .tsv or .jsonl file")
        check_writable(path)
        self._path, self._options, self._is_exact = path, options, is_exact
        self._rows: list[dict[str, Any]] = []
        self._layouts: list[Layout | None] = []
        # By a row's source: the object that holds its label, and the label's key there.
        self._label_places: dict[str, tuple[dict[str, Any], str]] = {}
        # By that key, and whether it means spam. As JSON, which tells 1 from "1" and true.
        self._spellings = defaultdict[tuple[str, bool | None], Counter[str]](Counter)
        for table in tables:
            self._read(table)

    def relabel(self, labels: Mapping[str, bool]) -> None:
        """Whether each of those sources is spam. The label is spelt as the data spells it."""
        for source, is_spam in labels.items():
            holder, key = self._label_places[source]
            if is_wordpress_status(key):
                holder[key] = "spam" if is_spam else "1"
            elif spellings := self._spellings[key, is_spam]:
                holder[key] = decode_json(spellings.most_common(1)[0][0])
            else:
                holder[key] = "spam" if is_spam else "ham"

    def write(self) -> None:
        suffix, first = suffix_of(self._path), self._layouts[0]
        if suffix in JSON_SUFFIXES or (first is None and suffix not in DELIMITERS):
            text = "".join(json_text(row) + "\n" for row in self._rows)
        else:
            own = first.dialect if first and first.dialect.delimiter else Dialect(",")
            is_alike = DELIMITERS.get(suffix, own.delimiter) == own.delimiter or (
                suffix,
                own.delimiter,
            ) == (".csv", ";")
            text = self._delimited(own if is_alike else Dialect(DELIMITERS[suffix]))
        replace_file(
            self._path, text.encode(self._options.encoding.name, self._options.encoding.errors)
        )

    def _read(self, path: str) -> None:
        with open_labelled_table(path, self._options) as table:
            self._layouts.append(table.layout)
            labels = table.labels_under(self._options.labels)
            for rows in table.rows:
                for index, line in enumerate(rows.lines):
                    if (fields := rows.fields(index)) is None:
                        raise SpamlogitError(
                            f"{path}:{line}: {rows.problems[index].cause}, so "
                            f"{parameter('fix')} would lose it; correct that line first"
                        )
                    self._rows.append(fields)
                    if not labels.is_missing(label := rows.labels[index]):
                        holder, key = self._label_places[f"{path}:{line}"] = _label_place(
                            table, fields
                        )
                        self._spellings[key, labels.is_spam(label)][json_text(holder[key])] += 1

    def _delimited(self, dialect: Dialect) -> str:
        names = list(dict.fromkeys(name for row in self._rows for name in row))
        table = [[as_cell(row.get(name)) for name in names] for row in self._rows]
        if any(layout is None or layout.header for layout in self._layouts):
            table.insert(0, names)
        # Cells that were in such a file already stay as they were.
        was_delimited = all(layout and layout.dialect.delimiter for layout in self._layouts)
        if not self._is_exact and (has_guarded_cells(names) or not was_delimited):
            table = [list(map(guarded, cells)) for cells in table]
        specials = dialect.delimiter, "\n", "\r"
        if not dialect.quoted and not any(
            s in cell for cells in table for cell in cells for s in specials
        ):
            return "".join(dialect.delimiter.join(cells) + "\n" for cells in table)
        return csv_text(table, dialect.delimiter)


def _label_place(table: Table, fields: dict[str, Any]) -> tuple[dict[str, Any], str]:
    if isinstance(table.reader, JsonReader):
        place = place_of(fields, table.reader.label_key or "")
        assert place
        return place
    return fields, list(fields)[table.reader.layout.label or 0]
