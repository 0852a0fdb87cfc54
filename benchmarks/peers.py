"""spamlogit and its peers behind one signature. Each says spam at 0.5 and above."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import spamlogit
from benchmarks.corpora import Classifier
from spamlogit.base.arrays import Flags, Floats

FASTTEXT_OPTIONS = [
    "-lr",
    "1",
    "-wordNgrams",
    "2",
    "-dim",
    "16",
    "-bucket",
    "500000",
    "-verbose",
    "0",
]


def ours(texts: Sequence[str], is_spam: Flags, unseen: Sequence[str]) -> Floats:
    return spamlogit.train(texts, is_spam).predict_proba(unseen)


def plain(texts: Sequence[str], is_spam: Flags, unseen: Sequence[str]) -> Floats:
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, is_spam)
    return model.predict_proba(unseen)[:, 1]


def tuned_svm(texts: Sequence[str], is_spam: Flags, unseen: Sequence[str]) -> Floats:
    model = make_pipeline(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True),
        LinearSVC(class_weight="balanced", random_state=0),
    ).fit([text[:3000] for text in texts], is_spam)
    return expit(model.decision_function([text[:3000] for text in unseen]))


def tokenised(text: str) -> str:
    """For tools that split on spaces alone."""
    return " ".join(re.sub(r"([^\w\s]|[\u4e00-\u9fff])", r" \1 ", text.lower()).split())


def _shuffled(texts: Sequence[str], is_spam: Flags) -> list[tuple[str, bool]]:
    """An online learner would suffer from a file sorted by class."""
    order = np.random.default_rng(0).permutation(len(texts))
    return [(tokenised(texts[row]), is_spam[row]) for row in order]


def _run(command: Sequence[object], stdin: bytes = b"") -> list[str]:
    done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True)
    if done.stderr and done.returncode:  # bogofilter's exit code is its last verdict
        raise RuntimeError(done.stderr.decode())
    return done.stdout.decode().splitlines()


def fasttext(texts: Sequence[str], is_spam: Flags, unseen: Sequence[str]) -> Floats:
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "train.txt"), Path(folder, "model")
        data.write_text(
            "".join(f"__label__{y:d} {t}\n" for t, y in _shuffled(texts, is_spam.tolist()))
        )
        options = [*FASTTEXT_OPTIONS, "-epoch", 25, "-thread", 1]  # one thread repeats exactly
        _run(["fasttext", "supervised", "-input", data, "-output", model, *options])
        lines = "".join(f"{tokenised(text)}\n" for text in unseen).encode()
        answers = _run(["fasttext", "predict-prob", f"{model}.bin", "-", 2], lines)
    return np.array([float(answer.split("__label__1 ")[1].split()[0]) for answer in answers])


def vowpal_wabbit(texts: Sequence[str], is_spam: Flags, unseen: Sequence[str]) -> Floats:
    from vowpalwabbit import Workspace

    def features(text: str) -> str:
        return "| " + text.replace("|", "PIPE").replace(":", "COLON")

    model = Workspace("--loss_function logistic -b 22 --ngram 2 --quiet")
    for text, spam in _shuffled(texts, is_spam) * 5:
        model.learn(f"{1 if spam else -1} {features(text)}")
    return expit([model.predict(features(tokenised(text))) for text in unseen])


def _bogofilter(mails: Sequence[bytes], is_spam: Flags, unseen: Sequence[bytes]) -> Floats:
    with tempfile.TemporaryDirectory() as folder:

        def run(flags: str, chosen: Sequence[bytes]) -> list[str]:
            paths = [Path(folder, f"{number}.eml") for number in range(len(chosen))]
            for path, mail in zip(paths, chosen, strict=True):
                # As an mbox, a mail with a `From ` line in its body would count as two.
                path.write_bytes(mail.partition(b"\n")[2] if mail.startswith(b"From ") else mail)
            names = "".join(f"{path}\n" for path in paths).encode()
            return _run(["bogofilter", "-C", "-d", folder, "-b", flags], names)

        for flag, rows in ("-s", is_spam), ("-n", ~is_spam):
            run(flag, [mails[row] for row in rows.nonzero()[0]])
        return np.array([float(line.split()[-1]) for line in run("-TT", unseen)])


def bogofilter(texts: Sequence[str], is_spam: Flags, unseen: Sequence[str]) -> Floats:
    header = b"Content-Type: text/plain; charset=utf-8\n\n"
    mails, others = ([header + f"{text}\n".encode() for text in part] for part in (texts, unseen))
    return _bogofilter(mails, is_spam, others) * 0.5 / 0.7  # it does best cut at 0.7


def bogofilter_on_mail(mails: Sequence[str], is_spam: Flags, unseen: Sequence[str]) -> Floats:
    raw, others = ([mail.encode("latin-1") for mail in part] for part in (mails, unseen))
    return _bogofilter(raw, is_spam, others)


def installed() -> dict[str, Classifier]:
    found: dict[str, Classifier] = {
        "spamlogit": ours,
        "plain TF-IDF": plain,
        "tuned SVM": tuned_svm,
        "fastText": fasttext,
        "Vowpal Wabbit": vowpal_wabbit,
        "bogofilter": bogofilter,
    }
    missing = [name for name in ("fastText", "bogofilter") if not shutil.which(name.lower())]
    return {name: classifier for name, classifier in found.items() if name not in missing}
