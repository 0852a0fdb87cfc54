"""A released journal or rules file opens, whole, in every later release.

The files in the journal-N folders are never regenerated. A change to the schema is a new step in
`journal/schema.py`, and gets a new folder here when it is released.
"""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import spamlogit
from tests.support import run, run_json, run_json_lines

HERE = Path(__file__).parent


@pytest.fixture(params=[1, 2, 3])
def expected(request, journalled):
    """The journal is put in place, with its rules, and a model that lacks its lessons."""
    folder = HERE / f"journal-{request.param}"
    Path("site.db").write_bytes(gzip.decompress((folder / "site.db.gz").read_bytes()))
    shutil.copy(folder / "rules.toml", ".")
    model_format = {1: 3, 2: 4, 3: 4}[request.param]  # that of the model that it was kept with
    shutil.copy(HERE / f"format-{model_format}/default-text.joblib", "spamlogit.joblib")
    return json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("command", ["history", "lessons"])
def test_it_has_every_entry(expected, command):
    for found, then in zip(run_json_lines(command), expected[command], strict=True):
        assert found.items() >= then.items()


def test_its_words_and_mails_are_still_found(expected):
    found = run_json("history", "invoice")
    assert run("history", "--id", found["id"], "--raw").out == expected["mail"]


def test_its_lessons_users_and_rules_give_the_same_verdicts(expected):
    site = spamlogit.Filter("spamlogit.joblib", "site.db", "rules.toml", keep="36500d")
    for case in expected["verdicts"]:
        message = case["text"].encode() if case["is_mail"] else case["text"]
        verdict = site.judge(
            message, author=case["author"], user=case["user"], **case.get("sender", {})
        )
        if "url" in case.get("sender", {}):  # its reports once blocked it, and now only raise it
            assert verdict.log_odds > site.judge(message).log_odds + 0.9
            continue
        assert (verdict.label, verdict.rule) == (case["label"], case["rule"])
        assert verdict.probability == pytest.approx(case["probability"], abs=1e-5)


def test_it_still_has_the_training_data(expected):
    assert run_json("refit", "--settled", "2000-01-01")["replaced"]
    assert run_json("inspect")["messages"] == expected["refitted_on"]


def test_a_backup_of_release_4_restores_whole_and_is_replaced_by_its_journal(journalled):
    released = gzip.decompress((HERE / "journal-2/backup.db.gz").read_bytes())
    Path("nightly.db").write_bytes(released)
    then = json.loads((HERE / "journal-2/backup.json").read_text())
    assert run_json("backup", "--restore", "nightly.db")["id"] == then["id"]
    assert run_json_lines("lessons") == then["lessons"]
    assert run_json("backup", "nightly.db")["kept"] is None
    # Its model started from the journal's own, which a refit had trained on these.
    run("undo", "--by", "rogue")
    assert spamlogit.load("spamlogit.joblib").predict([then["lessons"][-1]["text"]]) == ["spam"]
    assert run_json("purge", "--author", "Dora Marsh")["purged"] == 1
