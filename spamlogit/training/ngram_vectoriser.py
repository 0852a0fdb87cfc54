"""Fits the default preset's TF-IDF. N-grams are found once and serve every fold."""

import numpy as np

from spamlogit.base.arrays import Flags, Floats
from spamlogit.features.hashing import FIRST_LENGTH_BUCKET, FIRST_WORD_BUCKET
from spamlogit.features.scripts import familiar_scripts
from spamlogit.model.formats import SCORED_CHARS
from spamlogit.model.ngram_scorer import NgramScorer
from spamlogit.model.window_scorer import SUBJECT_HANDICAP, WindowScorer
from spamlogit.training import tf_idf
from spamlogit.training.openings import openings_of
from spamlogit.training.passages import window_width
from spamlogit.training.presence import PresenceBuilder
from spamlogit.training.stores.local import LocalStore
from spamlogit.training.vectoriser import Corpus, Resources, Vectorised

WORD_EMPHASIS, LENGTH_EMPHASIS = 1.5, 2.5  # they are few beside the n-grams


class NgramVectoriser:
    def __init__(self, corpus: Corpus, tol: float, resources: Resources) -> None:
        texts, self._lengths, self._is_spam = corpus
        jobs, progress, store = resources
        builder = PresenceBuilder(store or LocalStore.for_rows(len(texts)), jobs)
        self.fingerprints, self._scripts = builder.add_texts(texts, self._lengths, progress)
        self._openings = openings_of(texts, self.fingerprints)
        if openings := self._openings.texts:
            builder.add_texts(openings, np.array(list(map(len, openings)), np.uint16))
        self._presence = builder.result(tol=tol)

    def fit(self, rows: Flags, jobs: int | None) -> Vectorised:
        buckets, spam_rows = self._presence.buckets, rows & self._is_spam
        emphasis = np.select(
            [buckets >= FIRST_LENGTH_BUCKET, buckets >= FIRST_WORD_BUCKET],
            [LENGTH_EMPHASIS, WORD_EMPHASIS],
            1.0,
        )
        # Only whole messages count towards the scales.
        no_openings = np.zeros(len(self._openings.origins), bool)
        spam, ham = np.append(spam_rows, no_openings), np.append(rows & ~spam_rows, no_openings)
        scaled = tf_idf.scaled(self._presence, ham=ham, spam=spam, emphasis=emphasis, jobs=jobs)

        def make_scorer(coefficients: Floats) -> WindowScorer:
            ngrams = NgramScorer(
                scaled.weights(coefficients),
                bias=float(coefficients[-1]),
                familiar_scripts=familiar_scripts(self._scripts[rows]),
                scored_chars=SCORED_CHARS,
            )
            means = scaled.means(ham=ham, spam=spam) if rows.all() else scaled.no_means()
            width = window_width(self._lengths[spam_rows])
            return WindowScorer(ngrams, means, width, subject_handicap=SUBJECT_HANDICAP)

        return Vectorised(scaled.matrix, scaled.is_kept, make_scorer, self._openings)
