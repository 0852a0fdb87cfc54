"""The names of the commands, and the flags that stand for the library's parameters."""

import itertools

from spamlogit.base.errors import worded

COMMANDS = (
    *("train", "predict", "evaluate", "roc", "filter", "inspect"),
    *("learn", "forget", "serve", "label", "audit"),
)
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


def in_flags(template: str) -> str:
    """A message of the library, with a flag for each parameter that it names."""
    return worded(template, _as_flag)


def _as_flag(name: str, value: str | None) -> str:
    flag = IRREGULAR_FLAGS.get(name, f"--{name.replace('_', '-')}")
    return flag if value in (None, "True") else f"{flag} {value}"
