"""How a model is trained, with the defaults of each preset."""

from dataclasses import dataclass
from typing import NamedTuple

from spamlogit.errors import SpamlogitError

PRESETS = ("default", "baseline")
SOLVERS = ("newton", "gd")
DEFAULT_MAX_ITER = {"newton": 100, "gd": 10_000}
# Clean labels do best at 100. With one label in twenty wrong, a lower C gains 2 points of F1.
DEFAULT_C = (100.0, 10.0, 1.0)
PLENTY_MESSAGES = 50_000


class Settings(NamedTuple):
    """Options with nothing left open."""

    preset: str
    solver: str
    C: tuple[float, ...]  # the candidates, in the order in which they are tried
    tol: float
    max_iter: int
    target_fpr: float | None
    seed: int


@dataclass(frozen=True)
class Options:
    preset: str = "default"
    solver: str = "newton"
    C: float | None = None
    tol: float | None = None
    max_iter: int | None = None
    target_fpr: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        rules = [
            ("--preset", self.preset, self.preset in PRESETS, " or ".join(PRESETS)),
            ("--solver", self.solver, self.solver in SOLVERS, " or ".join(SOLVERS)),
            ("-C", self.C, self.C is None or 1e-12 <= self.C <= 1e12, "from 1e-12 to 1e12"),
            ("--tol", self.tol, self.tol is None or 0 < self.tol < 1, "above 0 and below 1"),
            ("--max-iter", self.max_iter, self.max_iter is None or self.max_iter >= 1, "1 or more"),
            ("--seed", self.seed, 0 <= self.seed < 2**63, "from 0 to 2**63 - 1"),
            (
                "--target-fpr",
                self.target_fpr,
                self.target_fpr is None or 0 < self.target_fpr < 1,
                "above 0 and below 1 (0.01 is 1%)",
            ),
        ]
        for flag, value, is_valid, wanted in rules:
            if not is_valid:
                raise SpamlogitError(f"{flag} must be {wanted}, not {value!r}")

    def settled(self, messages: int) -> Settings:
        candidates: tuple[float, ...] = (1.0,)
        tol = 1e-6
        if self.preset == "default":
            candidates, tol = DEFAULT_C, 1e-3 if messages >= PLENTY_MESSAGES else 1e-4
        # The conversions keep a caller's NumPy scalars out of the model file.
        return Settings(
            str(self.preset),
            str(self.solver),
            (float(self.C),) if self.C else candidates,
            float(self.tol or tol),
            int(self.max_iter or DEFAULT_MAX_ITER[self.solver]),
            None if self.target_fpr is None else float(self.target_fpr),
            int(self.seed),
        )
