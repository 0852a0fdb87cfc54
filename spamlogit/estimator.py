"""spamlogit as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from spamlogit.api import train
from spamlogit.base.arrays import Floats
from spamlogit.base.errors import SpamlogitError, listed
from spamlogit.base.labels import Labels
from spamlogit.base.messages import Message
from spamlogit.model.cutoffs import distance_from_threshold
from spamlogit.model.model import Model


class SpamClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes raw texts, and answers in the two labels that it was given.

    The options are those of `spamlogit.train`. Where the labels do not say which is spam, it is
    the second of `classes_`. The fitted `Model` is `model_`.
    """

    def __init__(
        self,
        *,
        preset: str = "default",
        solver: str = "newton",
        C: float | None = None,
        tol: float | None = None,
        max_iter: int | None = None,
        target_fpr: float | None = None,
        threshold: float | None = None,
        start: Model | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        self.preset, self.solver, self.C, self.tol = preset, solver, C, tol
        self.max_iter, self.target_fpr, self.seed, self.jobs = max_iter, target_fpr, seed, jobs
        self.threshold, self.start = threshold, start

    def fit(self, X: Any, y: Any) -> Self:
        if y is None:
            raise SpamlogitError("fit requires y to be passed, but the target y is None")
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        classes = np.unique(y)
        if len(classes) != 2:
            noun = "class" if len(classes) == 1 else "classes"
            raise SpamlogitError(
                "Only binary classification is supported. Give spam and ham; y has "
                f"{len(classes)} {noun}: {listed(classes.tolist())}"
            )
        first, second = (Labels().is_spam(str(label)) for label in classes)
        spam_column = 0 if first != second and (first or second is False) else 1
        self.model_ = train(_texts(X), y == classes[spam_column], **self.get_params())
        self.classes_, self.spam_label_ = classes, classes[spam_column]
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        is_spam = np.array(self.model_.predict(_texts(X), self.jobs), str) == "spam"
        return np.asarray(self.classes_[(is_spam == self._is_spam_second).astype(int)])

    def predict_proba(self, X: Any) -> Floats:
        """(texts, 2), in the order of `classes_`."""
        check_is_fitted(self)
        spam = self.model_.predict_proba(_texts(X), self.jobs)
        return np.column_stack([1 - spam, spam] if self._is_spam_second else [spam, 1 - spam])

    def decision_function(self, X: Any) -> Floats:
        """The log-odds past the threshold, positive for the second of `classes_`."""
        check_is_fitted(self)
        log_odds = self.model_.scores(_texts(X), self.jobs).log_odds.tolist()
        past = np.array([distance_from_threshold(z, self.model_.threshold) for z in log_odds])
        return past if self._is_spam_second else -past

    @property
    def _is_spam_second(self) -> bool:
        return bool(self.spam_label_ == self.classes_[1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_class = False
        return tags


def _texts(X: Any) -> list[Message]:
    """A pipeline hands on one column as a table, (texts, 1)."""
    if getattr(X, "ndim", 1) != 2:
        return X  # type: ignore[no-any-return]
    if X.shape[1] != 1:
        raise SpamlogitError(f"X has {X.shape[1]} columns; pass only the one that holds the text")
    return list(np.asarray(X, object)[:, 0])
