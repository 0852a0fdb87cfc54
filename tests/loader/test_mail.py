import base64
import gzip
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamlogit import SpamlogitError, SpamlogitWarning
from spamlogit.limits import MAIL_LINES, MAIL_PARTS
from spamlogit.loader.dataset import load_dataset
from spamlogit.loader.mail import mail_text
from tests.support import mail, mbox

MIXED = 'Content-Type: multipart/mixed; boundary="b"\n'


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def test_a_mail_becomes_its_headers_names_links_and_text():
    page = '<style>p{}</style><p>vi<b>ag</b>ra</p><p>two</p><a href="http://shop.example">go</a>'
    body = (
        "--b\nContent-Type: text/plain; charset=koi8-r\nContent-Transfer-Encoding: base64 \n\n"
        f"{base64.b64encode('привет'.encode('koi8-r')).decode()}\n"
        f"--b\nContent-Type: text/html\n\n{page}\n"
        "--b\nContent-Type: application/zip\n"
        "Content-Disposition: attachment; filename*=utf-8''%C3%A9.zip\n\nBINARY\n--b--"
    )
    assert mail_text(mail(body, "=?utf-8?q?caf=C3=A9?= né", MIXED)).split("\n") == [
        "café né",
        "a@example.org",
        'multipart/mixed; boundary="b"',
        "é.zip",
        "http://shop.example",
        "привет viagra two go",
    ]


def test_other_filters_verdicts_and_line_ends_change_nothing():
    verdicts = "X-Spam-Flag: YES\nX-Bogosity: Spam\nX-Spamlogit: spam\n"
    marked = mail(subject="***SPAM*** hello", headers=verdicts).replace(b"\n", b"\r\n")
    assert mail_text(marked) == mail_text(mail())


@pytest.mark.parametrize(
    "headers",
    [
        "Content-Type: text/plain; charset=no-such-thing\n",
        "Content-Type: text/plain; charset=hex\n",
        'Content-Type: text/plain; charset="\0"\n',
        "Content-Type: text/plain; name*0=a; name*=b\n",
        "Content-Type: multipart/mixed\n",
        "Content-Type: multipart/mixed; boundary*0=a; boundary*=b\n",
        "Content-Type: multipart/mixed; boundary*=idna''%ff\n",
        "Content-Type: text/plain" + '; a=";' * 50_000 + "\n",
        "To: =?x?b?@?= =?utf-8?b?a?= \\u12\n",
        "Content-Type: text/html\n\n" + "<div>" * 5000,
        "".join(f'Content-Type: multipart/mixed; boundary="{n}"\n\n--{n}\n' for n in range(2000)),
        "Content-Type: message/rfc822\n\n" * 2000,
    ],
    ids=lambda headers: repr(headers[13:50]),
)
def test_broken_mime_is_still_read(headers):
    assert "needle" in mail_text(mail("needle", headers=headers))


@pytest.mark.parametrize(
    "filler",
    ["--b\n\n" * MAIL_PARTS, "\n" * MAIL_LINES, "\r" * MAIL_LINES],
    ids=["parts", "LF", "CR"],
)
def test_what_lies_past_a_limit_is_left_out(filler):
    assert mail_text(mail(f"--b\n\nfirst\n{filler}last", headers=MIXED)).endswith("first")


FRAGMENTS = [
    *(b"Content-Type: ", b"multipart/mixed", b"message/rfc822", b"message/delivery-status"),
    *(b"text/html", b"; boundary=b", b"; charset=", b"; name*=", b"--b", b"--b--", b"\n", b"\n\n"),
    *(b"Content-Transfer-Encoding: ", b"base64", b"x-uuencode", b"begin 644 a", b"Subject: "),
    *(b"=?utf-7?q?+2AA-?=", b"\xff", b"\0", b"'", b'"', b"<a href>", b"utf-16", b"\r", b" "),
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30))
def test_no_mail_crashes(model, fragments):
    assert 0 <= model.predict_proba([mail_text(b"".join(fragments))])[0] <= 1


def test_every_container_gives_the_same_text():
    mails = [mail("one\n>From here"), mail("two")]
    put("box", mbox(*mails))
    put("box.gz", gzip.compress(mbox(*mails)))
    put("export/mbox", mbox(*mails))
    for number, raw in enumerate(mails):
        put(f"folder/{number}.eml", raw.replace(b">From", b"From"))
        put(f"maildir/cur/{number}:2,S", raw)
    for path in "box", "box.gz", "export", "folder", "maildir":
        dataset = load_dataset([], [path])
        assert (dataset.texts, dataset.is_mail) == (list(map(mail_text, mails)), True)
    assert load_dataset([], ["box"]).source(1) == "box:2"


def test_a_maildir_leaves_out_trash_subfolders_and_unread_ham():
    for name in "cur/a:2,S", "cur/b:2,ST", "new/c", "tmp/d", ".Junk/cur/e":
        put(f"box/{name}", mail(name))
    assert [text.split()[-1] for text in load_dataset([], ["box"]).texts] == ["cur/a:2,S", "new/c"]
    with pytest.warns(SpamlogitWarning, match="1 mail in new/"):
        assert len(load_dataset([], [], ["box"]).texts) == 1


def test_text_files_are_not_taken_for_mail():
    put("lines.txt", b"From now on, win\nNote: call me\n\nSubject: cash\n")
    put("notes/a.txt", b"Note: one message\non two lines\n")
    put("notes/b.zip", b"PK\x03\x04")
    assert len(load_dataset([], ["lines.txt"]).texts) == 3
    with pytest.warns(SpamlogitWarning, match=r"b\.zip .*a zip file"):
        assert load_dataset([], ["notes"]).texts == ["Note: one message\non two lines"]


def test_an_mbox_with_cr_line_ends_is_refused_not_read_as_lines():
    put("box", mbox(mail()).replace(b"\n", b"\r"))
    with pytest.raises(SpamlogitError, match="lines end in CR"):
        load_dataset([], ["box"])


def test_a_mistyped_mailbox_is_not_created():
    with pytest.raises(SpamlogitError, match="no such file"):
        load_dataset([], ["Junk.mbox"])
    assert not Path("Junk.mbox").exists()
