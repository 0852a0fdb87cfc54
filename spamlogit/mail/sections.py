"""A message as a model reads it: its sections and views, each with its sender."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress, count
from typing import Any, NamedTuple, cast

from spamlogit.base.messages import Comment
from spamlogit.mail.spacing import single_spaced
from spamlogit.senders.clues import Clues

# The views of a mail or a comment. Each is scored, and the worst counts.
SHOWN = "shown"  # what its reader seems to see
EVERYTHING = "everything"  # with all that a client might show besides
ALTERNATIVE = "alternative"  # the versions of it that other clients show
SUBJECT, SENDER = "subject", "sender"  # that line alone
AUTHOR = "author"  # the words in a comment's name and site
TYPED = "typed"  # a comment with its markup, for a site that shows that as it is


@dataclass
class View:
    """One view of a mail, while it is being gathered."""

    texts: list[str] = field(default_factory=list)  # to be joined with nothing between
    links: list[str] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)


class Section(NamedTuple):
    """The text of one mail, without those attached to it. A plain text is one with no head."""

    head: str  # the headers that are scored as text, its file names and its links
    body: str
    signature: str = ""  # the lines of its head that every copy of the mail has
    view: str = SHOWN
    sender: Clues | None = None
    full_head: str = ""  # for people to read, where `head` leaves the sender to its own scorer

    @property
    def text(self) -> str:
        return _below(self.head, self.body)

    @property
    def full_text(self) -> str:
        return _below(self.full_head or self.head, self.body)

    @property
    def in_every_copy(self) -> "Section":
        return self._replace(head=self.signature)


def _below(head: str, body: str) -> str:
    return f"{head}\n{body}" if head and body else head or body


@dataclass(frozen=True, slots=True)
class RichText:
    """A message that is more than one string. `str()` gives the text of each section."""

    sections: tuple[Section, ...]  # as shown
    identity: bytes  # the same after delivery, a filter or a wrapper has added to the message
    original_index: int = 0  # of the mail inside any wrapper or forward
    other_views: tuple[Section, ...] = ()
    # For rules, which must see all of these, and no other header.
    links: tuple[str, ...] = ()  # the addresses of its links and pictures, in any view
    captions: tuple[str, ...] = ()  # a mail's subjects and senders' names; a comment as typed

    def __reduce__(self) -> tuple[Any, ...]:
        """Training pickles many, and a frozen dataclass's own way is slow."""
        lists = self.other_views, self.links, self.captions
        return type(self), (self.sections, self.identity, self.original_index, *lists)

    def __str__(self) -> str:
        return "\n".join([section.full_text for section in self.sections])

    def __len__(self) -> int:
        """Returns the length of its text."""
        length = -1  # it is asked for often, so no text is joined for it
        for head, body, _, _, _, full_head in self.sections:
            head = full_head or head
            length += len(head) + len(body) + bool(head and body) + 1
        return length


class MailText(RichText):
    """Its sections are the mail, and then each mail that is attached to it."""

    __slots__ = ()


class CommentText(RichText):
    """A short message that has markup or a sender. It has one section."""

    __slots__ = ()


_RICH = frozenset({MailText, CommentText})

Text = str | RichText  # a message that has been read
Readable = Text | bytes | Comment  # a message, read or not


def sections_of(text: Text) -> Sequence[Section]:
    """Returns all that is scored."""
    return [Section("", text)] if isinstance(text, str) else text.sections + text.other_views


def unseen_views(text: Text) -> list[Section]:
    """Returns the views that hold more than its reader seems to see."""
    return [view for view in sections_of(text) if view.view in (ALTERNATIVE, EVERYTHING)]


def clues_in(text: Text) -> Clues | None:
    """Returns the clues to its sender; of a wrapper or a forward, those of the mail inside."""
    return None if isinstance(text, str) else text.sections[text.original_index].sender


def are_plain(texts: Sequence[Text]) -> bool:
    return _RICH.isdisjoint(map(type, texts))


def rich_among(texts: Sequence[Text]) -> dict[int, RichText]:
    """Returns them by row. Among many short messages there are usually few."""
    rows = compress(count(), map(_RICH.__contains__, map(type, texts)))
    return cast(dict[int, RichText], {row: texts[row] for row in rows})


def strings(texts: Sequence[Text], rich: dict[int, RichText] | None = None) -> Sequence[str]:
    """Returns the text of each that n-grams are taken from. `rich` is `rich_among` them."""
    if not (rich := rich_among(texts) if rich is None else rich):
        return cast(Sequence[str], texts)
    plain = list(texts)
    for row, text in rich.items():
        first, *more = text.sections
        plain[row] = "\n".join([each.text for each in text.sections]) if more else first.text
    return cast(Sequence[str], plain)


def as_it_came(message: Readable, read: Text) -> str:
    """Returns the text to write back: a user's own, unchanged, or what was read of a mail."""
    return str(read if isinstance(message, bytes) else message)


def original_of(text: Text) -> Text:
    """Returns what a model learns from: the mail inside any wrapper or forward."""
    if isinstance(text, str):
        return text
    shown = text.sections[text.original_index]
    # Hidden text is more often padding than not. But where nothing seems shown, it is all there is.
    if not shown.body and len(text.sections) == 1:
        shown = next((view for view in text.other_views if view.view == EVERYTHING), shown)
    typed = text.captions if isinstance(text, CommentText) else ()  # for the baseline
    return type(text)((shown,), text.identity, captions=typed)


def originals(texts: Sequence[Text]) -> Sequence[Text]:
    return texts if are_plain(texts) else list(map(original_of, texts))


def key_of(text: Text) -> int:
    """Returns the number by which a message is known when it comes back, with no text kept."""
    digest = (
        text.identity if isinstance(text, RichText) else hashlib.sha256(plain_bytes(text)).digest()
    )
    return int.from_bytes(digest[:8])


def plain_bytes(text: str) -> bytes:
    """Returns what is hashed to know a text again, however it is spaced."""
    return single_spaced(text.lstrip("\ufeff")).encode(errors="surrogatepass")
