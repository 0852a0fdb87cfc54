"""Opens a table of any format. From here on, all look the same."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.sources.decoding import Repairs
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.streams import name_of, suffix_of
from spamlogit.sources.tables import detect
from spamlogit.sources.tables.cells import CellRow
from spamlogit.sources.tables.delimited import DelimitedReader
from spamlogit.sources.tables.head import Head, in_batches, peeked
from spamlogit.sources.tables.json_lines import JsonReader, NumberedObject
from spamlogit.sources.tables.layout import Layout
from spamlogit.sources.tables.rows import Rows


class Table(NamedTuple):
    reader: DelimitedReader | JsonReader
    rows: Iterator[Rows]

    @property
    def layout(self) -> Layout | None:
        return self.reader.layout if isinstance(self.reader, DelimitedReader) else None

    @property
    def label_name(self) -> str:
        """Returns an empty text where the column has no name."""
        if isinstance(self.reader, JsonReader):
            return self.reader.label_key or ""
        header, column = self.reader.layout.header or [], self.reader.layout.label
        return header[column] if column is not None and column < len(header) else ""


def open_table(
    stream: io.BufferedReader, path: str, options: ReadOptions, *, labelled: bool
) -> Table | Head:
    """Unlabelled text may be one message a line, and is then left as it is."""
    name = name_of(path)
    kind = detect.packed_format(stream.peek(4096), suffix_of(path), options.encoding)
    if options.sheet is not None and kind != "workbook":
        raise SpamlogitError(f"{name}: {parameter('sheet')} is for an xlsx workbook only")
    if kind == "workbook":
        from spamlogit.sources.tables.workbook import read_sheet

        return _of_cells(read_sheet(stream, name, options.sheet), name, options, labelled)
    if kind == "parquet":
        from spamlogit.sources.tables.parquet import read_parquet

        return _of_objects(in_batches(read_parquet(stream, name, options)), name, options, labelled)
    if kind == "json":
        from spamlogit.sources.tables.json_document import read_document

        document = read_document(stream, name, options)
        if document.cells is not None:
            return _of_cells(document.cells, name, options, labelled)
        if document.objects is not None:
            return _of_objects(document.objects, name, options, labelled)
        stream = document.lines
    head = Head(stream, path, options.encoding)
    return _labelled_text(head, options) if labelled else _unlabelled_text(head, options)


def _of_cells(
    batches: Iterator[list[CellRow]], name: str, options: ReadOptions, labelled: bool
) -> Table:
    first, batches = peeked(batches)
    reader = detect.cell_reader(first, name, options, labelled=labelled)
    return Table(reader, map(reader.rows_of, batches))


def _of_objects(
    batches: Iterator[list[NumberedObject]], name: str, options: ReadOptions, labelled: bool
) -> Table:
    first, batches = peeked(batches)
    reader = detect.object_reader(first, name, options, labelled=labelled)
    return Table(reader, map(reader.rows_of, batches))


def _labelled_text(head: Head, options: ReadOptions) -> Table:
    """The reader is chosen first, so that a file which is no table is refused at once."""
    head.read_sample()
    try:
        reader = detect.labelled_reader(head.sample, options)
    except SpamlogitError:
        repairs, lines = Repairs(options.encoding, head.sample.name), list(head.sample.first_lines)
        repairs.apply(lines, str)
        repairs.refuse_if_most_of(len(lines))  # the likelier cause
        raise
    batches = head.batches_within_limit()
    if isinstance(reader, DelimitedReader):
        reader, batches = reader.for_whole_file(batches)
    return Table(reader, reader.read(batches))


def _unlabelled_text(head: Head, options: ReadOptions) -> Table | Head:
    if head.sample.is_file:
        head.read_sample()
    else:
        while not detect.can_tell(head.sample, options) and head.read_more():
            pass
    reader = detect.unlabelled_reader(head.sample, options)
    return head if reader is None else Table(reader, reader.read(head.batches()))
