"""The recipes that `train` can follow."""

from collections.abc import Callable
from dataclasses import dataclass

from spamlogit.base import needs
from spamlogit.base.errors import warn
from spamlogit.model.ngram_scorer import NgramScorer
from spamlogit.training.ngram_vectoriser import NgramVectoriser
from spamlogit.training.vectoriser import Corpus, Resources, Vectoriser


@dataclass(frozen=True)
class Preset:
    name: str
    # It also takes the tolerance, and any scorer to start from.
    vectoriser: Callable[[Corpus, float, Resources, NgramScorer | None], Vectoriser]
    candidate_Cs: tuple[float, ...]  # in the order in which they are tried
    tol: float
    tol_for_plenty: float
    balances_classes: bool
    calibrates: bool
    scores_senders: bool
    starts_warm: bool  # which is quicker; or else from zero, so that solvers can be compared


def _word_vectoriser(
    corpus: Corpus, tol: float, resources: Resources, start: NgramScorer | None
) -> Vectoriser:
    if resources.store is not None:
        warn("the baseline's vocabulary has to be in one place, so it is trained on this machine")
    resources.progress("Vectorising", None)
    needs.require_room(needs.SCIPY_OR_MATPLOTLIB)
    # Importing scikit-learn takes longer than the default preset does to train.
    from spamlogit.training.word_vectoriser import WordVectoriser

    return WordVectoriser(corpus.texts, resources.jobs)


DEFAULT = Preset(
    name="default",
    vectoriser=NgramVectoriser,
    # Clean labels do best at 100. With one label in twenty wrong, a lower C gains 2 points of F1.
    candidate_Cs=(100.0, 10.0, 1.0),
    tol=1e-4,
    tol_for_plenty=1e-3,
    balances_classes=True,  # calibration then restores the real odds
    calibrates=True,
    scores_senders=True,
    starts_warm=True,
)
BASELINE = Preset(
    name="baseline",
    vectoriser=_word_vectoriser,
    candidate_Cs=(1.0,),
    tol=1e-6,
    tol_for_plenty=1e-6,
    balances_classes=False,
    calibrates=False,
    scores_senders=False,
    starts_warm=False,
)
PRESETS = {preset.name: preset for preset in (DEFAULT, BASELINE)}
