import pytest

import spamlogit
from spamlogit.journal.trainings import Training
from spamlogit.mail.reading import read_mail
from spamlogit.model.lesson import Lesson
from spamlogit.refit import evidence
from spamlogit.refit.evidence import Evidence, Kind
from tests.support import (
    CHAT,
    EVERYDAY,
    SAMPLE,
    SCAM,
    error_of,
    read_rows,
    run,
    run_json,
)

pytestmark = pytest.mark.usefixtures("journalled")


@pytest.fixture
def trained():
    """A filter whose journal has the training data."""
    run("train", SAMPLE)
    return spamlogit.Filter("spamlogit.joblib", "site.db")


def teach(spam_filter, rows, **teacher):
    spam_filter.teach_all([Lesson(text, label == "spam") for label, text in rows], **teacher)


def trained_on():
    return run_json("inspect")["messages"]


def test_it_learns_from_the_data_the_lessons_and_what_has_settled(trained, days_ago):
    rows = read_rows(EVERYDAY)
    days_ago(3)
    trained.judge_all([text for label, text in rows if label == "ham"][:40])
    days_ago(0)
    trained.judge_all([text for label, text in rows if label == "ham"][40:])
    trained.teach(SCAM, "ham")
    first = run_json("inspect")["id"]
    assert run_json("refit", "--dry-run")["would_replace"]
    assert run_json("inspect")["id"] == first
    outcome = run_json("refit")
    assert (outcome["replaced"], outcome["id"]) == (True, run_json("inspect")["id"])
    assert 295 + 20 < trained_on() <= 295 + 41
    assert trained.judge(SCAM).label == "ham"
    assert "no new" in run_json("refit")["reason"]


def test_a_rollback_has_the_lessons_that_came_since(trained):
    assert "nothing to roll back" in error_of("refit", "--rollback")
    trained.teach(SCAM, "ham")
    run("refit")
    trained.teach(CHAT, "spam")
    assert run_json("refit", "--rollback")["replaced"]
    assert trained_on() == 295
    assert spamlogit.load("spamlogit.joblib").predict([SCAM, CHAT]) == ["ham", "spam"]


@pytest.mark.filterwarnings("ignore:.*had no effect")
def test_a_worse_model_is_kept_out(trained):
    flipped = [("ham" if label == "spam" else "spam", f"{text} ok") for label, text in read_rows()]
    teach(trained, flipped[:200])
    outcome = run_json("refit")
    assert (outcome["replaced"], outcome["id"]) == (False, trained.model.id)
    assert "wrong lessons" in outcome["reason"]


def test_a_model_that_would_block_settled_ham_is_kept_out(trained, tmp_path):
    ham = [text for label, text in read_rows(EVERYDAY) if label == "ham"][:60]
    trained.judge_all(ham)
    copies = [f"spam\t{text} {word}\n" for text in ham for word in ("a", "b", "c", "d")]
    (tmp_path / "wrong.tsv").write_text("".join(copies) + f"ham\t{CHAT}\n")
    outcome = run_json("refit", "wrong.tsv", "--settled", "0s")
    assert not outcome["replaced"]
    assert "would block" in outcome["reason"]


def test_undo_reaches_a_lesson_that_a_refit_has_trained_on(trained):
    trained.teach(SCAM, "ham", by="vandal")
    trained.teach(CHAT, "ham")
    run("refit")
    assert trained_on() == 297
    run("undo", "--by", "vandal")
    assert (trained_on(), trained.judge(SCAM).label) == (296, "spam")


def test_it_asks_once_for_data_that_the_journal_lacks(site):
    site.teach(SCAM, "ham")
    assert "refit DATA" in error_of("refit")
    assert run_json("refit", SAMPLE)["replaced"]
    site.teach(CHAT, "ham")
    assert run_json("refit")["replaced"]
    assert trained_on() == 297


def test_a_taught_starter_is_replaced_once_there_is_enough():
    run("learn", "--as", "spam", SCAM)
    assert "it takes 5 of each" in run_json("refit")["reason"]
    teach(spamlogit.Filter("spamlogit.joblib", "site.db"), read_rows()[:60])
    assert run_json("refit")["replaced"]
    assert (trained_on(), run_json("inspect")["options"]["start"]) == (61, "starter")


def settled(spam_filter):
    plan = Training("", last_lesson=2**60, last_verdict=2**60)
    journal, model = spam_filter.journal_store.journal, spam_filter.model
    pieces = Evidence(journal, read_mail, old=model, before=Training(""), plan=plan).pieces([])
    return {piece.text: piece.is_spam for piece in pieces if piece.kind == Kind.SETTLED}


def test_only_everyones_sure_verdicts_are_evidence(saved, tmp_path):
    (rules := tmp_path / "rules.toml").write_text('[block]\nauthors = ["bot"]')
    site = spamlogit.Filter(saved, "site.db", rules, review=0.1)
    site.teach("Free cash, call 09098790123 now", "ham", user="ann")
    assert site.judge("Free cash, call 09098790124 now", user="ann").label == "ham"
    assert site.judge("Your free table is ready, claim it at the bar").label == "unsure"
    assert 0.5 < site.judge("Your code is 482913").probability < 0.95
    site.judge("ok, on my way home", author="bot")
    site.judge_all([SCAM, CHAT])
    assert settled(site) == {SCAM: True, CHAT: False}
    site.teach(f"{SCAM} today", "ham")
    assert settled(site) == {CHAT: False}


def test_its_evidence_is_bounded_and_the_newest(site, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_MESSAGES", 2)
    site.judge_all([f"{CHAT} {word}" for word in ("ok", "then", "soon")])
    assert set(settled(site)) == {f"{CHAT} then", f"{CHAT} soon"}


@pytest.mark.parametrize(
    "given",
    [
        ["-C", 0.5, "--tol", 0.01, "--max-iter", 50, "--seed", 7, "--threshold", 0.8],
        ["-C", 1, "--solver", "gd", "--target-fpr", 0.05, "--from", "starter"],
        ["--preset", "baseline"],
    ],
    ids=str,
)
def test_it_keeps_every_option_that_was_given(given):
    asked = run_json("train", SAMPLE, *given)["options"]
    run("predict", "--journal", "site.db", CHAT, "thanks, see you tomorrow then")
    assert run_json("refit", "--settled", "0s")["replaced"]
    assert run_json("inspect")["options"] == asked


def test_it_keeps_an_unusual_C_of_a_model_that_does_not_say_what_was_given(sample):
    model = spamlogit.train(*sample, C=0.5)
    del model.info["options"]["given"]
    model.save("spamlogit.joblib")
    assert run_json("refit", SAMPLE)["replaced"]
    assert run_json("inspect")["options"]["C"] == 0.5


def test_it_does_not_drop_a_start_that_the_journal_lacks(saved):
    run("train", SAMPLE, "--from", saved, env={"SPAMLOGIT_JOURNAL": ""})
    assert "that it started from" in run_json("refit", SAMPLE)["reason"]
    assert run_json("refit", SAMPLE, "--force")["replaced"]


def test_it_does_not_call_the_same_model_new(trained):
    outcome = run_json("refit", SAMPLE)
    assert (outcome["replaced"], "very same" in outcome["reason"]) == (False, True)
