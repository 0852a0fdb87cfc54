"""What a released format makes of a message, to the letter. The files are never regenerated."""

import hashlib
import json
from pathlib import Path

import pytest

from spamlogit.base.messages import Comment, Sender
from spamlogit.features.fingerprints import fingerprints
from spamlogit.mail.reading import read_mail
from spamlogit.mail.sections import clues_in
from spamlogit.model.formats import FORMATS
from spamlogit.senders import sites

HERE = Path(__file__).parent
READINGS = {n: json.loads((HERE / f"format-{n}/readings.json").read_text()) for n in FORMATS}


@pytest.mark.parametrize(
    ("number", "name"), [(n, m) for n in FORMATS for m in READINGS[n]["mails"]]
)
def test_a_mail_gives_the_same_text(number, name):
    mail = READINGS[number]["mails"][name]
    assert str(read_mail(mail["raw"].encode("latin-1"), FORMATS[number].reading)) == mail["text"]


def test_a_text_gives_the_same_fingerprint():
    texts = json.loads((HERE / "format-1/messages.json").read_text())["texts"]
    assert [f"{value:016x}" for value in fingerprints(texts).tolist()] == READINGS[1][
        "fingerprints"
    ]


@pytest.mark.parametrize(("number", "name"), [(n, m) for n in (3, 4) for m in READINGS[n]["mails"]])
def test_a_mail_gives_the_same_other_views_and_identity(number, name):
    mail = READINGS[number]["mails"][name]
    text = read_mail(mail["raw"].encode("latin-1"), FORMATS[number].reading)
    assert [[view.view, view.text] for view in text.other_views] == mail["other_views"]
    assert text.identity.hex() == mail["identity"]


@pytest.mark.parametrize("case", READINGS[4]["senders"], ids=lambda case: case["name"])
def test_a_sender_gives_the_same_clues(case):
    message = case["raw"].encode() if "raw" in case else Comment("hi", Sender(*case["fields"]))
    clues = clues_in(FORMATS[4].texts([message])[0])
    assert clues.buckets.tolist() == sorted(case["buckets"])
    assert [identity.hash for identity in clues.identities] == case["identities"]


def test_the_lists_of_hosts_are_those_of_format_4():
    lists = sites.MAIL_PROVIDERS, sites.GIVING_SUBDOMAINS, sites.GIVING_PAGES
    everything = repr([sorted(each) for each in (*lists, sites._public_suffixes())])
    assert hashlib.sha256(everything.encode()).hexdigest() == READINGS[4]["hosts"]
