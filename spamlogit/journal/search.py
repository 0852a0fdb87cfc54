"""How messages are indexed, and how a search finds any part of one.

The index knows which messages have each trigram, a piece of three characters. A search takes those
that have all its trigrams, and then looks for the terms themselves.
"""

import re
import sqlite3
import unicodedata
from collections.abc import Sequence

from spamlogit.mail.spacing import single_spaced

MOST_TRIGRAMS = 30  # of one search; more would hardly narrow it
# With more trigrams that begin with it, a short term is common, and found without the index.
MOST_COMPLETIONS = 1_000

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


def searchable(*texts: str | None) -> str:
    """Returns them as one line. The spaces at its end let its last character begin a trigram."""
    return f"{_spaced(' '.join(filter(None, texts)))}  "


def holds_all(terms: Sequence[str], *texts: str | None) -> bool:
    text = searchable(*texts) if terms else ""
    return all(_spaced(term) in text for term in terms)


def index_query(db: sqlite3.Connection, terms: Sequence[str]) -> str:
    """Returns what to ask the index for, or nothing where it cannot help."""
    spaced = list(filter(None, map(_spaced, terms)))
    trigrams = list(dict.fromkeys(t[at : at + 3] for t in spaced for at in range(len(t) - 2)))
    wanted = list(map(_quoted, trigrams[:: len(trigrams) // MOST_TRIGRAMS + 1]))
    for short in [term for term in spaced if len(term) < 3][:3]:
        if len(whole := _completions(db, short)) <= MOST_COMPLETIONS:
            wanted.append(f"({' OR '.join(map(_quoted, whole or [short.ljust(3)]))})")
    return " AND ".join(wanted)


def _completions(db: sqlite3.Connection, beginning: str) -> list[str]:
    """Asks for one at a time, since a list would go through every message that has each."""
    found, sql = list[str](), "SELECT term FROM trigram_terms WHERE term >= ? LIMIT 1"
    while len(found) <= MOST_COMPLETIONS:
        row = db.execute(sql, [f"{found[-1]}\x01" if found else beginning]).fetchone()
        if not (row and row[0].startswith(beginning)):
            break
        found.append(row[0])
    return found


def _spaced(text: str) -> str:
    """To SQLite, a NUL would end the text, and half a surrogate pair is an error."""
    plain = folded(text).replace("\0", " ").encode(errors="replace").decode()
    return single_spaced(plain)


def _quoted(trigram: str) -> str:
    return '"' + trigram.replace('"', '""') + '"'
