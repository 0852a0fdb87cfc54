"""`train --from`, and the threshold of a model in service."""

import os
from pathlib import Path

import numpy as np
import pytest

import spamlogit
from spamlogit.model.cutoffs import logit
from spamlogit.training import thresholds
from spamlogit.training.start import share_for
from tests.support import (
    CHAT,
    EVERYDAY,
    SAMPLE,
    SCAM,
    error_of,
    gibberish,
    read_rows,
    run,
    run_json,
    write_rows,
)

NONSENSE = [("spam", f"zz{text}") for text in gibberish(6)] + [
    ("ham", f"qq{text}") for text in gibberish(6, seed=1)
]


@pytest.fixture
def few():
    return write_rows(Path("few.tsv"), NONSENSE)


def knows_the_sample(path):
    labels, texts = zip(*read_rows(), strict=True)
    probabilities = spamlogit.load(path).predict_proba(texts)
    return ((probabilities >= 0.5) == (np.array(labels) == "spam")).mean() > 0.9


@pytest.mark.parametrize("solver", ["newton", "gd"])
def test_it_keeps_what_the_start_knows_and_stands_alone(few, saved, solver):
    first = run_json("inspect")["id"]
    done = run("train", few, "--from", saved, "-m", "new", "--solver", solver)
    saved.unlink()
    assert (first in done.out, "warning" in done.err) == (True, False)
    assert knows_the_sample("new")
    assert spamlogit.load("new").predict([text for _, text in NONSENSE]) == [
        label for label, _ in NONSENSE
    ]
    assert "--from starter" in run("train", few, "-m", "alone").err
    assert not knows_the_sample("alone")


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_model_of_any_format_can_be_the_start(number):
    old = spamlogit.load(
        Path(__file__).parents[1] / f"compatibility/format-{number}/default-text.joblib"
    )
    labels, texts = zip(*NONSENSE, strict=True)
    model = spamlogit.train(texts, labels, start=old)
    assert model.predict([SCAM, CHAT]) == ["spam", "ham"]
    explanation = model.explain(SCAM)
    total = explanation.bias + sum(weight for _, weight in explanation.reasons)
    assert total == pytest.approx(logit(explanation.probability), abs=1e-3)
    assert model.learn([CHAT], ["spam"]).still_wrong == 0


def test_the_start_fades_only_as_it_is_both_right_and_wrong():
    def share(right, wrong):
        return share_for(np.arange(right + wrong) < right, np.ones(right + wrong))

    assert share(0, 30) == share(500, 0) == 1
    assert share(14, 6) > 0.5 > share(35, 15) > 0.1 > share(140, 60)


def test_what_cannot_be_a_start_is_named(few, baseline):
    baseline.save("words")
    assert "baseline model" in error_of("train", few, "--from", "words")
    assert "baseline preset" in error_of("train", few, "--from", "starter", "--preset", "baseline")
    assert "missing" in error_of("train", few, "--from", "missing")


def test_fresh_models_warn_of_what_their_start_has_met(saved):
    data = write_rows(Path("mixed.tsv"), read_rows()[:40] + read_rows(EVERYDAY)[:60])
    asked = "evaluate", data, "--test-size", 0.5, "--from", saved
    assert "overlaps what the starting model" in run(*asked).err
    whole, unmet = run_json(*asked), run_json(*asked, "--skip-trained")
    assert whole["overlap"] >= 40
    assert unmet["messages"] < whole["messages"] - 10


def test_a_refit_starts_from_the_same_model_though_its_file_is_gone(few, model, journalled):
    model.save("first")
    run("train", few, "--from", "first")
    os.remove("first")
    for text in gibberish(6, seed=2):  # more refits than the journal keeps
        run("learn", "--as", "ham", f"qq{text}")
        assert run_json("refit")["replaced"]
    assert knows_the_sample("spamlogit.joblib")


def test_a_lesson_in_the_start_can_still_be_undone(few, saved, journalled):
    run("learn", "--as", "ham", SCAM)
    run("train", few, "--from", saved)
    assert run_json("predict", SCAM)["label"] == "ham"
    run("undo", 1)
    assert run_json("predict", SCAM)["probability"] > 0.9


def test_only_a_model_for_service_has_a_threshold_for_its_cost(model):
    done = run("train", SAMPLE, "--journal", "site.db")
    assert "five missed spam" in " ".join(done.out.split())
    in_service = spamlogit.load("spamlogit.joblib")
    assert (model.threshold, round(in_service.threshold, 1)) == (0.5, 0.8)
    assert in_service.predict_proba([SCAM, CHAT]) == pytest.approx(
        model.predict_proba([SCAM, CHAT])
    )


def test_a_threshold_that_is_given_outlasts_a_refit(journalled):
    assert run_json("train", SAMPLE, "--threshold", 0.6)["threshold"] == 0.6
    run("learn", "--as", "ham", CHAT)
    assert run_json("refit")["replaced"]
    assert run_json("inspect")["threshold"] == 0.6
    assert "not both" in error_of("train", SAMPLE, "--threshold", 0.6, "--target-fpr", 0.1)
    assert "below 1" in error_of("train", SAMPLE, "--threshold", 1)


@pytest.mark.parametrize("is_mail", [True, False])
def test_less_ham_makes_it_more_cautious(is_mail):
    little, much, endless = (
        thresholds.in_service(spam=spam, ham=ham, is_mail=is_mail)
        for spam, ham in ((300, 150), (300, 1_500), (10**9, 10**9))
    )
    assert little > much
    assert endless == pytest.approx(5 / 6, abs=0.001)
