"""`spamlogit roc`."""

from typing import Annotated, Literal

import typer

from spamlogit.cli import flags
from spamlogit.cli.common import Common
from spamlogit.cli.fitting import Fitting, Splitting
from spamlogit.cli.labelled import LabelledData
from spamlogit.report.output import json_line, write
from spamlogit.report.progress_bar import progress_bar

EXAMPLES = """
spamlogit roc holdout.csv
spamlogit roc data.tsv --cv 5 --plot roc.png
"""


def command(
    *,
    labelled: LabelledData,
    splitting: Splitting,
    fitting: Fitting,
    common: Common,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the curve: PNG, SVG or PDF.")
    ] = None,
    output_format: Annotated[
        Literal["table", "tsv", "json"],
        typer.Option("--format", help="tsv is every point: threshold, fpr, tpr."),
    ] = "table",
) -> None:
    """Draw the ROC curve, and show what each threshold would catch."""
    from spamlogit.evaluation.roc import roc_curve
    from spamlogit.report.pictures import check_picture_path, draw_roc

    if plot is not None:
        check_picture_path(plot)
    subject, dimensions = splitting.subject(common, fitting), splitting.dimensions
    with progress_bar(not common.quiet) as progress:
        dataset = labelled.load(
            common,
            progress,
            mail_format=subject.format,
            jobs=jobs,
            other_columns=dimensions.columns,
        )
        trial = dimensions.trial(dataset, threshold=None, jobs=jobs, progress=progress)
        scored = subject.score(trial)
    curve = roc_curve(scored.is_spam, scored.probabilities)

    if output_format == "json":
        write(json_line(curve.to_json()))
    elif output_format == "tsv":
        points = zip(curve.thresholds, curve.fpr, curve.tpr, strict=True)
        write("".join(f"{threshold}\t{fpr}\t{tpr}\n" for threshold, fpr, tpr in points))
    else:
        from spamlogit.report.curve import curve_parts
        from spamlogit.report.tables import show

        show(*curve_parts(curve))
    if plot is not None:
        draw_roc(curve, plot)
        common.notify(f"wrote {plot}")
