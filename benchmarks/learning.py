"""How well lessons work, beside training again and beside bogofilter."""

import copy
import email.parser
import email.utils
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

import spamlogit
from benchmarks.corpora import Corpus
from spamlogit import Model
from spamlogit.base.arrays import Flags, Floats, Indices

FIRST_SMS, NEW_LESSONS, FIRST_MAILS = 200, 300, 500


class Split:
    """Folds 0 and 1 are for judging. The others come in a fixed random order."""

    def __init__(self, corpus: Corpus, seed: int = 0) -> None:
        self.corpus = corpus
        self.order = np.random.default_rng(seed).permutation((corpus.fold_of > 1).nonzero()[0])

    def labelled(self, rows: Indices) -> tuple[list[str], Flags]:
        return [self.corpus.texts[row] for row in rows], self.corpus.is_spam[rows]

    def judge(self, model: Model) -> tuple[float, float]:
        """F1, and the share of ham blocked."""
        texts, is_spam = self.labelled((self.corpus.fold_of < 2).nonzero()[0])
        blocked = np.array(model.predict(texts)) == "spam"
        return f1_score(is_spam, blocked), blocked[~is_spam].mean()


def taught(model: Model, texts: Sequence[str], is_spam: Flags) -> Model:
    model = copy.copy(model)
    model.learn(texts, is_spam)
    return model


def told_of_missed_spam(model: Model, texts: Sequence[str], is_spam: Flags) -> Model:
    model = copy.copy(model)
    for text in np.array(texts, object)[is_spam]:
        if model.predict([text]) == ["ham"]:
            model.learn([text], ["spam"])
    return model


def text_figures(present: dict[str, Corpus], seed: int = 0) -> dict[str, list[tuple[float, float]]]:
    """Before the lessons, after them, and after training again."""
    sms, youtube = Split(present["sms"], seed), Split(present["youtube"], seed)
    small, full = (spamlogit.train(*sms.labelled(r)) for r in (sms.order[:FIRST_SMS], sms.order))
    later, comments = (
        sms.labelled(sms.order[FIRST_SMS:]),
        youtube.labelled(youtube.order[:NEW_LESSONS]),
    )
    texts, is_spam = sms.labelled(sms.order)
    both = spamlogit.train(texts + comments[0], np.append(is_spam, comments[1]))
    adapted = [full, taught(full, *comments), both]
    found = {
        "200 SMS, then the rest": map(sms.judge, [small, taught(small, *later), full]),
        "200 SMS, then only its missed spam": map(
            sms.judge, [small, told_of_missed_spam(small, *later)]
        ),
        "An SMS model, then 300 YouTube comments": map(youtube.judge, adapted),
        "That model, back on SMS": map(sms.judge, adapted),
    }
    figures = {name: list(results) for name, results in found.items()}
    starter = spamlogit.load("starter")
    for name in sorted(present.keys() & {"chinese", "indonesian", "telegram"}):
        split = Split(present[name], seed)
        lessons = split.labelled(split.order[:NEW_LESSONS])
        models = starter, taught(starter, *lessons), spamlogit.train(*lessons)
        figures[f"The starter, then 300 of `{name}`"] = list(map(split.judge, models))
    return figures


def text_rows(present: dict[str, Corpus]) -> Iterator[list[str]]:
    for name, results in text_figures(present).items():
        cells = [f"{f1:.3f}, {blocked:.1%}" for f1, blocked in results]
        yield [name, *cells, *[""] * (3 - len(cells))]


def in_order_of_date(mail: Corpus) -> tuple[list[bytes], Flags]:
    """By the newest Received line, since spam lies about its Date."""

    def arrival(text: str) -> float:
        headers = email.parser.HeaderParser().parsestr(text)
        dates = [line.rpartition(";")[2] for line in headers.get_all("received", [])]
        parsed = filter(None, map(email.utils.parsedate_tz, [*dates, headers.get("date", "")]))
        return next(map(email.utils.mktime_tz, parsed), 0)

    order = np.argsort(list(map(arrival, mail.texts)), kind="stable")
    return [mail.texts[row].encode("latin-1") for row in order], mail.is_spam[order]


def ours_as_they_come(mails: list[bytes], is_spam: Flags, first: int, learns: bool) -> Floats:
    model, scores = spamlogit.train(mails[:first], is_spam[:first]), []
    for raw, label in zip(mails[first:], is_spam[first:], strict=True):
        scores.append(model.predict_proba([raw])[0])
        if learns:
            model.learn([raw], [label])
    return np.array(scores)


def bogofilter_as_they_come(mails: list[bytes], is_spam: Flags, first: int) -> Floats:
    with tempfile.TemporaryDirectory() as folder:
        scores, command = [], ["bogofilter", "-C", "-d", folder]
        for number, (raw, label) in enumerate(zip(mails, is_spam, strict=True)):
            raw = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw
            if number >= first:
                done = subprocess.run([*command, "-TT"], input=raw, capture_output=True)
                scores.append(float(done.stdout))
            subprocess.run([*command, "-s" if label else "-n"], input=raw, check=True)
    return np.array(scores)


def mail_rows(mail: Corpus) -> Iterator[list[str]]:
    mails, is_spam = in_order_of_date(mail)
    # The corpus opens with spam alone, so training waits for some ham.
    first = max(FIRST_MAILS, int((~is_spam).cumsum().searchsorted(50)) + 1)
    scores = {
        "spamlogit, with no lessons": ours_as_they_come(mails, is_spam, first, learns=False),
        "spamlogit": ours_as_they_come(mails, is_spam, first, learns=True),
    }
    if shutil.which("bogofilter"):
        scores["bogofilter"] = bogofilter_as_they_come(mails, is_spam, first)
    truth = is_spam[first:]
    for name, found in scores.items():
        loss, blocked = 100 * (1 - roc_auc_score(truth, found)), found >= 0.5
        shares = blocked[truth].mean(), blocked[~truth].mean()
        yield [f"{name} (after {first:,})", f"{loss:.3f}", *(f"{share:.1%}" for share in shares)]
