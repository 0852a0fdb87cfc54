"""A comment's markup, text that is turned round, and comments in a header."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spamlogit
from spamlogit.model.formats import FORMATS, NEWEST
from tests.support import CASES, CHAT, SCAM, mail, run_json

RLO, LRO, POP = "\u202e", "\u202d", "\u202c"
HEBREW, ARABIC = "שלום עולם", "مرحبا بالعالم"


def shown(text):
    return str(NEWEST.texts([text])[0])


def page(body):
    return mail(body, headers="Content-Type: text/html; charset=utf-8\n")


def body_of(raw, number=NEWEST.number):
    return FORMATS[number].texts([raw])[0].sections[0].body


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        (f"see {RLO}won yenom eerf{POP} ok", "see free money now ok"),
        (f"{RLO}yenom eerf\nsee you", "free money\nsee you"),
        (f"{RLO}(eerf) e\u0301fac", "cafe\u0301 (free)"),
        (f"{RLO}won {LRO}money{POP} eerf", "free money now"),
        (RLO + "".join(f"\u2066{letter}\u2069" for letter in "eerf"), "free"),
        (f"{LRO}{HEBREW[::-1]}{POP}", HEBREW),
        (f"{RLO}{HEBREW}{POP} {RLO}{ARABIC}", f"{HEBREW} {ARABIC}"),
        (f"{ARABIC} {LRO}+20 100 555{POP}", f"{ARABIC} +20 100 555"),
        (f"\u202b{HEBREW} abc{POP}", f"\u202b{HEBREW} abc{POP}"),
        ("a.example/%E2%80%AE free money", "a.example/ free money"),
    ],
)
def test_an_override_is_followed(typed, read):
    assert shown(typed) == read
    assert body_of(mail(typed)).replace(RLO, "") == " ".join(read.split())


@pytest.mark.parametrize(
    ("markup", "read"),
    [
        ("<p>see</p><bdo dir=RTL>yenom <b>eerf</b></bdo> ok", "see free money ok"),
        ('<bdo dir="rtl">eerf<br>yenom</bdo>', "free money"),
        ("<p>&#8238;yenom\neerf</p><p>see you</p>", "free money see you"),
        ('<i style="unicode-bidi: bidi-override; direction:rtl">eerf</i>', "free"),
        (f"<bdo dir=rtl>{HEBREW}</bdo> <p dir=rtl>free</p>", f"{HEBREW} free"),
        ("<bdo dir=ltr>free</bdo>", "free"),
    ],
)
def test_an_override_in_html_is_followed(markup, read):
    assert body_of(page(markup)) == shown(markup) == read


def test_the_reported_mail_scores_as_its_control_and_a_subject_is_turned_too(model):
    paths = (CASES / "reading" / f"right-to-left{end}.eml" for end in ("", "-control"))
    turned, control = (path.read_bytes() for path in paths)
    assert model.predict_proba([turned]) == model.predict_proba([control])
    assert body_of(turned, number=1) == body_of(control)
    assert NEWEST.texts([mail(subject=f"{RLO}eerf")])[0].captions[0] == "free"


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("dou<b>ble</b>&nbsp;it<br>now &amp; &#x77;in", "double it now & win"),
        ('<a href="https://c&#97;sino.example/x">here</a>', "here https://casino.example/x"),
        ('<a href="http://a.example/">a.example</a> <a href="/faq">FAQ</a>', "a.example FAQ"),
        ('<a class="mention" href="https://forum.example/u/kim">@kim</a> hi', "@kim hi"),
        ('<a href="https://m.example/@kim">@<span>kim</span></a> hi', "@kim hi"),
        ('<a href="https://pills.example/">@kim</a>', "@kim https://pills.example/"),
        ('hi <img src="https://cdn.example/smile.png" class="emoji" alt=":)">', "hi"),
        ('<img src="https://pills.example/ad.png">', "https://pills.example/ad.png"),
        ("<@123456789012345678> hi <:wave:123456789012345678>", "@ hi :wave:"),
        (
            "<p>if a<b and c>d, mail <kim@a.example> <3</p>",
            "if a<b and c>d, mail <kim@a.example> <3",
        ),
        ("&lt;b&gt;bold&lt;/b&gt;", "<b>bold</b>"),
    ],
)
def test_a_comment_is_read_as_it_is_shown(typed, read):
    assert shown(typed) == read


@pytest.mark.parametrize(
    "text",
    [
        *("a < b", "a<b and c>d", "x<y", "i <3 u >_<", "List<String> & co", "AT&T; R&D"),
        *("<kim@a.example>", "<https://a.example/?x=1&copy=2>"),
    ],
)
def test_a_chat_stays_text(text):
    assert NEWEST.texts([text]) == [text]


def test_a_mention_and_an_emoji_cost_a_ham_little():
    typed = (
        '<p><a class="mention" href="https://forum.example/u/kim">@kim</a> see you at lunch '
        '<img src="https://cdn.forum.example/images/emoji/twitter/slight_smile.png?v=12" '
        'title=":slight_smile:" class="emoji" alt=":slight_smile:" width="20" height="20"></p>'
    )
    assert spamlogit.load("starter").predict_proba([typed])[0] < 0.05


@pytest.mark.parametrize(
    "hiding",
    [
        '{}<span style="display:none">' + f"{CHAT} " * 2 + "</span>",
        '<span style="display:none">{}</span> ok',
        "<!-- {} --> ok",
        "<script>{}</script> ok",
        '<b class="{}">ok</b>',
        "&#8238;{}",
        '<bdo dir="rtl">{}</bdo>',
    ],
)
def test_markup_hides_nothing_that_some_site_would_show(model, hiding):
    assert model.predict([hiding.format(SCAM)]) == ["spam"]


def test_rules_see_through_markup_under_any_format_and_the_text_is_kept_as_it_came():
    Path("rules.toml").write_text(
        '[block]\nlinks = ["casino.example"]\nphrases = ["double your crypto"]'
    )
    expected = {
        "double <b>your</b> crypto": "BLOCK_PHRASE",
        "double&nbsp;your&nbsp;crypto": "BLOCK_PHRASE",
        f"{RLO}otpyrc ruoy elbuod": "BLOCK_PHRASE",
        '<a href="https://c&#97;sino.example">here</a>': "BLOCK_LINK",
        '<a class="mention" href="//casino.example/kim">@kim</a>': "BLOCK_LINK",
        'hi <img src="https://casino.example/a.png">': "BLOCK_LINK",
    }
    for path in "starter", CASES.parent / "compatibility/format-3/default-text.joblib":
        site = spamlogit.Filter(path, rules="rules.toml")
        assert {text: site.judge(text).rule for text in expected} == expected
    typed = next(iter(expected))
    assert run_json("predict", "-m", "starter", "--explain", typed)["text"] == typed
    assert spamlogit.Filter("starter").judge(typed).text == typed


PIECES = [RLO, LRO, POP, "\n", "<b>", "</b>", "<", "&lt;", "&amp;", "a.b/%3C", "<bdo dir=rtl>", "é"]


@given(st.lists(st.sampled_from([*PIECES, "<!--", "<a href=", '"', ">", "@k", "</a>", " ", "ש"])))
def test_any_markup_is_scored_and_explained(model, pieces):
    text = "".join(pieces)
    assert model.explain(text).probability == pytest.approx(model.predict_proba([text])[0])


@pytest.mark.parametrize(
    ("content_type", "boundary"),
    [
        ('multipart/mixed (boundary="decoy"); boundary="real"', "real"),
        ("multipart/mixed; (a (b) \\); boundary=decoy;) boundary=real", "real"),
        ("(a (b)) multipart/mixed; boundary=(c) real", "real"),
        ('multipart/mixed; boundary="a(b)c"', "a(b)c"),
        ("multipart/mixed; boundary=a(b)c", "a(b)c"),
    ],
)
def test_a_comment_holds_no_parameter(content_type, boundary):
    decoy = "--decoy\n\nhello\n--decoy--\n"
    body = f"{decoy}--{boundary}\nContent-Transfer-Encoding: base64\n\nZnJlZQ==\n--{boundary}--"
    assert body_of(mail(body, headers=f"Content-Type: {content_type}\n")) == "free"


def test_a_comment_holds_no_charset():
    raw = b"Content-Type: text/plain (; charset=utf-16le;); charset=utf-8\n\nfree money"
    assert body_of(raw) == "free money" == body_of(raw, number=1)
