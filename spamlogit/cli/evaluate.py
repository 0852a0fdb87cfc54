"""`spamlogit evaluate`."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from spamlogit.base.errors import SpamlogitError, SpamlogitWarning, counted, parameter, warn
from spamlogit.cli import flags
from spamlogit.cli.common import Common
from spamlogit.cli.fitting import Fitting, Splitting
from spamlogit.cli.labelled import LabelledData
from spamlogit.report.output import tell, write

if TYPE_CHECKING:
    from spamlogit.evaluation.subjects import Subject

EXAMPLES = """
spamlogit evaluate holdout.csv --min-recall 0.9 --max-fpr 0.005
spamlogit evaluate data.csv --cv 5 --scores scores.csv
spamlogit evaluate data.csv --cv 5 --against baseline --format html > a.html
spamlogit evaluate fresh.csv --against live.joblib --fail-if-misses-more
"""
USUAL_OPTIONS = "--model", "--cv", "--against", "--errors", "--scores", "--format"
ERRORS_ON_A_PAGE = 10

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
    against: flags.Against = None,
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit 1 if it makes more mistakes than OLD.")
    ] = False,
    fail_if_blocks_more: Annotated[
        bool, typer.Option("--fail-if-blocks-more", help="The same test, on ham alone.")
    ] = False,
    fail_if_misses_more: Annotated[
        bool, typer.Option("--fail-if-misses-more", help="The same test, on spam alone.")
    ] = False,
    errors: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="List the N most confident mistakes.")
    ] = None,
    scores: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write each row with its score: CSV, TSV or JSONL."),
    ] = None,
    exact: flags.Exact = False,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the confusion matrix, or the periods.")
    ] = None,
    output_format: Annotated[
        Literal["table", "json", "markdown", "html"],
        typer.Option("--format", metavar="FORMAT", help="table, json, markdown or html."),
    ] = "table",
) -> int:
    """Evaluate the saved model, or new ones, on labelled messages."""
    from spamlogit.cli.scoring import score
    from spamlogit.evaluation.gates import Requirements
    from spamlogit.evaluation.pairs import opponent_of
    from spamlogit.evaluation.report import report_on
    from spamlogit.report import canvas
    from spamlogit.report.findings import Findings
    from spamlogit.report.scores import check_scores_path, write_scores

    limits = {
        "min_accuracy": min_accuracy,
        "min_precision": min_precision,
        "min_recall": min_recall,
        "min_f1": min_f1,
        "min_auc": min_auc,
        "max_fpr": max_fpr,
    }
    comparisons = {
        "fail_if_worse": fail_if_worse,
        "fail_if_blocks_more": fail_if_blocks_more,
        "fail_if_misses_more": fail_if_misses_more,
    }
    requirements = Requirements(limits=limits, each_group=each_group, strict=strict, **comparisons)
    if against is None and (asked := next(filter(comparisons.get, comparisons), None)):
        raise SpamlogitError(f"{parameter(asked)} needs --against OLD, the model to compare with")
    if each_group and splitting.group_by is None:
        raise SpamlogitError("--each-group needs --group-by COLUMN")
    if plot is not None:
        canvas.check_picture_path(plot)
    if scores is not None:
        check_scores_path(scores, inputs=labelled.paths)
    if errors is None:
        errors = ERRORS_ON_A_PAGE if output_format == "html" else 0
    subject = splitting.subject(common, fitting, threshold=threshold)
    splitting.warn_of_an_unused_seed(common)
    opponent = None if against is None else opponent_of(subject, against)

    with _noting_warnings() as caveats:
        _warn_of_lost_lessons(subject, opponent, common)
        dataset, trial, scored, pair, caption = score(
            subject,
            opponent,
            labelled=labelled,
            splitting=splitting,
            common=common,
            keeps_rows=scores is not None,
        )
        report = report_on(
            trial, subject, scored, pair=pair, requirements=requirements, most_errors=errors
        )
    findings = Findings(
        report=report,
        title=subject.title,
        caption=caption,
        accounts=dataset.accounts,
        caveats=caveats,
        scored=scored,
        pair=pair,
        old_name=opponent.name if opponent else "",
    )
    if scores is not None:
        has_folds = splitting.trains_fresh_models
        write_scores(scores, dataset.rows, trial, scored, has_folds=has_folds, is_exact=exact)
    write(findings.shown_as(output_format))
    if plot is not None:
        canvas.save(findings.main_picture(), plot)
    for path in filter(None, [scores, plot]):
        common.notify(f"wrote {path}")
    if splitting.skip_trained and report.overlap:
        common.notify(f"left out {counted(report.overlap, 'message')} that the model has seen")
    if report.against and report.against.too_few and output_format != "table":
        warn(report.against.conclusion)
    missed = [gate for gate in report.gates if not gate.passed]
    for gate in missed:
        tell(gate.miss, "missed")
    return 1 if missed else 0


def _warn_of_lost_lessons(new: "Subject", old: "Subject | None", common: Common) -> None:
    from spamlogit.evaluation.subjects import SavedModel

    if not (isinstance(new, SavedModel) and isinstance(old, SavedModel)):
        return
    if lost := new.model.lessons_lacking(old.model):
        warn(
            f"{old.name} has {counted(lost, 'lesson')} that {common.model_path} lacks; before you "
            "replace it, give them to `spamlogit learn` again"
        )


@contextlib.contextmanager
def _noting_warnings() -> Iterator[list[str]]:
    """They are shown as usual, and also kept for a report that is handed on."""
    noted, show = list[str](), warnings.showwarning

    def note_and_show(message: Warning | str, *where: Any, **more: Any) -> None:
        if isinstance(message, SpamlogitWarning) and str(message) not in noted:
            noted.append(str(message))
        show(message, *where, **more)

    warnings.showwarning = note_and_show
    try:
        yield noted
    finally:
        warnings.showwarning = show
