"""The cells of our own CSV files: safe to open in a spreadsheet, and to train on again."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

LABEL_COLUMN, PROBABILITY_COLUMN, REASONS_COLUMN = "spam_label", "spam_probability", "spam_reasons"
RULE_COLUMN, FOLD_COLUMN, OUTCOME_COLUMN = "spam_rule", "spam_fold", "spam_outcome"
# In the file of `label`: why each message was asked about.
PICKED_COLUMN, AT_RANDOM, BY_DOUBT = "spam_picked", "random", "doubt"
_FORMULA = re.compile(r"'*(?:\s*[=+@\-＝＋＠－]|[\t\r])")
_SIGNED_NUMBER = re.compile(r"[+-][0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?")


def has_guarded_cells(header: Sequence[str]) -> bool:
    is_of_lessons = "undone" in header and "by" in header
    return PROBABILITY_COLUMN in header or PICKED_COLUMN in header or is_of_lessons


def guarded(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    return f"'{cell}" if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()
