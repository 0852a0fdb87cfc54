"""How far each folder has been read, and what it was being read as."""

import json
from collections.abc import Mapping

from spamlogit.journal import mailbox
from spamlogit.journal.journal import Database, Journal, fact, set_fact
from spamlogit.journal.mailbox import Cursor

# The journal's facts.
FIRST_RUN, NEWEST_ARRIVAL = "mailbox_first_run", "mailbox_newest"
JUNK_FOLDER = "mailbox_junk"  # into which spam is moved
OTHER_JUNK, ALSO_WATCHED = "mailbox_other_junk", "mailbox_watched"


class Cursors:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        with journal.reading() as db:
            self._by_folder = mailbox.cursors(db)

    def __getitem__(self, folder: str) -> Cursor:
        return self._by_folder[folder]

    def get(self, folder: str) -> Cursor | None:
        return self._by_folder.get(folder)

    def advance(self, cursors: Mapping[str, Cursor]) -> None:
        """None ever goes back, or old mail would be taken for new."""
        if changed := {name: new for name, new in cursors.items() if self._is_ahead(name, new)}:
            with self._journal.writing(is_durable=False) as db:
                mailbox.set_cursors(db, changed)
            self._by_folder |= changed

    def _is_ahead(self, folder: str, new: Cursor) -> bool:
        old = self.get(folder)
        return old is None or old.validity != new.validity or old.next_uid < new.next_uid


def names_in(db: Database, name: str) -> list[str]:
    """Returns a fact that is a list of folders."""
    return list(json.loads(fact(db, name) or "[]"))


def set_names(db: Database, name: str, folders: list[str]) -> None:
    set_fact(db, name, json.dumps(folders))
