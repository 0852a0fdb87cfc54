"""What was read of one source, and as what."""

from dataclasses import asdict, dataclass, field
from typing import Any

from spamlogit.base.errors import listed, quoted


@dataclass(frozen=True)
class Account:
    name: str
    spam: int
    ham: int
    # The rest is for a table. Its columns are named as the options take them.
    text_column: str | None = None
    label_column: str | None = None
    spam_labels: dict[str, int] = field(default_factory=dict)  # how many rows have each
    ham_labels: dict[str, int] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        counts = f"{self.name}: {self.spam:,} spam, {self.ham:,} ham"
        if self.text_column is None or self.label_column is None:
            return counts
        text, label = map(_column, (self.text_column, self.label_column))
        spam, ham = map(values_with_counts, (self.spam_labels, self.ham_labels))
        return f"{counts}\n  text from {text}, labels from {label}: spam is {spam}; ham is {ham}"


def values_with_counts(counts: dict[str, int]) -> str:
    return listed([f"{quoted(value, 20)} ({count:,})" for value, count in counts.items()]) or "none"


def _column(name: str) -> str:
    return f"column {name}" if name.isdecimal() else quoted(name, 60)
