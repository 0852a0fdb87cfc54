"""`spamlogit label`."""

import os
import warnings
from typing import TYPE_CHECKING, Annotated

import typer

from spamlogit.base.errors import SpamlogitError, counted
from spamlogit.cli import flags, keyboard
from spamlogit.cli.common import Common
from spamlogit.cli.unlabelled import UnlabelledInput, UnlabelledOptions
from spamlogit.report.output import safe_cell, write
from spamlogit.sources.own_csv import csv_text

if TYPE_CHECKING:
    from spamlogit.curation.answers import Answer
    from spamlogit.curation.session import Session
    from spamlogit.model.model import Model

EXAMPLES = """
spamlogit label comments.csv -o labels.csv
spamlogit label comments.csv -o labels.csv --next 50 > to-label.csv
"""


def command(
    *,
    pool_path: Annotated[
        str, typer.Argument(metavar="POOL", help="Unlabelled messages, as for predict --input.")
    ],
    path: Annotated[
        str, typer.Option("-o", "--output", metavar="FILE", help="The labels so far, as CSV.")
    ],
    budget: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after N more labels.")
    ] = None,
    next_count: Annotated[
        int | None,
        typer.Option("--next", min=1, metavar="N", help="Ask nothing; print the best N as CSV."),
    ] = None,
    text_column: flags.TextColumn = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = "utf-8",
    common: Common,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    exact: flags.Exact = False,
) -> None:
    """Label the messages that teach most, one key each."""
    from spamlogit.curation.answers import HEADER, AnswerFile, read_answers
    from spamlogit.curation.questions import Pool
    from spamlogit.curation.session import Session
    from spamlogit.model.model import STARTER, load

    if os.path.realpath(path) == os.path.realpath(pool_path):
        raise SpamlogitError(f"{path}: that is the pool; give --output another name")
    if next_count is None:
        keyboard.require_terminal("`label`", "--next N prints the messages instead")
    source = UnlabelledInput(
        UnlabelledOptions(path=pool_path, text_column=text_column, sheet=sheet, encoding=encoding)
    )
    first_model = load(common.named_model or STARTER)
    pool = Pool(source.all_texts(common, first_model), first_model, seed=seed, jobs=jobs)
    if not pool.texts:
        raise SpamlogitError(f"{pool_path}: it holds no messages")
    if next_count is not None:
        questions = pool.next_questions(read_answers(path), next_count)
        rows = ([safe_cell(q.text, is_exact=exact), "", q.picked] for q in questions)
        write(csv_text([HEADER, *rows]))
        return
    session = Session(pool, AnswerFile(path, is_exact=exact))
    with keyboard.single_keys():
        _ask_in_turn(session, budget, common)
    start = f" --from {common.named_model or STARTER}" if pool.start else ""
    common.notify(
        f"{path} has {_counts(session.file.answers)}; next, `spamlogit train {path}{start}`"
    )
    if not common.quiet:
        _estimate(session.file.answers, common, start=pool.start)


def _ask_in_turn(session: "Session", budget: int | None, common: Common) -> None:
    while session.answered != budget:
        if (question := session.next_question()) is None:
            common.notify("no message is left to label")
            return
        number = f"{session.answered + 1} of {budget}" if budget else session.answered + 1
        match keyboard.ask(
            f"Message {number} ({_counts(session.file.answers)} so far)", question.text
        ):
            case "quit":
                return
            case "undo":
                session.undo(question)
            case key:
                session.answer(question, None if key == "skip" else key == "spam")


def _counts(answers: "list[Answer]") -> str:
    spam = sum(answer.is_spam for answer in answers)
    return f"{counted(len(answers), 'label')}: {spam:,} spam, {len(answers) - spam:,} ham"


def _estimate(answers: "list[Answer]", common: Common, *, start: "Model | None") -> None:
    import numpy as np

    from spamlogit.curation.estimate import random_validation, summary
    from spamlogit.curation.questions import texts_of
    from spamlogit.training.options import Options
    from spamlogit.training.trainer import train_model
    from spamlogit.training.vectoriser import Resources

    is_spam = np.array([answer.is_spam for answer in answers], bool)
    if is_spam.any() and not is_spam.all():
        with warnings.catch_warnings(action="ignore"):  # `train` will give them
            trained = train_model(texts_of(answers), is_spam, Options(start=start), Resources())
        estimate = random_validation(
            trained, {row: answer.picked for row, answer in enumerate(answers)}
        )
        common.notify(f"a model of these labels: {summary(estimate)}")
