"""The Python names, beside scikit-learn and pandas."""

import pickle
import subprocess
import sys
from unittest.mock import ANY

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import spamlogit
from spamlogit import SpamClassifier
from tests.support import CHAT, EVERYDAY, SCAM, read_rows, run_json


@pytest.mark.parametrize(
    ("spam", "ham"),
    [
        ("spam", "ham"),
        (1, 0),
        (True, False),
        ("junk", "ok"),
        ("abuse", "legit"),
        (1, -1),
        ("b", "a"),
    ],
)
def test_it_answers_in_the_labels_that_it_was_given(sample, model, spam, ham):
    texts, labels = sample
    fitted = SpamClassifier().fit(texts, [spam if label == "spam" else ham for label in labels])
    fitted = pickle.loads(pickle.dumps(fitted))
    assert fitted.predict([SCAM, CHAT, ""]).tolist() == [spam, ham, ham]
    column = fitted.classes_.tolist().index(spam)
    assert fitted.predict_proba([SCAM])[0, column] == model.predict_proba([SCAM])[0]
    decisions = fitted.decision_function([SCAM, CHAT, ""])
    assert np.isfinite(decisions).all()
    assert fitted.classes_[(decisions > 0).astype(int)].tolist() == [spam, ham, ham]


def test_in_a_pipeline_a_search_and_cross_validation(sample):
    frame = pd.DataFrame({"id": range(len(sample[0])), "text": sample[0]})
    pipeline = make_pipeline(ColumnTransformer([("t", "passthrough", ["text"])]), SpamClassifier())
    search = GridSearchCV(
        pipeline, {"spamclassifier__C": [1e-9, 100]}, cv=2, scoring="neg_log_loss"
    )
    assert search.fit(frame, sample[1]).best_params_ == {"spamclassifier__C": 100}
    assert (
        cross_val_score(SpamClassifier(), frame["text"], sample[1], cv=2, scoring="roc_auc").min()
        > 0.95
    )
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_[-1]).predict([SCAM])
    with pytest.raises(ValueError, match="3 classes"):
        SpamClassifier().fit(["a", "b", "c"], [0, 1, 2])


@pytest.mark.parametrize(
    "check",
    [
        *("estimator_cloneable", "estimator_repr", "no_attributes_set_in_init", "set_params"),
        *("parameters_default_constructible", "get_params_invariance", "estimators_unfitted"),
        *("valid_tag_types", "mixin_order", "do_not_raise_errors_in_init_or_set_params"),
        *(
            "requires_y_none",
            "classifiers_regression_target",
            "classifier_not_supporting_multiclass",
        ),
    ],
)
def test_scikit_learns_checks_that_need_no_fit_on_numbers(check):
    getattr(estimator_checks, f"check_{check}")("SpamClassifier", SpamClassifier())


def test_a_whole_data_frame_is_refused(model):
    with pytest.raises(TypeError, match="one column"):
        model.predict(pd.DataFrame({"text": [SCAM]}))
    with pytest.raises(TypeError, match="fillna"):
        model.predict(pd.Series([SCAM, None]))


def test_evaluate_has_the_figures_of_the_command(model, saved):
    labels, texts = zip(*read_rows(EVERYDAY), strict=True)
    report = spamlogit.evaluate(model, texts, labels)
    assert report.to_json() | {"data": ANY} == run_json("evaluate", EVERYDAY)
    assert f"<td>{report.f1:.4f}</td>" in report._repr_html_()


def test_importing_the_package_is_light():
    script = "import spamlogit, sys; spamlogit.load; spamlogit.evaluate; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"sklearn", "scipy", "pandas", "rich"} & set(modules.split())
