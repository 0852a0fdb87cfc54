"""How a delimited file quotes its cells."""

import contextlib
import csv
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spamlogit.base.labels import Labels
from spamlogit.base.limits import LINE_CHARS


class Dialect(NamedTuple):
    delimiter: str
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
        return Dialect(delimiter, quoted=tsv_is_quoted(lines, labels, complete))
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


def holds_a_row(cell: str, delimiter: str, labels: Labels) -> bool:
    """Whether a quoted cell seems to have swallowed a labelled line."""
    lines = cell.splitlines()
    starts = (line.partition(delimiter)[0] for line in lines[1:] if delimiter in line)
    ends = (line.rpartition(delimiter)[2] for line in lines[:-1] if delimiter in line)
    return any(map(labels.is_known, starts)) or any(map(labels.is_known, ends))


def tsv_is_quoted(lines: Sequence[str], labels: Labels, complete: bool = False) -> bool | None:
    """Most TSV has no quoting, and a text may open with `"`. Spreadsheets and pandas do quote.

    Quotes count as quoting only if a CSV writer could have put every one of them there.
    None means that these lines, which are not the complete file, do not tell.
    """
    if not any(line.startswith('"') or '\t"' in line for line in lines):
        return False if complete or any('"' in line for line in lines) else None
    with long_fields():
        return _a_writer_put_every_quote(lines, labels, complete)


def _a_writer_put_every_quote(lines: Sequence[str], labels: Labels, complete: bool) -> bool:
    reader = Dialect("\t").reader(lines)
    needlessly_quoted: dict[int, list[str]] = {}
    bare: dict[int, list[str]] = {}
    start = 0
    try:
        for cells in reader:
            raw, place = "".join(lines[start : reader.line_num]), 0
            if reader.line_num > start + 1 and any(holds_a_row(c, "\t", labels) for c in cells):
                return False
            for column, cell in enumerate(cells):
                if not raw.startswith('"', place):
                    if '"' in cell and len(cells) > 1:
                        return False
                    if start and cell and not labels.is_known(cell):
                        bare.setdefault(column, []).append(cell)
                    place += len(cell) + 1
                    continue
                if cell and start and not any(special in cell for special in '"\t\r\n'):
                    needlessly_quoted.setdefault(column, []).append(cell)
                place += len(cell) + cell.count('"') + 3
            start = reader.line_num
    except csv.Error:
        # A sample may end inside a quoted field, but that field alone proves nothing.
        was_quoted = any('"' in line for line in lines[:start])
        if complete or reader.line_num < len(lines) or not was_quoted:
            return False
    # Some writers quote every text, and Excel quotes every text that holds a comma.
    return all(
        column not in bare
        or (all("," in cell for cell in cells) and not any("," in cell for cell in bare[column]))
        for column, cells in needlessly_quoted.items()
    )
