"""Builds the bundled model (`make starter`), and measures it on each of its sources."""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import corpora
from benchmarks.corpora import Corpus
from spamlogit.base.arrays import Flags, Floats
from spamlogit.features.fingerprints import fingerprints
from spamlogit.model.model import STARTER_PATH, Model
from spamlogit.sources.dataset import load_dataset
from spamlogit.training.options import Options
from spamlogit.training.trainer import train_model, training_texts
from spamlogit.training.vectoriser import Resources

DATA = Path(__file__).parent.parent / "data"

# What a ham and a spam of each source weigh. Old spam looks like today's notices, and the public
# sets hold far more of it than of them.
WEIGHTS = {
    "sms": (1 / 30, 1 / 30),
    "youtube": (1 / 30, 1 / 30),
    "india": (1 / 30, 1 / 30),
    "smishx": (3, 1 / 100),
    "thai": (1 / 5, 1 / 10),
}
# These weigh 1.
WRITTEN = "sample.tsv", "everyday.tsv", "notices.tsv", "languages.tsv", "comments.tsv"
# A blocked code or receipt costs more than a missed scam, so the threshold comes out above 0.5.
OPTIONS = Options(C=100, target_fpr=0.0125)


class Sources(NamedTuple):
    corpus: Corpus
    names: np.ndarray  # (messages,) the source of each
    weights: Floats

    def train(self, rows: Flags) -> Model:
        texts, is_spam = self.corpus.pick(rows), self.corpus.is_spam[rows]
        return train_model(
            training_texts(texts), is_spam, OPTIONS, Resources(), weights=self.weights[rows]
        ).model


def read_sources(root: Path) -> Sources:
    """A message that several sources hold counts for the first."""
    datasets = {name: corpora.read(root, name) for name in WEIGHTS}
    datasets |= {name: load_dataset([str(DATA / name)]) for name in WRITTEN}
    parts = [corpora.with_fixed_folds(dataset) for dataset in datasets.values()]
    texts = [text for part in parts for text in part.texts]
    names = np.repeat(list(datasets), [len(part.texts) for part in parts])
    is_spam, fold_of = (np.concatenate([part[at] for part in parts]) for at in (1, 2))
    kept = np.sort(np.unique(fingerprints(texts), return_index=True)[1])
    corpus = Corpus([texts[row] for row in kept], is_spam[kept], fold_of[kept])
    weights = [WEIGHTS.get(names[row], (1, 1))[int(is_spam[row])] for row in kept]
    return Sources(corpus, names[kept], np.array(weights))


def figures_by_source(sources: Sources) -> Iterator[dict[str, object]]:
    """Each fixed fold is judged by the whole recipe run on the other four."""
    corpus = sources.corpus
    blocked = np.zeros(len(corpus.texts), bool)
    for fold in range(5):
        held = corpus.fold_of == fold
        blocked[held] = np.array(sources.train(~held).predict(corpus.pick(held))) == "spam"
    for name in dict.fromkeys(sources.names.tolist()):
        spam, ham = (
            blocked[(sources.names == name) & (corpus.is_spam == kind)] for kind in (True, False)
        )
        yield {
            "name": name,
            "spam": len(spam),
            "ham": len(ham),
            "recall": float(spam.mean()),
            "fpr": float(ham.mean()),
        }


def main(root: Path) -> None:
    sources = read_sources(root)
    model = sources.train(np.ones(len(sources.names), bool))
    model.info["sources"] = list(figures_by_source(sources))
    model.save(STARTER_PATH)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main(Path(sys.argv[1]))
