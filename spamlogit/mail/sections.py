"""A mail's text, which remembers where its headers end and which mails were attached to it."""

from collections.abc import Sequence
from typing import NamedTuple, Self


class Section(NamedTuple):
    """The text of one mail, without those attached to it. A plain text is one with no head."""

    head: str  # its headers, file names and links
    body: str

    @property
    def text(self) -> str:
        return f"{self.head}\n{self.body}" if self.head and self.body else self.head or self.body


class MailText(str):
    """As a string, the text of a mail and then that of each mail attached to it."""

    _spans: tuple[tuple[int, int, int], ...]  # for each section: start, end of head, end
    _original_index: int
    identity: bytes  # the same after delivery, a filter or a wrapper has added to the mail

    @classmethod
    def of(cls, sections: Sequence[Section], *, original: int = 0, identity: bytes = b"") -> Self:
        spans, start = [], 0
        for section in sections:
            spans.append((start, start + len(section.head), start + len(section.text)))
            start = spans[-1][2] + 1
        text = cls("\n".join(section.text for section in sections))
        text._spans, text._original_index, text.identity = tuple(spans), original, identity
        return text

    @property
    def sections(self) -> list[Section]:
        return [
            Section(self[start:middle], self[middle + (middle > start) : end])
            for start, middle, end in self._spans
        ]

    @property
    def has_attached_mail(self) -> bool:
        return len(self._spans) > 1

    @property
    def original(self) -> "MailText":
        """What a model learns from: the mail inside any wrapper or forward."""
        if not self.has_attached_mail:
            return self
        return MailText.of([self.sections[self._original_index]], identity=self.identity)


def sections_of(text: str) -> list[Section]:
    return text.sections if isinstance(text, MailText) else [Section("", text)]


def originals(texts: Sequence[str]) -> Sequence[str]:
    """What a model learns from each."""
    if MailText not in set(map(type, texts)):
        return texts
    return [text.original if isinstance(text, MailText) else text for text in texts]
