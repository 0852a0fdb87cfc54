"""Makes mail that repeats and nests its pieces, in search of any that costs more than its size.

`python -m tests.mail.costly_fuzzing FIRST LAST [BYTES]` times many, and prints the worst.
"""

import base64
import quopri
import sys
import time
from random import Random

import spamlogit
from spamlogit.rules.headers import Headers
from tests.mail.fuzzing import field, markup
from tests.support import read_rows

words = str.split
PIECES = [
    *words('\n|\r| |a|a |é|>From |%41|a.b/%25|&amp;|&#1|=\n|=|(|)|;|<|>|\\|"|--|\n--b|\n--bb', "|"),
    *"\u202e\u202d\u202b\u202c\ufdd0\ufdd2\u2029\u0301\u05d0\u3164",
    *words("<p>|<b>|<template>|<bdo dir=rtl>|<table><td>|<style>|p{top:0}", "|"),
    *words("<iframe srcdoc='|<!--|=?utf-8?q?a?=|a: b\n", "|"),
    *words("Received: from a (b [1.2.3.4]) by c; 1 Jan\n|a@b.c,|SUMMARY:a\n", "|"),
    *("<a href=http://a.b/?u=http://c.d>", "\nContent-Type: message/rfc822\n\n", "\n--b\n\n"),
]
LEAVES = ["text/plain", "text/html", "text/calendar", "text/x; name=a.html", "text/html; name=a"]
CARRIERS = ["message/rfc822", "text/x; name=a.eml", "text/html; x-spam-type=original; name=a"]
MULTIPARTS = ["mixed", "alternative", "digest", "report"]
ENCODINGS = {"base64": base64.encodebytes, "quoted-printable": quopri.encodestring}
HEADERS = ["Subject", "From", "Received", "Content-Type", "List-Id", "Authentication-Results"]


def repeated(dice, size):
    """A few of one piece, and then very many of another."""

    def unit():
        pieces = [*PIECES, *(markup(dice)[:200] for _ in range(8)), field(dice)[:200].decode()]
        return "".join(dice.choices(pieces, k=dice.choice([1, 1, 2, 3]))).encode()

    start, rest = unit() * dice.choice([0, 1, 8, 50]), unit()
    return (start[: size // 2] + rest * (size // len(rest)))[:size]


def wrapped(dice, inner, *, kind, level, copies):
    if kind in MULTIPARTS:
        boundary = b"b" * (level + 1) if dice.random() < 0.5 else b"b%d" % level
        parts = b"".join(b"\n--%s\n%s" % (boundary, inner) for _ in range(copies))
        return b"Content-Type: multipart/%s; boundary=%s (a)\n%s" % (kind.encode(), boundary, parts)
    header = f"From: a@b.example\nContent-Type: {kind}\n"
    if dice.random() < 0.05:
        name = dice.choice(list(ENCODINGS))
        header, inner = f"{header}Content-Transfer-Encoding: {name}\n", ENCODINGS[name](inner)
    return f"{header}\n".encode() + inner


def costly_mail(seed, size=20_000):
    dice = Random(seed)
    copies, depth = dice.choice([1, 1, 1, 5, 100]), dice.choice([0, 1, 5, 29])
    content = repeated(dice, size // copies)
    header = f"Content-Type: {dice.choice(LEAVES)}\n".encode()
    if dice.random() < 0.25:
        header, content = b"%s: %s\n%s" % (dice.choice(HEADERS).encode(), content, header), b"a"
    raw, kinds = (
        header + b"\n" + content,
        dice.choices(CARRIERS + MULTIPARTS, k=dice.choice([1, 2])),
    )
    for level in range(depth):
        raw = wrapped(dice, raw, kind=dice.choice(kinds), level=level, copies=1)
    return (
        wrapped(dice, raw, kind="mixed", level=40, copies=copies)[: 2 * size] if copies > 1 else raw
    )


def ordinary_mail(size):
    paragraphs = "".join(f'<p style="margin:0"><b>{text}</b></p>\n' for _, text in read_rows())
    body = paragraphs.encode() * (size // len(paragraphs) + 1)
    return b"From: a@b.example\nContent-Type: text/html\n\n" + body[:size]


def judge(model, raw):
    headers = Headers(raw)
    return model.predict_proba([raw], jobs=1), headers.sender, headers.mailing_list


def seconds_for(model, raw):
    start = time.process_time()
    judge(model, raw)
    return time.process_time() - start


if __name__ == "__main__":
    first, last, size = map(int, [*sys.argv[1:], 20_000][:3])
    starter = spamlogit.load("starter")
    usual = min(seconds_for(starter, ordinary_mail(size)) for _ in range(5)) / size
    ratios = {}
    for seed in range(first, last):
        raw = costly_mail(seed, size)
        ratios[seed] = seconds_for(starter, raw) / max(len(raw), size) / usual
    print(f"an ordinary mail takes {usual * size * 1_000:.1f} ms; times as long for each byte:")
    for seed in sorted(ratios, key=ratios.get)[-12:]:
        print(f"seed {seed}: {ratios[seed]:.0f}")
