"""Counts one poster's near copies. A poster is an author, or an IP under any name."""

from collections import defaultdict
from collections.abc import Sequence

from spamlogit.base.messages import Comment, sender_of
from spamlogit.base.names import ip_key, optional_key
from spamlogit.features import near_copies
from spamlogit.journal import people
from spamlogit.journal.journal import Database
from spamlogit.journal.people import Poster
from spamlogit.mail.sections import Readable, Text
from spamlogit.rules.file import MOST_COPIES
from spamlogit.service.recorder import Judged
from spamlogit.service.verdicts import NO_ORIGIN, Origin

RECENT_POSTS = 2 * MOST_COPIES


class Floods:
    """It serves one batch, whose own earlier messages count too."""

    def __init__(self, db: Database, unwritten: Sequence[Judged], *, since: int) -> None:
        self._db, self._since = db, since
        # By id too, so that one which is written meanwhile counts once.
        self._unwritten = defaultdict[Poster, dict[object, str]](dict)
        for batch, _, ids, _ in unwritten:
            for row, message in enumerate(batch.messages if batch.moment >= since else ()):
                for poster in _posters(message, batch.origins[row] if batch.origins else NO_ORIGIN):
                    content = _content(message, batch.texts[row])
                    self._unwritten[poster][ids[row] or object()] = content
        self._sketches: dict[Poster, list[bytes]] = {}

    def count_copies(self, message: Readable, text: Text, origin: Origin) -> int:
        """Returns the most near copies that any of its posters has sent of late, with this one."""
        if not (content := _content(message, text)).strip():
            return 0
        is_mail = isinstance(message, bytes)
        counts = [
            self._add(each, content, is_mail=is_mail, own_id=origin.verdict)
            for each in _posters(message, origin)
        ]
        return max(counts, default=0)

    def _add(self, poster: Poster, content: str, *, is_mail: bool, own_id: int | None) -> int:
        texts = [content]
        if poster not in self._sketches:
            written = people.recent_posts(self._db, poster, since=self._since, most=RECENT_POSTS)
            earlier = {id: _content(message, "") for id, message in written.items()}
            others = [
                text for id, text in (earlier | self._unwritten[poster]).items() if id != own_id
            ]
            texts = others[-RECENT_POSTS:] + texts
        new = near_copies.sketches([near_copies.gist(text, is_mail=is_mail) for text in texts])
        sketches = self._sketches.setdefault(poster, [])
        sketches[:] = (sketches + list(map(near_copies.packed, new)))[-RECENT_POSTS:]
        return int(near_copies.are_near(near_copies.unpacked(sketches), new[-1]).sum())


def _posters(message: Readable, origin: Origin) -> list[Poster]:
    sender = sender_of(message)
    keys = {
        "author_key": optional_key(origin.author),
        "email_key": None if origin.author else optional_key(sender.email),
        "ip_key": ip_key(sender.ip),
    }
    return [Poster(column, key, optional_key(origin.user)) for column, key in keys.items() if key]


def _content(message: Readable, read: Text) -> str:
    """Returns it without the poster's name, which may change from copy to copy."""
    if isinstance(message, Comment):
        return message.content
    return str(read if isinstance(message, bytes) else message)
