"""`spamlogit predict`."""

import os
import stat
import sys
from typing import Annotated, Literal

import typer

from spamlogit.cli.predict_input import Input
from spamlogit.cli.shared import Common, Review, Threshold
from spamlogit.errors import SpamlogitError
from spamlogit.report.progress_bar import progress_bar

EXAMPLES = """
spamlogit predict "WINNER! Claim your prize" --explain
tail -f inbox.log | spamlogit predict --only ham
spamlogit predict -i export.csv --format csv > scored.csv
"""

Label = Literal["spam", "ham", "unsure", "error"]


def command(
    source: Input,
    common: Common,
    output_format: Annotated[
        Literal["table", "tsv", "json", "csv"] | None,
        typer.Option("--format", help="Default: table for arguments on a terminal, or else tsv."),
    ] = None,
    threshold: Threshold = None,
    review: Review = None,
    only: Annotated[
        Label | None, typer.Option(help="Keep those messages; lines are printed as they came.")
    ] = None,
    fail_on: Annotated[Label | None, typer.Option(help="Exit 1 if any message gets it.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the words that moved the verdict most.")
    ] = False,
) -> int:
    """Label messages: arguments, lines of standard input, or --input."""
    from spamlogit.cli.predict_output import Printer
    from spamlogit.parallel import work_as_it_comes
    from spamlogit.verdicts import Judge

    source.check()
    if "unsure" in (only, fail_on) and review is None:
        raise SpamlogitError("no message is labelled unsure without --review P; add it")
    model = common.load_model(or_starter=True)
    judge = Judge(model.threshold if threshold is None else threshold, review)
    if source.texts and sys.stdout.isatty():
        output_format = output_format or "table"
    explainer = model.explain if explain else None

    # In a pipeline the terminal belongs to another program, and on it the answers are progress.
    into_file = stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    with progress_bar(into_file and not (common.quiet or source.texts or source.is_typed)) as bar:
        printer = Printer(judge, output_format, only, explainer, source.encoding, bar)
        work_as_it_comes(
            source.batches(common, model.info["mail"]),
            lambda batch: model.predict_proba(batch.texts, jobs=1),
            printer.print,
            is_large=lambda batch: len(batch.texts) > 20,
            jobs=common.jobs,
        )
    if "error" in printer.labels_given:
        return 2
    return int(fail_on in printer.labels_given)
