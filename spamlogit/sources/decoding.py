"""Bytes to text, in the encoding that the user named.

What does not decode is marked, and the user gets one warning. Only labelled data is refused for
it, where most messages have such a mark: a model or a figure made from that would be worthless.
"""

import codecs
import re
from collections.abc import Sequence

from spamlogit.base.errors import SpamlogitError, parameter

_SURROGATE = re.compile("[\ud800-\udfff]")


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
        self._mark = re.compile("\ufffd" if is_wide else "[\udc80-\udcff]")

    def decode(self, data: bytes) -> str:
        return data.decode(self.name, self.errors)

    def is_damaged(self, text: str) -> bool:
        return not text.isascii() and self._mark.search(text) is not None

    def damaged(self, texts: Sequence[str], source: str) -> list[int]:
        """The places of the texts that did not decode. It raises if they are most."""
        found = [
            at for at, text in enumerate(texts) if not text.isascii() and self.is_damaged(text)
        ]
        if 2 * len(found) > len(texts):
            raise SpamlogitError(
                f"{source}: most of it is not {self.name} text; name its encoding with "
                f"{parameter('encoding')} (such as utf-16, cp1252, cp1251 or gbk)"
            )
        return found


def repaired(text: str) -> str:
    """Fit to be written as UTF-8."""
    return text if text.isascii() else _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text)
