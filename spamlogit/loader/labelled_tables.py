"""Reads one labelled table whole, and accounts for every row."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field

from spamlogit.errors import SpamlogitError, counted, listed, warn
from spamlogit.loader import json_lines
from spamlogit.loader.columns import ReadOptions
from spamlogit.loader.decoding import repair_all
from spamlogit.loader.layout import Layout
from spamlogit.loader.mailboxes import looks_like_mail
from spamlogit.loader.rows import holds_a_row
from spamlogit.loader.streams import open_bytes, suffix_of
from spamlogit.loader.tables import TABLE_SUFFIXES, Table
from spamlogit.spreadsheet import PROBABILITY_COLUMN, unguarded


@dataclass
class LabelledRows:
    name: str
    texts: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    skipped: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)


def read_labelled_table(path: str, options: ReadOptions) -> LabelledRows:
    with open_bytes(path) as stream:
        if suffix_of(path) not in TABLE_SUFFIXES and looks_like_mail(stream.peek(4096)):
            raise SpamlogitError(f"{path}: this is mail, not a table; give it with --spam or --ham")
        table = Table(stream, path, options)
        table.read_all()
    if table.is_empty:
        raise SpamlogitError(f"{table.name}: it is empty")
    table.refuse_json_array()
    found = _read_objects(table, options) if table.is_json else _read_rows(table, options)
    repair_all(
        found.texts, lambda index: f"line {found.lines[index]}", table.name, options.encoding
    )
    for reason, lines in found.skipped.items():
        warn(f"{table.name}: skipped {counted(len(lines), 'row')} {reason}: {_at(lines)}")
    if 2 * found.texts.count("") > len(found.texts):
        raise SpamlogitError(
            f"{table.name}: most texts are empty; name the right column with --text-column"
        )
    if not found.texts:
        raise SpamlogitError(f"{table.name}: no row has both a label and a text")
    return found


def _at(lines: list[int]) -> str:
    return f"line{'s' if len(lines) > 1 else ''} {listed(lines)}"


def _read_rows(table: Table, options: ReadOptions) -> LabelledRows:
    layout = table.layout(labelled=True)
    assert layout.label is not None
    text_at, label_at, width = layout.text, layout.label, layout.width
    needed = max(text_at, label_at) + 1
    label_name, text_name = (
        layout.header and layout.header[i].strip() for i in (label_at, text_at)
    )
    found = LabelledRows(table.name)
    shared: dict[str, str] = {}  # one object for each label, not one for each row
    joined: list[int] = []
    for rows in table.rows(layout):
        for line, cells in rows:
            if isinstance(cells, str):
                raise SpamlogitError(f"{table.name}:{line}: cannot read the row: {cells}")
            if len(cells) > width:
                spilt, cells = cells, layout.mended(cells, options)
                if cells[text_at] != spilt[text_at]:
                    joined.append(line)
            if len(cells) < needed or not (label := cells[label_at].strip()):
                if any(map(str.strip, cells)):
                    reason = "with too few columns" if len(cells) < needed else "with no label"
                    found.skipped[reason].append(line)
            elif label == label_name and cells[text_at].strip() == text_name:
                found.skipped["repeating the header"].append(line)
            else:
                found.texts.append(cells[text_at])
                found.labels.append(shared.setdefault(label, label))
                found.lines.append(line)
    if layout.header and PROBABILITY_COLUMN in layout.header:
        found.texts = list(map(unguarded, found.texts))
    if joined:
        rows_joined = counted(len(joined), "row")
        found.notes.append(
            f"{table.name}: joined text that spilt into more columns in {rows_joined}"
        )
    _report_doubts(found, layout, options)
    return found


def _report_doubts(found: LabelledRows, layout: Layout, options: ReadOptions) -> None:
    if layout.titles:
        found.notes.append(f"{found.name}: passed over the title, {_at(layout.titles)}")
    if layout.header_is_guessed:
        warn(f"{found.name}:{layout.first_line - 1}: took this line for a header")
    suspects = [
        line
        for line, text in zip(found.lines, found.texts, strict=True)
        if ("\n" in text or "\r" in text)
        and holds_a_row(text, layout.dialect.delimiter, options.labels)
    ]
    if suspects:
        warn(
            f"{found.name}: a text holds what looks like more rows, at {_at(suspects)}; "
            "check for a quote that is not closed"
        )


def _read_objects(table: Table, options: ReadOptions) -> LabelledRows:
    found = LabelledRows(table.name)
    numbered = [(number, line) for number, line in enumerate(table.head, 1) if line.strip()]
    parsed = (json_lines.parse_object(line) for _, line in numbered[: json_lines.SAMPLE_OBJECTS])
    sample = [fields for fields in parsed if isinstance(fields, dict)]
    if not sample:
        line, text = numbered[0]
        raise SpamlogitError(
            f"{table.name}:{line}: {json_lines.parse_object(text)}; give one object a line"
        )
    keys, columns = json_lines.sample_columns(table.name, sample, options)
    label_at = columns.label()
    label_key, text_key = keys[label_at], keys[columns.text(label_at)]
    for line, text in numbered:
        fields = json_lines.parse_object(text)
        if isinstance(fields, str):
            found.skipped[f"because {fields}"].append(line)
        elif not (label := json_lines.as_cell(json_lines.value_of(fields, label_key)).strip()):
            found.skipped["with no label"].append(line)
        elif (message := json_lines.text_of(fields, text_key)) is None:
            found.skipped["with no text"].append(line)
        else:
            found.texts.append(message)
            found.labels.append(label)
            found.lines.append(line)
    return found
