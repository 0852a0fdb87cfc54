"""How a delimited file quotes its cells."""

import contextlib
import csv
import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spamlogit.base.labels import Labels
from spamlogit.base.limits import LINE_CHARS


class Dialect(NamedTuple):
    delimiter: str  # none, where the cells came ready split
    quoted: bool | None = True  # None until a field opens with a quote
    padded: bool = False  # a space follows each delimiter

    def reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.padded, strict=True
        )


@contextlib.contextmanager
def long_fields() -> Iterator[None]:
    """`csv` has one limit for the whole process, so it is raised only while a batch is parsed."""
    before = csv.field_size_limit(LINE_CHARS)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def find_dialect(
    lines: Sequence[str], delimiter: str, labels: Labels, complete: bool = False
) -> Dialect:
    if delimiter == "\t":
        return Dialect(delimiter, quoted=tsv_is_quoted([lines], labels, complete))
    if delimiter == "|" and _has_stray_quotes_only(lines):
        return Dialect(delimiter, quoted=False)
    # A space after the delimiter matters only where it hides an opening quote.
    seconds = [line.partition(delimiter)[2] for line in lines if delimiter in line]
    is_spaced = all(second.startswith(" ") for second in seconds)
    return Dialect(delimiter, padded=is_spaced and any(s[1:2] == '"' for s in seconds))


def _has_stray_quotes_only(lines: Sequence[str]) -> bool:
    """`label|text` is often written with no quoting, and then a text may open with `"`."""
    if sum(line.startswith('"') or '|"' in line for line in lines) > len(lines) / 20:
        return False
    reader = Dialect("|").reader(lines)
    try:
        with long_fields():
            deque(reader, maxlen=0)
    except csv.Error:
        return True
    return False


def _holds_a_row(cell: str, delimiter: str, labels: Labels) -> bool:
    """Whether a quoted cell seems to have swallowed a labelled line."""
    lines = cell.splitlines()
    starts = (line.partition(delimiter)[0] for line in lines[1:] if delimiter in line)
    ends = (line.rpartition(delimiter)[2] for line in lines[:-1] if delimiter in line)
    return any(map(labels.is_known, starts)) or any(map(labels.is_known, ends))


def tsv_is_quoted(
    batches: Iterable[Sequence[str]], labels: Labels, complete: bool = False
) -> bool | None:
    """Most TSV has no quoting, and a text may open with `"`. Spreadsheets and pandas do quote.

    Quotes count as quoting only if a CSV writer could have put every one of them there.
    None means that these lines, which are not the complete file, do not tell. They are read twice.
    """
    has_quote = False
    for lines in batches:
        if '"' in (text := "".join(lines)):
            has_quote = True
            if '\t"' in text or any(line.startswith('"') for line in lines):
                with long_fields():
                    every_line = itertools.chain.from_iterable(batches)
                    return _a_writer_put_every_quote(every_line, labels, complete)
    return False if complete or has_quote else None


def _a_writer_put_every_quote(lines: Iterator[str], labels: Labels, complete: bool) -> bool:
    of_row: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            of_row.append(line)
            yield line

    # By column: whether such cells hold a comma.
    needlessly_quoted: defaultdict[int, set[bool]] = defaultdict(set)
    bare: defaultdict[int, set[bool]] = defaultdict(set)
    was_quoted = False
    try:
        for number, cells in enumerate(Dialect("\t").reader(remembered())):
            raw, place = "".join(of_row), 0
            if len(of_row) > 1 and any(_holds_a_row(cell, "\t", labels) for cell in cells):
                return False
            for column, cell in enumerate(cells):
                if not raw.startswith('"', place):
                    if '"' in cell and len(cells) > 1:
                        return False
                    if number and cell and not labels.is_known(cell):
                        bare[column].add("," in cell)
                    place += len(cell) + 1
                    continue
                if cell and number and not any(special in cell for special in '"\t\r\n'):
                    needlessly_quoted[column].add("," in cell)
                place += len(cell) + cell.count('"') + 3
            was_quoted |= '"' in raw
            of_row.clear()
    except csv.Error:
        # A sample may end inside a quoted field, but that field alone proves nothing.
        if complete or next(lines, None) is not None or not was_quoted:
            return False
    # Some writers quote every text, and Excel quotes every text that holds a comma.
    return all(
        column not in bare or (commas, bare[column]) == ({True}, {False})
        for column, commas in needlessly_quoted.items()
    )
