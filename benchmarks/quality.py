"""Accuracy, calibration and resistance to disguises, on the corpora present."""

import shutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, matthews_corrcoef, roc_auc_score

import spamlogit
from benchmarks import (
    ablation,
    corpora,
    curation,
    feedback,
    first_weeks,
    learning,
    padded,
    peers,
    recent,
    senders,
    short_messages,
    solvers,
    young_sites,
)
from benchmarks.corpora import Corpus
from benchmarks.disguises import DISGUISES
from benchmarks.fold_models import FoldModels
from benchmarks.markdown import print_table
from spamlogit.base.arrays import Flags, Floats
from spamlogit.evaluation.scored import Trial
from spamlogit.evaluation.subjects import CrossValidation
from spamlogit.training.options import Options
from tools import build_starter

PICTURE = Path("build/first-weeks.png")


def f1_and_auc_loss(is_spam: Flags, scores: Floats) -> tuple[float, float]:
    return f1_score(is_spam, scores >= 0.5), 100 * (1 - roc_auc_score(is_spam, scores))


def calibration_error(is_spam: Flags, probabilities: Floats) -> float:
    """Over ten bins of equal width."""
    bins = np.minimum((probabilities * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, probabilities - is_spam)).sum() / len(bins))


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


def near_copy_rows(present: dict[str, Corpus]) -> Iterator[list[str]]:
    """The same messages, on the fixed folds and on those of `evaluate --cv 5`."""
    every_f1 = []
    for name, corpus in present.items():
        subject = CrossValidation(folds=5, options=Options(), name=name, seed=0)
        apart = subject.score(Trial(corpus.texts, corpus.is_spam)).figures()
        f1, loss = f1_and_auc_loss(corpus.is_spam, FoldModels(corpus).probabilities())
        every_f1.append([f1, apart.f1])
        cells = f"{f1:.3f} / {loss:.2f}", f"{apart.f1:.3f} / {100 * (1 - apart.auc):.2f}"
        yield [name, f"{apart.distinct:,}", *cells]
    yield [f"mean F1 of {len(present)}", "", *(f"{f1:.3f}" for f1 in np.mean(every_f1, axis=0))]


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


def disguise_rows(folds: FoldModels) -> Iterator[list[str]]:
    plain = folds.recall(lambda text, *_: text, 0)
    yield ["none", f"{plain:.1f}%", f"{plain:.1f}%"]
    for name, disguise in DISGUISES.items():
        yield [name, *(f"{folds.recall(disguise, share) - plain:+.1f}" for share in (0.5, 1))]


def mail_rows(folds: FoldModels) -> Iterator[list[str]]:
    mail, scores = folds.corpus, {"spamlogit": folds.probabilities()}
    if shutil.which("bogofilter"):
        scores["bogofilter"] = mail.scores(peers.bogofilter_on_mail)
    for name, found in scores.items():
        subsets = mail.fold_of < 2, mail.fold_of < 5
        results = (f1_and_auc_loss(mail.is_spam[rows], found[rows]) for rows in subsets)
        yield [name, *(f"{f1:.3f} / {loss:.4f}" for f1, loss in results)]


def starter_rows(root: Path) -> Iterator[list[str]]:
    for source in build_starter.figures_by_source(build_starter.read_sources(root)):
        spam, ham = "{recall:.1%} of {spam:,}", "{fpr:.1%} of {ham:,}"
        yield [str(source["name"]), spam.format(**source), ham.format(**source)]


def print_texts(root: Path, present: dict[str, Corpus]) -> None:
    print_table(["Corpus (distinct)", *peers.installed()], comparison_rows(present))
    by_name = {name: FoldModels(corpus) for name, corpus in present.items()}
    header = ["Cut to six words", "First: spam", "First: ham", "Middle: spam", "Middle: ham"]
    print_table(header, short_messages.rows(by_name))
    if folds := by_name.get("sms"):
        print_table(["SMS corpus", "spamlogit"], sms_rows(root, folds, present))
        print_table(["Disguise", "Half of the text", "All of it"], disguise_rows(folds))
    header = [
        "Padded to 1,000 characters",
        "Spam caught",
        "Long ham blocked",
        "Ordinary ham blocked",
    ]
    print_table(header, padded.text_rows(by_name))


def print_mail(root: Path, present: dict[str, Corpus]) -> None:
    if (root / "mail").is_dir():
        folds = FoldModels(corpora.read_mail(root), is_mail=True)
        print_table(["Raw mail", "Folds 0 and 1", "All five folds"], mail_rows(folds))
        print_table(
            ["Ham mail blocked", "All views", "The shown one alone"], padded.ham_rows(folds)
        )
        print_table(["Points, at least", "Spam", "Ham"], padded.point_rows(folds))
        print_table(["Spam mail", "Caught"], [*padded.mail_rows(folds), *padded.line_rows(folds)])


def print_senders(root: Path, present: dict[str, Corpus]) -> None:
    if (root / senders.ARCHIVE).exists():
        stream, errors = (
            senders.one_servers_mail(root),
            ["(1 − AUC)%", "Ham blocked", "Spam missed"],
        )
        print_table(["Spam and ham", *errors, "Forged spam caught"], senders.past_rows(stream))
        print_table(["Under feedback", errors[0]], senders.feedback_rows(stream))
        print_table(
            ["Senders rescued", "Next passes"], senders.rescue_rows(feedback.raw_mail(root))
        )


def print_recent(root: Path, present: dict[str, Corpus]) -> None:
    if (root / recent.ARCHIVE).exists():
        errors = "(1 − AUC)%", "Ham blocked", "Spam missed", "Forged spam caught"
        print_table(["Mails to train on", *errors], recent.rows(root))


def print_lessons(root: Path, present: dict[str, Corpus]) -> None:
    if {"sms", "youtube"} <= present.keys():
        header = ["F1, and ham blocked", "Before", "After the lessons", "Trained again"]
        print_table(header, learning.text_rows(present))
        print_table(["Labelling", "Mean of five seeds", "Range"], curation.rows(root))
    if (root / "mail").is_dir():
        header = ["Mail in order of date", "(1 − AUC)%", "Spam caught", "Ham blocked"]
        print_table(header, learning.mail_rows(corpora.read_mail(root)))


def print_feedback(root: Path, present: dict[str, Corpus]) -> None:
    if all((root / "mail" / f"{name}.tar.xz").exists() for name in feedback.ENRON):
        streams = feedback.mail_streams(root)
        if (root / senders.ARCHIVE).exists():
            streams["one server"] = senders.one_servers_mail(root)
        print_table(["Mail", *streams], feedback.mail_rows(streams))
    if {"sms", *feedback.TEXT_CORPORA} <= present.keys():
        print_table(["Short messages", *feedback.TEXT_CORPORA, "Sum"], feedback.text_rows(root))
        header = ["Review band", "Ham blocked", "Spam published", "Sent to the queue"]
        print_table(header, feedback.band_rows(root))


def print_young_sites(root: Path, present: dict[str, Corpus]) -> None:
    if set(young_sites.SITES) <= present.keys():
        header = ["Reported", *young_sites.SITES, "Cost", "Most ham blocked in 100 messages"]
        print_table(header, young_sites.report_rows(root))
        print_table(["Ham blocked", "Before", "After"], young_sites.drift_rows(root))


def print_first_weeks(root: Path, present: dict[str, Corpus]) -> None:
    if unmet := [present[name] for name in first_weeks.NEW_TO_THE_STARTER if name in present]:
        ways = "`train`", "`learn`", "`train --from`", "`learn`, then `refit`"
        print_table(["Labels", *ways, "Most rise"], first_weeks.label_rows(unmet))
    if (root / senders.ARCHIVE).exists():
        streams = {
            "one server": senders.one_servers_mail(root),
            "raw mail": feedback.raw_mail(root),
        }
        columns = [f"{name}: {what}" for name in streams for what in ("ham blocked", "spam caught")]
        print_table(["Spam and ham", *columns], first_weeks.folder_rows(list(streams.values())))
        starts = first_weeks.cold_starts(streams)
        columns = [
            f"{at}: {what}" for at in ("To 2,000", "Later") for what in ("blocked", "missed")
        ]
        print_table(["No labels", *columns], first_weeks.cold_rows(starts))
        first_weeks.draw(starts, PICTURE)
        print(f"The errors over time are drawn in {PICTURE}.")


def print_starter(root: Path, present: dict[str, Corpus]) -> None:
    if all((root / name).is_dir() for name in build_starter.WEIGHTS):
        print_table(["Starter, by source", "Spam caught", "Ham blocked"], starter_rows(root))


def print_copies(root: Path, present: dict[str, Corpus]) -> None:
    header = ["Corpus", "Groups of near copies", "Fixed folds", "Near copies in one fold"]
    print_table(header, near_copy_rows(present))


def print_solvers(root: Path, present: dict[str, Corpus]) -> None:
    if "sms" in present:
        picture = PICTURE.with_name("solvers.png")
        print_table(
            ["Solver", "Iterations", "Loss", "Time"], solvers.rows_and_picture(root, picture)
        )
        print(f"Their convergence is drawn in {picture}.")


def print_ablation(root: Path, present: dict[str, Corpus]) -> None:
    has_the_mail = all((root / name).exists() for name in (senders.ARCHIVE, recent.ARCHIVE))
    if has_the_mail and present.keys() >= set(corpora.NAMES):
        print_table(["Mechanism", "Data", "Cost", "Without it"], ablation.rows(root))


PARTS = {
    "texts": print_texts,
    "copies": print_copies,
    "solvers": print_solvers,
    "mail": print_mail,
    "senders": print_senders,
    "recent": print_recent,
    "lessons": print_lessons,
    "starter": print_starter,
    "first-weeks": print_first_weeks,
    "young-sites": print_young_sites,
    "feedback": print_feedback,
    "ablation": print_ablation,
}


def main(root: Path, parts: Sequence[str]) -> None:
    names = [name for name in corpora.NAMES if (root / name).is_dir()]
    if not names:
        sys.exit(f"no corpora in {root}; run `make data`, or set SPAMLOGIT_CORPORA")
    if set(parts) - set(PARTS):
        sys.exit(f"the parts are {', '.join(PARTS)}")
    present = {name: corpora.with_fixed_folds(corpora.read(root, name)) for name in names}
    with warnings.catch_warnings(action="ignore", category=spamlogit.SpamlogitWarning):
        for part in parts:
            PARTS[part](root, present)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(PARTS))
