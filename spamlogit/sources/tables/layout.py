"""Where a delimited table keeps what: its title, header, text and label."""

from collections import Counter
from dataclasses import dataclass

from spamlogit.base.errors import SpamlogitError
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.tables.columns import Columns, is_unnamed
from spamlogit.sources.tables.dialect import Dialect, find_dialect
from spamlogit.sources.tables.grid import filled_width
from spamlogit.sources.tables.head import Sample
from spamlogit.sources.tables.header import looks_like_a_header
from spamlogit.sources.tables.shape import Shape


@dataclass(frozen=True, kw_only=True)
class Layout:
    dialect: Dialect
    header: list[str] | None
    header_is_guessed: bool
    titles: list[int]  # the lines above the header that are not empty
    first_line: int  # of the data
    text: int
    label: int | None
    width: int  # without the unnamed columns at the end


def find_layout(sample: Sample, shape: Shape, options: ReadOptions, *, labelled: bool) -> Layout:
    grid = shape.grid
    if not grid.rows:
        raise SpamlogitError(f"{sample.name}: no row can be read; is a quote left open on line 1?")
    index, is_guessed = _header_index(shape)
    header = None if index is None else grid.rows[index]
    body_start = shape.body_start if index is None else index + 1
    body = grid.rows[body_start:]
    if labelled and not body:
        raise SpamlogitError(f"{sample.name}: it has a header, but no messages")

    columns = Columns(sample.name, header, body, options)
    label = columns.label() if labelled else None
    text = columns.text(label)
    dialect = grid.dialect
    if dialect.delimiter == "\t":  # any line may show that a quote is only a quote
        dialect = find_dialect(sample.lines, "\t", options.labels, complete=sample.is_complete)
    return Layout(
        dialect=dialect,
        header=header,
        header_is_guessed=is_guessed,
        titles=grid.lines[: body_start if index is None else index],
        first_line=grid.lines[body_start - 1] + 1 if body_start else 1,
        text=text,
        label=label,
        width=max(_width(header, body), text + 1, 0 if label is None else label + 1),
    )


def _header_index(shape: Shape) -> tuple[int | None, bool]:
    """Also whether it is a guess, which the user should hear of."""
    grid, index, body_start = shape
    if index is None:
        return (body_start, True) if looks_like_a_header(grid, body_start) else (None, False)
    # `spam` in it may be a name, or a label.
    has_class_names = shape.labelled_share > 0 and any("ham" in cells for cells in grid.rows)
    return index, has_class_names and "spam" in grid.rows[index]


def _width(header: list[str] | None, body: list[list[str]]) -> int:
    if header is not None:
        return max((at + 1 for at, name in enumerate(header) if not is_unnamed(name)), default=0)
    widths = Counter(map(filled_width, body))
    return min(width for width, count in widths.items() if 10 * count >= max(widths.values()))
