import itertools
from pathlib import Path
from random import Random

import numpy as np
import pytest

import spamlogit
from benchmarks.disguises import DISGUISES
from benchmarks.tricks import wrapped
from spamlogit import SpamlogitError, SpamlogitWarning
from spamlogit.features.fingerprints import fingerprints
from spamlogit.model.score import Scores
from spamlogit.stats.metrics import pooled_figures
from spamlogit.training import openings, plans, presence
from spamlogit.training.calibration import fit_platt, threshold_for
from spamlogit.training.fits import HeldOut
from spamlogit.training.options import Options
from spamlogit.training.splits import Groups
from spamlogit.training.tuning import Tuner
from tests.support import CHAT, EVERYDAY, SCAM, gibberish, mail, read_rows, run

SPAM, HAM = ([text for label, text in read_rows() if label == kind] for kind in ("spam", "ham"))


def train_on(spam, ham, **options):
    return spamlogit.train(spam + ham, [1] * len(spam) + [0] * len(ham), **options)


def test_the_python_api(model):
    assert model.predict(iter([SCAM, CHAT, " "])) == ["spam", "ham", "ham"]
    assert model.predict_proba([""]).tolist() == [0]
    assert model.predict([]) == []
    with pytest.raises(TypeError, match=r"pass \[text\]"):
        model.predict(SCAM)


@pytest.mark.parametrize(
    ("texts", "labels", "options", "cause"),
    [
        ([], [], {}, "no messages"),
        (["a", "b"], [1], {}, "2 texts but 1 labels"),
        (["a", "b"], ["spam", "eggs"], {}, "unknown label 'eggs'"),
        (["a", "b"], [True, True], {}, "only one class.* check labels$"),
        ([" ", ""], [0, 1], {}, "blank"),
        (["a", "b"], [0, 1], {"preset": "baseline"}, "no message holds a word"),
        (["a", "b"], [0, 1], {"C": float("nan")}, "^C must be"),
        (["a b", "c d"] * 2, [0, 0, 1, 1], {}, "every text is labelled both spam and ham"),
        (["a", "b"], [0, 1], {"solver": "sgd"}, "newton or gd"),
    ],
)
def test_bad_input_names_its_cause(texts, labels, options, cause):
    with pytest.raises(SpamlogitError, match=cause):
        spamlogit.train(texts, labels, **options)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("size", [2, 6, 12])
def test_a_few_messages_a_class_never_invert_the_model(seed, size):
    spam, ham = Random(seed).sample(SPAM, size), Random(seed).sample(HAM, size)
    with pytest.warns(SpamlogitWarning, match="class is small"):
        model = train_on(spam, ham)
    assert model.predict(spam + ham) == ["spam"] * size + ["ham"] * size


def test_a_class_whose_texts_all_carry_the_other_label_is_not_called_small():
    with pytest.warns(SpamlogitWarning) as caught:
        train_on(SPAM + HAM[:20], HAM[:20])
    assert str(caught[-1].message).startswith("every ham text also carries the other label")


def test_one_spam_in_a_thousand():
    ham = [f"{first} {second}" for first in HAM[:40] for second in HAM[40:90]]
    with pytest.warns(SpamlogitWarning, match="spam class is small"):
        model = train_on(SPAM[:2], ham)
    assert model.predict_proba(SPAM[2:]).mean() > model.predict_proba(HAM[90:]).mean()
    assert model.predict(SPAM[:2]) == ["spam", "spam"]


def test_a_file_sorted_by_class_trains_like_a_shuffled_one(model):
    expected = model.predict_proba([SCAM, CHAT])
    assert train_on(SPAM, HAM).predict_proba([SCAM, CHAT]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")
def test_validation_learns_nothing_from_random_labels_or_their_copies():
    report = train_on(gibberish(150, 1) * 3, gibberish(150, 2) * 3).info["validation"]
    assert 0.35 < report["auc"] < 0.65


@pytest.mark.parametrize("target_fpr", [None, 0.5])
def test_an_unseen_script_is_not_spam_even_where_most_messages_are(target_fpr):
    model = train_on(SPAM, HAM[:55], target_fpr=target_fpr)
    foreign = [
        "明天早上八点在学校门口见，别忘了带书！",
        "Позвони мне завтра в 10:30!",
        "สวัสดีครับ 2500",
    ]
    assert model.predict(foreign) == ["ham"] * 3


def test_look_alike_letters_are_not_an_unseen_script(model):
    scams = [text for label, text in read_rows(EVERYDAY) if label == "spam"]
    disguised = [DISGUISES["Cyrillic look-alikes"](text, 1, Random(0)) for text in scams]
    assert model.predict(disguised).count("spam") >= 0.95 * model.predict(scams).count("spam")


def test_noisy_labels_get_a_lower_c_unless_one_is_given(sample):
    texts, labels = sample[0], np.array(sample[1]) == "spam"
    noisy = labels ^ (np.arange(len(labels)) % 8 == 0)
    assert spamlogit.train(texts, noisy).info["options"]["C"] < 100
    assert spamlogit.train(texts, noisy, C=50).info["options"]["C"] == 50


def call_enough(monkeypatch, messages):
    monkeypatch.setattr(plans, "ENOUGH_MESSAGES", messages)
    monkeypatch.setattr(plans, "ENOUGH_IN_CLASS", 5)


@pytest.mark.parametrize(
    ("enough", "held_out", "folds"), [(10, 29.5, 0), (50, 50, 0), (100, 118, 2), (999, 295, 5)]
)
def test_no_more_is_held_out_than_is_enough(monkeypatch, enough, held_out, folds):
    call_enough(monkeypatch, enough)
    model = train_on(SPAM, HAM)
    assert model.info["validation"]["messages"] == pytest.approx(held_out, abs=1.5)
    assert len(model.info["validation"]["folds"]) == folds
    assert model.predict([SCAM, CHAT]) == ["spam", "ham"]


def test_a_target_rate_holds_out_the_ham_that_it_needs(monkeypatch):
    call_enough(monkeypatch, 10)
    assert train_on(SPAM, HAM, target_fpr=0.1).info["validation"]["messages"] == 295


@pytest.mark.filterwarnings("ignore::spamlogit.SpamlogitWarning")
def test_the_final_fit_learns_the_hold_out_too(monkeypatch):
    call_enough(monkeypatch, 10)
    spam, ham = gibberish(150, 1), gibberish(150, 2)
    model = train_on(spam, ham, C=100)
    assert model.predict_proba(spam).min() > model.predict_proba(ham).max()


def test_calibration_reaches_the_model():
    """At this C every margin is near 0, so only calibration can make the model sure."""
    model = train_on(SPAM, HAM, C=0.01)
    assert np.median(model.predict_proba(SPAM)) > 0.9
    assert np.median(model.predict_proba(HAM)) < 0.1


def test_each_fold_is_judged_under_the_tuning_of_the_others():
    """The first fold's ham outscores all other ham, which its own threshold would hide."""
    fold_of, is_spam = np.arange(500) % 5, np.arange(500) >= 400
    margins = np.where(is_spam, 9.0, np.where(fold_of == 0, 3.0, -3.0))
    whole = Scores.of_whole(margins, is_blank=np.zeros(500, bool))
    scores = HeldOut(whole, Scores.joined([]), np.zeros(0, int))
    settings = Options(C=1, target_fpr=0.01).resolved(SPAM)
    tuner = Tuner(lambda C: scores, is_spam, fold_of, settings, calibrates=False)
    assert [fold.fpr for fold in pooled_figures(tuner.predictions()).folds] == [1, 0, 0, 0, 0]


@pytest.mark.parametrize("enough", [10, 999], ids=["hold-out", "folds"])
def test_the_model_file_does_not_depend_on_cores_with_many_blocks(monkeypatch, enough):
    call_enough(monkeypatch, enough)
    monkeypatch.setattr(presence, "MOST_CHARS", 1_000)
    for jobs in 1, 3:
        train_on(SPAM, HAM, jobs=jobs).save(str(jobs))
    assert Path("1").read_bytes() == Path("3").read_bytes()


def test_target_fpr_sets_the_threshold_and_doubts_scant_ham():
    lenient = train_on(SPAM, HAM, target_fpr=0.1)
    with pytest.warns(SpamlogitWarning, match="too little ham"):
        strict = train_on(SPAM, HAM, target_fpr=0.001)
    assert lenient.threshold < strict.threshold
    assert lenient.info["validation"]["fpr"] == pytest.approx(0.1, abs=0.03)


def test_the_threshold_blocks_no_more_than_the_rate():
    ham = np.array([0.1] * 6 + [0.2, 0.4, 0.4, 0.9])
    assert [(ham >= threshold_for(ham, rate)).sum() for rate in (0.05, 0.1, 0.2, 0.3)] == [
        0,
        1,
        1,
        3,
    ]


def test_platt_scaling_finds_the_true_odds_and_refuses_to_invert():
    dice = np.random.default_rng(0)
    margins = dice.normal(size=50_000)
    is_spam = dice.random(50_000) < 1 / (1 + np.exp(1 - 2 * margins))
    assert fit_platt(margins, is_spam) == pytest.approx((2, -1), abs=0.05)
    assert fit_platt(-margins, is_spam) is None


def test_splits_are_stratified_and_keep_copies_together():
    texts = SPAM + HAM + [text.upper() for text in SPAM[:20]] + HAM[:1]
    is_spam = np.array([True] * 100 + [False] * 195 + [True] * 21)
    groups = Groups(fingerprints(texts), is_spam, seed=0)
    assert groups.duplicates == (21, 1)
    for side in groups.folds(5), groups.hold_out(0.25):
        assert side[:20].tolist() == side[295:315].tolist()
    assert np.bincount(groups.folds(5), is_spam) == pytest.approx([24] * 5, abs=2)
    assert groups.hold_out(0.25)[is_spam].mean() == pytest.approx(0.25, abs=0.02)
    assert (groups.folds(5) != Groups(fingerprints(texts), is_spam, seed=1).folds(5)).any()


def test_the_starter_tells_everyday_notices_from_scams():
    starter = spamlogit.load("starter")
    ordinary = [
        "Your verification code is 135790",
        "Meeting link: https://zoom.us/j/5550001111",
        "31415",
    ]
    scams = [SCAM, "Your parcel is held. Pay the 1.99 fee now at http://post-fee.info"]
    assert starter.predict(ordinary + scams) == ["ham"] * 3 + ["spam"] * 2


def test_the_starter_meets_its_targets_on_every_source():
    sources = {source["name"]: source for source in spamlogit.load("starter").info["sources"]}
    assert sources["smishx"]["fpr"] <= 0.15
    assert max(source["fpr"] for name, source in sources.items() if name.endswith(".tsv")) <= 0.03
    assert min(source["recall"] for source in sources.values()) >= 0.85
    weakest = max(sources.values(), key=lambda source: source["fpr"] - source["recall"])
    assert f"Weakest source   {weakest['name']}" in run("inspect", "starter").out


@pytest.mark.parametrize("mark", ["[zz-filter] {}", "{} -- held back by the gateway for review"])
def test_boilerplate_on_all_the_spam_is_shown(mark):
    with pytest.warns(SpamlogitWarning, match="nearly all the spam") as caught:
        train_on(list(map(mark.format, SPAM)), HAM)
    assert mark.format("").strip() in str(caught[0].message)


@pytest.mark.filterwarnings("error")
def test_a_footer_on_both_classes_draws_no_warning():
    assert train_on(*([f"{text} [sent by app]" for text in part] for part in (SPAM, HAM))).info


def test_wrapped_spam_trains_the_model_that_the_originals_do():
    spam, ham = ([mail(text, text[:20]) for text in part] for part in (SPAM, HAM))
    junk = [wrapped(raw.decode("latin-1")).encode("latin-1") for raw in spam]
    probes = [mail(SCAM), mail(CHAT)]
    expected = train_on(spam, ham).predict_proba(probes)
    assert train_on(junk, ham).predict_proba(probes).tolist() == expected.tolist()


def test_a_held_out_messages_opening_is_not_trained_on():
    """The labels are random, so only a leak could tell them."""
    dice = np.random.default_rng(0)
    words = ["".join(dice.choice(list("abcdefghijklmnop"), 7)) for _ in range(200 * 9)]
    texts = [" ".join(words[start : start + 9]) for start in range(0, len(words), 9)]
    with pytest.warns(SpamlogitWarning, match="no better than chance"):
        model = spamlogit.train(texts, ["spam", "ham"] * 100)
    assert model.info["validation"]["auc"] < 0.6


def test_the_openings_of_long_spam_teach_short_spam(monkeypatch):
    long_spam = [f"{first} {second}" for first, second in itertools.pairwise(SPAM[:71])]
    unseen = [" ".join(text.split()[:5]) for text in SPAM[71:]]
    caught = train_on(long_spam, HAM).predict(unseen).count("spam")
    monkeypatch.setattr(openings, "TEXT_WEIGHT", 0.0)
    assert caught >= train_on(long_spam, HAM).predict(unseen).count("spam") + 3
