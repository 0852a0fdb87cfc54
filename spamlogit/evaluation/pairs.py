"""A new model and an old one, on the same messages."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.evaluation.scored import Part, Scored, Trial
from spamlogit.evaluation.subjects import FreshModels, SavedModel, Subject
from spamlogit.model.model import STARTER, Model, load
from spamlogit.training.options import Options
from spamlogit.training.presets import BASELINE


class Pair(NamedTuple):
    """Both have the same parts, with the same rows."""

    new: Scored
    old: Scored
    left_out: int


def opponent_of(subject: Subject, old: str) -> Subject:
    """`old` is a model's file. For fresh models it stands for its options, or is `baseline`."""
    if isinstance(subject, FreshModels):
        if old == BASELINE.name:
            return subject.with_recipe(Options(preset=old, seed=subject.seed), name="the baseline")
        return subject.with_recipe(recipe_of(load(old), old), name=f"the options of {old}")
    if old == BASELINE.name:
        raise SpamlogitError(
            f"{parameter('against', old)} is a recipe, to train on the same folds; add "
            f"{parameter('cv', 5)}, or name a file of that name as ./{old}"
        )
    return SavedModel(load(old), name=old)


def recipe_of(model: Model, path: str) -> Options:
    """Returns the options that would train that model again."""
    used = model.info["options"]
    if (start := used.get("start")) not in (None, STARTER):
        raise SpamlogitError(
            f"{path} started from another model (id {start}), so its options alone cannot train it "
            "again; test the saved model, on messages that it has not seen"
        )
    return replace(
        Options.asked_for(model),
        start=load(STARTER) if start else None,
        is_for_service=used.get("for_service", False),
    )


def paired(trial: Trial, subject: Subject, scored: Scored, opponent: Subject) -> Pair:
    """Leaves out any message that one of them has been trained on."""
    is_fair = np.zeros(len(trial.messages), bool)
    if isinstance(opponent, SavedModel):
        assert isinstance(subject, SavedModel)
        is_fair[scored.rows] = True
        is_fair &= ~trial.met_by(subject.model) & ~trial.met_by(opponent.model)
        rows = is_fair.nonzero()[0]
        old = Scored([Part(rows, trial.predictions(opponent.model, rows, None))], opponent.format)
    else:
        old = opponent.score(trial)
        is_fair[np.intersect1d(scored.rows, old.rows)] = True
    return Pair(scored.among(is_fair), old.among(is_fair), int((~is_fair).sum()))
