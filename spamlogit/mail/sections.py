"""A mail as a model reads it: its head and body, and the mails that were attached to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, cast

# The views of a mail. Each is scored, and the worst counts.
SHOWN = "shown"  # what its reader seems to see
EVERYTHING = "everything"  # with all that a client might show besides
ALTERNATIVE = "alternative"  # the versions of it that other clients show
SUBJECT, SENDER = "subject", "sender"  # that line alone


@dataclass
class View:
    """One view of a mail, while it is being gathered."""

    texts: list[str] = field(default_factory=list)  # to be joined with nothing between
    links: list[str] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)


class Section(NamedTuple):
    """The text of one mail, without those attached to it. A plain text is one with no head."""

    head: str  # its headers, file names and links
    body: str
    signature: str = ""  # the lines of its head that every copy of the mail has
    view: str = SHOWN

    @property
    def text(self) -> str:
        return f"{self.head}\n{self.body}" if self.head and self.body else self.head or self.body

    @property
    def in_every_copy(self) -> "Section":
        return self._replace(head=self.signature)


@dataclass(frozen=True, slots=True)
class MailText:
    """`str()` gives the text of the mail, and then that of each mail attached to it."""

    sections: tuple[Section, ...]  # as shown
    identity: bytes  # the same after delivery, a filter or a wrapper has added to the mail
    original_index: int = 0  # of the mail inside any wrapper or forward
    other_views: tuple[Section, ...] = ()
    # For rules, which must see all of these, and no other header.
    hosts: tuple[str, ...] = ()  # of its links and pictures, in any view
    captions: tuple[str, ...] = ()  # its subjects, and its senders' names

    def __str__(self) -> str:
        return "\n".join([section.text for section in self.sections])

    def __len__(self) -> int:
        """That of its text."""
        return sum(len(section.text) + 1 for section in self.sections) - 1


Text = str | MailText  # a message that has been read
Readable = Text | bytes  # a message, read or not


def sections_of(text: Text) -> Sequence[Section]:
    """All that is scored."""
    return [Section("", text)] if isinstance(text, str) else text.sections + text.other_views


def has_mail(texts: Sequence[Text]) -> bool:
    return MailText in set(map(type, texts))


def strings(texts: Sequence[Text]) -> Sequence[str]:
    return list(map(str, texts)) if has_mail(texts) else cast(Sequence[str], texts)


def as_it_came(message: Readable, read: Text) -> str:
    """Returns the text to write back: a user's own, unchanged, or what was read of a mail."""
    return message if isinstance(message, str) else str(read)


def original_of(text: Text) -> Text:
    """What a model learns from: the mail inside any wrapper or forward."""
    if isinstance(text, str):
        return text
    shown = text.sections[text.original_index]
    # Hidden text is more often padding than not. But where nothing seems shown, it is all there is.
    if not shown.body and len(text.sections) == 1:
        shown = next((view for view in text.other_views if view.view == EVERYTHING), shown)
    return MailText((shown,), text.identity)


def originals(texts: Sequence[Text]) -> Sequence[Text]:
    return list(map(original_of, texts)) if has_mail(texts) else texts
