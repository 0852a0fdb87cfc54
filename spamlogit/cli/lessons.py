"""`spamlogit lessons`."""

from typing import Annotated

import typer

from spamlogit.base import times
from spamlogit.cli import flags
from spamlogit.cli.common import OnAJournal
from spamlogit.report.output import write

EXAMPLES = """
spamlogit lessons --by kim --since 2h
spamlogit lessons --format csv > corrections.csv
"""
ROWS_IN_TABLE = 50


def command(
    *,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only those that they gave.")
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only those for that user.")
    ] = None,
    since: flags.Since = None,
    limit: Annotated[
        int | None,
        typer.Option(
            parser=flags.whole_number, metavar="N", help="At most this many; in a table, 50."
        ),
    ] = None,
    common: OnAJournal,
    output_format: flags.ListFormat = "table",
    exact: flags.Exact = False,
) -> None:
    """List who taught the model what, newest first."""
    from spamlogit.journal import lessons
    from spamlogit.report.journal import lessons_text
    from spamlogit.service import history

    choice = lessons.Choice(
        by=by,
        user=user,
        since=None if since is None else times.moment_of(since, "since"),
        limit=limit or (ROWS_IN_TABLE if output_format == "table" else -1),
    )
    with common.open_journal("`lessons`") as journal:
        found = history.lessons_in(journal, choice)
    write(lessons_text(found, output_format, is_exact=exact))
    if not found:
        common.notify("no lesson matches")
    elif len(found) == choice.limit:
        common.notify(f"these are the newest {len(found):,}; --limit N shows more")
