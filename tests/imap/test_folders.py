"""The folders of providers that CI cannot reach, as their manuals list them."""

from spamlogit.imap.folders import Choices, Listed, sort_out


def sorted_out(separator, marks_by_name):
    listed = [Listed(name, separator, set(marks.split())) for name, marks in marks_by_name.items()]
    found = sort_out(listed, Choices())._asdict()
    return {kind: found[kind] for kind in ("junk", "sent", "archives", "ordinary", "trash")}


def test_gmails_all_mail_is_no_archive_and_its_labels_are_ordinary():
    marks = {"Tous": "all", "Suivis": "flagged", "Imp": "important", "Pub": "junk", "Env": "sent"}
    marks |= {"Poubelle": "trash", "Br": "drafts"}
    special = {f"[Gmail]/{name}": f"\\{mark}" for name, mark in marks.items()}
    assert sorted_out("/", {"INBOX": "", "[Gmail]": "\\noselect", "Receipts": ""} | special) == {
        "junk": "[Gmail]/Pub",
        "sent": ["[Gmail]/Env"],
        "archives": [],
        "ordinary": ["Receipts"],
        "trash": ["[Gmail]/Poubelle"],
    }


def test_unmarked_folders_within_the_inbox():
    names = "Junk Email", "Deleted Items", "Deleted Items.Archive", "Sent Items", "Archive.2024"
    found = sorted_out(".", {f"INBOX.{name}": "" for name in (*names, "Outbox", "Not spam")})
    assert found == {
        "junk": "INBOX.Junk Email",
        "sent": ["INBOX.Sent Items"],
        "archives": ["INBOX.Archive.2024"],
        "ordinary": ["INBOX.Archive.2024", "INBOX.Not spam"],
        "trash": ["INBOX.Deleted Items"],
    }
