"""What the user asks of training, and what that leaves to the preset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.mail.sections import Text
from spamlogit.training.presets import PRESETS, Preset

DEFAULT_MAX_ITER = {"newton": 100, "gd": 10_000}  # by solver
PLENTY_MESSAGES, PLENTY_CHARS = 25_000, 5_000_000


class Settings(NamedTuple):
    """Options with nothing left open."""

    preset: Preset
    solver: str
    C: tuple[float, ...]  # the candidates, in the order in which they are tried
    tol: float
    max_iter: int
    target_fpr: float | None
    seed: int

    def to_json(self, chosen_C: float) -> dict[str, Any]:
        return self._asdict() | {"preset": self.preset.name, "C": chosen_C}


@dataclass(frozen=True, kw_only=True)
class Options:
    preset: str = "default"
    solver: str = "newton"
    C: float | None = None
    tol: float | None = None
    max_iter: int | None = None
    target_fpr: float | None = None
    seed: int = 0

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
        }
        for name, (is_valid, wanted) in rules.items():
            if not is_valid:
                value = getattr(self, name)
                raise SpamlogitError(f"{parameter(name)} must be {wanted}, not {value!r}")

    def resolved(self, texts: Sequence[Text]) -> Settings:
        preset = PRESETS[self.preset]
        is_plenty = len(texts) >= PLENTY_MESSAGES or sum(map(len, texts)) >= PLENTY_CHARS
        usual_tol = preset.tol_for_plenty if is_plenty else preset.tol
        # The conversions keep a caller's NumPy scalars out of the model file.
        return Settings(
            preset=preset,
            solver=str(self.solver),
            C=(float(self.C),) if self.C else preset.candidate_Cs,
            tol=float(self.tol or usual_tol),
            max_iter=int(self.max_iter or DEFAULT_MAX_ITER[self.solver]),
            target_fpr=None if self.target_fpr is None else float(self.target_fpr),
            seed=int(self.seed),
        )
