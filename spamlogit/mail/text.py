"""The texts that stand for a raw mail: what seems shown, and the other views."""

import hashlib
import re
from dataclasses import dataclass, field
from itertools import chain

from spamlogit.base.limits import READ_CHARS
from spamlogit.mail.allowance import Allowance
from spamlogit.mail.direction import BLOCK_END, in_shown_order
from spamlogit.mail.display import as_displayed
from spamlogit.mail.encodings import codec_for, decode_text, header_text
from spamlogit.mail.links import hosts_of
from spamlogit.mail.marks import without_report, without_tags
from spamlogit.mail.mime import Part, parse
from spamlogit.mail.options import Options
from spamlogit.mail.sections import (
    ALTERNATIVE,
    EVERYTHING,
    SENDER,
    SHOWN,
    SUBJECT,
    MailText,
    Section,
    View,
)
from spamlogit.mail.sender import sender_of
from spamlogit.mail.spacing import single_spaced

# Only these are read, so no other filter's verdict header can be learnt.
HEADERS = (
    *(b"subject", b"from", b"reply-to", b"to", b"content-type", b"x-mailer", b"user-agent"),
    b"message-id",
)
ROOM = 300  # for each header, the file names and the links; the body needs room too
MOST_LINKS = 500
PAGE_SUFFIXES = (b".html", b".htm", b".shtml", b".xhtml", b".svg")
_META_CHARSET = re.compile(rb"""(?i)<meta[^<>]{1,200}?charset\s*=\s*["']?\s*([\w.:-]+)""")
_EVENT_FIELD = re.compile(
    r"""(?im)^(?:SUMMARY|DESCRIPTION|LOCATION|COMMENT|URL|X-ALT-DESC)(?:;(?:"[^"\n]*+"|[^":\n])*+)?:(.*)"""
)
_MBOX_ESCAPE = re.compile(r"(?m)^>+(?=From )")


@dataclass
class _Contents:
    """What one mail's parts hold."""

    shown: View = field(default_factory=View)
    everything: View = field(default_factory=View)
    alternative: View = field(default_factory=View)
    file_names: list[bytes] = field(default_factory=list)
    attached: list[Part] = field(default_factory=list)
    charset: bytes = b""  # the first that a part names

    def add(self, shown: str, everything: str | None = None) -> None:
        self.shown.texts += shown, "\n"
        self.everything.texts += shown if everything is None else everything, "\n"


def mail_text(raw: bytes, options: Options, parsed: Part | None = None) -> MailText:
    reader = _Reader(size=len(raw), parses_html=options.parses_html)
    mails = [parsed or parse(raw)]
    sections, other_views, identity, original = [], [], b"", 0
    links, captions = dict[str, None](), list[str]()
    for index, mail in enumerate(mails):
        contents = _Contents()
        reader.read(mail, contents)
        views = _Views(mail, contents, options)
        sections.append(views.shown)
        other_views += views.others
        links |= views.links
        captions += views.subject, views.sender_name
        if index == original:
            identity = views.identity()
            # A bounce is a mail of its own. Any other carrier may be a wrapper or a forward.
            if contents.attached and mail.media_type != "multipart/report":
                original = len(mails)
        mails += contents.attached
    return MailText(
        tuple(sections), identity, original, tuple(other_views), tuple(links), tuple(captions)
    )


def has_a_page(mail: Part) -> bool:
    """Whether reading it may call the HTML parser."""
    parts = [mail]
    for part in parts:
        if _is_page(part) or _is_named_page(part):
            return True
        parts += [part.attached] if part.attached else part.children
    return False


class _Reader:
    def __init__(self, *, size: int, parses_html: bool) -> None:
        self._allowance = Allowance.for_size(size)
        if not parses_html:
            self._allowance.tags = 0

    def read(self, part: Part, into: _Contents) -> None:
        if part.disputed:
            into.add("", decode_text(part.disputed))
        if part.attached:
            into.attached.append(part.attached)
        elif part.children:
            self._read_children(part, into)
        else:
            into.file_names += [part.file_name] if part.file_name else []
            if part.stray:
                into.add(decode_text(part.stray))
            if _is_page(part):
                self._read_page(part, into)
            elif _is_text(part):
                self._read_plain(part, into)
        if part.file_name and not part.children:
            self._read_the_other_way(part, into)

    def _read_children(self, part: Part, into: _Contents) -> None:
        """Of alternatives, a client shows the last that it can. It offers any attachment too."""
        is_choice = part.media_type == "multipart/alternative"
        chosen = next(filter(_can_be_shown, reversed(part.children)), None) if is_choice else None
        passed_over = []
        for child in part.children:
            if chosen in (None, child) or child.file_name or child.attached:
                self.read(child, into)
            elif child.media_type == "text/calendar":
                into.add(_event(decode_text(child.content(), child.parameter(b"charset"))))
            else:
                passed_over.append(child)
        # Last, so that the shown pages have first call on the allowance.
        aside = _Contents(
            everything=into.alternative, alternative=into.alternative, attached=passed_over
        )
        for child in aside.attached:  # it grows by the mails that are attached to them
            self.read(child, aside)

    def _read_plain(self, part: Part, into: _Contents) -> None:
        charset = part.parameter(b"charset")
        into.charset = into.charset or charset
        text = decode_text(part.content(), charset)
        if part.parameter(b"delsp").lower() == b"yes":  # format=flowed, broken inside words
            text = re.sub(r" \r?\n", "", text)
        text = in_shown_order(text)
        into.add(without_report(text), _event(text) if part.media_type == "text/calendar" else text)

    def _read_page(self, part: Part, into: _Contents) -> None:
        from spamlogit.mail.html import read_html  # slow to import

        data, charset = part.content(), part.parameter(b"charset")
        if codec_for(charset) is None and (meta := _META_CHARSET.search(data, 0, 4096)):
            charset = b"utf-8" if meta[1].lower().startswith(b"utf-16") else meta[1]
        into.charset = into.charset or charset
        read_html(decode_text(data, charset), self._allowance, into.shown, into.everything)
        into.add("")

    def _read_the_other_way(self, part: Part, into: _Contents) -> None:
        """Where a part's name and its type disagree, a client may go by either."""
        if part.attached and not self._allowance.may_reread(part.body):
            return
        aside = _Contents(everything=into.alternative)
        is_page = _is_page(part) and not part.attached
        is_typed_as_text = part.media_type.startswith("text/") and part.media_type != "text/html"
        if is_typed_as_text and (part.attached or is_page):
            self._read_plain(part, aside)
        elif not is_page and (part.media_type == "text/html" or _is_named_page(part)):
            self._read_page(part, aside)


class _Views:
    """One mail's sections."""

    def __init__(self, mail: Part, contents: _Contents, options: Options) -> None:
        self._options, self._charset = options, contents.charset
        self._headers = [
            self._text_of(mail.header(name)) if name in mail.headers else "" for name in HEADERS
        ]
        self._headers[0] = without_tags(self._headers[0])
        # The sender's own hop: later ones are the reader's servers, and the date says nothing.
        self._headers.append(self._text_of(mail.header(b"received", -1)).rpartition(";")[0])
        self._file_names = " ".join(map(self._text_of, contents.file_names))

        self.subject = self._headers[0]
        self.sender_name = self._headers[1].rpartition("<")[0].strip(' "')
        self._sender = sender_of(
            mail,
            options,
            name=self.sender_name,
            shown=contents.shown,
            has_files=bool(contents.file_names),
        )
        self.links: dict[str, None] = {}
        self.shown, self._lasting = self._section(contents.shown, SHOWN)
        self.others = self._lines_alone()
        if contents.everything != contents.shown:
            everything, self._lasting = self._section(contents.everything, EVERYTHING)
            self.others += [everything] if everything.text != self.shown.text else []
        if contents.alternative.texts:
            alternative, _ = self._section(contents.alternative, ALTERNATIVE)
            if alternative.body not in self.shown.body[: 2 * len(alternative.body)]:
                self.others.append(alternative)
        if not options.knows_mail_by_links:
            self._lasting = _as_written(mail, contents)

    def identity(self) -> bytes:
        return hashlib.sha256("\n".join(self._lasting).encode(errors="replace")).digest()

    def _section(self, view: View, name: str) -> tuple[Section, list[str]]:
        """Also the lines of it that no server on the way changes."""
        addresses = list(dict.fromkeys(view.links + view.pictures))
        self.links |= dict.fromkeys(addresses)
        by_address = [hosts_of(each) for each in addresses[:MOST_LINKS]]
        hosts = dict.fromkeys(chain(*by_address))
        carried = [self._file_names, single_spaced(" ".join(hosts))]
        lasting = self._headers[:2] + (carried if self._options.knows_mail_by_links else [])
        text = as_displayed("".join(view.texts))
        body = _paragraphs(text) if self._options.keeps_paragraphs else _body(text)
        full_head = _joined(self._headers + carried)
        if not self._options.has_senders:
            return Section(full_head, body, _joined(lasting), name), [*lasting, body]
        # Or else a ham's headers would sway a spam's score twice. But a blank text is always ham.
        head = _joined([self.subject, *carried]) or ("" if body else _joined(lasting))
        return Section(head, body, head, name, self._sender, full_head), [*lasting, body]

    def _lines_alone(self) -> list[Section]:
        """A form or an invitation lets a spammer write just one of these, above a harmless body."""
        lines = {SENDER: self.sender_name, SUBJECT: self.subject}
        return [
            Section("", line, view=view, sender=self._sender)
            for view, line in lines.items()
            if _is_a_sentence(line)
        ]

    def _text_of(self, value: bytes) -> str:
        text = in_shown_order(header_text(value, self._charset))
        if "%" in text or not text.isascii():
            return single_spaced(as_displayed(text))
        return text


def _as_written(mail: Part, contents: _Contents) -> list[str]:
    """Returns its subject, its sender and its shown words, with no escape undone."""
    subject, sender = (header_text(mail.header(name), contents.charset) for name in HEADERS[:2])
    return [without_tags(subject), sender, _body("".join(contents.shown.texts))]


def _is_a_sentence(line: str) -> bool:
    """In a script without spaces, a character takes three bytes."""
    return line.count(" ") >= 4 or len(line.encode(errors="replace")) >= 50


def _joined(lines: list[str]) -> str:
    return "\n".join([line[:ROOM] for line in lines if line])


def _event(calendar: str) -> str:
    """What a client shows of an invitation."""
    values = _EVENT_FIELD.findall(re.sub(r"\r?\n[ \t]", "", calendar))
    return re.sub(r"\\(.)", lambda m: " " if m[1] in "nN" else m[1], "\n".join(values))


def _can_be_shown(part: Part) -> bool:
    if part.children:
        return any(map(_can_be_shown, part.children))
    is_readable = part.media_type in ("text/plain", "text/html")
    return is_readable and not part.is_attachment and bool(part.body.strip() or part.stray)


def _is_page(part: Part) -> bool:
    is_typed_so = part.media_type in ("text/html", "application/xhtml+xml")
    return is_typed_so or (_is_named_page(part) and not part.is_inline_text)


def _is_named_page(part: Part) -> bool:
    return part.file_name.lower().endswith(PAGE_SUFFIXES) or (
        b"=?" in part.file_name and header_text(part.file_name).lower().endswith((".html", ".htm"))
    )


def _is_text(part: Part) -> bool:
    """A multipart here lacks its boundary, or lies past a limit, as a mail here does."""
    return part.media_type.startswith(("text/", "multipart/", "message/rfc822"))


def _body(text: str) -> str:
    if ">From " in text:
        text = _MBOX_ESCAPE.sub("", text)
    return single_spaced(text)[:READ_CHARS]


def _paragraphs(text: str) -> str:
    """Keeps the lines of a plain text and the blocks of a page, with at most one gap between."""
    blocks = (block for block in text[: 2 * READ_CHARS].split(BLOCK_END) if block.strip())
    lines = (" ".join(line.split()) for line in "\n\n".join(blocks).splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()[:READ_CHARS]
