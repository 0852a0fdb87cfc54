"""Labelled messages from all the sources of one command."""

import bisect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from spamlogit.arrays import Flags
from spamlogit.errors import SpamlogitError, counted, listed, quoted, warn
from spamlogit.loader.columns import ReadOptions
from spamlogit.loader.decoding import repair_all
from spamlogit.loader.labelled_tables import LabelledRows, read_labelled_table
from spamlogit.loader.labels import Labels, canonical
from spamlogit.loader.messages import read_messages
from spamlogit.loader.streams import STDIN, name_of


@dataclass
class Dataset:
    texts: list[str] = field(default_factory=list)
    is_spam: Flags = field(default_factory=lambda: np.zeros(0, bool))
    skipped: int = 0
    mail_count: int = 0
    notes: list[str] = field(default_factory=list)
    _starts: list[int] = field(default_factory=list)
    _locators: list[Callable[[int], str]] = field(default_factory=list)

    @property
    def is_mail(self) -> bool:
        return 2 * self.mail_count > len(self.texts)

    def source(self, index: int) -> str:
        part = bisect.bisect(self._starts, index) - 1
        return self._locators[part](index - self._starts[part])

    def add(
        self, path: str, texts: list[str], is_spam: Flags, locate: Callable[[int], str]
    ) -> None:
        self._starts.append(len(self.texts))
        self._locators.append(locate)
        self.texts += texts
        self.is_spam = np.append(self.is_spam, is_spam)
        spam = int(is_spam.sum())
        self.notes.append(f"{name_of(path)}: {spam:,} spam, {len(texts) - spam:,} ham")


def load_dataset(
    tables: Sequence[str],
    spam: Sequence[str] = (),
    ham: Sequence[str] = (),
    options: ReadOptions | None = None,
) -> Dataset:
    options = options or ReadOptions()
    paths = [*tables, *spam, *ham]
    if not paths:
        raise SpamlogitError("no data: name a table, or give --spam PATH and --ham PATH")
    if paths.count(STDIN) > 1:
        raise SpamlogitError("standard input can be read only once, but - is given twice")
    dataset = Dataset()
    labels_met: set[str] = set()
    for path in tables:
        labels_met |= _add_table(dataset, path, options)
    if tables and (unmet := options.labels.spam_labels - labels_met):
        found = listed([quoted(label) for label in sorted(labels_met)])
        message = f"no row has --spam-label {quoted(min(unmet))}; the labels found are {found}"
        if not dataset.is_spam.any():
            raise SpamlogitError(message)
        warn(message)
    for is_spam, class_paths in (True, spam), (False, ham):
        for path in class_paths:
            _add_class(dataset, path, is_spam, options)
    return dataset


def _add_table(dataset: Dataset, path: str, options: ReadOptions) -> set[str]:
    """Returns the labels that it met."""
    if os.path.isdir(path):
        raise SpamlogitError(
            f"{path}: this is a folder; name the tables in it, or give it with --spam or --ham"
        )
    rows = read_labelled_table(path, options)
    meanings = _meanings(rows, options.labels)
    is_spam = np.fromiter(map(meanings.__getitem__, rows.labels), bool, len(rows.labels))
    lines = rows.lines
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
                f"{quoted(label)}; name those that mean spam with --spam-label\n"
                f"labels found: {found}"
            )
    return meanings


def _add_class(dataset: Dataset, path: str, is_spam: bool, options: ReadOptions) -> None:
    name, other_name = ("spam", "ham") if is_spam else ("ham", "spam")
    texts, sources, unreadable, contradicted = [], [], [], 0
    for batch in read_messages(path, options, include_new=is_spam):
        for record in map(batch.record, range(len(batch.texts))):
            if record.problem:
                unreadable.append(f"{record.source} ({record.problem})")
            elif record.text.strip() or record.is_mail:
                texts.append(record.text)
                sources.append(record.source)
                dataset.mail_count += record.is_mail
                contradicted += bool(record.fields and other_name in record.fields.values())
    if contradicted:
        warn(
            f"{name_of(path)}: {counted(contradicted, 'row')} labelled {other_name} will count as "
            f"{name}; give a labelled table as DATA, without --{name}"
        )
    if unreadable:
        warn(f"skipped {counted(len(unreadable), 'unreadable message')}: {listed(unreadable, 3)}")
    if not texts:
        raise SpamlogitError(f"{name_of(path)}: it holds no messages")
    repair_all(texts, sources.__getitem__, name_of(path), options.encoding)
    dataset.skipped += len(unreadable)
    dataset.add(path, texts, np.full(len(texts), is_spam), sources.__getitem__)
