"""The weights of short messages, as last fitted to a site's lessons and its own traffic."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from spamlogit.model.class_means import ClassMeans
from spamlogit.model.ngram_scorer import NgramScorer
from spamlogit.model.window_scorer import WindowScorer


class Source(NamedTuple):
    """What a fit was made from. With the training, that decides it to the last bit."""

    digest: str  # of the journal's lessons, as in their stamp
    last_retraction: int
    lessons: int
    messages: int  # of the traffic


@dataclass(frozen=True, eq=False)
class TrafficFit:
    """It takes the place of the trained weights of the text, and of every step along them."""

    ngrams: NgramScorer
    means: ClassMeans
    source: Source

    def applied_to(self, scorer: WindowScorer) -> WindowScorer:
        return replace(scorer, ngrams=self.ngrams, means=self.means)

    def to_plain(self) -> dict[str, Any]:
        return self.ngrams.to_plain() | {
            "scored_chars": self.ngrams.scored_chars,
            "means": self.means.to_plain(),
            "source": self.source._asdict(),
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        ngrams = NgramScorer.from_plain(plain, int(plain["scored_chars"]))
        means = ClassMeans.from_plain(plain["means"], ngrams.feature_count)
        return cls(ngrams, means, Source(**plain["source"]))
