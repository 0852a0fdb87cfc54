"""Reads one labelled table as a stream, and accounts for every row."""

import contextlib
import itertools
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator

from spamlogit.base.errors import SpamlogitError, counted, listed, parameter, quoted, warn
from spamlogit.base.labels import canonical, has_three_signs
from spamlogit.sources.account import Account
from spamlogit.sources.decoding import Repairs
from spamlogit.sources.mailboxes.headers import looks_like_mail
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.own_csv import PICKED_COLUMN
from spamlogit.sources.records import InputRow
from spamlogit.sources.streams import name_of, open_bytes, suffix_of
from spamlogit.sources.tables.columns import is_wordpress_status
from spamlogit.sources.tables.delimited import STRAY_QUOTE
from spamlogit.sources.tables.detect import TABLE_SUFFIXES
from spamlogit.sources.tables.json_lines import cell_of
from spamlogit.sources.tables.rows import NoLabelledRows, Problem, Rows
from spamlogit.sources.tables.table import Table, open_table

NO_LABEL = Problem("it has no label", skipped="with no label")
MOST_STRAY_QUOTES = 0.05  # of the rows; with more, the file quotes in some other way
MOST_LABELS = 1_000  # that are gathered for the error about an unknown one
_HAM, _SPAM, _SKIPPED, _UNKNOWN = range(4)
# In WordPress, 1 is an approved comment, and 0 is one that still waits for a moderator.
_OF_WORDPRESS = dict.fromkeys(("1", "approved", "approve"), _HAM) | dict.fromkeys(
    ("0", "hold", "unapproved", "trash", "post-trashed"), _SKIPPED
)


@contextlib.contextmanager
def open_labelled_table(path: str, options: ReadOptions) -> Iterator[Table]:
    with open_bytes(path) as stream:
        if suffix_of(path) not in TABLE_SUFFIXES and looks_like_mail(stream.peek(4096)):
            raise SpamlogitError(
                f"{path}: this is mail, not a table; give it with {parameter('spam')} or "
                f"{parameter('ham')}"
            )
        table = open_table(stream, path, options, labelled=True)
        assert isinstance(table, Table)
        yield table


class LabelledTable:
    """`texts()` reads it. The attributes then hold the rest, for the rows that it gave."""

    def __init__(self, path: str, options: ReadOptions) -> None:
        self._path, self._options, self.name = path, options, name_of(path)
        self.is_spam, self.lines = bytearray(), array("I")
        self.columns: dict[str, list[str]] = {name: [] for name in options.other_columns}
        self.columns_found: set[str] = set()
        self.column_names: list[str] = []  # to show where one is not found
        self.skipped: defaultdict[str, list[int]] = defaultdict(list)
        self.picked: list[str] = []  # where it is a file of `label`
        self.notes: list[str] = []
        self.rows: list[InputRow] = []  # all of them, with `ReadOptions.keeps_rows`
        self._labels, self._columns_read = options.labels, ("", "")
        self._counts = Counter[str]()  # by label as typed
        self._codes: dict[str, int] = {}  # likewise
        self._own_codes: dict[str, int] = {}  # where this kind of export has its own meanings
        self._first_unknown: tuple[int, str] | None = None
        self._joined: list[int] = []
        self._hiding_rows: list[int] = []
        self._repairs, self._empty_texts = Repairs(options.encoding, self.name), 0

    @property
    def labels(self) -> list[str]:
        found = (canonical(label) for label in self._codes if not self._labels.is_missing(label))
        return list(dict.fromkeys(found))

    @property
    def account(self) -> Account:
        by_code = defaultdict[int, Counter[str]](Counter)
        for label, count in self._counts.items():
            by_code[self._codes[label]][canonical(label)] += count
        spam, ham = by_code[_SPAM], by_code[_HAM]
        values = dict(spam.most_common()), dict(ham.most_common())
        return Account(self.name, spam.total(), ham.total(), *self._columns_read, *values)

    def texts(self) -> Iterator[list[str]]:
        with open_labelled_table(self._path, self._options) as table:
            header = table.layout and table.layout.header
            self._labels, self._columns_read = table.labels_under(self._labels), table.columns_read
            if is_wordpress_status(table.label_name) and self._labels.named <= {"spam"}:
                self._own_codes = _OF_WORDPRESS
            for rows in table.rows:
                yield self._take(rows, has_picked=PICKED_COLUMN in (header or ()))
                if self._first_unknown and len(self._codes) > MOST_LABELS:
                    break
        if layout := table.layout:
            if layout.titles:
                self.notes.append(f"{self.name}: skipped the title, {_at(layout.titles)}")
            if layout.header_is_guessed:
                warn(f"{self.name}:{layout.first_line - 1}: read this line as a header")
        self._report_rows()
        self._repairs.report(len(self.lines))
        self._refuse_unknown_label()
        self._refuse_a_third_value()

    def _take(self, rows: Rows, *, has_picked: bool) -> list[str]:
        self._joined += rows.joined
        self._hiding_rows += rows.hiding_rows
        self._counts.update(counts := Counter(rows.labels))
        for label in counts:
            if label not in self._codes:
                self._codes[label] = self._code_of(label)
        codes = bytes(map(self._codes.__getitem__, rows.labels))
        if not self._first_unknown and (at := codes.find(_UNKNOWN)) >= 0:
            self._first_unknown = rows.lines[at], rows.labels[at]
        texts, lines, kept = rows.texts, rows.lines, list(range(len(codes)))
        if _SKIPPED in codes:
            for index in (index for index in kept if codes[index] == _SKIPPED):
                self._skip(lines[index], rows.problems.get(index), rows.labels[index])
            kept = [index for index in kept if codes[index] != _SKIPPED]
            texts, lines = [texts[index] for index in kept], [lines[index] for index in kept]
        if self._options.keeps_rows:
            place_of = dict(zip(kept, itertools.count(len(self.lines))))
            self.rows += (InputRow(rows.fields(at), place_of.get(at)) for at in range(len(codes)))
        self.is_spam += codes.replace(bytes([_SKIPPED]), b"")
        self.lines.extend(lines)
        self._empty_texts += texts.count("")
        self._repairs.apply(texts, lambda index: f"line {lines[index]}")
        for name, values in self.columns.items():
            values += (self._value(rows, index, name) for index in kept)
        if has_picked:
            self.picked += (self._value(rows, index, PICKED_COLUMN) for index in kept)
        return texts

    def _code_of(self, label: str) -> int:
        if canonical(label) in self._own_codes:
            return self._own_codes[canonical(label)]
        if self._labels.is_missing(label):
            return _SKIPPED
        if (meaning := self._labels.is_spam(label)) is None:
            return _SKIPPED if self._labels.names_both_classes else _UNKNOWN
        return _SPAM if meaning else _HAM

    def _value(self, rows: Rows, index: int, column: str) -> str:
        fields = rows.fields(index) or {}
        if (value := cell_of(fields, column)) is None:
            self.column_names = self.column_names or list(fields)
            return ""
        self.columns_found.add(column)
        return value

    def _skip(self, line: int, problem: Problem | None, label: str) -> None:
        reason = (problem or NO_LABEL).skipped
        if problem and reason is None:
            raise SpamlogitError(f"{self.name}:{line}: cannot read the row: {problem.cause}")
        if label and self._labels.names_both_classes and not self._labels.is_missing(label):
            is_one_of_few = len(self._codes) < 20
            reason = (
                f"with the label {quoted(canonical(label))}"
                if is_one_of_few
                else "with another label"
            )
        elif label:
            reason = f"{reason} but {canonical(label)!r}"
        self.skipped[str(reason)].append(line)

    def _report_rows(self) -> None:
        name, stray = self.name, self.skipped.get(str(STRAY_QUOTE.skipped), [])
        if len(stray) > max(MOST_STRAY_QUOTES * len(self.lines), 1):
            raise SpamlogitError(f"{name}:{stray[0]}: cannot read the row: {STRAY_QUOTE.cause}")
        if self._joined:
            rows = counted(len(self._joined), "row")
            self.notes.append(f"{name}: joined text that ran into more columns in {rows}")
        if self._hiding_rows:
            warn(
                f"{name}: a text holds what looks like more rows, at {_at(self._hiding_rows)}; "
                "check for a quote that is not closed"
            )
        for reason, lines in self.skipped.items():
            warn(f"{name}: skipped {counted(len(lines), 'row')} {reason}: {_at(lines)}")
        if 2 * self._empty_texts > len(self.lines):
            asked = parameter("text_column")
            raise SpamlogitError(
                f"{name}: most texts are empty; name the right column with {asked}"
            )
        if not self.lines:
            raise NoLabelledRows(f"{name}: no row has both a label and a text")

    def _refuse_unknown_label(self) -> None:
        if self._first_unknown:
            line, label = self._first_unknown
            raise SpamlogitError(
                f"{self.name}:{line}: unknown label {quoted(label)}; name those that mean spam "
                f"with {parameter('spam_label')}, or ham with {parameter('ham_label')}\n"
                f"labels found: {listed([quoted(name, 20) for name in self.labels])}"
            )

    def _refuse_a_third_value(self) -> None:
        """With `ham` too, two ways of writing labels are mixed. Without, 1 may mean "approved"."""
        found = set(self.labels)
        if self._own_codes or self._labels.named:
            return
        if has_three_signs(found):
            raise SpamlogitError(
                f"{self.name}: the labels have both -1 and 0, so it is not clear which is ham; "
                f"name the classes with {parameter('spam_label')} and {parameter('ham_label')}"
            )
        if "spam" not in found or "ham" in found or self._labels.is_spam("1") is False:
            return
        if flags := sorted(found & {"1", "true", "yes"}):
            raise SpamlogitError(
                f"{self.name}: the labels have both 'spam' and {quoted(flags[0])}, so it is not "
                f"clear what {quoted(flags[0])} means; name all that mean spam with "
                f"{parameter('spam_label')}\n"
                f"labels found: {listed([quoted(name, 20) for name in self.labels])}"
            )


def _at(lines: list[int]) -> str:
    return f"line{'s' if len(lines) > 1 else ''} {listed(lines)}"
