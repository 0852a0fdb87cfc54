"""`spamlogit roc`."""

from typing import Annotated, Literal

import typer

from spamlogit.cli.labelled import Data, Split, Training
from spamlogit.cli.shared import Common
from spamlogit.report.output import json_line, write
from spamlogit.report.progress_bar import progress_bar

EXAMPLES = """
spamlogit roc holdout.csv
spamlogit roc data.tsv --cv 5 --plot roc.png
"""


def command(
    data: Data,
    split: Split,
    training: Training,
    common: Common,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the curve: PNG, SVG or PDF.")
    ] = None,
    output_format: Annotated[
        Literal["table", "tsv", "json"],
        typer.Option("--format", help="tsv is every point: threshold, fpr, tpr."),
    ] = "table",
) -> None:
    """Draw the ROC curve, and show what each threshold would catch."""
    from spamlogit.report.pictures import check_picture_path, draw_roc
    from spamlogit.roc import roc_curve
    from spamlogit.validation import Evaluator

    if plot is not None:
        check_picture_path(plot)
    model = split.saved_model(training, common)
    with progress_bar(not common.quiet) as progress:
        dataset = data.load(common, progress)
        evaluator = Evaluator(dataset.texts, dataset.is_spam, None, common.jobs, progress)
        evaluation = split.evaluate(evaluator, model, training, common)
    curve = roc_curve(evaluation.is_spam, evaluation.probabilities)

    if output_format == "json":
        write(json_line(curve.report()))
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
