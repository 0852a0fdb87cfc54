"""`spamlogit purge`."""

from typing import Annotated

import typer

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, warn
from spamlogit.cli import flags
from spamlogit.cli.common import WithJournal
from spamlogit.report.output import json_line, write

EXAMPLES = """
spamlogit purge --author kim@example.org
spamlogit purge --before 7d --dry-run
"""


def command(
    *,
    before: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="From before an ISO time, or an age such as 7d."),
    ] = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Those for that user.")] = None,
    author: Annotated[
        str | None, typer.Option(metavar="NAME", help="From that author, or that From address.")
    ] = None,
    id: Annotated[
        int | None,
        typer.Option(
            "--id", parser=flags.whole_number, metavar="ID", help="The message of that verdict."
        ),
    ] = None,
    dry_run: flags.DryRun = False,
    common: WithJournal,
    output_format: flags.ReportFormat = "table",
) -> None:
    """Erase messages from the journal permanently, with their lessons."""
    from spamlogit.journal.erasure import Target
    from spamlogit.report.journal import purge_json, purge_text
    from spamlogit.service import purge
    from spamlogit.service.filter import Filter

    journal = common.open_journal("`purge`")
    if not (before or user or author or id):
        raise SpamlogitError("say which messages: give --before WHEN, --user, --author or --id")
    target = Target(
        before=None if before is None else times.moment_of(before, "before"),
        user=user,
        author=author,
        id=id,
    )
    with journal:
        if dry_run:
            doomed = purge.would_purge(journal, target)
        elif purge.is_of_the_journal(common.model_path, journal):
            with Filter(common.model_file(), journal.path) as spam_filter:
                doomed = purge.purge(journal, target, spam_filter.journal_store)
        else:
            doomed = purge.purge(journal, target, store=None)
    if doomed.is_nothing:
        warn("nothing in the journal matches, so nothing is erased; `history` shows what it has")
    is_json = output_format == "json"
    write(json_line(purge_json(doomed)) if is_json else purge_text(doomed, is_dry_run=dry_run))
