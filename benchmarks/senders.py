"""What the sender's scorer gains, on mail that one server received."""

import copy
import re
import shutil
import tarfile
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

import spamlogit
from benchmarks import feedback
from benchmarks.feedback import Learner, Stream
from spamlogit.rules.headers import Headers

ARCHIVE = "mail/trec07-part.tar.xz"
STARTS, SCORED, FORGED = range(0, 1_800, 300), 2_000, 400
SIZES = (30, 300), (400, 100), (600, 300)  # the spam and ham to train on
_FIELD = re.compile(rb"(?m)^[!-9;-~]+:.*\n(?:[ \t].*\n)*")
_OF_THE_CONTENT = b"subject", b"content-", b"mime-version"


class Figures(NamedTuple):
    auc_loss: float  # (1 − AUC) in percent
    ham_blocked: float
    spam_missed: float
    forged_caught: float


def one_servers_mail(root: Path) -> Stream:
    """A file's number is its place in the stream."""
    with tarfile.open(root / ARCHIVE) as archive:
        files = [(Path(m.name), f.read()) for m in archive if (f := archive.extractfile(m))]
    files.sort(key=lambda file: file[0].name)
    return Stream([raw for _, raw in files], [path.parent.name == "spam" for path, _ in files])


def with_header_of(spam: bytes, ham: bytes) -> bytes:
    """The spam keeps only its subject, and the fields that its body needs."""
    (header, _, body), other = spam.partition(b"\n\n"), ham.partition(b"\n\n")[0]
    own = [f for f in _FIELD.findall(header + b"\n") if f.lower().startswith(_OF_THE_CONTENT)]
    copied = [f for f in _FIELD.findall(other + b"\n") if not f.lower().startswith(_OF_THE_CONTENT)]
    return b"".join([*copied, *own, b"\n", body])


def auc_loss(is_spam: Sequence[bool], scores: Sequence[float]) -> float:
    return 100 * (1 - float(roc_auc_score(is_spam, scores)))


def trained_on_the_past(stream: Stream, start: int, *, spam: int, ham: int) -> Figures:
    """Trains on the newest spam and ham at the first place from `start` that has enough of both."""
    mails, is_spam = stream.messages, np.array(stream.is_spam)
    spam_rows, ham_rows = (start + np.flatnonzero(is_spam[start:] == kind) for kind in (1, 0))
    end = max(spam_rows[spam - 1], ham_rows[ham - 1]) + 1
    known = np.sort([*spam_rows[spam_rows < end][-spam:], *ham_rows[ham_rows < end][-ham:]])
    with warnings.catch_warnings(action="ignore"):
        model = spamlogit.train([mails[row] for row in known], is_spam[known], jobs=1)

    later, truth = mails[end : end + SCORED], is_spam[end : end + SCORED]
    scores = model.predict_proba(later, jobs=1)
    dice, honest = Random(0), [later[row] for row in np.flatnonzero(~truth)]
    forged = [with_header_of(later[r], dice.choice(honest)) for r in np.flatnonzero(truth)[:FORGED]]
    return Figures(
        auc_loss(truth, scores),
        ham_blocked=(scores[~truth] >= 0.5).mean(),
        spam_missed=(scores[truth] < 0.5).mean(),
        forged_caught=model.predict(forged, jobs=1).count("spam") / len(forged),
    )


def past_rows(stream: Stream) -> Iterator[list[str]]:
    for spam, ham in SIZES:
        each = (delayed(trained_on_the_past)(stream, at, spam=spam, ham=ham) for at in STARTS)
        loss, *shares = np.mean(Parallel(n_jobs=-1)(each), axis=0)
        yield [f"{spam} and {ham}", f"{loss:.3f}", *(f"{share:.1%}" for share in shares)]


def under_feedback(kind: Callable[[Path, Stream], Learner], stream: Stream, seed: int) -> float:
    """Returns (1 − AUC)%."""
    first = stream.part(slice(feedback.FIRST_MAILS))
    rest = stream.part(slice(feedback.FIRST_MAILS, None))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        distances = feedback.distances_in(
            kind(Path(folder), first), rest, feedback.MAIL_USERS, seed
        )
    return auc_loss(rest.is_spam, distances)


def feedback_rows(stream: Stream) -> Iterator[list[str]]:
    peers = {"bogofilter": feedback.Bogofilter} if shutil.which("bogofilter") else {}
    for name, kind in ({"spamlogit": feedback.Ours} | peers).items():
        each = (delayed(under_feedback)(kind, stream, seed) for seed in feedback.SEEDS)
        yield [name, f"{np.mean(Parallel(n_jobs=-1)(each)):.3f}"]


def rescue_rows(stream: Stream) -> Iterator[list[str]]:
    """Rescues the first blocked ham of each From address, and scores the next that was blocked."""
    known, later = (
        stream.part(slice(feedback.FIRST_MAILS)),
        stream.part(slice(feedback.FIRST_MAILS, None)),
    )
    model, blocked = spamlogit.train(*known), defaultdict[str | None, list[bytes]](list)
    for raw, is_spam, label in zip(*later, model.predict(later.messages), strict=True):
        if label == "spam" and not is_spam:
            blocked[Headers(raw).sender].append(raw)
    passes = []
    for first, second, *_ in (mails for mails in blocked.values() if len(mails) > 1):
        (pupil := copy.copy(model)).learn([first], ["ham"])
        passes.append(pupil.predict([second]) == ["ham"])
    yield [str(len(passes)), str(sum(passes))]
