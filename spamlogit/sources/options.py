"""What the user has said about the input."""

from dataclasses import dataclass, field

from spamlogit.base.labels import Labels
from spamlogit.sources.decoding import Encoding


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    text_column: str | None = None
    label_column: str | None = None
    labels: Labels = field(default_factory=Labels)
    encoding: Encoding = field(default_factory=Encoding)
    sheet: str | None = None
    other_columns: tuple[str, ...] = ()  # whose values are wanted too
    keeps_rows: bool = False  # each as it came, to be written out again

    @property
    def text_choices(self) -> list[str]:
        """What `text_column` may name: one column, or else several with commas between."""
        return [self.text_column, *self.text_column.split(",")] if self.text_column else []
