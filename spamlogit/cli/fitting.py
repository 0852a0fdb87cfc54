"""The options of the commands that train, or that judge freshly trained models."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from spamlogit.base.errors import SpamlogitError, warn
from spamlogit.cli import flags
from spamlogit.cli.common import Common
from spamlogit.cli.groups import OptionGroup

if TYPE_CHECKING:
    from spamlogit.evaluation.subjects import Subject
    from spamlogit.evaluation.trials import Dimensions
    from spamlogit.training.options import Options

NEWEST_SHARE = 0.3


@dataclass(frozen=True, kw_only=True)
class Fitting(OptionGroup):
    preset: flags.Preset = "default"
    solver: flags.Solver = "newton"
    inverse_strength: flags.C = None
    tol: flags.Tol = None
    max_iter: flags.MaxIter = None
    target_fpr: flags.TargetFpr = None
    start: flags.Start = None
    verbose: flags.Verbose = False

    @property
    def name(self) -> str:
        """Returns what a report calls the models that these options train."""
        given = {
            "--solver": None if self.solver == Fitting.solver else self.solver,
            "-C": self.inverse_strength,
            "--tol": self.tol,
            "--max-iter": self.max_iter,
            "--target-fpr": self.target_fpr,
            "--from": self.start,
        }
        typed = (f", {flag} {value}" for flag, value in given.items() if value is not None)
        return f"the {self.preset} preset{''.join(typed)}"

    def options(self, *, seed: int) -> "Options":
        from spamlogit.model.model import load
        from spamlogit.training.options import Options

        return Options(
            preset=self.preset,
            solver=self.solver,
            C=self.inverse_strength,
            tol=self.tol,
            max_iter=self.max_iter,
            target_fpr=self.target_fpr,
            seed=seed,
            start=None if self.start is None else load(self.start),
        )


@dataclass(frozen=True, kw_only=True)
class Splitting(OptionGroup):
    cv: flags.Cv = None
    test_size: flags.TestSize = None
    group_by: flags.GroupBy = None
    by_time: flags.ByTime = None
    skip_trained: flags.SkipTrained = False

    @property
    def trains_fresh_models(self) -> bool:
        return (self.cv, self.test_size, self.by_time) != (None, None, None)

    @property
    def dimensions(self) -> "Dimensions":
        from spamlogit.evaluation.trials import Dimensions

        return Dimensions(group_by=self.group_by, by_time=self.by_time)

    def subject(
        self,
        common: Common,
        fitting: Fitting,
        *,
        threshold: float | None = None,
        recipe: "Options | None" = None,
    ) -> "Subject":
        """Returns the saved model, or fresh ones. It checks the options before any data is read.

        `recipe` has the options of the saved model, where fresh ones are to stand in for it.
        """
        from spamlogit.evaluation.subjects import CrossValidation, HoldOut, SavedModel

        options = fitting.options(seed=common.seed)
        if not self.trains_fresh_models:
            if fitting != Fitting():
                raise SpamlogitError("training options need --cv or --test-size, to train a model")
            model = common.load_model()
            return SavedModel(
                model,
                name=f"{common.model_path} (id {model.id})",
                threshold=threshold,
                skip_trained=self.skip_trained,
                advice=", or --cv 5",
            )
        if self.cv is not None and self.test_size is not None:
            raise SpamlogitError("give --cv or --test-size, not both")
        if common.model and not recipe:
            warn("--model is not used: --cv, --test-size and --by-time train fresh models")
        shared: dict[str, Any] = {
            "options": recipe or options,
            "name": f"the options of {common.model_path}" if recipe else fitting.name,
            "seed": common.seed,
            "threshold": threshold,
            "by_time": self.by_time is not None,
            "on_fit": common.show_fit if fitting.verbose else None,
            "skip_trained": self.skip_trained,
        }
        if self.cv is not None:
            return CrossValidation(folds=self.cv, **shared)
        return HoldOut(share=NEWEST_SHARE if self.test_size is None else self.test_size, **shared)

    def warn_of_an_unused_seed(self, common: Common) -> None:
        if common.seed and not self.trains_fresh_models:
            warn("--seed has no effect on a saved model; it sets the splits of fresh ones")
