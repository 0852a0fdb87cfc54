"""A new filter's first weeks: with a few labels, with a mailbox's folders, or with nothing."""

import copy
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import f1_score

import spamlogit
from benchmarks import feedback
from benchmarks.corpora import Corpus
from benchmarks.feedback import Stream
from spamlogit import Model
from spamlogit.base.arrays import Flags, Indices
from spamlogit.model.enough_mail import ENOUGH
from spamlogit.model.lesson import Lesson
from spamlogit.service import refit

NEW_TO_THE_STARTER = "indonesian", "chinese", "telegram"
HARD = "30 that the starter got wrong or doubted"
LABELS: Sequence[int | str] = HARD, 20, 50, 200, 1_000
DRAWS, JUDGED = 5, 2_000
FOLDERS = ENOUGH, (30, 300), (100, 300), (300, 150), (300, 600)  # spam and ham
PLACES, LATER = range(0, 2_100, 300), 1_000
MAILS, WARM_FROM, STRETCH = 4_000, 2_000, 250


class Labelling(NamedTuple):
    """Folds 0 and 1 of a corpus judge, and the labels come from the others."""

    corpus: Corpus
    rows: Indices

    @classmethod
    def drawn(cls, corpus: Corpus, labels: int | str, seed: int) -> "Labelling":
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(corpus.fold_of > 1))
        if isinstance(labels, int):
            return cls(corpus, rows[:labels])
        scores = spamlogit.load("starter").predict_proba([corpus.texts[row] for row in rows], 1)
        is_hard = np.where(corpus.is_spam[rows], scores < 0.8, scores > 0.3)
        return cls(corpus, rows[is_hard][:30])

    @property
    def given(self) -> tuple[list[str], Flags]:
        return [self.corpus.texts[row] for row in self.rows], self.corpus.is_spam[self.rows]

    def figures_of(self, model: Model) -> tuple[float, float]:
        """Returns the F1, and the share of ham that is blocked."""
        rows = np.flatnonzero(self.corpus.fold_of < 2)[:JUDGED]
        texts, is_spam = [self.corpus.texts[row] for row in rows], self.corpus.is_spam[rows]
        blocked = np.array(model.predict(texts, jobs=1)) == "spam"
        return f1_score(is_spam, blocked), blocked[~is_spam].mean()

    def figures(self) -> list[tuple[float, float]]:
        """Returns those of `train`, `learn`, `train --from starter`, and a refit after `learn`."""
        starter, (texts, is_spam) = spamlogit.load("starter"), self.given
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            (taught := copy.copy(starter)).learn(texts, is_spam)
            with spamlogit.Filter(Path(folder, "model"), Path(folder, "journal")) as site:
                site.teach_all(list(map(Lesson, texts, is_spam.tolist())))
                refit.refit(site, settled_until=0)
            alone, from_starter = (
                spamlogit.train(texts, is_spam, start=start, jobs=1) for start in (None, starter)
            )
        return list(map(self.figures_of, [alone, taught, from_starter, site.model]))


def label_figures(corpora: Sequence[Corpus], labels: int | str, draws: int = DRAWS) -> np.ndarray:
    """Returns (draws of all corpora, the four ways, F1 and ham blocked)."""
    drawn = [Labelling.drawn(corpus, labels, seed) for corpus in corpora for seed in range(draws)]
    usable = [each for each in drawn if len(set(each.given[1].tolist())) == 2]
    return np.array(Parallel(n_jobs=-1)(delayed(each.figures)() for each in usable))


def label_rows(corpora: Sequence[Corpus]) -> Iterator[list[str]]:
    for labels in LABELS:
        figures = label_figures(corpora, labels)
        cells = [f"{f1:.3f}, {blocked:.1%}" for f1, blocked in figures.mean(axis=0)]
        most_rise = 100 * (figures[:, 3, 1] - figures[:, 1, 1]).max()
        yield [f"{labels:,}" if isinstance(labels, int) else labels, *cells, f"{most_rise:+.1f}"]


def from_folders(stream: Stream, place: int, *, spam: int, ham: int) -> tuple[float, float]:
    """Trains as `imap` does. Returns the shares of later ham blocked, and of later spam caught."""
    is_spam = np.array(stream.is_spam)
    spam_rows, ham_rows = (place + np.flatnonzero(is_spam[place:] == kind) for kind in (1, 0))
    end = max(spam_rows[spam - 1], ham_rows[ham - 1]) + 1
    rows = np.sort([*spam_rows[spam_rows < end][-spam:], *ham_rows[ham_rows < end][-ham:]])
    known = Stream([stream.messages[row] for row in rows], is_spam[rows].tolist())
    with warnings.catch_warnings(action="ignore"):
        model = feedback.for_service(known, start=spamlogit.load("starter"))
    blocked = np.array(model.predict(stream.messages[end : end + LATER], jobs=1)) == "spam"
    truth = is_spam[end : end + LATER]
    return blocked[~truth].mean(), blocked[truth].mean()


def folder_rows(streams: Sequence[Stream]) -> Iterator[list[str]]:
    for spam, ham in FOLDERS:
        cells = []
        for stream in streams:
            each = (delayed(from_folders)(stream, place, spam=spam, ham=ham) for place in PLACES)
            blocked, caught = np.transpose(Parallel(n_jobs=-1)(each))
            cells += f"{blocked.mean():.1%}, {blocked.max():.1%}", f"{caught.mean():.0%}"
        yield [f"{spam} and {ham}", *cells]


class ColdStart(NamedTuple):
    is_spam: Flags
    is_blocked: Flags

    @classmethod
    def on(cls, stream: Stream) -> "ColdStart":
        stream, people = stream.part(slice(MAILS)), feedback.MAIL_USERS
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            ours = feedback.Ours(Path(folder), data=None)
            distances = feedback.distances_in(ours, stream, people._replace(refit_every=STRETCH), 0)
        return cls(np.array(stream.is_spam), np.array(distances) >= 0)

    def errors(self, rows: slice) -> tuple[float, float]:
        """Returns the shares of ham blocked and of spam missed: NaN with under ten spam."""
        is_spam, blocked = self.is_spam[rows], self.is_blocked[rows]
        missed = (~blocked[is_spam]).mean() if is_spam.sum() >= 10 else np.nan
        return blocked[~is_spam].mean(), missed


def cold_starts(streams: dict[str, Stream]) -> dict[str, ColdStart]:
    found = Parallel(n_jobs=-1)(delayed(ColdStart.on)(stream) for stream in streams.values())
    return dict(zip(streams, found, strict=True))


def cold_rows(starts: dict[str, ColdStart]) -> Iterator[list[str]]:
    for name, start in starts.items():
        early, later = start.errors(slice(WARM_FROM)), start.errors(slice(WARM_FROM, None))
        yield [name, *(f"{share:.1%}" for share in (*early, *later))]


def draw(starts: dict[str, ColdStart], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    of_ham, of_spam = figure.subplots(1, 2, sharex=True)
    for name, start in starts.items():
        ends = np.arange(STRETCH, len(start.is_spam) + 1, STRETCH)
        blocked, missed = np.transpose([start.errors(slice(end - STRETCH, end)) for end in ends])
        of_ham.plot(ends, blocked, marker=".", label=name)
        of_spam.plot(ends, missed, marker=".", label=name)
    for axes, title in (of_ham, "Ham blocked"), (of_spam, "Spam missed"):
        axes.set(title=f"{title}, in each {STRETCH} mails", xlabel="Mails so far")
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(PercentFormatter(xmax=1))
        axes.grid(alpha=0.3)
    of_spam.legend()
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=100)
