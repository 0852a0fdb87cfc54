"""The kernel reads mail as the Python code defines it, on seeded random input.

CI also runs this under the sanitizers. $FUZZ_ROUNDS sets how much input there is.
"""

import gc
import os
import sys
from random import Random

import pytest

from spamlogit import kernel
from spamlogit.mail import links, mime, spacing, styles, walk
from spamlogit.mail.allowance import Allowance
from spamlogit.mail.html import read_html
from spamlogit.mail.openings import USUAL, Opening
from spamlogit.mail.sections import View
from spamlogit.model.formats import NEWEST
from spamlogit.senders import of_mail
from tests.support import CASES
from tests.test_kernel import on_both, pytestmark  # noqa: F401

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1_500))
# fmt: off
IN_A_VALUE = [
    *" \t\n.@<>()[];:=+-_\"aZ09\xe9\x00\x0c", "kim", "a.example", "+tag@", "+" + "t" * 64,
    "192.0.2.1", "1234.1.1.1", "12:34", ":56 ", " by ", " BY ", " id ", " for ", "(envelope-",
    "[127.0.0.1]", "[::1]", "[IPv6:::1]", "(::1)", "[10.0.0.1]", "[ab:c.1]", "amavis", "Spam",
    "Boundary=", 'boundary="', "d=", "; s =", "x" * 240,
]
IN_A_HEADER = [*" \t\n:a-\xe9\x0b", "\n", "From:", "To :", "\n ", "\nSubject: x", "\n\n"]
DECLARATIONS = [
    "color:#fff", "COLOR :red", "display:none", "display:block", "display:inline", "margin:0",
    "font-size:0", "visibility:hidden", "background:#000",
]
IN_A_STYLE = [
    *" ;:()'\"\\/*@{}[]\n!", ";", "; ", "important", "url(", "/*", "*/", "'a b'", "rgb(9,9,9)",
    *DECLARATIONS,
]
IN_A_LINK = [
    *"/.?#&=@:%-_aA1 ", "a.example", "amp", "/amp/s/", "ampproject.org", "aHR0cHM6Ly9hLmI",
    "u=http-3A__", "xn--", "http://",
]
TAGS = "a b br div font img p span table td tr title style script textarea pre input o:p head body"
TAGS += " iframe noscript"
RARE_TAGS = "svg template xmp noembed plaintext frameset col image select option area form"
ATTRIBUTES = [
    "hidden", "size=1", "color=white", "bgcolor=#000", "text=#fff", "background=x", "class=c",
    'href="http://a.example/?a&amp;b"', "href", "src=x.png", 'src="data:text/html,<b>in</b>"',
    'alt="a <word> &quot;"', "type=hidden", "value=v", "=x", 'a"b=c', "title", "data-t=told",
]
IN_A_PAGE = [
    *"<>&\"' \n\r\x00é\xa0\u2003", "word", "&nbsp;", "&amp;lt;", "<!--", "-->", "<!x-->", "<?x?>",
    "</", ".c{display:none}", "p{color:#fff}", "b:after{content:attr(data-t)}", "<script",
    "<!DOCTYPE html>", "<style>.c{display:none} b:after{content:attr(data-t)}</style>",
]
# fmt: on


def made_of(dice, pieces, most=12):
    return "".join(dice.choices(pieces, k=dice.randrange(most)))


def a_page(dice):
    def tag():
        name = dice.choice((TAGS if dice.random() < 0.97 else RARE_TAGS).split())
        if dice.random() < 0.35:
            return f"</{name}>"
        css = ";".join(dice.choices(DECLARATIONS, k=2))
        style = [f'style="{css}"'] * (dice.random() < 0.3)
        return f"<{' '.join([name, *style, *dice.choices(ATTRIBUTES, k=dice.randrange(3))])}>"

    pieces = (tag() if dice.random() < 0.6 else made_of(dice, IN_A_PAGE, 4) for _ in range(25))
    return "".join(pieces)


def check_alike(make, read):
    dice = Random(0)
    inputs = [make(dice) for _ in range(ROUNDS)]
    for given, *results in zip(inputs, *on_both(lambda: list(map(read, inputs))), strict=True):
        assert results[0] == results[1], given


def test_both_know_the_same_spaces():
    every = "".join(f"{chr(code)}x{chr(code) * 2}" for code in range(sys.maxunicode + 1))
    for respace in spacing.single_spaced, spacing.run_together:
        compiled, defined = on_both(lambda respace=respace: respace(every))
        assert (compiled == defined, len(defined) < len(every)) == (True, True)
        check_alike(lambda dice: made_of(dice, " \n\x1c\xa0\u3000a-'’\ud800"), respace)


def test_both_split_a_header_alike():
    check_alike(lambda dice: made_of(dice, IN_A_HEADER, 20).encode("latin-1"), mime._fields_in)


def test_both_find_the_same_clues():
    def a_header(dice):
        names = [b"received", b"x-other", *dice.sample(list(of_mail._READERS), 6)]
        return {
            name: [
                made_of(dice, IN_A_VALUE).encode("latin-1") for _ in range(dice.choice([1, 2, 15]))
            ]
            for name in dice.sample(names, len(names))
        }

    check_alike(a_header, of_mail.mail_clues)


def views_of(page):
    views = View(), View()
    read_html(page, Allowance.for_size(len(page)), *views)
    return views


def test_both_walk_a_page_alike(monkeypatch):
    real, outcomes = walk._in_the_kernel, []
    monkeypatch.setattr(
        walk, "_in_the_kernel", lambda page: outcomes.append(real(page)) or outcomes[-1]
    )
    check_alike(a_page, views_of)
    assert outcomes.count(None) < len(outcomes) / 2  # or else this would show little


def test_both_read_the_reported_mails_alike_even_when_damaged():
    mails = [path.read_bytes()[:20_000] for path in sorted(CASES.rglob("*.eml"))]

    def damaged(dice):
        raw = dice.choice(mails)
        start, end = sorted(dice.choices(range(len(raw) + 1), k=2))
        return (
            raw[:start] + dice.choice([b"", dice.randbytes(3), raw[end:][:40]]) + raw[start + 2 :]
        )

    check_alike(damaged, lambda raw: NEWEST.texts([raw]))


def test_the_walk_survives_any_markup_and_any_answer():
    dice, opening = Random(0), Opening(USUAL, "\x1c", "\x1c", False, "href", False)
    answers = [opening] * 20 + [
        None,
        (),
        (1,) * 6,
        opening._replace(gap=1),
        opening._replace(gap="x" * 999),
    ]
    for _ in range(ROUNDS):
        markup = a_page(dice)[dice.randrange(9) :][: dice.randrange(200)]
        rules = [()] * dice.choice([0, 0, 3])
        try:
            found = kernel.compiled.walk(
                markup, rules, " alt ", USUAL, lambda *_: dice.choice(answers), lambda _: "w" * 50
            )
        except (TypeError, UnicodeError):
            continue
        assert found is None or len(found) == 3


@pytest.mark.parametrize("header", [{"to": [b"x"]}, {b"to": []}, {b"to": ["x"]}, {b"received": 1}])
def test_a_header_of_the_wrong_shape_is_an_error(header):
    with pytest.raises((TypeError, IndexError, SystemError)):
        kernel.compiled.sender_fields(header, of_mail._KINDS)


def test_reading_leaks_no_object():
    raw = b"From: a@b.example\nReceived: from c.example\nContent-Type: text/html\n\n"
    raw += b'<a href="http://a.example/">x <img alt="y"></a>'

    def blocks_after(count):
        NEWEST.texts([raw] * count)
        gc.collect()
        return sys.getallocatedblocks() + sys.getrefcount(USUAL) + sys.getrefcount(None)

    before = blocks_after(1_000)
    assert abs(blocks_after(1_000) - before) < 500


def test_a_style_split_at_its_semicolons_says_the_same():
    def plain(declarations):
        return [{n: [t.serialize() for t in v] for n, v in each.items()} for each in declarations]

    dice = Random(0)
    for css in (made_of(dice, IN_A_STYLE) for _ in range(3 * ROUNDS)):
        assert plain(styles._inline_declarations(css)) == plain(styles._declarations(css)), css


def test_the_quick_way_to_a_links_host_gives_the_same():
    dice = Random(0)
    for link in (
        f"http://{dice.choice(['', 'a.example/'])}{made_of(dice, IN_A_LINK, 6)}"
        for _ in range(3 * ROUNDS)
    ):
        assert links.hosts_of(link) == links.hosts_of(f"\t{link}"), link
