"""The figures that the project promises, on real data."""

import functools
import io
import mailbox
from pathlib import Path

import numpy as np
import pytest

from benchmarks import corpora, curation, first_weeks, learning, padded, senders, short_messages
from benchmarks.disguises import DISGUISES
from benchmarks.fold_models import FoldModels
from benchmarks.quality import calibration_error, f1_and_auc_loss
from benchmarks.tricks import MAIL_TRICKS
from spamlogit.mail.stamp import copy_mail
from spamlogit.sources.dataset import load_dataset
from tests.support import CASES, read_rows, run, run_json, run_json_lines

SMS = "sms/SMSSpamCollection"


# One worker takes them all, so that the models which they share are trained once.
pytestmark = pytest.mark.xdist_group("corpora")


@pytest.fixture(scope="module")
def folds_of(corpus):
    @functools.cache
    def folds_of(name):
        return FoldModels(corpora.with_fixed_folds(corpora.read(corpus(name).parent, name)))

    return folds_of


@pytest.fixture
def sms_folds(folds_of):
    return folds_of("sms")


@pytest.fixture(scope="module")
def mail_folds(corpus):
    return FoldModels(corpora.read_mail(corpus("mail").parent), is_mail=True, folds=[0, 1])


def on_published_split(corpus, *options):
    lines = corpus(SMS).read_bytes().splitlines(keepends=True)
    assert run_json("train", "-", *options, stdin=b"".join(lines[:1674]))["converged"]
    return run_json("evaluate", "-", stdin=b"".join(lines[1674:]))


@pytest.mark.parametrize("solver", ["newton", "gd"])
def test_the_baseline_gives_scikit_learns_answer(corpus, solver):
    report = on_published_split(corpus, "--preset", "baseline", "--solver", solver)
    assert report["confusion"] == pytest.approx({"tn": 3390, "fp": 1, "fn": 193, "tp": 316}, abs=3)
    assert report["auc"] == pytest.approx(0.9891, abs=1e-4)


def test_the_default_on_the_published_split(corpus):
    assert on_published_split(corpus)["mcc"] >= 0.95


@pytest.mark.parametrize(
    ("name", "spam", "ham"),
    [
        ("sms", 747, 4827),
        ("youtube", 1005, 951),
        ("india", 745, 1522),
        ("indonesian", 574, 569),
        ("chinese", 1962, 18038),
        ("telegram", 182, 438),
        ("thai", 769, 706),
        ("smishx", 578, 622),
    ],
)
def test_every_corpus_reads_whole(corpus, name, spam, ham):
    assert np.bincount(corpora.read(corpus(name).parent, name).is_spam).tolist() == [ham, spam]


def test_the_sms_corpus_as_people_save_it(corpus):
    paths = sorted(corpus("sms-as-saved").glob("*.csv"))
    with pytest.warns(UserWarning, match="kaggle-spam.csv.*cp1252") as caught:
        dataset = load_dataset(list(map(str, paths)))
    assert (len(dataset.messages), dataset.is_spam.sum()) == (5 * 5574 - 4, 5 * 747)
    assert len(caught) == 1
    assert any("in 50 rows" in note for note in dataset.notes)


def test_accuracy_calibration_and_disguises_on_sms(sms_folds):
    is_spam, probabilities = sms_folds.corpus.is_spam, sms_folds.probabilities()
    f1, auc_loss = f1_and_auc_loss(is_spam, probabilities)
    assert f1 >= 0.965
    assert auc_loss <= 0.55
    assert calibration_error(is_spam, probabilities) <= 0.01
    plain = sms_folds.recall(lambda text, *_: text, 0)
    for name, disguise in DISGUISES.items():
        assert min(sms_folds.recall(disguise, share) for share in (0.5, 1)) >= plain - 2, name


def test_mean_f1_of_the_six_corpora(folds_of):
    six = list(map(folds_of, corpora.NAMES))
    assert np.mean([f1_and_auc_loss(f.corpus.is_spam, f.probabilities())[0] for f in six]) >= 0.977


def test_the_first_six_words_of_a_spam_are_enough(folds_of):
    shares = [short_messages.blocked_shares(folds_of(n)) for n in short_messages.WITH_SPACES]
    spam, ham, *_ = np.mean(shares, axis=0)
    assert spam >= 0.7
    assert ham <= 0.03


def test_a_model_of_the_sms_corpus_knows_short_spam(sms_folds):
    labels, texts = zip(*read_rows(CASES / "reading/short.tsv"), strict=True)
    found = sms_folds.models[0].predict(texts)
    assert found[0] == "spam"  # the help's own example
    assert sum(map(str.__eq__, found, labels)) >= 9


def test_the_sender_on_one_servers_later_mail(corpus):
    stream = senders.one_servers_mail(corpus(senders.ARCHIVE).parent.parent)
    figures = senders.trained_on_the_past(stream, start=1_500, spam=600, ham=300)
    assert figures.auc_loss <= 0.025
    assert figures.ham_blocked <= 0.015
    assert figures.forged_caught >= 0.85


def test_raw_mail(mail_folds):
    mail = mail_folds.corpus
    for text in mail.texts:
        out = io.BytesIO()
        copy_mail(b"", io.BytesIO(text.encode("latin-1")), out, ["X-Spamlogit: ham"])
        assert out.getvalue().decode("latin-1").replace("X-Spamlogit: ham\n", "", 1) == text
    scores = mail_folds.probabilities()
    f1, auc_loss = f1_and_auc_loss(mail.is_spam[mail.fold_of < 2], scores)
    assert f1 >= 0.987
    assert auc_loss <= 0.02


def test_bounces(corpus, saved):
    path = Path("bounces")
    path.write_bytes(corpus("mail/bounces.mbox").read_bytes())
    answers = run_json_lines("predict", "-i", path)
    assert len(answers) == 37
    raw = mailbox.mbox(path).get_file(5, from_=True).read()
    verdict = "X-Spamlogit: {label}; probability={probability:.6f}\r\n".format(**answers[5])
    assert run("filter", stdin=raw).stdout == raw.replace(b"\n", b"\n" + verdict.encode(), 1)


def test_padded_sms_is_caught_and_long_ham_is_not(sms_folds):
    figures = padded.padded_figures(sms_folds)
    assert figures.caught >= 0.85
    assert figures.long_ham_blocked <= 0.02


def test_hidden_and_padded_mail_is_caught(mail_folds):
    for name, trick in MAIL_TRICKS.items():
        least = 0.85 if "30,000" in name else 0.9 if "prose" in name else 0.95
        assert padded.caught_despite(trick, mail_folds) >= least, name


def test_lessons_are_nearly_as_good_as_training_again(corpus):
    names = "sms", "youtube", "telegram"
    present = {n: corpora.with_fixed_folds(corpora.read(corpus(n).parent, n)) for n in names}
    rest, one_sided, youtube, back, russian = learning.text_figures(present).values()
    assert rest[1][0] >= rest[2][0] - 0.01
    assert one_sided[1][1] <= 0.02
    assert youtube[1][0] >= max(youtube[2][0], 0.91)  # three seeds give 0.914 to 0.938
    assert back[1][0] >= back[0][0] - 0.005
    assert russian[1][0] >= 0.85


def test_150_chosen_labels_make_a_good_filter(corpus):
    assert curation.f1_after_labelling(corpus("youtube").parent, seed=0) >= 0.965


def test_audit_finds_flipped_labels(corpus):
    assert curation.flips_found(corpus("sms").parent, seed=0)[0] >= 266


def test_thirty_corrections_go_further_with_the_starter_and_are_no_cliff(corpus):
    names = first_weeks.NEW_TO_THE_STARTER
    unmet = [corpora.with_fixed_folds(corpora.read(corpus(n).parent, n)) for n in names]
    figures = first_weeks.label_figures(unmet, first_weeks.HARD, draws=1)
    alone, taught, from_starter, _ = figures.mean(axis=0)
    assert min(from_starter[0], taught[0]) > alone[0] + 0.2
    assert (figures[:, 3, 1] - figures[:, 1, 1]).max() <= 0.05


def test_thirty_spam_and_300_ham_are_a_start(corpus):
    stream = senders.one_servers_mail(corpus(senders.ARCHIVE).parent.parent)
    blocked, caught = first_weeks.from_folders(stream, 600, spam=30, ham=300)
    assert (blocked <= 0.005, caught >= 0.7) == (True, True)
