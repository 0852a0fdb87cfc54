"""A site's first thousand messages, from the starter, with no labels but people's reports."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

import spamlogit
from benchmarks import feedback
from benchmarks.feedback import People, Stream
from spamlogit.training.thresholds import HAM_COST

SITES, SEEDS = ("indonesian", "chinese", "telegram"), range(3)
FIRST_MESSAGES, STRETCH, SPAM_LESSONS = 1_000, 100, 40
ONLY_SPAM = People(0.7, 0, delay=10, refit_every=FIRST_MESSAGES)  # so that none comes
HABITS = {
    "70% of the missed spam": ONLY_SPAM,
    "That, with a refit every 200": ONLY_SPAM._replace(refit_every=200),
    "That 70%, and half of the blocked ham": ONLY_SPAM._replace(blocked_ham=0.5),
    "Both, with 5% of them wrong": ONLY_SPAM._replace(blocked_ham=0.5, wrong=0.05),
    "30% of the missed spam": ONLY_SPAM._replace(missed_spam=0.3),
}


def first_messages(root: Path, name: str, seed: int) -> Stream:
    return feedback.texts(root, name, seed).part(slice(FIRST_MESSAGES))


def errors_of(stream: Stream, people: People, seed: int) -> tuple[float, int, int, int]:
    """Returns the share of ham blocked, the ham blocked, the spam missed, and the worst stretch."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        site = feedback.Ours(Path(folder), None)
        distances = feedback.distances_in(site, stream, people, seed)
    is_ham = ~np.array(stream.is_spam)
    is_lost = (np.array(distances) >= 0) & is_ham
    worst = np.convolve(is_lost, np.ones(STRETCH, int), "valid").max()
    return is_lost.sum() / is_ham.sum(), *feedback.mistakes_in(distances, stream), worst


def report_rows(root: Path) -> Iterator[list[str]]:
    streams = [(first_messages(root, name, seed), seed) for name in SITES for seed in SEEDS]
    for habit, people in HABITS.items():
        found = Parallel(n_jobs=-1)(delayed(errors_of)(s, people, seed) for s, seed in streams)
        by_site = np.reshape(found, (len(SITES), len(SEEDS), 4))
        shares, blocked, missed, _ = by_site.mean(axis=1).T  # each (sites,)
        cells = [f"{share:.1%}, {count:.0f}" for share, count in zip(shares, missed, strict=True)]
        cost = HAM_COST * blocked.sum() + missed.sum()
        yield [habit, *cells, f"{cost:.0f}", f"{by_site[..., -1].max():.0f}"]


def blocked_around_spam_lessons(stream: Stream) -> tuple[float, float]:
    """Returns the share of ham that is blocked before and after them, with no journal."""
    model = spamlogit.load("starter")
    pairs = list(zip(*stream, strict=True))
    ham = [message for message, is_spam in pairs if not is_spam]
    spam = [message for message, is_spam in pairs if is_spam][:SPAM_LESSONS]
    before = model.predict(ham, 1).count("spam")
    with warnings.catch_warnings(action="ignore"):
        model.learn(spam, [True] * len(spam))
    return before / len(ham), model.predict(ham, 1).count("spam") / len(ham)


def drift_rows(root: Path) -> Iterator[list[str]]:
    for name in SITES:
        shares = [blocked_around_spam_lessons(first_messages(root, name, seed)) for seed in SEEDS]
        yield [name, *(f"{share:.1%}" for share in np.mean(shares, axis=0))]
