"""Groups, time, and the stricter gates."""

import csv
from datetime import date, timedelta
from pathlib import Path

import pytest

import spamlogit
from tests.support import (
    CHAT,
    EVERYDAY,
    SAMPLE,
    SCAM,
    error_of,
    gibberish,
    mail,
    mbox,
    read_rows,
    run,
    run_json,
    write_rows,
)


def write_csv(rows):
    with open("data.csv", "w", newline="") as file:
        csv.writer(file).writerows([("label", "text", "extra"), *rows])
    return "data.csv"


def day(number):
    return (date(2024, 1, 1) + timedelta(number)).isoformat()


@pytest.fixture
def dated():
    """Newest first, so that the order of the file cannot pass for that of time."""
    return [(*row, day(-at)) for at, row in enumerate(read_rows()[:200])]


@pytest.mark.parametrize("split", [["--cv", 4], ["--test-size", 0.5]])
def test_no_group_is_on_both_sides(split):
    """Only an author's signature tells the label, so an honest split scores at chance."""
    names, texts = gibberish(60, seed=1), gibberish(600)
    rows = [
        (["spam", "ham"][at % 2], f"{t} {names[at % 60][:20]}", at % 60)
        for at, t in enumerate(texts)
    ]
    assert run_json("evaluate", write_csv(rows), *split)["auc"] > 0.99
    report = run_json("evaluate", "data.csv", *split, "--group-by", "extra")
    assert report["auc"] < 0.8
    assert {group["messages"] for group in report["groups"].values()} == {10}
    assert run_json("roc", "data.csv", *split, "--group-by", "EXTRA")["auc"] == report["auc"]


def test_groups_by_file_and_a_gate_on_each(saved):
    options = "evaluate", SAMPLE, EVERYDAY, "--group-by", "file"
    whole, alone = run_json(*options), run_json("evaluate", EVERYDAY)
    assert whole["groups"][str(EVERYDAY)]["confusion"] == alone["confusion"]
    gate = "--min-f1", (whole["f1"] + alone["f1"]) / 2
    run(*options, *gate)
    gates = run_json(*options, *gate, "--each-group", code=1)["gates"]
    assert [g.get("group") for g in gates if not g["passed"]] == [str(EVERYDAY)]


def test_by_time_scores_the_newest_and_counts_the_undated(dated):
    # The newest labels are reversed, which a model of the past cannot know.
    rows = [
        ({"spam": "ham", "ham": "spam"}[y] if at < 60 else y, t, d)
        for at, (y, t, d) in enumerate(dated)
    ]
    write_csv([*rows, ("ham", CHAT, ""), ("spam", SCAM, "soon")])
    report = run_json("evaluate", "data.csv", "--by-time", "extra", "--plot", "time.svg")
    assert (report["messages"], report["skipped"], report["auc"] < 0.05) == (60, 2, True)
    assert report["periods"][0]["from"].startswith(day(-59))
    assert "Ham blocked" in Path("time.svg").read_text()
    assert "2 rows with no date: data.csv:202" in run("roc", "data.csv", "--by-time", 3).err


def test_periods_in_turn(dated):
    folds = run_json("evaluate", write_csv(dated), "--by-time", "extra", "--cv", 3)["folds"]
    assert [(f["messages"], f["to"][:10]) for f in folds] == [(50, day(n)) for n in (-100, -50, 0)]


def test_no_period_learns_from_a_later_one():
    """From day 1, spam has a mark. The model that scores day 1 cannot know it."""
    marked = [(at % 2, at // 100, t) for at, t in enumerate(gibberish(300))]
    rows = [(y, t + " zzqq" * (y and when > 0), day(when)) for y, when, t in marked]
    first, second = run_json("evaluate", write_csv(rows), "--by-time", "extra", "--cv", 2)["folds"]
    assert first["auc"] < 0.8 < second["auc"]


def test_a_copy_in_the_past_does_not_give_the_answer_away():
    rows = [(at % 2, t, day(when)) for when in (0, 1) for at, t in enumerate(gibberish(100))]
    rows += [(at % 2, t, day(0)) for at, t in enumerate(gibberish(100, seed=1))]
    assert run_json("evaluate", write_csv(rows), "--by-time", "extra")["auc"] < 0.7


def test_mail_goes_by_its_arrival(dated):
    for kind in "spam", "ham":
        headers = "Received: by mx; {}\nDate: 1 Jan 1999 00:00 +0000\n".format
        Path(kind).write_bytes(
            mbox(*(mail(t, headers=headers(d)) for y, t, d in dated if y == kind))
        )
    report = run_json("evaluate", "--spam", "spam", "--ham", "ham", "--by-time", "date")
    assert report["periods"][-1]["to"].startswith(day(0))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--by-time", "when"], "'label', 'text', 'extra'"),
        (["--by-time", "text"], "are not dates"),
        (["--by-time", "extra", "--cv", 500], "too much alike"),
        (["--group-by", "label", "--cv", 3], "gives 2 groups"),
        (["--group-by", "label", "--cv", 2], "without both spam and ham"),
        (["--each-group"], "--group-by"),
        (["--fail-if-blocks-more"], "--against"),
    ],
)
def test_a_bad_split_is_named(dated, options, cause):
    assert cause in error_of("evaluate", write_csv(dated), *options)


def test_strict_and_skip_trained(saved):
    fresh = read_rows(EVERYDAY)[:20]
    mixed = write_rows(Path("mixed.tsv"), fresh + read_rows()[:5])
    done = run("evaluate", mixed, "--strict", code=1)
    assert "--skip-trained" in done.err
    report = run_json("evaluate", mixed, "--skip-trained", "--strict")
    assert (report["messages"], report["overlap"], report["skipped"]) == (20, 5, 0)
    gappy = write_rows(Path("gappy.tsv"), [*fresh, ("", CHAT)])
    assert run_json("evaluate", gappy, "--strict", code=1)["skipped"] == 1
    assert "every message" in error_of("evaluate", SAMPLE, "--skip-trained")


def test_blocking_more_ham_fails_its_own_gate(model):
    for name, threshold in ("old", 0.9999), ("new", 0.5):
        model.save(name)
        copy = spamlogit.load(name)
        copy.info["threshold"] = threshold
        copy.save(name)
    options = "evaluate", EVERYDAY, "-m", "new", "--against", "old"
    run(*options, "--fail-if-worse")
    against = run_json(*options, "--fail-if-blocks-more", code=1)["against"]
    assert against["ham_p_value"] == pytest.approx(0.5 ** against["ham_broken"])
