"""A raw mail's parts, found as forgivingly as a mail client finds them.

Not the standard library's parser: it ends the header at the first odd line, and what it makes of
broken mail changes between Python versions, which would change a saved model's scores.
"""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

from spamlogit import kernel
from spamlogit.base.limits import HEADER_CHARS, MAIL_BYTES, MAIL_PARTS, MIME_DEPTH
from spamlogit.mail.encodings import decode_text, undo_transfer_encoding
from spamlogit.mail.fields import NAME, field_pattern
from spamlogit.mail.header_comments import without_comments

_FIELD = re.compile(f"(?m)^{field_pattern()}".encode())
_ODD_LINE = re.compile(rf"\n(?!{NAME}:|[ \t])".encode())
_USUAL_FIELDS = {b"from", b"to", b"subject", b"received", b"content-type"}
_MEDIA_TYPE = re.compile(rb"(?:\s|\([^()]*\))*([\w.+-]+)\s*/\s*([\w.+-]+)")
_PARAMETER = re.compile(rb'[;\s]([\w-]++)(\*\d*+\*?)?\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)|([^;\n]*+))')
_MAIL_TYPES = ("message/rfc822", "message/global")


@dataclass(eq=False)
class Part:
    headers: dict[bytes, list[bytes]]  # by lower-case name
    stray: bytes  # lines after the last field: a body that lacks its blank line
    body: bytes
    default_type: str = "text/plain"
    disputed: bytes = b""  # the header from its first odd line on, which some clients show
    children: "list[Part]" = field(default_factory=list)  # of a multipart
    attached: "Part | None" = None  # the mail that this part is
    order: Sequence[bytes] = ()  # the names of its fields, from the top down

    def __post_init__(self) -> None:
        found = _MEDIA_TYPE.match(self.header(b"content-type"))
        self.media_type = b"/".join(found.groups()).decode().lower() if found else self.default_type
        self.file_name = self.parameter(b"filename", b"content-disposition") or self.parameter(
            b"name"
        )

    def drop_comments(self) -> None:
        """Takes the comments out of its MIME fields, since one can hold a decoy parameter."""
        for name in b"content-type", b"content-disposition":
            if b"(" not in (as_written := self.header(name)):
                continue
            boundary = self.boundary
            self.headers[name][0] = without_comments(as_written.decode("latin-1")).encode("latin-1")
            # Some programs write a boundary that has brackets without its quotes.
            if b"(" in boundary and not _between_boundaries(self.all_of_body, self.boundary):
                self.headers[name][0] = as_written
            self.__post_init__()

    @property
    def boundary(self) -> bytes:
        return self.parameter(b"boundary")

    @property
    def all_of_body(self) -> bytes:
        return b"%s\n%s" % (self.stray, self.body)

    def header(self, name: bytes, index: int = 0) -> bytes:
        return self.headers[name][index][:HEADER_CHARS].strip() if name in self.headers else b""

    def parameter(self, name: bytes, header: bytes = b"content-type") -> bytes:
        """With RFC 2231's pieces joined, and as UTF-8 where they name a charset."""
        if header not in self.headers or name not in self.header(header).lower():
            return b""
        pieces = [
            (suffix, _unescaped(quoted) or bare.partition(b" (")[0].strip())
            for key, suffix, quoted, bare in _PARAMETER.findall(self.header(header))
            if key.lower() == name
        ]
        if len(pieces) == 1 and not pieces[0][0]:
            return pieces[0][1]
        numbered = sorted((p for p in pieces if p[0]), key=lambda p: (len(p[0].strip(b"*")), p[0]))
        if not numbered:
            return pieces[0][1] if pieces else b""
        value = b"".join(unquote_to_bytes(v) if s.endswith(b"*") else v for s, v in numbered)
        if numbered[0][0].endswith(b"*") and value.count(b"'") >= 2:
            charset, _, value = value.split(b"'", 2)
            return decode_text(value, charset).encode(errors="replace")
        return value

    def content(self) -> bytes:
        return undo_transfer_encoding(self.body, self.header(b"content-transfer-encoding"))

    @property
    def is_attachment(self) -> bool:
        return self.header(b"content-disposition").lower().startswith(b"attachment")

    @property
    def is_inline_text(self) -> bool:
        """A client shows it as the type that it declares, whatever its name."""
        is_declared = b"content-type" in self.headers
        return (
            is_declared
            and self.media_type in ("text/plain", "text/html")
            and not self.is_attachment
        )

    @property
    def holds_a_mail(self) -> bool:
        return (
            self.media_type in _MAIL_TYPES
            or (self.file_name.lower().endswith(b".eml") and not self.is_inline_text)
            or self.parameter(b"x-spam-type") == b"original"  # SpamAssassin, as plain text too
        )


def _unescaped(quoted: bytes) -> bytes:
    return re.sub(rb"\\(.)", rb"\1", quoted) if b"\\" in quoted else quoted


def parse(raw: bytes) -> Part:
    mail = split_header(_with_lf(raw[:MAIL_BYTES]))
    waiting, room = [(mail, 0)], MAIL_PARTS
    for part, depth in waiting:  # outermost first, so that the limit costs the deepest
        part.drop_comments()
        if depth < MIME_DEPTH and room:
            inner = _open(part, room)
            room -= len(inner)
            waiting += ((child, depth + 1) for child in inner)
    return mail


def split_header(raw: bytes, default_type: str = "text/plain") -> Part:
    """The header reaches to the blank line, whatever odd lines stand in it. Lines end in LF."""
    header, _, body = (b"", b"", raw[1:]) if raw.startswith(b"\n") else raw.partition(b"\n\n")
    headers, order, stray, begins_with_a_field, has_odd_lines = _fields_in(header)
    if header and not (begins_with_a_field or _USUAL_FIELDS & headers.keys()):
        return Part({}, b"", raw, default_type)
    odd = _ODD_LINE.search(header) if has_odd_lines else None
    disputed = header[odd.start() :] if odd else b""
    return Part(headers, stray, body, default_type, disputed, order=order)


def _fields_in(header: bytes) -> tuple[dict[bytes, list[bytes]], list[bytes], bytes, bool, bool]:
    if kernel.compiled:
        return kernel.compiled.header_fields(header)
    headers: dict[bytes, list[bytes]] = {}
    *pieces, stray = _FIELD.split(header)  # in threes: what precedes a field, its name, its value
    order = [name.lower() for name in pieces[1::3]]
    for name, value in zip(order, pieces[2::3], strict=True):
        headers.setdefault(name, []).append(value)
    return headers, order, stray, bool(_FIELD.match(header)), any(map(bytes.strip, pieces[3::3]))


def _with_lf(raw: bytes) -> bytes:
    raw = raw.removeprefix(codecs.BOM_UTF8)
    return raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in raw else raw


def _open(part: Part, most: int) -> list[Part]:
    """Finds the parts directly inside this one."""
    if part.media_type.startswith("multipart/"):
        default = "message/rfc822" if part.media_type == "multipart/digest" else "text/plain"
        pieces = _between_boundaries(part.all_of_body, part.boundary)
        part.children = [split_header(piece, default) for piece in pieces[:most]]
        return part.children
    if part.holds_a_mail:
        part.attached = split_header(_with_lf(part.content()).lstrip(b"\n"))
        return [part.attached]
    return []


def _between_boundaries(body: bytes, boundary: bytes) -> list[bytes]:
    if not boundary:
        return []
    delimiter = b"\n--" + boundary.rstrip()
    pieces: list[list[bytes]] = []
    for piece in body.split(delimiter)[1:]:
        rest_of_line, _, content = piece.partition(b"\n")
        if not rest_of_line.strip():
            pieces.append([content])
        elif rest_of_line.strip() == b"--":
            break
        elif pieces:  # a longer boundary, of a part further in
            pieces[-1].append(piece)
    return list(map(delimiter.join, pieces))
