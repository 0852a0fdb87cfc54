"""`Model.learn` and `Model.forget`."""

import copy
import warnings
from pathlib import Path

import numpy as np
import pytest

import spamlogit
from spamlogit import SpamlogitError, SpamlogitWarning
from spamlogit.features.fingerprints import fingerprints
from spamlogit.model import lessons
from tests.support import CHAT, EVERYDAY, ROOT, SCAM, gibberish, mail, read_rows

RUSSIAN = "Заработок на дому без вложений, пишите мне в личные сообщения"
LONG = " ".join([CHAT] * 40 + [SCAM] + [CHAT] * 40)


@pytest.fixture
def pupil(model):
    return copy.copy(model)


@pytest.fixture(scope="module")
def everyday():
    labels, texts = zip(*read_rows(EVERYDAY)[::4], strict=True)
    return list(texts), list(labels)


def other(label):
    return "ham" if label == "spam" else "spam"


@pytest.mark.parametrize("threshold", [0.001, 0.5, 0.9999])
@pytest.mark.parametrize(
    "message",
    [SCAM, CHAT, RUSSIAN, LONG, " ".join([RUSSIAN] * 30), "k", mail(SCAM), mail(LONG)],
    ids=["scam", "chat", "foreign", "long", "long foreign", "a letter", "mail", "long mail"],
)
def test_a_lesson_sticks_and_the_other_label_replaces_it(pupil, message, threshold):
    pupil.info = pupil.info | {"threshold": threshold}
    label = other(*pupil.predict([message]))
    assert pupil.learn([message], [label]) == (1, 0, 0, 0)
    assert pupil.predict([message]) == [label]
    assert pupil.learn([message], [other(label)]) == (0, 0, 1, 0)
    pupil.save("m")
    assert spamlogit.load("m").predict([message]) == [other(label)]
    assert pupil.lessons.count == 1


def test_every_lesson_of_a_batch_sticks(pupil, everyday):
    texts, labels = everyday
    assert pupil.predict(texts) != labels
    assert pupil.learn(texts, labels).still_wrong == 0
    assert pupil.predict(texts) == labels


def test_a_lesson_that_cannot_stick_is_reported(pupil):
    with pytest.warns(SpamlogitWarning, match="1 lesson had no effect"):
        outcome = pupil.learn([" ", "hello there", "hello theré"], ["spam", "spam", "ham"])
    assert outcome.still_wrong == 1
    assert pupil.predict(["hello there", "hello theré"]) == ["spam", "ham"]


def test_learning_twice_is_learning_once(pupil, everyday):
    pupil.learn(*everyday)
    once = pupil.predict_proba(everyday[0])
    assert pupil.learn(*everyday) == (0, len(once), 0, 0)
    assert np.array_equal(pupil.predict_proba(everyday[0]), once)


def test_forgetting_every_lesson_gives_the_same_file(model, pupil, everyday):
    texts, labels = [*everyday[0], LONG, RUSSIAN], [*everyday[1], "ham", "spam"]
    pupil.learn(texts, labels)
    assert pupil.forget([*texts[::2], "never taught"]) == (len(texts[::2]), 1)
    pupil.forget(texts[1::2])
    pupil.save("after")
    copy.copy(model).save("before")
    assert Path("after").read_bytes() == Path("before").read_bytes()


@pytest.mark.parametrize("message", [SCAM, LONG, mail(LONG)], ids=["short", "long", "mail"])
def test_forgetting_one_lesson_leaves_the_others(pupil, sample, message):
    pupil.learn([CHAT], ["spam"])
    before = pupil.predict_proba([message, *sample[0]])
    pupil.learn([message], ["ham"])
    pupil.forget([message])
    assert pupil.predict_proba([message, *sample[0]]) == pytest.approx(before, abs=1e-4)


def test_spam_lessons_leave_the_average_ham_where_it_was(model, pupil, sample):
    ham = [text for text, label in zip(*sample, strict=True) if label == "ham"]
    missed = [text for label, text in read_rows(EVERYDAY) if label == "spam" and text.isascii()]
    with pytest.warns(SpamlogitWarning, match="nearly all"):
        pupil.learn(missed, ["spam"] * len(missed))
    assert pupil.scores(ham).margins.mean() == pytest.approx(
        model.scores(ham).margins.mean(), abs=0.05
    )


ORIGINAL = mail(CHAT, "lunch", "To: b@example.org\n")


@pytest.mark.parametrize(
    "returned",
    [
        b"Received: by mx.example.org; today\nDelivered-To: b@example.org\n" + ORIGINAL,
        b"From a@example.org Mon Jan  1 00:00:00 2024\nMessage-ID: <1@mx>\n" + ORIGINAL + b"\n",
        b"X-Spamlogit: ham; probability=0.01\nX-Spam-Status: No\n" + ORIGINAL,
        ORIGINAL.replace(b"\n", b"\r\n"),
        ORIGINAL.replace(b"Subject:", b"Subject: ***SPAM***"),
        b"Subject: Fwd\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nSee below.\n--b\n"
        b"Content-Type: message/rfc822\n\n" + ORIGINAL + b"\n--b--\n",
    ],
    ids=["delivered", "in an mbox", "filtered", "CRLF", "tagged", "wrapped"],
)
def test_a_mail_is_the_same_mail_when_it_comes_back(pupil, returned):
    pupil.learn([SCAM], ["ham"])
    before = pupil.predict_proba([ORIGINAL])
    pupil.learn([ORIGINAL], ["spam"])
    assert copy.copy(pupil).learn([returned], ["spam"]).known == 1
    assert pupil.forget([returned]).forgotten == 1
    assert pupil.predict_proba([ORIGINAL]) == pytest.approx(before, abs=1e-4)


def test_spam_alone_does_not_make_a_script_familiar(pupil):
    words = RUSSIAN.split()
    pupil.learn([" ".join(words[start:]) for start in range(6)], ["spam"] * 6)
    assert pupil.scores(["Увидимся завтра после обеда"]).is_unfamiliar[0]
    pupil.learn([f"Привет, как дела{' дома' * count}" for count in range(6)], ["ham"] * 6)
    assert not pupil.scores(["Увидимся завтра после обеда"]).is_unfamiliar[0]


def test_past_the_limit_the_oldest_lessons_settle(pupil, monkeypatch):
    monkeypatch.setattr(lessons, "MOST_LESSONS", 5)
    texts = gibberish(8)
    pupil.learn(texts, ["spam"] * 8)
    assert (pupil.lessons.count, len(pupil.lessons.records)) == (8, 5)
    assert pupil.forget(texts) == (5, 3)
    assert pupil.predict(texts[:3]) == ["spam"] * 3


def test_the_file_holds_no_text_of_a_lesson(pupil):
    pupil.learn(["zanzibar marmalade", mail("quixotic", "xylophone")], ["spam"] * 2)
    pupil.save("m")
    for word in b"zanzibar", b"quixotic", b"xylophone", b"example.org":
        assert word not in Path("m").read_bytes()


def test_a_model_that_cannot_learn_says_how_to_make_one(baseline):
    released = spamlogit.load(ROOT / "tests/compatibility/format-1/default-text.joblib")
    for old, name in (baseline, "baseline"), (released, "format 1"):
        with pytest.raises(SpamlogitError, match=f"{name} model cannot learn.*spamlogit train"):
            old.learn([SCAM], ["ham"])


@pytest.mark.parametrize(("body", "label"), [(CHAT, "spam"), (SCAM, "ham"), (LONG, "ham")])
def test_any_copy_of_a_mail_takes_its_lesson_back(pupil, sample, body, label):
    taught, other_copy = (
        mail(body, headers=f"To: {name}@example.net\nMessage-ID: <{name}.{name}@relay.example>\n")
        for name in ("kim", "robin")
    )
    pupil.learn(["another lesson"], ["spam"])
    probes = [taught, other_copy, *sample[0]]
    before = pupil.scores(probes).log_odds
    for _ in range(3):
        pupil.learn([taught], [label])
        assert pupil.predict([taught, other_copy]) == [label, label]
        assert pupil.forget([other_copy]).forgotten == 1
    assert pupil.scores(probes).log_odds == pytest.approx(before, abs=1e-3)


def test_a_lesson_aims_further_once_the_other_class_has_some(model, pupil, sample):
    ham = [text for text, label in zip(*sample, strict=True) if label == "ham"]
    alone = copy.copy(model)
    pupil.learn(ham[:5], ["ham"] * 5)
    for each in alone, pupil:
        each.learn(["the weather is mild"], ["spam"])
    margins = [each.scores(["the weather is mild"]).log_odds[0] for each in (alone, pupil)]
    assert margins[0] == pytest.approx(1.5, abs=1e-3)
    before = model.scores(["the weather is mild"]).log_odds[0]
    assert margins[1] > margins[0] + 1
    assert margins[1] == pytest.approx(before + 0.7 * (7 - before), abs=0.5)


def test_a_script_stays_familiar_when_its_lessons_settle(pupil, monkeypatch):
    words = RUSSIAN.split()
    texts = [" ".join(words[start:]) for start in range(5)]
    texts += [f"Привет, как дела{' дома' * count}" for count in range(5)]
    pupil.learn(texts, ["spam"] * 5 + ["ham"] * 5)
    monkeypatch.setattr(lessons, "MOST_LESSONS", 2)
    for text in gibberish(4):
        pupil.learn([text], ["spam"])
    pupil.save("m")
    assert not spamlogit.load("m").scores(["Увидимся завтра после обеда"]).is_unfamiliar[0]


def test_a_model_has_met_its_lessons(pupil):
    pupil.learn(["zanzibar marmalade"], ["spam"])
    assert pupil.has_met(fingerprints(["Zanzibar  marmalade", "quixotic"])).tolist() == [
        True,
        False,
    ]


def test_saving_over_lessons_warns_unless_they_were_taken_back(model, pupil):
    pupil.learn([SCAM, CHAT], ["ham", "spam"])
    pupil.save("m")
    with warnings.catch_warnings(action="error"):
        loaded = spamlogit.load("m")
        loaded.forget([SCAM])
        loaded.learn([CHAT], ["ham"])
        loaded.save("m")
    with pytest.warns(SpamlogitWarning, match="lacks 1 lesson"):
        copy.copy(model).save("m")


def test_a_rescue_clears_the_window_that_blocks_the_next_issue_too(pupil):
    first, second = (f"Issue {n}. {' '.join([CHAT] * 100)} {SCAM}" for n in ("one", "two"))
    assert pupil.predict([first, second]) == ["spam", "spam"]
    pupil.learn([first], ["ham"])
    assert pupil.predict([first, second]) == ["ham", "ham"]


def test_a_taught_label_outlasts_later_lessons_and_another_threshold(pupil):
    pupil.learn([SCAM], ["ham"])
    pupil.learn([SCAM.replace("123", "124")], ["spam"])
    pupil.save("m")
    for each in spamlogit.load("m"), pupil.with_threshold(0.001):
        assert each.predict([SCAM, SCAM.replace("123", "124")]) == ["ham", "spam"]
    assert "(lesson: this message)" in dict(pupil.explain(SCAM).reasons)


def carrying(note, inner):
    head = "Subject: Fwd\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n"
    return f"{head}{note}\n--b\nContent-Type: message/rfc822\n\n".encode() + inner + b"\n--b--\n"


def test_a_spam_cannot_pass_by_carrying_a_ham_that_was_taught(pupil):
    pupil.learn([ORIGINAL], ["ham"])
    assert pupil.predict([ORIGINAL, carrying(SCAM, ORIGINAL)]) == ["ham", "spam"]


def test_a_taught_spam_stays_spam_in_any_wrapper(pupil):
    pupil.learn([ORIGINAL, ORIGINAL.replace(b"keys", b"keys!")], ["spam", "ham"])
    assert pupil.predict([carrying("see below", ORIGINAL)]) == ["spam"]


@pytest.mark.parametrize(("spam", "ham", "warns"), [(10, 0, True), (9, 0, False), (9, 2, False)])
def test_it_warns_once_nearly_all_of_ten_lessons_are_of_one_class(pupil, spam, ham, warns):
    with warnings.catch_warnings(record=True, action="always") as caught:
        pupil.learn(gibberish(spam + ham), ["spam"] * spam + ["ham"] * ham)
    assert bool(caught) == warns
