"""The whole story of a mail server, on each set-up in `deploy/`."""

import contextlib
import email
import email.policy
import re
import shlex
import smtplib
import subprocess
from email.utils import make_msgid
from pathlib import Path

import dkim
import pytest

from tests.deploy import servers
from tests.imap.mailbox import Mailbox
from tests.serve.running import serving
from tests.support import CHAT, run, run_json, run_json_lines, until
from tools import build_sieve

ANN, BOB, CY = servers.USERS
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

    def mark(self, raw, user, keywords):
        box, (folder, kept) = self.boxes[user], self.find(raw, user)
        (uid,) = (uid for uid, (found, _) in box.contents(folder).items() if found == kept)
        box.client.select_folder(folder)
        box.client.set_flags([uid], keywords.split())

    def cron(self, word):
        """Runs the job that has that word, as the user of the tests."""
        lines = self.site.own("spamlogit/crontab").splitlines()
        (job,) = (line.split(" ", 6)[6] for line in lines if word in line and line[0] != "#")
        job = job.replace("/var/lib/spamlogit", ".").replace("runuser -u spamlogit -- ", "")
        self.shell(job.replace("/etc/dovecot/sieve/teach", shlex.join(map(str, self.site.teach))))

    @contextlib.contextmanager
    def spamlogit(self):
        """Starts it as its unit does."""
        unit = self.site.own("spamlogit/spamlogit.service").replace("\\\n", " ")
        options = shlex.split(re.search(r"/spamlogit serve (.*)", unit)[1].replace("8025", "0"))
        with serving(*options, listeners=[]) as running:
            yield running


def lessons():
    return [
        (lesson["user"], lesson["label"])
        for lesson in reversed(run_json_lines("lessons", "--limit", 100))
    ]


def standing_on(raw):
    ref = re.search(rb"Message-ID: (\S+)", raw)[1].decode()
    found = [each for each in run_json_lines("lessons") if each["ref"] == ref]
    return [each["label"] for each in reversed(found) if not each["undone"]]


def verdicts_on(raw):
    ref = re.search(rb"Message-ID: (\S+)", raw)[1].decode()
    return until(lambda: run_json_lines("history", "--ref", ref))


def install_command(name, script):
    (command := Path(".local/bin", name)).write_text(script)
    command.chmod(0o755)


@pytest.fixture(
    params=[
        (servers.postfix, servers.dovecot_2_3),
        (servers.exim, servers.dovecot_2_3),
        pytest.param((servers.postfix, servers.dovecot_2_4), marks=pytest.mark.neighbour),
    ],
    ids=lambda parts: " ".join(part.__name__ for part in parts),
)
def office(request, saved, journalled, shell):
    servers.check_programs(*request.param)
    mail_server, dovecot = request.param
    with servers.new_site() as site, dovecot(site), mail_server(site):
        Path("rules.toml").write_text(site.own("spamlogit/rules.toml"))
        install_command("doveadm", f'#!/bin/sh\nexec {shlex.join(map(str, site.doveadm))} "$@"\n')
        for name in "spamlogit-digest", "spamlogit-sent":
            install_command(name, site.own(f"spamlogit/{name}"))
        yield Office(site, shell)


def test_the_sieve_script_knows_the_folders_that_imap_does():
    script = build_sieve.SCRIPT.read_text("utf-8")
    assert script == build_sieve.up_to_date(script)
    assert '"Корзина"' in script


def test_the_whole_story(office):
    with office.spamlogit():
        junking_is_one_users_own(office)
        a_rescue_counts_to_the_inbox_and_the_archive(office)
        only_a_signed_sender_is_allowed(office)
        a_rescue_stops_a_rejection(office)
        each_user_gets_a_digest(office)
        attached_mail_is_left_as_it_is(office)
        the_answer_to_a_sent_mail_passes(office)
        moves_teach_as_they_do_over_imap(office)
        keywords_teach_as_they_do_over_imap(office)
        emptying_junk_teaches_nothing(office)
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


def attached_mail_is_left_as_it_is(office):
    inner = f"X-Spam-Flag: NO\n{FORGED}From: a@b.example\n\n{CHAT}\n"
    parts = f"--b\nContent-Type: message/rfc822\nX-Spam-Part: 1\n\n{inner}--b--"
    kind = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n"
    raw = letter(parts, "cy@home.example", FORGED + kind)
    office.send(raw, CY)
    header, _, body = office.find(raw, CY)[1].decode().partition("\n\n")
    assert ("dkim=pass" in header, body.strip()) == (False, parts)


def the_answer_to_a_sent_mail_passes(office):
    sent = letter(CHAT, CY, "To: kim@far.example\n")
    office.boxes[CY].client.create_folder("Sent")
    office.boxes[CY].put(sent, "Sent")
    office.cron("spamlogit-sent")
    id = re.search(rb"Message-ID: (\S+)", sent)[1].decode()
    answer = letter(SURE_SPAM, "kim@far.example", f"In-Reply-To: {id}\n")
    assert office.send(answer, CY) == ["INBOX"]
    assert verdicts_on(answer)[0]["rule"] == "KNOWN_CORRESPONDENT"
    assert not list(Path(office.site.spool, "spamlogit-sent").iterdir())


def in_junk(office, text):
    """With no lesson, as if it had been delivered there."""
    raw = letter(text, "a@b.example")
    command = [*office.site.doveadm, "save", "-u", CY, "-m", "Junk"]
    subprocess.run(command, input=raw, check=True)
    return raw


def moves_teach_as_they_do_over_imap(office):
    folders = {
        "Family": ["ham"],
        "Not spam": ["ham"],
        "Корзина": [],
        "Trash.2026": [],
        "Drafts": [],
    }
    for folder, taught in (folders | {"Sent": [], "old_spam": [], "Quarantine": []}).items():
        raw = in_junk(office, f"This goes to {folder}")
        office.move(raw, CY, folder)
        assert standing_on(raw) == taught, folder


def keywords_teach_as_they_do_over_imap(office):
    raw = letter(f"{CHAT} at noon", "cy@home.example")
    office.send(raw, CY)
    for keywords, taught in [
        ("\\Seen", []),
        ("$Junk", ["spam"]),
        ("", []),
        ("NonJunk", ["ham"]),
        ("NonJunk Junk", []),
    ]:
        office.mark(raw, CY, keywords)
        assert standing_on(raw) == taught, keywords

    raw = in_junk(office, "It is moved, and only then rid of its mark")
    office.mark(raw, CY, "$Junk")
    office.move(raw, CY, "INBOX")
    office.mark(raw, CY, "")
    assert standing_on(raw) == ["spam", "ham"]


def emptying_junk_teaches_nothing(office):
    client = office.boxes[ANN].client
    for number in range(22):
        command = [*office.site.doveadm, "save", "-u", ANN, "-m", "Junk"]
        subprocess.run(command, input=letter(f"{'x' * number} offer"), check=True)
    client.create_folder("Old")
    client.select_folder("Junk")
    client.move(client.search(["BODY", "offer"]), "Old")
    found = [
        each
        for each in run_json_lines("lessons", "--limit", 100)
        if each["text"].endswith("x offer")
    ]
    assert {each["undone"] for each in found} == {True}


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
