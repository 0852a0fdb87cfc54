"""The options of the commands that read labelled data, and train or judge on it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from spamlogit.cli.shared import Common, Encoding, TextColumn
from spamlogit.errors import SpamlogitError, warn
from spamlogit.options import Options
from spamlogit.progress import Progress

if TYPE_CHECKING:
    from spamlogit.loader.dataset import Dataset
    from spamlogit.model import Model
    from spamlogit.validation import Evaluation, Evaluator


class Data(NamedTuple):
    data: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="DATA",
            help="Labelled tables (TSV, CSV, JSON Lines, .gz), or - for a pipe.",
        ),
    ] = None
    spam: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Spam: a file of lines, an mbox, a Maildir or a folder."),
    ] = None
    ham: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Ham, likewise. Both may be repeated.")
    ] = None
    text_column: TextColumn = None
    label_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The label's column, likewise.")
    ] = None
    spam_label: Annotated[
        list[str] | None,
        typer.Option(
            metavar="VALUE", help="A label that means spam; the rest are ham. Repeatable."
        ),
    ] = None
    encoding: Encoding = "utf-8"

    @property
    def paths(self) -> list[str]:
        return [*(self.data or []), *(self.spam or []), *(self.ham or [])]

    def load(self, common: Common, progress: Progress) -> "Dataset":
        from spamlogit.loader.columns import ReadOptions
        from spamlogit.loader.dataset import load_dataset
        from spamlogit.loader.decoding import check_encoding
        from spamlogit.loader.labels import Labels

        check_encoding(self.encoding)
        labels = Labels(self.spam_label or [])
        options = ReadOptions(self.text_column, self.label_column, labels, self.encoding)
        progress("Reading", None)
        dataset = load_dataset(self.data or [], self.spam or [], self.ham or [], options)
        for note in dataset.notes:
            common.notify(note)
        return dataset


class Training(NamedTuple):
    preset: Annotated[
        Literal["default", "baseline"], typer.Option(help="baseline is the textbook word TF-IDF.")
    ] = "default"
    solver: Annotated[
        Literal["newton", "gd"], typer.Option(help="Newton's method, or gradient descent.")
    ] = "newton"
    inverse_strength: Annotated[
        float | None,
        typer.Option("-C", metavar="C", help="Inverse L2 strength; default: chosen from the data."),
    ] = None
    tol: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Stop when the gradient is this share of the first."),
    ] = None
    max_iter: Annotated[
        int | None, typer.Option(metavar="N", help="Stop after this many iterations.")
    ] = None
    target_fpr: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="Set the threshold to block at most this share of ham."),
    ] = None
    verbose: Annotated[
        bool, typer.Option("-v", "--verbose", help="Show each iteration's loss and gradient norm.")
    ] = False

    def options(self, common: Common) -> Options:
        preset, solver, C, tol, max_iter, target_fpr, _ = self
        return Options(preset, solver, C, tol, max_iter, target_fpr, common.seed)


class Split(NamedTuple):
    cv: Annotated[
        int | None,
        typer.Option(min=2, metavar="K", help="Train fresh models on K stratified folds of DATA."),
    ] = None
    test_size: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Train a fresh model, and hold out this share of DATA."),
    ] = None

    @property
    def subject(self) -> str:
        if self.cv:
            return f"{self.cv}-fold validation"
        return "Hold-out" if self.test_size else "Saved model"

    def saved_model(self, training: Training, common: Common) -> "Model | None":
        """None where fresh models are asked for. It checks the options before any data is read."""
        training.options(common)
        if self == Split():
            if training != Training():
                raise SpamlogitError("training options need --cv or --test-size, to train a model")
            return common.load_model()
        if None not in self:
            raise SpamlogitError("give --cv or --test-size, not both")
        if self.test_size is not None and not 0 < self.test_size < 1:
            raise SpamlogitError(f"--test-size must be above 0 and below 1, not {self.test_size:g}")
        if common.model:
            warn("--model is not used: --cv and --test-size train fresh models")
        return None

    def evaluate(
        self, evaluator: "Evaluator", model: "Model | None", training: Training, common: Common
    ) -> "Evaluation":
        if model:
            return evaluator.score_saved(model)
        if self.cv:
            evaluation = evaluator.cross_validate(self.cv, training.options(common))
        else:
            evaluation = evaluator.hold_out(self.test_size or 0, training.options(common))
        if training.verbose:
            for part in evaluation.parts:
                show_history(part.history, common)
        return evaluation


def show_history(history: Sequence[tuple[float, float]], common: Common) -> None:
    for number, (loss, norm) in enumerate(history, 1):
        common.notify(f"iteration {number:>3}  loss {loss:<16.10g}  gradient norm {norm:.3e}")
