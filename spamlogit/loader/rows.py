"""Lines of a CSV or TSV file as rows of cells."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spamlogit.limits import LINE_CHARS
from spamlogit.loader.labels import Labels
from spamlogit.loader.lines import Lines

csv.field_size_limit(LINE_CHARS)
TOO_LONG = f"it is longer than the limit of {LINE_CHARS:,} characters"
BAD_QUOTE = 'a quote is not closed, or stands inside a quoted field; write it there as ""'

# The number of a row's first line, then its cells, or why it cannot be read.
Row = tuple[int, list[str] | str]


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool | None = True  # None until a field opens with a quote
    padded: bool = False  # a space follows each delimiter


def split_rows(batches: Iterable[Lines], dialect: Dialect, labels: Labels) -> Iterator[list[Row]]:
    """The rows that each batch completes. After a broken row, reading resumes on its next line."""
    delimiter, quoted, _ = dialect
    open_row, parsed = Lines(0, []), 0
    for first, lines, _ in batches:
        if quoted is None:
            quoted = tsv_is_quoted(lines, labels)
        if quoted:
            open_row = Lines(first - len(open_row.lines), open_row.lines)
            open_row.lines.extend(lines)
            # Parsing a long open field again for every batch would take quadratic time.
            may_close = sum(line.count('"') for line in lines) % 2
            if parsed < 1000 or may_close or len(open_row.lines) > 2 * parsed:
                rows, open_row = _split_quoted(open_row, dialect, final=False)
                parsed = len(open_row.lines)
                yield rows
        else:
            cells = [
                line.rstrip("\r\n").split(delimiter) if len(line) <= LINE_CHARS else TOO_LONG
                for line in lines
            ]
            yield list(enumerate(cells, first))
    yield _split_quoted(open_row, dialect, final=True)[0]


def _split_quoted(batch: Lines, dialect: Dialect, final: bool) -> tuple[list[Row], Lines]:
    """The complete rows, and the lines of one whose quote is still open."""
    first, lines, _ = batch
    rows: list[Row] = []
    start = end = 0
    ran_out = False

    def feed() -> Iterator[str]:
        nonlocal end, ran_out
        while end < len(lines):
            end += 1
            if len(lines[end - 1]) > LINE_CHARS:
                raise csv.Error("over the limit")
            yield lines[end - 1]
        ran_out = True

    while start < len(lines):
        end, ran_out = start, False
        reader = csv.reader(
            feed(), delimiter=dialect.delimiter, skipinitialspace=dialect.padded, strict=True
        )
        try:
            for cells in reader:
                rows.append((first + start, cells))
                start = end
        except csv.Error as error:
            if ran_out and not final:
                break
            problem = BAD_QUOTE
            if "limit" in str(error):
                problem = TOO_LONG + (", or a quote is not closed" if end > start + 1 else "")
            elif "new-line" in str(error):
                problem = "a carriage return stands outside quotes; quote the text that holds it"
            rows.append((first + start, problem))
            start += 1
    return rows, Lines(first + start, lines[start:])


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
    reader = csv.reader(lines, delimiter="\t", strict=True)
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
