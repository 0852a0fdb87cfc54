import os
from pathlib import Path

import pytest

from spamlogit.journal import verdicts
from spamlogit.journal.search import terms_in
from spamlogit.service.history import verdicts_in
from tests.support import (
    CHAT,
    EVERYDAY,
    SCAM,
    error_of,
    mail,
    read_rows,
    run,
    run_json,
    run_json_lines,
)

pytestmark = pytest.mark.usefixtures("journalled")


def ids(*arguments):
    return [verdict["id"] for verdict in run_json_lines("history", *arguments)]


def test_a_verdict_has_the_keys_that_history_gives(site):
    verdict = site.judge(SCAM, author="kim", user="forum", ref=17)
    recorded = run_json("history")
    assert (recorded.pop("sender"), recorded.pop("website")) == (None, None)
    assert recorded == {key: getattr(verdict, key) for key in recorded}
    assert (recorded["ref"], recorded["text"], recorded["model"]) == ("17", SCAM, site.model.id)
    assert os.stat("site.db").st_mode & 0o077 == 0


def test_each_option_narrows_the_list(site, days_ago):
    days_ago(3)
    site.judge(SCAM, author="kim")
    days_ago(0)
    site.judge(CHAT, user="ann")
    site.judge(mail(SCAM, headers="Message-ID: <7@example.org>\n"))
    site.judge('100% "quoted" OR 中文消息')
    assert ids() == [4, 3, 2, 1]
    assert ids("cash", "winner") == [3, 1]
    assert ids('"quoted" OR') == ids("文消") == ids("--limit", 1) == [4]
    assert ids("--label", "spam", "--since", "1d", "cash") == [3]
    assert ids("--ref", "7@example.org") == ids("--author", "A@example.org") == [3]
    assert (ids("--author", "kim"), ids("--user", "Ann")) == ([1], [2])
    assert "--since" in error_of("history", "--since", "last spring")


def test_a_verdict_keeps_the_reasons_that_it_had(site):
    site.teach("Claim your FREE table", "ham")
    then = run_json("predict", "--explain", SCAM)["reasons"]
    verdict = site.judge(SCAM)
    site.teach(SCAM, "ham")
    assert run_json("history", "--id", verdict.id)["reasons"] == then
    assert run_json("predict", "--explain", SCAM)["reasons"] != then


def test_filter_records_a_mails_own_bytes(saved):
    run("filter", stdin=(raw := mail(SCAM) + b"\xff\r\n"))
    assert run("history", "--id", 1, "--raw").stdout == raw


def test_predict_records_only_when_asked_by_the_option(saved):
    run("predict", SCAM)
    assert ids() == []
    Path("posts.csv").write_text(f'who,text\nkim,"{CHAT}"\n')
    asked = "-i", "posts.csv", "--author-column", "who", "--journal", "site.db"
    assert [run_json("predict", *asked)["id"]] == ids("--author", "kim")


def test_a_message_stays_text_in_the_tables(site):
    site.teach(site.judge(text := "\x1b[2J[red]hi", author="\x1b]0;x", user="\x07"), "ham", by=text)
    for command in ["history"], ["history", "--id", 1], ["lessons"]:
        shown = run(*command).out
        assert "[red]hi" in shown
        assert not set(shown) & set("\x1b\x07")


def test_the_queue_offers_doubt_and_lots_and_one_of_each_campaign(site):
    verdicts = [site.judge(text) for _, text in read_rows(EVERYDAY)[:150]]
    most, second, *_ = sorted(verdicts, key=lambda verdict: abs(verdict.log_odds))
    site.teach(second, second.label)
    copies = {site.judge(most.text + "!" * count).id for count in range(1, 9)} | {most.id}
    queue = run_json_lines("history", "--queue", "--limit", 18)
    assert [offer["picked"] for offer in queue].count("random") == 3
    (offer,) = (offer for offer in queue if offer["id"] in copies)
    assert {offer["id"], *offer["copies"]} >= copies
    assert second.id not in [offer["id"] for offer in queue]
    assert all(0.05 < o["probability"] < 0.995 for o in queue if o["picked"] == "doubt")


@pytest.mark.parametrize("command", [["history"], ["lessons"], ["undo", 1], ["refit"]])
def test_without_a_journal_it_says_how_to_name_one(saved, command):
    assert "--journal" in error_of(*command, env={"SPAMLOGIT_JOURNAL": ""})


@pytest.mark.parametrize(
    ("text", "found", "missed"),
    [
        ("Please subscribe now", ["subs", "subscri", "SUBSCRIBE"], ["subscribed", "scribes"]),
        ("Meet at the Café", ["cafe", "CAFÉ", "cafe\u0301"], ["cafes"]),
        ("I don\u2019t know", ["don't", "don\u2019t know"], ["know don't"]),
        ("무료대출을 받으세요", ["대출", "무료대출을"], ["출대"]),
    ],
)
def test_a_search_finds_a_word_as_people_type_it(site, text, found, missed):
    site.judge(text, author="Kim Lee")
    assert [ids(words) for words in [*found, "kim"]] == [[1]] * (len(found) + 1)
    assert not any(map(ids, missed))


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("scrib", [1]),
        ("NSUBSCRI", [1]),
        ("cafe", [1]),
        ("5551", [1]),
        ("€", [1]),
        ("zq", [1]),
        ("qz", []),
        ("ino.exam", [2]),
        ("/hidden-pa", [2]),
        ("oberta@sho", [2]),
        ("hopkeep", [2]),
        ("息", [3]),
        ('"e now"', [2, 1]),
        ("a\0\udc80b", []),
    ],
)
def test_a_search_finds_any_part_of_a_word_an_address_or_a_link(site, typed, found):
    site.judge("Unsubscribe now at the Café: 0800555123, 5 € zq")
    link = '<a href="https://casino.example/hidden-page">Come now</a>'
    site.judge(
        mail(link, headers="Content-Type: text/html\n", sender="Shopkeeper <roberta@shop.example>")
    )
    site.judge("中文消息")
    search = verdicts.Search(words=terms_in(typed))
    assert [entry.id for entry in verdicts_in(site.journal_store.journal, search)] == found
