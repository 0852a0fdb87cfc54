"""Bytes to text, in the encoding that the user named.

What does not decode is marked, and the user gets one warning. Only labelled data is refused for
it, where most messages have such a mark: a model or a figure made from that would be worthless.
"""

import codecs
import itertools
import re
from collections.abc import Callable

from spamlogit.base.errors import SpamlogitError, counted, parameter, warn

_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


class Encoding:
    def __init__(self, name: str = "utf-8") -> None:
        try:
            "".encode(name)
        except (LookupError, ValueError) as error:
            raise SpamlogitError(
                f"{parameter('encoding', name)}: no such text encoding; "
                "try utf-8, cp1252, utf-16 or gbk"
            ) from error
        self.name = name
        # An escape keeps a bad byte for `--only` to print, but cannot stand for half a code unit.
        is_wide = codecs.lookup(name).name.startswith(("utf-16", "utf-32"))
        self.errors = "replace" if is_wide else "surrogateescape"

    def decode(self, data: bytes) -> str:
        return data.decode(self.name, self.errors)

    def is_damaged(self, text: str) -> bool:
        if text.isascii():
            return False
        if self.errors == "replace":
            return "\ufffd" in text
        try:
            text.encode("utf-32")  # far quicker than a search
        except UnicodeEncodeError:
            return _ESCAPED_BYTE.search(text) is not None
        return False


class Repairs:
    """Replaces the undecodable bytes of one labelled source, and accounts for them."""

    def __init__(self, encoding: Encoding, source: str) -> None:
        self._encoding, self._source = encoding, source
        self._count, self._first_place = 0, ""

    def apply(self, texts: list[str], locate: Callable[[int], str]) -> None:
        """Changes the list that it is given."""
        if self._encoding.is_damaged("".join(itertools.filterfalse(str.isascii, texts))):
            for index, text in enumerate(texts):
                if self._encoding.is_damaged(text):
                    texts[index] = repaired(text)
                    self._count += 1
                    self._first_place = self._first_place or locate(index)

    def refuse_if_most_of(self, messages: int) -> None:
        if 2 * self._count > messages:
            raise SpamlogitError(
                f"{self._source}: most of it is not {self._encoding.name} text; name its encoding "
                f"with {parameter('encoding')} (such as utf-16, cp1252, cp1251 or gbk)"
            )

    def report(self, messages: int) -> None:
        self.refuse_if_most_of(messages)
        if self._count:
            warn(
                f"{self._source}: replaced bytes that are not {self._encoding.name} in "
                f"{counted(self._count, 'message')}, first at {self._first_place}; "
                f"name the encoding with {parameter('encoding')} (cp1252?)"
            )


def repaired(text: str) -> str:
    """Fit to be written as UTF-8."""
    return text if text.isascii() else _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text)
