import hashlib
from random import Random

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import spamlogit
from benchmarks.disguises import DISGUISES
from spamlogit.features.cleaning import CleanedTexts
from spamlogit.features.fingerprints import fingerprints
from spamlogit.features.folding import CODE_MASK, CODE_POINTS, fold
from spamlogit.features.hashing import find_features
from spamlogit.model.formats import SCORED_CHARS
from spamlogit.training.ngram_vectoriser import NgramVectoriser
from spamlogit.training.vectoriser import Corpus, Resources
from tests.features import slow_features
from tests.support import CHAT, EVERYDAY, SCAM, read_rows

PIECES = [
    *"aaB1 .-\n\0\u200b\u0301\u0e31กя漢€😀\udcff",
    "a b ",
    "x.y.",
    "1 A ",
    "    ",
    "!!!!",
    "漢a",
]
TEXTS = st.text(max_size=40) | st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def cleaned(text):
    return "".join(
        map(chr, CleanedTexts([text], most_chars=SCORED_CHARS).entries[1:-1] & CODE_MASK)
    )


@settings(max_examples=400)
@given(st.lists(TEXTS, min_size=1, max_size=5))
@example([" " + "word " * 700, "", "ab" * 1500 + "c"])
def test_the_fast_vectoriser_agrees_with_the_slow_one(texts):
    buckets, starts = find_features(CleanedTexts(texts, most_chars=SCORED_CHARS))
    fast = [row.tolist() for row in np.split(buckets, starts[1:-1])]
    assert fast == [slow_features.buckets(text) for text in texts]


@given(st.lists(TEXTS, min_size=1, max_size=5))
def test_a_message_scores_the_same_alone_and_in_any_batch(model, texts):
    assert model.predict_proba(texts).tolist() == [model.predict_proba([t])[0] for t in texts]


def test_a_large_batch_scores_like_single_messages(saved, sample):
    texts = sample[0][:40]
    alone = [spamlogit.load(saved).predict_proba([text])[0] for text in texts]
    assert spamlogit.load(saved).predict_proba(texts * 80, jobs=2).tolist() == alone * 80


def test_prediction_computes_the_margins_that_training_did(sample):
    texts, is_spam = sample[0], np.array(sample[1]) == "spam"
    rows = np.arange(len(texts)) % 3 > 0
    corpus = Corpus(texts, np.array(list(map(len, texts)), np.uint16), is_spam)
    vectoriser = NgramVectoriser(corpus, 1e-9, Resources(jobs=1), start=None)
    matrix, _, make_scorer, openings, _ = vectoriser.fit(rows, 1)
    beta = np.random.default_rng(0).normal(size=matrix.column_count + 1)
    margins = make_scorer(beta).score(texts + openings.texts).margins
    assert margins == pytest.approx(matrix.times(beta[:-1]) + beta[-1], abs=1e-5)


def test_the_baseline_is_scikit_learns_pipeline(sample, baseline):
    theirs = make_pipeline(TfidfVectorizer(), LogisticRegression(tol=1e-10)).fit(*sample)
    unseen = [text for _, text in read_rows(EVERYDAY)]
    assert baseline.predict_proba(unseen) == pytest.approx(
        theirs.predict_proba(unseen)[:, 1], abs=1e-5
    )


@pytest.mark.parametrize("name", [name for name in DISGUISES if name != "digits for letters"])
def test_cleaning_undoes_a_disguise(name):
    assert cleaned(DISGUISES[name]("Prizewinner", 1, Random(0))) == "prizewinner"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("  Café \t CAFE\u0301\r\n", "cafe cafe"),
        ("sooooo 1000000", "sooo 1000000"),
        ("f r e e  c a s h", "free cash"),
        ("c a l l 0 9 0 N o w", "call 090 now"),
        ("I am a cat", "i am a cat"),
        ("." * 5000 + "win", "...win"),
        ("w\u0e31in", "win"),
    ],
)
def test_cleaning(typed, expected):
    assert cleaned(typed) == expected


@pytest.mark.parametrize("words", ["কাল কল কুল", "ไม่ ไม้ ไม", "कल काल कुल", "か が", "был бил"])
def test_marks_that_carry_meaning_are_kept(words):
    assert len(set(map(cleaned, words.split()))) == len(words.split())


def test_russian_reads_the_same_in_either_case():
    alphabet = "абвгдеёжзийклмнопрстуфхцчшщъыьэюя"
    assert cleaned(alphabet) == cleaned(alphabet.upper())


def test_copies_share_a_fingerprint():
    first, copy, other, blank = fingerprints(["Call 0123 now", " call  9876 NOW", "Call me", " "])
    assert first == copy != other
    assert blank == 0


def test_the_folding_table_is_frozen():
    table = fold("".join(map(chr, range(CODE_POINTS)))).astype("<u4")
    assert hashlib.sha256(table).hexdigest()[:16] == "7004aa3fa397d24b"


@pytest.mark.parametrize("preset", ["model", "baseline"])
@given(TEXTS)
@example(SCAM)
@example(CHAT * 200)
@example("Привет, как дела 09098790123")
def test_reasons_and_bias_add_up_to_the_log_odds(request, preset, text):
    model = request.getfixturevalue(preset)
    explanation = model.explain(text)
    probability, bias, reasons = explanation.probability, explanation.bias, explanation.reasons
    assert probability == model.predict_proba([text])[0]
    if bias is None:
        assert (probability, reasons) == (0, [])
    else:
        total = bias + sum(weight for _, weight in reasons)
        assert total == pytest.approx(np.log(probability / (1 - probability)), abs=1e-6)
        assert all(piece and piece in text for piece, _ in reasons if preset == "model")


def test_reasons_name_the_words_as_typed(model):
    reasons = model.explain("I think the kettle is on, сlаim your prize for f r e e").reasons
    weights = dict(reasons)
    assert weights["сlаim"] > 0 < weights["f r e e"]
    assert weights["the"] < 0
    assert reasons == sorted(reasons, key=lambda reason: -abs(reason.weight))
