"""Undo means never given: after a refit, during one, and whatever fails meanwhile."""

import contextlib
import errno
import shutil
from pathlib import Path

import pytest

import spamlogit
from spamlogit.base import times
from spamlogit.journal.lessons import Choice
from spamlogit.model.lesson import Lesson
from spamlogit.service import refit
from tests.serve.running import serving
from tests.support import (
    CHAT,
    EVERYDAY,
    SAMPLE,
    SCAM,
    breaking,
    error_of,
    read_rows,
    run,
    run_json,
    run_json_lines,
    write_rows,
)

pytestmark = [
    pytest.mark.usefixtures("journalled"),
    pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning"),
]
UNSEEN = read_rows(EVERYDAY)


@pytest.fixture
def trained():
    run("train", SAMPLE)
    with spamlogit.Filter("spamlogit.joblib", "site.db") as site:
        yield site


def teach_wrongly(site, rows, *, by):
    site.teach_all([Lesson(text, label == "ham") for label, text in rows], by=by)


def refitted(site):
    return refit.refit(site, settled_until=times.now()).replaced


def scores(path="spamlogit.joblib"):
    return pytest.approx(spamlogit.load(path).predict_proba([t for _, t in UNSEEN]), abs=1e-4)


def saved_label(text):
    return spamlogit.load("spamlogit.joblib").predict([text])[0]


def test_undoing_a_harmless_lesson_lets_in_nothing_that_the_gate_refused(trained):
    trained.teach(CHAT, "ham", by="kim")
    trained.teach(SCAM, "spam", by="ann")
    assert refitted(trained)
    teach_wrongly(trained, [(label, f"{text} ok") for label, text in read_rows()[:200]], by="x")
    assert not refitted(trained)
    run("undo", "--by", "kim")
    assert run_json("inspect")["messages"] == 296


def test_the_verdicts_that_a_rogue_has_bent_do_not_keep_his_lessons_alive(trained):
    trained.close()
    shutil.copy("site.db", "twin.db")
    shutil.copy("spamlogit.joblib", "twin.joblib")
    teach_wrongly(trained, [row for row in UNSEEN if row[0] == "spam"][:12], by="rogue")
    with spamlogit.Filter("twin.joblib", "twin.db") as twin:
        for site in trained, twin:
            site.judge_all([f"{text} ok" for _, text in UNSEEN])
            assert refitted(site)
    run("undo", "--by", "rogue")
    assert scores().expected == scores("twin.joblib")


@pytest.mark.parametrize("command", [["undo", "--by", "rogue"], ["purge", "--author", "eve"]])
def test_a_lesson_that_is_taken_back_during_a_refit_is_not_in_its_model(
    trained, monkeypatch, command
):
    trained.teach_all([Lesson(SCAM, False, author="eve")], by="rogue")
    trained.teach(CHAT, "ham")
    real = refit.candidate_for

    def overtaken(*arguments, **options):
        candidate = real(*arguments, **options)
        run(*command)
        return candidate

    monkeypatch.setattr(refit, "candidate_for", overtaken)
    refitted(trained)
    assert (run_json("inspect")["messages"], saved_label(SCAM)) == (296, "spam")


@pytest.mark.parametrize("next_use", ["predict", "serve"])
def test_the_next_process_finishes_an_undo_that_was_killed(trained, next_use):
    trained.teach(SCAM, "ham", by="rogue")
    trained.teach(CHAT, "ham")
    assert refitted(trained)
    killing = breaking("spamlogit.refit.retraining.redo", "os.kill(os.getpid(), signal.SIGKILL)")
    run("undo", "--by", "rogue", env=killing, code=-9)
    assert run_json("inspect")["messages"] == 297
    if next_use == "serve":
        with serving() as running:
            assert running.labels(SCAM) == ["spam"]
    else:
        assert run_json("predict", "--journal", "site.db", SCAM)["label"] == "spam"
    assert run_json("inspect")["messages"] == 296


def test_undo_reaches_a_refit_that_was_made_by_a_fast_clock(trained, days_ago):
    trained.teach(SCAM, "ham", by="rogue")
    trained.teach(CHAT, "ham")
    days_ago(-1)
    assert refitted(trained)
    run("undo", "--by", "rogue")
    assert (run_json("inspect")["messages"], saved_label(SCAM)) == (296, "spam")


def test_an_undo_that_took_effect_says_so_though_the_disk_is_full(saved):
    env = breaking(
        "spamlogit.model.file.writing",
        "os.path.exists('full') and (_ for _ in ()).throw("
        f"spamlogit.SpamlogitError(os.strerror({errno.ENOSPC}))); return real(*args)",
    )
    with serving("--allow-learn", env=env | {"SPAMLOGIT_ADMIN_TOKEN": "boss"}) as running:
        running.http("/v1/learn?as=ham&by=rogue", {"texts": [SCAM]})
        Path("full").touch()
        assert running.http("/v1/undo?by=rogue", {}, Authorization="Bearer boss") == {"undone": 1}
        assert (running.labels(SCAM), saved_label(SCAM)) == (["spam"], "ham")
        assert "No space left" in running.log
    run("predict", "--journal", "site.db", CHAT)
    assert saved_label(SCAM) == "spam"


def test_an_undo_that_was_refused_has_no_effect(site):
    site.teach(SCAM, "ham", by="rogue")
    site.journal_store.journal.patience = 0.05
    with spamlogit.Filter("spamlogit.joblib", "site.db") as other, contextlib.ExitStack() as stack:
        stack.enter_context(other.journal_store.journal.writing())
        with pytest.raises(spamlogit.SpamlogitError, match="locked"):
            site.undo(Choice(by="rogue"))
    assert site.judge(SCAM).label == "ham"


@pytest.mark.parametrize(
    ("command", "key"), [(["undo", "--by", "kim"], "undone"), (["purge", "--id", 1], "purged")]
)
def test_a_dry_run_counts_and_changes_nothing(site, saved, command, key):
    site.teach(site.judge(SCAM), "ham", by="kim")
    before = saved.read_bytes(), run_json_lines("lessons"), run_json_lines("history")
    assert run_json(*command, "--dry-run")[key] == 1
    assert (saved.read_bytes(), run_json_lines("lessons"), run_json_lines("history")) == before


@pytest.mark.parametrize(
    ("command", "generations"), [(["undo", "--by", "rogue"], 2), (["purge", "--author", "eve"], 1)]
)
def test_it_reaches_a_lesson_through_train_from_ones_own_model(trained, command, generations):
    def history(folder, *, has_the_lesson):
        here = {"cwd": shutil.copytree("first", folder)}
        with spamlogit.Filter(f"{folder}/spamlogit.joblib", f"{folder}/site.db") as site:
            if has_the_lesson:
                site.teach(SCAM, "ham", by="rogue", author="eve")
            site.teach(CHAT, "ham")
            assert refitted(site)
        for _ in range(generations):
            run("train", "../few.tsv", "--from", "spamlogit.joblib", **here)
        return here

    trained.close()
    Path("first").mkdir()
    for name in "site.db", "spamlogit.joblib":
        shutil.move(name, "first")
    write_rows(Path("few.tsv"), read_rows()[:30])
    history("twin", has_the_lesson=False)
    assert "left" not in run(*command, **history("real", has_the_lesson=True)).out
    assert scores("real/spamlogit.joblib").expected == scores("twin/spamlogit.joblib")


def test_train_from_a_journals_model_needs_that_journal_or_undo_says_what_stays(trained):
    trained.teach(SCAM, "ham")
    from_it = "train", SAMPLE, "--from", "spamlogit.joblib"
    assert "--journal" in error_of(*from_it, env={"SPAMLOGIT_JOURNAL": ""})
    run(*from_it, "-m", "new.joblib", env={"SPAMLOGIT_JOURNAL": ""})
    shutil.move("new.joblib", "spamlogit.joblib")
    assert "run `train` again" in run("undo", 1).err
