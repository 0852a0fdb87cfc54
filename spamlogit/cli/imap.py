"""`spamlogit imap`."""

import contextlib
import os
import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from spamlogit.base import accounts
from spamlogit.cli import flags, process
from spamlogit.cli.common import Judging

if TYPE_CHECKING:
    from spamlogit.imap.account import Account

EXAMPLES = """
spamlogit imap imaps://me@mail.example.org --once --dry-run
spamlogit imap imaps://me@mail.example.org
spamlogit imap imaps://me@mail.example.org --password-command 'pass mail'
"""


def command(
    *,
    url: Annotated[
        str, typer.Argument(metavar="URL", help="imaps://USER@HOST, or imap:// for STARTTLS.")
    ],
    password_command: Annotated[
        str | None,
        typer.Option(
            metavar="CMD", help="Prints the password. Default: $SPAMLOGIT_IMAP_PASSWORD, or ask."
        ),
    ] = None,
    oauth: Annotated[bool, typer.Option("--oauth", help="That is an access token.")] = False,
    once: Annotated[bool, typer.Option("--once", help="One pass, for cron.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what it would move, and move nothing.")
    ] = False,
    junk: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Default: the one that the server marks.")
    ] = None,
    trash: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER", help="A move there teaches nothing. Repeatable."),
    ] = None,
    ham: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER", help="The first run's ham; default: every ordinary folder."),
    ] = None,
    watch: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER", help="Judge new mail there too. Repeatable."),
    ] = None,
    common: Judging,
    journal: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Default: $SPAMLOGIT_JOURNAL, or the account's own."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            "-m", "--model", metavar="PATH", help="Default: $SPAMLOGIT_MODEL, or the account's own."
        ),
    ] = None,
    jobs: flags.Jobs = None,
    output_format: flags.ReportFormat = "table",
) -> None:
    """Move a mailbox's spam to Junk, and learn from the mail that you move."""
    from spamlogit.imap.account import PASSWORD_VARIABLE, Account, Secret
    from spamlogit.imap.folders import Choices
    from spamlogit.imap.watcher import Watcher
    from spamlogit.model.model import STARTER, load
    from spamlogit.report.mailbox import Reporter
    from spamlogit.service.model_file import ModelFile
    from spamlogit.service.readers import MailReaders
    from spamlogit.service.wiring import Wiring

    account = Account.from_url(url)
    given = os.environ.pop(PASSWORD_VARIABLE, None)  # so that no child process has it
    model_path = common.named_model or _own_file(account, accounts.MODEL)
    journal_path = common.journal_path or _own_file(account, accounts.JOURNAL)
    spam_filter = common.open_filter(
        ModelFile(model_path, at_first=lambda: load(STARTER)),
        journal_path,
        Wiring(read_mail=MailReaders().read, carries_traffic=True, warns_of_drift=False),
    )

    def say_how_to_look() -> None:
        options = ["--account", account.data_folder.name]
        if common.named_model or common.journal_path:
            options = [
                "-m",
                os.path.abspath(model_path),
                "--journal",
                os.path.abspath(journal_path),
            ]
        rules = ["--rules", os.path.abspath(common.rules_path)] if common.rules_path else []
        common.notify(f"to see what it did: spamlogit history {shlex.join(options)}")
        common.notify(f"or on a page: spamlogit serve --allow-learn {shlex.join(options + rules)}")

    watcher = Watcher(
        account=account,
        secret=Secret(command=password_command, given=given, is_token=oauth),
        spam_filter=spam_filter,
        choices=Choices(junk, trash or (), ham or (), watch or ()),
        is_once=once,
        is_dry_run=dry_run,
        jobs=jobs,
        reporter=Reporter(
            is_json=output_format == "json",
            is_dry_run=dry_run,
            shows_progress=not common.quiet,
            after_first_pass=say_how_to_look,
        ),
        notify=common.notify,
    )
    # SIGTERM is how a watch is meant to end.
    ending = contextlib.nullcontext() if once else contextlib.suppress(process.Terminated)
    with spam_filter, ending:
        spam_filter.check_can_learn()
        watcher.run()


def _own_file(account: "Account", name: str) -> str:
    account.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return str(account.data_folder / name)
