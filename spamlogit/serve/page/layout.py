"""A message laid out for a person: a mail's headers by name, and each view in its paragraphs."""

from typing import NamedTuple

from spamlogit.base.messages import Comment
from spamlogit.mail.encodings import header_text
from spamlogit.mail.mime import parse
from spamlogit.mail.options import Options
from spamlogit.mail.reading import MailReader
from spamlogit.mail.sections import (
    ALTERNATIVE,
    EVERYTHING,
    SHOWN,
    Readable,
    Text,
    sections_of,
    unseen_views,
)

HEADERS, HEADER_CHARS = ("Subject", "From", "Reply-To", "To", "Cc", "Date", "List-Id"), 1_000
TITLES = {
    SHOWN: "The text",
    ALTERNATIVE: "The alternative part, which some mail programs show instead",
    EVERYTHING: "The text with its hidden parts",
}


class Part(NamedTuple):
    title: str
    text: str
    has_decided: bool = False
    is_shown: bool = True  # by the usual mail program


class Layout(NamedTuple):
    headers: list[tuple[str, str]]
    parts: list[Part]  # any that decided comes first


def layout_of(message: Readable, read_mail: MailReader, *, deciding_view: str | None) -> Layout:
    if isinstance(message, Comment):
        names = "Name", "Email", "Website", "IP"
        headers = [
            (name, value) for name, value in zip(names, message.sender, strict=True) if value
        ]
        return Layout(headers, [Part(TITLES[SHOWN], message.content)])
    if not isinstance(message, bytes):
        return Layout([], [Part(TITLES[SHOWN], str(message))])
    text = read_mail(message, Options(keeps_paragraphs=True))
    parts = []
    for place, section in enumerate(sections_of(text)):
        if section.view == SHOWN and place:
            parts.append(Part("An attached mail", section.full_text))
        elif section.view == SHOWN:
            parts.append(Part(TITLES[SHOWN], section.body))
        elif section.view in TITLES:
            has_decided = section.view == deciding_view
            parts.append(Part(TITLES[section.view], section.body, has_decided, is_shown=False))
    return Layout(_headers_of(message), sorted(parts, key=lambda part: not part.has_decided))


def unseen_text(read: Text, deciding_view: str | None) -> str | None:
    """Returns the text of the view that decided, if a mail's summary does not show that."""
    return next((view.body for view in unseen_views(read) if view.view == deciding_view), None)


def _headers_of(raw: bytes) -> list[tuple[str, str]]:
    mail = parse(raw)
    keys = {name: name.lower().encode() for name in HEADERS}
    return [
        (name, header_text(mail.header(key))[:HEADER_CHARS])
        for name, key in keys.items()
        if key in mail.headers
    ]
