import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.tricks import wrapped
from spamlogit.mail.links import hosts_of
from spamlogit.mail.reading import read_mail
from spamlogit.mail.sections import original_of
from spamlogit.model.formats import NEWEST
from tests.support import CASES, mail


def read(raw):
    return read_mail(raw, NEWEST.reading)


def mail_text(raw):
    return str(read(raw))


def case(name):
    return mail_text((CASES / "mail" / f"{name}.eml").read_bytes())


def shown(page):
    return read(mail(page, headers="Content-Type: text/html\n")).sections[0].body


@pytest.mark.parametrize(
    ("name", "held", "absent"),
    [
        ("hidden-text", "prize", "linker"),
        ("decoy-part", "prize", "linker"),
        ("html-blocks", "claim your prize now today x", "HIDDEN"),
        ("html-attachment", "prize", "<p"),
        ("attached-in-base64", "inner body", "\ufffd"),
        ("wrapped-link", "prize.example", "%2F"),
        ("second-from-line", "claim your prize", "X-Spam-Status"),
        ("base64-then-footer", "claim your prize", "X-Spam-Status"),
        ("folded-subject", "Café gratuit pour l'été", "=?"),
        ("flowed", "international", "\ufffd"),
        ("gbk-as-gb2312", "代開發票", "\ufffd"),
        ("cp1252-as-latin1", "€500", "\ufffd"),
    ],
)
def test_the_reported_cases(name, held, absent):
    assert held in case(name)
    assert absent not in case(name)


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("windows-874", "ก", "๛"),
        *((name, "а", "я") for name in ("charset-in-meta", "8bit-subject", "comment-in-charset")),
    ],
)
def test_charsets_are_read_as_clients_read_them(name, first, last):
    assert sum(first <= char <= last for char in case(name)) > 3
    assert "\ufffd" not in case(name)


@pytest.mark.parametrize(
    "hidden",
    [
        *(
            f'<div style="{style}">no</div>'
            for style in [
                *("display: NONE", "visibility:hidden", "font-size:0", "font:1px serif"),
                *("opacity:0", "color:#FFF", "color:rgb(254,254,254)", "color:transparent"),
                *("max-height:0;overflow:hidden", "position:absolute;left:-9999px"),
                "color:navy;background:navy",
            ]
        ),
        "<div hidden><b>no</b></div>",
        '<style>div .a, #b {display:none}</style><div><i class="a">no</i></div><p id="b">no</p>',
        '<style>p {display:none !important}</style><p style="display:block">no</p>',
        '<table bgcolor="000000"><tr><td><font color="black">no</font></table>',
        "<template>no</template><!-- no --><title>no</title>",
    ],
)
def test_hidden_text_is_left_out(hidden):
    assert shown(f"{hidden}yes") == "yes"


@pytest.mark.parametrize(
    "page",
    [
        '<div style="font-size:0"><p style="font-size:14px">yes</p></div>',
        '<div style="visibility:hidden"><p style="visibility:visible">yes</p></div>',
        '<div style="background:#036"><p style="color:white">yes</p></div>',
        '<div style="background:url(a.png)"><p style="color:white">yes</p></div>',
        "<style>p{display:none} @media (max-width:600px){p{display:block}}</style><p>yes</p>",
        '<style>p{display:none}</style><p style="display:block">yes</p>',
        "<b></b>" * 6_000 + "<p>yes</p>",
    ],
    ids=lambda page: page[:60],
)
def test_text_that_may_be_shown_is_kept(page):
    assert shown(page) == "yes"


@pytest.mark.parametrize(
    "address",
    [
        "https://safe.example/?url=https%3A%2F%2Fprize.example%2Fa&data=1",
        "https://safe.example/v2/url?u=https-3A__prize.example_a&d=1",
        "https://safe.example/c/" + base64.urlsafe_b64encode(b"http://prize.example/a").decode(),
        "http://bank.example@PRIZE.example:8080/",
    ],
)
def test_a_link_gives_its_real_host_first(address):
    assert hosts_of(address)[0] == "prize.example"


def test_a_logo_cannot_crowd_out_the_target():
    page = f'<img src="http://cdn.example/{"a" * 900}"><a href="http://prize.example/x">go</a>'
    assert "prize.example cdn.example" in mail_text(mail(page, headers="Content-Type: text/html\n"))


@pytest.mark.parametrize(
    "tag", ["[!!SPAM]", "SPAM:", "[BULK]", "***SPAM 7.2***", "{Spam?}", "[Possible Spam]", "[junk]"]
)
def test_another_filters_tag_changes_nothing(tag):
    marked = mail(subject=f"{tag} hello", headers="X-Spam-Flag: YES\n")
    assert mail_text(marked.replace(b"\n", b"\r\n")) == mail_text(mail())


def test_a_subject_about_spam_keeps_its_words():
    assert mail_text(mail(subject="Bulk order of spam tins")).startswith("Bulk order of spam tins")


def test_training_reads_the_original_and_scoring_reads_both():
    text = read(wrapped(mail("inner").decode(), note="outer").encode())
    assert original_of(text) == original_of(read(mail("inner")))
    assert [section.body for section in text.sections] == ["outer", "inner"]
    real = read((CASES / "mail" / "wrapped-by-a-filter.eml").read_bytes())
    assert str(original_of(real)) == real.sections[1].full_text


FRAGMENTS = [
    *(b"Content-Type: ", b"multipart/mixed", b"message/rfc822", b"message/delivery-status"),
    *(b"text/html", b"; boundary=b", b"; charset=", b"; name*=", b"--b", b"--b--", b"\n", b"\n\n"),
    *(b"Content-Transfer-Encoding: ", b"base64", b"x-uuencode", b"begin 644 a", b"Subject: "),
    *(b"=?utf-7?q?+2AA-?=", b"\xff", b"\0", b"'", b'"', b"<a href>", b"utf-16", b"\r", b" "),
    *(b"multipart/alternative", b"<style>", b"p{", b"color:", b"1e999", b"}", b"<p style=", b">"),
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30))
def test_no_mail_crashes(model, fragments):
    assert 0 <= model.explain(b"".join(fragments)).probability <= 1


def test_undeclared_iso_2022_jp_is_japanese_in_the_body_and_the_subject():
    raw = (CASES / "reading/iso-2022-jp-undeclared.eml").read_bytes()
    text = str(NEWEST.texts([raw.replace(b"hello", "件名".encode("iso2022_jp"))])[0])
    assert (text[:2], "当選おめでとう" in text, "\x1b" in text) == ("件名", True, False)
