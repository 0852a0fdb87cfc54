import os
import shutil
import sqlite3
from pathlib import Path

import pytest

import spamlogit
from tests.serve.running import serving
from tests.support import (
    CHAT,
    SAMPLE,
    SCAM,
    breaking,
    error_of,
    run,
    run_json,
    run_json_lines,
    until,
)

pytestmark = pytest.mark.usefixtures("journalled")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    here = {"cwd": tmp_path_factory.mktemp("site"), "env": {"SPAMLOGIT_JOURNAL": "site.db"}}
    run("train", SAMPLE, **here)
    run("learn", "--as", "ham", SCAM, **here)
    assert run_json("refit", **here)["replaced"]
    return here["cwd"]


@pytest.fixture
def backed_up(prepared):
    """A refitted model with a lesson, and its backup. Gives the model's file as it was then."""
    shutil.copytree(prepared, ".", dirs_exist_ok=True)
    run("backup", "backup.db")
    return Path("spamlogit.joblib").read_bytes()


def labels(*texts):
    return spamlogit.load("spamlogit.joblib").predict(texts)


def test_a_restore_takes_back_all_that_came_since(backed_up):
    run("learn", "--as", "spam", CHAT)
    run("refit")
    outcome = run_json("backup", "--restore", "backup.db")
    assert (bool(outcome["restored"]), outcome["purged_again"]) == (True, 0)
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


def files_in(folder="."):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*") if path.is_file()}


@pytest.fixture
def blog(model):
    """Another site in the same folder, with a backup."""
    model.save("blog.joblib")
    own = "--journal", "blog.db", "-m", "blog.joblib"
    run("learn", "--as", "spam", "cheap watches", *own)
    run("backup", "blog-backup.db", *own)
    return own


@pytest.mark.parametrize("has_traffic", [False, True])
def test_a_new_journal_does_not_replace_the_backup_of_the_lost_one(backed_up, has_traffic):
    Path("site.db").unlink()
    run(*(["predict", "--journal", "site.db", CHAT] if has_traffic else ["history"]))
    good = Path("backup.db").read_bytes()
    assert "backup --restore backup.db" in error_of("backup", "backup.db")
    assert Path("backup.db").read_bytes() == good
    run("backup", "--restore", "backup.db", *(["--force"] if has_traffic else []))
    assert run_json("lessons")["text"] == SCAM
    assert Path("site.db.replaced").exists() == has_traffic
    run("backup", "backup.db")


@pytest.mark.parametrize("other", ["blog.db", "blog-backup.db"])
def test_another_journal_or_its_backup_is_replaced_only_by_force(backed_up, blog, other):
    before = Path(other).read_bytes()
    assert "--force" in error_of("backup", other)
    assert Path(other).read_bytes() == before
    assert run_json("backup", other, "--force")["kept"] == f"{other}.replaced"
    assert Path(f"{other}.replaced").read_bytes() == before


def test_a_restored_twin_is_a_journal_too(backed_up):
    Path("twin").mkdir()
    run("backup", "--restore", "../backup.db", cwd="twin")
    assert "no backup" in error_of("backup", "twin/site.db")


def test_another_journals_backup_is_restored_only_by_force(backed_up, blog):
    before = files_in()
    assert "--force" in error_of("backup", "--restore", "blog-backup.db")
    assert files_in() == before
    run("backup", "--restore", "blog-backup.db", "--force")
    assert run_json("lessons")["text"] == "cheap watches"
    assert Path("blog.joblib").read_bytes() == before["blog.joblib"]
    run("backup", "--restore", "site.db.replaced", "--force")
    assert (run_json("lessons")["text"], Path("spamlogit.joblib").read_bytes()) == (SCAM, backed_up)


def test_a_damaged_backup_is_kept_beside_the_new_one(backed_up):
    Path("backup.db").write_bytes(torn := Path("backup.db").read_bytes()[:5_000])
    run("backup", "backup.db")
    assert Path("backup.db.damaged").read_bytes() == torn


def test_a_copy_that_reads_back_damaged_replaces_nothing(backed_up):
    good = Path("backup.db").read_bytes()
    env = breaking(
        "spamlogit.journal.files.without_its_wal",
        "'.tmp' in args[0] and os.truncate(args[0], 50_000); return real(*args)",
    )
    assert "backup.db" in error_of("backup", "backup.db", env=env)
    assert Path("backup.db").read_bytes() == good


def test_the_journal_knows_its_model_from_any_folder(backed_up, blog):
    Path("elsewhere").mkdir()
    there = {"cwd": "elsewhere", "env": {"SPAMLOGIT_JOURNAL": "../blog.db"}}
    shutil.copy("spamlogit.joblib", "elsewhere")
    assert run_json("backup", "b.db", **there)["id"] == spamlogit.load("blog.joblib").id
    run("undo", 1, *blog)
    run("backup", "--restore", "b.db", **there)
    assert spamlogit.load("blog.joblib").lessons.count == 1
    run("purge", "--before", "0s", **there)
    assert spamlogit.load("blog.joblib").lessons.count == 0
    assert Path("elsewhere/spamlogit.joblib").read_bytes() == backed_up


@pytest.mark.parametrize(
    "command",
    [["backup", "new.db"], ["purge", "--before", "0s"], ["backup", "--restore", "backup.db"]],
    ids=str,
)
def test_another_model_is_refused(backed_up, blog, command):
    before = files_in()
    assert "spamlogit.joblib" in error_of(*command, "-m", "blog.joblib")
    assert files_in() == before


def test_a_model_that_was_moved_is_found_again(backed_up):
    os.rename("spamlogit.joblib", "moved.joblib")
    assert run_json("backup", "backup.db", "-m", "moved.joblib")["model"] == "moved.joblib"


def test_a_trial_restore_elsewhere_leaves_the_files_in_service_alone(model):
    for folder in "state", "models", "trial":
        Path(folder).mkdir()
    model.save("models/live.joblib")
    Path("models/rules.toml").write_text("# then\n")
    with spamlogit.Filter("models/live.joblib", "state/site.db", "models/rules.toml") as site:
        run("backup", "backup.db", "--journal", "state/site.db")
        site.teach(SCAM, "ham")
    Path("models/rules.toml").write_text("# now\n")
    before = files_in("models")
    run("backup", "--restore", "../backup.db", cwd="trial")
    assert (files_in("models"), Path("trial/rules.toml").read_text()) == (before, "# then\n")
    Path("state/site.db").unlink()
    run("backup", "--restore", "backup.db", "--journal", "state/site.db")
    assert Path("models/rules.toml").read_text() == "# then\n"
    assert Path("models/live.joblib.replaced").read_bytes() == before["live.joblib"]


def test_the_rules_come_back_and_those_that_they_replace_are_kept(saved):
    Path("site.toml").write_text(then := '[block]\nphrases = ["lunch"]\n')
    Path("trial.toml").write_text("")
    with serving("--rules", "site.toml") as running:
        run("predict", "--journal", "site.db", "--rules", "trial.toml", CHAT)
        assert run_json("backup", "backup.db")["rules"] == "site.toml"
        Path("site.toml").unlink()
        assert "keeps the rules" in run("backup", "backup.db").err
        Path("site.toml").write_text("# edited\n")
        until(lambda: running.labels(CHAT) == ["ham"])
        run("backup", "--restore", "backup.db")
        until(lambda: running.labels(CHAT) == ["spam"])
    assert (Path("site.toml").read_text(), Path("site.toml.replaced").read_text()) == (
        then,
        "# edited\n",
    )


@pytest.mark.parametrize("damage", [lambda whole: whole[:1_000], lambda _: b"junk" * 99])
def test_a_damaged_model_stops_neither_backup_nor_purge_nor_restore(backed_up, damage):
    run("predict", "--journal", "site.db", CHAT)
    for command in ["purge", "--id", 1], ["backup", "--restore", "backup.db"]:
        Path("spamlogit.joblib").write_bytes(damage(backed_up))
        assert "journal's copy" in run("backup", "backup.db").err
        run(*command)
        assert Path("spamlogit.joblib").read_bytes() == backed_up


@pytest.mark.parametrize(
    ("target", "has_expired"),
    [
        (["--author", "Dora Marsh"], False),
        (["--author", "2001:db8::7"], True),
        (["--user", "ann"], True),
        (["--id", 1], False),
        (["--id", 1], True),
    ],
    ids=str,
)
def test_a_restore_does_not_bring_back_what_was_purged(target, has_expired):
    run("train", SAMPLE, "-C", 100)
    with spamlogit.Filter("spamlogit.joblib", "site.db") as site:
        dora = site.judge(f"{SCAM} zebrafinch", user="ann", name="Dora Marsh", ip="2001:db8::7")
        if not has_expired:
            site.teach(dora, "ham")
        site.teach(CHAT, "spam")
    assert run_json("refit", "--settled", "0s")["replaced"]
    run("backup", "backup.db")
    if has_expired:
        run("predict", "--journal", "site.db", "--keep", "1s", "hi", env=days_later(1))
    run("purge", *target)
    for _ in range(2):
        assert run_json("backup", "--restore", "backup.db")["purged_again"] == 1
        kept = b"".join(path.read_bytes() for path in Path().glob("*site.db*")).lower()
        assert (b"zebrafinch" in kept, b"dora marsh" in kept) == (False, False)
        assert (labels(SCAM, CHAT), run_json("inspect")["messages"]) == (["spam", "spam"], 296)


def days_later(days):
    return breaking("spamlogit.base.times.now", f"return real() + {days} * 86_400_000_000")
