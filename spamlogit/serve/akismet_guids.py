"""The name of one answer. WordPress ignores a verdict that has none.

It holds the verdict's id and time, since an id alone may name another verdict after a restore.
"""

import re
import secrets

from spamlogit.journal import verdicts
from spamlogit.journal.errors import NoSuchEntry
from spamlogit.journal.journal import Journal
from spamlogit.service.verdicts import Verdict

HEADER = "X-akismet-guid"
_OF_A_VERDICT = re.compile(r"(0[0-9a-f]{15})([0-9a-f]{16})")


def guid_of(verdict: Verdict | None) -> str:
    if verdict and verdict.id:
        return f"{verdict.id:016x}{verdict.moment:016x}"
    return "f" + secrets.token_hex(16)[1:]


def verdict_named(guid: str, journal: Journal, *, blog: str | None) -> int | None:
    """Returns its id, if the journal still has it, and it was given to that blog."""
    if not (named := _OF_A_VERDICT.fullmatch(guid)):
        return None
    id, moment = (int(part, 16) for part in named.groups())
    try:
        with journal.reading() as db:
            entry = verdicts.entries(db, [id])[id]
    except NoSuchEntry:
        return None
    return id if (entry.time, entry.user) == (moment, blog) else None
