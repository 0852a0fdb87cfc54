"""Labelled messages from all the sources of one command."""

import bisect
import glob
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

import numpy as np

from spamlogit.base.arrays import Flags, Indices
from spamlogit.base.errors import SpamlogitError, counted, listed, parameter, quoted, warn
from spamlogit.base.labels import Labels
from spamlogit.base.limits import MAIL_BYTES, READ_CHARS
from spamlogit.base.messages import BareMessage, SpooledMessages
from spamlogit.mail.sections import Readable
from spamlogit.sources.account import Account
from spamlogit.sources.decoding import Repairs, repaired
from spamlogit.sources.mailboxes.headers import mail_field
from spamlogit.sources.messages import read_messages
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.records import Batch, InputRow, Record, warn_of_unreadable
from spamlogit.sources.streams import STDIN, name_of
from spamlogit.sources.tables.json_lines import cell_of
from spamlogit.sources.tables.labelled import LabelledTable

# Applied to the batches as they are read. A caller that knows the model's format passes its way
# of making text, so that an archive's attachments need not fit in memory.
MailKeeper = Callable[[Iterable[Sequence[BareMessage]]], Iterator[Sequence[Readable]]]
MessageStore = list[Readable] | SpooledMessages[Readable]

SAMPLE_MESSAGES, SAMPLE_BYTES = 50_000, 200_000_000


@dataclass
class Source:
    path: str
    start: int  # the index of its first message
    locate: Callable[[int], str]  # from the index of a message within it
    column_names: Sequence[str] = ()
    columns_found: set[str] = field(default_factory=set)


class Sample:
    """An even sample of any number of messages, with mail still raw."""

    def __init__(self) -> None:
        self.kept: dict[int, BareMessage] = {}  # by its place among all
        self._count = self._bytes = 0
        self._share, self._dice = 1.0, Random(0)

    def extend(self, messages: Iterable[BareMessage]) -> None:
        for message in messages:
            if self._share == 1 or self._dice.random() < self._share:
                kept = (
                    message[:MAIL_BYTES]
                    if isinstance(message, bytes)
                    else repaired(message[:READ_CHARS])
                )
                self.kept[self._count] = kept
                self._bytes += len(kept)
            self._count += 1
            if len(self.kept) > SAMPLE_MESSAGES or self._bytes > SAMPLE_BYTES:
                self._share *= 0.9
                self.kept = {at: m for at, m in self.kept.items() if self._dice.random() < 0.9}
                self._bytes = sum(map(len, self.kept.values()))


@dataclass
class Dataset:
    messages: MessageStore = field(default_factory=list)
    is_spam: Flags = field(default_factory=lambda: np.zeros(0, bool))
    skipped: int = 0
    mail_count: int = 0
    table_rows: int = 0  # these come first, and then the spam and the ham that were given apart
    notes: list[str] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)  # `ReadOptions.other_columns`
    picked: dict[int, str] = field(default_factory=dict)  # why `label` asked about those rows
    sample: Sample | None = None
    accounts: list[Account] = field(default_factory=list)  # one for each source
    rows: list[InputRow] = field(default_factory=list)  # with `ReadOptions.keeps_rows`

    @property
    def is_mail(self) -> bool:
        return 2 * self.mail_count > len(self.messages)

    def sampled(self, messages: Sequence[BareMessage]) -> Sequence[BareMessage]:
        if self.sample is not None:
            self.sample.extend(messages)
        return messages

    def source_of(self, index: int) -> Source:
        return self.sources[bisect.bisect(self.sources, index, key=lambda s: s.start) - 1]

    def source(self, index: int) -> str:
        source = self.source_of(index)
        return source.locate(index - source.start)

    def files(self) -> list[str]:
        """The path that each message was given under."""
        return [self.source_of(index).path for index in range(len(self.messages))]

    def column(self, name: str, asked: str) -> list[str]:
        """It is blank for the sources that lack it, unless all do."""
        lacking = [source for source in self.sources if name not in source.columns_found]
        if len(lacking) == len(self.sources):
            names = listed([quoted(found) for found in lacking[0].column_names], 20)
            raise SpamlogitError(
                f"{name_of(lacking[0].path)}: {parameter(asked, quoted(name))} is not one of the "
                "columns, or of a mail's headers" + (f"\ncolumns: {names}" if names else "")
            )
        if lacking:
            warn(f"no column {quoted(name)} in {listed([name_of(s.path) for s in lacking], 3)}")
        return self.columns[name]

    def teaching_order(self) -> Indices:
        """The tables' rows as they stand, and then the two classes evenly interleaved."""
        is_spam = self.is_spam[self.table_rows :]
        share_before = np.empty(len(is_spam))
        for rows in is_spam, ~is_spam:
            share_before[rows] = (np.arange(rows.sum()) + 0.5) / max(rows.sum(), 1)
        interleaved = self.table_rows + share_before.argsort(kind="stable")
        return np.append(np.arange(self.table_rows), interleaved)

    def close_source(self, source: Source, is_spam: Flags, account: Account) -> None:
        """Once its messages have been added."""
        self.sources.append(source)
        self.is_spam = np.append(self.is_spam, is_spam)
        self.accounts.append(account)
        self.notes.append(str(account))


def load_dataset(
    tables: Sequence[str],
    spam: Sequence[str] = (),
    ham: Sequence[str] = (),
    options: ReadOptions | None = None,
    keep_mail: MailKeeper = iter,
    into: MessageStore | None = None,
    sample: Sample | None = None,
) -> Dataset:
    options = options or ReadOptions()
    paths = [*tables, *spam, *ham]
    if not paths:
        raise SpamlogitError(
            f"no data: name a table, or give {parameter('spam', 'PATH')} and "
            f"{parameter('ham', 'PATH')}"
        )
    if paths.count(STDIN) > 1:
        raise SpamlogitError("standard input can be read only once, but - is given twice")
    dataset = Dataset([] if into is None else into, columns={n: [] for n in options.other_columns})
    dataset.sample = sample
    labels_met: set[str] = set()
    for path in tables:
        labels_met.update(_add_table(dataset, path, options))
    dataset.table_rows = len(dataset.messages)
    if tables:
        _check_named_labels(options.labels, labels_met, dataset.is_spam)
    for is_spam, class_paths in (True, spam), (False, ham):
        matches = [each for path in class_paths for each in _paths_matching(path)]
        before = len(dataset.messages)
        for path in matches:
            # In a mail store, some user has no Junk yet.
            may_be_empty = len(matches) > 1 and os.path.isdir(os.path.join(path, "cur"))
            _OneClass(dataset, path, is_spam, options).add(keep_mail, may_be_empty=may_be_empty)
        if matches and len(dataset.messages) == before:
            raise SpamlogitError(f"{listed(class_paths, 3)}: none holds any messages")
    return dataset


def _check_named_labels(labels: Labels, met: set[str], is_spam: Flags) -> None:
    """With a misspelt one, its rows would all count as the other class."""
    for option, named, is_of_class in (
        ("spam_label", labels.spam_labels, is_spam),
        ("ham_label", labels.ham_labels, ~is_spam),
    ):
        if unmet := named - met:
            found = listed([quoted(label) for label in sorted(met)])
            asked = parameter(option, quoted(min(unmet)))
            message = f"no row has {asked}; the labels found are {found}"
            if not is_of_class.any():
                raise SpamlogitError(message)
            warn(message)


def _paths_matching(path: str) -> list[str]:
    """A name that exists is no pattern, and neither is one that matches nothing."""
    return [path] if os.path.lexists(path) else sorted(glob.glob(path)) or [path]


def _add_table(dataset: Dataset, path: str, options: ReadOptions) -> list[str]:
    """Returns the labels that it met."""
    if os.path.isdir(path):
        raise SpamlogitError(
            f"{path}: this is a folder; name the tables in it, or give it with "
            f"{parameter('spam')} or {parameter('ham')}"
        )
    table, start = LabelledTable(path, options), len(dataset.messages)
    for texts in table.texts():
        dataset.messages.extend(dataset.sampled(texts))
    for name, values in table.columns.items():
        dataset.columns[name] += values
    dataset.picked.update(enumerate(table.picked, start))
    dataset.notes += table.notes
    dataset.skipped += sum(map(len, table.skipped.values()))
    lines = table.lines
    source = Source(
        path, start, lambda at: f"{path}:{lines[at]}", table.column_names, table.columns_found
    )
    dataset.close_source(source, np.frombuffer(table.is_spam, bool), table.account)
    dataset.rows += (InputRow(f, None if at is None else start + at) for f, at in table.rows)
    return table.labels


class _OneClass:
    """A file, mailbox or folder whose messages all have one label."""

    def __init__(self, dataset: Dataset, path: str, is_spam: bool, options: ReadOptions) -> None:
        self._dataset, self._is_spam, self._options = dataset, is_spam, options
        self._places = SpooledMessages[str](budget=10_000_000)
        self._source = Source(path, len(dataset.messages), self._places.__getitem__)
        self._name, self._other_name = ("spam", "ham") if is_spam else ("ham", "spam")
        self._repairs = Repairs(options.encoding, name_of(path))
        self._unreadable: list[str] = []
        self._contradicted = 0

    def add(self, keep_mail: MailKeeper, *, may_be_empty: bool) -> None:
        dataset, path = self._dataset, self._source.path
        batches = read_messages(path, self._options, role="spam" if self._is_spam else "ham")
        for messages in keep_mail(map(dataset.sampled, map(self._usable, batches))):
            dataset.messages.extend(messages)
        if self._contradicted:
            raise SpamlogitError(
                f"{name_of(path)}: {counted(self._contradicted, 'row')} labelled "
                f"{self._other_name} would count as {self._name}; give a labelled table as DATA, "
                f"without {parameter(self._name)}"
            )
        warn_of_unreadable(self._unreadable)
        if not (count := len(self._places)):
            if may_be_empty:
                dataset.notes.append(f"{name_of(path)}: it holds no messages")
                return
            raise SpamlogitError(f"{name_of(path)}: it holds no messages")
        self._repairs.report(count)
        dataset.skipped += len(self._unreadable)
        account = Account(name_of(path), *((count, 0) if self._is_spam else (0, count)))
        dataset.close_source(self._source, np.full(count, self._is_spam), account)

    def _usable(self, batch: Batch) -> list[BareMessage]:
        records = list(map(batch.record, range(len(batch.messages))))
        self._unreadable += (f"{r.source} ({r.problem})" for r in records if r.problem)
        if self._options.keeps_rows:
            self._keep_rows(records)
        records = list(filter(_is_usable, records))
        self._contradicted += sum(
            self._other_name in r.fields.values() for r in records if r.fields
        )
        self._dataset.mail_count += sum(record.is_mail for record in records)
        self._places.extend([record.source for record in records])
        for name, values in self._dataset.columns.items():
            found = [_field_of(record, name) for record in records]
            values += (value or "" for value in found)
            if set(found) - {None}:
                self._source.columns_found.add(name)
        texts = [r.message if isinstance(r.message, str) else "" for r in records]
        self._repairs.apply(texts, lambda index: records[index].source)
        return [text or record.message for text, record in zip(texts, records, strict=True)]

    def _keep_rows(self, records: Sequence[Record]) -> None:
        places = itertools.count(self._source.start + len(self._places))
        for record in records:
            own = {"source": record.source, "label": self._name}
            fields = record.fields or (own if record.is_mail else own | {"text": record.message})
            self._dataset.rows.append(
                InputRow(fields, next(places) if _is_usable(record) else None)
            )


def _is_usable(record: Record) -> bool:
    return not record.problem and (record.is_mail or bool(record.message.strip()))


def _field_of(record: Record, name: str) -> str | None:
    if isinstance(record.message, bytes):
        return mail_field(record.message, name)
    return cell_of(record.fields or {}, name)
