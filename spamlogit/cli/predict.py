"""`spamlogit predict`."""

import os
import stat
import sys
from typing import Annotated, Literal

import typer

from spamlogit.base.errors import SpamlogitError
from spamlogit.cli import flags, process
from spamlogit.cli.common import Common
from spamlogit.cli.names import in_flags
from spamlogit.cli.unlabelled import UnlabelledInput
from spamlogit.report.progress_bar import progress_bar

EXAMPLES = """
spamlogit predict "WINNER! Claim your prize" --explain
tail -f inbox.log | spamlogit predict --only ham
spamlogit predict -i export.csv --format csv > scored.csv
"""

Label = Literal["spam", "ham", "unsure", "error"]


def command(
    texts: flags.Texts = None,
    path: flags.Input = None,
    whole: flags.Whole = False,
    mail: flags.Mail = False,
    text_column: flags.TextColumn = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = "utf-8",
    model: flags.Model = None,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    quiet: flags.Quiet = False,
    output_format: Annotated[
        Literal["table", "tsv", "json", "csv"] | None,
        typer.Option("--format", help="Default: table for arguments on a terminal, or else tsv."),
    ] = None,
    threshold: flags.Threshold = None,
    review: flags.Review = None,
    only: Annotated[
        Label | None, typer.Option(help="Keep those messages; lines are printed as they came.")
    ] = None,
    fail_on: Annotated[
        Label | None, typer.Option(metavar="LABEL", help="Exit 1 if any message gets that label.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the words that moved the verdict most.")
    ] = False,
) -> int:
    """Label messages: arguments, lines of standard input, or --input."""
    from spamlogit.base.parallel import work_as_it_comes
    from spamlogit.model.verdicts import Judge
    from spamlogit.report.printer import Printer, score_batch

    common = Common(model, quiet)
    source = UnlabelledInput(
        texts=texts,
        path=path,
        whole=whole,
        mail=mail,
        text_column=text_column,
        sheet=sheet,
        encoding=encoding,
    )
    if "unsure" in (only, fail_on) and review is None:
        raise SpamlogitError("no message is labelled unsure without --review P; add it")
    loaded = common.load_model(or_starter=True)
    judge = Judge(loaded.threshold if threshold is None else threshold, review)
    if texts and sys.stdout.isatty():
        output_format = output_format or "table"
    process.end_when_pipe_closes()

    # In a pipeline the terminal belongs to another program, and on it the answers are progress.
    into_file = stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    with progress_bar(into_file and not (quiet or texts or source.is_typed)) as progress:
        printer = Printer(
            judge,
            output_format=output_format,
            only=only,
            explain=loaded.explain if explain else None,
            encoding=source.encoding,
            wording=in_flags,
            progress=progress,
        )
        work_as_it_comes(
            source.batches(common, loaded.info["mail"]),
            task_of=lambda batch: batch.messages,
            work=lambda messages: score_batch(loaded, messages),
            finish=printer.print,
            is_large=lambda batch: (
                len(batch.messages) > 20 or sum(map(len, batch.messages)) > 100_000
            ),
            jobs=jobs,
        )
    if "error" in printer.labels_given:
        return 2
    return int(fail_on in printer.labels_given)
