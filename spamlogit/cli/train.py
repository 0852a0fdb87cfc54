"""`spamlogit train`."""

import contextlib
import os
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from spamlogit.base.errors import SpamlogitError, warn
from spamlogit.cli import flags, process
from spamlogit.cli.common import WithJournal
from spamlogit.cli.fitting import Fitting
from spamlogit.cli.labelled import LabelledData
from spamlogit.report.output import ClosedPipe, Json, json_line, write
from spamlogit.report.progress_bar import progress_bar
from spamlogit.sources.own_csv import BY_DOUBT

if TYPE_CHECKING:
    from spamlogit.model.model import Model

EXAMPLES = """
spamlogit train data.tsv
spamlogit train labels.csv --from starter
spamlogit train --spam Junk.mbox --ham ~/Maildir -m mail.joblib
spamlogit train export.csv --spam-label abuse --target-fpr 0.005
"""
USUAL_OPTIONS = "--model", "--spam", "--ham", "--words", "--format"
FEW_MESSAGES = 200


def command(
    *,
    labelled: LabelledData,
    fitting: Fitting,
    threshold: Annotated[
        float | None, typer.Option(metavar="P", help="Store this threshold in the model.")
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Train on the Dask cluster of this scheduler."),
    ] = None,
    words: flags.Words = None,
    common: WithJournal,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    output_format: flags.ReportFormat = "table",
) -> None:
    """Train a model, and report its quality on held-out messages."""
    from spamlogit.curation.estimate import caveat, random_validation
    from spamlogit.model.formats import NEWEST
    from spamlogit.sources.dataset import Sample
    from spamlogit.training.stores.cluster import cluster_store
    from spamlogit.training.trainer import TrainingTexts, train_model
    from spamlogit.training.vectoriser import Resources
    from spamlogit.training.words import strongest_in_the_data

    path = common.model_path
    options = fitting.options(seed=seed)
    options = replace(options, threshold=threshold, is_for_service=bool(common.journal_path))
    _check_destination(path, labelled)
    if common.journal_path:
        from spamlogit.service import refit

        with common.open_journal("this") as journal:
            with journal.writing():
                pass  # so that a journal in trouble is named before the work
            start = options.start and refit.without_its_lessons(journal, options.start)
            options = replace(options, start=start)
    elif options.start:
        _check_needs_no_journal(options.start, path)
    if cluster is not None:
        process.silence_library_logs()

    with (
        contextlib.nullcontext() if cluster is None else cluster_store(cluster) as store,
        progress_bar(not common.quiet) as progress,
    ):
        texts, sample = TrainingTexts(), Sample() if common.journal_path else None
        dataset = labelled.load(
            common,
            progress,
            mail_format=NEWEST,
            jobs=jobs,
            into=texts,
            sample=sample,
        )
        dataset.sources.clear()  # no line is named from here on, and there may be millions
        trained = train_model(
            texts,
            dataset.is_spam,
            options,
            Resources(jobs, progress, store),
            mail=dataset.is_mail,
        )
    estimate = random_validation(trained, dataset.picked)
    if BY_DOUBT in dataset.picked.values():
        warn(caveat(dataset.picked, estimate))
    else:
        for note in trained.notes:
            common.notify(note)
    if not (dataset.is_mail or options.start or options.preset == "baseline") and (
        len(texts) < FEW_MESSAGES
    ):
        common.notify("with so few messages, `--from starter` usually gives a better model")
    if fitting.verbose:
        common.show_fit(trained.fit)

    facts = trained.to_json() | {
        "data": [account.to_json() for account in dataset.accounts],
        "skipped": dataset.skipped,
        "random_validation": estimate and estimate.to_json(),
        "words": words and strongest_in_the_data(trained.model, texts, dataset.is_spam, words),
    }

    def save(new: "Model") -> None:
        try:
            with new.saving(path):  # a run that fails must leave the old model
                write(_shown(new.describe(path) | facts, output_format))
        except ClosedPipe:  # `train | head -1` wants the model, if not the report
            new.save(path)
            raise

    if sample is None:
        save(trained.model)
        return

    examples = refit.examples_of(sample, dataset.is_spam.tolist())
    with common.open_journal("this") as journal:
        save(refit.with_journal(journal, trained.model, examples, start=options.start))
        refit.note_saved(journal, trained.model, path)


def _shown(report: Json, output_format: str) -> str:
    if output_format == "json":
        return json_line(report)
    from spamlogit.report import models, tables

    return tables.rendered(models.model_tables(report))


def _check_destination(path: str, labelled: LabelledData) -> None:
    from spamlogit.model.file import check_replaceable
    from spamlogit.model.model import STARTER

    if path == STARTER:
        raise SpamlogitError(f"'{STARTER}' is the bundled model; give --model another name")
    if os.path.realpath(path) in map(os.path.realpath, labelled.paths):
        raise SpamlogitError(f"{path}: the model would replace the data; give --model another name")
    check_replaceable(path)


def _check_needs_no_journal(start: "Model", path: str) -> None:
    """Its lessons would become part of the training, where `undo` and `purge` cannot reach."""
    from spamlogit.model.model import model_at

    journal = start.lessons.journal
    if journal and (replaced := model_at(path)) and replaced.lessons.journal == journal:
        raise SpamlogitError(
            f"{path}: this model and the one in --from take their lessons from a journal; name "
            "that with --journal, or give --model another name"
        )
