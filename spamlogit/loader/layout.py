"""Finds a table's delimiter, header and columns from a sample of its lines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from spamlogit.errors import SpamlogitError
from spamlogit.limits import COLUMNS
from spamlogit.loader.columns import (
    Columns,
    ReadOptions,
    is_label_name,
    is_named,
    is_text_name,
    is_unnamed,
)
from spamlogit.loader.labels import canonical
from spamlogit.loader.lines import Lines
from spamlogit.loader.rows import Dialect, split_rows, tsv_is_quoted

DELIMITERS = "\t,;|"  # in order of preference
SAMPLE_LINES = 2000
MOST_TITLE_ROWS = 30

Sample = list[tuple[int, list[str]]]  # rows that are not empty, each with its line number


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    header: list[str] | None
    titles: list[int]  # the lines above the header that are not empty
    first_line: int  # of the data
    text: int
    label: int | None
    width: int  # without the unnamed columns at the end
    header_is_guessed: bool

    def mended(self, cells: list[str], options: ReadOptions) -> list[str]:
        """A row that is too wide, with the text that spilt over its neighbours joined back."""
        end = len(cells)
        while end > self.width and not cells[end - 1].strip():
            end -= 1
        after = self.text + 1 + end - self.width
        if self.text < self.width - 1:  # later columns were pushed along, unless they look right
            if self.label is not None and self.label > self.text:
                if options.labels.is_known(cells[self.label]):
                    return cells
            elif len(cells) <= len(self.header or ()):
                return cells
        text = self.dialect.delimiter.join(cells[self.text : after])
        return [*cells[: self.text], text, *cells[after:]]


class Shape:
    """How a table's first lines look under one delimiter."""

    def __init__(self, head: list[str], delimiter: str, options: ReadOptions) -> None:
        self._options = options
        if delimiter == "\t":
            self.dialect = Dialect(delimiter, tsv_is_quoted(head, options.labels))
        else:
            # A space after the delimiter matters only where it hides an opening quote.
            seconds = [line.partition(delimiter)[2] for line in head if delimiter in line]
            padded = all(second.startswith(" ") for second in seconds)
            self.dialect = Dialect(delimiter, padded=padded and any(s[1:2] == '"' for s in seconds))
        self.rows: Sample = [
            (number, cells[:COLUMNS])
            for rows in split_rows([Lines(1, head)], self.dialect, options.labels)
            for number, cells in rows
            if isinstance(cells, list) and any(map(str.strip, cells))
        ]
        self._widths = Counter(len(cells) for _, cells in self.rows)

    @cached_property
    def _labelled(self) -> list[bool]:
        is_known = self._options.labels.is_known
        return [len(cells) > 1 and any(map(is_known, cells)) for _, cells in self.rows]

    @cached_property
    def header_index(self) -> int | None:
        """Of the row that holds most of the usual column names, above any labelled row."""
        best, best_count = None, 0
        for index, (_, cells) in enumerate(self.rows[:MOST_TITLE_ROWS]):
            names = self._names_in(index)
            if (
                names
                and len(cells) == 1
                and (index or (self._usual_width > 1 and any(self._labelled)))
            ):
                continue  # a title
            if names > best_count:
                best, best_count = index, names
            elif self._labelled[index] and not names and len(cells) >= self._usual_width:
                break
            if names > 1:
                break
        return best

    def _names_in(self, index: int) -> int:
        """1 for a text's name, and 1 for a label's."""
        options, cells = self._options, self.rows[index][1]
        values = set(map(canonical, cells))
        is_text = any(is_text_name(c) or is_named(c, options.text_column) for c in cells)
        if "ham" in values or (self._labelled[index] and not (is_text and "spam" in values)):
            return 0  # of all labels, only `spam` is also a column's name
        below = [row for _, row in self.rows[index + 1 : index + 50]]

        def heads_labels(column: int) -> bool:
            return any(options.labels.is_known(row[column]) for row in below if column < len(row))

        is_label = any(
            is_named(cell, options.label_column)
            or (is_label_name(cell) and (is_text or heads_labels(at) or not any(self._labelled)))
            for at, cell in enumerate(cells)
        )
        return is_text + is_label

    @cached_property
    def _usual_width(self) -> int:
        return max(self._widths, key=lambda width: (self._widths[width], width), default=0)

    @cached_property
    def _body(self) -> slice:
        """The rows under the header, or under any title."""
        if self.header_index is not None:
            return slice(self.header_index + 1, None)
        return slice(self._title_count, None)

    @property
    def labelled_share(self) -> float:
        labelled = self._labelled[self._body]
        return sum(labelled) / max(len(labelled), 1)

    @property
    def is_regular(self) -> bool:
        widths = [len(cells) for _, cells in self.rows[self._body]] or [self._usual_width]
        return self._usual_width > 1 and widths.count(self._usual_width) >= 0.8 * len(widths)

    @property
    def evidence(self) -> tuple[int, ...]:
        """Greater for the delimiter that the file more likely uses."""
        index = self.header_index
        names = self._names_in(index) if index is not None and len(self.rows[index][1]) > 1 else 0
        return names, sum(self._labelled), len(self.rows) - self._widths[1]

    def layout(self, source: str, dialect: Dialect, labelled: bool) -> Layout:
        if not self.rows:
            raise SpamlogitError(f"{source}: no row can be read; is a quote left open on line 1?")
        index, guessed = self.header_index, False
        if index is None:
            index, guessed = self._guess_header(), True
        header = None if index is None else self.rows[index][1]
        if header and "spam" in header and self.labelled_share:  # a name, or a label?
            guessed |= any("ham" in cells for _, cells in self.rows)
        titles = self.rows[: self._title_count if index is None else index]
        body = self.rows[len(titles) + (header is not None) :]
        columns = Columns(source, header, [cells for _, cells in body], self._options)
        if labelled and not body:
            raise SpamlogitError(f"{source}: it has a header, but no messages")
        label = columns.label() if labelled else None
        text = columns.text(label)
        if header is None:
            widths = Counter(_filled_width(cells) for _, cells in body)
            width = min(w for w, count in widths.items() if 10 * count >= max(widths.values()))
        else:
            width = max((i + 1 for i, name in enumerate(header) if not is_unnamed(name)), default=0)
        return Layout(
            dialect,
            header,
            [number for number, _ in titles],
            self.rows[index][0] + 1 if index is not None else titles[-1][0] + 1 if titles else 1,
            text,
            label,
            max(width, text + 1, 0 if label is None else label + 1),
            guessed and header is not None,
        )

    @cached_property
    def _title_count(self) -> int:
        """Of the leading rows that fill only their first cell, where the rest fill more."""
        for index, (_, cells) in enumerate(self.rows[:MOST_TITLE_ROWS]):
            if _filled_width(cells) > 1 or self._options.labels.is_known(cells[0]):
                return index if self._usual_width > 1 else 0
        return 0

    def _guess_header(self) -> int | None:
        """A row of short names in any language, directly above the labelled rows."""
        index = self._title_count
        cells = self.rows[index][1]
        is_short = all(len(cell) < 40 and len(cell.split()) <= 2 for cell in cells)
        if not is_short or self._labelled[index] or not any(self._labelled):
            return None
        # A label that --spam-label leaves unnamed comes again further down; a name does not.
        for _, row in self.rows[index + 1 :]:
            if any(a.strip() and a == b for a, b in zip(cells, row, strict=False)):
                return None
        return index if sum(bool(cell.strip()) for cell in cells) > 1 else None


def _filled_width(cells: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)


def find_shape(lines: Sequence[str], suffix: str, options: ReadOptions) -> Shape:
    head = list(lines[:SAMPLE_LINES])
    # The sample should not end inside a quoted field.
    is_open = sum(line.count('"') for line in head) % 2
    for line in lines[SAMPLE_LINES : 50 * SAMPLE_LINES] if is_open else ():
        head.append(line)
        if line.count('"') % 2:
            break
    delimiters = sorted(DELIMITERS, key=lambda mark: not (mark == "," and suffix == ".csv"))
    return max((Shape(head, mark, options) for mark in delimiters), key=lambda s: s.evidence)
