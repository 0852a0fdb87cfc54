"""Fits the default preset's TF-IDF. N-grams are found once and serve every fold.

x = presence · scale, normalised to length 1, where scale = emphasis · idf · √(0.2 + |r|) and r is
the naive-Bayes log-ratio of a feature's frequency in spam to that in ham.
"""

from collections.abc import Sequence

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Floats, Indices
from spamlogit.base.parallel import ordered_map
from spamlogit.base.progress import Progress
from spamlogit.features.cleaning import Block, split_blocks
from spamlogit.features.fingerprints import block_fingerprints
from spamlogit.features.hashing import (
    BUCKETS,
    FIRST_LENGTH_BUCKET,
    FIRST_WORD_BUCKET,
    Features,
    find_features,
)
from spamlogit.features.scripts import familiar_scripts, main_scripts
from spamlogit.model.bucket_weights import BucketWeights
from spamlogit.model.class_means import ClassMeans
from spamlogit.model.formats import NEWEST
from spamlogit.model.ngram_scorer import NgramScorer
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.solver.matrix import PresenceBuilder
from spamlogit.training.passages import window_width
from spamlogit.training.vectoriser import Vectorised

WORD_EMPHASIS, LENGTH_EMPHASIS = 1.5, 2.5  # they are few beside the n-grams
NEUTRAL_EVIDENCE = 0.2  # a feature that favours neither class still counts a little
# With this many messages of each class, dropping features seen once costs no accuracy,
# and more than halves the model.
PRUNE_FROM = 200


class NgramVectoriser:
    def __init__(
        self, texts: Sequence[str], tol: float, jobs: int | None, progress: Progress
    ) -> None:
        def analyse(part: Sequence[str]) -> tuple[Features, Fingerprints, Indices]:
            block = Block(part, most_chars=NEWEST.scored_chars)
            return find_features(block), block_fingerprints(block), main_scripts(block)

        builder = PresenceBuilder(BUCKETS)
        prints, scripts, done = [], [], 0
        for features, block_prints, block_scripts in ordered_map(
            analyse, split_blocks(texts), jobs
        ):
            builder.add_rows(*features)
            prints.append(block_prints)
            scripts.append(block_scripts)
            done += len(block_prints)
            progress("Vectorising", done / len(texts))
        self.fingerprints = np.concatenate(prints)
        self._lengths = np.fromiter(map(len, texts), float, len(texts))
        self._scripts = np.concatenate(scripts)
        self._presence, self._buckets = builder.finish(tol)

    def fit(self, is_spam: Flags, rows: Flags, jobs: int | None) -> Vectorised:
        presence = self._presence.scaled(jobs=jobs)
        spam, ham = rows & is_spam, rows & ~is_spam
        in_spam = presence.transposed_times(spam.astype(float))
        in_ham = presence.transposed_times(ham.astype(float))
        frequency = in_spam + in_ham
        kept = frequency >= (2 if min(spam.sum(), ham.sum()) >= PRUNE_FROM else 1)

        highest_idf = np.log(1 + rows.sum()) + 1
        unseen_scale = highest_idf * NEUTRAL_EVIDENCE**0.5
        # One imagined occurrence, split between the classes, keeps a rare feature's ratio modest.
        spam_share = in_spam.sum() / frequency.sum()
        ratio = np.log((1 + in_spam / spam_share) / (1 + in_ham / (1 - spam_share)))
        scale = (highest_idf - np.log1p(frequency)) * np.sqrt(NEUTRAL_EVIDENCE + np.abs(ratio))
        scale *= np.select(
            [self._buckets >= FIRST_LENGTH_BUCKET, self._buckets >= FIRST_WORD_BUCKET],
            [LENGTH_EMPHASIS, WORD_EMPHASIS],
            1.0,
        )
        scale[~kept] = unseen_scale
        matrix = presence.scaled(1 / np.sqrt(presence.times(scale**2)), scale * kept, jobs)

        def make_scorer(coefficients: Floats) -> WindowScorer:
            columns = kept.nonzero()[0][self._buckets[kept].argsort()]
            weights = BucketWeights(
                self._buckets[columns],
                weights=(coefficients[columns] * scale[columns]).astype(np.float32),
                squared_scales=(scale[columns] ** 2).astype(np.float32),
                unseen_squared_scale=float(unseen_scale**2),
            )
            ngrams = NgramScorer(
                weights,
                bias=float(coefficients[-1]),
                familiar_scripts=familiar_scripts(self._scripts[rows]),
                scored_chars=NEWEST.scored_chars,
            )
            means = [matrix.transposed_times(r / r.sum())[columns] for r in (ham, spam)]
            return WindowScorer(
                ngrams, ClassMeans.of(np.array(means)), width=window_width(self._lengths[spam])
            )

        return Vectorised(matrix, make_scorer)
