"""What the user asks of training, and what that leaves to the preset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.mail.sections import Text
from spamlogit.model import file
from spamlogit.model.model import STARTER, Model
from spamlogit.model.ngram_scorer import NgramScorer
from spamlogit.model.relation_scorer import RelationScorer
from spamlogit.model.sender_scorer import SenderScorer
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.training.presets import BASELINE, PRESETS, Preset

DEFAULT_MAX_ITER = {"newton": 100, "gd": 10_000}  # by solver
CHOSEN_UNLESS_GIVEN = "C", "tol", "max_iter"
PLENTY_MESSAGES, PLENTY_CHARS = 25_000, 5_000_000


class Known(NamedTuple):
    """What a model to start from knows."""

    model: Model
    ngrams: NgramScorer
    senders: SenderScorer | None = None
    relations: RelationScorer | None = None

    @classmethod
    def by(cls, model: Model) -> "Known":
        if isinstance(scorer := model.scorer, WindowScorer):
            return cls(model, scorer.ngrams, scorer.senders, scorer.relations)
        if isinstance(scorer, NgramScorer):
            return cls(model, scorer)
        raise SpamlogitError("a baseline model has other features, so nothing can start from it")


def start_name(model: Model) -> str:
    """Returns what a new model's description calls the model that it started from."""
    is_bundled = model.is_starter and not model.lessons.count
    return STARTER if is_bundled else model.id or file.id_of(model.to_bytes())


class Settings(NamedTuple):
    """Options with nothing left open."""

    preset: Preset
    solver: str
    C: tuple[float, ...]  # the candidates, in the order in which they are tried
    tol: float
    max_iter: int
    target_fpr: float | None
    seed: int
    threshold: float | None
    start: Known | None
    is_for_service: bool
    given: tuple[str, ...]  # which of CHOSEN_UNLESS_GIVEN were

    def to_json(self, chosen_C: float) -> dict[str, Any]:
        as_asked = "solver", "C", "tol", "max_iter", "target_fpr", "seed", "threshold"
        return {
            "preset": self.preset.name,
            **{name: getattr(self, name) for name in as_asked},
            "C": chosen_C,
            "start": self.start and start_name(self.start.model),
            "for_service": self.is_for_service,
            "given": list(self.given),
        }


@dataclass(frozen=True, kw_only=True)
class Options:
    preset: str = "default"
    solver: str = "newton"
    C: float | None = None
    tol: float | None = None
    max_iter: int | None = None
    target_fpr: float | None = None
    seed: int = 0
    threshold: float | None = None
    start: Model | None = None
    is_for_service: bool = False  # a blocked ham then costs more than a missed spam

    def __post_init__(self) -> None:
        rules = {
            "preset": (self.preset in PRESETS, " or ".join(PRESETS)),
            "solver": (self.solver in DEFAULT_MAX_ITER, " or ".join(DEFAULT_MAX_ITER)),
            "C": (self.C is None or 1e-12 <= self.C <= 1e12, "from 1e-12 to 1e12"),
            "tol": (self.tol is None or 0 < self.tol < 1, "above 0 and below 1"),
            "max_iter": (self.max_iter is None or self.max_iter >= 1, "1 or more"),
            "seed": (0 <= self.seed < 2**63, "from 0 to 2**63 - 1"),
            "target_fpr": (
                self.target_fpr is None or 0 < self.target_fpr < 1,
                "above 0 and below 1 (0.01 is 1%)",
            ),
            "threshold": (self.threshold is None or 0 < self.threshold < 1, "above 0 and below 1"),
            "start": (self.start is None or isinstance(self.start, Model), "a Model"),
        }
        for name, (is_valid, wanted) in rules.items():
            if not is_valid:
                value = getattr(self, name)
                raise SpamlogitError(f"{parameter(name)} must be {wanted}, not {value!r}")
        if self.threshold is not None and self.target_fpr is not None:
            raise SpamlogitError(
                f"give {parameter('threshold')} or {parameter('target_fpr')}, not both"
            )
        if self.start and Known.by(self.start) and self.preset == BASELINE.name:
            raise SpamlogitError("the baseline preset cannot start from another model")

    @classmethod
    def asked_for(cls, model: Model) -> "Options":
        """Returns those that the user gave when that model was trained, except its start."""
        used = model.info["options"]
        preset = PRESETS[used["preset"]]
        usual = {
            "C": preset.candidate_Cs,
            "tol": (preset.tol, preset.tol_for_plenty),
            "max_iter": (DEFAULT_MAX_ITER[used["solver"]],),
        }
        # Up to release 4.0, a model does not say which were given.
        given = used.get("given", [name for name in usual if used[name] not in usual[name]])
        names = "preset", "solver", "target_fpr", "threshold", "seed", *given
        return cls(**{name: used[name] for name in names if name in used})

    def resolved(self, texts: Sequence[Text]) -> Settings:
        preset = PRESETS[self.preset]
        is_plenty = len(texts) >= PLENTY_MESSAGES or sum(map(len, texts)) >= PLENTY_CHARS
        usual_tol = preset.tol_for_plenty if is_plenty else preset.tol
        overrules_cost = (self.threshold, self.target_fpr) != (None, None) or not preset.calibrates
        # The conversions keep a caller's NumPy scalars out of the model file.
        return Settings(
            preset=preset,
            solver=str(self.solver),
            C=(float(self.C),) if self.C else preset.candidate_Cs,
            tol=float(self.tol or usual_tol),
            max_iter=int(self.max_iter or DEFAULT_MAX_ITER[self.solver]),
            target_fpr=None if self.target_fpr is None else float(self.target_fpr),
            seed=int(self.seed),
            threshold=None if self.threshold is None else float(self.threshold),
            start=Known.by(self.start) if self.start else None,
            is_for_service=self.is_for_service and not overrules_cost,
            given=tuple(name for name in CHOSEN_UNLESS_GIVEN if getattr(self, name) is not None),
        )
