"""Tells mail from other text by its first bytes."""

import re

_FIELD = rb"[A-Za-z][\w.-]*:[^\n]*\n(?:[ \t][^\n]*\n)*"
_HEADER_BLOCK = re.compile(rb"(?:\xef\xbb\xbf)?(?:From [^\n]*\n)?((?:%s)+)" % _FIELD)
_MAIL_FIELD = re.compile(
    rb"(?im)^(?:from|to|subject|date|received|return-path|delivered-to|message-id|mime-version):"
)
MBOX_START = re.compile(rb"\s*From [^\n]*\n>?[A-Za-z][\w.-]*[: ]")
ENVELOPE = rb"From \S+ +\w{3} \w{3} [ \d]\d [^\n]*\n"
MBOX_SEPARATOR = re.compile(rb"\n\r?\n%s[\w-]+:" % ENVELOPE)


def looks_like_mail(head: bytes) -> bool:
    """A line of text may begin `Subject:`, so it takes two fields, or one and a blank line."""
    block = _HEADER_BLOCK.match(head[:65536])
    if not block:
        return False
    fields = {name.lower() for name in _MAIL_FIELD.findall(block[1])}
    is_closed = head[block.end() : block.end() + 2].startswith((b"\n", b"\r\n"))
    is_routed = bool(fields - {b"subject:", b"date:", b"to:", b"from:"})
    has_envelope = re.match(ENVELOPE, head) is not None
    return len(fields) > 1 or is_routed or has_envelope or (bool(fields) and is_closed)
