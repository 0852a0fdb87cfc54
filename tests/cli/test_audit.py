import csv
import io
import json
from pathlib import Path

import pytest

from tests.support import SAMPLE, error_of, read_rows, run, run_json, write_rows
from tests.terminal import Terminal

FLIPPED = range(3, 295, 18)
OTHER = {"spam": "ham", "ham": "spam"}


@pytest.fixture
def noisy():
    return [(OTHER[y] if at in FLIPPED else y, t) for at, (y, t) in enumerate(read_rows())]


def test_flipped_labels_come_first_with_their_lines(noisy):
    path = write_rows(Path("noisy.tsv"), noisy)
    suspects = run_json("audit", path, "--top", 10)["suspects"]
    places = [int(suspect["source"].removeprefix("noisy.tsv:")) - 1 for suspect in suspects]
    assert len(set(places) & set(FLIPPED)) >= 9
    assert [(s["label"], s["text"]) for s in suspects] == [noisy[at] for at in places]
    rows = csv.DictReader(io.StringIO(run("audit", path, "--top", 10, "--format", "csv").out))
    assert [row["source"] for row in rows] == [suspect["source"] for suspect in suspects]
    assert suspects[0]["source"] in run("audit", path).out
    assert "spamlogit audit" in run("train", path).err
    assert "spamlogit audit" not in run("train", SAMPLE).err


def test_both_sides_of_a_conflict_are_listed():
    label, text = read_rows()[0]
    path = write_rows(Path("t.tsv"), [*read_rows(), (label, text), (OTHER[label], text.upper())])
    found = [
        (s["source"], s["label"]) for s in run_json("audit", path)["suspects"] if s["conflict"]
    ]
    assert found == [("t.tsv:297", OTHER[label]), ("t.tsv:1", label)]
    assert "spamlogit audit" in run("train", path, "-q").err


def as_csv(rows):
    text = io.StringIO()
    cells = [(at, t, int(y == "spam"), "=kept") for at, (y, t) in enumerate(rows)]
    csv.writer(text).writerows([("id", "text", "label", "note"), *cells, (0, "unlabelled", "", "")])
    return text.getvalue()


def as_json_lines(rows):
    objects = ({"text": t, "spam": y == "spam", "more": [1]} for y, t in rows)
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in objects)


def as_tsv(rows):
    return "".join(f"{label.upper()}\t{text}\n" for label, text in rows)


@pytest.mark.parametrize(
    ("suffix", "written", "ending"),
    [("csv", as_csv, "q"), ("jsonl", as_json_lines, "\x03"), ("tsv", as_tsv, "q")],
)
def test_fix_changes_those_labels_and_nothing_else(noisy, suffix, written, ending):
    Path(f"in.{suffix}").write_bytes(written(noisy).encode())
    first, second = run_json("audit", f"in.{suffix}", "--top", 2)["suspects"]
    terminal = Terminal("audit", f"in.{suffix}", "--fix", f"out.{suffix}")
    for key in OTHER[first["label"]][0], OTHER[second["label"]][0], "u", "k", ending:
        terminal.answer(key)
    assert "1 label changed" in terminal.end()[1]
    noisy[noisy.index((first["label"], first["text"]))] = OTHER[first["label"]], first["text"]
    assert Path(f"out.{suffix}").read_bytes().decode() == written(noisy)


def test_fix_needs_a_terminal_and_a_new_file():
    assert "terminal" in error_of("audit", SAMPLE, "--fix", "out.tsv")
    Path("out.tsv").write_text("precious")
    assert "it exists" in Terminal("audit", SAMPLE, "--fix", "out.tsv").end()[1]
    assert Path("out.tsv").read_text() == "precious"
