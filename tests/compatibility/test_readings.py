"""What stored models rely on in a reading. The files are never regenerated."""

import hashlib
import json
from pathlib import Path

import pytest

from spamlogit.base.messages import Comment, Sender
from spamlogit.features.fingerprints import fingerprints
from spamlogit.mail.sections import clues_in
from spamlogit.model.formats import FORMATS
from spamlogit.senders import sites

HERE = Path(__file__).parent
READINGS = {n: json.loads((HERE / f"format-{n}/readings.json").read_text()) for n in FORMATS}


def read(number, name):
    return FORMATS[number].texts([READINGS[number]["mails"][name]["raw"].encode("latin-1")])[0]


@pytest.mark.parametrize("name", READINGS[4]["mails"])
def test_a_mail_gives_the_same_views(name):
    text, then = read(4, name), READINGS[4]["mails"][name]
    assert str(text) == then["text"]
    assert [[view.view, view.text] for view in text.other_views] == then["other_views"]


@pytest.mark.parametrize(("number", "name"), [(n, m) for n in (3, 4) for m in READINGS[n]["mails"]])
def test_a_mail_keeps_the_identity_that_its_lessons_know(number, name):
    assert read(number, name).identity.hex() == READINGS[number]["mails"][name]["identity"]


def test_a_text_gives_the_same_fingerprint():
    texts = json.loads((HERE / "format-1/messages.json").read_text())["texts"]
    found = [f"{value:016x}" for value in fingerprints(texts).tolist()]
    assert found == READINGS[1]["fingerprints"]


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


@pytest.mark.parametrize("name", READINGS[5]["mails"])
def test_a_mail_gives_the_same_relations_and_the_same_proven_sender(name):
    clues, then = clues_in(read(5, name)), READINGS[5]["mails"][name]
    assert [clues.relations, clues.identities.address.hash] == [then["relations"], then["sender"]]


def test_each_format_reads_a_sender_as_its_models_were_trained():
    raw = READINGS[5]["mails"]["proven"]["raw"].encode()
    found = [clues_in(FORMATS[number].texts([raw])[0]) for number in (1, 2, 3, 4, 5)]
    assert [clues and bool(clues.relations) for clues in found] == [None, None, None, False, True]
