"""The gate, and the caution of a refit, on evidence whose outcome is known."""

from types import SimpleNamespace

import numpy as np
import pytest

from spamlogit.service import candidates, gate
from spamlogit.service.evidence import Kind, Piece
from spamlogit.stats.metrics import Predictions
from spamlogit.training.vectoriser import Resources
from tests.support import CHAT, EVERYDAY, SCAM, read_rows


def finding(*, of_spam, broken, mended):
    """The new model overturns `broken` of 500 settled verdicts, and mends errors that way."""
    settled = Piece(Kind.SETTLED, "", of_spam, is_new=True, old_blocks=of_spam)
    reported = Piece(Kind.LESSON, "", not of_spam, is_new=True, old_blocks=of_spam)
    pieces = [settled] * 500 + [reported] * mended
    blocks = [of_spam] * (500 - broken) + [not of_spam] * (broken + mended)
    scored = Predictions(np.array([p.is_spam for p in pieces]), np.array(blocks, float), 0.5)
    trained = SimpleNamespace(held_out=[scored], held_out_rows=np.arange(len(pieces)))
    return gate.compare(trained, pieces, None)


@pytest.mark.parametrize(("of_spam", "harm"), [(False, "block 80 of 500 ham"), (True, "pass 80")])
def test_each_mended_error_excuses_a_few_overturned_verdicts_and_no_more(of_spam, harm):
    assert not finding(of_spam=of_spam, broken=10, mended=0).is_worse
    assert not finding(of_spam=of_spam, broken=80, mended=20).is_worse
    refused = finding(of_spam=of_spam, broken=80, mended=5)
    assert (refused.is_worse, harm in refused.reason) == (True, True)


def log_odds_after(more, model, texts):
    examples = [Piece(Kind.EXAMPLE, text, label == "spam") for label, text in read_rows()]
    trained = candidates.trained_on(examples + more, like=model, resources=Resources())
    return trained.model.scores(texts).log_odds


def test_a_model_that_has_learnt_from_verdicts_scores_everything_lower(model, monkeypatch):
    monkeypatch.setattr(candidates, "SETTLED_HAM_WEIGHT", 1.0)
    texts = [text for _, text in read_rows(EVERYDAY)]
    of_a_lesson, of_a_verdict = (
        log_odds_after([Piece(kind, CHAT, False)], model, texts)
        for kind in (Kind.LESSON, Kind.SETTLED)
    )
    assert of_a_lesson - of_a_verdict == pytest.approx(0.45, abs=0.01)


@pytest.mark.parametrize(("text", "is_spam"), [(SCAM, False), (CHAT, True)])
def test_a_lesson_outweighs_two_settled_verdicts(model, monkeypatch, text, is_spam):
    seen = []
    monkeypatch.setattr(candidates, "train_model", lambda *_, weights, **__: seen.extend(weights))
    pieces = [Piece(Kind.LESSON, text, not is_spam), Piece(Kind.SETTLED, text, is_spam)]
    candidates.trained_on(pieces, like=model, resources=Resources())
    assert seen[0] > 2 * seen[1] > 0
