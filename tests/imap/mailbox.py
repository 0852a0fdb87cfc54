"""An account on a private Dovecot, as its user's mail program and `spamlogit imap` see it."""

import contextlib
import os
from datetime import UTC, datetime, timedelta
from email.utils import make_msgid
from pathlib import Path

from imapclient import DELETED, IMAPClient

import spamlogit
from spamlogit.imap.account import Account, Secret
from spamlogit.imap.folders import Choices
from spamlogit.imap.watcher import Watcher
from spamlogit.journal import lessons, verdicts
from spamlogit.report.mailbox import Reporter
from spamlogit.service.wiring import Wiring
from tests.forking import start
from tests.support import CHAT, EVERYDAY, SCAM, mail, read_rows, until

FOLDERS = """
namespace inbox {
  mailbox Tonne {
    auto = create
    special_use = \\Trash
  }
  mailbox Postausgang {
    auto = create
    special_use = \\Sent
  }
}
"""
PASSWORD = {"SPAMLOGIT_IMAP_PASSWORD": "pw"}
FILES = ["-m", "spamlogit.joblib", "--journal", "site.db"]


def without(*capabilities):
    usual = {"IDLE", "MOVE", "UIDPLUS", "SPECIAL-USE", "LITERAL+"}
    return f"imap_capability = IMAP4rev1 {' '.join(usual - set(capabilities))}\n"


def letter(text=CHAT, headers="", **fields):
    return mail(
        text, text[:60], f"Message-ID: {make_msgid(domain='x.example')}\n{headers}", **fields
    )


def spam(number=0):
    return letter(f"{SCAM} {'abcdefghijklmnop'[number]}", sender="win@offers.example")


class Mailbox:
    def __init__(self, port, user=None):
        self.port, self.user = port, user or f"u{os.urandom(4).hex()}"
        self.client = IMAPClient("127.0.0.1", port, ssl=False, timeout=60)
        self.client.login(self.user, "pw")

    def url(self, port=None, scheme="imap"):
        return f"{scheme}://{self.user}@127.0.0.1:{port or self.port}"

    def put(self, raw, folder="INBOX", *, flags=(), seconds_ago=None):
        when = seconds_ago and datetime.now(UTC) - timedelta(seconds=seconds_ago)
        self.client.append(folder, raw, flags, when)
        return raw

    def contents(self, folder="INBOX"):
        """By UID: each mail as it was put there, and its flags."""
        self.client.select_folder(folder, readonly=True)
        found = self.client.fetch(self.client.search(), ["BODY.PEEK[]", "FLAGS"])
        return {
            uid: (facts[b"BODY[]"].replace(b"\r\n", b"\n"), set(facts[b"FLAGS"]) - {b"\\Recent"})
            for uid, facts in found.items()
            if facts[b"BODY[]"] is not None  # moved meanwhile
        }

    def mails(self, folder="INBOX"):
        return [raw for raw, _ in self.contents(folder).values()]

    def move(self, raw, source, target, how="move"):
        """With no target, it deletes."""
        uid = next(uid for uid, (found, _) in self.contents(source).items() if found == raw)
        if how == "append":
            self.put(b"X-Mozilla-Status: 0001\n" + raw, target, seconds_ago=-5)
        self.client.select_folder(source)
        if target and how == "move":
            self.client._imap.uid("MOVE", str(uid), self.client._normalise_folder(target))
            return
        if target and how != "append":
            self.client.copy([uid], target)
        if how != "copy only":
            self.client.add_flags([uid], [DELETED])
        if how not in ("copy only", "copy and flag"):
            self.client.expunge([uid])

    def sort(self, *, is_dry_run=False, rules=None, port=None, **choices):
        """One pass, in this process. Returns how many it has judged, moved and learned."""
        tallies = []

        class Silent(Reporter):
            def end_of_pass(self, tally, *, is_last):
                tallies.append((tally.judged, tally.moved, tally.learned))

        wiring = Wiring(warns_of_drift=False)
        site = spamlogit.Filter("spamlogit.joblib", "site.db", rules, wiring=wiring)
        with contextlib.closing(site):
            Watcher(
                account=Account.from_url(self.url(port)),
                secret=Secret(command=None, given="pw", is_token=False),
                spam_filter=site,
                choices=Choices(**choices),
                is_once=True,
                is_dry_run=is_dry_run,
                jobs=1,
                reporter=Silent(
                    is_json=True, is_dry_run=False, shows_progress=False, after_first_pass=print
                ),
                notify=print,
            ).run()
        return tallies[0]


def recorded():
    """The labels of the journal's verdicts and of its lessons, oldest first."""
    site = spamlogit.Filter("spamlogit.joblib", "site.db")
    with contextlib.closing(site), site.journal_store.journal.reading() as db:
        found = verdicts.find(db, verdicts.Search()), lessons.find(db, lessons.Choice())
    return tuple([entry.label for entry in reversed(entries)] for entries in found)


def taught():
    return recorded()[1]


@contextlib.contextmanager
def watching(url, *options, env=()):
    """Yields the process, once it watches. Its output is in watch.log."""
    with Path("watch.log").open("w") as log:
        process = start(
            "imap", url, *FILES, *options, stdout=log, stderr=log, env=PASSWORD | dict(env)
        )
    try:
        until(lambda: "watching" in Path("watch.log").read_text() or process.poll() is not None)
        assert process.poll() is None, Path("watch.log").read_text()
        yield process
    finally:
        process.kill()
        process.wait()


def fill(box, spam_count=120, ham_count=320):
    """From the sample data. Mail N of a class is N hours old, and every other ham is archived."""
    # So few mails have too few links for a model to know an honest one.
    rows = [row for row in read_rows() if row[0] == "spam" or "://" not in row[1]]
    rows += read_rows(EVERYDAY)
    if not box.client.folder_exists("Archive.2024"):
        box.client.create_folder("Archive.2024")
    for label, count in ("spam", spam_count), ("ham", ham_count):
        texts = [text for found, text in rows if found == label]
        for number in reversed(range(count)):
            id = f"<{number:03}{int(label == 'spam')}@x.example>"  # a word would betray the class
            raw = mail(texts[number], "hello", f"Message-ID: {id}\n")
            folder = "Junk" if label == "spam" else "Archive.2024" if number % 2 else "INBOX"
            box.put(raw, folder, seconds_ago=3_600 * (number + 1))
