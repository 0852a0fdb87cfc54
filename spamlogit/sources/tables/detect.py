"""Chooses a file's reader from a sample of its lines. Nothing here reads, warns or keeps state."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.labels import Labels
from spamlogit.sources.decoding import Encoding
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.streams import STDIN
from spamlogit.sources.tables import json_lines
from spamlogit.sources.tables.cells import CellRow
from spamlogit.sources.tables.delimited import DelimitedReader
from spamlogit.sources.tables.dialect import Dialect, find_dialect
from spamlogit.sources.tables.grid import grid_of_cells
from spamlogit.sources.tables.head import Sample
from spamlogit.sources.tables.header import MOST_TITLE_ROWS
from spamlogit.sources.tables.json_lines import JsonReader, NumberedObject
from spamlogit.sources.tables.layout import find_layout
from spamlogit.sources.tables.rows import NoLabelledRows
from spamlogit.sources.tables.shape import Shape, find_shape, shape_of

TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
MOSTLY = 0.9

_WORKBOOK = re.compile(rb"\[Content_Types\]\.xml|xl/|docProps/")
_JSON_LINES = re.compile(r"\}\s*\n\{")
# An array of objects or of rows, an indented object, or pandas' columns.
_JSON_TABLE = re.compile(r"""\[\s*(\{|\[)\s*"|\{\s*\n\s*"|\{\s*"[^"]*"\s*:\s*\{\s*"\d+"\s*:""")


def packed_format(
    head: bytes, suffix: str, encoding: Encoding
) -> Literal["workbook", "parquet", "json"] | None:
    """For a file that is not read line by line."""
    if head.startswith(b"PK\x03\x04") and (suffix in WORKBOOK_SUFFIXES or _WORKBOOK.search(head)):
        return "workbook"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    text = encoding.decode(head[:4096]).lstrip("\ufeff \t\r\n")
    if _JSON_LINES.search(text) and not text.startswith("["):
        return None
    is_named_so = suffix == ".json" and text.startswith(("[", "{"))
    return "json" if is_named_so or _JSON_TABLE.match(text) else None


def labelled_reader(sample: Sample, options: ReadOptions) -> DelimitedReader | JsonReader:
    if sample.is_empty:
        raise NoLabelledRows(f"{sample.name}: it is empty")
    if _is_json_lines(sample, options):
        if not (objects := _objects(sample, 1000)):
            number, line = next(pair for pair in enumerate(sample.lines, 1) if pair[1].strip())
            raise SpamlogitError(
                f"{sample.name}:{number}: {json_lines.parse_object(line)}; give one object a line"
            )
        return _labelled_json_reader(objects, sample.name, options)
    return _labelled_cell_reader(partial(find_shape, sample), sample.name, options)


def unlabelled_reader(sample: Sample, options: ReadOptions) -> DelimitedReader | JsonReader | None:
    """None for a file of one message a line."""
    if _is_json_lines(sample, options):
        objects = _objects(sample, 100)
        return _unlabelled_json_reader(objects, sample.name, options, is_file=sample.is_file)
    if sample.is_empty or not _is_table(sample, shape := find_shape(sample, options), options):
        return None
    layout = find_layout(sample.name, shape, options, labelled=False)
    if layout.dialect.delimiter == "\t":  # any line may show that a quote is only a quote
        dialect = find_dialect(sample.lines, "\t", options.labels, complete=sample.is_complete)
        layout = replace(layout, dialect=dialect)
    return DelimitedReader(layout, options.labels)


def cell_reader(
    sample: list[CellRow], name: str, options: ReadOptions, *, labelled: bool
) -> DelimitedReader:
    def shape_under(options: ReadOptions) -> Shape:
        return shape_of(grid_of_cells(sample, Dialect(""), options.labels), options)

    if not (shape := shape_under(options)).grid.rows:
        cause = next((cells for _, cells in sample if isinstance(cells, str)), "it is empty")
        raise SpamlogitError(f"{name}: {cause}")
    if labelled:
        return _labelled_cell_reader(shape_under, name, options)
    return DelimitedReader(find_layout(name, shape, options, labelled=False), options.labels)


def object_reader(
    sample: list[NumberedObject], name: str, options: ReadOptions, *, labelled: bool
) -> JsonReader:
    objects = [fields for _, fields in sample if isinstance(fields, dict)]
    if not labelled:
        return _unlabelled_json_reader(objects[:100], name, options, is_file=True)
    if not objects:
        raise SpamlogitError(f"{name}:1: {sample[0][1]}" if sample else f"{name}: it is empty")
    return _labelled_json_reader(objects, name, options)


def _labelled_cell_reader(
    shape_under: Callable[[ReadOptions], Shape], name: str, options: ReadOptions
) -> DelimitedReader:
    shape = shape_under(options)
    if shape.labelled_share < MOSTLY and not options.labels.named:
        wider = replace(options, labels=Labels(knows_more=True))
        if (wider_shape := shape_under(wider)).labelled_share > shape.labelled_share + 0.1:
            shape, options = wider_shape, wider
    return DelimitedReader(find_layout(name, shape, options, labelled=True), options.labels)


def can_tell(sample: Sample, options: ReadOptions) -> bool:
    """Whether a stream has shown enough of itself to be answered without waiting for more."""
    if len(sample.lines) >= MOST_TITLE_ROWS:
        return True
    if sample.is_empty:
        return False
    if _is_json_lines(sample, options) or (options.text_column or "").isdecimal():
        return True
    shape = find_shape(sample, options)
    return shape.header_index is not None or shape.labelled_share >= MOSTLY


def _is_table(sample: Sample, shape: Shape, options: ReadOptions) -> bool:
    """Or else its commas are only commas."""
    if options.text_column is not None or sample.suffix == ".csv" or shape.labelled_share >= MOSTLY:
        return True
    signs = shape.header_index is not None, shape.is_regular
    return any(signs) if sample.suffix in TABLE_SUFFIXES or sample.path == STDIN else all(signs)


def _is_json_lines(sample: Sample, options: ReadOptions) -> bool:
    if sample.suffix in JSON_SUFFIXES:
        return True
    lines = [line for line in sample.lines[:100] if line.strip()]
    openings = sum(bool(re.match(r'\s*\{\s*["}]', line)) for line in lines)
    if not openings or 3 * openings < len(lines):
        return False
    # It may still be a table whose texts begin like JSON, with a label after each.
    return bool(_objects(sample, 100)) or find_shape(sample, options).labelled_share < MOSTLY


def _objects(sample: Sample, most: int) -> list[dict[str, Any]]:
    lines = [line for line in sample.first_lines if line.strip()][:most]
    return [found for found in map(json_lines.parse_object, lines) if isinstance(found, dict)]


def _labelled_json_reader(
    objects: list[dict[str, Any]], name: str, options: ReadOptions
) -> JsonReader:
    keys, columns = json_lines.as_columns(name, objects, options)
    label = columns.label()
    text_key = ",".join(keys[column] for column in columns.texts(label))
    return JsonReader(text_key=text_key, label_key=keys[label])


def _unlabelled_json_reader(
    objects: list[dict[str, Any]], name: str, options: ReadOptions, *, is_file: bool
) -> JsonReader:
    key = options.text_column
    is_textless = objects and all(json_lines.text_of(fields, key) is None for fields in objects)
    # In a stream, the first events may just be bad ones; a file gets one error, not one a line.
    if (is_textless and (key or "").isdecimal()) or (
        is_file and (is_textless or (objects and "," in (key or "")))
    ):
        keys, columns = json_lines.as_columns(name, objects, options)
        key = ",".join(keys[column] for column in columns.texts(None))
    return JsonReader(text_key=key)
