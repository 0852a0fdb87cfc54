"""The cells of `predict --format csv`: safe to open in a spreadsheet, and to train on again."""

import re

LABEL_COLUMN, PROBABILITY_COLUMN, REASONS_COLUMN = "spam_label", "spam_probability", "spam_reasons"
_FORMULA = re.compile(r"'*(?:\s*[=+@\-＝＋＠－]|[\t\r])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def guarded(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
