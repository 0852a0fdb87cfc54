"""A model reads `%23` in a link as `#`. Whatever writes a user's text back must not."""

import csv
import io
from pathlib import Path

import pytest

from tests.support import CASES, SAMPLE, run

TEXT = "WINNER! Claim your FREE cash prize at a.example/x%23y%20z\u3164now"


@pytest.mark.parametrize(
    "command",
    [
        ["predict", "-i", "wrong.txt", "--format", "json"],
        ["predict", "-i", "wrong.txt", "--format", "csv"],
        ["label", "wrong.txt", "-o", "labels.csv", "--next", 1],
        ["audit", SAMPLE, "--ham", "wrong.txt", "--format", "csv"],
        ["evaluate", SAMPLE, "--ham", "wrong.txt", "--errors", 5, "--format", "json"],
        ["history", "--format", "csv"],
        ["lessons", "--format", "csv"],
    ],
    ids=lambda command: command[0],
)
def test_each_command_writes_it_back_unchanged(saved, journalled, command):
    Path("wrong.txt").write_text(f"{TEXT}\n")
    run("predict", "--journal", "site.db", TEXT)
    run("learn", "--as", "ham", "--user", "ann", TEXT)
    assert TEXT in run(*command).out.replace("\\u3164", "\u3164")


def test_answers_join_back_to_the_pool():
    pool = CASES / "files/percent-in-pool.csv"
    asked = run("label", pool, "-o", "labels.csv", "--next", 100).out
    texts = {row["text"] for row in csv.DictReader(io.StringIO(asked))}
    assert texts == {row["text"] for row in csv.DictReader(io.StringIO(pool.read_text()))}
    Path("labels.csv").write_text(asked.replace(",,", ",ham,"))
    assert len(run("label", pool, "-o", "labels.csv", "--next", 100).out.splitlines()) == 1
