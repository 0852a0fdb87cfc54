"""`spamlogit refit`."""

from typing import TYPE_CHECKING, Annotated

import typer

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError
from spamlogit.base.progress import Progress
from spamlogit.cli import flags
from spamlogit.cli.common import Common, WithJournal
from spamlogit.cli.labelled import LabelledData
from spamlogit.cli.teaching import file_to_teach
from spamlogit.report.output import confirm, json_line
from spamlogit.report.progress_bar import progress_bar

if TYPE_CHECKING:
    from spamlogit.journal.trainings import Example

EXAMPLES = """
spamlogit refit
spamlogit refit archive.tsv --dry-run
spamlogit refit --rollback
"""
USUAL_OPTIONS = "--dry-run", "--rollback", "--settled", "--force", "--model"


def command(
    *,
    labelled: LabelledData,
    settled: Annotated[
        str, typer.Option(metavar="WHEN", help="Trust uncorrected verdicts from before this time.")
    ] = "2d",
    dry_run: flags.DryRun = False,
    rollback: Annotated[
        bool, typer.Option("--rollback", help="Go back to the model before the last refit.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Even if lessons that the journal lacks are dropped.")
    ] = False,
    common: WithJournal,
    jobs: flags.Jobs = None,
    output_format: flags.ReportFormat = "table",
) -> None:
    """Train a new model from the journal, and put it in use unless it is worse."""
    from spamlogit.service import refit
    from spamlogit.service.filter import Filter
    from spamlogit.service.wiring import Wiring
    from spamlogit.training.vectoriser import Resources

    journal, settled_until = common.require_journal("`refit`"), times.moment_of(settled, "settled")
    if rollback and labelled.paths:
        raise SpamlogitError("--rollback trains nothing; leave out the data")
    file = file_to_teach(common, None, may_start=not (rollback or common.named_model))
    wiring = Wiring(records="never" if dry_run else "at once")
    with Filter(file, journal, wiring=wiring) as spam_filter:
        if rollback:
            outcome = refit.roll_back(spam_filter, is_dry_run=dry_run)
        else:
            with progress_bar(not common.quiet) as progress:
                outcome = refit.refit(
                    spam_filter,
                    settled_until=settled_until,
                    more_examples=_examples_in(labelled, common, progress)
                    if labelled.paths
                    else [],
                    is_dry_run=dry_run,
                    may_lose=force,
                    resources=Resources(jobs, progress),
                )
    if output_format == "json":
        confirm(json_line(outcome._asdict() | {"id": spam_filter.model.id}))
    elif outcome.replaced:
        confirm(f"model {spam_filter.model.id} is in use: {outcome.reason}\n")
    else:
        verb = "would be replaced" if outcome.would_replace else "stays"
        confirm(f"model {outcome.id} {verb}: {outcome.reason}\n")


def _examples_in(labelled: LabelledData, common: Common, progress: Progress) -> "list[Example]":
    from spamlogit.model.formats import NEWEST
    from spamlogit.service.refit import examples_of
    from spamlogit.sources.dataset import Sample
    from spamlogit.training.trainer import TrainingTexts

    sample = Sample()
    dataset = labelled.load(
        common, progress, mail_format=NEWEST, jobs=common.jobs, into=TrainingTexts(), sample=sample
    )
    return examples_of(sample, dataset.is_spam.tolist())
