"""Standard output and standard error. Users' text reaches a terminal only as text."""

import contextlib
import json
import re
import sys
from collections.abc import Iterator

from spamlogit.errors import SpamlogitError

# Controls, line separators, direction overrides and undecodable bytes.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    return text if text.isprintable() else re.sub(_UNSAFE, lambda m: ascii(m[0])[1:-1], text)


def one_line(text: str, width: int = 300) -> str:
    text = " ".join(text[: 100 * width].split())
    return printable(text if len(text) <= width else text[: width - 1] + "…")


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


class ClosedPipe(Exception):
    """Whoever read standard output has gone."""


def write(text: str) -> None:
    with writing():
        sys.stdout.write(text)


def json_line(value: object) -> str:
    """In ASCII, so no reader finds a line break or a terminal escape inside a string."""
    return json.dumps(value) + "\n"


def tell(message: str, kind: str = "") -> None:
    """On standard error. The message may have a second line; any more breaks are users' text."""
    lines = map(printable, message.split("\n", 1))
    with contextlib.suppress(OSError):  # nowhere is left to report it
        sys.stderr.write(f"{kind and kind + ': '}" + "\n".join(lines) + "\n")
        sys.stderr.flush()
