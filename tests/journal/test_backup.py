import os
import shutil
import sqlite3
from pathlib import Path

import pytest

import spamlogit
from tests.serve.running import serving
from tests.support import CHAT, SAMPLE, SCAM, error_of, run, run_json, run_json_lines, until

pytestmark = pytest.mark.usefixtures("journalled")


@pytest.fixture
def backed_up():
    """A refitted model with a lesson, and its backup. Gives the model's file as it was then."""
    run("train", SAMPLE)
    run("learn", "--as", "ham", SCAM)
    assert run_json("refit")["replaced"]
    run("backup", "backup.db")
    return Path("spamlogit.joblib").read_bytes()


def labels(*texts):
    return spamlogit.load("spamlogit.joblib").predict(texts)


def test_a_restore_takes_back_all_that_came_since(backed_up):
    run("learn", "--as", "spam", CHAT)
    run("refit")
    assert run_json("backup", "--restore", "backup.db")["restored"]
    assert Path("spamlogit.joblib").read_bytes() == backed_up
    assert run_json("lessons")["text"] == SCAM
    assert run_json("predict", "--journal", "site.db", CHAT)["label"] == "ham"


def test_a_backup_is_one_private_file_that_restores_in_an_empty_folder(backed_up, monkeypatch):
    assert [path.name for path in Path().glob("backup.db*")] == ["backup.db"]
    assert os.stat("backup.db").st_mode & 0o777 == 0o600
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    run("backup", "--restore", "../backup.db")
    assert Path("spamlogit.joblib").read_bytes() == backed_up
    assert sqlite3.connect("site.db").execute("PRAGMA journal_mode").fetchone() == ("wal",)
    run("undo", 1)
    assert labels(SCAM) == ["spam"]


def test_a_journal_with_no_model_brings_back_the_last_one(backed_up, monkeypatch):
    Path("new").mkdir()
    shutil.copy("site.db", "new")
    monkeypatch.chdir("new")
    with serving("--allow-learn") as running:
        assert running.labels(SCAM) == ["ham"]
    assert Path("spamlogit.joblib").read_bytes() == backed_up


def test_both_ways_work_beside_a_server(saved):
    with serving("--allow-learn") as running:
        running.http("/v1/learn?as=ham", {"texts": [SCAM]})
        run("backup", "backup.db")
        running.http("/v1/learn?as=spam", {"texts": [CHAT]})
        last = running.http("/v1/predict", {"texts": [CHAT]})["results"][0]["id"]
        run("backup", "--restore", "backup.db")
        until(lambda: running.labels(SCAM, CHAT) == ["ham", "ham"])
        assert running.http("/v1/predict", {"texts": [CHAT]})["results"][0]["id"] > last
        running.http("/v1/learn?as=spam", {"texts": ["cheap watches"]})
        assert running.http("/health")["status"] == "ok"
    assert [lesson["text"] for lesson in run_json_lines("lessons")] == ["cheap watches", SCAM]


def test_a_damaged_journal_is_put_aside_and_restored(backed_up):
    Path("site.db").write_bytes(b"not a database" * 1_000)
    assert "site.db.damaged" in run("backup", "--restore", "backup.db").err
    assert run_json("lessons")["text"] == SCAM


def test_a_damaged_file_replaces_nothing(backed_up):
    good = Path("backup.db").read_bytes()
    Path("torn.db").write_bytes(good[: len(good) // 2])
    run("learn", "--as", "spam", CHAT)
    assert "torn.db" in error_of("backup", "--restore", "torn.db")
    assert (len(run_json_lines("lessons")), labels(CHAT)) == (2, ["spam"])
    error_of("backup", "backup.db", "--journal", "torn.db")
    assert Path("backup.db").read_bytes() == good


@pytest.mark.parametrize("path", ["site.db", "site.db-wal", "spamlogit.joblib"])
def test_a_backup_replaces_only_a_backup(site, path):
    site.teach(SCAM, "ham")
    assert "name another" in error_of("backup", path)
    run("backup", "backup.db")
    site.teach(CHAT, "spam")
    run("backup", "backup.db")
    assert len(run_json_lines("lessons", "--journal", "backup.db")) == 2
