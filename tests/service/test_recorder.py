"""A server's verdicts get their ids at once, and reach the journal in the background."""

import contextlib
import sqlite3

import pytest

import spamlogit
from spamlogit.base import times
from spamlogit.journal import trainings
from spamlogit.journal.journal import drop_fact
from spamlogit.journal.verdicts import Search
from spamlogit.service import history, recorder
from spamlogit.service.wiring import Wiring
from tests.support import CHAT, until


@pytest.fixture
def troubles():
    return []


@pytest.fixture
def server(saved, troubles, monkeypatch):
    monkeypatch.setattr(recorder, "IDS_IN_STOCK", 4)
    monkeypatch.setattr(recorder, "PATIENCE_SECONDS", 0.01)
    wiring = Wiring(records="in the background", on_trouble=lambda _, lost: troubles.append(lost))
    with spamlogit.Filter(saved, "site.db", wiring=wiring) as spam_filter:
        yield spam_filter


def recorded_ids(server):
    server.judging.flush()
    found = history.verdicts_in(server.journal_store.journal, Search(limit=1_000))
    return [entry.id for entry in reversed(found)]


def test_a_burst_beyond_the_stock_still_gets_the_ids_that_are_recorded(server):
    ids = [id for count in (1, 50, 2) for id in server.judge_all([CHAT] * count).ids]
    assert len(set(ids) - {None}) == 53
    assert recorded_ids(server) == ids


def test_verdicts_wait_out_a_locked_journal_and_none_is_lost(server, troubles):
    with contextlib.closing(sqlite3.connect("site.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        server.judge_all([CHAT])
        until(lambda: troubles)
        assert server.judging.recorder.is_failing
    assert len(recorded_ids(server)) == 1
    assert (server.judging.recorder.is_failing, sum(troubles)) == (False, 0)


def test_old_verdicts_take_the_models_that_only_they_needed_with_them(saved, days_ago, monkeypatch):
    pruned = []
    with spamlogit.Filter(saved, "site.db", keep="1d") as site:
        monkeypatch.setattr(trainings, "prune", lambda db: pruned.append(times.now()))
        days_ago(3)
        site.judge(CHAT)
    assert not pruned
    days_ago(0)
    with spamlogit.Filter(saved, "site.db") as site:
        site.judge(CHAT)
    assert len(pruned) == 1


def test_a_program_drops_no_verdict_from_a_journal_that_knows_no_keep(saved, days_ago):
    days_ago(400)
    with spamlogit.Filter(saved, "site.db") as site:
        site.judge(CHAT)
        with site.journal_store.journal.writing() as db:
            drop_fact(db, "keep")
    days_ago(0)
    with spamlogit.Filter(saved, "site.db") as site:
        site.judge(CHAT)
        assert len(recorded_ids(site)) == 2
