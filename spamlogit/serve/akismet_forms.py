"""What an Akismet client's form says: the text to judge, and who wrote it for which site."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import parse_qsl

import webencodings

from spamlogit.base.errors import warn
from spamlogit.base.messages import NOBODY, Comment, Message, Sender
from spamlogit.mail.comments import byline
from spamlogit.mail.mime import split_header
from spamlogit.rules.file import GUEST
from spamlogit.serve import limits
from spamlogit.serve.limits import TooLarge
from spamlogit.service.verdicts import Origin

Form = dict[str, str]

# Akismet always calls these spam, so that a site can test its set-up.
TEST_AUTHORS = "akismet-guaranteed-spam", "viagra-test-123"
TEST_EMAIL = "akismet-guaranteed-spam@example.com"
# The plugin adds a hidden field to each form, and passes it on under one of these names.
WORDPRESS_TRAPS = "POST_ak_hp_textarea", "ak_hp_textarea"
NAME_CHARS = 500  # of any field but the content
_EMAIL = re.compile(r"[^\s@]+@[^\s@]+")


class Submission(NamedTuple):
    message: Message
    origin: Origin
    guid: str  # of the answer that a report corrects
    reporter: str | None  # the moderator, as WordPress names them
    is_test: bool
    is_test_spam: bool
    is_by_administrator: bool
    is_recheck: bool


def form_of(body: bytes, content_type: str) -> Form:
    """The request's own charset comes first: some clients send UTF-8, whatever the blog has."""
    declared = split_header(f"Content-Type: {content_type}".encode(errors="replace"))
    is_multipart = declared.media_type.startswith("multipart/")
    separator = b"--" + declared.parameter(b"boundary") if is_multipart else b"&"
    if body.count(separator) > limits.FORM_FIELDS:
        raise TooLarge(f"the form has more fields than the limit of {limits.FORM_FIELDS:,}")
    fields = dict(_parts(body, separator) if is_multipart else _pairs(body))
    label = (declared.parameter(b"charset") or fields.get("blog_charset", b"")).decode("latin-1")
    if (encoding := webencodings.lookup(label or "utf-8")) is None:
        warn("an Akismet request names an unknown character set, so it is read as UTF-8")
    decode = (encoding or webencodings.UTF8).codec_info.decode
    return {name: decode(value, "replace")[0] for name, value in fields.items()}


def _pairs(body: bytes) -> Iterator[tuple[str, bytes]]:
    """Latin-1 stands for the bytes here, since their charset is one of the fields."""
    for name, value in parse_qsl(body.decode("latin-1"), encoding="latin-1"):
        yield name, value.encode("latin-1")


def _parts(body: bytes, separator: bytes) -> Iterator[tuple[str, bytes]]:
    """PHP's curl sends an array of fields so. Each is parsed alone, so that none can nest."""
    for piece in (b"\r\n" + body).split(b"\r\n" + separator)[1:-1]:
        head, _, value = piece.partition(b"\r\n\r\n")
        part = split_header(head.strip()[: limits.HEADER_LINE_BYTES].replace(b"\r\n", b"\n"))
        yield part.parameter(b"name", b"content-disposition").decode("latin-1"), value


def submission_in(form: Form) -> Submission:
    def short(name: str) -> str:
        return " ".join(form.get(name, "")[:NAME_CHARS].split())

    name, address = short("comment_author"), short("user_ip")
    email, url = short("comment_author_email").lower(), short("comment_author_url")
    traps = *WORDPRESS_TRAPS, form.get("honeypot_field_name", "")
    origin = Origin(
        user=short("blog").rstrip("/") or None,
        author=_author(name, email, address),
        ref=short("permalink") or None,
        trap=any(form.get(field, "").strip() for field in traps if field),
    )
    sender = Sender(*(field or None for field in (name, email, url, address)))
    return Submission(
        message=_message(form.get("comment_content", ""), sender),
        origin=origin,
        guid=short("guid"),
        reporter=short("reporter") or None,
        is_test=short("is_test").lower() not in ("", "0", "false"),
        is_test_spam=name in TEST_AUTHORS or email == TEST_EMAIL,
        is_by_administrator="administrator" in short("user_role").split(","),
        # WordPress says "retry" where the first check failed, so that this is the first.
        is_recheck=short("recheck_reason") not in ("", "retry"),
    )


def _message(content: str, sender: Sender) -> Message:
    """The name and URL come first, so that no length of content can push them out of reach."""
    first_line = byline(sender.name, sender.url)
    text = f"{first_line}\n{content}".strip()
    if sender == NOBODY:
        return text
    return Comment(text, sender, content_from=len(first_line) + 1 if first_line else 0)


def _author(name: str, email: str, address: str) -> str | None:
    """Anyone can read a name off the page and type it. A site does not show the email."""
    if _EMAIL.fullmatch(email):
        return email
    return f"{GUEST}{name} {address}".strip() if name or address else None
