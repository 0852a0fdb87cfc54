"""`spamlogit inspect`."""

from typing import Annotated

import typer

from spamlogit.cli.shared import Common, ReportFormat
from spamlogit.errors import SpamlogitError
from spamlogit.report.output import json_line, write

EXAMPLES = """
spamlogit inspect
spamlogit inspect -m starter --format json
"""


def command(
    common: Common,
    path: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="The same as --model.")
    ] = None,
    output_format: ReportFormat = "table",
) -> None:
    """Describe a model: how it was trained, and how well it did."""
    from spamlogit.model import describe

    if path is not None:
        if common.model:
            raise SpamlogitError("name the model once: as an argument, or with --model")
        common = common._replace(model=path)
    description = describe(common.load_model(), common.model_path)
    if output_format == "json":
        write(json_line(description))
    else:
        from spamlogit.report import models, tables

        tables.show(*models.model_tables(description))
