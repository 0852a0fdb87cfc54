import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as theirs

from spamlogit.evaluation.roc import roc_curve
from spamlogit.stats.auc import auc_difference
from spamlogit.stats.intervals import wilson
from spamlogit.stats.metrics import Predictions, figures_of


def report(predictions):
    return figures_of(predictions).to_json()


def draw(seed, size=400):
    dice = np.random.default_rng(seed)
    probabilities = dice.beta(0.4, 0.8, size).round(2).clip(0.01, 0.99)  # with ties
    return dice.random(size) < probabilities, probabilities


@pytest.mark.parametrize("seed", range(3))
def test_figures_match_scikit_learn(seed):
    is_spam, probabilities = draw(seed)
    ours, blocked = report(Predictions(is_spam, probabilities, 0.4)), probabilities >= 0.4
    expected = {
        "accuracy": theirs.accuracy_score(is_spam, blocked),
        "precision": theirs.precision_score(is_spam, blocked),
        "recall": theirs.recall_score(is_spam, blocked),
        "f1": theirs.f1_score(is_spam, blocked),
        "fpr": 1 - theirs.recall_score(is_spam, blocked, pos_label=False),
        "mcc": theirs.matthews_corrcoef(is_spam, blocked),
        "auc": theirs.roc_auc_score(is_spam, probabilities),
        "log_loss": theirs.log_loss(is_spam, probabilities),
    }
    assert {name: ours[name] for name in expected} == pytest.approx(expected)
    assert [*ours["confusion"].values()] == [*theirs.confusion_matrix(is_spam, blocked).flat]


def test_undefined_figures_are_none():
    ours = report(Predictions(np.zeros(3, bool), np.full(3, 0.1), 0.5))
    for name in "precision", "recall", "f1", "mcc", "auc":
        assert ours[name] is ours["intervals"][name] is None


@pytest.mark.parametrize("hits", [0, 3, 40])
def test_wilson_matches_scipy(hits):
    assert wilson(hits / 40, 40) == pytest.approx(
        binomtest(hits, 40).proportion_ci(method="wilson")
    )


def test_intervals_cover_the_truth_about_95_times_in_100():
    truth = report(Predictions(*draw(999, 400_000), 0.5))
    samples = [report(Predictions(*draw(seed), 0.5))["intervals"] for seed in range(300)]
    for name in truth["intervals"]:
        covered = np.mean([low <= truth[name] <= high for low, high in (s[name] for s in samples)])
        assert 0.91 <= covered <= 0.99, name


def test_the_curve_matches_scikit_learn():
    is_spam, probabilities = draw(0, 3000)
    fpr, tpr, thresholds = theirs.roc_curve(is_spam, probabilities, drop_intermediate=False)
    curve = roc_curve(Predictions(is_spam, probabilities, 0.5))
    precision = theirs.average_precision_score(is_spam, probabilities)
    assert curve.average_precision == pytest.approx(precision)
    assert np.array(curve[:3]) == pytest.approx(np.array([thresholds, fpr, tpr]))
    for point in curve.operating_points():
        assert point["fpr"] <= point["max_fpr"]
        assert point["tpr"] == tpr[fpr <= point["max_fpr"]].max()


@pytest.mark.parametrize("copies", [1, 5])
def test_the_interval_of_a_difference_of_aucs_covers_it_95_times_in_100(copies):
    def difference(seed, size):
        dice = np.random.default_rng(seed)
        is_spam = dice.random(size) < 0.3
        shared = is_spam + dice.normal(size=size)
        new, old = (shared + dice.normal(size=size) * noise for noise in (0.3, 0.8))
        is_spam, new, old, groups = (a.repeat(copies) for a in (is_spam, new, old, np.arange(size)))
        return auc_difference(is_spam, new=new, old=old, groups=groups)

    truth = difference(999, 200_000).value
    intervals = [difference(seed, 300).interval for seed in range(400)]
    assert 0.92 < np.mean([low <= truth <= high for low, high in intervals]) < 0.98
