"""Finds the rule, if any, that decides a message in the model's place."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from spamlogit.base import times
from spamlogit.base.names import optional_key
from spamlogit.features import near_copies
from spamlogit.journal import people
from spamlogit.journal.journal import Database
from spamlogit.mail.sections import Readable, Text
from spamlogit.rules.file import MOST_COPIES, Rules
from spamlogit.rules.headers import Headers
from spamlogit.rules.listed import is_guest, listed_rule
from spamlogit.service import correspondents
from spamlogit.service.recorder import Judged
from spamlogit.service.verdicts import SETTLED, Origin

RECENT_POSTS = 2 * MOST_COPIES
_Poster = tuple[str | None, str | None]  # the keys of an author and a user


class Case(NamedTuple):
    message: Readable
    text: Text  # as the newest format reads it
    origin: Origin


class Overruler:
    """For one batch. Its own earlier messages count towards a flood."""

    def __init__(self, rules: Rules, db: Database | None, unwritten: Sequence[Judged]) -> None:
        self._rules, self._db, self._now = rules, db, times.now()
        self._since = self._now - int(rules.flood_minutes * times.MINUTE)
        # By author and user, then by id, so that one which is written meanwhile counts once.
        self._unwritten = defaultdict[_Poster, dict[object, str]](dict)
        for batch, _, ids, _ in unwritten:
            if batch.moment >= self._since:
                for row, (user, author, *_) in enumerate(batch.origins):
                    self._unwritten[_keys(author, user)][ids[row] or object()] = str(
                        batch.texts[row]
                    )
        self._posts: dict[_Poster, list[bytes]] = {}  # sketches, by author and user

    def rule_for(self, case: Case) -> str | None:
        headers = Headers(case.message) if isinstance(case.message, bytes) else None
        user, author, _, aliases, website = case.origin
        rule = listed_rule(
            self._rules, case.text, headers, author=author, aliases=aliases, website=website
        )
        if rule or self._db is None:
            return rule
        if author and self._floods(self._db, case, author):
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

    def _floods(self, db: Database, case: Case, author: str) -> bool:
        if not (self._rules.flood_copies and (text := str(case.text)).strip()):
            return False
        user, is_mail, texts = case.origin.user, isinstance(case.message, bytes), [text]
        if (poster := _keys(author, user)) not in self._posts:
            written = people.recent_posts(db, author, user, since=self._since, most=RECENT_POSTS)
            texts = [*{**written, **self._unwritten[poster]}.values()][-RECENT_POSTS:] + texts
        new = near_copies.sketches([near_copies.gist(text, is_mail=is_mail) for text in texts])
        posts = self._posts.setdefault(poster, [])
        posts[:] = (posts + list(map(near_copies.packed, new)))[-RECENT_POSTS:]
        copies = int(near_copies.are_near(near_copies.unpacked(posts), new[-1]).sum())
        return copies >= self._rules.flood_copies


def _keys(author: str | None, user: str | None) -> _Poster:
    return optional_key(author), optional_key(user)
