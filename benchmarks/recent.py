"""Mail of 2025 and 2026, split so that no sender's domain is on both sides."""

import functools
import shutil
import tarfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

import spamlogit
from benchmarks import peers
from benchmarks.senders import auc_loss, with_header_of
from spamlogit.base.arrays import Flags, Floats, Indices
from spamlogit.rules.headers import Headers
from spamlogit.senders.sites import domain_of

ARCHIVE = "mail/recent.tar.xz"
FEW, DRAWS_OF_FEW = 60, 20
FOLDS, DRAWS_OF_FOLDS = 20, 2


class Mails(NamedTuple):
    raw: list[bytes]
    is_spam: Flags
    domains: Indices  # a number for each mail's

    def pick(self, rows: Flags) -> list[bytes]:
        return [self.raw[row] for row in np.flatnonzero(rows)]

    def shuffled_domains(self, seed: int) -> Indices:
        return np.random.default_rng(seed).permutation(self.domains.max() + 1)[self.domains]

    def first_few(self, seed: int, count: int = FEW) -> Flags:
        """Marks about that many mails, of whole domains."""
        domains = self.shuffled_domains(seed)
        return domains <= np.sort(domains)[count - 1]


class Scored(NamedTuple):
    is_spam: Flags
    probabilities: Floats
    forged: Floats  # those of the spam, each under the header of one of the ham


@functools.cache
def read(root: Path) -> Mails:
    with tarfile.open(root / ARCHIVE) as archive:
        files = sorted((m.name, f.read()) for m in archive if (f := archive.extractfile(m)))
    raw = [data.replace(b"\r\n", b"\n") for _, data in files]
    hosts = [(Headers(each).sender or "").rpartition("@")[2] for each in raw]
    _, domains = np.unique(list(map(domain_of, hosts)), return_inverse=True)
    return Mails(raw, np.array([Path(name).parent.name == "spam" for name, _ in files]), domains)


def scored_by(tool: str, mails: Mails, known: Flags) -> Scored:
    dice, ham = Random(0), mails.pick(~known & ~mails.is_spam)
    spam = mails.pick(~known & mails.is_spam) if ham else []
    later = mails.pick(~known) + [with_header_of(each, dice.choice(ham)) for each in spam]
    if tool == "bogofilter":
        as_text = ([raw.decode("latin-1") for raw in some] for some in (mails.pick(known), later))
        found = peers.bogofilter_on_mail(next(as_text), mails.is_spam[known], next(as_text))
    else:
        with warnings.catch_warnings(action="ignore"):
            model = spamlogit.train(mails.pick(known), mails.is_spam[known], jobs=1)
        found = model.predict_proba(later, jobs=1)
    return Scored(mails.is_spam[~known], *np.split(found, [(~known).sum()]))


def figures_of(tool: str, mails: Mails, splits: list[Flags]) -> list[float]:
    """Returns (1 − AUC)%, and the shares of ham blocked, spam missed and forged spam caught."""
    parts = (scored_by(tool, mails, known) for known in splits)
    is_spam, found, forged = map(np.concatenate, zip(*parts, strict=True))
    shares = found[~is_spam] >= 0.5, found[is_spam] < 0.5, forged >= 0.5
    return [auc_loss(is_spam, found), *map(np.mean, shares)]


def rows(root: Path) -> Iterator[list[str]]:
    mails = read(root)
    folds = (mails.shuffled_domains(seed) % FOLDS for seed in range(DRAWS_OF_FOLDS))
    draws_by_size = {
        f"{FEW}": [[mails.first_few(seed)] for seed in range(DRAWS_OF_FEW)],
        "About 240": [[fold_of != fold for fold in range(FOLDS)] for fold_of in folds],
    }
    for size, draws in draws_by_size.items():
        for tool in "spamlogit", *["bogofilter"] * bool(shutil.which("bogofilter")):
            each = (delayed(figures_of)(tool, mails, splits) for splits in draws)
            loss, *shares = np.mean(Parallel(n_jobs=-1)(each), axis=0)
            yield [f"{size}: {tool}", f"{loss:.2f}", *(f"{share:.1%}" for share in shares)]
