"""Finds the title and the header among a table's first rows."""

from collections.abc import Iterable

from spamlogit.base.labels import Labels, canonical, is_yes_or_no
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.tables.columns import is_ham_name, is_label_name, is_named, is_text_name
from spamlogit.sources.tables.grid import Grid, filled_width

MOST_TITLE_ROWS = 30
LABELS_AS_NAMES = {"spam", "junk", "scam", "fraud", "phishing", "smishing"}


def named_header(grid: Grid, options: ReadOptions) -> int | None:
    """The index of the row that holds most of the usual column names, above any labelled row."""
    has_labelled_columns = grid.usual_width > 1 and any(grid.is_labelled)
    best, best_count = None, 0
    for index, cells in enumerate(grid.rows[:MOST_TITLE_ROWS]):
        names = names_in(grid, index, options)
        if names and len(cells) == 1 and (index or has_labelled_columns):
            continue  # a title
        if names > best_count:
            best, best_count = index, names
        elif grid.is_labelled[index] and not names and len(cells) >= grid.usual_width:
            break
        if names > 1:
            break
    return best


def names_in(grid: Grid, index: int, options: ReadOptions) -> int:
    """1 for a text's name, and 1 for a label's."""
    cells = grid.rows[index]
    values = set(map(canonical, cells))
    below = [row for row in grid.rows[index + 1 : index + 50] if row != cells]
    # A column that is chosen by number is not named by a cell that holds that number.
    are_numbers_names = cells == [str(number) for number in range(1, len(cells) + 1)]

    def is_chosen(cell: str, choices: Iterable[str | None]) -> bool:
        is_name = are_numbers_names or not cell.strip().isdecimal()
        return is_name and any(is_named(cell, choice) for choice in choices)

    is_text = any(is_text_name(cell) or is_chosen(cell, options.text_choices) for cell in cells)
    if is_text and _names_a_ham_flag(cells, below):
        return 2
    if "ham" in values or (grid.is_labelled[index] and not (is_text and values & LABELS_AS_NAMES)):
        return 0
    if _is_data(cells, below, is_labelled=grid.is_labelled[index]):
        return 0

    def heads_labels(column: int) -> bool:
        return any(options.labels.is_known(row[column]) for row in below if column < len(row))

    is_label = any(
        is_chosen(cell, [options.label_column])
        or (is_label_name(cell) and (is_text or heads_labels(at) or not any(grid.is_labelled)))
        for at, cell in enumerate(cells)
    )
    return is_text + is_label


def _names_a_ham_flag(cells: list[str], below: list[list[str]]) -> bool:
    """`ham` and `legit` are labels too. As a column's name, they have yes and no below them."""
    for column in (at for at, cell in enumerate(cells) if is_ham_name(cell)):
        values = [row[column] for row in below if column < len(row) and row[column].strip()]
        if 2 * sum(map(is_yes_or_no, values)) > len(values):
            return True
    return False


def _is_data(cells: list[str], below: list[list[str]], *, is_labelled: bool) -> bool:
    """Of a row that holds a usual name, as `SMS` may be. A value comes again in its column."""
    for column, cell in enumerate(cells):
        repeats = sum(column < len(row) and row[column] == cell for row in below)
        if cell.strip() and canonical(cell) != "spam" and repeats >= max(2, len(below) / 5):
            return True
    return is_labelled and any(cell.strip().isdecimal() or len(cell.split()) > 4 for cell in cells)


def title_count(grid: Grid, labels: Labels) -> int:
    """Of the leading rows that fill only their first cell, where the rest fill more."""
    for index, cells in enumerate(grid.rows[:MOST_TITLE_ROWS]):
        if filled_width(cells) > 1 or labels.is_known(cells[0]):
            return index if grid.usual_width > 1 else 0
    return 0


def looks_like_a_header(grid: Grid, index: int) -> bool:
    """A row of short names in any language, directly above the labelled rows."""
    cells = grid.rows[index]
    is_short = all(len(cell) < 40 and len(cell.split()) <= 2 for cell in cells)
    if not is_short or grid.is_labelled[index] or not any(grid.is_labelled):
        return False
    # A label that --spam-label leaves unnamed comes again further down; a name does not.
    for row in grid.rows[index + 1 :]:
        if any(a.strip() and a == b for a, b in zip(cells, row, strict=False)):
            return False
    return sum(bool(cell.strip()) for cell in cells) > 1
