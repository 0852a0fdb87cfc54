"""Accuracy, calibration and resistance to disguises, on the corpora present."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
from sklearn.metrics import f1_score, matthews_corrcoef, roc_auc_score

import spamlogit
from benchmarks import corpora, peers
from benchmarks.corpora import Corpus
from benchmarks.disguises import DISGUISES, Disguise
from benchmarks.markdown import print_table
from spamlogit.base.arrays import Flags, Floats
from spamlogit.sources.dataset import load_dataset

DATA = Path(__file__).parent.parent / "data"


def f1_and_auc_loss(is_spam: Flags, scores: Floats) -> tuple[float, float]:
    return f1_score(is_spam, scores >= 0.5), 100 * (1 - roc_auc_score(is_spam, scores))


def calibration_error(is_spam: Flags, probabilities: Floats) -> float:
    """Over ten bins of equal width."""
    bins = np.minimum((probabilities * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, probabilities - is_spam)).sum() / len(bins))


class FoldModels:
    """A model for each fixed fold, trained on the other four."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        others = [corpus.fold_of != fold for fold in range(5)]
        self.models = [spamlogit.train(corpus.pick(rows), corpus.is_spam[rows]) for rows in others]

    def probabilities(self) -> Floats:
        models = iter(self.models)
        return self.corpus.scores(lambda *data: next(models).predict_proba(data[-1]))

    def recall(self, disguise: Disguise, share: float) -> float:
        dice, verdicts = Random(0), []
        for fold, model in enumerate(self.models):
            spam = self.corpus.pick(self.corpus.is_spam & (self.corpus.fold_of == fold))
            verdicts += model.predict([disguise(text, share, dice) for text in spam])
        return 100 * verdicts.count("spam") / len(verdicts)


def comparison_rows(present: dict[str, Corpus]) -> Iterator[list[str]]:
    every_f1 = []
    for name, corpus in present.items():
        results = [
            f1_and_auc_loss(corpus.is_spam, corpus.scores(classifier))
            for classifier in peers.installed().values()
        ]
        every_f1.append([f1 for f1, _ in results])
        best_f1, best_loss = max(every_f1[-1]), min(loss for _, loss in results)
        cells = [
            f"{_marked(f1, best_f1, 3)} / {_marked(loss, best_loss, 2)}" for f1, loss in results
        ]
        yield [f"{name} ({len(corpus.texts):,})", *cells]
    means = np.mean(every_f1, axis=0)
    yield [f"mean F1 of {len(present)}", *(_marked(mean, means.max(), 3) for mean in means)]


def _marked(value: float, best: float, digits: int) -> str:
    return f"**{value:.{digits}f}**" if value == best else f"{value:.{digits}f}"


def sms_rows(root: Path, folds: FoldModels, present: dict[str, Corpus]) -> Iterator[list[str]]:
    sms, cut = corpora.read(root, "sms"), corpora.PUBLISHED_TRAINING_LINES
    for preset in "default", "baseline":
        model = spamlogit.train(sms.messages[:cut], sms.is_spam[:cut], preset=preset)
        mcc = matthews_corrcoef(sms.is_spam[cut:], model.predict_proba(sms.messages[cut:]) >= 0.5)
        yield [f"Published split, {preset} preset: MCC", f"{mcc:.3f}"]
    error = calibration_error(folds.corpus.is_spam, folds.probabilities())
    yield ["Fixed folds: expected calibration error", f"{error:.4f}"]
    for name in "chinese", "telegram":
        if corpus := present.get(name):
            blocked = folds.models[0].predict_proba(corpus.pick(~corpus.is_spam)) >= 0.5
            yield [f"Ham of `{name}` that an SMS model blocks", f"{blocked.mean():.1%}"]
    prose = " ".join(folds.corpus.pick(~folds.corpus.is_spam)[:30])[:1000]
    recall = folds.recall(lambda text, *_: f"{prose} {text}", 1)
    yield ["Recall behind 1,000 characters of ordinary chat", f"{recall:.1f}%"]


def disguise_rows(folds: FoldModels) -> Iterator[list[str]]:
    plain = folds.recall(lambda text, *_: text, 0)
    yield ["none", f"{plain:.1f}%", f"{plain:.1f}%"]
    for name, disguise in DISGUISES.items():
        yield [name, *(f"{folds.recall(disguise, share) - plain:+.1f}" for share in (0.5, 1))]


def mail_rows(root: Path) -> Iterator[list[str]]:
    mail = corpora.read_mail(root)
    filters = {"spamlogit": peers.ours_on_mail}
    if shutil.which("bogofilter"):
        filters["bogofilter"] = peers.bogofilter_on_mail
    for name, classifier in filters.items():
        scores = mail.scores(classifier)
        subsets = mail.fold_of < 2, mail.fold_of < 5
        results = (f1_and_auc_loss(mail.is_spam[rows], scores[rows]) for rows in subsets)
        yield [name, *(f"{f1:.3f} / {loss:.4f}" for f1, loss in results)]


def starter_rows(root: Path) -> Iterator[list[str]]:
    """The starter's recipe, judged on the folds of each of its sources."""
    sources = {name: corpora.read(root, name) for name in ("sms", "youtube", "india")}
    sources |= {path.name: load_dataset([str(path)]) for path in sorted(DATA.glob("*.tsv"))}
    parts = [corpora.with_fixed_folds(dataset) for dataset in sources.values()]
    texts, labels, folds = zip(*parts, strict=True)
    whole = Corpus(
        [t for part in texts for t in part], np.concatenate(labels), np.concatenate(folds)
    )
    blocked = np.split(whole.scores(peers.ours) >= 0.5, np.cumsum(list(map(len, texts)))[:-1])
    for name, is_spam, verdicts in zip(sources, labels, blocked, strict=True):
        yield [name, f"{verdicts[is_spam].mean():.1%}", f"{verdicts[~is_spam].mean():.1%}"]


def main(root: Path) -> None:
    names = [name for name in corpora.NAMES if (root / name).is_dir()]
    if not names:
        sys.exit(f"no corpora in {root}; run `make data`, or set SPAMLOGIT_CORPORA")
    present = {name: corpora.with_fixed_folds(corpora.read(root, name)) for name in names}
    print_table(["Corpus (distinct)", *peers.installed()], comparison_rows(present))
    if "sms" in present:
        folds = FoldModels(present["sms"])
        print_table(["SMS corpus", "spamlogit"], sms_rows(root, folds, present))
        print_table(["Disguise", "Half of the text", "All of it"], disguise_rows(folds))
    if (root / "mail").is_dir():
        print_table(["Raw mail", "Folds 0 and 1", "All five folds"], mail_rows(root))
    if {"sms", "youtube", "india"} <= present.keys():
        print_table(["Starter, by source", "Spam caught", "Ham blocked"], starter_rows(root))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
