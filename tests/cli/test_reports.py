"""The analyst's job: from a file to a report that can be believed, and handed on."""

import csv
import json
import os
import re
from pathlib import Path
from random import Random

import numpy as np
import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

import spamlogit
from tests.support import (
    CASES,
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

NEAR_COPIES = CASES / "reports/near-copies.tsv"
HOSTILE = (
    "<script>alert(1)</script> | `x` [a](http://a.example) @kim kim@a.example www.a.example \\"
)


def rows_in(path, **options):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, **options))


@pytest.fixture
def campaigns():
    """Arbitrary labels, and each message in copies with another name and link."""
    dice = Random(0)
    rows = [
        (("spam", "ham")[number % 2], f"Hi {name}, {text} {name}.example/{dice.random()}")
        for number, text in enumerate(gibberish(200))
        for name in ("Jo", "Ben", "Anastasia")
    ]
    return write_rows(Path("campaigns.tsv"), rows)


@pytest.mark.parametrize("split", [["--cv", 3], ["--test-size", 0.5]])
def test_near_copies_do_not_meet_across_a_split(campaigns, split):
    report = run_json("evaluate", campaigns, *split)
    assert (0.35 < report["auc"] < 0.65, report["distinct"]) == (True, report["messages"] // 3)


def test_nor_in_the_validation_of_train(campaigns):
    assert 0.35 < run_json("train", campaigns)["validation"]["auc"] < 0.65


def test_nor_across_groups():
    rows = [
        f"{label}\t{text}\t{at % 2}\n" for at, (label, text) in enumerate(read_rows(NEAR_COPIES))
    ]
    Path("a.tsv").write_text("label\ttext\tsite\n" + "".join(rows))
    assert "without both" in error_of("evaluate", "a.tsv", "--cv", 2, "--group-by", "site")


def test_train_reports_no_validation_on_one_campaign():
    rows = [("spam", f"{SCAM} {name}") for name in gibberish(1)[0].replace(" ", "")[:20]]
    rows = [
        (label, f"{text}{'x' * (at % 3)}y{'z' * (at // 9)}")
        for at, (label, text) in enumerate(rows)
    ]
    ham = [row for row in read_rows() if row[0] == "ham"]
    assert run_json("train", write_rows(Path("a.tsv"), rows + ham))["validation"] is None


def test_copies_do_not_narrow_an_interval(saved):
    rows = [row for row in read_rows(EVERYDAY) if len(row[1]) > 40]
    copies = [
        (label, f"{text} {name}") for label, text in rows for name in ("Jo", "Al", "Ed", "Bo")
    ]
    once, often = (run_json("evaluate", write_rows(Path("a.tsv"), some)) for some in (rows, copies))
    for name, interval in once["intervals"].items():
        assert np.ptp(often["intervals"][name]) > 0.75 * np.ptp(interval), name


@pytest.mark.parametrize("command", ["evaluate", "roc"])
def test_reversed_labels_are_named(command):
    run("train", CASES / "labels/plusminus.csv")
    assert "seem reversed" in run(command, CASES / "reports/reversed-labels.csv").err
    assert "reversed" not in run(command, CASES / "labels/plusminus.csv").err


def test_the_scores_join_back_to_the_input_and_add_up_to_the_report():
    rows = [[at, label, text] for at, (label, text) in enumerate(read_rows())]
    rows[3][1], rows[5][2] = "pending", "=1+1\nsecond line"
    with open("a.csv", "w", newline="") as file:
        csv.writer(file).writerows([["id", "spam_label", "text"], *rows])
    report = run_json("evaluate", "a.csv", "--cv", 3, "--scores", "s.csv")
    found = rows_in("s.csv")
    assert [row["id"] for row in found] == [str(row[0]) for row in rows]
    assert list(found[3].values())[1:] == ["pending", rows[3][2], "", "", "", ""]
    assert (list(found[0])[1], found[5]["text"]) == ("spam_label_given", "'=1+1\nsecond line")
    for number, fold in enumerate(report["folds"], 1):
        outcomes = [row["spam_outcome"] for row in found if row["spam_fold"] == str(number)]
        assert {cell: outcomes.count(cell) for cell in fold["confusion"]} == fold["confusion"]
    for row in found[4:]:
        assert (row["spam_label"] == "spam") == (float(row["spam_probability"]) >= 0.5)
        assert (row["spam_label"] == row["spam_label_given"]) == (row["spam_outcome"][0] == "t")


def test_the_scores_of_a_pipe_a_mailbox_and_undated_rows(saved, model):
    Path("junk").write_bytes(mbox(mail(SCAM)))
    piped = f"label,text\nham,=see you\n,no label\nspam,{SCAM.replace(',', '')}\n"
    run("evaluate", "-", "--spam", "junk", "--scores", "s.jsonl", stdin=piped)
    found = [json.loads(line) for line in Path("s.jsonl").read_text().splitlines()]
    assert [row["spam_outcome"] for row in found] == ["tn", None, "tp", "tp"]
    assert found[0]["spam_probability"] == pytest.approx(model.predict_proba(["=see you"])[0])
    assert found[3]["source"] == "junk:1"

    dated = (
        f"{'' if at == 0 else f'2024-01-{at // 12 + 1:02}'}\t{label}\t{text}\n"
        for at, (label, text) in enumerate(read_rows())
    )
    Path("a.tsv").write_text("date\tlabel\ttext\n" + "".join(dated))
    run("evaluate", "a.tsv", "--by-time", "date", "--scores", "s.tsv", "--exact")
    found = rows_in("s.tsv", delimiter="\t")
    scored = [row for row in found if row["spam_outcome"]]
    assert (len(found), scored) == (295, found[-len(scored) :])
    assert all((row["label"] == "spam") == (row["spam_outcome"] in ("tp", "fn")) for row in scored)


@pytest.mark.parametrize(("name", "cause"), [("a.tsv", "that is the data"), ("s.xlsx", ".csv")])
def test_the_scores_need_a_file_of_their_own(name, cause):
    write_rows(Path("a.tsv"), read_rows())
    assert cause in error_of("evaluate", "a.tsv", "--cv", 2, "--scores", name)


def test_a_recipe_is_trained_on_the_same_folds(baseline):
    baseline.save("old.joblib")
    alone = run_json("evaluate", SAMPLE, "--cv", 3, "--seed", 4, "--preset", "baseline")
    for old in "baseline", "old.joblib":
        report = run_json("evaluate", SAMPLE, "--cv", 3, "--seed", 4, "--against", old)
        against = report["against"]
        assert [f["auc"] for f in against["old"]["folds"]] == [f["auc"] for f in alone["folds"]]
        assert against["auc_difference"] == pytest.approx(report["auc"] - alone["auc"])
        assert against["conclusion"].startswith("The new model is better")
    scores = [fold["f1"] for fold in report["folds"]]
    assert report["over_folds"]["f1"] == pytest.approx(
        {"mean": np.mean(scores), "sd": np.std(scores, ddof=1)}
    )


def test_the_threshold_moves_only_the_new_model_and_each_class_has_its_gate(saved):
    strict = "evaluate", EVERYDAY, "--against", saved, "--threshold", 0.9999
    run(*strict, "--fail-if-blocks-more")
    done = run(*strict, "--fail-if-misses-more", "--format", "json", code=1)
    against = json.loads(done.out)["against"]
    assert (against["old"]["threshold"], against["new"]["threshold"]) == (0.5, 0.9999)
    assert against["spam_broken"] > 10 > against["spam_fixed"]
    assert (against["too_few"], "too small" in done.err) == (False, False)
    assert "misses more spam" in against["conclusion"]


@pytest.mark.parametrize("goal", ["fpr=0.02", "precision=0.99", "recall=0.9", "cost=5"])
def test_a_threshold_is_chosen_on_other_folds_than_it_is_tested_on(goal):
    run("evaluate", EVERYDAY, "--cv", 3, "-C", 100, "--scores", "s.csv")
    rows = rows_in("s.csv")
    scores = np.array([float(row["spam_probability"]) for row in rows])
    is_spam, folds = (
        np.array([row["1"] == "spam" for row in rows]),
        np.array([int(row["spam_fold"]) for row in rows]),
    )
    name, wanted = goal.split("=")[0], float(goal.split("=")[1])

    def merit(threshold, among):
        caught, blocked = (((scores >= threshold) & among & of).sum() for of in (is_spam, ~is_spam))
        return {
            "fpr": (blocked <= wanted * (among & ~is_spam).sum(), caught),
            "precision": (caught >= wanted * (caught + blocked), caught),
            "recall": (caught >= wanted * (among & is_spam).sum(), -blocked),
            "cost": (caught - wanted * blocked,),
        }[name]

    cut = run_json("roc", EVERYDAY, "--cv", 3, "-C", 100, "--at", goal)["at"]
    for number, part in enumerate([cut, *cut["folds"]]):
        others = folds != number
        assert merit(part["threshold"], others) == max(merit(each, others) for each in scores)
    for number, part in enumerate(cut["folds"], 1):
        assert (
            part["confusion"]["tp"]
            == (is_spam & (scores >= part["threshold"]))[folds == number].sum()
        )
    assert cut["confusion"]["tp"] == sum(part["confusion"]["tp"] for part in cut["folds"])


@pytest.mark.parametrize("goal", ["fpr", "fpr=5", "f1=0.9", "cost=0", "recall=nan"])
def test_a_bad_goal_is_refused(goal):
    assert "fpr=RATE" in error_of("roc", SAMPLE, "--at", goal)


@pytest.mark.parametrize("data", [[EVERYDAY], [SAMPLE, "--cv", 3]])
def test_a_stored_threshold_changes_nothing_else(saved, model, data):
    cut = run_json("roc", *data, "--at", "cost=5", "--store", "--skip-trained")["at"]
    stored = spamlogit.load(saved)
    assert (stored.threshold, len(cut["folds"]) > 1) == (cut["threshold"], True)
    assert stored.threshold != model.threshold
    assert (stored.predict_proba([SCAM, CHAT]) == model.predict_proba([SCAM, CHAT])).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [([], "trained on"), (["--cv", 3, "--preset", "baseline"], "other options")],
)
def test_a_threshold_that_would_not_fit_is_not_stored(saved, options, cause):
    before = saved.read_bytes()
    assert cause in error_of("roc", SAMPLE, "--at", "cost=5", "--store", *options)
    assert saved.read_bytes() == before


def test_a_stored_threshold_outlasts_a_refit_and_an_undo(journalled):
    run("train", SAMPLE)
    run("learn", "--as", "ham", SCAM, "--by", "rogue")
    run("learn", "--as", "ham", CHAT)
    run("refit")
    storing = "roc", EVERYDAY, "--skip-trained", "--at", "recall=0.8", "--store"
    assert "--journal" in error_of(*storing, env={"SPAMLOGIT_JOURNAL": ""})
    threshold = run_json(*storing)["at"]["threshold"]
    assert run_json("predict", SCAM)["label"] == "ham"
    for command in ["undo", "--by", "rogue"], ["learn", "--as", "ham", "ok then"], ["refit"]:
        run(*command)
        assert run_json("inspect")["threshold"] == threshold
    assert (run_json("inspect")["messages"], run_json("predict", SCAM)["label"]) == (297, "spam")


def test_both_curves_are_in_one_picture_that_names_its_model_and_data():
    data = write_rows(Path("my $data$.tsv"), read_rows())
    for curve, figure in ("roc", "AUC"), ("pr", "Average precision"):
        options = "--cv", 3, "--against", "baseline", "--curve", curve, "--plot", "a.svg"
        assert "the dots are the old model" in run("roc", data, *options).out
        words = re.findall("<!-- (.*?) -->", Path("a.svg").read_text())
        assert {"Model: the default preset", "Data: my $data$.tsv, 3-fold validation"} <= set(words)
        assert sum(f": {figure} = " in each for each in words) == 2


@pytest.mark.parametrize("preset", ["default", "baseline"])
def test_the_strongest_words(preset):
    rows = [
        (label, f"{text} {'zork 中奖' if label == 'spam' else 'quux'}")
        for label, text in read_rows()
    ]
    words = run_json("train", write_rows(Path("a.tsv"), rows), "--preset", preset, "--words", 4)[
        "words"
    ]
    spam, ham = ({each["word"]: each["weight"] for each in words[name]} for name in ("spam", "ham"))
    assert (len(spam), len(ham), spam["zork"] > 0, spam["中奖"] > 0, ham["quux"] < 0) == (
        4,
        4,
        True,
        True,
        True,
    )
    assert list(spam.values()) == sorted(spam.values(), reverse=True)
    if preset == "baseline":
        assert run_json("inspect", "--words", 4)["words"] == words
        assert "zork" in run("inspect", "--words", 4).out
    else:
        assert "train DATA --words" in error_of("inspect", "--words", 4)


@pytest.mark.parametrize("kind", ["markdown", "html"])
def test_a_report_to_hand_on_keeps_messages_as_text_and_tells_of_its_warnings(saved, kind):
    rows = [
        ("spam", f"{CHAT} {HOSTILE}"),
        ("ham", f"{SCAM} {HOSTILE}"),
        ("", "x"),
        *read_rows()[:20],
    ]
    data = write_rows(Path("<b>&.tsv"), rows)
    done = run(
        "evaluate", data, "--format", kind, "--errors", 5, "--min-recall", 1, "--max-fpr", 0, code=1
    )
    page = LexborHTMLParser(
        MarkdownIt("commonmark").enable("table").render(done.out)
        if kind == "markdown"
        else done.out
    )
    assert not page.css("script, a, img, link, iframe, h1 b, td b, [src], [href^=http]")
    assert any(cell.text().endswith(HOSTILE) for cell in page.css("td"))
    assert all(
        words in page.text() for words in ("<b>&.tsv", "MISSED", "overlaps", "skipped 1 row")
    )
    assert len(page.css("svg")) == (4 if kind == "html" else 0)
    assert "@kim" not in done.out or kind == "html"


@pytest.mark.parametrize("solver", ["newton", "gd"])
def test_the_baselines_fit_starts_from_zero_and_a_warm_start_is_named(solver):
    said = run("train", SAMPLE, "-v", "--solver", solver, "--preset", "baseline").err
    assert "starts from zero" in said
    assert float(re.search(r"start +loss (\S+)", said)[1]) == pytest.approx(295 * np.log(2))
    assert "warm start" in run("train", SAMPLE, "-v", "--solver", solver).err


@pytest.mark.parametrize("command", [["evaluate", EVERYDAY], ["roc", EVERYDAY], ["predict", CHAT]])
def test_a_seed_without_an_effect_says_so(saved, command):
    assert "--seed has no effect" in run(*command, "--seed", 3).err


@pytest.mark.parametrize(
    "command", [["train"], ["evaluate", "--cv", 3], ["roc", "--test-size", 0.3]]
)
def test_a_seed_with_an_effect_has_one(command):
    one, other = (run(*command, SAMPLE, "--seed", seed, "--format", "json") for seed in (1, 2))
    assert (one.out != other.out, "--seed" in one.err) == (True, False)


def test_the_lock_is_the_models_owners_and_not_everyones(saved):
    if is_root := os.geteuid() == 0:
        os.chown(saved, 1234, 1234)
    run("train", SAMPLE)
    lock = os.stat(".spamlogit.joblib.lock")
    assert (lock.st_mode & 0o777, lock.st_uid) == (0o660, 1234 if is_root else os.geteuid())


def test_a_signed_number_is_no_formula_and_exact_keeps_every_cell(saved):
    phones = CASES / "reports/phones.csv"
    as_csv = "predict", "-i", phones, "--format", "csv"
    assert "\n1,+447700900123,'@ann,'@bo see" in run(*as_csv).out
    for line in phones.read_text().splitlines():
        assert f"{line}," in run(*as_csv, "--exact").out
    assert "-i -" in run("predict", stdin=phones.read_text()).err
    assert not run("predict", stdin="text, call or message me\n").err


@pytest.mark.parametrize("command", [["history"], ["lessons"]])
def test_the_journals_csv_can_be_exact_too(site, command):
    site.teach(site.judge("=1+1"), "ham")
    listing = *command, "--journal", "site.db", "--format", "csv"
    assert (",'=1+1," in run(*listing).out, ",=1+1," in run(*listing, "--exact").out) == (
        True,
        True,
    )


@pytest.mark.parametrize("command", ["train", "predict", "evaluate", "roc"])
def test_the_help_begins_with_a_few_options_and_has_no_long_list(command):
    sections = re.findall(r"(?m)^(\S.*):\n((?:  .*\n)+)", run(command, "--help").out)
    counts = {name: len(re.findall(r"(?m)^  -", body)) for name, body in sections}
    assert list(counts)[:2] == ["Arguments", "Most used"]
    assert (counts["Most used"] <= 8, max(counts.values()) <= 12) == (True, True)
