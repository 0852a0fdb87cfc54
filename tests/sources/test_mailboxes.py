import gzip
from pathlib import Path

import pytest

from spamlogit import SpamlogitError, SpamlogitWarning
from spamlogit.mail.text_v1 import mail_text
from spamlogit.sources.dataset import load_dataset
from tests.support import mail, mbox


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
        dataset = load_dataset([], [path], keep_mail=mail_text)
        assert (dataset.messages, dataset.is_mail) == (list(map(mail_text, mails)), True)
    assert load_dataset([], ["box"]).source(1) == "box:2"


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
