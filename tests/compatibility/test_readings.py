"""What a released format makes of a message, to the letter. The files are never regenerated."""

import json
from pathlib import Path

import pytest

from spamlogit.features.fingerprints import fingerprints
from spamlogit.mail.text_v1 import mail_text

FOLDER = Path(__file__).with_name("format-1")
READINGS = json.loads((FOLDER / "readings.json").read_text())


@pytest.mark.parametrize("name", READINGS["mails"])
def test_a_mail_gives_the_same_text(name):
    mail = READINGS["mails"][name]
    assert mail_text(mail["raw"].encode("latin-1")) == mail["text"]


def test_a_text_gives_the_same_fingerprint():
    texts = json.loads((FOLDER / "messages.json").read_text())["texts"]
    assert [f"{value:016x}" for value in fingerprints(texts).tolist()] == READINGS["fingerprints"]
