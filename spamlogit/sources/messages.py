"""Streams the messages of any file, table, mailbox or folder, with no regard to labels."""

import os
from collections.abc import Iterable, Iterator

from spamlogit.base.errors import warn
from spamlogit.sources.mailboxes.files import read_mail_file
from spamlogit.sources.mailboxes.folders import read_folder
from spamlogit.sources.mailboxes.selection import Role, Selection
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.records import Batch, Record
from spamlogit.sources.streams import name_of, open_bytes, suffix_of
from spamlogit.sources.tables.detect import TABLE_SUFFIXES
from spamlogit.sources.tables.rows import Rows
from spamlogit.sources.tables.table import Table, open_table

BATCH_CHARS = 500_000


def read_messages(path: str, options: ReadOptions, role: Role = None) -> Iterator[Batch]:
    """Each batch holds what has arrived."""
    selection = Selection(role)
    yield from _read(path, options, selection)
    selection.report(name_of(path))


def _read(path: str, options: ReadOptions, selection: Selection) -> Iterator[Batch]:
    if os.path.isdir(path):
        yield from _batched(read_folder(path, options.encoding, selection))
        return
    with open_bytes(path) as stream:
        may_be_mail = suffix_of(path) not in TABLE_SUFFIXES
        if may_be_mail and (mail := read_mail_file(stream, path, selection)):
            yield from _batched(mail)
            return
        table = open_table(stream, path, options, labelled=False)
        if isinstance(table, Table):
            yield from (_as_batch(rows, path) for rows in table.rows)
        else:
            for first, lines, overflow in table.batches():
                yield Batch(lines, path=path, first_line=first, overflow=overflow)


def _as_batch(rows: Rows, path: str) -> Batch:
    for line in rows.hiding_rows:
        warn(f"{path}:{line}: a quoted text holds what looks like more rows; is a quote open?")
    causes = {index: problem.cause for index, problem in rows.problems.items()}
    return Batch.of(
        [
            Record(f"{path}:{line}", text, rows.fields(index), causes.get(index))
            for index, (line, text) in enumerate(zip(rows.lines, rows.texts, strict=True))
        ]
    )


def _batched(records: Iterable[Record]) -> Iterator[Batch]:
    batch, chars = [], 0
    for record in records:
        batch.append(record)
        chars += len(record.message) + 100
        if chars > BATCH_CHARS:
            yield Batch.of(batch)
            batch, chars = [], 0
    yield Batch.of(batch)
