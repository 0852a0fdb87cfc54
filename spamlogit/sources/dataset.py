"""Labelled messages from all the sources of one command."""

import bisect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from spamlogit.base.arrays import Flags, Indices
from spamlogit.base.errors import SpamlogitError, counted, listed, parameter, quoted, warn
from spamlogit.base.labels import Labels, canonical
from spamlogit.base.messages import Message
from spamlogit.sources.decoding import Encoding, repaired
from spamlogit.sources.messages import read_messages
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.records import warn_of_unreadable
from spamlogit.sources.streams import STDIN, name_of
from spamlogit.sources.tables.labelled import LabelledRows, read_labelled_table

# Applied to each mail as it is read. A caller that knows the model's format passes its way of
# making text, so that an archive's attachments need not fit in memory.
MailKeeper = Callable[[bytes], Message]


@dataclass
class Dataset:
    messages: list[Message] = field(default_factory=list)
    is_spam: Flags = field(default_factory=lambda: np.zeros(0, bool))
    skipped: int = 0
    mail_count: int = 0
    table_rows: int = 0  # these come first, and then the spam and the ham that were given apart
    notes: list[str] = field(default_factory=list)
    _starts: list[int] = field(default_factory=list)
    _locators: list[Callable[[int], str]] = field(default_factory=list)

    @property
    def is_mail(self) -> bool:
        return 2 * self.mail_count > len(self.messages)

    def source(self, index: int) -> str:
        part = bisect.bisect(self._starts, index) - 1
        return self._locators[part](index - self._starts[part])

    def teaching_order(self) -> Indices:
        """The tables' rows as they stand, and then the two classes evenly interleaved."""
        is_spam = self.is_spam[self.table_rows :]
        share_before = np.empty(len(is_spam))
        for rows in is_spam, ~is_spam:
            share_before[rows] = (np.arange(rows.sum()) + 0.5) / max(rows.sum(), 1)
        interleaved = self.table_rows + share_before.argsort(kind="stable")
        return np.append(np.arange(self.table_rows), interleaved)

    def add(
        self, path: str, messages: Sequence[Message], is_spam: Flags, locate: Callable[[int], str]
    ) -> None:
        self._starts.append(len(self.messages))
        self._locators.append(locate)
        self.messages += messages
        self.is_spam = np.append(self.is_spam, is_spam)
        spam = int(is_spam.sum())
        self.notes.append(f"{name_of(path)}: {spam:,} spam, {len(messages) - spam:,} ham")


def load_dataset(
    tables: Sequence[str],
    spam: Sequence[str] = (),
    ham: Sequence[str] = (),
    options: ReadOptions | None = None,
    keep_mail: MailKeeper = bytes,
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
    dataset = Dataset()
    labels_met: set[str] = set()
    for path in tables:
        labels_met |= _add_table(dataset, path, options)
    dataset.table_rows = len(dataset.messages)
    if tables and (unmet := options.labels.spam_labels - labels_met):
        found = listed([quoted(label) for label in sorted(labels_met)])
        asked = parameter("spam_label", quoted(min(unmet)))
        message = f"no row has {asked}; the labels found are {found}"
        if not dataset.is_spam.any():
            raise SpamlogitError(message)
        warn(message)
    for is_spam, class_paths in (True, spam), (False, ham):
        for path in class_paths:
            _add_class(dataset, path, is_spam, options, keep_mail)
    return dataset


def _add_table(dataset: Dataset, path: str, options: ReadOptions) -> set[str]:
    """Returns the labels that it met."""
    if os.path.isdir(path):
        raise SpamlogitError(
            f"{path}: this is a folder; name the tables in it, or give it with "
            f"{parameter('spam')} or {parameter('ham')}"
        )
    rows = read_labelled_table(path, options)
    lines = rows.lines
    _repair(rows.texts, lambda index: f"line {lines[index]}", rows.name, options.encoding)
    meanings = _meanings(rows, options.labels)
    is_spam = np.fromiter(map(meanings.__getitem__, rows.labels), bool, len(rows.labels))
    dataset.notes += rows.notes
    dataset.add(path, rows.texts, is_spam, lambda index: f"{path}:{lines[index]}")
    dataset.skipped += sum(map(len, rows.skipped.values()))
    return set(map(canonical, meanings))


def _meanings(rows: LabelledRows, labels: Labels) -> dict[str, bool | None]:
    meanings = {label: labels.is_spam(label) for label in dict.fromkeys(rows.labels)}
    for label, meaning in meanings.items():
        if meaning is None:
            found = listed([quoted(name, 20) for name in dict.fromkeys(map(canonical, meanings))])
            raise SpamlogitError(
                f"{rows.name}:{rows.lines[rows.labels.index(label)]}: unknown label "
                f"{quoted(label)}; name those that mean spam with {parameter('spam_label')}\n"
                f"labels found: {found}"
            )
    return meanings


def _add_class(
    dataset: Dataset, path: str, is_spam: bool, options: ReadOptions, keep_mail: MailKeeper
) -> None:
    name, other_name = ("spam", "ham") if is_spam else ("ham", "spam")
    texts: list[str] = []  # blank in a mail's place
    mails: dict[int, Message] = {}
    sources, unreadable, contradicted = [], [], 0
    for batch in read_messages(path, options, role="spam" if is_spam else "ham"):
        for source, message, fields, problem in map(batch.record, range(len(batch.messages))):
            if problem:
                unreadable.append(f"{source} ({problem})")
            elif isinstance(message, bytes):
                mails[len(texts)] = keep_mail(message)
                texts.append("")
                sources.append(source)
            elif message.strip():
                texts.append(message)
                sources.append(source)
                contradicted += bool(fields and other_name in fields.values())
    if contradicted:
        warn(
            f"{name_of(path)}: {counted(contradicted, 'row')} labelled {other_name} will count as "
            f"{name}; give a labelled table as DATA, without {parameter(name)}"
        )
    warn_of_unreadable(unreadable)
    if not texts:
        raise SpamlogitError(f"{name_of(path)}: it holds no messages")
    _repair(texts, sources.__getitem__, name_of(path), options.encoding)
    dataset.skipped += len(unreadable)
    dataset.mail_count += len(mails)
    messages = [mails.get(index, text) for index, text in enumerate(texts)]
    dataset.add(path, messages, np.full(len(texts), is_spam), sources.__getitem__)


def _repair(texts: list[str], locate: Callable[[int], str], name: str, encoding: Encoding) -> None:
    """Replaces undecodable bytes in place, and says so."""
    damaged = encoding.damaged(texts, name)
    for index in damaged:
        texts[index] = repaired(texts[index])
    if damaged:
        warn(
            f"{name}: replaced bytes that are not {encoding.name} in "
            f"{counted(len(damaged), 'message')}, first at {locate(damaged[0])}; "
            f"name the encoding with {parameter('encoding')} (cp1252?)"
        )
