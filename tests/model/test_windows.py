import math
from random import Random

import numpy as np
import pytest

from benchmarks.tricks import MAIL_TRICKS, prose
from spamlogit.features.windows import Windows
from tests.support import CHAT, SCAM, mail, read_rows

HAM = [text for label, text in read_rows() if label == "ham"]


def chat(length, seed=0):
    return prose(HAM, length, Random(seed))


def test_a_windows_sum_counts_each_of_its_buckets_once():
    parts = ["a head", chat(900), "", "spam spam " * 40, CHAT, chat(300, 1)]
    windows = Windows(parts, width=90, most_chars=10_000)
    buckets, starts = windows.occurrences()
    by_cell = np.array([np.sqrt(own).sum() for own in np.split(buckets, starts[1:-1])])
    slow = [
        np.sqrt(np.unique(np.concatenate([f.buckets for f in windows.families_in(window)]))).sum()
        for window in range(windows.counts.sum())
    ]
    assert windows.sums(by_cell) == pytest.approx(slow)


@pytest.mark.parametrize(("before", "after"), [(0, 1_000), (500, 500), (40_000, 0)])
def test_prose_does_not_hide_spam(model, before, after):
    padded = f"{chat(before)} {SCAM} {chat(after, 1)}"
    assert model.predict([padded, chat(before + after)]) == ["spam", "ham"]


def test_a_score_does_not_depend_on_the_messages_beside_it(model):
    messages = [chat(2_000), SCAM, mail(chat(900)), "", f"{chat(400)} {SCAM}", " " * 900]
    alone = [model.predict_proba([message])[0] for message in messages]
    assert model.predict_proba(messages) == pytest.approx(alone, abs=1e-9)


def test_a_foreign_text_does_not_hide_a_familiar_scam(model):
    assert model.predict(["Позвони мне завтра утром. " * 40 + SCAM]) == ["spam"]


@pytest.mark.parametrize("name", [*MAIL_TRICKS, "text"])
def test_an_explanation_adds_up_whatever_decided(model, name):
    message = f"{chat(800)} {SCAM} {chat(800, 1)}"
    if name in MAIL_TRICKS:
        message = MAIL_TRICKS[name](mail(SCAM).decode(), chat(900)).encode("latin-1")
    explanation = model.explain(message)
    probability, bias, reasons = explanation.probability, explanation.bias, explanation.reasons
    assert probability == model.predict_proba([message])[0]
    total = bias + sum(weight for _, weight in reasons)
    assert total == pytest.approx(math.log(probability / (1 - probability)), abs=1e-4)


def test_a_window_gives_away_more_among_many(model):
    short, long = model.scores([chat(400), chat(30_000)]).handicaps
    assert short == pytest.approx(model.scorer.handicap)
    assert long > short + 1
