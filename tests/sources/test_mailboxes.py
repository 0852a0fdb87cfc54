import gzip
from pathlib import Path

import pytest

from spamlogit import SpamlogitError, SpamlogitWarning
from spamlogit.model.formats import NEWEST
from spamlogit.sources.dataset import load_dataset
from spamlogit.sources.mailboxes import mbox as splitter
from tests.support import CASES, CHAT, SCAM, mail, mbox, run_json


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def test_every_container_gives_the_same_text():
    mails = [mail("one\n>From here"), mail("two")]
    put("box", mbox(*mails))
    put("box.gz", gzip.compress(mbox(*mails)))
    put("export/mbox", mbox(*mails))
    for number, raw in enumerate(mails):
        put(f"folder/{number}.eml", raw.replace(b">From", b"From"))
        put(f"maildir/cur/{number}:2,S", raw)
    for path in "box", "box.gz", "export", "folder", "maildir":
        dataset = load_dataset([], [path], keep_mail=NEWEST.batches_with_mail_read)
        assert (dataset.messages, dataset.is_mail) == (NEWEST.texts(mails), True)
    assert load_dataset([], ["box"]).source(1) == "box:2"


@pytest.mark.filterwarnings("ignore:.*1 mail flagged as trashed", "ignore:.*1 subfolder")
def test_a_maildir_leaves_out_trash_subfolders_and_unread_ham():
    for name in "cur/a:2,S", "cur/b:2,ST", "new/c", "tmp/d", ".Junk/cur/e":
        put(f"box/{name}", mail(name))
    assert [text.split()[-1] for text in load_dataset([], ["box"]).messages] == [
        b"cur/a:2,S",
        b"new/c",
    ]
    with pytest.warns(SpamlogitWarning, match="1 mail in new/"):
        assert len(load_dataset([], [], ["box"]).messages) == 1


def test_text_files_are_not_taken_for_mail():
    put("lines.txt", b"From now on, win\nNote: call me\n\nSubject: cash\n")
    put("notes/a.txt", b"Note: one message\non two lines\n")
    put("notes/b.zip", b"PK\x03\x04")
    assert len(load_dataset([], ["lines.txt"]).messages) == 3
    with pytest.warns(SpamlogitWarning, match=r"b\.zip .*a zip file"):
        assert load_dataset([], ["notes"]).messages == ["Note: one message\non two lines"]


def test_an_mbox_with_cr_line_ends_is_refused_not_read_as_lines():
    put("box", mbox(mail()).replace(b"\n", b"\r"))
    with pytest.raises(SpamlogitError, match="lines end in CR"):
        load_dataset([], ["box"])


def test_a_mistyped_mailbox_is_not_created():
    with pytest.raises(SpamlogitError, match="no such file"):
        load_dataset([], ["Junk.mbox"])
    assert not Path("Junk.mbox").exists()


@pytest.mark.parametrize(
    ("path", "role", "count", "left_out"),
    [
        ("thunderbird/Inbox", "ham", 2, ["1 mail that Thunderbird marks as moved or deleted"]),
        ("thunderbird/Archives.sbd", "ham", 2, []),
        ("thunderbird/bare.sbd", "ham", 3, []),
        ("apple/Junk.mbox", "spam", 2, []),
        ("apple/Messages", "spam", 1, []),
        ("apple/Messages/1.emlx", "spam", 1, []),
        (
            "takeout/All.mbox",
            "ham",
            1,
            [f"1 mail that Gmail labels {x}" for x in ("Spam", "Trash")],
        ),
        ("takeout/All.mbox", "spam", 1, ["2 mails that Gmail does not label Spam"]),
        ("content-length.mbox", "spam", 1, []),
    ],
)
def test_mailboxes_as_clients_keep_them(recwarn, path, role, count, left_out):
    dataset = load_dataset([], **{role: [str(CASES / "mailboxes" / path)]})
    assert (len(dataset.messages), dataset.mail_count) == (count, count)
    assert [str(found.message).partition("left out ")[2] for found in recwarn] == left_out
    assert not any(b"plist" in raw for raw in dataset.messages)


def test_apples_own_store_is_searched_but_not_its_child_mailboxes():
    def emlx(body, flags):
        plist = f"<plist><dict><key>flags</key><integer>{flags}</integer></dict></plist>"
        return b"%d\n%s%s" % (len(mail(body)), mail(body), plist.encode())

    put("In.mbox/Info.plist", b"<plist/>")
    put("In.mbox/ID/Data/1/Messages/1.emlx", emlx("kept", 1))
    put("In.mbox/ID/Data/Messages/2.partial.emlx", emlx("deleted", 3))
    put("In.mbox/Junk.mbox/ID/Data/Messages/3.emlx", emlx("junk", 1))
    with pytest.warns(SpamlogitWarning, match="1 mail that Apple Mail|1 subfolder"):
        assert load_dataset([], ham=["In.mbox"]).messages == [mail("kept")]


@pytest.mark.parametrize("read_bytes", [7, 1 << 20])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_an_mbox_is_cut_only_between_mails(monkeypatch, read_bytes, end):
    monkeypatch.setattr(splitter, "READ_BYTES", read_bytes)
    quoted = mbox(mail("inner")).decode()
    length = len(f"{quoted}\n".encode().replace(b"\n", end))
    mails = [
        mail("Dear friend,\n\nFrom the desk of a prince\nwho is rich"),
        mail(quoted, headers=f"Content-Length: {length}\n"),
        mail("a false length swallows nothing", headers="Content-Length: 90\n"),
        mail("last"),
    ]
    put("box", mbox(*mails).replace(b"\n", end))
    assert load_dataset([], ["box"]).messages == [raw.replace(b"\n", end) for raw in mails]


def test_a_mail_past_the_limit_is_cut_and_the_next_is_whole(monkeypatch):
    monkeypatch.setattr(splitter, "MAIL_BYTES", 5_000)
    monkeypatch.setattr(splitter, "READ_BYTES", 1_000)
    large = mail("word\n" * 10_000)
    put("box", mbox(large, mail("next"), large))
    assert load_dataset([], ["box"]).messages == [large[:5_000], mail("next"), large[:5_000]]


@pytest.mark.parametrize("folder", ["folder", "maildir/cur"])
@pytest.mark.parametrize(
    "content", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(range(256)), b"\xfd7zXZ\0rest"], ids=repr
)
def test_a_binary_file_in_a_folder_is_never_scored(folder, content):
    put(f"{folder}/a", mail())
    put(f"{folder}/b", content)
    with pytest.warns(SpamlogitWarning, match="skipped 1 unreadable.*(binary|compressed)"):
        assert load_dataset([], [folder.removesuffix("/cur")]).messages == [mail()]


@pytest.mark.parametrize("is_quoted", [True, False])
def test_a_pattern_takes_a_whole_mail_store(is_quoted):
    for user, count in ("ann", 2), ("bob", 0), ("cy", 1):
        for folder, text in ("Maildir", CHAT), ("Maildir/.Junk", SCAM):
            for part in "cur", "new":
                Path("mail", user, folder, part).mkdir(parents=True)
            for number in range(count):
                Path("mail", user, folder, f"cur/{number}:2,S").write_bytes(mail(f"{text} {user}"))
    spam, ham = (
        [pattern] if is_quoted else sorted(Path().glob(pattern))
        for pattern in ("mail/*/Maildir/.Junk", "mail/*/Maildir")
    )
    report = run_json("train", "--spam", *spam, "--ham", *ham)
    assert (report["spam"], report["ham"]) == (3, 3)
