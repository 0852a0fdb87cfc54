"""`spamlogit evaluate`."""

from typing import Annotated

import typer

from spamlogit.base.errors import SpamlogitError, counted, warn
from spamlogit.cli import flags
from spamlogit.cli.common import Common
from spamlogit.cli.fitting import Fitting, Splitting
from spamlogit.cli.labelled import LabelledData
from spamlogit.report.output import json_line, tell, write
from spamlogit.report.progress_bar import progress_bar

EXAMPLES = """
spamlogit evaluate holdout.csv --min-recall 0.9 --max-fpr 0.005
spamlogit evaluate data.tsv --cv 5 --errors 10
spamlogit evaluate archive.csv --by-time date --plot months.png
spamlogit evaluate fresh.tsv --against live.joblib --fail-if-worse
"""

AtLeast = Annotated[float | None, flags.share_option("Exit 1 if the figure is lower.", "LIMIT")]
AtMost = Annotated[
    float | None, flags.share_option("Exit 1 if the false positive rate is higher.", "LIMIT")
]


def command(
    *,
    labelled: LabelledData,
    splitting: Splitting,
    fitting: Fitting,
    min_accuracy: AtLeast = None,
    min_precision: AtLeast = None,
    min_recall: AtLeast = None,
    min_f1: AtLeast = None,
    min_auc: AtLeast = None,
    max_fpr: AtMost = None,
    each_group: Annotated[
        bool, typer.Option("--each-group", help="Apply those limits to every group too.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 if a row is skipped, or was trained on.")
    ] = False,
    common: Common,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    threshold: flags.Threshold = None,
    against: Annotated[
        str | None, typer.Option(metavar="OLD", help="Count verdicts fixed and broken since OLD.")
    ] = None,
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit 1 if significantly worse than OLD.")
    ] = False,
    fail_if_blocks_more: Annotated[
        bool, typer.Option("--fail-if-blocks-more", help="The same test, on ham alone.")
    ] = False,
    errors: Annotated[
        int,
        typer.Option(
            min=0, metavar="N", show_default=False, help="List the N most confident mistakes."
        ),
    ] = 0,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the confusion matrix, or the periods.")
    ] = None,
    output_format: flags.ReportFormat = "table",
) -> int:
    """Evaluate the saved model, or new ones, on labelled messages."""
    from spamlogit.evaluation.gates import Requirements
    from spamlogit.evaluation.report import evaluate
    from spamlogit.evaluation.subjects import SavedModel
    from spamlogit.model.model import load
    from spamlogit.report.pictures import check_picture_path, draw_confusion, draw_periods

    limits = {
        "min_accuracy": min_accuracy,
        "min_precision": min_precision,
        "min_recall": min_recall,
        "min_f1": min_f1,
        "min_auc": min_auc,
        "max_fpr": max_fpr,
    }
    requirements = Requirements(
        limits=limits,
        each_group=each_group,
        strict=strict,
        fail_if_worse=fail_if_worse,
        fail_if_blocks_more=fail_if_blocks_more,
    )
    if (fail_if_worse or fail_if_blocks_more) and against is None:
        asked = "--fail-if-worse" if fail_if_worse else "--fail-if-blocks-more"
        raise SpamlogitError(f"{asked} needs --against OLD, the model to compare with")
    if against is not None and splitting.trains_fresh_models:
        raise SpamlogitError(
            "--against compares saved models; leave out --cv, --test-size and --by-time"
        )
    if each_group and splitting.group_by is None:
        raise SpamlogitError("--each-group needs --group-by COLUMN")
    if plot is not None:
        check_picture_path(plot)
    subject, dimensions = splitting.subject(common, fitting), splitting.dimensions
    old = None if against is None else load(against)
    if old and isinstance(subject, SavedModel) and (lost := subject.model.lessons_lacking(old)):
        warn(
            f"{against} has {counted(lost, 'lesson')} that {common.model_path} lacks; before you "
            "replace it, give them to `spamlogit learn` again"
        )

    with progress_bar(not common.quiet) as progress:
        has_two_formats = old is not None and old.format != subject.format
        mail_format = None if has_two_formats else subject.format
        dataset = labelled.load(
            common, progress, mail_format=mail_format, jobs=jobs, other_columns=dimensions.columns
        )
        trial = dimensions.trial(dataset, threshold=threshold, jobs=jobs, progress=progress)
        report = evaluate(
            subject, trial, against=old, requirements=requirements, most_errors=errors
        )

    if output_format == "json":
        write(json_line(report.to_json()))
    else:
        from spamlogit.report.evaluation import report_tables
        from spamlogit.report.tables import show

        show(*report_tables(report.to_json(), subject.title))
    if plot is not None:
        if report.periods:
            draw_periods(report.periods, plot)
        else:
            draw_confusion(report, plot)
        common.notify(f"wrote {plot}")
    if splitting.skip_trained and report.overlap:
        common.notify(f"left out {counted(report.overlap, 'message')} that the model has seen")
    if report.against and report.against.too_few:
        warn(
            "this sample is too small to tell: the new model may get 5% more of the spam or the "
            "ham wrong than the old one; compare them on more messages"
        )
    missed = [gate for gate in report.gates if not gate.passed]
    for gate in missed:
        tell(gate.miss, "missed")
    return 1 if missed else 0
