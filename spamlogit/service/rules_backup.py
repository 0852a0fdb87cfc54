"""The rules file on its way out of a backup.

A restore changes the journal in one transaction, and the file only afterwards. Meanwhile the
journal holds the content, so that the next process can finish the work.
"""

import contextlib
from pathlib import Path

from spamlogit.base.errors import warn
from spamlogit.base.safe_write import keep_beside, replace_file
from spamlogit.journal import belongings
from spamlogit.journal.belongings import Belonging, Kind
from spamlogit.journal.journal import Database, Journal, drop_fact, fact, set_fact

_WAITING = "rules_to_restore"  # a fact in the journal


def begin_restoring(db: Database, content: bytes, *, path: str, folder: str) -> None:
    belongings.note(db, Belonging(Kind.RULES, path), folder=folder)
    set_fact(db, _WAITING, content)


def finish_restoring(journal: Journal) -> None:
    with journal.reading() as db:
        if (content := fact(db, _WAITING)) is None:
            return
        path, *_ = belongings.paths(db, Kind.RULES, folder=journal.folder)
    old = None
    with contextlib.suppress(OSError):
        old = Path(path).read_bytes()
    if old != content:
        if old:
            warn(f"the rules that the backup's replace are kept as {keep_beside(path, old)}")
        replace_file(path, content)
    with journal.writing() as db:
        drop_fact(db, _WAITING)
