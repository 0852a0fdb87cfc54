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
from typing import Any, AnyStr

from spamlogit import limits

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
# A parser reopens each of these that was left open in every later paragraph, which can take
# gigabytes. As spans they give the same text and links.
FORMATTING_TAG = re.compile(
    r"(?i)<(/?)(?:[abisu]|big|code|em|font|nobr|small|strike|strong|tt)(?=[\s/>])"
)
MBOX_ESCAPE = re.compile(r"(?m)^>+(?=From )")


class _ShortHeaders(email.policy.Compat32):
    """Parsing a header's parameters takes time quadratic in its length."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, _before_nth(value[: limits.HEADER_CHARS], ";", limits.HEADER_PARAMETERS)

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value.encode("ascii", "surrogateescape").decode("utf-8", "replace").strip()


class _Part(Message):
    """A part nested too deep claims to be plain text, which stops the parser's recursion."""

    depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        super().attach(payload)

    def get_content_type(self) -> str:
        return "text/plain" if self.depth >= limits.MIME_DEPTH else super().get_content_type()

    def get_boundary(self, failobj: Any = None) -> Any:
        """The inherited one raises on a malformed parameter."""
        return _parameter(self, "boundary").rstrip() or failobj


class _TooManyParts(Exception):
    pass


def mail_text(raw: bytes) -> str:
    raw = raw[: limits.MAIL_BYTES].removeprefix(codecs.BOM_UTF8)
    parts = _parse(
        _before_nth(raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n"), b"\n", limits.MAIL_LINES)
    )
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
    body = " ".join(MBOX_ESCAPE.sub("", "\n".join(bodies)[: limits.READ_CHARS]).split())
    extras = [" ".join(names)[:ROOM], " ".join(dict.fromkeys(links))[:ROOM]]
    return "\n".join(filter(None, [*headers, *extras, body]))


def _before_nth(data: AnyStr, separator: AnyStr, most: int) -> AnyStr:
    """All that comes before the separator occurs more often than that."""
    if data.count(separator) <= most:
        return data
    return separator.join(data.split(separator, most + 1)[:-1])


def _parse(raw: bytes) -> list[_Part]:
    """Every part, outermost first."""
    parts: list[_Part] = []

    def new_part(policy: Any) -> _Part:
        if len(parts) > limits.MAIL_PARTS:
            raise _TooManyParts
        parts.append(_Part(policy))
        return parts[-1]

    parser = email.parser.BytesFeedParser(new_part, policy=_ShortHeaders())  # type: ignore[arg-type]
    parts.clear()  # the parser tries its factory once
    with contextlib.suppress(_TooManyParts):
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

    page = _before_nth(page[: limits.READ_CHARS], "<", limits.HTML_TAGS)
    tree = LexborHTMLParser(FORMATTING_TAG.sub(r"<\1span", page))
    tree.strip_tags(["script", "style"])
    nodes = tree.css("[href], [src]")
    links = [node.attributes.get("href") or node.attributes.get("src") or "" for node in nodes]
    # A space goes only where the page breaks the line, so `vi<b>ag</b>ra` stays one word.
    for node in tree.css("br, p, div, td, th, li, h1, h2, h3, h4, h5, h6, title, option"):
        node.insert_before(" ")
        node.insert_after(" ")
    return tree.root.text() if tree.root else "", links
