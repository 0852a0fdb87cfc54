"""The names of the commands, and the flags that stand for the library's parameters."""

import itertools

COMMANDS_BY_JOB = {
    "Classify": ("train", "predict", "evaluate", "roc"),
    "Run a filter": ("imap", "serve", "filter"),
    "Correct it": ("learn", "forget", "undo", "refit"),
    "Look back": ("history", "lessons"),
    "Look after the journal": ("backup", "purge"),
    "Work on data and models": ("label", "audit", "inspect"),
}
COMMANDS = tuple(itertools.chain(*COMMANDS_BY_JOB.values()))
IRREGULAR_FLAGS = {
    "C": "-C",
    "texts": "--text-column",
    "labels": "--label-column and --spam-label",
}


def meant_command(arguments: list[str]) -> str | None:
    """Even where options were put before it, or typer could not be loaded."""
    pairs = itertools.pairwise(["", *arguments])
    named = (word for before, word in pairs if word in COMMANDS and before not in ("-m", "--model"))
    # With `-m $UNSET filter`, the command is in the model's place.
    return next(named, "filter" if "filter" in arguments else None)


def as_flag(name: str, value: object) -> str:
    flag = IRREGULAR_FLAGS.get(name, f"--{name.replace('_', '-')}")
    return flag if value is None or value is True else f"{flag} {value}"
