"""`spamlogit undo`."""

from typing import Annotated

import typer

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, counted
from spamlogit.cli import flags
from spamlogit.cli.common import OnAJournal
from spamlogit.cli.teaching import file_to_teach
from spamlogit.report.output import confirm, json_line

EXAMPLES = """
spamlogit undo 17 18
spamlogit undo --by kim --since 2h --dry-run
"""


def command(
    *,
    ids: Annotated[
        list[int] | None,
        typer.Argument(metavar="ID", parser=flags.whole_number, help="As `lessons` lists them."),
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Those that they gave.")] = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Those for that user.")] = None,
    since: flags.Since = None,
    dry_run: flags.DryRun = False,
    common: OnAJournal,
    output_format: flags.ReportFormat = "table",
) -> None:
    """Undo lessons, as if they had never been given."""
    from spamlogit.journal.lessons import Choice
    from spamlogit.service.filter import Filter
    from spamlogit.service.history import would_undo
    from spamlogit.service.wiring import Wiring

    journal = common.existing_journal("`undo`").path
    if not (ids or by or user or since):
        raise SpamlogitError("say which lessons: give their ids, --by NAME or --since WHEN")
    choice = Choice(
        ids=ids or None,
        by=by,
        user=user,
        since=None if since is None else times.moment_of(since, "since"),
    )
    file = file_to_teach(common, None, may_start=False)
    with Filter(file, journal, wiring=Wiring(records="never" if dry_run else "at once")) as site:
        undone = (
            would_undo(site.require_journal("`undo`").journal, choice)
            if dry_run
            else site.undo(choice)
        )
    if output_format == "json":
        confirm(json_line({"undone": undone, "model": common.model_path, "id": site.model.id}))
    elif dry_run:
        confirm(f"{counted(undone, 'lesson')} would be undone\n")
    else:
        confirm(f"{counted(undone, 'lesson')} undone; the model has {site.model.lessons.count:,}\n")
