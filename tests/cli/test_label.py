import csv
import io
from pathlib import Path

import pytest

from tests.support import CHAT, SCAM, error_of, run, run_json
from tests.terminal import Terminal

LABEL = "label", "pool.txt", "-o", "labels.csv"


@pytest.fixture
def truth(sample):
    labels = dict(zip(*sample, strict=True))
    Path("pool.txt").write_text("".join(f"{text}\n{text.upper()}\n" for text in labels))
    return labels


def saved_rows():
    with open("labels.csv", newline="") as file:
        return list(csv.DictReader(file))


def next_rows(count):
    return list(csv.DictReader(io.StringIO(run(*LABEL, "--next", count).out, newline="")))


def test_a_sitting_gives_a_file_that_train_knows_for_hard_cases(truth):
    squeezed = {"".join(text.split()): label[0] for text, label in truth.items()}
    terminal = Terminal(*LABEL, "--budget", 60)
    for _ in range(60):
        terminal.answer(lambda text: squeezed["".join(text.split())])
    code, rest = terminal.end()
    assert (code, "10 picked at random" in rest) == (0, True)
    assert [truth[row["text"]] for row in saved_rows()] == [row["label"] for row in saved_rows()]
    assert len({row["text"].lower() for row in saved_rows()}) == 60
    assert "picked 50 messages because they are hard" in run("train", "labels.csv").err
    assert run_json("train", "labels.csv")["random_validation"]["messages"] == 10


def test_skip_undo_ctrl_c_and_resume(truth):
    terminal = Terminal(*LABEL)
    first, skipped, third, _ = map(terminal.answer, ["s", "\x1b[Hxk", "s", "u"])
    assert terminal.answer("h") == third != skipped
    terminal.card()
    terminal.child.sendintr()
    assert terminal.end()[0] == 130
    assert [(r["text"], r["label"]) for r in saved_rows()] == [(first, "spam"), (third, "ham")]
    terminal = Terminal(*LABEL)
    assert "2 labels" in terminal.card()[0]
    terminal.child.send("uq")  # another sitting's answers are not taken back
    assert (terminal.end()[0], len(saved_rows())) == (0, 2)


def test_other_peoples_labels_count_and_keep_their_columns():
    Path("pool.txt").write_text(f"{SCAM}\n{CHAT}\n")
    Path("labels.csv").write_text(f"by;label;text\nimport;spam;{SCAM.lower()}")
    terminal = Terminal(*LABEL)
    assert terminal.answer("h") == CHAT
    assert "no message is left" in terminal.end()[1]
    assert Path("labels.csv").read_text().endswith(f"{SCAM.lower()}\n;ham;{CHAT}\n")


def test_a_message_stays_text_on_the_screen_and_in_the_file():
    Path("pool.txt").write_text("=1+1 [red]\x1b[2Jwin\n")
    terminal = Terminal(*LABEL)
    assert terminal.answer("s") == "=1+1 [red]\\x1b[2Jwin"
    terminal.end()
    assert saved_rows()[0]["text"].startswith("'=1+1")
    assert next_rows(5) == []


def test_next_asks_nothing_and_prefers_what_the_model_doubts(truth):
    assert "--next" in error_of(*LABEL)
    assert len(next_rows(1000)) == len(truth)
    assert not Path("labels.csv").exists()
    with open("labels.csv", "w", newline="") as file:
        known = list(truth.items())[:100]
        csv.writer(file).writerows([("text", "label"), *known])
    rows = next_rows(20)
    assert {row["label"] for row in rows} == {""}
    assert not {row["text"] for row in rows} & dict(known).keys()
    run("train", "labels.csv", "--from", "starter")
    doubted = [row["text"] for row in rows if row["spam_picked"] == "doubt"]
    answers = run("predict", *doubted).out.splitlines()
    assert all(0.02 < float(answer.split()[1]) < 0.98 for answer in answers)
