"""The file of `evaluate --scores`: each row of the input, with what the model made of it."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.base.safe_write import check_writable, replace_file
from spamlogit.evaluation.scored import Scored, Trial
from spamlogit.report.output import json_line
from spamlogit.sources import own_csv
from spamlogit.sources.decoding import repaired
from spamlogit.sources.records import InputRow
from spamlogit.sources.tables.json_lines import as_cell

DELIMITERS = {".csv": ",", ".tsv": "\t", ".jsonl": None}
COLUMNS = (
    own_csv.LABEL_COLUMN,
    own_csv.PROBABILITY_COLUMN,
    own_csv.FOLD_COLUMN,
    own_csv.OUTCOME_COLUMN,
)
OUTCOMES = {(True, True): "tp", (False, True): "fp", (True, False): "fn", (False, False): "tn"}


def check_scores_path(path: str, *, inputs: Sequence[str]) -> None:
    if _suffix_of(path) not in DELIMITERS:
        raise SpamlogitError(f"{parameter('scores', path)}: name a .csv, .tsv or .jsonl file")
    if os.path.realpath(path) in map(os.path.realpath, inputs):
        raise SpamlogitError(f"{parameter('scores', path)}: that is the data; name another file")
    check_writable(path)


def write_scores(
    path: str,
    rows: Sequence[InputRow],
    trial: Trial,
    scored: Scored,
    *,
    has_folds: bool,
    is_exact: bool,
) -> None:
    by_message = dict(_scores_by_message(trial, scored, has_folds=has_folds))
    nothing = dict.fromkeys(COLUMNS)
    pairs = [(_renamed(row.fields or {}), by_message.get(row.message, nothing)) for row in rows]
    if (delimiter := DELIMITERS[_suffix_of(path)]) is None:
        text = "".join(json_line(own | scores) for own, scores in pairs)
    else:
        names = [*dict.fromkeys(name for own, _ in pairs for name in own), *COLUMNS]
        joined = (own | scores for own, scores in pairs)
        table = [names, *([as_cell(row.get(name)) for name in names] for row in joined)]
        if not is_exact:
            table = [list(map(own_csv.guarded, cells)) for cells in table]
        text = repaired(own_csv.csv_text(table, delimiter))
    replace_file(path, text.encode())


def _scores_by_message(
    trial: Trial, scored: Scored, *, has_folds: bool
) -> Iterator[tuple[int | None, dict[str, Any]]]:
    for fold, (rows, predictions) in enumerate(scored.parts, 1):
        places = rows if trial.places is None else trial.places[rows]
        arrays = places, predictions.is_spam, predictions.blocked, predictions.probabilities
        columns = [array.tolist() for array in arrays]
        for place, is_spam, is_blocked, probability in zip(*columns, strict=True):
            label, outcome = "spam" if is_blocked else "ham", OUTCOMES[is_spam, is_blocked]
            values = label, probability, fold if has_folds else None, outcome
            yield place, dict(zip(COLUMNS, values, strict=True))


def _renamed(fields: dict[str, Any]) -> dict[str, Any]:
    """The input's own `spam_label` may well be the true label, so it must stay."""

    def free_name(name: str) -> str:
        new = name
        while new in COLUMNS or (new != name and new in fields):
            new += "_given"
        return new

    return {free_name(name): value for name, value in fields.items()}


def _suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()
