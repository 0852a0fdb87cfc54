"""The journal is the truth about lessons: none is lost, and any can be taken back."""

import shutil
from pathlib import Path

import pytest

import spamlogit
from spamlogit.base.errors import SpamlogitWarning
from spamlogit.journal.lessons import Choice
from tests.forking import start
from tests.support import (
    CHAT,
    EVERYDAY,
    SAMPLE,
    SCAM,
    breaking,
    error_of,
    mail,
    read_rows,
    run,
    run_json,
    run_json_lines,
)

pytestmark = pytest.mark.usefixtures("journalled")


def label_in_file(text, path="spamlogit.joblib"):
    return spamlogit.load(path).predict([text])[0]


@pytest.mark.parametrize("form", [str, mail])
def test_undo_gives_the_model_that_never_had_those_lessons(site, model, form):
    rows = [(label, form(text)) for label, text in read_rows(EVERYDAY)[::12]]
    other = spamlogit.Filter(model, "other.db")
    for place, (label, message) in enumerate(rows):
        if place % 3:
            site.teach(message, label, by="kim")
            other.teach(message, label, by="kim")
        else:
            site.teach(message, label == "ham", by="vandal")
    messages = [message for _, message in rows]
    wanted = pytest.approx(other.model.predict_proba(messages), abs=1e-6)
    assert site.model.predict_proba(messages) != wanted
    assert run_json("undo", "--by", "vandal")["undone"] == len(rows[::3])
    assert spamlogit.load("spamlogit.joblib").predict_proba(messages) == wanted


def test_undoing_every_lesson_gives_the_very_file_back(saved):
    before = saved.read_bytes()
    run("learn", "--as", "spam", CHAT)
    assert run_json("undo", "--since", "1h")["undone"] == 1
    assert saved.read_bytes() == before
    assert run_json("undo", 1)["undone"] == 0
    assert "no lesson 7" in error_of("undo", 7)
    assert "say which" in error_of("undo")


@pytest.mark.parametrize("first", [{}, {"SPAMLOGIT_JOURNAL": ""}], ids=["in it", "before it"])
def test_undoing_a_relabelling_brings_back_the_lesson_before(saved, first):
    run("learn", "--as", "ham", SCAM, env=first)
    assert run_json("learn", "--as", "spam", SCAM, "--by", "bob")["relabelled"] == 1
    run("undo", "--by", "bob")
    assert label_in_file(SCAM) == "ham"


def test_a_second_persons_word_outlasts_the_first_ones_undo(site):
    for name in "kim", "bob":
        site.teach(SCAM, "ham", by=name)
    site.undo(Choice(by="kim"))
    assert site.judge(SCAM).label == "ham"


def test_a_later_lesson_does_not_overturn_an_earlier_one(site):
    site.teach(SCAM, "ham")
    for text in "WINNER! Claim your FREE cash now", "Claim your FREE prize, call 09098790123":
        assert site.teach(text, "spam").still_wrong == 0
    assert site.judge(SCAM).label == "ham"


def test_any_model_that_is_put_in_use_has_the_lessons(site, saved, sample):
    site.teach(SCAM, "ham")
    spamlogit.train(*sample, C=10).save("candidate")
    shutil.move("candidate", saved)
    assert run_json("predict", SCAM, "--journal", "site.db")["label"] == "ham"
    assert (site.judge(SCAM).label, site.model.info["options"]["C"]) == ("ham", 10)
    assert "warning" not in run("train", SAMPLE).err
    assert label_in_file(SCAM) == "ham"


def test_lessons_from_before_the_journal_hold_until_a_warning(saved):
    run("learn", "--as", "ham", SCAM, env={"SPAMLOGIT_JOURNAL": ""})
    run("learn", "--as", "spam", CHAT)
    run("undo", 1)
    assert label_in_file(SCAM) == "ham"
    assert "1 lesson" in run("train", SAMPLE).err


def test_a_recorded_mail_is_taught_and_forgotten_by_its_id(site):
    verdict = site.judge(mail(SCAM), author="kim")
    assert run_json("learn", "--as", "ham", "--id", verdict.id, "--by", "mod")["learned"] == 1
    assert site.judge(mail(SCAM)).label == "ham"
    assert run_json("history", "--id", verdict.id)["taught"] == "ham"
    assert run_json("forget", "--id", verdict.id)["forgotten"] == 1
    lesson = run_json("lessons")
    assert (lesson["by"], lesson["verdict"], lesson["undone"]) == ("mod", verdict.id, True)
    assert "no verdict 99" in error_of("learn", "--as", "ham", "--id", 99)


def test_train_reads_the_csv_of_the_lessons_that_stand(site):
    rows = [*read_rows()[:30], ("spam", "=HYPERLINK(1)")]
    for label, text in [*rows, ("spam", CHAT)]:
        site.teach(text, label)
    site.undo(Choice(ids=[len(rows) + 1]))
    Path("lessons.csv").write_text(text := run("lessons", "--format", "csv").out)
    assert ",=HYPERLINK" not in text
    trained = run_json("train", "lessons.csv", "-m", "other", env={"SPAMLOGIT_JOURNAL": ""})
    assert trained["messages"] == len(rows)


def test_several_processes_teach_at_once(saved):
    texts = [text for _, text in read_rows(EVERYDAY)[:4]]
    processes = [start("learn", "--as", "spam", text) for text in texts]
    assert [process.wait() for process in processes] == [0] * 4
    assert {lesson["text"] for lesson in run_json_lines("lessons")} == set(texts)
    assert spamlogit.load(saved).predict(texts) == ["spam"] * 4


@pytest.mark.parametrize("command", [["learn", "--as", "spam", CHAT], ["undo", 1]])
def test_journal_and_model_agree_again_after_a_kill_between_them(saved, command):
    run("learn", "--as", "ham", SCAM)
    before = saved.read_bytes()
    run(*command, env=breaking("os.replace", "os.kill(os.getpid(), 9)"), code=-9)
    assert saved.read_bytes() == before
    spamlogit.Filter(saved, "site.db")
    wanted = "ham" if command[0] == "learn" else "spam"
    assert label_in_file(SCAM) == wanted
    assert spamlogit.load(saved).lessons.count == (2 if command[0] == "learn" else 0)


def test_a_lesson_that_the_model_cannot_take_is_not_kept(saved):
    full = breaking("os.replace", "raise OSError(28, 'No space left on device')")
    assert "No space" in error_of("learn", "--as", "spam", CHAT, env=full)
    assert run_json_lines("lessons") == []


def test_a_model_that_cannot_learn_says_that_it_lacks_the_lessons(site, baseline):
    site.teach(SCAM, "ham")
    with pytest.warns(SpamlogitWarning, match="lacks the lessons"):
        spamlogit.Filter(baseline, "site.db")
