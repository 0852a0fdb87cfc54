"""`spamlogit roc`."""

from typing import Annotated, Literal

import typer

from spamlogit.cli import flags
from spamlogit.cli.common import Common
from spamlogit.cli.labelled import LabelledData, chosen_subject
from spamlogit.report.output import json_line, write
from spamlogit.report.progress_bar import progress_bar

EXAMPLES = """
spamlogit roc holdout.csv
spamlogit roc data.tsv --cv 5 --plot roc.png
"""


def command(
    data: flags.Data = None,
    spam: flags.Spam = None,
    ham: flags.Ham = None,
    text_column: flags.TextColumn = None,
    label_column: flags.LabelColumn = None,
    spam_label: flags.SpamLabel = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = "utf-8",
    cv: flags.Cv = None,
    test_size: flags.TestSize = None,
    group_by: flags.GroupBy = None,
    by_time: flags.ByTime = None,
    skip_trained: flags.SkipTrained = False,
    preset: flags.Preset = "default",
    solver: flags.Solver = "newton",
    inverse_strength: flags.C = None,
    tol: flags.Tol = None,
    max_iter: flags.MaxIter = None,
    target_fpr: flags.TargetFpr = None,
    verbose: flags.Verbose = False,
    model: flags.Model = None,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    quiet: flags.Quiet = False,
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
    from spamlogit.evaluation.trials import Dimensions
    from spamlogit.report.pictures import check_picture_path, draw_roc
    from spamlogit.training.options import Options

    common = Common(model, quiet)
    labelled = LabelledData(
        tables=data,
        spam=spam,
        ham=ham,
        text_column=text_column,
        label_column=label_column,
        spam_labels=spam_label,
        sheet=sheet,
        encoding=encoding,
    )
    options = Options(
        preset=preset,
        solver=solver,
        C=inverse_strength,
        tol=tol,
        max_iter=max_iter,
        target_fpr=target_fpr,
        seed=seed,
    )
    if plot is not None:
        check_picture_path(plot)
    subject = chosen_subject(
        common,
        options,
        cv=cv,
        test_size=test_size,
        by_time=by_time is not None,
        skip_trained=skip_trained,
        verbose=verbose,
    )
    dimensions = Dimensions(group_by=group_by, by_time=by_time)
    with progress_bar(not quiet) as progress:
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
