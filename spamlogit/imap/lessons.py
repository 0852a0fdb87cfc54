"""Teaches what the user has done in a mail program: a move, or a keyword."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from spamlogit.base.errors import warn
from spamlogit.imap.connection import JUNK, NOT_JUNK, Connection, Opened, Sighting
from spamlogit.journal import mailbox
from spamlogit.journal.journal import fact, set_fact
from spamlogit.journal.mailbox import Cursor, Mail, Place
from spamlogit.model.lesson import Lesson
from spamlogit.report.mailbox import Event, Tally
from spamlogit.service.filter import Filter

TEACHER = "imap"
MOST_RESCUES = 20  # in one go. More are a folder being tidied up, and no judgement on each mail


@dataclass(kw_only=True)
class Teacher:
    connection: Connection
    spam_filter: Filter
    tally: Tally
    tell: Callable[[Event], None]

    def __post_init__(self) -> None:
        self._journal = self.spam_filter.require_journal("`imap`").journal

    def known(self, sightings: Sequence[Sighting]) -> dict[bytes, Mail]:
        with self._journal.reading() as db:
            return mailbox.mails(db, (sighting.identity for sighting in sightings))

    def junked(self, sightings: Sequence[Sighting]) -> None:
        self._teach(sightings, is_spam=True, place=Place.JUNK)

    def rescued(self, sightings: Sequence[Sighting]) -> None:
        if len(sightings) <= MOST_RESCUES:
            self._teach(sightings, is_spam=False, place=Place.RESCUED)
            return
        warn(
            f"{len(sightings):,} mails have left Junk at once, so they teach nothing. If they are "
            f"good mail, mark them as not junk, or move up to {MOST_RESCUES} at a time"
        )
        known = self.known(sightings)
        with self._journal.writing() as db:
            mailbox.set_mails(
                db, [placed(s, known.get(s.identity), Place.RESCUED) for s in sightings]
            )

    def by_keyword(self, sightings: Sequence[Sighting]) -> None:
        """The mail stays where it is."""
        self._teach([s for s in sightings if s.keyword == JUNK], is_spam=True, place=None)
        kept = [s for s in sightings if s.keyword == NOT_JUNK]
        self._teach(kept, is_spam=False, place=Place.RESCUED)

    def look_for_keywords(self, folder: Opened, since: Cursor | None) -> None:
        """Teaches those that have been set since the last pass. The folder is open.

        A mail that has come since then has brought its keyword along, and its move says more.
        """
        name = f"mailbox_keywords {folder.name}"
        with self._journal.reading() as db:
            noted = fact(db, name)
        now = {keyword: self.connection.uids_with(keyword, folder) for keyword in (JUNK, NOT_JUNK)}
        if noted and since and since.validity == folder.cursor.validity:
            before = json.loads(noted)
            new = {uid for keyword in now for uid in set(now[keyword]) - set(before[keyword])}
            uids = sorted(uid for uid in new if uid < since.next_uid)
            self.by_keyword(self.connection.sightings(uids))
        if noted != (note := json.dumps(now)):
            with self._journal.writing(is_durable=False) as db:
                set_fact(db, name, note)

    def _teach(self, sightings: Sequence[Sighting], *, is_spam: bool, place: Place | None) -> None:
        for batch in filter(None, self.connection.mails(sightings)):
            known = self.known([sighting for sighting, _ in batch])
            mails = [placed(s, known.get(s.identity), place) for s, _ in batch]
            given = [
                Lesson(raw, is_spam, verdict=mail.verdict)
                for (_, raw), mail in zip(batch, mails, strict=True)
            ]
            self.spam_filter.teach_all(given, by=TEACHER)
            with self._journal.writing() as db:
                mailbox.set_mails(db, mails)
            self.tally.learned += len(given)
            self.tell(Event("learned", label="spam" if is_spam else "ham", mails=len(given)))


def placed(sighting: Sighting, known: Mail | None, place: Place | None) -> Mail:
    """With no place, it keeps the one that it had."""
    mail = known or Mail(sighting.identity, Place.KEPT, sighting.arrived)
    mail = mail._replace(place=place or mail.place, arrived=sighting.arrived)
    if place is Place.JUNK:
        return mail._replace(junk_uid=sighting.uid, junk_folder=sighting.folder)
    return mail
