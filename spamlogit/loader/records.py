"""What the readers of unlabelled messages yield."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from spamlogit.loader.lines import without_line_end


class Record(NamedTuple):
    source: str  # "path:line", "path:number" in an mbox, or the path of a file in a folder
    text: str
    fields: dict[str, Any] | None = None  # the row or JSON object as it came
    problem: str | None = None  # why it cannot be read
    is_mail: bool = False


class Batch(NamedTuple):
    """Messages that arrived together. Plain lines get no `Record` until one is asked for."""

    texts: Sequence[str]
    records: Sequence[Record] = ()  # none where the texts are lines, each with its line end
    path: str = ""
    first_line: int = 1
    overflow: str = ""  # more of the last line of the batches before, which was too long

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Batch":
        return cls([record.text for record in records], records)

    def record(self, index: int) -> Record:
        if self.records:
            return self.records[index]
        source = self.path and f"{self.path}:{self.first_line + index}"
        return Record(source, without_line_end(self.texts[index]).removeprefix("\ufeff"))
