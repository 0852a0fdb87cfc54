"""`spamlogit inspect`."""

from dataclasses import replace
from typing import Annotated

import typer

from spamlogit.base.errors import SpamlogitError
from spamlogit.cli import flags
from spamlogit.cli.common import Common
from spamlogit.report.output import json_line, write

EXAMPLES = """
spamlogit inspect
spamlogit inspect -m starter --format json
"""


def command(
    *,
    path: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="The same as --model.")
    ] = None,
    words: flags.Words = None,
    common: Common,
    output_format: flags.ReportFormat = "table",
) -> None:
    """Describe a model: how it was trained, and how well it did."""
    if path is not None and common.model:
        raise SpamlogitError("name the model once: as an argument, or with --model")
    common = common if path is None else replace(common, model=path)
    from spamlogit import kernel

    model = common.load_model()
    description = model.describe(common.model_path) | {"kernel": kernel.name(), "words": None}
    if words:
        from spamlogit.training.words import strongest_in_the_vocabulary

        description["words"] = strongest_in_the_vocabulary(model, words)
    if output_format == "json":
        write(json_line(description))
    else:
        from spamlogit.report import models, tables

        tables.show(*models.model_tables(description))
