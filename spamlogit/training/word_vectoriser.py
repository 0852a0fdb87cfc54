"""Fits the baseline preset's TF-IDF: scikit-learn's, with its default settings."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from spamlogit.base.arrays import Flags, Floats
from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.base.limits import READ_CHARS
from spamlogit.features.fingerprints import fingerprints
from spamlogit.mail.sections import Text
from spamlogit.model.word_scorer import WordScorer, as_typed
from spamlogit.training.stores.local import matrix_of
from spamlogit.training.vectoriser import Vectorised


class WordVectoriser:
    """`TfidfVectorizer()` in its two halves, so that words are counted once for all folds."""

    def __init__(self, texts: Sequence[Text], jobs: int | None) -> None:
        counter = CountVectorizer()
        try:
            self._counts = counter.fit_transform(as_typed(text)[:READ_CHARS] for text in texts)
        except ValueError as error:
            raise SpamlogitError(
                "no message holds a word of two characters; "
                f"leave out {parameter('preset', 'baseline')}"
            ) from error
        self._words = counter.get_feature_names_out()
        self.start_is_right: Flags | None = None
        self.fingerprints = fingerprints(texts, jobs)

    def fit(self, rows: Flags, jobs: int | None) -> Vectorised:
        kept = self._counts[rows].getnnz(axis=0) > 0
        counts = self._counts.multiply(kept).tocsr()
        transformer = TfidfTransformer().fit(counts[rows])

        def make_scorer(coefficients: Floats) -> WordScorer:
            weights, bias = coefficients[:-1][kept], float(coefficients[-1])
            return WordScorer(self._words[kept].tolist(), transformer.idf_[kept], weights, bias)

        matrix = matrix_of(transformer.transform(counts).astype(np.float64))
        return Vectorised(matrix, np.ones(len(kept), bool), make_scorer)
