"""The other files that belong with a journal: its model, its rules and its backups.

A path inside the journal's folder is kept relative to it, so that the folder can be moved.
"""

import os
from enum import StrEnum
from typing import NamedTuple

from spamlogit.journal.journal import Database, fact


class Kind(StrEnum):
    MODEL = "model"
    RULES = "rules"
    BACKUP = "backup"


class Belonging(NamedTuple):
    kind: Kind
    path: str
    training: str | None = None  # that a model's file last held


def paths(db: Database, kind: Kind, *, folder: str) -> list[str]:
    """Returns the one that is in use first. `folder` is the journal's."""
    return [os.path.join(folder, each.path) for each in _as_kept(db, kind)]


def is_noted(db: Database, belonging: Belonging, *, folder: str) -> bool:
    """Whether `note` would change nothing."""
    return _as_kept(db, belonging.kind)[:1] == [_relative(belonging, folder)]


def note(db: Database, belonging: Belonging, *, folder: str) -> None:
    kind, path, training = _relative(belonging, folder)
    db.execute("REPLACE INTO belongings VALUES (?, ?, ?)", [kind, os.fsencode(path), training])


def replace_all(db: Database, *, with_those_of: Database | None) -> None:
    db.execute("DELETE FROM belongings")
    if with_those_of:
        rows = with_those_of.execute("SELECT * FROM belongings ORDER BY rowid")
        db.executemany("INSERT INTO belongings VALUES (?, ?, ?)", rows)


def _as_kept(db: Database, kind: Kind) -> list[Belonging]:
    rows = db.execute(
        """SELECT path, training FROM belongings WHERE kind = ?
        ORDER BY training IS ? DESC, rowid DESC""",
        [kind, fact(db, "training_in_use")],
    )
    return [Belonging(kind, os.fsdecode(path), training) for path, training in rows]


def _relative(belonging: Belonging, folder: str) -> Belonging:
    """A link stays a link, since it may be pointed at another file later."""
    parent, name = os.path.split(os.path.abspath(belonging.path))
    path = os.path.join(os.path.realpath(parent), name)
    return belonging._replace(path=path.removeprefix(os.path.join(folder, "")))
