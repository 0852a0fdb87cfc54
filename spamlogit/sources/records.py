"""What the readers of unlabelled messages yield."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from spamlogit.base.errors import counted, listed, warn
from spamlogit.base.messages import BareMessage
from spamlogit.sources.lines import without_line_end


class Record(NamedTuple):
    source: str  # "path:line", "path:number" in an mbox, or the path of a file in a folder
    message: BareMessage
    fields: dict[str, Any] | None = None  # the row or JSON object as it came
    problem: str | None = None  # why it cannot be read

    @property
    def is_mail(self) -> bool:
        return isinstance(self.message, bytes)


class InputRow(NamedTuple):
    """A row of labelled data, whether or not it could be used."""

    fields: dict[str, Any] | None
    message: int | None  # the index of the message that it gave


class Batch(NamedTuple):
    """Messages that arrived together. Plain lines get no `Record` until one is asked for."""

    messages: Sequence[BareMessage]
    records: Sequence[Record] = ()  # none where the messages are lines, each with its line end
    path: str = ""
    first_line: int = 1
    overflow: str = ""  # more of the last line of the batches before, which was too long
    whole_lines: Sequence[str] = ()  # where the messages are only a part of each line

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Batch":
        return cls([record.message for record in records], records)

    @property
    def plain_texts(self) -> Sequence[str]:
        """The messages that are not mail."""
        if self.records:
            return [message for message in self.messages if isinstance(message, str)]
        return cast(Sequence[str], self.messages)

    def record(self, index: int) -> Record:
        if self.records:
            return self.records[index]
        source = self.path and f"{self.path}:{self.first_line + index}"
        return Record(source, without_line_end(self.plain_texts[index]).removeprefix("\ufeff"))


def warn_of_unreadable(places: Sequence[str]) -> None:
    if places:
        warn(f"skipped {counted(len(places), 'unreadable message')}: {listed(places, 3)}")
