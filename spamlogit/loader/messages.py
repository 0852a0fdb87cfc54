"""Streams the messages of any file, table, mailbox or folder, with no regard to labels."""

import os
from collections.abc import Iterable, Iterator

from spamlogit.errors import warn
from spamlogit.loader import json_lines
from spamlogit.loader.columns import ReadOptions
from spamlogit.loader.layout import MOST_TITLE_ROWS, Layout
from spamlogit.loader.lines import without_line_end
from spamlogit.loader.mailboxes import read_folder, read_mail_file
from spamlogit.loader.records import Batch, Record
from spamlogit.loader.rows import holds_a_row
from spamlogit.loader.streams import STDIN, open_bytes, suffix_of
from spamlogit.loader.tables import TABLE_SUFFIXES, Table

BATCH_CHARS = 200_000


def read_messages(path: str, options: ReadOptions, include_new: bool = True) -> Iterator[Batch]:
    """Each batch holds what has arrived. `include_new` takes a Maildir's unread mail too."""
    if os.path.isdir(path):
        yield from _batched(read_folder(path, options.encoding, include_new))
        return
    with open_bytes(path) as stream:
        if suffix_of(path) not in TABLE_SUFFIXES and (mail := read_mail_file(stream, path)):
            yield from _batched(mail)
            return
        table = Table(stream, path, options)
        is_stream = not os.path.isfile(path)
        if is_stream:
            while not _is_recognised(table, options) and len(table.head) < MOST_TITLE_ROWS:
                if not table.read_more():
                    break
        else:
            table.read_sample()
        table.refuse_json_array()
        if table.is_json:
            yield from _objects(table, path, options)
        elif not table.is_empty and _is_table(table, path, options):
            yield from _rows(table, path, table.layout(labelled=False), options)
        else:
            yield from _lines(table, path)


def _batched(records: Iterable[Record]) -> Iterator[Batch]:
    batch, chars = [], 0
    for record in records:
        batch.append(record)
        chars += len(record.text) + 100
        if chars > BATCH_CHARS:
            yield Batch.of(batch)
            batch, chars = [], 0
    yield Batch.of(batch)


def _is_recognised(table: Table, options: ReadOptions) -> bool:
    """Whether a stream has shown enough of itself to be answered without waiting for more."""
    if table.is_empty:
        return False
    if table.is_json or (options.text_column or "").isdecimal():
        return True
    return table.shape.header_index is not None or table.shape.labelled_share >= 0.9


def _is_table(table: Table, path: str, options: ReadOptions) -> bool:
    """Or else a file of one message a line, whose commas are only commas."""
    shape = table.shape
    if options.text_column is not None or table.suffix == ".csv" or shape.labelled_share >= 0.9:
        return True
    signs = shape.header_index is not None, shape.is_regular
    return any(signs) if table.suffix in TABLE_SUFFIXES or path == STDIN else all(signs)


def _lines(table: Table, path: str) -> Iterator[Batch]:
    for first, lines, overflow in table.batches():
        yield Batch(lines, path=path, first_line=first, overflow=overflow)


def _rows(table: Table, path: str, layout: Layout, options: ReadOptions) -> Iterator[Batch]:
    names = _field_names(layout.header or [], layout.width)
    for rows in table.rows(layout):
        records = []
        for line, cells in rows:
            source = f"{path}:{line}"
            if isinstance(cells, str):
                records.append(Record(source, "", dict.fromkeys(names), cells))
                continue
            if not any(map(str.strip, cells)):
                continue
            if len(cells) > layout.width:
                cells = layout.mended(cells, options)
            if len(cells) > len(names) and any(cells[len(names) :]):
                names = _field_names(names, len(cells))
            fields = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
            if len(cells) <= layout.text:
                records.append(Record(source, "", fields, "it has too few columns"))
                continue
            text = cells[layout.text]
            if "\n" in text and holds_a_row(text, layout.dialect.delimiter, options.labels):
                warn(f"{source}: a quoted text holds what looks like more rows; is a quote open?")
            records.append(Record(source, text, fields))
        yield Batch.of(records)


def _field_names(header: list[str], width: int) -> list[str]:
    """Distinct names: a column without one goes by its number."""
    names: dict[str, None] = {}
    for number in range(1, width + 1):
        name = header[number - 1] if number <= len(header) else ""
        name = name if name.strip() else str(number)
        names[f"{name}_{number}" if name in names else name] = None
    return list(names)


def _objects(table: Table, path: str, options: ReadOptions) -> Iterator[Batch]:
    key = options.text_column
    sample = [f for f in map(json_lines.parse_object, table.head[:100]) if isinstance(f, dict)]
    # In a stream, the first events may just be bad ones; a file gets one error, not one a line.
    is_textless = sample and all(json_lines.text_of(fields, key) is None for fields in sample)
    if is_textless and (os.path.isfile(path) or (key or "").isdecimal()):
        keys, columns = json_lines.sample_columns(table.name, sample, options)
        key = keys[columns.text(None)]
    missing = f"it has no text under {key!r}" if key else "name its text's key with --text-column"
    for first, lines, _ in table.batches():
        records = []
        for number, line in enumerate(lines, first):
            if not line.strip():
                continue
            source, fields = f"{path}:{number}", json_lines.parse_object(line)
            if isinstance(fields, str):
                records.append(Record(source, without_line_end(line[:1000]), None, fields))
            elif (text := json_lines.text_of(fields, key)) is None:
                records.append(Record(source, "", fields, missing))
            else:
                records.append(Record(source, text, fields))
        yield Batch.of(records)
