"""A model saved by a release keeps its weights, lessons and threshold in every later one.

The files in the format-N folders are never regenerated. A better reader may change the score of a
message, which is then listed here.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import spamlogit
from spamlogit.base.messages import Comment, Sender
from spamlogit.model.formats import FORMATS
from tests.support import SCAM

HERE = Path(__file__).parent
MODELS = sorted(HERE.glob("format-*/*.joblib"))

# By format, the places of the messages that today's reader makes another text of.
READ_BETTER = {1: [26, 29, 30, 31], 2: [41], 3: [], 4: [], 5: []}
# Comments that share a reported site. That once blocked them, and now only raises their score.
WITH_A_TYPED_SITE = {4: [62, 63, 64, 65]}


def read_as_before(model, probabilities):
    number = model.format.number
    return np.delete(probabilities, READ_BETTER[number] + WITH_A_TYPED_SITE.get(number, []))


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
        **dict.fromkeys((2, 3, 4, 5), ("default", "baseline", "taught")),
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
    found = read_as_before(model, model.predict_proba(messages_for(path)))
    assert found == pytest.approx(read_as_before(model, expected["probabilities"]), abs=1e-6)
    assert model.info.items() >= expected["info"].items()


@pytest.mark.parametrize("path", [p for p in MODELS if "taught" in p.stem], ids=name_of)
def test_its_lessons_are_still_known_and_can_be_taken_back(path):
    model, messages, lessons = (
        spamlogit.load(path),
        messages_for(path),
        expected_of(path)["lessons"],
    )
    taught = [messages[int(place)] for place in lessons]
    assert model.predict(taught) == list(lessons.values())
    assert model.learn(taught, lessons.values()).known == len(lessons)
    model.forget(taught[1:])
    then, now = expected_of(path)["with_only_the_first_lesson"], model.predict_proba(messages)
    first = int(next(iter(lessons)))
    now[first] = then[first]  # that message only has to keep its label
    assert read_as_before(model, now) == pytest.approx(read_as_before(model, then), abs=1e-5)
    assert model.predict(taught[:1]) == list(lessons.values())[:1]
    model.forget(taught)
    model.save("forgotten")
    untaught = path.with_name(path.name.replace("taught", "default"))
    assert Path("forgotten").read_bytes() == untaught.read_bytes()


@pytest.mark.parametrize("number", FORMATS)
@pytest.mark.parametrize(
    "disguise",
    [
        lambda words: "\u202e" + words[::-1],
        lambda words: words.replace(" ", "\u3164"),
        lambda words: "".join(f"&#{ord(letter)};" for letter in words),
    ],
    ids=["reversed", "fillers", "entities"],
)
def test_a_model_of_any_format_sees_through_todays_disguises(number, disguise):
    model = spamlogit.load(HERE / f"format-{number}/default-text.joblib")
    assert model.predict_proba([disguise(SCAM)]) >= model.predict_proba([SCAM]) - 1e-9


@pytest.mark.parametrize("number", [2, 3])
def test_a_lesson_on_a_message_that_is_now_read_otherwise_is_taken_back(number):
    model = spamlogit.load(HERE / f"format-{number}/escaped-lessons.model")
    first, *others = (
        message.encode() if message.startswith("From:") else message
        for message in json.loads((HERE / "escaped-lessons.json").read_text())
    )
    only_first = spamlogit.load(HERE / f"format-{number}/default-text.joblib")
    only_first.learn([first], ["spam"])
    assert model.predict(others) == ["spam"] * len(others) != only_first.predict(others)
    assert model.forget(others).forgotten == len(others)
    assert model.scores(others).log_odds == pytest.approx(
        only_first.scores(others).log_odds, abs=0.3
    )


def test_a_model_that_was_fitted_to_its_traffic_keeps_that_fit():
    model = spamlogit.load(HERE / "format-5/fitted-text.model")
    then = json.loads((HERE / "format-5/fitted-text.json").read_text())
    assert model.lessons.fit.source.lessons == 3
    assert model.predict_proba(then["texts"]) == pytest.approx(then["probabilities"], abs=1e-5)
