"""A model saved by a release scores the same in every later one.

The files in the format-N folders are never regenerated. If this test fails, the code has changed
what a saved model means: keep the old behaviour for the old format, and add a new one.
"""

import json
from pathlib import Path

import pytest

import spamlogit
from spamlogit.mail.text_v1 import mail_text

MODELS = sorted(Path(__file__).parent.glob("format-*/*.joblib"))


def test_each_preset_is_kept_for_text_and_for_mail():
    assert {path.stem for path in MODELS if path.parent.name == "format-1"} == {
        f"{preset}-{kind}" for preset in ("default", "baseline") for kind in ("text", "mail")
    }


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_opens_whole_and_scores_the_same(path):
    messages = json.loads(path.with_name("messages.json").read_text())
    texts = messages["texts"] + [mail_text(raw.encode("latin-1")) for raw in messages["mails"]]
    expected = json.loads(path.with_suffix(".json").read_text())
    model = spamlogit.load(path)
    assert model.predict_proba(texts) == pytest.approx(expected["probabilities"], abs=1e-6)
    assert model.info.items() >= expected["info"].items()
