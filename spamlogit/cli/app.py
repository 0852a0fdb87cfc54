"""Puts the commands together."""

import inspect
import os
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any

import typer

from spamlogit import __version__
from spamlogit.errors import SpamlogitError
from spamlogit.report.output import write

COMMANDS = ("train", "predict", "evaluate", "roc", "filter", "inspect")
EXAMPLES = """
spamlogit train data.tsv
spamlogit predict "WINNER! Claim your prize"
spamlogit evaluate holdout.csv --min-recall 0.9
"""


def run_command(arguments: list[str]) -> int:
    if not arguments and "_SPAMLOGIT_COMPLETE" not in os.environ:
        raise SpamlogitError(f"name a command: {', '.join(COMMANDS)}\nsee `spamlogit --help`")
    try:
        code = build_app(arguments[:1])(arguments, "spamlogit", standalone_mode=False)
    except typer.TyperException as error:
        command = f" {arguments[0]}" if arguments and arguments[0] in COMMANDS else ""
        cause = " ".join(error.format_message().split())
        raise SpamlogitError(f"{cause}\nsee `spamlogit{command} --help`") from error
    return int(code or 0)


def build_app(chosen: list[str]) -> Any:
    """With only the chosen command, if one is: each costs start-up time."""
    app = typer.Typer(
        rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback(epilog=_epilog(EXAMPLES))(_root)
    for name in [name for name in COMMANDS if name in chosen] or COMMANDS:
        module = import_module(f"spamlogit.cli.{name}")
        app.command(name, epilog=_epilog(module.EXAMPLES))(_with_groups_spread(module.command))
    return typer.main.get_command(app).main


def _show_version(wanted: bool) -> None:
    if wanted:
        write(f"spamlogit {__version__}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Train, judge and run a spam filter."""


def _epilog(examples: str) -> str:
    # \b tells the help formatter to keep the line breaks.
    return "\b\nExamples:" + examples.rstrip().replace("\n", "\n  ")


def _with_groups_spread(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Shows typer the fields of each NamedTuple parameter, so shared options are declared once."""
    groups = {}
    spread: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if hasattr(group := parameter.annotation, "_fields"):
            groups[name] = group
            spread += inspect.signature(group).parameters.values()
        else:
            spread.append(parameter)

    def regrouped(**values: Any) -> int | None:
        for name, group in groups.items():
            values[name] = group(*map(values.pop, group._fields))
        return command(**values)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in spread]
    regrouped.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    regrouped.__doc__ = command.__doc__
    return regrouped
