"""Teaches what the user has done in a mail program: a move, or a keyword."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from spamlogit.base.errors import warn
from spamlogit.imap.connection import Connection, Sighting
from spamlogit.journal import lessons, mailbox
from spamlogit.journal.mailbox import Mail, Place
from spamlogit.journal.messages import signed
from spamlogit.mail.sections import key_of
from spamlogit.model.lesson import Lesson
from spamlogit.report.mailbox import Event, Tally
from spamlogit.service.filter import Filter
from spamlogit.service.keeping import as_kept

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

    def marked(self, sightings: Sequence[Sighting]) -> None:
        """By their keywords. The mail stays where it is."""
        self._teach([s for s in sightings if s.label == "spam"], is_spam=True, place=None)
        self._teach([s for s in sightings if s.label == "ham"], is_spam=False, place=Place.RESCUED)

    def unmarked(self, sightings: Sequence[Sighting]) -> None:
        """Takes back its own last lesson on each. One from elsewhere stays."""
        model, read = self.spam_filter.model, self.spam_filter.wiring.read_mail
        for batch in filter(None, self.connection.mails(sightings)):
            texts = model.format.texts([as_kept(raw) for _, raw in batch], read)
            keys = {signed(key_of(text)) for text in texts}
            with self._journal.reading() as db:
                own = [each for each in lessons.standing(db) if each.by_key == TEACHER]
            if ids := list({each.key: each.id for each in own if each.key in keys}.values()):
                self.spam_filter.undo(lessons.Choice(ids=ids))
                self.tell(Event("forgot", mails=len(ids)))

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
