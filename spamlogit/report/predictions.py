"""The formats of `predict`. Each turns a batch of answers into text."""

import csv
import io
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from spamlogit.errors import listed, warn
from spamlogit.loader.decoding import repaired
from spamlogit.loader.json_lines import as_cell
from spamlogit.loader.records import Batch, Record
from spamlogit.model import Explanation
from spamlogit.report.output import json_line, one_line, printable
from spamlogit.spreadsheet import LABEL_COLUMN, PROBABILITY_COLUMN, guarded

SHOWN_REASONS = 5


class Answer(NamedTuple):
    record: Record
    label: str
    probability: float | None
    explanation: Explanation | None

    @property
    def rounded(self) -> str:
        return "" if self.probability is None else f"{self.probability:.6f}"

    def reasons(self, separator: str) -> str:
        strongest = self.explanation.reasons[:SHOWN_REASONS] if self.explanation else []
        return separator.join(f"{weight:+.2f} {one_line(text, 24)}" for text, weight in strongest)


class Answers(NamedTuple):
    batch: Batch
    labels: list[str]
    probabilities: list[float]
    shown: Sequence[int]  # what --only keeps
    explain: Callable[[str], Explanation] | None

    def each(self) -> Iterator[Answer]:
        for index in self.shown:
            record, label = self.batch.record(index), self.labels[index]
            if record.problem:
                yield Answer(record, label, None, None)
            else:
                explanation = self.explain(record.text) if self.explain else None
                yield Answer(record, label, self.probabilities[index], explanation)


Format = Callable[[Answers], str]


def as_tsv(answers: Answers) -> str:
    if answers.explain:
        return "".join(f"{a.label}\t{a.rounded}\t{a.reasons(', ')}\n" for a in answers.each())
    if answers.batch.records or len(answers.shown) < len(answers.labels):
        return "".join(f"{answer.label}\t{answer.rounded}\n" for answer in answers.each())
    # The pipe's usual case, in one call.
    cells: list[object] = [None] * (2 * len(answers.labels))
    cells[::2], cells[1::2] = answers.labels, answers.probabilities
    return "%s\t%.6f\n" * len(answers.labels) % tuple(cells)


def as_json(answers: Answers) -> str:
    return "".join(json_line(_json_object(answer)) for answer in answers.each())


def _json_object(answer: Answer) -> dict[str, Any]:
    record, label, probability, explanation = answer
    result: dict[str, Any] = {
        "label": label,
        "probability": probability,
        "text": repaired(record.text),
    }
    if record.source:
        fields = record.fields and {
            repaired(name): repaired(value) if isinstance(value, str) else value
            for name, value in record.fields.items()
        }
        result |= {"source": repaired(record.source), "record": fields}
    if record.problem:
        result["error"] = record.problem
    if explanation:
        reasons = [{"text": repaired(text), "weight": w} for text, w in explanation.reasons]
        result |= {"bias": explanation.bias, "reasons": reasons}
    return result


class CsvFormat:
    """The first batch sets the columns."""

    def __init__(self) -> None:
        self._columns: list[str] | None = None

    def __call__(self, answers: Answers) -> str:
        rows: list[list[str]] = []
        if self._columns is None:
            if not answers.labels:
                return ""
            names = (name for record in answers.batch.records for name in record.fields or ())
            self._columns = list(dict.fromkeys(names)) or ["text"]
            reasons = ["spam_reasons"] if answers.explain else []
            rows.append([*self._columns, LABEL_COLUMN, PROBABILITY_COLUMN, *reasons])
        for answer in answers.each():
            fields = answer.record.fields or {"text": answer.record.text}
            if answer.record.fields and (late := sorted(fields.keys() - {*self._columns})):
                warn(f"left out fields that the first rows lack: {listed(late)}; use --format json")
            own = [as_cell(fields.get(name)) for name in self._columns]
            reasons = [answer.reasons(", ")] if answers.explain else []
            rows.append([*own, answer.label, answer.rounded, *reasons])
        shown = printable if sys.stdout.isatty() else repaired
        text = io.StringIO()
        csv.writer(text).writerows([shown(guarded(cell)) for cell in row] for row in rows)
        return text.getvalue()


def as_table(answers: Answers) -> str:
    from spamlogit.report.tables import label_text, new_table, rendered, user_text

    if not answers.shown:
        return ""
    table = new_table("Label", ">P(spam)", "Message", *["Why"] * bool(answers.explain))
    table.columns[0].min_width, table.columns[1].min_width = len("unsure"), len("0.000000")
    table.columns[-1].no_wrap = bool(answers.explain)
    for answer in answers.each():
        record = answer.record
        message = user_text(record.problem or record.text)
        if record.source:
            message = user_text(record.source).append("\n").append(message)
        why = [answer.reasons("\n")] if answers.explain else []
        table.add_row(label_text(answer.label), answer.rounded, message, *why)
    return rendered([table])
