"""spamlogit trained on each four of a corpus's five fixed folds."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

import numpy as np

import spamlogit
from benchmarks.corpora import Corpus
from benchmarks.disguises import Disguise
from spamlogit.base.arrays import Flags, Floats
from spamlogit.base.messages import Message


class FoldModels:
    def __init__(
        self, corpus: Corpus, *, is_mail: bool = False, folds: Sequence[int] = range(5)
    ) -> None:
        self.corpus, self._is_mail = corpus, is_mail
        self.models = {}
        for fold in folds:
            rows = corpus.fold_of != fold
            self.models[fold] = spamlogit.train(
                self.messages(corpus.pick(rows)), corpus.is_spam[rows]
            )

    def messages(self, texts: Sequence[str]) -> Sequence[Message]:
        return [text.encode("latin-1") for text in texts] if self._is_mail else texts

    def each(self) -> Iterator[tuple[spamlogit.Model, Flags]]:
        """A model, and the rows that it has not seen."""
        return ((model, self.corpus.fold_of == fold) for fold, model in self.models.items())

    def probabilities(self) -> Floats:
        found = np.zeros(len(self.corpus.texts))
        for model, held in self.each():
            found[held] = model.predict_proba(self.messages(self.corpus.pick(held)))
        return found[np.isin(self.corpus.fold_of, list(self.models))]

    def blocked_share(self, make_texts: Callable[[Flags], Sequence[str]]) -> float:
        """Of the texts that are made from each model's unseen rows."""
        verdicts = []
        for model, held in self.each():
            verdicts += model.predict(self.messages(make_texts(held)))
        return verdicts.count("spam") / len(verdicts)

    def recall(self, disguise: Disguise, share: float) -> float:
        dice, corpus = Random(0), self.corpus
        return 100 * self.blocked_share(
            lambda held: [
                disguise(text, share, dice) for text in corpus.pick(held & corpus.is_spam)
            ]
        )
