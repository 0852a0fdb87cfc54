"""`spamlogit backup`."""

from typing import Annotated

import typer

from spamlogit.cli import flags
from spamlogit.cli.common import WithJournal
from spamlogit.report.output import json_line, one_line, write

EXAMPLES = """
spamlogit backup nightly.db
spamlogit backup --restore nightly.db --journal site.db
"""


def command(
    *,
    path: Annotated[str, typer.Argument(metavar="FILE", help="The backup.")],
    restore: Annotated[
        bool, typer.Option("--restore", help="Make the journal and the model what FILE holds.")
    ] = False,
    common: WithJournal,
    output_format: flags.ReportFormat = "table",
) -> None:
    """Copy the journal and its model to one file, or go back to such a copy."""
    from spamlogit.service import backup

    journal = common.require_journal("`backup`")
    if restore:
        model = backup.restore(journal, common.model_path, backup=path)
        done = f"{journal} is back as {path} has it" + (
            f", and so is {common.model_path}" if model else ""
        )
    else:
        model = backup.back_up(journal, common.model_path, to=path)
        done = f"{path} holds {journal}" + (f" and {common.model_path}" if model else "")
    if output_format == "json":
        facts = {"backup": path, "journal": journal, "restored": restore}
        write(json_line(facts | {"id": model and model.id}))
    else:
        write(f"{one_line(done)}\n")
