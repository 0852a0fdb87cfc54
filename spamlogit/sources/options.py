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
