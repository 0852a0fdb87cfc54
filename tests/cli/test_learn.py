"""`learn` and `forget` as commands, and their care for the model's file."""

import hashlib
import subprocess
import time
from pathlib import Path

import pytest

import spamlogit
from spamlogit.model.lesson import Lesson
from spamlogit.model.lock import ModelLock
from tests.forking import COMMAND, start
from tests.support import (
    CASES,
    CHAT,
    EVERYDAY,
    SAMPLE,
    SCAM,
    breaking,
    error_of,
    gibberish,
    mail,
    mbox,
    run,
    run_json,
    with_settings,
)


def test_a_verdict_is_corrected_and_taken_back(saved):
    before = saved.read_bytes()
    answer = run_json("learn", "--as", "ham", SCAM)
    assert answer == {
        "model": "spamlogit.joblib",
        "id": hashlib.sha256(saved.read_bytes()).hexdigest()[:12],
        "learned": 1,
        "known": 0,
        "relabelled": 0,
        "still_wrong": 0,
    }
    assert run("predict", SCAM).out.startswith("ham")
    assert run_json("inspect").items() >= {"id": answer["id"], "lessons": 1}.items()
    assert "from before them" in run("inspect").out
    assert run_json("learn", "--as", "ham", stdin=f"{SCAM}\n\n") == answer | {
        "learned": 0,
        "known": 1,
    }
    assert run_json("forget", SCAM, CHAT).items() >= {"forgotten": 1, "unknown": 1}.items()
    assert saved.read_bytes() == before


def test_a_mail_is_known_again_after_filter(saved):
    run("learn", "--as", "spam", "--mail", stdin=mail())
    filtered = run("filter", stdin=mail()).stdout
    assert filtered.startswith(b"X-Spamlogit: spam")
    assert run_json("forget", "--mail", stdin=filtered)["forgotten"] == 1
    assert "add --mail" in error_of("learn", "--as", "spam", stdin=mail())


def test_labelled_data_is_learnt_in_order_and_a_bad_row_is_named(saved):
    Path("t.csv").write_text("label,text\nham,first\n,unlabelled\nspam,first\n")
    Path("junk").write_bytes(mbox(mail()))
    done = run("learn", "t.csv", "--spam", "junk")
    assert "skipped 1 row with no label: line 3" in done.err
    assert "2 learned, 1 relabelled" in done.out
    assert spamlogit.load(saved).predict(["first", mail()]) == ["spam", "spam"]


def test_an_unknown_label_changes_nothing(saved):
    before = saved.read_bytes()
    assert "unknown label" in error_of("learn", "-", stdin="spam\ta b\nham\tc d\nwhat\te f\n")
    assert saved.read_bytes() == before


def test_with_no_model_it_starts_from_the_starter():
    assert "no such model" in error_of("learn", "--as", "ham", SCAM, "-m", "typo.joblib")
    assert "no such model" in error_of("forget", SCAM)
    assert "cannot change" in error_of("learn", "--as", "ham", SCAM, "-m", "starter")
    assert "starter" in run("learn", "--as", "ham", SCAM).err
    assert spamlogit.load("spamlogit.joblib").info == spamlogit.load("starter").info


def test_from_leaves_its_model_alone(saved):
    before = saved.read_bytes()
    run("learn", "--as", "ham", SCAM, "--from", saved, "-m", "new.joblib")
    assert saved.read_bytes() == before
    assert spamlogit.load("new.joblib").predict([SCAM]) == ["ham"]


@pytest.mark.parametrize("command", [["train", SAMPLE], ["learn", SAMPLE, "--from", "starter"]])
def test_replacing_a_model_with_lessons_warns(saved, command):
    run("learn", "--as", "ham", SCAM)
    assert "lacks 1 lesson" in run(*command).err


def test_sixteen_processes_keep_every_lesson(saved):
    texts = gibberish(16)
    learners = [start("learn", "--as", "spam", text) for text in texts]
    while any(learner.poll() is None for learner in learners):
        spamlogit.load(saved)  # never half of one
    assert [learner.returncode for learner in learners] == [0] * 16
    assert spamlogit.load(saved).forget(texts) == (16, 0)


@pytest.mark.parametrize("moment", ["os.fsync", "os.replace"])
def test_a_kill_leaves_a_whole_model_and_no_lock(saved, moment):
    before, env = saved.read_bytes(), breaking(moment, "os.kill(os.getpid(), signal.SIGKILL)")
    run("learn", "--as", "ham", SCAM, env=env, code=-9)
    assert saved.read_bytes() == before
    assert run_json("learn", "--as", "ham", SCAM)["learned"] == 1


def test_the_next_save_removes_a_killed_ones_draft_but_not_a_live_one(saved, model):
    killed = breaking("os.replace", "os.kill(os.getpid(), signal.SIGKILL)")
    run("learn", "--as", "ham", SCAM, env=killed, code=-9)
    (abandoned,) = Path().glob(".spamlogit-*.tmp")
    with model.drafting("other.joblib"):
        run("learn", "--as", "ham", SCAM)
        assert not abandoned.exists()
    assert (Path("other.joblib").exists(), list(Path().glob(".spamlogit-*.tmp"))) == (True, [])


def test_a_lesson_holds_at_the_cut_offs_that_are_given(saved):
    cutoffs = "--threshold", 0.99, "--review", 0.01
    for label, text in ("spam", CHAT), ("ham", SCAM):
        run("learn", "--as", label, text, *cutoffs)
        assert run("predict", text, *cutoffs).out.startswith(label)


def test_lessons_of_one_class_get_a_warning():
    spam, ham = (CASES / "lessons" / f"{kind}.txt" for kind in ("spam", "ham"))
    assert "nearly all the model's lessons are spam" in run("learn", "--as", "spam", "-i", spam).err
    assert "nearly all" not in run("learn", "--as", "ham", "-i", ham).err


def test_train_waits_for_the_lock_and_counts_the_lesson_given_meanwhile(saved):
    with ModelLock(saved).held():
        command = [*COMMAND, "train", SAMPLE]
        trainer = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert trainer.stdout.readline()  # the report comes just before the rename
        taught, _ = spamlogit.load(saved).after_learning([Lesson(SCAM, False, text=SCAM)])
        with taught.drafting(saved):
            time.sleep(0.5)
            assert trainer.poll() is None
    assert b"lacks 1 lesson" in trainer.communicate()[1]


def test_a_lock_that_stays_held_is_an_error(saved):
    impatient = with_settings("spamlogit.model.lock", PATIENCE_SECONDS=0.2)
    with ModelLock(saved).held():
        assert "held its lock" in error_of("learn", "--as", "ham", SCAM, env=impatient)
    assert spamlogit.load(saved).lessons.count == 0


def test_the_nightly_gate_warns_of_the_lessons_that_a_candidate_lacks(saved):
    run("learn", "--as", "ham", SCAM, "--from", saved, "-m", "live.joblib")
    assert "live.joblib has 1 lesson" in run("evaluate", EVERYDAY, "--against", "live.joblib").err
