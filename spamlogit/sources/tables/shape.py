"""Chooses a table's delimiter: the one under which it looks most like a table."""

from typing import NamedTuple

from spamlogit.sources.options import ReadOptions
from spamlogit.sources.tables.grid import Grid, grid_of
from spamlogit.sources.tables.head import Sample
from spamlogit.sources.tables.header import named_header, names_in, title_count

DELIMITERS = "\t,;|"  # in order of preference


class Shape(NamedTuple):
    grid: Grid
    header_index: int | None  # of a row with usual column names
    body_start: int  # the first row under that header, or under any title

    @property
    def labelled_share(self) -> float:
        labelled = self.grid.is_labelled[self.body_start :]
        return sum(labelled) / max(len(labelled), 1)

    @property
    def is_regular(self) -> bool:
        usual = self.grid.usual_width
        widths = list(map(len, self.grid.rows[self.body_start :])) or [usual]
        return usual > 1 and widths.count(usual) >= 0.8 * len(widths)


def find_shape(sample: Sample, options: ReadOptions) -> Shape:
    delimiters = sorted(DELIMITERS, key=lambda mark: (mark, sample.suffix) != (",", ".csv"))
    grids = (grid_of(sample.first_lines, delimiter, options.labels) for delimiter in delimiters)
    shapes = (shape_of(grid, options) for grid in grids)
    return max(shapes, key=lambda shape: _evidence(shape, options))


def shape_of(grid: Grid, options: ReadOptions) -> Shape:
    header = named_header(grid, options)
    return Shape(grid, header, title_count(grid, options.labels) if header is None else header + 1)


def _evidence(shape: Shape, options: ReadOptions) -> tuple[int, int, int]:
    """Names in the header count first, then labelled rows, then rows that are split at all."""
    grid, header, _ = shape
    has_names = header is not None and len(grid.rows[header]) > 1
    names = names_in(grid, header or 0, options) if has_names else 0
    return names, sum(grid.is_labelled), sum(len(cells) > 1 for cells in grid.rows)
