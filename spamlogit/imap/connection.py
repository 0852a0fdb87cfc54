"""All that is ever asked of the server. Only `move`, `copy` and `remove` change anything there.

Folders are opened read-only, and mail is fetched with PEEK, so nothing is marked as read. CLOSE and
a bare EXPUNGE are never sent: they would erase whatever else the user has flagged as deleted.
"""

import contextlib
import hashlib
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from imapclient import DELETED, SEEN, IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, ProtocolError

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, warn
from spamlogit.base.limits import MAIL_BYTES
from spamlogit.imap.folders import INBOX, Listed
from spamlogit.imap.keywords import keywords_among, label_of
from spamlogit.imap.refusals import Refusals
from spamlogit.journal.mailbox import Cursor
from spamlogit.rules.headers import Headers

# Received is the part that differs between two deliveries of one spam, and that no sender controls.
IDENTITY_FIELDS = "Received", "Message-ID", "Date", "From", "To", "Subject"
SENT_FIELDS = "Message-ID", "From", "To", "Cc", "Bcc"
FIELD_BYTES, BODY_START_BYTES = 20_000, 2_000
UIDS_AT_A_TIME, MAILS_AT_A_TIME, BYTES_AT_A_TIME = 500, 100, 20_000_000
# These say that the trouble will pass: RFC 9051's codes, and the words of Gmail and Exchange.
_FOR_NOW = re.compile(r"(?i)\[(?:UNAVAILABLE|INUSE|LIMIT|OVERQUOTA)\]|throttl|try again")
LATEST_WITH_KEYWORDS = 2_000
MOST_REFUSED_IN_A_ROW = 10  # single mails; with more, the trouble is the server's


class Declined(SpamlogitError):
    """The server has said no to a command. The connection is still good."""


class Unavailable(SpamlogitError):
    """The server gives out no mail for now. Nothing may count as read until it does."""


class Opened(NamedTuple):
    name: str
    exists: int  # how many mails
    cursor: Cursor  # past all that is in it
    keywords: frozenset[str]  # that it knows, of those that label a mail

    def past(self, uids: Iterable[int]) -> Cursor:
        """Past those too, which may have come since it was opened."""
        return Cursor(self.cursor.validity, max(self.cursor.next_uid, max(uids, default=0) + 1))


class Sighting(NamedTuple):
    """What is known of a mail without fetching it."""

    uid: int
    identity: bytes
    arrived: int  # a move or a copy keeps this, and a new delivery has its own
    size: int
    is_read: bool
    is_deleted: bool
    label: str | None  # that its keywords give it
    folder: str


class Connection:
    def __init__(self, client: IMAPClient, refusals: Refusals, *, is_patient: bool) -> None:
        """Unless it is patient, it goes on past a mail that is unavailable while others are not."""
        self._client, self.refusals, self.is_patient = client, refusals, is_patient
        self._open_folder, self._validity, self._refused_in_a_row = "", 0, 0

    def can(self, capability: str) -> bool:
        return bool(self._client.has_capability(capability))

    def folders(self) -> list[Listed]:
        return [
            Listed(name, (separator or b"").decode(), {flag.decode().lower() for flag in flags})
            for flags, separator, name in self._client.list_folders()
        ]

    def others_prefixes(self) -> list[str]:
        """Returns how the names of other people's folders begin (RFC 2342)."""
        if not self.can("NAMESPACE"):
            return []
        _, of_others, shared = self._client.namespace()
        return [prefix for prefix, _ in (*(of_others or ()), *(shared or ())) if prefix]

    def end_of(self, folder: str) -> Cursor:
        """It may leave that folder open."""
        with _declining(f"cannot look at {folder}"):
            status = self._client.folder_status(folder, ["UIDVALIDITY", "UIDNEXT"])
        if not status.get(b"UIDNEXT"):
            return self.open(folder).cursor
        return Cursor(status.get(b"UIDVALIDITY", 0), status[b"UIDNEXT"])

    def open(self, folder: str, *, to_change: bool = False) -> Opened:
        """The methods below are about the folder that was opened last."""
        self._open_folder = ""
        with _declining(f"cannot open {folder}"):
            facts = self._client.select_folder(folder, readonly=not to_change)
        self._open_folder, exists = folder, facts[b"EXISTS"]
        # Without UIDNEXT, the newest mail has to do. That can go back, when it is deleted.
        next_uid = facts.get(b"UIDNEXT") or 1 + max(
            self._client.search("*") if exists else [], default=0
        )
        cursor = Cursor(facts.get(b"UIDVALIDITY", 0), next_uid)
        self._validity = cursor.validity
        return Opened(folder, exists, cursor, keywords_among(facts.get(b"FLAGS", ())))

    def labels(self, folder: Opened) -> dict[int, str]:
        """Returns by UID those that keywords give to its latest mails."""
        by_uid = defaultdict(list)
        # By UID, so that no old mail comes back into view when newer ones are deleted.
        latest = f"{max(folder.cursor.next_uid - LATEST_WITH_KEYWORDS, 1)}:*"
        for keyword in sorted(folder.keywords) if folder.exists else ():
            for uid in self._client.search(["UID", latest, "KEYWORD", keyword]):
                by_uid[uid].append(keyword)
        return {uid: label for uid, keywords in by_uid.items() if (label := label_of(keywords))}

    def find(self, identity: bytes, arrived: int) -> Sighting | None:
        """Looks among the mail of about that day."""
        day = datetime.fromtimestamp(arrived // times.SECOND, UTC).date()
        around = ["SINCE", day - timedelta(1), "BEFORE", day + timedelta(2), "UNDELETED"]
        found = self.sightings(sorted(self._client.search(around)))
        return next((each for each in reversed(found) if each.identity == identity), None)

    def newest_uids(self, folder: Opened, *, most: int, since: Cursor | None = None) -> list[int]:
        """Oldest first, without those flagged as deleted. An outdated cursor is as none.

        Those that were refused before are among them.
        """
        refused = self.refusals.uids_in(folder.name, folder.cursor.validity)
        again = self._still_there(sorted(refused))
        if not folder.exists or folder.cursor == since:
            return again
        first = since.next_uid if since and since.validity == folder.cursor.validity else 0
        criteria = [f"{max(folder.exists - most + 1, 1)}:*", "UNDELETED"]
        found = self._client.search([*criteria, "UID", f"{first}:*"] if first else criteria)
        return sorted({*again, *(uid for uid in found if uid >= first)})  # `N:*` has the newest

    def arrivals(self, uids: Sequence[int]) -> dict[int, int]:
        return {uid: _arrival(facts) for uid, facts in self._fetch(uids, ["INTERNALDATE"])}

    def sightings(self, uids: Sequence[int]) -> list[Sighting]:
        """Of those that are still there."""
        parts = [_fields(IDENTITY_FIELDS), f"BODY.PEEK[TEXT]<0.{BODY_START_BYTES}>"]
        return [
            Sighting(
                uid=uid,
                identity=_identity(_part(facts, b"BODY[HEADER"), _part(facts, b"BODY[TEXT")),
                arrived=_arrival(facts),
                size=facts.get(b"RFC822.SIZE", 0),
                is_read=SEEN in facts.get(b"FLAGS", ()),
                is_deleted=DELETED in facts.get(b"FLAGS", ()),
                label=label_of(keywords_among(facts.get(b"FLAGS", ()))),
                folder=self._open_folder,
            )
            for uid, facts in self._fetch(uids, ["FLAGS", "INTERNALDATE", "RFC822.SIZE", *parts])
        ]

    def sent_headers(self, uids: Sequence[int]) -> Iterator[Headers]:
        for _, facts in self._fetch(uids, [_fields(SENT_FIELDS)]):
            yield Headers(_part(facts, b"BODY[HEADER"))

    def mails(
        self, wanted: Sequence[Sighting], *, most_bytes: int = MAIL_BYTES
    ) -> Iterator[list[tuple[Sighting, bytes]]]:
        """In batches, and in order. One that has gone meanwhile is left out.

        It opens their folders.
        """
        for batch in _batches(wanted, most_bytes):
            if batch[0].folder != self._open_folder:
                self.open(batch[0].folder)
            found = dict(self._fetch([s.uid for s in batch], [f"BODY.PEEK[]<0.{most_bytes}>"]))
            raws = {s: _part(found.get(s.uid, {}), b"BODY[]") for s in batch}
            # The answer is NIL for one that has just gone, but also for one that is held back.
            self._put_off([s.uid for s, raw in raws.items() if s.size and not raw])
            yield [(sighting, raw) for sighting, raw in raws.items() if raw]

    def move(self, uid: int, folder: str) -> None:
        with _declining(f"cannot move a mail to {folder}"):
            self._client.move([uid], folder)

    def copy(self, uid: int, folder: str) -> None:
        with _declining(f"cannot move a mail to {folder}"):
            self._client.copy([uid], folder)

    def remove(self, uid: int) -> None:
        """For a mail that has been copied."""
        with _declining("cannot take a mail out of its folder"):
            self._client.add_flags([uid], [DELETED], silent=True)
            self._client.uid_expunge([uid])

    def wait(self, seconds: float, *, unless_past: Cursor) -> None:
        """Until the inbox changes, if the server can tell of that."""
        if not self.can("IDLE"):
            time.sleep(seconds)
        elif self.open(INBOX).cursor.next_uid <= unless_past.next_uid:
            self._client.idle()
            self._client.idle_check(seconds)
            self._client.idle_done()  # on a dead connection, this times out

    def log_out(self) -> None:
        with contextlib.suppress(OSError, IMAPClientError):
            self._client.logout()

    def _fetch(self, uids: Sequence[int], parts: list[str]) -> Iterator[tuple[int, Any]]:
        for start in range(0, len(uids), UIDS_AT_A_TIME):
            some = uids[start : start + UIDS_AT_A_TIME]
            found = self._fetch_together(some, parts)
            self._put_off([uid for uid in some if uid not in found])
            yield from found.items()

    def _fetch_together(self, uids: Sequence[int], parts: list[str]) -> dict[int, Any]:
        """A server may refuse them all for one that is damaged, or that has just been deleted."""
        try:
            with _declining("cannot fetch a mail"):
                found = dict(self._client.fetch(uids, parts))
            self._refused_in_a_row = 0
            return found
        except Declined as error:
            if _FOR_NOW.search(str(error)) and (self.is_patient or not self._gives_out_any(parts)):
                raise Unavailable(str(error)) from error
            if len(uids) == 1:
                self._count_refusal(uids[0], error)
                return {}
        half = len(uids) // 2
        return self._fetch_together(uids[:half], parts) | self._fetch_together(uids[half:], parts)

    def _count_refusal(self, uid: int, error: Declined) -> None:
        # This raises if the trouble is not with the mail, such as an expired token.
        if self._client.search(["UID", uid]):
            self._refused_in_a_row += 1
            if self._refused_in_a_row > MOST_REFUSED_IN_A_ROW:
                raise Unavailable(str(error)) from error

    def _put_off(self, uids: Sequence[int]) -> None:
        for uid in self._still_there(uids):
            if self.refusals.add((self._open_folder, self._validity, uid)):
                warn(f"the server does not send the mail with UID {uid}; it will be tried again")

    def _still_there(self, uids: Sequence[int]) -> list[int]:
        if not uids:
            return []
        found = self._client.search(["UID", f"{min(uids)}:{max(uids)}", "UNDELETED"])
        return sorted(set(uids).intersection(found))

    def _gives_out_any(self, parts: list[str]) -> bool:
        """Tries the folder's oldest mail and its newest."""
        for uid in self._client.search("1,*"):
            with contextlib.suppress(Declined), _declining(""):
                return bool(self._client.fetch([uid], parts))
        return False


@contextlib.contextmanager
def _declining(what: str) -> Iterator[None]:
    try:
        yield
    except (IMAPClientAbortError, ProtocolError):
        raise
    except IMAPClientError as error:
        raise Declined(f"{what}: {error}") from error


def _fields(names: Sequence[str]) -> str:
    return f"BODY.PEEK[HEADER.FIELDS ({' '.join(names)})]<0.{FIELD_BYTES}>"


def _part(facts: dict[bytes, Any], name: bytes) -> bytes:
    """Servers differ in how they repeat the rest of its name."""
    return next((value or b"" for key, value in facts.items() if key.startswith(name)), b"")


def _arrival(facts: dict[bytes, Any]) -> int:
    date = facts.get(b"INTERNALDATE")
    return int(date.timestamp()) * times.SECOND if date else 0


def _identity(header: bytes, body_start: bytes) -> bytes:
    """A program that moves a mail by uploading it may add fields, or encode the body anew."""
    headers = Headers(header)
    fields = {name: headers.fields(name) for name in IDENTITY_FIELDS}
    body = b"" if fields["Received"] else b"".join(body_start.split())
    return hashlib.sha256(ascii(fields).encode() + body).digest()[:16]


def _batches(wanted: Sequence[Sighting], most_bytes: int) -> Iterator[list[Sighting]]:
    batch, size = list[Sighting](), 0
    for sighting in wanted:
        if batch and batch[0].folder != sighting.folder:
            yield batch
            batch, size = [], 0
        batch.append(sighting)
        size += min(sighting.size, most_bytes)
        if len(batch) == MAILS_AT_A_TIME or size >= BYTES_AT_A_TIME:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
