"""Kills, lost connections, renumbered folders, and what a pass costs."""

import contextlib
import imaplib
import itertools
import re
import shutil
import signal
from pathlib import Path

import pytest

from spamlogit.base.limits import MAIL_BYTES
from spamlogit.imap.connection import Connection
from spamlogit.journal.journal import Journal
from tests.dovecot import dovecot
from tests.imap.mailbox import (
    FILES,
    FOLDERS,
    PASSWORD,
    Mailbox,
    letter,
    recorded,
    spam,
    taught,
    watching,
    without,
)
from tests.imap.relay import Relay
from tests.support import SCAM, error_of, run, run_json, running_first, until


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_after(steps, monkeypatch):
    """A step is a change on the server, or a write to the journal. Nothing is tidied up."""
    countdown, complete, writing = (
        itertools.count(steps - 1, -1),
        imaplib.IMAP4.uid,
        Journal.writing,
    )

    def step():
        if next(countdown) <= 0:
            raise Killed

    def command(*arguments):
        answer = complete(*arguments)
        step()
        return answer

    @contextlib.contextmanager
    def write(*arguments, **options):
        with writing(*arguments, **options) as db:
            yield db
        step()

    with monkeypatch.context() as patch:
        patch.setattr(imaplib.IMAP4, "uid", command)
        patch.setattr(Journal, "writing", write)
        yield


@pytest.mark.parametrize("lacking", [(), ("MOVE",)])
def test_a_kill_after_any_step_loses_and_doubles_nothing(dovecots, model, monkeypatch, lacking):
    for steps in itertools.count(1):
        Path(str(steps)).mkdir()
        with contextlib.chdir(str(steps)):
            model.save("spamlogit.joblib")
            box = Mailbox(dovecots(without(*lacking)))
            rescued = box.put(letter("the minutes of our meeting"), "Junk")
            box.sort()
            box.move(rescued, "Junk", "INBOX")
            junked, new = box.put(letter("cheap watches"), "Junk"), box.put(spam())
            try:
                with killed_after(steps, monkeypatch):
                    box.sort()
                break
            except Killed:
                box.sort()
            assert list(box.contents().values()) == [(rescued, set())], steps
            assert box.mails("Junk") == [junked, new], steps
            assert recorded() == (["spam"], ["spam", "ham"]), steps
    assert steps > 10


def test_a_rescue_counts_though_a_kill_came_before_the_move_was_noted(box, monkeypatch):
    raw, real = box.put(spam()), imaplib.IMAP4.uid

    def move_and_die(*arguments):
        real(*arguments)
        raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(imaplib.IMAP4, "uid", move_and_die)
        with pytest.raises(Killed):
            box.sort()
    box.move(raw, "Junk", "INBOX")
    assert (box.sort(), taught(), box.mails()) == ((0, 0, 1), ["ham"], [raw])


def test_new_uids_for_everything_teach_and_move_only_what_is_new(saved):
    homes = []
    with dovecot(FOLDERS, prepare=homes.append) as port:
        box = Mailbox(port)
        old = box.put(spam(0), seconds_ago=600)
        box.sort()
        junked, rescued, ham = box.put(spam(1)), box.put(spam(2)), box.put(letter())
        assert box.sort() == (3, 2, 0)
        due = box.put(spam(3))
        box.sort(is_dry_run=True)
        box.move(rescued, "Junk", "INBOX")
        new = box.put(letter("URGENT! You have won 5000 pounds, txt CLAIM to 80082"))
        before = box.client.folder_status("INBOX")[b"UIDVALIDITY"]
        box.client.logout()
        for path in homes[0].glob("mail/*/Maildir/**/dovecot*"):
            if path.name == "dovecot-uidlist":
                path.write_text(f"3 V{before + 100} N500\n")
            else:
                path.unlink()
        box = Mailbox(port, box.user)
        assert box.client.folder_status("Junk")[b"UIDVALIDITY"] == before + 100
        box.sort()
        assert (taught(), set(box.mails())) == (["ham"], {old, ham, rescued, due})
        assert set(box.mails("Junk")) == {junked, new}


def impatient(poll=0.2):
    return running_first(
        "from spamlogit.imap import login, watcher\nlogin.TIMEOUT_SECONDS = 2\n"
        f"watcher.POLL_SECONDS = {poll}\nwatcher.SETTLE_SECONDS = watcher.FIRST_PAUSE_SECONDS = 0.1"
    )


def test_idle_wakes_it_and_it_comes_through_a_cut(fresh, saved, relay):
    with watching(fresh.url(relay.port), env=impatient(poll=600)) as process:
        for count in 1, 2:
            fresh.put(spam(count))
            until(lambda: not fresh.mails())
            relay.cut()
        assert "another `spamlogit imap`" in error_of("imap", fresh.url(), *FILES, env=PASSWORD)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    log = Path("watch.log").read_text()
    assert ("trying again" in log, "WINNER" in log, len(fresh.mails("Junk"))) == (True, False, 2)


def test_it_comes_through_a_connection_that_falls_silent(fresh, saved, relay):
    with watching(fresh.url(relay.port), env=impatient()):
        relay.mute()
        fresh.put(spam())
        until(lambda: fresh.mails("Junk"))
    assert relay.connections > 1


def test_without_idle_it_polls(dovecots, saved):
    box = Mailbox(dovecots(without("IDLE")))
    with watching(box.url(), env=impatient()):
        box.put(spam())
        until(lambda: box.mails("Junk"))
    assert "trying again" not in Path("watch.log").read_text()


def test_a_pass_with_nothing_new_costs_the_same_for_any_inbox(saved):
    homes, costs = [], []
    with dovecot(FOLDERS, prepare=homes.append) as port, contextlib.closing(Relay(port)) as relay:
        for count in 10, 3_000:
            box = Mailbox(port)
            box.put(letter())
            (first,) = homes[0].glob(f"mail/{box.user}/Maildir/[nc][eu][wr]/*")
            for number in range(count):
                shutil.copy(first, first.with_name(f"{number}.copy"))
                first.with_name(f"{number}.copy").chmod(0o644)
            for number in range(count // 100):
                box.client.create_folder(f"Project {number}")
            for _ in range(2):
                relay.sent, relay.bytes_received = b"", 0
                files = "-m", saved, "--journal", f"{count}.db"
                run("imap", box.url(relay.port), *files, "--once", env=PASSWORD)
            assert len(box.contents()) == count + 1
            costs.append(relay.sent.count(b"\n"))
            assert relay.bytes_received < 5_000
    assert costs[0] == costs[1] < 12


def test_a_large_mail_is_fetched_in_part_and_moved_whole(box, relay):
    raw = box.put(letter(SCAM) + b"\n" * 10 + (b" " * 99 + b"\n") * 120_000)
    assert run_json("imap", box.url(relay.port), *FILES, "--once", env=PASSWORD)["moved"] == 1
    assert relay.bytes_received < MAIL_BYTES + 20_000
    assert box.mails("Junk") == [raw]
    assert not re.search(rb"(?m)^\w+ (CLOSE|EXPUNGE)|BODY\[", relay.sent)


def test_a_mail_that_crashes_its_reader_is_judged_and_holds_up_no_other(box):
    env = running_first(
        "import os, spamlogit.mail.text as text\nreal = text.mail_text\n"
        "text.mail_text = lambda raw, *a: os.abort() if b'poison' in raw else real(raw, *a)"
    )
    both = [box.put(letter(f"poison {SCAM}", "Content-Type: text/html\n")), box.put(spam())]
    done = run("imap", box.url(), *FILES, "--once", env=env | PASSWORD)
    assert ("could not be read" in done.err, box.mails("Junk")) == (True, both)


def test_a_mail_that_is_deleted_before_it_is_fetched_teaches_nothing(box, monkeypatch):
    raw, fetch = box.put(spam(), "Junk"), Connection.mails

    def after_a_delete(connection, wanted):
        if wanted:
            box.move(raw, "Junk", None)
        return fetch(connection, wanted)

    monkeypatch.setattr(Connection, "mails", after_a_delete)
    assert (box.sort(), taught()) == ((0, 0, 0), [])
