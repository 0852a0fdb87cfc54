"""Tells a disguised phrase from another word that only folds to the same letters.

Folding drops accents, and turns look-alikes into Latin. But `bạn` is not `bán` or `ban`, and the
Russian `сор` is not `cop`. Only short words meet by chance like that.
"""

import unicodedata

SHORT_LETTERS = 5
_TONOS = "\u0301"  # the Greek mark of stress


def is_spelling_of(phrase: str, typed: str, *, within: str) -> bool:
    """`typed` is the part of the text `within` that folds to the phrase."""
    if phrase.isascii() and typed.isascii():
        return True
    if _TONOS not in unicodedata.normalize("NFD", typed) and typed.isupper() and _is_greek(typed):
        phrase = unicodedata.normalize("NFD", phrase).replace(_TONOS, "")  # capitals leave it out
    wanted, found = _accents(phrase), _accents(typed)
    if any(wanted) and wanted != found:
        return False
    if len(wanted) > SHORT_LETTERS:
        return True
    # No language piles up marks that do not combine with their letter.
    if wanted != found and not any(map(unicodedata.combining, typed)):
        return False
    if _has_latin(phrase) == _has_latin(typed):
        return True
    return _has_latin(phrase) == _is_mostly_latin(within[:1_000].replace(typed, ""))


def _accents(text: str) -> list[str]:
    """Returns that of each letter, or an empty text where it has none."""
    lower = text.casefold().replace("i\u0307", "i")  # the dot of the Turkish İ is no accent
    return [_accent(char) for char in unicodedata.normalize("NFC", lower) if char.isalnum()]


def _accent(letter: str) -> str:
    marks = "".join(filter(unicodedata.combining, unicodedata.normalize("NFD", letter)))
    return marks or unicodedata.name(letter, "").partition(" WITH ")[2]  # such as a stroke


def _is_greek(text: str) -> bool:
    return all("GREEK" in unicodedata.name(char, "") for char in text if char.isalpha())


def _is_latin(letter: str) -> bool:
    return "LATIN" in unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "")


def _has_latin(text: str) -> bool:
    return any(_is_latin(char) for char in text if char.isalpha())


def _is_mostly_latin(text: str) -> bool:
    are_latin = [_is_latin(char) for char in text if char.isalpha()]
    return 2 * sum(are_latin) >= len(are_latin)
