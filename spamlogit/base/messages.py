"""What a message is, and a list of them that may be larger than memory."""

import bisect
import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar, overload

from spamlogit.base.scratch import Spool


class Sender(NamedTuple):
    """What a site knows of whoever wrote a comment. Nobody has checked any of it."""

    name: str | None = None
    email: str | None = None
    url: str | None = None  # their own web site
    ip: str | None = None


NOBODY = Sender()


@dataclass(frozen=True, slots=True)
class Comment:
    """A text that came with facts about its sender."""

    text: str
    sender: Sender
    # Akismet's comments begin with a line about the sender, for formats that judge only words.
    content_from: int = 0

    def __str__(self) -> str:
        return self.text

    def __len__(self) -> int:
        return len(self.text)

    @property
    def content(self) -> str:
        return self.text[self.content_from :]


def sender_of(message: object) -> Sender:
    return message.sender if isinstance(message, Comment) else NOBODY


BareMessage = str | bytes  # a text or a raw mail, as files hold them
Message = BareMessage | Comment
Kind = TypeVar("Kind", bound=Sized)

BYTES_OF_A_STRING = 60  # besides its characters


def checked_messages(messages: Iterable[Message]) -> list[Message]:
    if isinstance(messages, str | bytes):
        raise TypeError("texts must be a list of strings; for one message, pass [text]")
    if hasattr(messages, "columns"):  # going through it would give their names
        raise TypeError('texts is a whole data frame; pass one column of it, as frame["text"]')
    messages = list(messages)
    for kind in set(map(type, messages)):
        if not issubclass(kind, str | bytes | Comment):
            hint = '; fill missing ones, as with .fillna("")' if kind.__name__ in _MISSING else ""
            raise TypeError(
                "every text must be a string, or a raw mail as bytes, but one is a "
                f"{kind.__name__}{hint}"
            )
    return messages


_MISSING = ("float", "NoneType", "NAType")


class SpooledMessages(Sequence[Kind], Generic[Kind]):
    """Past the budget they lie on disk, so it is quick only when read in ascending order."""

    def __init__(self, budget: int) -> None:
        self._chunks: Spool[Sequence[Kind]] = Spool(budget)
        self._ends: list[int] = []
        self._last_read: tuple[int, Sequence[Kind]] = (-1, ())

    def extend(self, messages: Sequence[Kind]) -> None:
        if messages:
            self._ends.append(len(self) + len(messages))
            self._chunks.append(
                messages, sum(map(len, messages)) + BYTES_OF_A_STRING * len(messages)
            )

    def __len__(self) -> int:
        return self._ends[-1] if self._ends else 0

    def __iter__(self) -> Iterator[Kind]:
        return itertools.chain.from_iterable(self._chunks)

    @overload
    def __getitem__(self, index: int) -> Kind: ...

    @overload
    def __getitem__(self, index: slice) -> list[Kind]: ...

    def __getitem__(self, index: int | slice) -> Kind | list[Kind]:
        if not isinstance(index, slice):
            chunk, start = self._chunk_at(range(len(self))[index])
            return chunk[index % len(self) - start]
        at, end, step = index.indices(len(self))
        found: list[Kind] = []
        while at + len(found) < end:
            chunk, start = self._chunk_at(at + len(found))
            found += chunk[at + len(found) - start : end - start]
        return found[::step]

    def _chunk_at(self, index: int) -> tuple[Sequence[Kind], int]:
        """Also the index of its first message."""
        number, (last_number, chunk) = bisect.bisect(self._ends, index), self._last_read
        if number != last_number:
            self._last_read = _, chunk = number, self._chunks[number]
        return chunk, self._ends[number] - len(chunk)
