"""`spamlogit evaluate`."""

from typing import Annotated, NamedTuple

import typer

from spamlogit.cli.labelled import Data, Split, Training
from spamlogit.cli.shared import Common, ReportFormat, Threshold, share_option
from spamlogit.errors import SpamlogitError
from spamlogit.report.output import json_line, tell, write
from spamlogit.report.progress_bar import progress_bar

EXAMPLES = """
spamlogit evaluate holdout.csv --min-recall 0.9 --max-fpr 0.005
spamlogit evaluate data.tsv --cv 5 --errors 10
spamlogit evaluate fresh.tsv -m new.joblib --against live.joblib --fail-if-worse
"""

AtLeast = Annotated[float | None, share_option("Exit 1 if the figure is lower.", "LIMIT")]


class Limits(NamedTuple):
    min_accuracy: AtLeast = None
    min_precision: AtLeast = None
    min_recall: AtLeast = None
    min_f1: AtLeast = None
    min_auc: AtLeast = None
    max_fpr: Annotated[float | None, share_option("Exit 1 if more ham is blocked.", "LIMIT")] = None


def command(
    data: Data,
    split: Split,
    training: Training,
    limits: Limits,
    common: Common,
    threshold: Threshold = None,
    against: Annotated[
        str | None, typer.Option(metavar="OLD", help="Count verdicts fixed and broken since OLD.")
    ] = None,
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit 1 if significantly worse than OLD.")
    ] = False,
    errors: Annotated[
        int, typer.Option(min=0, metavar="N", help="List the N most confident mistakes.")
    ] = 0,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the confusion matrix: PNG, SVG or PDF.")
    ] = None,
    output_format: ReportFormat = "table",
) -> int:
    """Judge the saved model, or fresh ones, on labelled messages."""
    from spamlogit.gates import check_gates, describe_miss
    from spamlogit.model import load
    from spamlogit.report.pictures import check_picture_path, draw_confusion
    from spamlogit.validation import Evaluator

    if fail_if_worse and against is None:
        raise SpamlogitError("--fail-if-worse needs --against OLD, the model to compare with")
    if against is not None and split != Split():
        raise SpamlogitError("--against compares saved models; leave out --cv and --test-size")
    if plot is not None:
        check_picture_path(plot)
    model = split.saved_model(training, common)
    old = None if against is None else load(against)

    with progress_bar(not common.quiet) as progress:
        dataset = data.load(common, progress)
        evaluator = Evaluator(dataset.texts, dataset.is_spam, threshold, common.jobs, progress)
        evaluation = split.evaluate(evaluator, model, training, common)
        report = evaluation.report()
        if model and old:
            report["against"] = evaluator.compare(model, evaluation, old)
    report["errors"] = [
        {
            "source": dataset.source(row),
            "text": dataset.texts[row],
            "label": "spam" if dataset.is_spam[row] else "ham",
            "probability": probability,
        }
        for row, probability in evaluation.mistakes(errors)
    ]
    by_flag = {name.replace("_", "-"): limit for name, limit in limits._asdict().items()}
    report["gates"] = check_gates(report, by_flag, fail_if_worse)

    if output_format == "json":
        write(json_line(report))
    else:
        from spamlogit.report.evaluation import report_tables
        from spamlogit.report.tables import show

        show(*report_tables(report, split.subject))
    if plot is not None:
        draw_confusion(report, plot)
        common.notify(f"wrote {plot}")
    missed = [gate for gate in report["gates"] if not gate["passed"]]
    for gate in missed:
        tell(describe_miss(gate), "missed")
    return 1 if missed else 0
