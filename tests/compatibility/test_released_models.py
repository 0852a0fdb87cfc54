"""A model saved by a release scores the same in every later one.

The files in the format-N folders are never regenerated. If this test fails, the code has changed
what a saved model means: keep the old behaviour for the old format, and add a new one.
"""

import json
from pathlib import Path

import pytest

import spamlogit
from spamlogit.base.messages import Comment, Sender
from spamlogit.model.formats import FORMATS

HERE = Path(__file__).parent
MODELS = sorted(HERE.glob("format-*/*.joblib"))


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def messages_for(path):
    """A long text is kept as pieces, each with how often it is repeated."""
    kept = json.loads(path.with_name("messages.json").read_text())
    texts = [t if isinstance(t, str) else "".join(s * n for s, n in t) for t in kept["texts"]]
    comments = [Comment(text, Sender(*fields)) for text, *fields in kept.get("comments", [])]
    return texts + [raw.encode("latin-1") for raw in kept["mails"]] + comments


def expected_of(path):
    return json.loads(path.with_suffix(".json").read_text())


def test_each_kind_of_model_is_kept_for_text_and_for_mail():
    kinds = {
        1: ["default", "baseline"],
        **dict.fromkeys((2, 3, 4), ("default", "baseline", "taught")),
    }
    assert set(map(name_of, MODELS)) == {
        f"format-{number}/{kind}-{data}"
        for number in FORMATS
        for kind in kinds[number]
        for data in ("text", "mail")
    }


@pytest.mark.parametrize("path", MODELS, ids=name_of)
def test_a_released_model_opens_whole_and_scores_the_same(path):
    model, expected = spamlogit.load(path), expected_of(path)
    found = model.predict_proba(messages_for(path))
    assert found == pytest.approx(expected["probabilities"], abs=1e-6)
    assert model.info.items() >= expected["info"].items()


@pytest.mark.parametrize("path", [p for p in MODELS if "taught" in p.stem], ids=name_of)
def test_its_lessons_are_still_known_and_can_be_taken_back(path):
    model, messages, lessons = (
        spamlogit.load(path),
        messages_for(path),
        expected_of(path)["lessons"],
    )
    taught = [messages[int(place)] for place in lessons]
    assert model.learn(taught, lessons.values()).known == len(lessons)
    model.forget(taught[1:])
    stepped_back = expected_of(path)["with_only_the_first_lesson"]
    assert model.predict_proba(messages) == pytest.approx(stepped_back, abs=1e-5)
    model.forget(taught)
    model.save("forgotten")
    untaught = path.with_name(path.name.replace("taught", "default"))
    assert Path("forgotten").read_bytes() == untaught.read_bytes()
