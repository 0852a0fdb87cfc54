"""Reads one labelled table whole, and accounts for every row."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field

from spamlogit.base.errors import SpamlogitError, counted, listed, parameter, warn
from spamlogit.sources.mailboxes.recognise import looks_like_mail
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.streams import open_bytes, suffix_of
from spamlogit.sources.tables.delimited import DelimitedReader
from spamlogit.sources.tables.detect import TABLE_SUFFIXES, labelled_reader
from spamlogit.sources.tables.head import Head
from spamlogit.sources.tables.layout import Layout
from spamlogit.sources.tables.rows import Problem, Reader, Rows
from spamlogit.sources.tables.spreadsheet import PROBABILITY_COLUMN, unguarded

NO_LABEL = Problem("it has no label", skipped="with no label")


@dataclass
class LabelledRows:
    name: str
    texts: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    skipped: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    joined: list[int] = field(default_factory=list)
    hiding_rows: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _shared: dict[str, str] = field(default_factory=dict)  # one object a label, not one a row

    def extend(self, rows: Rows) -> None:
        self.joined += rows.joined
        self.hiding_rows += rows.hiding_rows
        texts, labels, lines = rows.texts, rows.labels, rows.lines
        if "" in labels:
            for index in [index for index, label in enumerate(labels) if not label]:
                self._skip(lines[index], rows.problems.get(index, NO_LABEL))
            texts = [text for text, label in zip(texts, labels, strict=True) if label]
            lines = [line for line, label in zip(lines, labels, strict=True) if label]
            labels = list(filter(None, labels))
        self.texts += texts
        self.labels += map(self._shared.setdefault, labels, labels)
        self.lines.extend(lines)

    def _skip(self, line: int, problem: Problem) -> None:
        if problem.skipped is None:
            raise SpamlogitError(f"{self.name}:{line}: cannot read the row: {problem.cause}")
        self.skipped[problem.skipped].append(line)


def read_labelled_table(path: str, options: ReadOptions) -> LabelledRows:
    with open_bytes(path) as stream:
        if suffix_of(path) not in TABLE_SUFFIXES and looks_like_mail(stream.peek(4096)):
            raise SpamlogitError(
                f"{path}: this is mail, not a table; give it with {parameter('spam')} or "
                f"{parameter('ham')}"
            )
        head = Head(stream, path, options.encoding)
        reader = _read_to_the_end(head, options)
    found = LabelledRows(head.sample.name)
    for rows in reader.read(head.batches()):
        found.extend(rows)
    if isinstance(reader, DelimitedReader):
        _report_layout(found, reader.layout)
        if PROBABILITY_COLUMN in (reader.layout.header or ()):
            found.texts = list(map(unguarded, found.texts))
    _report_rows(found)
    return found


def _read_to_the_end(head: Head, options: ReadOptions) -> Reader:
    """The reader is chosen first, so that a file which is no table is refused at once."""
    head.read_sample()
    try:
        reader = labelled_reader(head.sample, options)
    except SpamlogitError:
        options.encoding.damaged(head.sample.first_lines, head.sample.name)  # the likelier cause
        raise
    head.read_all()
    if isinstance(reader, DelimitedReader):
        return reader.for_whole_file(head.sample.lines)
    return reader


def _report_layout(found: LabelledRows, layout: Layout) -> None:
    if layout.titles:
        found.notes.append(f"{found.name}: passed over the title, {_at(layout.titles)}")
    if layout.header_is_guessed:
        warn(f"{found.name}:{layout.first_line - 1}: took this line for a header")


def _report_rows(found: LabelledRows) -> None:
    name = found.name
    if found.joined:
        rows = counted(len(found.joined), "row")
        found.notes.append(f"{name}: joined text that spilt into more columns in {rows}")
    if found.hiding_rows:
        warn(
            f"{name}: a text holds what looks like more rows, at {_at(found.hiding_rows)}; "
            "check for a quote that is not closed"
        )
    for reason, lines in found.skipped.items():
        warn(f"{name}: skipped {counted(len(lines), 'row')} {reason}: {_at(lines)}")
    if 2 * found.texts.count("") > len(found.texts):
        raise SpamlogitError(
            f"{name}: most texts are empty; name the right column with {parameter('text_column')}"
        )
    if not found.texts:
        raise SpamlogitError(f"{name}: no row has both a label and a text")


def _at(lines: list[int]) -> str:
    return f"line{'s' if len(lines) > 1 else ''} {listed(lines)}"
