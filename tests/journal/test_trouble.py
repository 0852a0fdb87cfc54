"""A journal in trouble stops no mail, and takes no lesson."""

import contextlib
import os
import resource
import sqlite3
from pathlib import Path

import pytest

from tests.support import CHAT, SCAM, error_of, limit, mail, run, with_settings

pytestmark = pytest.mark.usefixtures("journalled")


@pytest.fixture(params=["locked", "damaged", "read-only", "full"])
def trouble(request, saved):
    """Gives the options for a command that is to meet it."""
    run("filter", stdin=mail())
    with contextlib.closing(sqlite3.connect("site.db")) as other:
        match request.param:
            case "locked":
                other.execute("BEGIN IMMEDIATE")
            case "damaged":
                Path("site.db").write_bytes(b"not a database" * 1_000)
            case "read-only":
                os.chmod("site.db", 0o400)
        is_full = request.param == "full"
        yield {
            "env": with_settings("spamlogit.journal.journal", PATIENCE_SECONDS=0.2),
            "preexec_fn": limit(resource.RLIMIT_FSIZE, 4_096) if is_full else None,
        }


def test_mail_still_gets_its_verdict(trouble):
    done = run("filter", stdin=mail(SCAM), **trouble)
    assert done.out.startswith("X-Spamlogit: spam")
    assert "warning: site.db" in done.err


def test_a_lesson_is_refused(trouble, saved):
    before = saved.read_bytes()
    assert "site.db" in error_of("learn", "--as", "spam", CHAT, **trouble)
    assert saved.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [("PRAGMA user_version = 99", "upgrade"), ("PRAGMA application_id = 1", "another program")],
)
def test_a_newer_journal_or_another_database_is_refused_and_left_alone(saved, change, cause):
    run("filter", stdin=mail())
    with contextlib.closing(sqlite3.connect("site.db")) as db:
        db.execute(change)
    before = Path("site.db").read_bytes()
    for command in ["history"], ["learn", "--as", "spam", CHAT]:
        assert cause in error_of(*command)
    assert Path("site.db").read_bytes() == before


def test_an_old_sqlite_is_refused_by_name(saved):
    env = with_settings("sqlite3", sqlite_version_info=(3, 32, 3), sqlite_version="'3.32.3'")
    assert "SQLite 3.34 or newer" in error_of("history", env=env)
    assert "3.32.3" in error_of("learn", "--as", "spam", CHAT, env=env)
