"""Puts the commands together."""

import os
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from spamlogit import __version__
from spamlogit.base import needs
from spamlogit.base.errors import SpamlogitError
from spamlogit.cli.groups import with_groups_spread
from spamlogit.cli.help import GroupedCommand
from spamlogit.cli.mail_in_transit import MailInTransit
from spamlogit.cli.names import COMMANDS, COMMANDS_BY_JOB, meant_command
from spamlogit.report.output import write

EXAMPLES = """
spamlogit train data.tsv
spamlogit predict "WINNER! Claim your prize"
spamlogit evaluate holdout.csv --min-recall 0.9
"""


class _Command(GroupedCommand):
    def invoke(self, ctx: Any) -> Any:
        needs.require_room(needs.NUMPY)
        return super().invoke(ctx)


class _Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for job, names in COMMANDS_BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(80)) for n in names]
                )


def run_command(arguments: list[str], mail: MailInTransit) -> int:
    if not arguments and "_SPAMLOGIT_COMPLETE" not in os.environ:
        raise SpamlogitError(f"name a command: {', '.join(COMMANDS)}\nsee `spamlogit --help`")
    needs.require_room(needs.TYPER)
    try:
        code = build_app(arguments[:1])(
            _with_each_folder_named(arguments), "spamlogit", standalone_mode=False, obj=mail
        )
    except typer.TyperException as error:
        cause, command = " ".join(error.format_message().split()), meant_command(arguments)
        if command and arguments[0].startswith("-"):
            cause += f"; options go after the command, `{command}`"
        program = f"spamlogit {command}" if command else "spamlogit"
        raise SpamlogitError(f"{cause}\nsee `{program} --help`") from error
    return int(code or 0)


def _with_each_folder_named(arguments: list[str]) -> list[str]:
    """A shell makes `--spam a b c` of a pattern. No folder is a table, so each gets the flag."""
    named: list[str] = []
    for argument in arguments:
        follows_a_folder = named[-2:-1] in (["--spam"], ["--ham"]) and os.path.isdir(named[-1])
        if follows_a_folder and os.path.isdir(argument):
            named.append(named[-2])
        named.append(argument)
    return named


def build_app(chosen: list[str]) -> Any:
    """With only the chosen command, if one is: each costs start-up time."""
    app = typer.Typer(
        cls=_Commands,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(epilog=_epilog(EXAMPLES))(_root)
    for name in [name for name in COMMANDS if name in chosen] or COMMANDS:
        module = import_module(f"spamlogit.cli.{name}")
        kind = type(name, (_Command,), {"usual_options": getattr(module, "USUAL_OPTIONS", ())})
        declare = app.command(name, cls=kind, epilog=_epilog(module.EXAMPLES))
        declare(with_groups_spread(module.command))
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
    """Train, evaluate and run a spam filter."""


def _epilog(examples: str) -> str:
    # \b tells the help formatter to keep the line breaks.
    return "\b\nExamples:" + examples.rstrip().replace("\n", "\n  ")
