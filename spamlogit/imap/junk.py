"""The junk folders, as one pass finds them."""

from dataclasses import dataclass, field

from spamlogit.imap.connection import Connection, Opened, Sighting
from spamlogit.imap.cursors import JUNK_FOLDER, OTHER_JUNK, Cursors, names_in
from spamlogit.imap.folders import Folders
from spamlogit.journal.journal import Journal, fact
from spamlogit.journal.mailbox import Cursor, Mail

NEWEST_IN_JUNK = 10_000  # of each folder, that are looked at
Spot = tuple[str | None, int | None]  # a folder and a UID


@dataclass
class Junk:
    opened: list[Opened] = field(default_factory=list)  # the one for moves is first
    spots: set[Spot] = field(default_factory=set)  # of all its mail
    ends: dict[str, Cursor] = field(default_factory=dict)
    arrivals: list[Sighting] = field(default_factory=list)
    unfamiliar: set[str] = field(default_factory=set)  # folders that are seen for the first time
    renumbered: set[str] = field(default_factory=set)
    has_lost_unseen_mail: bool = False  # one came and went between two passes

    @property
    def next_uid(self) -> int:
        """That of the folder for moves."""
        return self.opened[0].cursor.next_uid

    def has(self, mail: Mail) -> bool:
        return (mail.junk_folder, mail.junk_uid) in self.spots

    def has_lost_the_folder_of(self, mail: Mail) -> bool:
        """A folder that is renamed takes its mail along, and nobody has rescued that."""
        folder = mail.junk_folder
        return folder is not None and (folder not in self.ends or folder in self.renumbered)

    def is_empty(self, folder: str | None) -> bool:
        return not any(name == folder for name, _ in self.spots)


def look_at_junk(
    connection: Connection, journal: Journal, cursors: Cursors, folders: Folders
) -> Junk:
    with journal.reading() as db:
        familiar = {fact(db, JUNK_FOLDER), *names_in(db, OTHER_JUNK)}
    junk = Junk()
    for name in folders.junk, *folders.other_junk:
        folder, since = connection.open(name), cursors.get(name)
        new = uids = connection.newest_uids(folder, most=NEWEST_IN_JUNK)
        if since is None or name not in familiar:
            junk.unfamiliar.add(name)
        elif since.validity != folder.cursor.validity:
            junk.renumbered.add(name)
        else:
            new = [uid for uid in uids if uid >= since.next_uid]
            junk.has_lost_unseen_mail |= len(new) < folder.cursor.next_uid - since.next_uid
            new = sorted({*new, *connection.refusals.uids_in(name, since.validity)})
        junk.opened.append(folder)
        junk.spots.update((name, uid) for uid in uids)
        junk.ends[name] = folder.past(uids)
        junk.arrivals += connection.sightings(new)
    return junk


def has_changed(connection: Connection, junk: Junk) -> bool:
    now = {
        (name, uid)
        for name in junk.ends
        for uid in connection.newest_uids(connection.open(name), most=NEWEST_IN_JUNK)
    }
    return now != junk.spots
