"""Bytes to text in the encoding that the user named, with a count of what did not decode."""

import codecs
import re
from collections.abc import Callable, Sequence

from spamlogit.errors import SpamlogitError, counted, warn

KEEP_BYTES = "spamlogit.keep_bytes"
_KEPT_BYTE = re.compile("[\udc00-\udcff]")


def _keep_bytes(error: UnicodeError) -> tuple[str | bytes, int]:
    """Like surrogateescape, but for any byte: UTF-16 and GBK can fail on ASCII ones too."""
    assert isinstance(error, UnicodeDecodeError | UnicodeEncodeError)
    bad = error.object[error.start : error.end]
    if isinstance(bad, str):
        return bytes(ord(char) & 0xFF for char in bad), error.end
    return "".join(chr(0xDC00 + byte) for byte in bad), error.end


codecs.register_error(KEEP_BYTES, _keep_bytes)


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, ValueError) as error:
        raise SpamlogitError(
            f"--encoding {encoding}: no such text encoding; try utf-8, cp1252, utf-16 or gbk"
        ) from error


def is_damaged(text: str) -> bool:
    try:
        text.encode()  # far quicker than the search
    except UnicodeEncodeError:
        return _KEPT_BYTE.search(text) is not None
    return False


def is_mostly_damaged(texts: Sequence[str]) -> bool:
    return 2 * sum(map(is_damaged, texts)) > len(texts)


def repaired(text: str) -> str:
    return text if text.isascii() else _KEPT_BYTE.sub("\N{REPLACEMENT CHARACTER}", text)


def wrong_encoding(name: str, encoding: str) -> SpamlogitError:
    return SpamlogitError(
        f"{name}: most of it is not {encoding} text; name its encoding with --encoding "
        "(such as utf-16, cp1252, cp1251 or gbk)"
    )


def refuse_wide_text(lines: Sequence[str], name: str, encoding: str) -> None:
    """UTF-16 read as bytes decodes without complaint, but has a NUL beside each ASCII letter."""
    sample = "".join(line[:1000] for line in lines[:50])
    has_mark = sample.startswith(("\udcff\udcfe", "\udcfe\udcff"))
    if has_mark or (
        len(sample) > 15 and sample.count("\0") > 0.4 * len(sample) and sample.strip("\0")
    ):
        raise SpamlogitError(
            f"{name}: this looks like UTF-16, not {encoding}; add --encoding utf-16"
        )


def repair_all(texts: list[str], locate: Callable[[int], str], name: str, encoding: str) -> None:
    """Replaces undecodable bytes in place, and says so."""
    damaged = [i for i, text in enumerate(texts) if not text.isascii() and is_damaged(text)]
    if 2 * len(damaged) > len(texts):
        raise wrong_encoding(name, encoding)
    for index in damaged:
        texts[index] = repaired(texts[index])
    if damaged:
        warn(
            f"{name}: replaced bytes that are not {encoding} in "
            f"{counted(len(damaged), 'message')}, first at {locate(damaged[0])}; "
            "name the encoding with --encoding (cp1252?)"
        )
