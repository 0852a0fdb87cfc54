"""The keywords with which mail programs mark a mail as junk, or as none."""

from collections.abc import Iterable

# Those of RFC 9051, and Thunderbird's. Some programs set several.
OF_SPAM, OF_HAM = ("$Junk", "Junk"), ("$NotJunk", "NonJunk", "NotJunk")
_IS_SPAM = {name.lower(): name in OF_SPAM for name in (*OF_SPAM, *OF_HAM)}


def keywords_among(flags: Iterable[bytes]) -> frozenset[str]:
    """Returns them as the server spells them."""
    names = (flag.decode("latin-1") for flag in flags)
    return frozenset(name for name in names if name.lower() in _IS_SPAM)


def label_of(keywords: Iterable[str]) -> str | None:
    """Keywords that contradict each other say nothing."""
    said = {_IS_SPAM[name.lower()] for name in keywords}
    return ("spam" if said.pop() else "ham") if len(said) == 1 else None
