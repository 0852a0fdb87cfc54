"""The gate, and the weights of a refit, on evidence whose outcome is known."""

from types import SimpleNamespace

import numpy as np
import pytest

from spamlogit.journal.trainings import Validation
from spamlogit.refit import candidates, gate
from spamlogit.refit.evidence import Kind, Piece
from spamlogit.stats.metrics import Predictions
from spamlogit.training.options import Options
from spamlogit.training.vectoriser import Resources
from tests.support import CHAT, SCAM


def finding(*, of_spam, broken, fixed):
    """The new model overturns `broken` of 500 settled verdicts, and fixes errors that way."""
    settled = Piece(Kind.SETTLED, "", of_spam, is_new=True, old_blocks=of_spam)
    reported = Piece(Kind.LESSON, "", not of_spam, is_new=True, old_blocks=of_spam)
    pieces = [settled] * 500 + [reported] * fixed
    blocks = [of_spam] * (500 - broken) + [not of_spam] * (broken + fixed)
    scored = Predictions(np.array([p.is_spam for p in pieces]), np.array(blocks, float), 0.5)
    trained = SimpleNamespace(held_out=[scored], held_out_rows=np.arange(len(pieces)))
    return gate.compare(trained, pieces, None)


@pytest.mark.parametrize(("of_spam", "harm"), [(False, "block 100 of 500 ham"), (True, "pass 100")])
def test_each_mended_error_excuses_a_few_overturned_verdicts_and_no_more(of_spam, harm):
    assert not finding(of_spam=of_spam, broken=10, fixed=0).is_worse
    assert not finding(of_spam=of_spam, broken=100, fixed=25).is_worse
    refused = finding(of_spam=of_spam, broken=100, fixed=5)
    assert (refused.is_worse, harm in refused.reason) == (True, True)


@pytest.mark.parametrize(("text", "is_spam"), [(SCAM, False), (CHAT, True)])
def test_a_lesson_outweighs_two_settled_verdicts(monkeypatch, text, is_spam):
    seen = []
    monkeypatch.setattr(candidates, "train_model", lambda *_, weights, **__: seen.extend(weights))
    pieces = [Piece(Kind.LESSON, text, not is_spam), Piece(Kind.SETTLED, text, is_spam)]
    candidates.trained_on(pieces, Options(), Resources())
    assert seen[0] > 2 * seen[1] > 0


def test_ham_that_was_left_out_as_suspect_still_counts_against_the_new_model(model):
    pieces = [Piece(Kind.SETTLED, CHAT, False, is_new=True, old_blocks=False)] * 100
    scored = Predictions(np.zeros(100, bool), np.zeros(100), 0.5)
    trained = SimpleNamespace(held_out=[scored], held_out_rows=np.arange(100), model=model)
    suspects = [pieces[0]._replace(text=SCAM)] * 30
    assert not gate.compare(trained, pieces, None).is_worse
    assert (
        "would block 30 of 130 ham" in gate.compare(trained, pieces, None, suspects=suspects).reason
    )


@pytest.mark.parametrize(("mistakes", "is_worse"), [(90, False), (115, True)])
def test_it_may_get_twice_as_much_of_the_training_data_wrong_and_two_points_more(
    mistakes, is_worse
):
    pieces = [Piece(Kind.EXAMPLE, "", is_spam=False)] * 1_000
    scored = Predictions(np.zeros(1_000, bool), 1.0 * (np.arange(1_000) < mistakes), 0.5)
    trained = SimpleNamespace(held_out=[scored], held_out_rows=np.arange(1_000))
    first = Validation(held_out=1_000, mistakes=30)
    assert gate.compare(trained, pieces, first).is_worse == is_worse
