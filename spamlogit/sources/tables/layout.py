"""Where a delimited table keeps what: its title, header, text and label."""

from collections import Counter
from dataclasses import dataclass

from spamlogit.base.errors import SpamlogitError
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.tables.columns import Columns, is_unnamed
from spamlogit.sources.tables.dialect import Dialect
from spamlogit.sources.tables.grid import filled_width
from spamlogit.sources.tables.header import looks_like_a_header, names_in
from spamlogit.sources.tables.rows import NoLabelledRows
from spamlogit.sources.tables.shape import Shape


@dataclass(frozen=True, kw_only=True)
class Layout:
    dialect: Dialect
    header: list[str] | None
    header_is_guessed: bool
    titles: list[int]  # the lines above the header that are not empty
    first_line: int  # of the data
    texts: list[int]  # the columns that are joined to make the text
    label: int | None
    label_values: frozenset[str]  # those in the sample
    width: int  # without the unnamed columns at the end

    @property
    def text(self) -> int:
        """The column that a row's surplus cells are taken to have spilt from."""
        return max(self.texts)


def find_layout(name: str, shape: Shape, options: ReadOptions, *, labelled: bool) -> Layout:
    grid = shape.grid
    if not grid.rows:
        raise SpamlogitError(f"{name}: no row can be read; is a quote left open on line 1?")
    index, is_guessed = _header_index(shape, options)
    header = None if index is None else grid.rows[index]
    body_start = shape.body_start if index is None else index + 1
    body = grid.rows[body_start:]
    if labelled and not body:
        raise NoLabelledRows(f"{name}: it has a header, but no messages")

    columns = Columns(name, header, body, options)
    label = columns.label() if labelled else None
    texts = columns.texts(label)
    return Layout(
        dialect=grid.dialect,
        header=header,
        header_is_guessed=is_guessed,
        titles=grid.lines[: body_start if index is None else index],
        first_line=grid.lines[body_start - 1] + 1 if body_start else 1,
        texts=texts,
        label=label,
        label_values=frozenset(
            row[label] for row in body if label is not None and label < len(row)
        ),
        width=max(_width(header, body), max(texts) + 1, 0 if label is None else label + 1),
    )


def plain_layout(header: list[str], name: str, options: ReadOptions, *, labelled: bool) -> Layout:
    """For a format whose columns are known beforehand."""
    columns = Columns(name, header, [], options)
    label = columns.label() if labelled else None
    return Layout(
        dialect=Dialect(""),
        header=header,
        header_is_guessed=False,
        titles=[],
        first_line=1,
        texts=columns.texts(label),
        label=label,
        label_values=frozenset(),
        width=len(header),
    )


def _header_index(shape: Shape, options: ReadOptions) -> tuple[int | None, bool]:
    """Also whether it is a guess, which the user should hear of."""
    grid, index, body_start = shape
    if index is None:
        return (body_start, True) if looks_like_a_header(grid, body_start) else (None, False)
    # `spam` in it may be a name, or a label.
    has_class_names = shape.labelled_share > 0 and any("ham" in cells for cells in grid.rows)
    are_numbered = all((c or "").isdecimal() for c in (options.text_column, options.label_column))
    is_doubtful = are_numbered and names_in(grid, index, options) < 2
    return index, is_doubtful or (has_class_names and "spam" in grid.rows[index])


def _width(header: list[str] | None, body: list[list[str]]) -> int:
    if header is not None:
        return max((at + 1 for at, name in enumerate(header) if not is_unnamed(name)), default=0)
    widths = Counter(map(filled_width, body))
    return min(width for width, count in widths.items() if 10 * count >= max(widths.values()))
