"""Follows the keywords on a folder's mail. Only a change teaches.

A provider may set one on every mail that it delivers. And a mail that is moved brings its keywords
along, while its move says more.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from spamlogit.imap.connection import Connection, Opened, Sighting
from spamlogit.imap.lessons import Teacher
from spamlogit.journal.journal import Journal, fact, set_fact
from spamlogit.journal.mailbox import Cursor, Place

_PLACE_THAT_TAUGHT = {"spam": Place.JUNK, "ham": Place.RESCUED}


class _Note(NamedTuple):
    labels: dict[int, str]  # by UID
    taught: set[int]  # the UIDs whose lesson rests on a keyword alone

    def to_json(self) -> str:
        return json.dumps({"labels": sorted(self.labels.items()), "taught": sorted(self.taught)})


class Marks:
    def __init__(self, connection: Connection, journal: Journal, teacher: Teacher) -> None:
        self._connection, self._journal, self._teacher = connection, journal, teacher

    def follow(self, folder: Opened, since: Cursor | None, arrivals: Sequence[Sighting]) -> None:
        """The folder is open. `arrivals` are those that have come since the last pass."""
        name = f"mailbox_marks {folder.name}"
        with self._journal.reading() as db:
            noted = fact(db, name)
        labels = self._connection.labels(folder)
        labels |= {each.uid: each.label for each in arrivals if each.label}
        now = _Note(labels, taught=set())
        if noted and since and since.validity == folder.cursor.validity:
            plain = json.loads(noted)
            before = _Note(dict(plain["labels"]), set(plain["taught"]))
            now = self._teach_changes(folder, before, labels, below=since.next_uid)
        if noted != now.to_json():
            with self._journal.writing(is_durable=False) as db:
                set_fact(db, name, now.to_json())

    def _teach_changes(
        self, folder: Opened, before: _Note, labels: dict[int, str], *, below: int
    ) -> _Note:
        changed = sorted(
            uid
            for uid in labels.keys() | before.taught
            if uid < below and labels.get(uid) != before.labels.get(uid)
        )
        there = [each for each in self._connection.sightings(changed) if not each.is_deleted]
        # One that only has become too old to be searched still has its keyword.
        marked = [each for each in there if each.label not in (None, before.labels.get(each.uid))]
        known = self._teacher.known(marked)
        by_keyword_alone = {
            each.uid
            for each in marked
            if each.uid in before.taught
            or each.identity not in known
            or known[each.identity].place is not _PLACE_THAT_TAUGHT[each.label or ""]
        }
        self._teacher.marked(marked)
        self._teacher.unmarked([s for s in there if s.label is None and s.uid in before.taught])

        now = _Note(dict(labels), before.taught.difference(changed) | by_keyword_alone)
        for uid in changed:
            if self._connection.refusals.has_just_refused(folder.name, uid):  # so it is still new
                now.labels.pop(uid, None)
                now.labels.update({uid: before.labels[uid]} if uid in before.labels else {})
                now.taught.discard(uid)
                now.taught.update({uid} & before.taught)
        return now
