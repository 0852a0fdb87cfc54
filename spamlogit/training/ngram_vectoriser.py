"""Fits the default preset's TF-IDF. N-grams are found once and serve every fold."""

import numpy as np

from spamlogit.base.arrays import Codes, Flags, Floats
from spamlogit.features.hashing import FIRST_LENGTH_BUCKET, FIRST_WORD_BUCKET
from spamlogit.features.scripts import familiar_scripts
from spamlogit.model.formats import SCORED_CHARS
from spamlogit.model.ngram_scorer import NgramScorer
from spamlogit.model.window_scorer import SUBJECT_HANDICAP, WindowScorer
from spamlogit.training import tf_idf
from spamlogit.training.openings import openings_of
from spamlogit.training.passages import window_width
from spamlogit.training.presence import PresenceBuilder
from spamlogit.training.start import Inherited, Start, added_to, share_for
from spamlogit.training.stores.local import LocalStore
from spamlogit.training.vectoriser import Corpus, Resources, Vectorised

WORD_EMPHASIS, LENGTH_EMPHASIS = 1.5, 2.5  # they are few beside the n-grams


def emphasis_of(buckets: Codes) -> Floats:
    kinds = [buckets >= FIRST_LENGTH_BUCKET, buckets >= FIRST_WORD_BUCKET]
    return np.select(kinds, [LENGTH_EMPHASIS, WORD_EMPHASIS], 1.0)


class NgramVectoriser:
    def __init__(
        self, corpus: Corpus, tol: float, resources: Resources, start: NgramScorer | None
    ) -> None:
        texts, self._lengths, self._is_spam, self._weights = corpus
        jobs, progress, store = resources
        builder = PresenceBuilder(store or LocalStore.for_rows(len(texts)), jobs)
        self.fingerprints, self._scripts = builder.add_texts(texts, self._lengths, progress)
        self._openings = openings_of(texts, self.fingerprints)
        if openings := self._openings.texts:
            builder.add_texts(openings, np.array(list(map(len, openings)), np.uint16))
        self._presence = builder.result(tol=tol)
        self._start = Start(start.weights, start.bias, self._presence) if start else None
        self._scripts_of_start = start.familiar_scripts if start else False
        self.start_is_right: Flags | None = None
        if self._start:
            self.start_is_right = (self._start.margins[: len(texts)] >= 0) == self._is_spam

    def fit(self, rows: Flags, jobs: int | None) -> Vectorised:
        emphasis, spam_rows = emphasis_of(self._presence.buckets), rows & self._is_spam
        # Only whole messages count towards the scales.
        no_openings = np.zeros(len(self._openings.origins), bool)
        spam, ham = np.append(spam_rows, no_openings), np.append(rows & ~spam_rows, no_openings)
        scaled = tf_idf.scaled(self._presence, ham=ham, spam=spam, emphasis=emphasis, jobs=jobs)
        inherited = self._inherited(scaled, rows)

        def make_scorer(coefficients: Floats) -> WindowScorer:
            weights, bias = scaled.weights(coefficients), float(coefficients[-1])
            means = scaled.means(ham=ham, spam=spam) if rows.all() else scaled.no_means()
            if inherited:
                weights, means = added_to(weights, means, inherited=inherited.weights)
                bias = inherited.bias
            ngrams = NgramScorer(
                weights,
                bias=bias,
                familiar_scripts=familiar_scripts(self._scripts[rows]) | self._scripts_of_start,
                scored_chars=SCORED_CHARS,
            )
            width = window_width(self._lengths[spam_rows])
            return WindowScorer(ngrams, means, width, subject_handicap=SUBJECT_HANDICAP)

        offsets = inherited.offsets + inherited.bias if inherited else None
        return Vectorised(scaled.matrix, scaled.is_kept, make_scorer, self._openings, offsets)

    def _inherited(self, scaled: tf_idf.Scaled, rows: Flags) -> Inherited | None:
        if self._start is None or self.start_is_right is None:
            return None
        weights = rows if self._weights is None else rows * self._weights
        return self._start.inherited(scaled, share=share_for(self.start_is_right, weights))
