"""The public corpora, and the fixed folds that every comparison uses."""

import hashlib
import re
import tarfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Indices
from spamlogit.base.labels import Labels
from spamlogit.sources.dataset import Dataset, load_dataset
from spamlogit.sources.options import ReadOptions

NAMES = ("sms", "youtube", "india", "indonesian", "chinese", "telegram")
FILES = {"sms": "SMSSpamCollection", "thai": "*.txt"}
SPAM_LABELS = {"indonesian": ["1", "2"]}
PUBLISHED_TRAINING_LINES = 1674

# Trains on the first texts and labels, and gives a probability of spam for each of the last.
Classifier = Callable[[Sequence[str], Flags, Sequence[str]], Floats]


class Corpus(NamedTuple):
    texts: list[str]
    is_spam: Flags
    fold_of: Indices

    def pick(self, rows: Flags) -> list[str]:
        return [self.texts[row] for row in rows.nonzero()[0]]

    def scores(self, classifier: Classifier, folds: Sequence[int] = range(5)) -> Floats:
        """For the messages of those folds, each from a model trained on the other four."""
        scores = np.zeros(len(self.texts))
        for fold in folds:
            held = self.fold_of == fold
            scores[held] = classifier(self.pick(~held), self.is_spam[~held], self.pick(held))
        return scores[np.isin(self.fold_of, folds)]


def read(root: Path, name: str) -> Dataset:
    folder = root / name
    with warnings.catch_warnings(action="ignore"):
        if name == "telegram":
            spam, ham = (str(folder / f"{kind}-samples.txt") for kind in ("spam", "ham"))
            return load_dataset([], [spam], [ham])
        paths = sorted(folder.glob(FILES.get(name, "*.csv")))
        labels = Labels(SPAM_LABELS.get(name, []))
        return load_dataset(list(map(str, paths)), options=ReadOptions(labels=labels))


def fold_of(data: bytes) -> int:
    return int(hashlib.sha1(data).hexdigest()[:8], 16) % 5


def with_fixed_folds(dataset: Dataset) -> Corpus:
    first: dict[str, tuple[str, bool]] = {}
    for typed, is_spam in zip(dataset.messages, dataset.is_spam, strict=True):
        if text := " ".join(typed.split()):
            first.setdefault(re.sub("[0-9]", "0", text.lower()), (text, is_spam))
    texts, labels = zip(*first.values(), strict=True)
    return Corpus(list(texts), np.array(labels), np.array([fold_of(key.encode()) for key in first]))


def read_mail(root: Path) -> Corpus:
    """Each text is a raw mail, a character for each byte."""
    with tarfile.open(root / "mail" / "spamassassin.tar.xz") as archive:
        mails = sorted((m.name, file.read()) for m in archive if (file := archive.extractfile(m)))
    return Corpus(
        [raw.decode("latin-1") for _, raw in mails],
        np.array([Path(name).parent.name.startswith("spam") for name, _ in mails]),
        np.array([fold_of(raw) for _, raw in mails]),
    )
