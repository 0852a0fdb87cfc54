"""Makes broken mail from the sample mails. `python -m tests.mail.fuzzing FIRST LAST` tries many."""

import sys
from random import Random

from spamlogit.mail.reading import read_strictly
from spamlogit.model.formats import FORMATS
from spamlogit.rules.headers import Headers
from spamlogit.rules.proof import why_unproven
from tests.mail.costly_pages import page
from tests.support import CASES

SEEDS = [path.read_bytes() for path in sorted(CASES.glob("*/*.eml")) if path.parent.name != "slow"]
# In these templates, # stands for a number, @ for a real #, and _ for a space.
words = str.split
NUMBERS = [*words("0 -1 .5 1. . - +3 1e3 1e999 -1e999 1e-999 nan inf ٣ ² 1_0 0x10"), "9" * 5_000]
UNITS = ["", "", "", "px", "%", "em", "pt", "rem", "vw", "deg", "s", "e", "px!important"]
PROPERTIES = words("""color background background-color font font-size opacity display visibility
    width height max-height max-width line-height text-indent left top margin margin-left position
    clip clip-path transform filter overflow content animation z-index --x direction""")
VALUES = words(r"""# # # rgb(#,#,#) rgba(#,#,#,#) rgb(#_#_#/#) hsl(#,#,#) hsl(#_#_#) calc(#_+_#)
    var(--x,#) scale(#) scale(#,#) translate(#,#) rect(#,#,#,#) inset(#) opacity(#) #_# #/#_serif
    '\#' url(#) linear-gradient(#,red) none hidden absolute transparent @fff @# ( ) ' """)
SELECTORS = words(r"""p * .a #i p>b p~p [a=b] [a :not( :not(.a) :nth-child(#) ::before \# \110000
    \d800 , @media_(max-width:#){p @keyframes_x{to p:is(b,i) { } | é""")
TAGS = words("""p b a font table td img svg math style script title textarea select option template
    iframe noscript meta base body html bdo form input details""")
ATTRIBUTES = words("size color width height bgcolor href src alt srcdoc hidden class colspan dir")
ADDRESSES = words("""http://# http://[# http://a.example:#/ http://0x#.#.#.# http://xn--#.example
    //%# mailto:%ff@ data:text/html;base64,# data:,%# &@#; &@x#; http://a.example/?u=http://%#""")
FIELDS = words("Content-Type Content-Transfer-Encoding Content-Disposition Subject From To")
FIELD_PIECES = words(r"""multipart/mixed multipart/alternative message/rfc822 text/html ; ;_
    text/calendar boundary= boundary*#= charset= charset*=idna'' name*#*=%ff name=a.eml base64
    quoted-printable x-uuencode utf-7 utf-16 rot13 punycode undefined =?utf-8?b? =?idna?q? =?\0?q?
    ?= " ( ) < > @ \ : , [""")


def filled(dice, template):
    pieces = template.replace("_", " ").split("#")
    numbers = [dice.choice(NUMBERS) + dice.choice(UNITS) for _ in pieces[1:]] + [""]
    return "".join(piece + number for piece, number in zip(pieces, numbers, strict=True))


def declarations(dice):
    return ";".join(
        f"{dice.choice(PROPERTIES)}:{filled(dice, dice.choice(VALUES)).replace('@', '#')}"
        for _ in range(dice.randrange(1, 4))
    )


def markup(dice):
    tag = dice.choice(TAGS)
    value = filled(dice, dice.choice(["#", *ADDRESSES])).replace("&@", "&#")
    selector = filled(dice, "".join(dice.choices(SELECTORS, k=dice.randrange(1, 3))))
    return dice.choice(
        [
            f'<{tag} style="{declarations(dice)}">word',
            f'<{tag} {dice.choice(ATTRIBUTES)}="{value}">word',
            f"<style>{selector}{{{declarations(dice)}}}</style>",
            f"</{tag}>",
            value,
        ]
    )


def field(dice):
    value = filled(dice, "".join(dice.choices(FIELD_PIECES, k=dice.randrange(1, 7))))
    return f"{dice.choice(FIELDS)}: {value}\n".replace("\\0", "\0").encode()


def broken_mail(seed):
    dice = Random(seed)
    if seed % 2:
        return page("".join(markup(dice) for _ in range(dice.randrange(1, 12))))
    raw = dice.choice(SEEDS)
    for _ in range(dice.randrange(1, 5)):
        at, other = dice.randrange(len(raw) + 1), dice.choice(SEEDS)
        if dice.random() < 0.5:
            at = raw.rfind(b"\n", 0, at) + 1
        pieces = field(dice), markup(dice).encode(), dice.randbytes(3), other[at : at + 80], b""
        raw = raw[:at] + dice.choice(pieces) + raw[at + dice.choice([0, 0, 1, 20]) :]
    return field(dice) + raw if dice.random() < 0.3 else raw


def read_in_every_way(raw):
    """Returns the texts. Unlike the product, it lets any failure through."""
    headers = Headers(raw)
    _ = headers.sole_sender, headers.mailing_list, headers.sent_marks, why_unproven(headers, "mx")
    return [read_strictly(raw, each.reading) for each in FORMATS.values()]


if __name__ == "__main__":
    for number in range(*map(int, sys.argv[1:])):
        try:
            read_in_every_way(broken_mail(number))
        except Exception as error:
            print(number, type(error).__name__, str(error)[:80])
