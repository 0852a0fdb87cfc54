"""Undoes two disguises: symbols that look like spaces, and escapes in links."""

import contextlib
import re
from urllib.parse import unquote

# They are letters or symbols to Unicode, but every font shows a gap.
_FILLERS = "\u115f\u1160\u2800\u3164\uffa0\U0001d159"
_FROM_AN_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}\S*")
MOST_LINKS = 30_000  # with escapes; more would reach past the part of a text that is scored


def as_displayed(text: str) -> str:
    if not text.isascii():
        text = _without_fillers(text)
    return _FROM_AN_ESCAPE.sub(_unescaped, text, MOST_LINKS) if "%" in text else text


def _without_fillers(text: str) -> str:
    for filler in _FILLERS:  # far faster than one pattern
        text = text.replace(filler, " ")
    return text


def _unescaped(found: re.Match[str]) -> str:
    """Only in a link, which has a dot or a slash somewhere near."""
    word = found.string[max(found.start() - 200, 0) : found.end()].split()[-1].rstrip(".")
    if "." in word or "/" in word or len(word) > 200:
        with contextlib.suppress(UnicodeError):  # then it was no escape
            return _without_fillers(unquote(re.sub("%(?:25)++", "%", found[0]), errors="strict"))
    return found[0]
