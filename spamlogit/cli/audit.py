"""`spamlogit audit`."""

import os
import warnings
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from spamlogit.base.errors import SpamlogitError, counted
from spamlogit.cli import flags, keyboard
from spamlogit.cli.common import Common
from spamlogit.cli.labelled import LabelledData
from spamlogit.report.output import write
from spamlogit.report.progress_bar import progress_bar

if TYPE_CHECKING:
    from spamlogit.curation.suspects import Suspect

EXAMPLES = """
spamlogit audit archive.tsv --top 20
spamlogit audit archive.csv --fix corrected.csv
"""
USUAL_OPTIONS = "--top", "--fix", "--format"
ROWS_IN_TABLE = 50


def command(
    *,
    labelled: LabelledData,
    top: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only the worst N; in a table, 50.")
    ] = None,
    fix: Annotated[
        str | None, typer.Option(metavar="FILE", help="Ask about each, and write a corrected file.")
    ] = None,
    common: Common,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    output_format: Annotated[
        Literal["table", "csv", "json"], typer.Option("--format", help="How to print.")
    ] = "table",
    exact: flags.Exact = False,
) -> None:
    """List the labels that are most likely to be wrong."""
    from spamlogit.curation.corrected import CorrectedData
    from spamlogit.curation.suspects import find_suspects
    from spamlogit.model.formats import NEWEST
    from spamlogit.report.curation import suspects_text

    corrected = None
    if fix is not None:
        data = labelled.arguments
        if labelled.spam or labelled.ham or not data or not all(map(os.path.isfile, data)):
            raise SpamlogitError("--fix rewrites tables that are files; move mails by hand")
        keyboard.require_terminal("--fix", "--format csv lists the suspects instead")
        with warnings.catch_warnings(action="ignore"):  # the next reading gives them
            corrected = CorrectedData(data, labelled.read_options(), fix, is_exact=exact)
    with progress_bar(not common.quiet) as progress:
        dataset = labelled.load(common, progress, mail_format=NEWEST, jobs=jobs)
        suspects = find_suspects(dataset, seed=seed, jobs=jobs, progress=progress)
    shown = suspects[: top or (ROWS_IN_TABLE if output_format == "table" and not fix else None)]
    rest = f"; --top N shows more than these {len(shown):,}" if len(shown) < len(suspects) else ""
    common.notify(
        f"{counted(len(suspects), 'suspect')} among {len(dataset.messages):,} labels{rest}"
    )
    if corrected is None:
        write(suspects_text(shown, len(dataset.messages), output_format, is_exact=exact))
        return

    keys: list[str] = []
    try:
        with keyboard.single_keys():
            _ask_in_turn(shown, keys)
    finally:  # Ctrl-C loses no answer
        answers = zip(shown, keys, strict=False)
        changes = {s.source: key == "spam" for s, key in answers if key not in ("skip", s.label)}
        corrected.relabel(changes)
        corrected.write()
        common.notify(f"wrote {fix}, with {counted(len(changes), 'label')} changed")


def _ask_in_turn(suspects: "list[Suspect]", keys: list[str]) -> None:
    while len(keys) < len(suspects):
        suspect = suspects[len(keys)]
        note = (
            f"Labelled {suspect.label}; a held-out model gives P(spam) {suspect.probability:.3f}."
        )
        if suspect.conflict:
            note += " A copy has the other label."
        title = f"{len(keys) + 1} of {len(suspects)}: {suspect.source}"
        match keyboard.ask(title, suspect.text, note):
            case "quit":
                return
            case "undo":
                del keys[-1:]
            case key:
                keys.append(key)
