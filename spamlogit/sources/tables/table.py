"""Opens a table of any format. From here on, all look the same."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.base.labels import Labels
from spamlogit.sources.decoding import Repairs
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.streams import name_of, suffix_of
from spamlogit.sources.tables import detect
from spamlogit.sources.tables.cells import CellRow
from spamlogit.sources.tables.columns import is_ham_name
from spamlogit.sources.tables.delimited import DelimitedReader
from spamlogit.sources.tables.head import Head, in_batches, peeked
from spamlogit.sources.tables.json_lines import JsonReader, NumberedObject
from spamlogit.sources.tables.layout import Layout, plain_layout
from spamlogit.sources.tables.line_formats import line_format_of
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

    @property
    def columns_read(self) -> tuple[str, str]:
        """Returns the text's and the label's, as --text-column and --label-column take them."""
        if isinstance(self.reader, JsonReader):
            return self.reader.text_key or "", self.label_name
        header, layout = self.reader.layout.header or [], self.reader.layout

        def name_of_column(at: int) -> str:
            return (header[at].strip() if at < len(header) else "") or str(at + 1)

        return ",".join(map(name_of_column, layout.texts)), name_of_column(layout.label or 0)

    def labels_under(self, given: Labels) -> Labels:
        """Returns what the values of its label column mean."""
        return given.where_yes_is_ham() if is_ham_name(self.label_name) else given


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


def _of_a_line_format(head: Head, options: ReadOptions, *, labelled: bool) -> Table | None:
    if (found := line_format_of(head.sample.lines)) is None:
        return None
    if labelled and "label" not in found.columns:
        raise SpamlogitError(
            f"{head.sample.name}: {found.name} has no labels; give it with {parameter('spam')} or "
            f"{parameter('ham')}, or label it with `spamlogit label`"
        )
    layout = plain_layout(found.columns, head.sample.name, options, labelled=labelled)
    reader = DelimitedReader(layout, options.labels)
    return Table(reader, map(reader.rows_of, found.rows_of(head.batches())))


def _labelled_text(head: Head, options: ReadOptions) -> Table:
    """The reader is chosen first, so that a file which is no table is refused at once."""
    head.read_sample()
    if table := _of_a_line_format(head, options, labelled=True):
        return table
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
    if table := _of_a_line_format(head, options, labelled=False):
        return table
    reader = detect.unlabelled_reader(head.sample, options)
    return head if reader is None else Table(reader, reader.read(head.batches()))
