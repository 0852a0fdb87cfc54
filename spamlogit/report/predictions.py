"""The formats of `predict`. Each turns a batch of answers into text."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

from spamlogit.base.arrays import Flags
from spamlogit.base.errors import parameter, quoted, warn
from spamlogit.base.limits import COLUMNS
from spamlogit.mail.sections import SHOWN, Text
from spamlogit.model.explanation import Explanation
from spamlogit.model.score import Reason
from spamlogit.report.output import Json, json_line, one_line, reason_text, safe_cell
from spamlogit.sources.own_csv import (
    LABEL_COLUMN,
    PROBABILITY_COLUMN,
    REASONS_COLUMN,
    RULE_COLUMN,
    csv_text,
)
from spamlogit.sources.records import Batch, Record
from spamlogit.sources.tables.json_lines import as_cell

SHOWN_REASONS = 5
UNWRAPPED_REASON = 45  # characters; a wider one would leave no room for the message
OWN_COLUMNS = LABEL_COLUMN, PROBABILITY_COLUMN, REASONS_COLUMN, RULE_COLUMN


class Answer(NamedTuple):
    record: Record
    text: str  # what was scored
    problem: str | None
    label: str
    probability: float | None
    explanation: Explanation | None
    is_unfamiliar: bool = False
    rule: str | None = None
    id: int | None = None
    entry: str | None = None
    note: str | None = None

    @property
    def rounded(self) -> str:
        return "" if self.probability is None else f"{self.probability:.6f}"

    def reasons(self, separator: str) -> str:
        if not (explanation := self.explanation):
            return ""
        strongest = explanation.reasons[:SHOWN_REASONS]
        reasons = [f"{weight:+.2f} {reason_text(text)}" for text, weight in strongest]
        if hint := self._hint(explanation, shown=sum(weight for _, weight in strongest)):
            reasons.append(hint)
        if explanation.view not in (None, SHOWN):
            reasons.append(f"view: {explanation.view}")
        if self.entry:
            reasons.append(f"entry: {one_line(self.entry, 80)}")
        if self.note:
            reasons.append(f"not allowed: {one_line(self.note, 300)}")
        return separator.join(reasons)

    def _hint(self, explanation: Explanation, *, shown: float) -> str | None:
        """Says what has outweighed the words that are shown, where those point the other way."""
        if self.rule or explanation.bias is None or (shown > 0) == (self.label == "spam"):
            return None
        if self.is_unfamiliar:
            return "unknown script"
        rest = explanation.bias + sum(weight for _, weight in explanation.reasons) - shown
        is_held_back = self.label != "spam" and explanation.probability >= 0.5
        return f"{rest:+.2f} (bias and the rest)" + ", below the threshold" * is_held_back


class Answers(NamedTuple):
    batch: Batch
    texts: Sequence[Text]  # as the model read them; none where they are as they came, or not shown
    labels: list[str]
    probabilities: list[float]
    is_unfamiliar: Flags
    problems: dict[int, str]
    shown: Sequence[int]  # what --only keeps
    explain: Callable[[Text, Sequence[Reason]], Explanation] | None
    user_reasons: Mapping[int, Sequence[Reason]]
    rules: Mapping[int, str]
    entries: Mapping[int, str]
    notes: Mapping[int, str]
    shows_rules: bool  # in a column of their own
    ids: Sequence[int | None]  # none without a journal

    def own_cells(self, answer: Answer) -> list[str]:
        """For TSV and CSV."""
        cells = [answer.label, answer.rounded]
        if self.explain:
            cells.append(answer.reasons(", "))
        return [*cells, answer.rule or ""] if self.shows_rules else cells

    def each(self) -> Iterator[Answer]:
        for index in self.shown:
            record, label = self.batch.record(index), self.labels[index]
            as_typed = record.message if isinstance(record.message, str) else ""
            read = self.texts[index] if self.texts else as_typed
            text = str(read) if record.is_mail else as_typed
            if problem := self.problems.get(index):
                yield Answer(record, text, problem, label, None, None)
            else:
                of_user = self.user_reasons.get(index, ())
                explanation = self.explain(read, of_user) if self.explain else None
                probability, is_unfamiliar = self.probabilities[index], self.is_unfamiliar[index]
                yield Answer(
                    record,
                    text,
                    None,
                    label,
                    probability,
                    explanation,
                    is_unfamiliar,
                    self.rules.get(index),
                    self.ids[index] if self.ids else None,
                    self.entries.get(index),
                    self.notes.get(index),
                )


Format = Callable[[Answers], str]


def as_tsv(answers: Answers) -> str:
    count = len(answers.labels)
    if answers.explain or answers.batch.records or len(answers.shown) < count:
        return "".join("\t".join(answers.own_cells(answer)) + "\n" for answer in answers.each())
    # The pipe's usual case, in one call.
    columns: list[Sequence[object]] = [answers.labels, answers.probabilities]
    if answers.shows_rules:
        columns.append([answers.rules.get(row, "") for row in range(count)])
    cells: list[object] = [None] * (len(columns) * count)
    for place, column in enumerate(columns):
        cells[place :: len(columns)] = column
    return ("%s\t%.6f\t%s\n" if answers.shows_rules else "%s\t%.6f\n") * count % tuple(cells)


def as_json(answers: Answers) -> str:
    return "".join(json_line(_json_object(answer)) for answer in answers.each())


def _json_object(answer: Answer) -> dict[str, Any]:
    record, text, problem, label, probability, explanation, is_unfamiliar, rule, id, *_ = answer
    result: dict[str, Any] = {
        "label": label,
        "probability": probability,
        "text": text,
        "rule": rule,
    }
    result |= rule_json(answer.entry, answer.note if explanation else None)
    if id is not None:
        result["id"] = id
    if record.source:
        result |= {"source": record.source, "record": record.fields}
    if problem:
        result["error"] = problem
    if is_unfamiliar:
        result["unfamiliar"] = True
    return result | explanation_json(explanation) if explanation else result


def rule_json(entry: str | None, note: str | None) -> Json:
    return {key: value for key, value in {"entry": entry, "note": note}.items() if value}


def explanation_json(explanation: Explanation) -> Json:
    reasons = [reason._asdict() for reason in explanation.reasons]
    decided_by = {"passage": explanation.passage, "view": explanation.view}
    given = {key: value for key, value in decided_by.items() if value is not None}
    return {"bias": explanation.bias, "reasons": reasons, **given}


class CsvFormat:
    """The first batch sets the columns."""

    def __init__(self, *, is_exact: bool) -> None:
        self._cell = partial(safe_cell, is_exact=is_exact)
        self._place_of: dict[str, int] = {}
        self._has_warned = False

    def __call__(self, answers: Answers) -> str:
        rows = []
        if answers.labels and not self._place_of:
            names = _columns(answers.batch)
            if PROBABILITY_COLUMN in names:  # it has been scored before
                names = [name for name in names if name not in OWN_COLUMNS]
            self._place_of = {name: at for at, name in enumerate(names)}
            theirs = [f"{name}_given" if name in OWN_COLUMNS else name for name in names]
            are_wanted = True, True, answers.explain, answers.shows_rules
            rows.append([*map(self._cell, theirs), *compress(OWN_COLUMNS, are_wanted)])
        for answer in answers.each():
            own = [""] * len(self._place_of)
            for name, value in (answer.record.fields or {"text": answer.text}).items():
                if name in self._place_of:
                    own[self._place_of[name]] = self._cell(as_cell(value))
                elif answer.record.fields and name not in OWN_COLUMNS:
                    self._warn_of_loss(name)
            rows.append([*own, *map(self._cell, answers.own_cells(answer))])
        return csv_text(rows)

    def _warn_of_loss(self, name: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            warn(
                f"left out {quoted(name)}, and any other field that the first rows gave no column; "
                f"use {parameter('format', 'json')}"
            )


def _columns(batch: Batch) -> list[str]:
    """Past a limit, only those that most rows fill: a new key in each row would square the size."""
    uses = Counter(name for record in batch.records for name in record.fields or ())
    names = [
        name
        for at, (name, count) in enumerate(uses.items())
        if at < COLUMNS or 2 * count > len(batch.records)
    ]
    return names or ["text"]


def as_table(answers: Answers) -> str:
    from spamlogit.report.tables import label_text, new_table, rendered, user_text

    if not answers.shown:
        return ""
    table = new_table("Label", ">P(spam)", "Message", *(["Why"] if answers.explain else []))
    table.columns[0].min_width, table.columns[1].min_width = len("unsure"), len("0.000000")
    widest_reason = 0
    for answer in answers.each():
        record = answer.record
        message = user_text(answer.problem or answer.text)
        if answer.explanation and answer.explanation.passage is not None:
            message = user_text(answer.text, 100).append("\nThe passage that decided: ", "bold")
            message.append(user_text(answer.explanation.passage, 500))
        if record.source:
            message = user_text(record.source).append("\n").append(message)
        for name, said in ("Entry", answer.entry), ("Not allowed", answers.explain and answer.note):
            if said:
                message.append(f"\n{name}: ", "bold").append(user_text(said, 300))
        why = [answer._replace(entry=None, note=None).reasons("\n")] if answers.explain else []
        label = label_text(answer.label).append(f"\n{answer.rule}" if answer.rule else "")
        table.add_row(label, answer.rounded, message, *why)
        widest_reason = max(widest_reason, *map(len, "".join(why).split("\n")))
    table.columns[-1].no_wrap = 0 < widest_reason <= UNWRAPPED_REASON
    return rendered([table])
