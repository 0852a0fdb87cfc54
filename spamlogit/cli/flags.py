"""The options that several commands take, each declared once."""

from typing import Annotated, Any, Literal

import typer

from spamlogit.base.errors import warn

DEFAULT_MODEL = "spamlogit.joblib"


def whole_number(typed: str | int) -> int:
    """An id or a count that SQLite can hold."""
    if not (str(typed).isdecimal() and 0 < int(typed) < 2**62):
        raise typer.BadParameter("it must be a whole number from 1")
    return int(typed)


def _check_share(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter(f"{value:g} is not from 0 to 1 (0.9 is 90%).")
    return value


def _unused(seed: int) -> int:
    if seed:
        warn("--seed has no effect on this command, which draws nothing at random")
    return seed


def share_option(help: str, metavar: str = "P") -> Any:
    return typer.Option(callback=_check_share, metavar=metavar, help=help)


def _option(metavar: str, help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, **settings)


# Every command.
Model = Annotated[
    str | None,
    _option("PATH", f"Default: $SPAMLOGIT_MODEL, or else ./{DEFAULT_MODEL}.", "-m", "--model"),
]
Seed = Annotated[int, _option("N", "Sets the splits.")]
Jobs = Annotated[int | None, _option("N", "Cores to use; default: all, to 8.", min=1, max=256)]
# Where a command splits nothing, or has no use for more cores, scripts may still pass these.
NoSeed = Annotated[
    int, _option("N", "Accepted, but has no effect here.", show_default=False, callback=_unused)
]
NoJobs = Annotated[int | None, _option("N", "Accepted, but has no effect here.", min=1, max=256)]
Quiet = Annotated[
    bool, typer.Option("-q", "--quiet", help="Only errors and warnings on standard error.")
]

# Verdicts and reports.
Threshold = Annotated[float | None, share_option("Spam is at or above this; default: the model's.")]
Review = Annotated[float | None, share_option("From this up to the threshold, say 'unsure'.")]
ReportFormat = Annotated[Literal["table", "json"], typer.Option("--format", help="How to print.")]
Exact = Annotated[
    bool, typer.Option("--exact", help="Write CSV cells as they came, formulas included.")
]

# Unlabelled messages.
Input = Annotated[
    str | None,
    _option(
        "PATH",
        "A file, table, mbox, Maildir or folder; - is a table or JSON Lines in a pipe.",
        "-i",
        "--input",
    ),
]
Texts = Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="Each is one message.")]
Whole = Annotated[bool, typer.Option("--whole", help="Standard input is one message.")]
Mail = Annotated[bool, typer.Option("--mail", help="Standard input is one raw mail.")]
TextColumn = Annotated[
    list[str] | None,
    _option("NAME", "The text's column: a name, or a number from 1. A,B joins two."),
]
Sheet = Annotated[str | None, _option("NAME", "The sheet of a workbook; default: the first.")]
Encoding = Annotated[str, _option("NAME", "The encoding of the input.")]

# Labelled messages.
Data = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="DATA", help="Labelled tables (TSV, CSV, JSON, xlsx, Parquet), or - for a pipe."
    ),
]
Spam = Annotated[
    list[str] | None, _option("PATH", "Spam: a file of lines, an mbox, a Maildir or a folder.")
]
Ham = Annotated[list[str] | None, _option("PATH", "Ham, likewise. Both may be repeated.")]
LabelColumn = Annotated[str | None, _option("NAME", "The label's column, likewise.")]
SpamLabel = Annotated[
    list[str] | None, _option("VALUE", "A label that means spam; the rest are ham. Repeatable.")
]
HamLabel = Annotated[
    list[str] | None,
    _option("VALUE", "One that means ham; the rest are spam. With both, the rest are skipped."),
]

# Training.
Preset = Annotated[
    Literal["default", "baseline"], typer.Option(help="baseline is the textbook word TF-IDF.")
]
Solver = Annotated[
    Literal["newton", "gd"], typer.Option(help="Newton's method, or gradient descent.")
]
C = Annotated[
    float | None, _option("C", "Inverse L2 strength; default: chosen from the data.", "-C")
]
Tol = Annotated[
    float | None, _option("SHARE", "Stop when the gradient is this fraction of the first.")
]
MaxIter = Annotated[int | None, _option("N", "Stop after this many iterations.")]
TargetFpr = Annotated[
    float | None, _option("RATE", "Set the threshold for at most this false positive rate.")
]
Start = Annotated[
    str | None, _option("MODEL", "Start from what this model knows, or starter.", "--from")
]
Verbose = Annotated[
    bool, typer.Option("-v", "--verbose", help="Show each iteration's loss and gradient norm.")
]
Words = Annotated[int | None, _option("N", "Show the N strongest words of each class.", min=1)]

# Lessons.
Origin = Annotated[
    str | None, _option("MODEL", "Start from this model, or starter; write to --model.", "--from")
]

By = Annotated[str | None, _option("NAME", "Who gives the lesson, for the journal.")]
Ids = Annotated[
    list[int] | None,
    _option("ID", "A message in the journal's history. Repeatable.", "--id", parser=whole_number),
]

# The journal and the rules.
Journal = Annotated[
    str | None, _option("PATH", "The journal. Default: $SPAMLOGIT_JOURNAL, if set.")
]
Account = Annotated[
    str | None, _option("NAME", "Use the model and the journal that `imap` keeps for it.")
]
Keep = Annotated[str | None, _option("AGE", "Drop older verdicts. Default: as before, or 30d.")]
Rules = Annotated[
    str | None, _option("FILE", "Rules that override the model. Default: $SPAMLOGIT_RULES.")
]
User = Annotated[str | None, _option("NAME", "Whose mail or community it is; needs a journal.")]
Agree = Annotated[
    int | None,
    _option(
        "N", "Spam that this many users report is everyone's. Default: as before, or 3.", min=1
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what it would do.")]
Since = Annotated[
    str | None, _option("WHEN", "Since an ISO time, or an age such as 90m, 36h or 30d.")
]
ListFormat = Annotated[
    Literal["table", "json", "csv"], typer.Option("--format", help="How to print.")
]

# Fresh models.
Against = Annotated[
    str | None, _option("OLD", "Compare with that model; with --cv, its options, or `baseline`.")
]
Cv = Annotated[int | None, _option("K", "Train fresh models on K stratified folds of DATA.", min=2)]
TestSize = Annotated[
    float | None, _option("SHARE", "Train a fresh model, and hold out this fraction of DATA.")
]
GroupBy = Annotated[
    str | None, _option("COLUMN", "Never split a group; `file` groups by source file.")
]
ByTime = Annotated[str | None, _option("COLUMN", "Train on the past, and score the future.")]
SkipTrained = Annotated[
    bool, typer.Option("--skip-trained", help="Leave out the messages that the model has seen.")
]
