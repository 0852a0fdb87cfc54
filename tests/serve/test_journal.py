import contextlib
import re
import sqlite3
from pathlib import Path

import pytest

from tests.serve.running import serving, with_limits
from tests.support import CHAT, SAMPLE, SCAM, mail, run, run_json, run_json_lines, until

pytestmark = pytest.mark.usefixtures("journalled")
ADMIN = {"Authorization": "Bearer boss"}
TOKENS = {"SPAMLOGIT_ADMIN_TOKEN": "boss"}


@pytest.fixture
def keeper(saved):
    with serving("--allow-learn", env=TOKENS | with_limits(LOCK_SECONDS=0.2)) as running:
        yield running


def results(server, path):
    return server.http(path, **ADMIN)["results"]


def test_a_site_judges_polls_teaches_and_undoes(keeper):
    posts = [{"text": SCAM, "author": "kim", "ref": 7}, {"text": CHAT}]
    first, second = keeper.http("/v1/predict?user=forum", {"messages": posts})["results"]
    (found,) = results(keeper, "/v1/history?author=kim&words=cash")
    assert found.items() >= (first | {"ref": "7", "user": "forum"}).items()
    assert [v["id"] for v in results(keeper, f"/v1/history?after={first['id']}")] == [second["id"]]
    assert results(keeper, f"/v1/history?id={first['id']}")[0]["reasons"]
    assert len(results(keeper, "/v1/history?queue=true")) == 2

    assert keeper.http("/v1/learn?as=ham&by=mod", {"ids": [first["id"]]})["learned"] == 1
    assert keeper.labels(SCAM) == ["ham"]
    (lesson,) = results(keeper, "/v1/lessons?after=0")
    assert (lesson["by"], lesson["ref"]) == ("mod", "7")
    assert results(keeper, f"/v1/lessons?after={lesson['id']}") == []
    keeper.http("/v1/undo?bye=mod&since=1h", {}, status=400, **ADMIN)
    assert keeper.http("/v1/undo?by=mod", {}, **ADMIN) == {"undone": 1}
    assert keeper.labels(SCAM) == ["spam"]
    keeper.http("/v1/learn?as=ham", {"ids": [10**9]}, status=404)
    assert "cash" not in keeper.log


@pytest.mark.parametrize("env", [{}, {"SPAMLOGIT_TOKEN": "site"}])
def test_only_the_admin_token_shows_messages(saved, env):
    with serving("--allow-learn", env=env) as running:
        (token,) = re.findall(r"token=(\S{20,})", running.log)
        for path, body in ("/v1/history", None), ("/v1/lessons", None), ("/v1/undo?by=x", {}):
            running.http(path, body, status=401)
            running.http(path, body, status=401, Authorization="Bearer site")
            running.http(path, body, Authorization=f"Bearer {token}")


def test_verdicts_that_wait_are_written_before_it_stops(keeper):
    keeper.spamd("CHECK", mail(SCAM, headers="Message-ID: <1@a>\n"), "User: ann")
    keeper.process.terminate()
    assert keeper.process.wait() == 0
    assert run_json("history").items() >= {"user": "ann", "ref": "<1@a>", "label": "spam"}.items()


def test_a_locked_journal_stops_lessons_and_no_verdicts(keeper):
    keeper.labels(CHAT)
    with contextlib.closing(sqlite3.connect("site.db", timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert keeper.labels(SCAM) == ["spam"]
        keeper.http("/v1/learn?as=ham", {"texts": [SCAM]}, status=503)
        assert re.search(r"journal_errors_total [1-9]", keeper.http("/metrics"))
        assert "site.db" in keeper.log
    until(lambda: len(results(keeper, "/v1/history")) == 2)
    assert run_json_lines("lessons") == []


@pytest.mark.parametrize(("options", "for_others"), [(["--per-user"], b"False"), ([], b"True")])
def test_a_lesson_is_its_users_own_only_with_per_user(saved, options, for_others):
    with serving("--allow-learn", *options) as running:
        running.spamd("TELL", mail(), "Message-class: spam", "Set: local", "User: ann")
        assert b"Spam: True" in running.spamd("CHECK", mail(), "User: ann")
        assert b"Spam: " + for_others in running.spamd("CHECK", mail(), "User: bob")


def test_it_follows_other_processes_lessons(saved):
    with serving("--per-user") as running:
        assert b"Spam: False" in running.spamd("CHECK", mail(), "User: ann")
        run("learn", "--as", "spam", "--mail", "--user", "ann", stdin=mail())
        until(lambda: b"Spam: True" in running.spamd("CHECK", mail(), "User: ann"))


def test_it_refits_by_itself_and_keeps_answering():
    run("train", SAMPLE)
    run("learn", "--as", "ham", SCAM)
    with serving("--refit-every", "1s") as running:
        until(lambda: running.labels(SCAM) != ["ham"] or "a refit replaced" in running.log)
        assert running.labels(SCAM) == ["ham"]
        inspected = run_json("inspect")
        assert (inspected["messages"], inspected["id"]) == (296, running.http("/health")["model"])


def test_it_follows_its_rules_and_logs_a_mistake(saved):
    (rules := Path("rules.toml")).write_text("[flood]\ncopies = 3")
    with serving("--rules", rules) as running:
        post = {"messages": [{"text": CHAT, "author": "bob"}]}
        found = [running.http("/v1/predict", post)["results"][0]["rule"] for _ in range(3)]
        assert found == [None, None, "FLOOD"]
        rules.write_text('[block]\nphrases = ["lunch"]')
        until(lambda: running.spamd("SYMBOLS", mail()).endswith(b"BLOCK_PHRASE"))
        rules.write_text("[block")
        until(lambda: "not valid TOML" in running.log)
        assert running.labels(CHAT) == ["spam"]


def test_the_first_day_blocks_no_mail_and_says_how_far_it_has_got():
    with serving("--allow-learn", "-m", "new.joblib") as running:
        answer = running.spamd("SYMBOLS", mail(SCAM))
        assert b"Spam: False" in answer
        assert answer.endswith(b"WARMING_UP")
        until(lambda: "warming up" in running.log)
        running.http("/v1/learn?as=spam", mail(SCAM))
        until(lambda: running.http("/health")["warming_up"]["spam"] == 1)
        assert Path("new.joblib").exists()


def test_an_empty_user_teaches_nobody(saved):
    with serving("--allow-learn", "--per-user") as running:
        assert (
            "empty"
            in running.http("/v1/learn?as=ham&user=", {"texts": [SCAM]}, status=400)["error"]
        )
        running.http("/v1/learn?as=ham&user=%C3%89va", {"texts": [SCAM]})
        assert running.labels(SCAM) == ["spam"]
        (own,) = running.http("/v1/predict?user=%C3%A9va", {"texts": [SCAM]})["results"]
        assert own["label"] == "ham"
    assert "empty" in run("learn", "--as", "ham", SCAM, "--user", "", code=2).err
