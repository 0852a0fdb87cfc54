"""The options that most commands take, and the choice of model."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from spamlogit.errors import SpamlogitError, warn
from spamlogit.report.output import tell

if TYPE_CHECKING:
    from spamlogit.model import Model

DEFAULT_MODEL = "spamlogit.joblib"


def _check_share(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter(f"{value:g} is not from 0 to 1 (0.9 is 90%).")
    return value


def share_option(help: str, metavar: str = "P") -> Any:
    return typer.Option(callback=_check_share, metavar=metavar, help=help)


Threshold = Annotated[float | None, share_option("Spam is at or above this; default: the model's.")]
Review = Annotated[float | None, share_option("From this up to the threshold, say 'unsure'.")]
ReportFormat = Annotated[Literal["table", "json"], typer.Option("--format", help="How to print.")]
TextColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The text's column: a name, or a number from 1.")
]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The encoding of the input.")]


class Common(NamedTuple):
    model: Annotated[
        str | None,
        typer.Option(
            "-m",
            "--model",
            metavar="PATH",
            help=f"The model; default: $SPAMLOGIT_MODEL, or else ./{DEFAULT_MODEL}.",
        ),
    ] = None
    seed: Annotated[int, typer.Option(metavar="N", help="Sets the splits.")] = 0
    jobs: Annotated[
        int | None,
        typer.Option(min=1, max=256, metavar="N", help="Cores to use; default: all, to 8."),
    ] = None
    quiet: Annotated[
        bool, typer.Option("-q", "--quiet", help="Only errors and warnings on standard error.")
    ] = False

    @property
    def named_model(self) -> str | None:
        if self.model == "":  # most likely an unset shell variable
            raise SpamlogitError("--model is empty; name a file")
        return self.model or os.environ.get("SPAMLOGIT_MODEL") or None

    @property
    def model_path(self) -> str:
        return self.named_model or DEFAULT_MODEL

    @property
    def notify(self) -> Callable[[str], None]:
        return (lambda message: None) if self.quiet else tell

    def load_model(self, or_starter: bool = False) -> "Model":
        from spamlogit.model import STARTER, load

        if self.named_model or os.path.lexists(DEFAULT_MODEL):
            return load(self.model_path)
        if not or_starter:
            raise SpamlogitError(
                f"no model at ./{DEFAULT_MODEL}; run `spamlogit train`, or name one with --model"
            )
        warn(f"no ./{DEFAULT_MODEL}, so using the starter model; `spamlogit train` will do better")
        return load(STARTER)
