"""`spamlogit train`."""

import os

from spamlogit.cli.labelled import Data, Training, show_history
from spamlogit.cli.shared import Common, ReportFormat
from spamlogit.errors import SpamlogitError, counted, warn
from spamlogit.report.output import json_line, write
from spamlogit.report.progress_bar import progress_bar
from spamlogit.safe_write import check_writable

EXAMPLES = """
spamlogit train data.tsv
spamlogit train --spam Junk.mbox --ham ~/Maildir -m mail.joblib
spamlogit train export.csv --spam-label abuse --target-fpr 0.005
"""


def command(
    data: Data, training: Training, common: Common, output_format: ReportFormat = "table"
) -> None:
    """Train a model, and report its quality on held-out messages."""
    from spamlogit.model import STARTER, describe
    from spamlogit.training import train_model

    options, path = training.options(common), common.model_path
    if path == STARTER:
        raise SpamlogitError(f"'{STARTER}' is the bundled model; give --model another name")
    if os.path.realpath(path) in map(os.path.realpath, data.paths):
        raise SpamlogitError(f"{path}: the model would replace the data; give --model another name")
    check_writable(path)

    with progress_bar(not common.quiet) as progress:
        dataset = data.load(common, progress)
        model, fit, (copies, conflicts) = train_model(
            dataset.texts,
            dataset.is_spam,
            options,
            mail=dataset.is_mail,
            jobs=common.jobs,
            progress=progress,
        )
    if copies:
        common.notify(f"{counted(copies, 'duplicate')}, each validated on the side of its original")
    if conflicts:
        warn(f"conflicting labels: {counted(conflicts, 'message')} labelled both spam and ham")
    if training.verbose:
        show_history(fit.history, common)
    model.save(path)

    report = describe(model, path) | {
        "skipped": dataset.skipped,
        "duplicates": copies,
        "conflicts": conflicts,
        "solver": options.solver,
        "iterations": len(fit.history),
        "loss": fit.loss,
        "history": [iteration._asdict() for iteration in fit.history],
    }
    if output_format == "json":
        write(json_line(report))
    else:
        from spamlogit.report import models, tables

        tables.show(*models.model_tables(report))
