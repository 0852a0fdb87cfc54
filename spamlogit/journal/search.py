"""How the words of a message are indexed, and how a search finds them."""

import re
import unicodedata
import zlib
from collections.abc import Sequence

from spamlogit.base.unspaced import UNSPACED_CLASS

# The index has each word's beginning, so that a search may stop short of the word's end. The
# longer one keeps the search quick for a rare word that begins like a common one.
SHORT_BEGINNING, LONG_BEGINNING = 4, 7

# In a script without spaces, each character is indexed.
_WORD = re.compile(f"[^\\W_{UNSPACED_CLASS}]+|[{UNSPACED_CLASS}]")
_SPACE_FOR_SIGNS = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_ACCENTS = re.compile("[\u0300-\u036f]")
_APOSTROPHES = re.compile("[\u2018\u2019\u02bc]")
_TERM = re.compile('["\u201c\u201e]([^"\u201c\u201d]*)["\u201c\u201d]?|(\\S+)')


def terms_in(query: str) -> list[str]:
    """Splits what was typed into a search box. A phrase in quotes stays whole."""
    return [term for phrase, word in _TERM.findall(query) if (term := phrase.strip() or word)]


def folded(text: str) -> str:
    """Returns it without what a search ignores: letter case, accents and kinds of apostrophe."""
    if text.isascii():
        return text.lower()
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _APOSTROPHES.sub("'", unicodedata.normalize("NFC", plain))


def word_hashes(*texts: str | None) -> str:
    """Returns what the index holds of those texts, or is asked for by a search for them."""
    text = folded(" ".join(filter(None, texts)))
    if text.isascii():  # the same words, several times as fast
        text = text.encode().translate(_SPACE_FOR_SIGNS).decode()
        words = text.split()
    else:
        words = _WORD.findall(text)
    beginnings = {word[:SHORT_BEGINNING] for word in words}
    beginnings |= {word[:LONG_BEGINNING] for word in words if len(word) >= LONG_BEGINNING}
    return " ".join([f"{zlib.crc32(each.encode()) >> 10}" for each in beginnings])


def holds_all(terms: Sequence[str], *texts: str | None) -> bool:
    """The index is not enough: hashes can collide, and know nothing of the order of a phrase."""
    if not terms:
        return True
    text = " ".join(folded(" ".join(filter(None, texts))).split())
    return all(" ".join(folded(term).split()) in text for term in terms)
