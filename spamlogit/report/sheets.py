"""A table with no look of its own, so that a terminal, Markdown and HTML can show the same."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Cell(NamedTuple):
    text: str
    tone: Literal["", "good", "bad", "faint"] = ""
    is_users: bool = False  # then it may hold anything
    source: str = ""  # where that text came from


class Sheet(NamedTuple):
    title: str
    columns: Sequence[str]  # one whose name begins with > holds numbers
    rows: Sequence[Sequence[Cell | str]]
    note: str = ""  # a sentence below it

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(c) if isinstance(c, str) else c for c in row] for row in self.rows]


class Document(NamedTuple):
    """A report to hand on, with all that its reader needs to know."""

    model: str
    data: str
    findings: list[Cell]  # a sentence each
    sheets: list[Sheet]
