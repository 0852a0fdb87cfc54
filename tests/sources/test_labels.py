"""Which values become spam and ham, and how a command says so."""

import json
from pathlib import Path

import pytest

import spamlogit
from spamlogit import SpamlogitError
from spamlogit.base.labels import Labels
from spamlogit.sources.dataset import load_dataset
from spamlogit.sources.options import ReadOptions
from tests.support import CASES, CHAT, SCAM, run, run_json, run_json_lines

pytestmark = pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")
TEXTS = [f"{text} {word}" for word in ("today", "again", "soon") for text in (SCAM, CHAT)]


def read(content, name="data.csv", **named):
    Path(name).write_text(content)
    return load_dataset([name], options=ReadOptions(labels=Labels(**named)))


def table(column, spam, ham):
    rows = (f'"{text}",{ham if at % 2 else spam}\n' for at, text in enumerate(TEXTS))
    return f"text,{column}\n{''.join(rows)}"


@pytest.mark.parametrize(("no", "yes"), [("0", "1"), ("FALSE", "TRUE"), ("n", "y"), ("-1", "+1")])
@pytest.mark.parametrize(
    "column",
    ["is_ham", "not_spam", "approved", "legit", "Ham", "isHam", "Is Not Spam?", "ham_flag"],
)
def test_yes_is_ham_in_a_column_that_names_ham(column, no, yes):
    assert read(table(column, spam=no, ham=yes)).is_spam.tolist() == [True, False] * 3


def test_that_holds_in_json_and_beside_other_flags():
    rows = [{"text": t, "pinned": True, "approved": bool(at % 2)} for at, t in enumerate(TEXTS)]
    found = read("".join(json.dumps(row) + "\n" for row in rows), "data.jsonl")
    assert found.is_spam.tolist() == [True, False] * 3


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (table("is_ham", "spam", "ham"), {}),
        (table("is_ham", "1", "0"), {"spam_labels": ["1"]}),
        (table("is_spam", "1", "0"), {}),
        (table("label", "+1", "\N{MINUS SIGN}1"), {}),
        (table("status", "abuse", "fine"), {"ham_labels": ["fine"]}),
    ],
)
def test_words_options_and_other_columns_keep_their_meaning(content, named):
    assert read(content, **named).is_spam.tolist() == [True, False] * 3


def test_minus_one_beside_zero_is_refused_in_a_file_and_in_python():
    with pytest.raises(SpamlogitError, match="both -1 and 0"):
        read(table("label", "1", "0") + "not looked at,-1\n")
    with pytest.raises(SpamlogitError, match="both -1 and 0"):
        spamlogit.train(["a", "b", "c"], [1, 0, -1])


@pytest.mark.parametrize(
    ("options", "spam", "ham", "skipped"),
    [
        (["--spam-label", "abuse"], ["abuse", "phishing", "spam"], ["approved"], 10),
        (["--ham-label", "approved"], ["abuse", "phishing", "spam"], ["approved"], 10),
        (["--spam-label", "abuse", "--ham-label", "approved"], ["abuse"], ["approved"], 30),
        (["--spam-label", "abuse", "--spam-label", "Pending"], None, ["approved"], 0),
    ],
)
def test_named_labels(options, spam, ham, skipped):
    report = run_json("train", CASES / "labels/statuses.csv", *options)
    (data,) = report["data"]
    assert data["spam_labels"] == dict.fromkeys(
        spam or ["abuse", "phishing", "spam", "pending"], 10
    )
    assert (data["ham_labels"], report["skipped"]) == (dict.fromkeys(ham, 10), skipped)


@pytest.mark.parametrize("undecided", ["pending", "Unknown", "needs_review", "?"])
def test_an_undecided_row_has_no_label(undecided):
    found = read(table("label", "spam", "ham") + f"hello there,{undecided}\n")
    assert (len(found.messages), found.skipped) == (6, 1)


@pytest.mark.parametrize("command", [["train"], ["evaluate", "--cv", 2], ["roc", "--cv", 2]])
def test_each_command_says_what_it_read_as_what(command):
    said = run(*command, CASES / "labels/is_ham.csv").err
    assert "text from 'text', labels from 'is_ham': spam is '0' (40); ham is '1' (40)" in said


@pytest.mark.parametrize("name", ["is_ham.csv", "fasttext.txt"])
def test_the_same_messages_in_another_form(name):
    one, other = (load_dataset([str(CASES / "labels" / each)]) for each in (name, "plusminus.csv"))
    assert (one.messages, one.is_spam.tolist()) == (other.messages, other.is_spam.tolist())
    assert (one.messages[0], one.is_spam[0]) == (
        "The kids are playing at the station after lunch",
        False,
    )


def test_fasttext_has_its_label_anywhere_and_a_line_without_one_is_counted():
    found = read(
        "win cash __label__1\n\n__label__0 see you, kim\r\nno label\n__label__0 ok\n", "a.txt"
    )
    assert found.messages == ["win cash", "see you, kim", "ok"]
    assert (found.is_spam.tolist(), found.skipped) == ([True, False, False], 1)


def test_a_stray_quote_costs_only_its_row():
    done = run("train", CASES / "labels/stray-quote.csv", "--format", "json")
    assert (json.loads(done.out)["messages"], "stray quote: line 32" in done.err) == (79, True)


def test_many_stray_quotes_mean_another_way_of_quoting():
    with pytest.raises(SpamlogitError, match=r"data\.csv:8: .*quote"):
        read(table("label", "spam", "ham") + '"he said \\"hi\\" to me",ham\n' * 3)


@pytest.mark.parametrize(
    "stamp",
    [
        "04/03/2025, 10:15 - ",
        "3/4/25, 9:05\u202fPM - ",
        "\u200e[04.03.25, 10:15:07] ",
        "2025/03/04 10:15 - ",
        "04/03/2025,\u00a010:15\u00a0\u2013\u00a0",
    ],
)
def test_a_whatsapp_export_is_a_table_of_messages(saved, stamp):
    lines = f"{stamp}Kim joined", f"{stamp}Robin Vale: {SCAM}", "now: really", f"{stamp}Kim: {CHAT}"
    Path("chat.txt").write_text("\n".join(lines) + "\n")
    found = run_json_lines("predict", "-i", "chat.txt")
    assert [(each["record"]["author"], each["text"]) for each in found] == [
        ("Robin Vale", f"{SCAM}\nnow: really"),
        ("Kim", CHAT),
    ]
    assert len(load_dataset([], ["chat.txt"]).messages) == 2


def test_a_piped_whatsapp_export_keeps_its_lines_and_is_scored_without_date_and_name(saved):
    lines = [f"04/03/2025, 10:15 - Robin Vale: {text}\n" for text in (SCAM, CHAT)]
    assert run("predict", stdin="".join(lines)).out == run("predict", SCAM, CHAT).out
    assert run("predict", "--only", "spam", stdin="".join(lines)).out == lines[0]
