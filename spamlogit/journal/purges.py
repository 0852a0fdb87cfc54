"""The purges that a journal has had, so that a restore does not bring back what they erased.

The record holds hashes, and neither a name nor a text.
"""

import hashlib
import os
import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamlogit.base.names import ip_key, name_key
from spamlogit.journal import erasure
from spamlogit.journal.erasure import Target
from spamlogit.journal.journal import Database


class Purge(NamedTuple):
    token: bytes  # the same in every copy of the journal
    before: int | None
    user: bytes | None
    author: bytes | None
    verdict: int | None
    keys: bytes  # of the messages, eight bytes each

    @classmethod
    def of(cls, target: Target, keys: Sequence[int]) -> "Purge":
        user, author = (
            None if name is None else _digest(name) for name in (target.user, target.author)
        )
        packed = struct.pack(f"<{len(keys)}q", *keys)
        return cls(os.urandom(8), target.before, user, author, target.id, packed)

    def for_another_journal(self) -> "Purge | None":
        """A name or a message means the same there. An id or an age alone does not."""
        if self.verdict is not None:
            return self._replace(verdict=_NO_VERDICT)
        return self if self.user or self.author else None


_NO_VERDICT = 0  # ids begin at 1


def add(db: Database, purge: Purge) -> None:
    db.execute("INSERT INTO purges VALUES (?, ?, ?, ?, ?, ?)", purge)


def in_order(db: Database) -> list[Purge]:
    return list(map(Purge._make, db.execute("SELECT * FROM purges ORDER BY rowid")))


def targets_in(db: Database, purges: Iterable[Purge]) -> list[Target]:
    """Returns what each means in this journal, where a name is found again by its hash."""
    names = {_digest(name): name for name in erasure.all_names(db)}

    def name_of(digest: bytes | None) -> str | None:
        return None if digest is None else names.get(digest, digest.hex())  # which nobody has

    return [
        Target(
            before=purge.before,
            user=name_of(purge.user),
            author=name_of(purge.author),
            id=purge.verdict,
            keys=frozenset(key for (key,) in struct.iter_unpack("<q", purge.keys)),
        )
        for purge in purges
    ]


def _digest(name: str) -> bytes:
    key = ip_key(name) or name_key(name)
    return hashlib.sha256(key.encode(errors="replace")).digest()[:16]
