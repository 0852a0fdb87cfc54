"""`spamlogit learn`."""

import os
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from spamlogit.base.errors import SpamlogitError, counted
from spamlogit.cli import flags
from spamlogit.cli.common import WithJournal
from spamlogit.cli.labelled import LabelledData
from spamlogit.cli.teaching import check_one_source, file_to_teach, print_outcome
from spamlogit.cli.unlabelled import UnlabelledInput, UnlabelledOptions
from spamlogit.report.output import json_line, write
from spamlogit.report.progress_bar import progress_bar

if TYPE_CHECKING:
    from spamlogit.model.lesson import Lesson
    from spamlogit.service.filter import Filter

EXAMPLES = """
spamlogit learn --as ham "Your code is 482913"
spamlogit learn --as spam --mail < missed.eml
spamlogit learn --as ham --id 4182 --by kim
spamlogit learn corrections.csv --from starter -m chat.joblib
"""
USUAL_OPTIONS = "--as", "--id", "--mail", "--model", "--by"


def command(
    *,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXT|DATA", help="With --as, messages; or else labelled tables."),
    ] = None,
    label: Annotated[
        Literal["spam", "ham"] | None, typer.Option("--as", help="The label of every message.")
    ] = None,
    unlabelled: UnlabelledOptions,
    labelled: LabelledData,
    ids: flags.Ids = None,
    sent: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Only record who that mail was sent to."),
    ] = None,
    origin: flags.Origin = None,
    common: WithJournal,
    by: flags.By = None,
    user: flags.User = None,
    agree: flags.Agree = None,
    threshold: flags.Threshold = None,
    review: flags.Review = None,
    jobs: flags.Jobs = None,
    output_format: flags.ReportFormat = "table",
) -> None:
    """Correct the model at once, without training again."""
    from spamlogit.service.filter import Filter

    names_messages = unlabelled.path or unlabelled.whole or unlabelled.mail or ids
    if sent is not None:
        if label or names_messages or labelled.paths:
            raise SpamlogitError("--sent gives no lessons; leave out the messages and their labels")
        _note_sent(sent, user, common, output_format)
        return
    if by:
        common.require_journal("--by")
    label_options = labelled.label_column, labelled.spam_label, labelled.ham_label
    if label and (labelled.spam or labelled.ham or any(label_options)):
        raise SpamlogitError("--as labels every message; leave out the other label options")
    if not label and (names_messages or not labelled.paths):
        raise SpamlogitError("say what the messages are with --as spam or --as ham, or give DATA")
    file = file_to_teach(common, origin, may_start=True)
    with Filter(
        file, common.journal_path, threshold=threshold, review=review, agree=agree
    ) as spam_filter:
        spam_filter.check_can_learn()
        if label:
            source = UnlabelledInput(unlabelled)
            given = _lessons_as(label == "spam", source, ids, spam_filter, common)
        else:
            given = _lessons_in(labelled, spam_filter, common)
        outcome = spam_filter.teach_all(given, by=by, user=user)
    print_outcome(file.path, spam_filter.model, outcome, output_format, user=user)


def _lessons_as(
    is_spam: bool,
    source: UnlabelledInput,
    ids: list[int] | None,
    spam_filter: "Filter",
    common: WithJournal,
) -> "list[Lesson]":
    from spamlogit.model.lesson import Lesson

    check_one_source(source, ids)
    if ids:
        return spam_filter.lessons_on(ids, is_spam=is_spam)
    return [Lesson(message, is_spam) for message in source.to_teach(common, spam_filter.model)]


def _lessons_in(
    labelled: LabelledData, spam_filter: "Filter", common: WithJournal
) -> "list[Lesson]":
    from spamlogit.model.lesson import Lesson

    _refuse_texts(labelled.arguments or [])
    mail_format = None if common.journal_path else spam_filter.model.format
    with progress_bar(not common.quiet) as progress:
        dataset = labelled.load(common, progress, mail_format=mail_format, jobs=common.jobs)
    order = dataset.teaching_order().tolist()
    return [Lesson(dataset.messages[row], bool(dataset.is_spam[row])) for row in order]


def _note_sent(path: str, user: str | None, common: WithJournal, output_format: str) -> None:
    from spamlogit.service.correspondents import note_sent

    with common.open_journal("--sent") as journal:
        mails, recipients = note_sent(journal, path, user=user)
    if output_format == "json":
        write(json_line({"sent": mails, "recipients": recipients}))
    else:
        write(f"noted {counted(recipients, 'recipient')} of {counted(mails, 'mail')}\n")


def _refuse_texts(tables: list[str]) -> None:
    if any(" " in table and not os.path.lexists(table) for table in tables):
        raise SpamlogitError("no such file; to learn a message, add --as spam or --as ham")
