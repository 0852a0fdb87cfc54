from pathlib import Path

import pytest
from scipy.stats import binomtest

import spamlogit
from tests.support import (
    EVERYDAY,
    SAMPLE,
    error_of,
    gibberish,
    read_rows,
    run,
    run_json,
    write_rows,
)

pytestmark = pytest.mark.usefixtures("saved")
SIGNATURES = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}


def test_the_saved_model_is_scored_with_its_mistakes_listed(model):
    rows = read_rows(EVERYDAY)
    verdicts = model.predict([text for _, text in rows])
    wrong = sum(label != verdict for (label, _), verdict in zip(rows, verdicts, strict=True))
    report = run_json("evaluate", EVERYDAY, "--errors", 999)
    assert report["confusion"]["fp"] + report["confusion"]["fn"] == len(report["errors"]) == wrong
    doubts = [abs(error["probability"] - 0.5) for error in report["errors"]]
    assert doubts == sorted(doubts, reverse=True)
    for error in report["errors"]:
        assert rows[int(error["source"].rpartition(":")[2]) - 1] == (error["label"], error["text"])


@pytest.mark.parametrize("command", ["evaluate", "roc"])
def test_overlap_with_the_training_data_is_warned_of(command):
    assert "--cv" in run(command, SAMPLE, "-q").err
    assert run(command, EVERYDAY, "-q").err == ""


def test_fresh_models_write_no_file(saved):
    saved.unlink()
    report = run_json("evaluate", SAMPLE, "--cv", 3)
    assert len(report["folds"]) == 3
    assert sum(fold["messages"] for fold in report["folds"]) == report["messages"] == 295
    assert (
        run_json("evaluate", SAMPLE, "--test-size", 0.2, "--preset", "baseline")["messages"] == 59
    )
    assert not saved.exists()


def test_gates_judge_the_figure_and_the_report_is_printed_either_way():
    recall = run_json("evaluate", EVERYDAY)["recall"]
    assert run_json("evaluate", EVERYDAY, "--min-recall", recall)["gates"][0]["passed"]
    done = run(
        "evaluate",
        EVERYDAY,
        "--min-recall",
        recall + 1e-9,
        "--max-fpr",
        0,
        "--min-auc",
        0.1,
        code=1,
    )
    assert "Predicted spam" in done.out
    assert [flag in done.err for flag in ("--min-recall", "--max-fpr", "--min-auc")] == [
        True,
        True,
        False,
    ]


def test_a_gate_on_an_undefined_figure_is_missed():
    report = run_json("evaluate", "-", "--min-recall", 0, stdin="ham\thi there\n", code=1)
    assert report["gates"] == [{"name": "min-recall", "limit": 0, "value": None, "passed": False}]


def test_a_worse_model_fails_the_paired_test():
    rows = read_rows(EVERYDAY)
    labels, texts = zip(*rows[:200], strict=True)
    spamlogit.train(texts, labels).save("better")
    gate = "evaluate", EVERYDAY, "--fail-if-worse", "--against"
    against = run_json(*gate, "better", code=1)["against"]
    assert against["left_out"] >= 200
    changed = against["fixed"] + against["broken"]
    expected = binomtest(against["broken"], changed, alternative="greater").pvalue
    assert against["p_value"] == pytest.approx(expected)
    assert (
        run_json(*gate, "spamlogit.joblib", "-m", "better")["against"]["fixed"] == against["broken"]
    )
    assert run_json("evaluate", SAMPLE, *gate[2:], "better", code=1)["against"]["p_value"] is None


def test_a_perfect_curve_runs_along_the_whole_top():
    top = next(line for line in run("roc", SAMPLE).out.splitlines() if line.startswith("100%"))
    assert len(top.partition("┤")[2].replace(" ", "")) == 72


def test_roc_in_every_format():
    report = run_json("roc", EVERYDAY)
    assert report["auc"] == run_json("evaluate", EVERYDAY)["auc"]
    assert len(report["operating_points"]) == 4
    lines = run("roc", EVERYDAY, "--format", "tsv").out.splitlines()
    points = [[float(cell) for cell in line.split("\t")] for line in lines]
    assert points[1:] == [list(point.values())[:3] for point in report["points"][1:]]


@pytest.mark.parametrize(
    ("command", "suffix"), [("roc", "png"), ("roc", "svg"), ("evaluate", "pdf")]
)
def test_pictures_and_tables(command, suffix):
    out = run(command, SAMPLE, "--cv", 3, "--plot", f"plot.{suffix}").out
    assert "AUC" in out
    assert max(map(len, out.splitlines())) <= 80
    assert Path(f"plot.{suffix}").read_bytes().startswith(SIGNATURES[suffix])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evaluate", SAMPLE, "--cv", 101], "100 spam"),
        (["evaluate", SAMPLE, "--cv", 1], "--cv"),
        (["evaluate", SAMPLE, "--test-size", 1], "--test-size"),
        (["evaluate", SAMPLE, "--cv", 2, "--test-size", 0.5], "not both"),
        (["evaluate", SAMPLE, "--preset", "baseline"], "need --cv"),
        (["evaluate", SAMPLE, "--min-f1", 90], "not from 0 to 1"),
        (["evaluate", SAMPLE, "--fail-if-worse"], "--against"),
        (["roc", SAMPLE, "--plot", "a.bmp"], ".png"),
        (["roc", "one.tsv"], "only one class"),
    ],
)
def test_bad_options(arguments, cause):
    write_rows(Path("one.tsv"), [("ham", "hi there")])
    assert cause in error_of(*arguments)


@pytest.mark.parametrize("split", [["--cv", 3], ["--test-size", 0.5]])
def test_fresh_models_score_random_labels_at_chance(split):
    rows = zip(["spam", "ham"] * 200, gibberish(400), strict=True)
    assert 0.35 < run_json("evaluate", write_rows(Path("noise.tsv"), rows), *split)["auc"] < 0.65


@pytest.mark.parametrize("split", [[], ["--cv", 2]])
def test_a_threshold_takes_the_place_of_the_models(split):
    report = run_json("evaluate", EVERYDAY, "--threshold", 0, *split)
    assert (report["threshold"], report["recall"], report["fpr"]) == (0, 1, 1)


@pytest.mark.parametrize(("broken", "code"), [(4, 0), (5, 1)])
def test_the_sign_test_is_at_5_percent(model, sample, broken, code):
    """Four broken verdicts and none fixed have p = 1/16, and five have p = 1/32."""
    texts, labels = sample
    opposite = spamlogit.train(texts, [label == "ham" for label in labels])
    opposite.save("opposite")
    fresh = [(labels[row], f"{texts[row]} ok") for row in range(broken)]
    gate = "-m", "opposite", "--against", "spamlogit.joblib", "--fail-if-worse"
    report = run_json("evaluate", write_rows(Path("fresh.tsv"), fresh), *gate, code=code)
    assert report["against"]["p_value"] == pytest.approx(0.5**broken)


def test_against_shows_both_models_and_says_when_the_sample_is_too_small(model):
    model.save("old")
    run("train", SAMPLE, "--threshold", 0.97)
    rows = read_rows(EVERYDAY)
    done = run("evaluate", write_rows(Path("few.tsv"), rows[:20]), "--against", "old")
    assert ("too small to tell" in done.out, "Old model" in done.out) == (True, True)
    against = run_json("evaluate", EVERYDAY, "--against", "old", "--errors", 99)["against"]
    assert against["old"]["recall"] > against["new"]["recall"]
    assert [mistake["label"] for mistake in against["newly_wrong"]] == ["spam"] * against["broken"]
    assert not run_json("evaluate", EVERYDAY, "-m", "old", "--against", "old")["against"]["too_few"]
