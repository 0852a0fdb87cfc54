"""The text that stands for a raw mail, in training and in prediction alike.

This is part of the model format: a change here changes the scores of saved models.
"""

import codecs
import contextlib
import email.errors
import email.header
import email.parser
import email.policy
import re
from email.message import Message
from typing import Any

from spamlogit.limits import HEADER_CHARS, HTML_TAGS, MAIL_BYTES, MAIL_PARTS, MIME_DEPTH, READ_CHARS

# Only these are read, so no other filter's verdict header can be learnt.
HEADERS = [
    "subject",
    "from",
    "reply-to",
    "to",
    "content-type",
    "x-mailer",
    "user-agent",
    "message-id",
]
# Each header, the file names and the links get this much, which leaves room for the body.
ROOM = 200
# What filters put before the subject: ***SPAM***, [SPAM], {Spam?}, [SPAM 7.2].
SUBJECT_VERDICT = re.compile(
    r"(?i)(\*{2,9}|[\[{]) ?(possible |suspected )?(spam|junk)\b[^\]}*]{0,12}(\*{2,9}|[\]}]) ?"
)
MBOX_ESCAPE = re.compile(r"(?m)^>+(?=From )")


class _ShortHeaders(email.policy.Compat32):
    """Parsing a header's parameters takes time quadratic in its length."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:HEADER_CHARS]

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value.encode("ascii", "surrogateescape").decode("utf-8", "replace")


class _Part(Message):
    """A part nested too deep claims to be plain text, which stops the parser's recursion."""

    depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        super().attach(payload)

    def get_content_type(self) -> str:
        return "text/plain" if self.depth >= MIME_DEPTH else super().get_content_type()


class _TooManyParts(Exception):
    pass


def mail_text(raw: bytes) -> str:
    parts = _parse(raw[:MAIL_BYTES].removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"))
    headers = [_header_text(parts[0].get(name, ""))[:ROOM] for name in HEADERS]
    headers[0] = SUBJECT_VERDICT.sub("", headers[0])
    # The sender's own hop: later ones are the reader's servers, and the date says nothing.
    first_hop = parts[0].get_all("received", [""])[-1]
    headers.append(_header_text(first_hop).rpartition(";")[0][:ROOM])
    names, bodies, pages = [], [], []
    for part in parts:
        if part.is_multipart():
            continue
        if name := _parameter(part, "filename", "content-disposition") or _parameter(part, "name"):
            names.append(_header_text(name))
        if part.get_content_type() == "text/html":
            pages.append(_body(part))
        elif part.get_content_maintype() in ("text", "multipart"):  # one without its boundary
            bodies.append(_body(part))
    visible, links = _read_html("\n".join(pages)) if pages else ("", [])
    bodies.append(visible)
    body = " ".join(MBOX_ESCAPE.sub("", "\n".join(bodies)[:READ_CHARS]).split())
    extras = [" ".join(names)[:ROOM], " ".join(dict.fromkeys(links))[:ROOM]]
    return "\n".join(filter(None, [*headers, *extras, body]))


def _parse(raw: bytes) -> list[_Part]:
    """Every part, outermost first."""
    parts: list[_Part] = []

    def new_part(policy: Any) -> _Part:
        if len(parts) > MAIL_PARTS:
            raise _TooManyParts
        parts.append(_Part(policy))
        return parts[-1]

    parser = email.parser.BytesFeedParser(new_part, policy=_ShortHeaders())  # type: ignore[arg-type]
    parts.clear()  # the parser tries its factory once
    # A boundary in a malformed RFC 2231 form raises; the parts before it still count.
    with contextlib.suppress(_TooManyParts, TypeError, ValueError):
        parser.feed(raw)
        parser.close()
    return parts


def _parameter(part: _Part, name: str, header: str = "content-type") -> str:
    try:
        value = part.get_param(name, "", header)
    except (TypeError, ValueError):  # malformed RFC 2231 continuations
        return ""
    if isinstance(value, tuple):
        return _decode(value[2].encode("latin-1", "replace"), value[0])
    return value


def _decode(data: bytes, charset: str | None) -> str:
    # Punycode is a codec to Python, but no charset, and takes quadratic time.
    with contextlib.suppress(LookupError, ValueError):
        if codecs.lookup(charset or "utf-8").name not in ("ascii", "punycode", "unicode-escape"):
            return data.decode(charset or "utf-8", "replace")
    return data.decode("utf-8", "replace")


def _header_text(value: str) -> str:
    with contextlib.suppress(email.errors.HeaderParseError, ValueError):
        value = "".join(
            piece if isinstance(piece, str) else _decode(piece, charset or "raw-unicode-escape")
            for piece, charset in email.header.decode_header(value)
        )
    return " ".join(value.split())


def _body(part: _Part) -> str:
    data = part.get_payload(decode=True)
    return _decode(data, _parameter(part, "charset")) if isinstance(data, bytes) else ""


def _read_html(page: str) -> tuple[str, list[str]]:
    """The text that a reader sees, and the targets of links and pictures."""
    from selectolax.lexbor import LexborHTMLParser

    page = "<".join(page[:READ_CHARS].split("<", HTML_TAGS + 1)[: HTML_TAGS + 1])
    tree = LexborHTMLParser(page)
    tree.strip_tags(["script", "style"])
    nodes = tree.css("[href], [src]")
    links = [node.attributes.get("href") or node.attributes.get("src") or "" for node in nodes]
    # A space goes only where the page breaks the line, so `vi<b>ag</b>ra` stays one word.
    for node in tree.css("br, p, div, td, th, li, h1, h2, h3, h4, h5, h6, title, option"):
        node.insert_before(" ")
        node.insert_after(" ")
    return tree.root.text() if tree.root else "", links
