"""Finds the rule, if any, that decides a message in the model's place."""

from collections.abc import Sequence
from typing import NamedTuple

from spamlogit.base import times
from spamlogit.base.messages import sender_of
from spamlogit.journal import people
from spamlogit.journal.journal import Database
from spamlogit.journal.verdicts import SETTLED
from spamlogit.mail.sections import Readable, Text
from spamlogit.rules.file import Rules
from spamlogit.rules.headers import Headers
from spamlogit.rules.listed import Ruling, is_guest, ruling_on_people
from spamlogit.service import correspondents
from spamlogit.service.floods import Floods
from spamlogit.service.recorder import Judged
from spamlogit.service.verdicts import Origin


class Case(NamedTuple):
    message: Readable
    text: Text  # as the newest format reads it
    origin: Origin
    headers: Headers | None
    on_content: Ruling | None  # which is found for a whole batch at once


class Overruler:
    """It serves one batch."""

    def __init__(self, rules: Rules, db: Database | None, unwritten: Sequence[Judged]) -> None:
        self._rules, self._db, self._now = rules, db, times.now()
        since = self._now - int(rules.flood_minutes * times.MINUTE)
        self._floods = Floods(db, unwritten, since=since) if db and rules.flood_copies else None

    def ruling_on(self, case: Case) -> Ruling | None:
        rules, (user, author, _, trap, _) = self._rules, case.origin
        sender = sender_of(case.message)
        listed = ruling_on_people(rules, case.headers, author=author, sender=sender)
        if ruling := listed or case.on_content:
            return ruling
        if trap:
            return Ruling("HONEYPOT")
        if self._db is None:
            return None
        copies = (
            self._floods.count_copies(case.message, case.text, case.origin) if self._floods else 0
        )
        if rules.flood_copies and copies >= rules.flood_copies:
            return Ruling(
                "FLOOD", f"{rules.flood_copies} copies in {rules.flood_minutes:g} minutes"
            )
        if case.headers and correspondents.is_known(
            self._db, case.headers, user=user, authserv_id=rules.authserv_id
        ):
            return Ruling("KNOWN_CORRESPONDENT", case.headers.sender)
        if author and rules.trust_after and not is_guest(author):
            count, span = people.ham_record(self._db, author, user, until=self._now - SETTLED)
            if count >= rules.trust_after and span > times.DAY:
                return Ruling("TRUSTED_AUTHOR", f"authors_after = {rules.trust_after}")
        return None
