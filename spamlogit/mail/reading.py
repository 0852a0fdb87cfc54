"""From a message to the text that a model format makes of it."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from spamlogit.base.errors import cause_without_text, warn
from spamlogit.base.limits import READ_CHARS
from spamlogit.mail.sections import MailText, Section, Text

# They are letters or symbols to Unicode, but every font shows a gap.
_FILLERS = "\u115f\u1160\u2800\u3164\uffa0\U0001d159"
_FROM_AN_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}\S*")
MOST_LINKS = 30_000  # with escapes; more would reach past the part of a text that is scored


class Options(NamedTuple):
    """How a format reads. A correction that every format gets is no option."""

    is_first_reader: bool = False  # the standard library's parser, and every part, hidden or not
    has_other_views: bool = False  # of a mail: all that a client might show, and its subject alone
    reads_as_displayed: bool = False  # fillers are spaces, and links are read as by a browser
    knows_mail_by_links: bool = False  # its links' hosts and its files' names identify it too
    follows_overrides: bool = False  # text that is shown backwards is read as it is shown
    skips_header_comments: bool = False  # in the MIME fields
    reads_comments: bool = False  # a short message's markup is read as a site would show it
    has_senders: bool = False  # who sent it is judged apart from its text
    keeps_paragraphs: bool = False  # for people to read; no model is given that
    parses_html: bool = True  # or else its tags are only taken out, as after a failure


MailReader = Callable[[bytes, Options], Text]


def read_mail(raw: bytes, options: Options, *, attempt: MailReader | None = None) -> Text:
    """Whatever goes wrong, it gives what can be read. `attempt` is in `read_strictly`'s place."""
    for simpler, then in (
        (options, "without its layout"),
        (_without_layout(options), "as plain text"),
    ):
        try:
            return (attempt or read_strictly)(raw, simpler)
        except Exception as error:
            cause = cause_without_text(error)
            warn(f"a mail could not be read in full, so it is read {then}: {cause}")
    words = raw[:READ_CHARS].decode(errors="replace").split()
    return MailText((Section("", " ".join(words)),), hashlib.sha256(raw).digest())


def read_without_layout(raw: bytes, options: Options) -> Text:
    return read_mail(raw, _without_layout(options))


def _without_layout(options: Options) -> Options:
    return options._replace(is_first_reader=False, parses_html=False)


def read_strictly(raw: bytes, options: Options) -> Text:
    # Each reader is slow to import, and most runs meet no mail.
    if options.is_first_reader:
        from spamlogit.mail import text_v1

        return text_v1.mail_text(raw)
    from spamlogit.mail import text

    return text.mail_text(raw, options)


def as_displayed(text: str) -> str:
    if not text.isascii():
        text = _without_fillers(text)
    return _FROM_AN_ESCAPE.sub(_unescaped, text, MOST_LINKS) if "%" in text else text


def _without_fillers(text: str) -> str:
    for filler in _FILLERS:  # far faster than one pattern
        text = text.replace(filler, " ")
    return text


def all_as_displayed(texts: Sequence[Text]) -> Sequence[Text]:
    """Returns the same list where nothing changes. A mail has been through it already."""
    changed = [
        as_displayed(text)
        if isinstance(text, str) and ("%" in text or not text.isascii())
        else text
        for text in texts
    ]
    return texts if changed == texts else changed


def _unescaped(found: re.Match[str]) -> str:
    """Only in a link, which has a dot or a slash somewhere near."""
    word = found.string[max(found.start() - 200, 0) : found.end()].split()[-1].rstrip(".")
    if "." in word or "/" in word or len(word) > 200:
        with contextlib.suppress(UnicodeError):  # then it was no escape
            return _without_fillers(unquote(re.sub("%(?:25)++", "%", found[0]), errors="strict"))
    return found[0]
