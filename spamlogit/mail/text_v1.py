"""The text that stands for a raw mail in format 1. A change here changes saved models' scores."""

import contextlib
import email.errors
import email.header
import re

from spamlogit.base.limits import READ_CHARS
from spamlogit.mail.allowance import Allowance
from spamlogit.mail.parsing_v1 import Part, decode, parse

# Each header, the file names and the links get this much, which leaves room for the body.
ROOM = 200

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


def mail_text(raw: bytes) -> str:
    parts = parse(raw)
    headers = [_header_text(parts[0].get(name, ""))[:ROOM] for name in HEADERS]
    headers[0] = SUBJECT_VERDICT.sub("", headers[0])
    # The sender's own hop: later ones are the reader's servers, and the date says nothing.
    first_hop = parts[0].get_all("received", [""])[-1]
    headers.append(_header_text(first_hop).rpartition(";")[0][:ROOM])
    names, bodies, pages = [], [], []
    for part in parts:
        if part.is_multipart():
            continue
        if name := part.parameter("filename", "content-disposition") or part.parameter("name"):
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


def _header_text(value: str) -> str:
    with contextlib.suppress(email.errors.HeaderParseError, ValueError):
        value = "".join(
            piece if isinstance(piece, str) else decode(piece, charset or "raw-unicode-escape")
            for piece, charset in email.header.decode_header(value)
        )
    return " ".join(value.split())


def _body(part: Part) -> str:
    data = part.get_payload(decode=True)
    return decode(data, part.parameter("charset")) if isinstance(data, bytes) else ""


def _read_html(page: str) -> tuple[str, list[str]]:
    """The text that a reader sees, and the targets of links and pictures."""
    from spamlogit.mail.html_limits import parsed, within_limits  # slow to import

    tree = parsed(FORMATTING_TAG.sub(r"<\1span", within_limits(page, Allowance())))
    tree.strip_tags(["script", "style"])
    nodes = tree.css("[href], [src]")
    links = [node.attributes.get("href") or node.attributes.get("src") or "" for node in nodes]
    # A space goes only where the page breaks the line, so `vi<b>ag</b>ra` stays one word.
    for node in tree.css("br, p, div, td, th, li, h1, h2, h3, h4, h5, h6, title, option"):
        node.insert_before(" ")
        node.insert_after(" ")
    return tree.root.text() if tree.root else "", links
