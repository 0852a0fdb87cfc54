"""What `label` and `audit` gain."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

import spamlogit
from benchmarks import corpora
from spamlogit.base.progress import no_progress
from spamlogit.curation.answers import Answer
from spamlogit.curation.questions import Pool
from spamlogit.curation.suspects import find_suspects

LABELS, FLIPPED_SHARE, SEEDS = 150, 0.05, range(5)


def f1_after_labelling(root: Path, seed: int, *, at_random: bool = False) -> float:
    """On the rest of the YouTube comments. An SMS model begins, since the starter has met them."""
    comments, sms = (corpora.read(root, name) for name in ("youtube", "sms"))
    truth = dict(zip(comments.messages, comments.is_spam.tolist(), strict=True))
    first = spamlogit.train(sms.messages, sms.is_spam, C=100)
    pool = Pool(comments.messages, first, seed=seed, jobs=None)
    answers = [Answer(text, truth[text], "") for text in pool.texts[: LABELS * at_random]]
    while len(answers) < LABELS:
        answers += (
            Answer(q.text, truth[q.text], q.picked) for q in pool.next_questions(answers, 1)
        )
    known, is_spam, _ = zip(*answers, strict=True)
    rest = [text for text in comments.messages if text not in known]
    blocked = spamlogit.train(known, is_spam).predict_proba(rest) >= 0.5
    return f1_score([truth[text] for text in rest], blocked)


def flips_found(root: Path, seed: int) -> tuple[int, int]:
    """Among as many suspects as there are flipped SMS labels; and how many those are."""
    sms = corpora.read(root, "sms")
    count = round(FLIPPED_SHARE * len(sms.messages))
    flipped = np.random.default_rng(seed).choice(len(sms.messages), count, replace=False)
    sms.is_spam[flipped] ^= True
    suspects = find_suspects(sms, seed=0, jobs=None, progress=no_progress)[:count]
    return int(np.isin([suspect.row for suspect in suspects], flipped).sum()), count


def rows(root: Path) -> Iterator[list[str]]:
    for name, at_random in ("chosen by `label`", False), ("chosen at random", True):
        found = [f1_after_labelling(root, seed, at_random=at_random) for seed in SEEDS]
        task = f"F1 on the other YouTube comments, after {LABELS} labels {name}"
        yield [task, f"{np.mean(found):.3f}", f"{min(found):.3f} to {max(found):.3f}"]
    hits, (count, *_) = zip(*(flips_found(root, seed) for seed in SEEDS), strict=True)
    task = f"Of {count} flipped SMS labels, those among `audit`'s first {count}"
    yield [task, f"{np.mean(hits):.0f}", f"{min(hits)} to {max(hits)}"]
