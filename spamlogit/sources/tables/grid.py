"""A table's first lines as cells, under one delimiter."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamlogit.base.labels import Labels
from spamlogit.base.limits import COLUMNS
from spamlogit.sources.lines import Lines
from spamlogit.sources.tables.cells import CellRow, split_rows
from spamlogit.sources.tables.dialect import Dialect, find_dialect


class Grid(NamedTuple):
    """The lists have an item for each row that is readable and not empty."""

    dialect: Dialect
    lines: list[int]
    rows: list[list[str]]
    is_labelled: list[bool]  # one of its cells is a label
    usual_width: int


def grid_of(lines: Sequence[str], delimiter: str, labels: Labels) -> Grid:
    dialect = find_dialect(lines, delimiter, labels)
    batches = split_rows([Lines(1, list(lines))], dialect, labels)
    return grid_of_cells(itertools.chain.from_iterable(batches), dialect, labels)


def grid_of_cells(cell_rows: Iterable[CellRow], dialect: Dialect, labels: Labels) -> Grid:
    numbered = {
        number: cells[:COLUMNS]
        for number, cells in cell_rows
        if isinstance(cells, list) and any(map(str.strip, cells))
    }
    rows = list(numbered.values())
    widths = Counter(map(len, rows))
    return Grid(
        dialect,
        lines=list(numbered),
        rows=rows,
        is_labelled=[len(cells) > 1 and any(map(labels.is_known, cells)) for cells in rows],
        usual_width=max(widths, key=lambda width: (widths[width], width), default=0),
    )


def filled_width(cells: Sequence[str]) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if cell.strip()), default=0)
