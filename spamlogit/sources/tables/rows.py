"""What every reader of tables yields."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.limits import LINE_CHARS

TOO_LONG = f"it is longer than the limit of {LINE_CHARS:,} characters"


class NoLabelledRows(SpamlogitError):
    """A labelled table that is sound, but has nothing in it yet."""


class Problem(NamedTuple):
    """Why a row gives no message."""

    cause: str
    # Ends "skipped 3 rows ...". None where labelled data is refused, since other rows may be lost.
    skipped: str | None = None


@dataclass
class Rows:
    """The rows that arrived together, without the empty ones. Row i is item i of each list.

    An object for each row would slow the reading of a million by a second.
    """

    as_fields: Callable[[Any], dict[str, Any] | None]  # from one of `originals`
    lines: list[int] = field(default_factory=list)  # where each begins
    texts: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # blank where there is none
    originals: list[Any] = field(default_factory=list)
    problems: dict[int, Problem] = field(default_factory=dict)
    # These two hold line numbers.
    joined: list[int] = field(default_factory=list)  # the text had spilt into more columns
    hiding_rows: list[int] = field(default_factory=list)  # the text seems to hold more rows

    def add(self, line: int, text: str, label: str, original: object) -> None:
        self.lines.append(line)
        self.texts.append(text)
        self.labels.append(label)
        self.originals.append(original)

    def add_bad(self, line: int, problem: Problem, original: object, text: str = "") -> None:
        self.problems[len(self.lines)] = problem
        self.add(line, text, "", original)

    def fields(self, index: int) -> dict[str, Any] | None:
        """The row as it came, by column."""
        return self.as_fields(self.originals[index])
