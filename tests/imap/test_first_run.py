"""Training on the account's own mail, or warming up."""

import re
from pathlib import Path

import pytest

import spamlogit
from tests.imap.mailbox import PASSWORD, fill, letter, spam
from tests.support import run, run_json, with_settings
from tests.terminal import Terminal


def once(box, *options, env=()):
    return run_json("imap", box.url(), "--once", *options, env=PASSWORD | dict(env))


def test_it_trains_on_junk_inbox_and_archive_and_leaves_them_as_they_are(fresh):
    fill(fresh)
    fresh.put(spam())
    fresh.put(letter("not this"), "Tonne")
    folders = "INBOX", "Junk", "Archive.2024"
    before = list(map(fresh.contents, folders))
    answer = once(fresh)
    first = answer.pop("first_run")
    assert answer == {"judged": 0, "moved": 0, "learned": 0, "would_move": 0}
    assert (first["spam"], first["ham"] + len(first["left_out"]), first["trained"]) == (
        120,
        321,
        True,
    )
    assert (first["trial"]["spam"], first["trial"]["ham"]) == (24, 64)
    assert first["trial"]["ham_blocked"] >= 1  # the spam in the inbox, which it was not trained on
    assert list(map(fresh.contents, folders)) == before

    fresh.put(letter("URGENT! You have won 5000 pounds, txt CLAIM to 80082"))
    done = run("imap", fresh.url(), "--once", env=PASSWORD)
    assert done.out == "moved id 1 to Junk\n1 judged, 1 moved, 0 learned\n"
    (account,) = re.findall(r"spamlogit history --account (.*)", done.err)
    assert run_json("history")["label"] == "spam"
    run("learn", "--as", "ham", "--id", 1, "--account", fresh.user)
    assert "lacks the data" not in run_json("refit", "--account", account)["reason"]
    assert Path("data/spamlogit", account).stat().st_mode & 0o077 == 0


def test_it_takes_the_newest_and_shows_its_progress(fresh, monkeypatch):
    fill(fresh)
    for name, value in (
        PASSWORD | with_settings("spamlogit.imap.first_run", MOST_MAILS=160)
    ).items():
        monkeypatch.setenv(name, value)
    code, shown = Terminal("imap", fresh.url(), "--once", "--journal", "site.db").end()
    assert (code, "━" in shown, "Ham blocked" in shown) == (0, True, True)
    kept = Path("site.db").read_bytes()
    assert (b"<0000@" in kept, b"<1590@" in kept, b"<1600@" in kept) == (True, True, False)


def test_with_too_little_it_moves_nothing_until_a_refit_has_enough(fresh):
    fill(fresh, spam_count=5)
    assert once(fresh, "-m", "model")["first_run"]["trained"] is False
    fresh.put(spam())
    done = run("imap", fresh.url(), "--once", "-m", "model", env=PASSWORD)
    assert ("1 judged, 0 moved" in done.out, "5 of the 10 spam" in done.err) == (True, True)
    fill(fresh, spam_count=30, ham_count=0)  # it refits at once, and does not wait for the day
    assert once(fresh, "-m", "model")["learned"] == 25
    assert spamlogit.load("model").info["messages"] >= 340
    fresh.put(spam(1))
    assert once(fresh, "-m", "model")["moved"] == 1


@pytest.mark.parametrize(("spam_count", "ham_count", "starts"), [(10, 150, True), (50, 149, False)])
def test_a_small_mailbox_needs_ham_and_little_spam(fresh, spam_count, ham_count, starts):
    fill(fresh, spam_count=spam_count, ham_count=ham_count)
    assert once(fresh)["first_run"]["trained"] is starts


def test_a_model_that_the_user_brings_is_not_replaced(fresh, saved):
    fill(fresh)
    before = saved.read_bytes()
    assert once(fresh, "-m", saved)["first_run"]["trained"] is False
    assert saved.read_bytes() == before


def test_a_dry_run_shows_a_subject_as_text(box, saved):
    box.put(spam().replace(b"Subject: ", b"Subject: =?utf-8?q?=C3=A9=1B[2J?= "))
    options = "--once", "--dry-run", "-m", saved, "--journal", "site.db"
    shown = run("imap", box.url(), *options, env=PASSWORD).out
    assert shown.startswith("would move id 1 to Junk: win@offers.example, é\\x1b[2J WINNER!")
