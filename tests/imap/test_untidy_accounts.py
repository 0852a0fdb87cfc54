"""Folders as people and servers really have them, and corrections that are no move."""

from collections import Counter

import pytest

from spamlogit.base.errors import SpamlogitWarning
from spamlogit.imap import first_run, lessons
from spamlogit.imap.folders import Choices, Listed, sort_out
from tests.imap.mailbox import FILES, PASSWORD, Mailbox, fill, letter, spam, taught, without
from tests.support import error_of, mail, read_rows, run, run_json, run_json_lines, with_settings
from tests.terminal import Terminal

NOTHING = 0, 0, 0


def mark(box, raw, keywords, folder="INBOX"):
    uid = next(uid for uid, (found, _) in box.contents(folder).items() if found == raw)
    box.client.select_folder(folder)
    box.client.set_flags([uid], keywords.split())


def junked(box, count):
    mails = [box.put(spam(number)) for number in range(count)]
    assert box.sort() == (count, count, 0)
    return mails


def test_the_first_run_takes_its_ham_fairly_from_every_ordinary_folder(fresh):
    fill(fresh, spam_count=5, ham_count=80)
    for folder in "Lists", "Quarantine":
        fresh.client.create_folder(folder)
        for number in range(3):
            fresh.put(letter(f"{folder} {number}"), folder, seconds_ago=10**7)
    env = PASSWORD | with_settings(first_run.__name__, MOST_MAILS=23)
    first = run_json("imap", fresh.url(), "--once", env=env)["first_run"]
    read = Counter(first["ham_folders"]) + Counter(each["folder"] for each in first["left_out"])
    assert read == {"INBOX": 10, "Archive.2024": 10, "Lists": 3}
    shown = run(
        "imap", fresh.url(), "--once", "--ham", "lists", "--journal", "j", "-m", "m", env=env
    )
    assert "Ham came from: Lists (3)\n" in shown.out
    assert "is a junk folder" in error_of("imap", fresh.url(), "--ham", "Junk", env=env)


def test_only_a_folder_of_wanted_mail_is_ordinary():
    unwanted = "learn_spam", "ConfirmedSpam", "Junk_old", "Quarantine", ".EXPUNGED", "shared/bo/In"
    wanted = ["Receipts", "NotJunk", "learn_ham", "not_spam"]
    listed = [Listed(name, "/", set()) for name in ("Junk", "Trash", *unwanted, *wanted)]
    assert sort_out(listed, Choices(), others_prefixes=["shared/"]).ordinary == wanted


def test_the_server_says_which_folders_are_other_peoples(dovecots, saved):
    public = "namespace team {\n type = public\n prefix = Team.\n location = maildir:~/team\n}\n"
    box = Mailbox(dovecots(public))
    box.client.create_folder("Team.Desk")
    box.sort()
    first, _ = junked(box, 2)
    box.move(first, "Junk", "Team.Desk")
    assert box.sort() == NOTHING


def test_renaming_junk_teaches_nothing(box):
    junked(box, 2)
    box.client.rename_folder("Junk", "Old things")
    assert (box.sort(), box.sort(), taught()) == (NOTHING, NOTHING, [])
    junked(box, 1)


def test_emptying_junk_into_a_folder_of_any_name_teaches_nothing(box):
    box.client.create_folder("Keep30")
    for raw in junked(box, 3):
        box.move(raw, "Junk", "Keep30")
    assert box.sort() == NOTHING


def test_many_rescues_at_once_take_a_word_from_the_user(box, monkeypatch):
    monkeypatch.setattr(lessons, "MOST_RESCUES", 2)
    mails = junked(box, 3)
    for raw in mails:
        box.move(raw, "Junk", "INBOX")
    with pytest.warns(SpamlogitWarning, match="3 mails have left Junk at once"):
        assert (box.sort(), box.mails()) == (NOTHING, mails)
    mark(box, mails[0], "$NotJunk")
    assert (box.sort(), taught()) == ((0, 0, 1), ["ham"])


def test_two_junk_folders_both_teach_and_one_takes_the_moves(box):
    first, second = box.put(letter("one")), box.put(letter("two"))
    box.sort()
    box.client.create_folder("Bulk")
    box.move(first, "INBOX", "Bulk")
    assert box.sort() == (0, 0, 1)
    box.move(second, "INBOX", "Junk")
    box.move(first, "Bulk", "Junk")
    assert box.sort() == (0, 0, 1)
    box.move(second, "Junk", "Bulk")
    assert box.sort() == NOTHING
    box.move(second, "Bulk", "INBOX")
    assert (box.sort(), taught()) == ((0, 0, 1), ["spam", "spam", "ham"])


def test_it_keeps_to_its_junk_folder_however_they_are_listed():
    listed = [Listed(name, "/", {"\\junk"}) for name in ("Spam", "Junk")]
    found = sort_out(listed, Choices(), last_junk="Junk")
    assert (found.junk, found.other_junk) == ("Junk", ["Spam"])


def test_a_keyword_is_a_lesson_and_moves_nothing(fresh, saved):
    fresh.put(letter("from before"), flags=["$NotJunk"])
    fresh.sort()
    ham, (moved,) = letter(), junked(fresh, 1)
    fresh.put(ham)
    fresh.sort()
    mark(fresh, ham, "$Junk")
    mark(fresh, moved, "$NotJunk", "Junk")
    assert (fresh.sort(), fresh.sort(), taught()) == ((0, 0, 2), NOTHING, ["ham", "spam"])
    assert (ham in fresh.mails(), fresh.mails("Junk")) == (True, [moved])


@pytest.mark.parametrize("keyword", ["$NotJunk", "$Junk"])
def test_a_keyword_that_a_provider_sets_on_arrival_says_nothing(box, keyword):
    moved, kept = box.put(spam(), flags=[keyword]), box.put(letter(), flags=[keyword])
    assert (box.sort(), box.sort(), taught()) == ((2, 1, 0), NOTHING, [])
    assert (box.mails(), box.mails("Junk")) == ([kept], [moved])


def standing():
    found = run_json_lines("lessons", "--journal", "site.db")
    return [lesson["label"] for lesson in reversed(found) if not lesson["undone"]]


@pytest.mark.parametrize(
    ("changes", "lessons_left"),
    [
        (["Junk"], ["spam"]),
        (["NonJunk"], ["ham"]),
        (["$Junk Junk"], ["spam"]),
        (["$Junk $NotJunk"], []),
        (["$Junk", ""], []),
        (["$NotJunk", ""], []),
        (["$Junk", "$Junk NonJunk"], []),
        (["Junk", "NonJunk"], ["spam", "ham"]),
        (["$Junk", "", "$Junk"], ["spam"]),
        (["$Junk", "$Junk \\Deleted"], ["spam"]),
    ],
)
def test_the_lesson_follows_the_keywords(box, changes, lessons_left):
    raw = box.put(letter())
    for keywords in changes:
        box.sort()
        mark(box, raw, keywords)
    box.sort()
    assert standing() == lessons_left


def test_clearing_a_keyword_leaves_the_lesson_of_a_move(box):
    (raw,) = junked(box, 1)
    box.move(raw, "Junk", "INBOX")
    for keywords in "$NotJunk", "":
        box.sort()
        mark(box, raw, keywords)
    box.sort()
    assert standing() == ["ham"]


def test_spam_in_the_inbox_is_left_out_of_the_first_run_and_listed(fresh):
    fill(fresh, spam_count=60, ham_count=170)
    for _, text in [row for row in read_rows() if row[0] == "spam"][60:70]:
        fresh.put(mail(text, headers="Message-ID: <9991@x.example>\n"), seconds_ago=9_000_000)
    found = run_json("imap", fresh.url(), "--once", *FILES, env=PASSWORD)["first_run"]
    planted = [each for each in found["left_out"] if each["folder"] == "INBOX" and each["uid"] > 85]
    assert len(planted) >= 8
    assert len(found["left_out"]) - len(planted) <= 3
    assert found["ham"] == 180 - len(found["left_out"])


def test_a_move_outweighs_a_keyword_that_came_along(box):
    (raw,) = junked(box, 1)
    mark(box, raw, "$Junk", "Junk")
    box.sort()
    box.move(raw, "Junk", "INBOX")
    box.sort()
    assert (box.sort(), taught()[-1]) == (NOTHING, "ham")


@pytest.mark.parametrize("lacking", [(), ("MOVE",)])
def test_a_mail_that_is_corrected_elsewhere_is_moved(dovecots, saved, lacking):
    box = Mailbox(dovecots(without(*lacking)))
    box.sort()
    ham, blocked = box.put(letter()), box.put(spam())
    box.sort()
    run("learn", *FILES, "--as", "spam", "--id", 1)
    run("learn", *FILES, "--as", "ham", "--id", 2)
    assert (box.sort(is_dry_run=True), box.mails()) == (NOTHING, [ham])
    assert (box.sort(), box.sort()) == ((0, 2, 0), NOTHING)
    assert (box.mails(), box.mails("Junk"), taught()) == ([blocked], [ham], ["spam", "ham"])


def test_new_mail_in_a_watched_folder_is_judged(box):
    box.client.create_folder("Shop")
    old = box.put(spam(), "Shop")
    assert box.sort(watch=["Shop"]) == NOTHING
    new = box.put(spam(1), "Shop")
    assert (box.sort(watch=["Shop"]), box.mails("Shop")) == ((1, 1, 0), [old])
    box.move(new, "Junk", "Shop")
    assert box.sort(watch=["Shop"]) == (0, 0, 1)


def test_an_unread_mail_that_is_brought_back_from_the_trash_stays(box):
    raw = box.put(spam(), "Tonne")
    box.sort()
    box.move(raw, "Tonne", "INBOX")
    assert (box.sort(), box.mails()) == (NOTHING, [raw])


def test_a_terminal_shows_what_was_moved_and_a_log_does_not(box, monkeypatch):
    monkeypatch.setenv(*next(iter(PASSWORD.items())))
    box.put(spam())
    assert "offers.example" not in run("imap", box.url(), "--once", *FILES).out
    box.put(spam(1))
    assert "win@offers.example" in Terminal("imap", box.url(), "--once", *FILES).end()[1]
