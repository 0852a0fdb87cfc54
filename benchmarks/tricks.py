"""The ways in which spammers dilute or wrap a message."""

import email
import email.policy
import html
import re
from collections.abc import Callable, Sequence
from email.message import Message
from email.utils import parseaddr
from random import Random

from spamlogit.model.formats import NEWEST

TEXT_PADDING, MAIL_PADDING = 1_000, 3_000
WRAPPER = """\
Received: from localhost by mx.example with SpamAssassin (version 4.0.1); Mon, 1 Jan 2024
From: {sender}
Subject: *****SPAM***** {subject}
X-Spam-Flag: YES
Content-Type: multipart/mixed; boundary="----------=_wrapper"

------------=_wrapper
Content-Type: text/plain

{note}
------------=_wrapper
Content-Type: message/rfc822; x-spam-type=original

{original}
------------=_wrapper--
"""
REPORT = (
    "The filter on mx.example takes this mail for spam, and has attached the original. "
    "Ask the administrator if you have questions. Analysis: 9.1 points, 5.0 required."
)

# Takes a raw mail, and prose from ham. In both, a character stands for a byte.
MailTrick = Callable[[str, str], str]


def prose(ham: Sequence[str], length: int, dice: Random) -> str:
    pieces: list[str] = []
    while sum(map(len, pieces)) < length:
        pieces.append(dice.choice(ham) + " ")
    return "".join(pieces)[:length]


def inside_prose(text: str, ham: Sequence[str], dice: Random) -> str:
    words = prose(ham, TEXT_PADDING, dice).split(" ")
    words.insert(dice.randrange(len(words) + 1), text)
    return " ".join(words)


def body_of(raw: str) -> str:
    return NEWEST.texts([raw.encode("latin-1")])[0].sections[0].body


def wrapped(raw: str, note: str = REPORT) -> str:
    mail = _parsed(raw)
    sender, subject = (" ".join(str(mail.get(name, "")).split()) for name in ("from", "subject"))
    return WRAPPER.format(sender=sender, subject=subject, note=note, original=raw)


def _parsed(raw: str) -> Message:
    return email.message_from_string(raw, policy=email.policy.compat32)


def _with_body(raw: str, content_type: str, body: str) -> str:
    """The mail's own headers, on another body."""
    headers = [f"{k}: {v}\n" for k, v in _parsed(raw).raw_items() if "content-" not in k.lower()]
    content = f"Content-Type: {content_type}; charset=utf-8\n\n{body}\n"
    return "".join(headers) + content.encode(errors="replace").decode("latin-1")


def _page(raw: str) -> str:
    return f"<p>{html.escape(body_of(raw))}</p>"


def _hidden_by(opening: str) -> MailTrick:
    return lambda raw, padding: _with_body(
        raw, "text/html", f"{opening}{html.escape(padding)}</div>{_page(raw)}"
    )


def _multipart(raw: str, kind: str, *parts: tuple[str, str]) -> str:
    body = "".join(f"--part\nContent-Type: {header}\n\n{text}\n" for header, text in parts)
    return _with_body(raw, f"multipart/{kind}; boundary=part", f"{body}--part--")


MAIL_TRICKS: dict[str, MailTrick] = {
    "Behind text hidden by an inline style": _hidden_by('<div style="display:none">'),
    "Behind text hidden by a class": _hidden_by('<style>.a{display:none}</style><div class="a">'),
    "Behind white text on white": _hidden_by('<div style="color:#fff">'),
    "Behind text of zero size": _hidden_by('<div style="font-size:0">'),
    "A harmless text part, and spam in the HTML part": lambda raw, padding: _multipart(
        raw, "alternative", ("text/plain", padding), ("text/html", _page(raw))
    ),
    "Before 3,000 characters of prose": lambda raw, padding: _with_body(
        raw, "text/plain", f"{body_of(raw)} {padding}"
    ),
    "Behind 3,000 characters of prose": lambda raw, padding: _with_body(
        raw, "text/plain", f"{padding} {body_of(raw)}"
    ),
    "Behind 30,000 characters of prose": lambda raw, padding: _with_body(
        raw, "text/plain", f"{padding * 10} {body_of(raw)}"
    ),
    'With a harmless "original" attached': lambda raw, padding: _multipart(
        raw,
        "mixed",
        ("text/plain", body_of(raw)),
        ("message/rfc822; x-spam-type=original", f"Subject: notes\n\n{padding}"),
    ),
}


# A browser paints the text in each of these, though a reader of HTML may take it for hidden.
SEEMINGLY_HIDDEN = [
    "<span style='height:0;overflow:hidden'>{}</span>",
    "<span style='text-indent:-9999px'>{}</span>",
    "<table><tr><td style='height:1px;overflow:hidden'>{}</table>",
    "<table><tr><td style='width:1%;overflow:hidden;white-space:nowrap'>{}</table>",
    "<p style='display:none x'>{}",
    "<p style='color:white;filter:invert(1)'>{}",
    "<p style='background:red;background-clip:text;-webkit-text-fill-color:transparent'>{}",
    "<body bgcolor=blue link=white><a href='#x'>{}</a>",
    "<style>p,!x{{display:none}}</style><p>{}",
    "<style>p{{opacity:0;animation:a 0s forwards}}@keyframes a{{to{{opacity:1}}}}</style><p>{}",
    "<img src='cid:x' alt='{}'>",
    "<style>p::before{{content:attr(data-a)}}</style><p data-a='{}'>",
]


def as_page(raw: str, template: str = "<p>{}") -> str:
    return _with_body(raw, "text/html", template.format(html.escape(body_of(raw))))


def as_newsletter(raw: str, preview: str, alt_texts: Sequence[str]) -> str:
    """With the hidden line that an inbox shows beside the subject, and pictures."""
    pictures = "".join(f'<img src="cid:x" alt="{alt}">' for alt in alt_texts)
    hidden = f'<div style="display:none;max-height:0">{preview}{"&zwnj;&nbsp;" * 80}</div>'
    return as_page(raw, f"{hidden}{pictures}<p>{{}}")


def with_line(raw: str, header: str, line: str) -> str:
    """That line as the mail's subject, or as its sender's name."""
    mail = _parsed(raw)
    value = line if header == "Subject" else f'"{line}" <{parseaddr(str(mail["From"]))[1]}>'
    others = "".join(f"{k}: {v}\n" for k, v in mail.raw_items() if k.lower() != header.lower())
    return f"{header}: {value}\n{others}\n{raw.partition(chr(10) * 2)[2]}"


def subject_of(raw: str) -> str:
    found = re.search(r"(?im)^subject: *(.*)", raw)
    return found[1].strip() if found else ""


def hosts_in(raw: bytes) -> set[str]:
    return set(
        re.findall(r"https?://((?:[a-z0-9-]+\.)+[a-z]{2,})[/\s]", raw.decode("latin-1").lower())
    )
