"""A mail's header: it tells mail from other text, and holds the mail's fields."""

import re

HEADER_BYTES = 65_536  # that are searched for a field

_FIELD = rb"[A-Za-z][\w.-]*:[^\n]*\n(?:[ \t][^\n]*\n)*"
_HEADER_BLOCK = re.compile(rb"(?:\xef\xbb\xbf)?(?:From [^\n]*\n)?((?:%s)+)" % _FIELD)
_MAIL_FIELD = re.compile(
    rb"(?im)^(?:from|to|subject|date|received|return-path|delivered-to|message-id|mime-version):"
)
MBOX_START = re.compile(rb"\s*From [^\n]*\n>?[A-Za-z][\w.-]*[: ]")
ENVELOPE = rb"From \S{1,500} +\w{3} \w{3} [ \d]\d [^\n]{0,500}\n"
# Thunderbird may write a bare `From `.
MBOX_SEPARATOR = re.compile(rb"\n\r?\n(?:%s|From (?:- )?\r?\n)[\w-]+:" % ENVELOPE)

_BLANK_LINE = re.compile(rb"\n\r?\n")


def header_of(mail: bytes | bytearray, end: int = HEADER_BYTES) -> bytes:
    """With the blank line that closes it."""
    blank = _BLANK_LINE.search(mail, 0, end)
    return bytes(mail[: blank.end() if blank else end])


def looks_like_mail(head: bytes) -> bool:
    """A line of text may begin `Subject:`, so it takes two fields, or one and a blank line."""
    block = _HEADER_BLOCK.match(head[:HEADER_BYTES])
    if not block:
        return False
    fields = {name.lower() for name in _MAIL_FIELD.findall(block[1])}
    is_closed = head[block.end() : block.end() + 2].startswith((b"\n", b"\r\n"))
    is_routed = bool(fields - {b"subject:", b"date:", b"to:", b"from:"})
    has_envelope = re.match(ENVELOPE, head) is not None
    return len(fields) > 1 or is_routed or has_envelope or (bool(fields) and is_closed)


def mail_field(raw: bytes, name: str) -> str | None:
    """What stands for a table's column in a mail: one of its headers.

    `date` is when the mail arrived, if a server has said so, since spam lies about its Date.
    """
    from spamlogit.mail.encodings import header_text
    from spamlogit.mail.mime import parse

    mail, key = parse(header_of(raw)), name.lower().encode(errors="replace")
    if key == b"date" and b";" in (received := mail.header(b"received")):
        return header_text(received.rpartition(b";")[2])
    return header_text(mail.header(key)) if key in mail.headers else None
