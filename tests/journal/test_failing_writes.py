"""Each write of a command fails in turn. The old state or the new one is whole, as it says.

Of a run of writes to one file, only the last is tried, unless EVERY_WRITE=1.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spamlogit
from spamlogit.journal import lessons, verdicts
from spamlogit.service.restore import restore
from tests.support import CHAT, SCAM, program, read_rows, run, write_rows

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="it replaces Linux's calls"),
    pytest.mark.usefixtures("journalled"),
    pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning"),
]
SECRET = "zebrafinch"
COMMANDS = {
    "backup": ["backup", "backup.db"],
    "restore": ["backup", "--restore", "backup.db"],
    "purge": ["purge", "--author", "eve"],
    "undo": ["undo", "--by", "rogue"],
    "refit": ["refit"],
}
EXIT_CODES = {"once": {0, 2}, "always": {0, 2}, "kill": {-9}}


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    built = tmp_path_factory.mktemp("c") / "failing_writes.so"
    warnings = "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"
    source = Path(__file__).with_name("failing_writes.c")
    subprocess.run([program("cc"), "-shared", "-fPIC", *warnings, source, "-o", built], check=True)
    return {"LD_PRELOAD": str(built)}


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """A folder whose journal, model and rules have all changed since its backup."""
    folder = tmp_path_factory.mktemp("site")
    here = {"cwd": folder, "env": {"SPAMLOGIT_JOURNAL": "site.db"}}
    run("train", write_rows(folder / "data.tsv", read_rows()[:24]), **here)
    (folder / "rules.toml").write_text("# as it was\n")
    with opened(folder) as site:
        site.judge("an earlier note", author="bo")
        run("backup", "backup.db", **here)
        run("purge", "--author", "bo", **here)
        site.teach(site.judge(f"{SCAM} {SECRET}", author="eve"), "ham", by="rogue")
        site.teach(CHAT, "spam")
    (folder / "rules.toml").write_text("# as it is\n")
    return folder


def opened(folder):
    return spamlogit.Filter(folder / "spamlogit.joblib", folder / "site.db", folder / "rules.toml")


def facts_of(model):
    return model.info["messages"], model.predict([f"{SCAM} {SECRET}", CHAT])


def state_of(folder):
    """As the next process finds it."""
    with opened(folder) as site, site.journal_store.journal.reading() as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return {
            "verdicts": [each.text for each in verdicts.find(db, verdicts.Search())],
            "lessons": [(each.text, each.undone) for each in lessons.find(db, lessons.Choice())],
            "model": facts_of(spamlogit.load(folder / "spamlogit.joblib")),
            "rules": (folder / "rules.toml").read_text(),
        }


def state_after(name, folder):
    if name != "backup":
        return state_of(folder)
    (elsewhere := folder / "restored").mkdir()
    files = {"backup": str(folder / "backup.db"), "model_path": None, "usual_model_path": ""}
    restore(str(elsewhere / "site.db"), **files)
    return state_of(elsewhere)


def writes_to_try(listed):
    if os.environ.get("EVERY_WRITE"):
        return range(1, len(listed) + 1)
    pairs = zip(listed, [*listed[1:], None], strict=True)
    return [n for n, (one, after) in enumerate(pairs, 1) if one != after or "rename" in one]


@pytest.mark.parametrize("how", EXIT_CODES)
@pytest.mark.parametrize("name", COMMANDS)
def test_the_old_state_or_the_new_is_whole_and_the_command_says_which(prepared, library, name, how):
    def fresh():
        shutil.rmtree("site", ignore_errors=True)
        return Path(shutil.copytree(prepared, "site"))

    old = state_after(name, fresh())
    listing = {"LIST_WRITES": str(Path("writes").resolve())}
    run(*COMMANDS[name], cwd=fresh(), env=library | listing)
    new, outcomes = state_after(name, Path("site")), set()
    assert new != old

    for number in writes_to_try(Path("writes").read_text().splitlines()):
        env = library | {"FAIL_AT": str(number), "FAIL_HOW": how}
        done = run(*COMMANDS[name], cwd=(folder := fresh()), env=env, code=None)
        said = f"write {number}: {done.out}{done.err}"
        assert done.returncode in EXIT_CODES[how], said
        assert "unexpected" not in said
        if done.returncode == 0 and name != "backup" and "next use" not in said:
            assert facts_of(spamlogit.load(folder / "spamlogit.joblib")) == new["model"], said
            assert (folder / "rules.toml").read_text() == new["rules"], said
        if done.returncode == 0 and name == "purge" and "traces" not in said:
            assert not any(SECRET.encode() in path.read_bytes() for path in folder.iterdir()), said
        found = state_after(name, folder)
        assert found in {0: [new], 2: [old], -9: [old, new]}[done.returncode], said
        outcomes.add(found == new)
    assert outcomes == ({False} if name == "backup" else {False, True})
