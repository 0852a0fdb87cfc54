"""`spamlogit history`."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError
from spamlogit.cli import flags
from spamlogit.cli.common import OnAJournal
from spamlogit.report.output import printable, write, writing

if TYPE_CHECKING:
    from spamlogit.journal.journal import Journal

EXAMPLES = """
spamlogit history --label spam --since 24h
spamlogit history invoice --user kim
spamlogit history --queue
spamlogit history --id 4182 --raw > blocked.eml
"""


def command(
    *,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="WORDS", help="Only messages with all of these words."),
    ] = None,
    label: Annotated[
        Literal["spam", "ham", "unsure"] | None, typer.Option(help="Only that verdict.")
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only messages for that user.")
    ] = None,
    author: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only from that author, or that From address."),
    ] = None,
    ref: Annotated[
        str | None,
        typer.Option("--ref", metavar="REF", help="Only that id of your own, or that Message-ID."),
    ] = None,
    since: flags.Since = None,
    min_points: Annotated[
        int | None,
        typer.Option(
            parser=flags.whole_number,
            metavar="N",
            help="Only those that the model gave at least N points.",
        ),
    ] = None,
    limit: Annotated[
        int, typer.Option(parser=flags.whole_number, metavar="N", help="At most this many.")
    ] = 50,
    is_queue: Annotated[
        bool, typer.Option("--queue", help="The verdicts that most need a review.")
    ] = False,
    id: Annotated[
        int | None,
        typer.Option(
            "--id",
            parser=flags.whole_number,
            metavar="ID",
            help="One verdict, with the reasons that it had then.",
        ),
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="With --id: the message as it came.")] = False,
    common: OnAJournal,
    output_format: flags.ListFormat = "table",
    exact: flags.Exact = False,
) -> None:
    """List the verdicts in the journal, newest first."""
    from spamlogit.journal import verdicts
    from spamlogit.report import journal as report
    from spamlogit.service import history
    from spamlogit.service.verdicts import least_distance_for

    opened = common.open_journal("`history`")
    if id is not None:
        with opened:
            _show_one(opened, id, "raw" if raw else output_format, is_exact=exact)
        return
    if raw:
        raise SpamlogitError("--raw needs --id, the message to print")
    search = verdicts.Search(
        words=words or (),
        label=label,
        user=user,
        author=author,
        ref=ref,
        since=None if since is None else times.moment_of(since, "since"),
        least_distance=None if min_points is None else least_distance_for(min_points),
        limit=limit,
    )
    with opened:
        if is_queue:
            rows = list(map(report.offer_json, history.queue(opened, search)))
        else:
            rows = list(map(report.verdict_json, history.verdicts_in(opened, search)))
    write(report.verdicts_text(rows, output_format, is_exact=exact))
    if not rows:
        common.notify("nothing is waiting for review" if is_queue else "no verdict matches")
    elif is_queue:
        common.notify(f"to answer one: spamlogit learn --as spam|ham --id {rows[0]['id']}")
    elif len(rows) == limit:
        common.notify(f"these are the newest {limit:,}; --limit N shows more")


def _show_one(journal: "Journal", id: int, output_format: str, *, is_exact: bool) -> None:
    from spamlogit.report import journal as report
    from spamlogit.service import history

    entry, message = history.verdict_with_message(journal, id)
    if output_format == "raw":
        _write_raw(message if isinstance(message, bytes) else str(message).encode())
        return
    row = report.explained_json(entry, history.reasons_then(journal, entry))
    write(
        report.one_verdict_text(row)
        if output_format == "table"
        else report.verdicts_text([row], output_format, is_exact=is_exact)
    )


def _write_raw(data: bytes) -> None:
    if sys.stdout.isatty():  # where its bytes could be commands
        write(
            "".join(f"{printable(line)}\n" for line in data.decode(errors="replace").splitlines())
        )
        return
    with writing():
        sys.stdout.buffer.write(data)
