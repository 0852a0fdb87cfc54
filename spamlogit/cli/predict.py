"""`spamlogit predict`."""

import os
import stat
import sys
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from spamlogit.base.errors import SpamlogitError, quoted, warn
from spamlogit.base.messages import Message
from spamlogit.cli import flags
from spamlogit.cli.common import Judging
from spamlogit.cli.unlabelled import UnlabelledInput, UnlabelledOptions
from spamlogit.report.progress_bar import progress_bar
from spamlogit.sources.records import Batch, Record

if TYPE_CHECKING:
    from spamlogit.report.printer import Printer
    from spamlogit.service.filter import Filter
    from spamlogit.service.model_file import ModelFile
    from spamlogit.service.verdicts import Origin, Verdicts

EXAMPLES = """
spamlogit predict "WINNER! Claim your prize" --explain
tail -f inbox.log | spamlogit predict --only ham
spamlogit predict -i export.csv --format csv > scored.csv
"""
USUAL_OPTIONS = "--model", "--input", "--mail", "--only", "--explain", "--format"

Label = Literal["spam", "ham", "unsure", "error"]


def command(
    *,
    unlabelled: UnlabelledOptions,
    common: Judging,
    jobs: flags.Jobs = None,
    output_format: Annotated[
        Literal["table", "tsv", "json", "csv"] | None,
        typer.Option("--format", help="Default: table for arguments on a terminal, or else tsv."),
    ] = None,
    exact: flags.Exact = False,
    journal: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Record each verdict. $SPAMLOGIT_JOURNAL is only read."),
    ] = None,
    user: flags.User = None,
    author_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column that says who wrote each row.")
    ] = None,
    only: Annotated[
        Label | None, typer.Option(help="Keep those messages; lines are printed as they came.")
    ] = None,
    fail_on: Annotated[
        Label | None, typer.Option(metavar="LABEL", help="Exit 1 if any message gets that label.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the words that moved the verdict most.")
    ] = False,
) -> int:
    """Label messages: arguments, lines of standard input, or --input."""
    from spamlogit.model import explanation
    from spamlogit.report.printer import Printer
    from spamlogit.service.wiring import Wiring

    source = UnlabelledInput(unlabelled)
    if "unsure" in (only, fail_on) and common.review is None and not common.journal_path:
        raise SpamlogitError("no message is labelled unsure without --review P; add it")
    if author_column is not None and source.path is None:
        raise SpamlogitError("--author-column needs --input; `-i -` reads a table from a pipe")
    file = common.model_file(or_starter=True)
    wiring = Wiring(records="at once" if journal else "never", is_only_a_test=True)
    spam_filter = common.open_filter(file, _journal_to_use(common, file, user), wiring)
    if source.texts and sys.stdout.isatty():
        output_format = output_format or "table"

    # In a pipeline the terminal belongs to another program, and on it the answers are progress.
    into_file = stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    shows_progress = into_file and not (common.quiet or source.texts or source.is_typed)
    with spam_filter, progress_bar(shows_progress) as progress:
        printer = Printer(
            output_format=output_format,
            only=only,
            shows_rules=common.rules_path is not None,
            explain=(
                lambda *given: explanation.explain(
                    spam_filter.judging.scorer_of(spam_filter.model), *given
                )
            )
            if explain
            else None,
            encoding=source.encoding,
            progress=progress,
            is_starter=spam_filter.model.is_starter,
            is_exact=exact,
        )
        batches = source.batches(common, spam_filter.model.info["mail"])
        _JudgeAndPrint(spam_filter, printer, user, author_column).run(batches, jobs)
    if "error" in printer.labels_given:
        return 2
    return int(fail_on in printer.labels_given)


def _journal_to_use(common: Judging, file: "ModelFile", user: str | None) -> str | None:
    """The variable alone must not give its lessons to just any model that is being tried."""
    path = common.require_journal("--user") if user else common.journal_path
    if common.journal or not (path and os.path.exists(path)):
        return common.journal
    is_of_use = user or common.rules_path or file.is_missing or file.newest().lessons.journal
    return path if is_of_use else None


class _Task(NamedTuple):
    messages: Sequence[Message]
    origins: "Sequence[Origin]" = ()


@dataclass(frozen=True)
class _JudgeAndPrint:
    spam_filter: "Filter"
    printer: "Printer"
    user: str | None
    author_column: str | None

    @property
    def _is_plain(self) -> bool:
        return not (self.spam_filter.journal_store or self.author_column)

    def run(self, batches: Iterable[Batch], jobs: int | None) -> None:
        from spamlogit.base.parallel import forked_map

        waiting = deque[Batch]()  # for their verdicts

        def task_of(batch: Batch) -> _Task:
            waiting.append(batch)
            return self._task_of(batch)

        for verdicts in forked_map(self._judge, map(task_of, batches), self._is_large, jobs):
            self.printer.print(waiting.popleft(), verdicts)

    def _is_large(self, task: _Task) -> bool:
        """A child process would not see the verdicts of the others."""
        is_large = len(task.messages) > 20 or sum(map(len, task.messages)) > 100_000
        return is_large and self._is_plain

    def _task_of(self, batch: Batch) -> _Task:
        if self._is_plain:
            return _Task(batch.messages)
        self.spam_filter.follow()
        records = list(map(batch.record, range(len(batch.messages))))
        return _Task([record.message for record in records], list(map(self._origin_of, records)))

    def _judge(self, task: _Task) -> "Verdicts":
        if self._is_plain and self.spam_filter.judging.rule_book.rules:
            self.spam_filter.follow()  # here, so that a child process sees a change too
        verdicts = self.spam_filter.judge_all(*task)
        # Sending the texts back from a child process takes time.
        is_needed = self.printer.shows_texts and verdicts.texts is not task.messages
        return replace(verdicts, messages=(), texts=verdicts.texts if is_needed else ())

    def _origin_of(self, record: Record) -> "Origin":
        from spamlogit.service.verdicts import NAME_CHARS, UNRECORDED, Origin
        from spamlogit.sources.tables.json_lines import cell_of

        if record.problem:
            return UNRECORDED
        fields, author = record.fields or {}, ""
        if self.author_column is not None:
            if (cell := cell_of(fields, self.author_column)) is None:
                warn(
                    f"a message has no --author-column {quoted(self.author_column)}, "
                    "and so no author"
                )
            author = cell or ""
        ref = cell_of(fields, "ref") or cell_of(fields, "id") or ""
        return Origin.checked(user=self.user, author=author[:NAME_CHARS], ref=ref[:NAME_CHARS])
