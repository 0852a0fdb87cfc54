import base64

import pytest

from spamlogit.base.limits import MAIL_PARTS
from spamlogit.mail.allowance import Allowance
from spamlogit.mail.html_limits import ATTRIBUTE_NAMES, within_limits
from tests.mail.test_text import mail_text
from tests.support import mail

MIXED = 'Content-Type: multipart/mixed; boundary="b"\n'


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
        "shop.example",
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


def test_parts_past_the_limit_are_left_out():
    filler = "--b\n\n" * MAIL_PARTS
    assert mail_text(mail(f"--b\n\nfirst\n{filler}last", headers=MIXED)).endswith("first")


@pytest.mark.parametrize(
    "tags",
    [
        "<a {} href=//kept.example>",
        "</a {}><a href=//kept.example>",
        '<!-- <a x=" --><a {} href=//kept.example>',
    ],
)
def test_the_parser_meets_few_attribute_names(tags):
    page = tags.format(" ".join(f"a{number}" for number in range(20_000))) + "needle"
    assert len(set(within_limits(page, Allowance()).split())) < 2 * ATTRIBUTE_NAMES
    text = mail_text(mail(page, headers="Content-Type: text/html\n"))
    assert text.endswith("kept.example\nneedle")


def test_attribute_names_are_counted_over_the_whole_page():
    page = "".join(f"<body a{number} b{number} >" for number in range(5000))
    assert len(set(within_limits(page, Allowance()).split())) < 2 * ATTRIBUTE_NAMES
