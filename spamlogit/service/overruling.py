"""Finds the rule, if any, that decides a message in the model's place."""

from collections.abc import Sequence
from typing import NamedTuple

from spamlogit.base import times
from spamlogit.base.messages import sender_of
from spamlogit.journal import people
from spamlogit.journal.journal import Database
from spamlogit.mail.sections import Readable, Text
from spamlogit.rules.file import Rules
from spamlogit.rules.headers import Headers
from spamlogit.rules.listed import is_guest, listed_rule
from spamlogit.service import correspondents
from spamlogit.service.floods import Floods
from spamlogit.service.recorder import Judged
from spamlogit.service.verdicts import SETTLED, Origin


class Case(NamedTuple):
    message: Readable
    text: Text  # as the newest format reads it
    origin: Origin


class Overruler:
    """It serves one batch."""

    def __init__(self, rules: Rules, db: Database | None, unwritten: Sequence[Judged]) -> None:
        self._rules, self._db, self._now = rules, db, times.now()
        since = self._now - int(rules.flood_minutes * times.MINUTE)
        self._floods = Floods(db, unwritten, since=since) if db and rules.flood_copies else None

    def rule_for(self, case: Case) -> str | None:
        headers = Headers(case.message) if isinstance(case.message, bytes) else None
        user, author, _, trap = case.origin
        sender = sender_of(case.message)
        if rule := listed_rule(self._rules, case.text, headers, author=author, sender=sender):
            return rule
        if trap:
            return "HONEYPOT"
        if self._db is None:
            return None
        if self._floods and self._floods.count_copies(*case) >= (self._rules.flood_copies or 0):
            return "FLOOD"
        if headers and correspondents.is_known(
            self._db, headers, user=user, authserv_id=self._rules.authserv_id
        ):
            return "KNOWN_CORRESPONDENT"
        if author and self._rules.trust_after and not is_guest(author):
            count, span = people.ham_record(self._db, author, user, until=self._now - SETTLED)
            if count >= self._rules.trust_after and span > times.DAY:
                return "TRUSTED_AUTHOR"
        return None
