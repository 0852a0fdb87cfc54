"""What a refit believes, and what the journal keeps for it."""

import pytest

import spamlogit
from spamlogit.base import times
from spamlogit.journal import lessons, trainings, verdicts
from spamlogit.journal.lessons import Choice
from spamlogit.journal.trainings import Training
from spamlogit.mail.reading import read_mail
from spamlogit.model.enough_mail import Counts
from spamlogit.refit.evidence import Evidence
from spamlogit.refit.hindsight import Hindsight
from spamlogit.service.refit import refit
from tests.support import CHAT, SAMPLE, SCAM, mail, run, run_json

pytestmark = pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")


def pieces_of(site):
    journal = site.journal_store.journal
    with journal.reading() as db:
        last_verdict = verdicts.last_before(db, times.now())
        plan = Training("", last_lesson=lessons.last_id(db), last_verdict=last_verdict)
    return Evidence(journal, read_mail, old=site.model, before=Training(""), plan=plan).pieces([])


def test_the_starter_is_taken_to_have_blocked_no_mail():
    with spamlogit.Filter("spamlogit.joblib", "site.db") as site:
        site.judge(mail(SCAM))
        site.teach(mail(f"{SCAM} again"), "spam")
        assert [piece.old_blocks for piece in pieces_of(site)] == [False, False]


def test_only_a_verdict_that_an_undone_lesson_had_reached_is_judged_again(site):
    site.judge("on my way")
    site.teach(SCAM, "ham")
    site.judge(SCAM.replace("123", "124"))
    site.undo(Choice(ids=[1]))
    journal = site.journal_store.journal
    hindsight = Hindsight(journal, read_mail, last_resort=site.model)
    with journal.reading() as db:
        settled = list(verdicts.settled(db, last_verdict=2, last_lesson=1))
        assert [hindsight.may_be_bent(db, each) for each in settled] == [True, False]
    assert [each.is_spam for each in settled] == [False, False]
    assert [each.is_spam for each in hindsight.corrected(settled)] == [True, False]


def test_a_verdict_whose_probability_has_rounded_to_one_is_judged_again_too(site):
    site.teach(CHAT, "spam")
    site.judge(SCAM)
    site.undo(Choice(ids=[1]))
    journal = site.journal_store.journal
    with journal.reading() as db:
        (verdict,) = verdicts.settled(db, last_verdict=1, last_lesson=1)
    hindsight = Hindsight(journal, read_mail, last_resort=site.model)
    (again,) = hindsight.corrected([verdict._replace(probability=1.0, distance=40.0)])
    assert again.is_spam


def test_warming_up_takes_ten_spam_and_150_ham():
    enough = [Counts(*counts).are_enough for counts in ((10, 150), (9, 999), (999, 149))]
    assert enough == [True, False, False]


def test_the_journal_keeps_how_well_the_first_model_did(journalled):
    report = run_json("train", SAMPLE)["validation"]
    with spamlogit.Filter("spamlogit.joblib", "site.db") as site:
        with site.journal_store.journal.reading() as db:
            kept = trainings.validation(db, trainings.get(db, site.model.training_id).data)
        assert kept == (295, report["confusion"]["fp"] + report["confusion"]["fn"])


def test_a_refit_waits_for_a_start_that_the_journal_lacks(saved, journalled):
    run("train", SAMPLE, "--from", saved, "-m", "next", "-C", 100, env={"SPAMLOGIT_JOURNAL": ""})
    assert "started from" in run_json("refit", SAMPLE, "-m", "next")["reason"]


def test_a_baseline_that_has_lost_a_lesson_leaves_no_vocabulary_behind(journalled):
    run("train", SAMPLE, "--preset", "baseline")
    with spamlogit.Filter("spamlogit.joblib", "site.db") as site:
        for text in "see you at the zebrafinch", "the zebrafinch is on its way home":
            site.judge(text, author="eve")
        assert refit(site, settled_until=times.now()).replaced
    run("purge", "--author", "eve")
    with spamlogit.Filter("spamlogit.joblib", "site.db") as site:
        with site.journal_store.journal.reading() as db:
            files = [trainings.model_file(db, each.id) for each in trainings.with_model_files(db)]
        assert files
        assert not any(b"zebrafinch" in file for file in files)
