"""Files that are copied, deleted or used apart, and settings that only some processes are given."""

import gzip
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

import spamlogit
from tests.serve.running import serving
from tests.support import (
    CHAT,
    ROOT,
    SAMPLE,
    SCAM,
    error_of,
    mail,
    run,
    run_json,
    run_json_lines,
    until,
)

pytestmark = pytest.mark.usefixtures("journalled")
NO_JOURNAL = {"SPAMLOGIT_JOURNAL": ""}


def journal_files():
    return sorted(path.name for path in Path().glob("site.db*"))


def put_first_version_in_place():
    released = ROOT / "tests/compatibility/journal-1/site.db.gz"
    Path("site.db").write_bytes(gzip.decompress(released.read_bytes()))


def test_after_each_command_the_journal_is_one_file():
    for command in (
        ["train", SAMPLE],
        ["learn", "--as", "ham", SCAM],
        ["predict", "--journal", "site.db", CHAT],
        ["filter"],
        ["refit"],
        ["history"],
        ["undo", 1],
        ["purge", "--id", 1],
    ):
        run(*command, stdin=mail())
        assert journal_files() == ["site.db"], command


def test_after_a_clean_stop_a_copy_of_the_journal_is_whole(saved):
    with serving("--allow-learn") as running:
        running.labels(CHAT)
        running.http("/v1/learn?as=ham", {"texts": [SCAM]})
        running.process.terminate()
        running.process.wait()
    assert journal_files() == ["site.db"]
    shutil.copy("site.db", "copy.db")
    assert run_json("history", "--journal", "copy.db")["text"] == CHAT
    assert run_json("lessons", "--journal", "copy.db")["text"] == SCAM


def test_a_journal_that_is_behind_its_model_warns_and_takes_no_lesson_away(saved):
    run("learn", "--as", "ham", SCAM)
    shutil.copy("site.db", "old.db")
    run("learn", "--as", "spam", CHAT)
    done = run("predict", "--journal", "old.db", SCAM, CHAT)
    assert "behind its model" in done.err
    assert done.out.split()[::2] == ["ham", "spam"]


def test_a_first_version_journal_opens_with_what_its_wal_holds():
    put_first_version_in_place()
    (left := Path("left")).mkdir()
    writer = sqlite3.connect("site.db")
    writer.execute("PRAGMA journal_mode = WAL")
    with writer:
        writer.execute("UPDATE lessons SET \"by\" = 'Éva'")
    for name in "site.db", "site.db-wal":
        shutil.copy(name, left)
    writer.close()
    found = run_json_lines("lessons", "--by", "éva", "--journal", left / "site.db")
    assert len(found) == len(run_json_lines("lessons")) > 0


def test_a_process_that_is_given_no_keep_uses_the_journals(saved, days_ago):
    days_ago(60)
    with spamlogit.Filter(saved, "site.db", keep="365d") as site:
        site.judge(SCAM)
    run("predict", "--journal", "site.db", CHAT)
    run("filter", stdin=mail())
    assert len(run_json_lines("history")) == 3
    run("predict", "--journal", "site.db", "--keep", "30d", CHAT)
    assert SCAM not in [verdict["text"] for verdict in run_json_lines("history")]


def test_only_traffic_drops_verdicts_from_a_journal_that_knows_no_keep(saved):
    put_first_version_in_place()
    with sqlite3.connect("site.db") as db:
        old = db.execute("UPDATE verdicts SET time = 1").rowcount
    db.close()
    run("predict", "--journal", "site.db", CHAT)
    assert len(run_json_lines("history")) == old + 1
    run("filter", stdin=mail())
    assert len(run_json_lines("history")) == 2


def test_a_process_that_is_given_no_agree_uses_the_journals(saved):
    campaign = "see you at the lunch on Tuesday, and bring the blue keys"
    run("learn", "--as", "spam", campaign, "--user", "ann", "--agree", 2)
    run("learn", "--as", "spam", campaign, "--user", "bob")
    assert run_json("predict", campaign)["label"] == "spam"


@pytest.mark.parametrize("has_lessons", [True, False])
@pytest.mark.parametrize("correction", [["learn", "--as", "spam"], ["forget"]])
def test_a_journals_model_refuses_a_lesson_without_the_journal(correction, has_lessons):
    run("train", SAMPLE)
    if has_lessons:
        run("learn", "--as", "ham", SCAM)
    before = Path("spamlogit.joblib").read_bytes()
    assert "--journal" in error_of(*correction, SCAM, env=NO_JOURNAL)
    assert Path("spamlogit.joblib").read_bytes() == before


def test_a_copy_of_a_journals_model_learns_by_itself():
    run("train", SAMPLE)
    run("learn", "--as", "ham", SCAM)
    copy = "-m", "copy.joblib"
    run("learn", "--as", "spam", CHAT, "--from", "spamlogit.joblib", *copy, env=NO_JOURNAL)
    run("learn", "--as", "spam", "cheap watches", *copy, env=NO_JOURNAL)
    assert spamlogit.load("copy.joblib").predict([SCAM, CHAT]) == ["ham", "spam"]


def test_a_correction_of_the_file_from_python_is_not_reverted():
    run("train", SAMPLE)
    run("learn", "--as", "ham", SCAM)
    model = spamlogit.load("spamlogit.joblib")
    with pytest.warns(spamlogit.SpamlogitWarning, match="journal"):
        model.learn([SCAM], ["spam"])
    model.save("spamlogit.joblib")
    run("learn", "--as", "ham", CHAT)
    assert run_json("refit")["replaced"]
    assert run_json("predict", "--journal", "site.db", SCAM)["label"] == "spam"


@pytest.mark.parametrize(
    "way_in", [["predict", "--journal", "site.db"], ["learn", "--as", "ham"]], ids=lambda c: c[0]
)
def test_a_refit_waits_for_a_lesson_from_before_the_journal(saved, way_in):
    run("learn", "--as", "ham", SCAM, env=NO_JOURNAL)
    waiting = run_json("refit", SAMPLE)
    assert (waiting["replaced"], "1 lesson that the journal" in waiting["reason"]) == (False, True)
    run(*way_in, SCAM)
    assert run_json("refit", SAMPLE)["replaced"]
    assert (spamlogit.load(saved).predict([SCAM]), run_json("lessons")["text"]) == (["ham"], SCAM)
    assert not list(Path().glob("*.replaced*"))


def test_a_forced_refit_keeps_the_model_whose_lessons_it_drops(saved):
    run("learn", "--as", "ham", SCAM, env=NO_JOURNAL)
    assert "spamlogit.joblib.replaced" in run("refit", SAMPLE, "--force").err
    assert spamlogit.load(saved).predict([SCAM]) == ["spam"]
    assert spamlogit.load("spamlogit.joblib.replaced").predict([SCAM]) == ["ham"]


@pytest.mark.parametrize("env", [NO_JOURNAL, {}], ids=["no journal", "a new journal"])
def test_train_keeps_each_model_whose_lessons_it_drops(saved, env):
    saved.chmod(0o640)
    for name, text, label in ("replaced", SCAM, "ham"), ("replaced-2", CHAT, "spam"):
        run("learn", "--as", label, text, env=NO_JOURNAL)
        before = saved.read_bytes()
        warning = run("train", SAMPLE, env=env if name == "replaced-2" else NO_JOURNAL).err
        assert f"kept as spamlogit.joblib.{name}\nto get them back" in warning
        kept = Path(f"spamlogit.joblib.{name}")
        assert (kept.read_bytes(), kept.stat().st_mode & 0o777) == (before, 0o640)
    run("train", SAMPLE, env=env)
    assert len(list(Path().glob("*.replaced*"))) == 2


@pytest.mark.parametrize("command", [["purge", "--id", 1], ["undo", 1], ["backup", "b.db"]])
def test_a_misspelt_journal_is_not_made(saved, command):
    assert "no such journal" in error_of(*command)
    assert journal_files() == []


def test_a_change_that_cannot_be_told_of_has_still_worked(site):
    site.teach(SCAM, "ham")
    with open("/dev/full", "wb") as full:
        assert "has worked: 1 lesson undone" in run("undo", 1, stdout=full).err


@pytest.mark.parametrize(
    "mishap",
    [
        pytest.param(lambda: os.remove("site.db"), id="deleted"),
        pytest.param(lambda: os.remove("site.db-wal"), id="its WAL deleted"),
        pytest.param(lambda: os.replace("backup.db", "site.db"), id="replaced"),
        pytest.param(lambda: shutil.copyfile("backup.db", "site.db"), id="overwritten"),
    ],
)
def test_a_server_that_has_lost_its_journal_takes_no_lesson_and_says_so(saved, mishap):
    run("learn", "--as", "ham", SCAM)
    run("backup", "backup.db")
    with serving("--allow-learn") as running:
        running.http("/v1/learn?as=spam", {"texts": ["cheap watches"]})
        mishap()
        running.http("/v1/learn?as=spam", {"texts": [CHAT]}, status=503)
        until(lambda: running.http("/health")["status"] == "degraded")
        assert running.labels(SCAM, CHAT) == ["ham", "ham"]


def test_a_deleted_model_does_not_put_the_server_on_the_starter(saved):
    with serving("--allow-learn") as running:
        running.http("/v1/learn?as=ham", {"texts": [SCAM]})
        saved.unlink()
        run("learn", "--as", "spam", CHAT)
        until(lambda: running.labels(SCAM, CHAT) == ["ham", "spam"])
    assert run_json("inspect")["messages"] == 295
