"""`spamlogit purge`."""

from typing import Annotated

import typer

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, warn
from spamlogit.cli import flags
from spamlogit.cli.common import WithJournal
from spamlogit.report.output import confirm, json_line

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
        str | None, typer.Option(metavar="NAME", help="From that author, name, address or IP.")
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
    from spamlogit.service.kept_models import model_path_of

    journal = common.existing_journal("`purge`")
    if not (before or user or author or id):
        raise SpamlogitError("say which messages: give --before WHEN, --user, --author or --id")
    target = Target(
        before=None if before is None else times.moment_of(before, "before"),
        user=user,
        author=author,
        id=id,
    )
    with journal:
        model_path = model_path_of(journal, named=common.named_model, usual=flags.DEFAULT_MODEL)
        if dry_run:
            purged = purge.would_purge(journal, target)
        else:
            purged = purge.purge(journal, target, model_path=model_path)
    if purged.doomed.is_nothing:
        warn("nothing in the journal matches, so nothing is erased; `history` shows what it has")
    is_json = output_format == "json"
    confirm(json_line(purge_json(purged)) if is_json else purge_text(purged, is_dry_run=dry_run))
