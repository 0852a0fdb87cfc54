"""The whole story of a mail server, on each set-up in `deploy/`."""

import contextlib
import email
import email.policy
import re
import shlex
import smtplib
from email.utils import make_msgid
from pathlib import Path

import dkim
import pytest

from tests.deploy import servers
from tests.imap.mailbox import Mailbox
from tests.serve.running import serving
from tests.support import CHAT, run, run_json, run_json_lines, until

ANN, BOB, CY = "ann@example.org", "bob@example.org", "cy@example.org"
CHOIR = "The choir meets on Thursday, as usual, in the hall"
SURE_SPAM = "FREE cash prize! Claim your FREE prize now! Claim your cash now!"
FLAGGED = "Claim your prize now", "Your reward is ready, claim it"  # but not surely spam
FORGED = "Authentication-Results: mx.example.org; dkim=pass header.d=customer.example\n"


def letter(text, sender="news@club.example", headers=""):
    subject, id = text if text == SURE_SPAM else "hi", make_msgid(domain="x.example")
    fields = f"From: {sender}\nSubject: {subject}\nMessage-ID: {id}\n"
    whole = f"{headers}{fields}Date: Mon, 7 Dec 2026 10:00:00 +0000\n\n{text}\n"
    return whole.replace("\n", "\r\n").encode()


class Office:
    def __init__(self, site, shell):
        self.site, self.shell = site, shell
        self.boxes = {user: Mailbox(site.imap, user) for user in (ANN, BOB, CY)}

    def send(self, raw, *users):
        """Returns the folder that each user finds it in, or else the code of the refusal."""
        with smtplib.SMTP(
            "127.0.0.1", self.site.smtp, "c.example", source_address=("127.0.0.2", 0)
        ) as client:
            try:
                client.sendmail("bounces@club.example", users, raw)
            except smtplib.SMTPDataError as refusal:
                return refusal.smtp_code
        return [until(lambda user=user: self.find(raw, user))[0] for user in users]

    def find(self, raw, user):
        id = re.search(rb"Message-ID: (\S+)", raw)[1]
        box = self.boxes[user]
        there = ((name, kept) for name in ("INBOX", "Junk") for kept in box.mails(name))
        return next((pair for pair in there if id in pair[1]), None)

    def move(self, raw, user, target):
        folder, kept = self.find(raw, user)
        if not self.boxes[user].client.folder_exists(target):
            self.boxes[user].client.create_folder(target)
        self.boxes[user].move(kept, folder, target)

    def cron(self, word):
        """Runs the job that has that word, as the user of the tests."""
        lines = self.site.own("spamlogit/crontab").splitlines()
        (job,) = (line.split(" ", 6)[6] for line in lines if word in line and line[0] != "#")
        job = job.replace("/var/lib/spamlogit", ".").replace("runuser -u spamlogit -- ", "")
        self.shell(job.replace("/etc/dovecot", str(self.site.dovecot)))

    @contextlib.contextmanager
    def spamlogit(self):
        """Starts it as its unit does."""
        unit = self.site.own("spamlogit/spamlogit.service").replace("\\\n", " ")
        options = shlex.split(re.search(r"/spamlogit serve (.*)", unit)[1].replace("8025", "0"))
        with serving(*options, listeners=[]) as running:
            yield running


def lessons():
    return [(lesson["user"], lesson["label"]) for lesson in reversed(run_json_lines("lessons"))]


def verdicts_on(raw):
    ref = re.search(rb"Message-ID: (\S+)", raw)[1].decode()
    return until(lambda: run_json_lines("history", "--ref", ref))


@pytest.fixture(params=[servers.postfix, servers.exim])
def office(request, saved, journalled, shell):
    with servers.site_with_dovecot() as site, request.param(site):
        Path("rules.toml").write_text(site.own("spamlogit/rules.toml"))
        wrapper = Path(".local/bin/doveadm")
        wrapper.write_text(
            f'#!/bin/sh\nexec /usr/bin/doveadm -c {site.dovecot}/dovecot.conf "$@"\n'
        )
        wrapper.chmod(0o755)
        Path(".local/bin/spamlogit-digest").symlink_to(
            servers.DEPLOY / "spamlogit/spamlogit-digest"
        )
        yield Office(site, shell)


def test_the_whole_story(office):
    with office.spamlogit():
        junking_is_one_users_own(office)
        a_rescue_counts_to_the_inbox_and_the_archive(office)
        only_a_signed_sender_is_allowed(office)
        a_rescue_stops_a_rejection(office)
        each_user_gets_a_digest(office)
        office.cron("backup")
    while_it_is_down_no_mail_and_no_lesson_is_lost(office)


def junking_is_one_users_own(office):
    raw = letter(CHOIR, headers="X-Spam-Flag: YES\n")
    assert office.send(raw, ANN) == ["INBOX"]
    office.move(raw, ANN, "Junk")
    assert [(found["user"], found["taught"]) for found in verdicts_on(raw)] == [(ANN, "spam")]
    assert office.send(letter(CHOIR), ANN, BOB) == ["Junk", "INBOX"]


def a_rescue_counts_to_the_inbox_and_the_archive(office):
    for number, (text, folder) in enumerate(zip(FLAGGED, ("INBOX", "Archive"), strict=True)):
        sender, user = f"shop{number}@shop{number}.example", (CY, BOB)[number]
        raw = letter(text, sender)
        assert office.send(raw, user) == ["Junk"]
        office.move(raw, user, folder)
        assert office.send(letter(text, sender), user) == ["INBOX"]
    raw = letter(FLAGGED[0], "a@b.example")
    assert office.send(raw, BOB) == ["Junk"]
    office.move(raw, BOB, "Deleted Items")
    assert lessons() == [(ANN, "spam"), (CY, "ham"), (BOB, "ham")]


def only_a_signed_sender_is_allowed(office):
    raw = letter(SURE_SPAM, "pay@customer.example")
    signed = dkim.sign(raw, b"s", b"customer.example", office.site.private_key) + raw
    assert office.send(signed, ANN, BOB) == ["INBOX", "INBOX"]
    assert {found["rule"] for found in verdicts_on(signed)} == {"ALLOW_SENDER"}
    assert office.send(letter(SURE_SPAM, "pay@customer.example", FORGED), BOB) == 550


def a_rescue_stops_a_rejection(office):
    raw = letter(SURE_SPAM, "win@offers.example")
    assert office.send(raw, ANN) == 550
    (rejected,) = verdicts_on(raw)
    assert rejected["id"] in [found["id"] for found in run_json_lines("history", "--user", ANN)]
    run("learn", "--as", "ham", "--id", rejected["id"], "--user", ANN)
    until(lambda: office.send(letter(SURE_SPAM, "win@offers.example"), ANN) == ["INBOX"])
    assert office.send(letter(SURE_SPAM, "win@offers.example"), BOB) == 550


def each_user_gets_a_digest(office):
    until(lambda: run_json("history", "--limit", 1)["user"] == BOB)
    office.cron("digest")
    digest = email.message_from_bytes(office.boxes[BOB].mails()[-1], policy=email.policy.default)
    assert "win@offers[.]example" in digest.get_content()
    assert "club[.]example" not in digest.get_content()  # which only Ann's lesson has blocked


def while_it_is_down_no_mail_and_no_lesson_is_lost(office):
    at_the_backup = lessons()
    raw = letter(f"{CHAT} again", "cy@home.example")
    assert office.send(raw, BOB) == ["INBOX"]
    office.move(raw, BOB, "Junk")
    with office.spamlogit():
        office.cron("teach")
        assert lessons() == [*at_the_backup, (BOB, "spam")]
        run("backup", "--restore", "nightly.db")
        assert lessons() == at_the_backup
        until(lambda: office.send(letter(f"{CHAT} again", "cy@home.example"), BOB) == ["INBOX"])
        assert office.send(letter(CHOIR), ANN) == ["Junk"]
