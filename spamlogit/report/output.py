"""Standard output and standard error. Users' text reaches a terminal only as text."""

import contextlib
import io
import json
import re
import sys
from collections.abc import Iterator
from typing import Any

from spamlogit.base.errors import SpamlogitError
from spamlogit.sources.decoding import repaired
from spamlogit.sources.own_csv import guarded

Json = dict[str, Any]

# Controls, line separators, direction overrides and undecodable bytes.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
# In JSON: an escaped backslash or a surrogate pair, which stay, or a lone surrogate.
_SURROGATES = r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f].."


def printable(text: str) -> str:
    return text if text.isprintable() else re.sub(_UNSAFE, lambda m: ascii(m[0])[1:-1], text)


def one_line(text: str, width: int = 300) -> str:
    return printable(shortened(text, width))


def shortened(text: str, width: int) -> str:
    text = " ".join(text[: 100 * width].split())
    return text if len(text) <= width else text[: width - 1] + "…"


def reason_text(text: str) -> str:
    """One of a message's words may be any length. A phrase of ours has to stay whole."""
    return one_line(text, PHRASE_CHARS if " " in text else WORD_CHARS)


def safe_cell(text: str, *, is_exact: bool) -> str:
    """For CSV on standard output, which may reach a spreadsheet or a terminal."""
    cell = text if is_exact else guarded(text)
    return (
        cell if cell.isprintable() else printable(cell) if sys.stdout.isatty() else repaired(cell)
    )


@contextlib.contextmanager
def writing() -> Iterator[None]:
    """Words a failure to write standard output, which must never pass for one of reading."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        raise ClosedPipe from None
    except OSError as error:
        raise SpamlogitError(f"cannot write the output: {error.strerror}") from error


WORD_CHARS, PHRASE_CHARS = 24, 50  # of a reason


class ClosedPipe(Exception):
    """Whoever read standard output has gone."""


def write(text: str) -> None:
    with writing():
        sys.stdout.write(text)


def confirm(text: str) -> None:
    """Tells of a change that has been made. That it cannot be told does not make it fail."""
    try:
        write(text)
    except SpamlogitError as error:
        tell(f"{error}\nthe command has worked: {text.strip()}", "warning")
        sys.stdout = io.StringIO()  # or else the text that waits would fail again at the end


def json_line(value: object) -> str:
    """In ASCII, so no reader finds a line break or a terminal escape inside a string.

    A lone surrogate, from a bad byte or from the input's own JSON, would stop a strict reader.
    """
    line = json.dumps(value) + "\n"
    return re.sub(_SURROGATES, lambda m: m[1] or "\\ufffd", line) if "\\ud" in line else line


def tell(message: str, kind: str = "") -> None:
    """On standard error. The message may have a second line; any more breaks are users' text."""
    lines = map(printable, message.split("\n", 1))
    with contextlib.suppress(OSError):  # nowhere is left to report it
        sys.stderr.write(f"{kind and kind + ': '}" + "\n".join(lines) + "\n")
        sys.stderr.flush()
