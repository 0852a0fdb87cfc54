"""Chooses a file's reader from a sample of its lines. Nothing here reads, warns or keeps state."""

import re
from typing import Any

from spamlogit.base.errors import SpamlogitError
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.streams import STDIN
from spamlogit.sources.tables import json_lines
from spamlogit.sources.tables.delimited import DelimitedReader
from spamlogit.sources.tables.head import Sample
from spamlogit.sources.tables.header import MOST_TITLE_ROWS
from spamlogit.sources.tables.json_lines import JsonLinesReader
from spamlogit.sources.tables.layout import find_layout
from spamlogit.sources.tables.rows import Reader
from spamlogit.sources.tables.shape import Shape, find_shape

TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
MOSTLY = 0.9


def labelled_reader(sample: Sample, options: ReadOptions) -> DelimitedReader | JsonLinesReader:
    if sample.is_empty:
        raise SpamlogitError(f"{sample.name}: it is empty")
    if _is_json_lines(sample, options):
        return _labelled_json_reader(sample, options)
    shape = find_shape(sample, options)
    return DelimitedReader(find_layout(sample, shape, options, labelled=True), options.labels)


def unlabelled_reader(sample: Sample, options: ReadOptions) -> Reader | None:
    """None for a file of one message a line."""
    if _is_json_lines(sample, options):
        return _unlabelled_json_reader(sample, options)
    if sample.is_empty or not _is_table(sample, shape := find_shape(sample, options), options):
        return None
    return DelimitedReader(find_layout(sample, shape, options, labelled=False), options.labels)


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
    if re.match(r'\s*\[\s*\{\s*"', "".join(line[:100] for line in sample.lines[:5])):
        raise SpamlogitError(
            f"{sample.name}: this is a JSON array; give one object a line, as `jq -c '.[]'` does"
        )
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


def _labelled_json_reader(sample: Sample, options: ReadOptions) -> JsonLinesReader:
    if not (objects := _objects(sample, 1000)):
        number, line = next(pair for pair in enumerate(sample.lines, 1) if pair[1].strip())
        raise SpamlogitError(
            f"{sample.name}:{number}: {json_lines.parse_object(line)}; give one object a line"
        )
    keys, columns = json_lines.as_columns(sample.name, objects, options)
    label = columns.label()
    return JsonLinesReader(text_key=keys[columns.text(label)], label_key=keys[label])


def _unlabelled_json_reader(sample: Sample, options: ReadOptions) -> JsonLinesReader:
    key, objects = options.text_column, _objects(sample, 100)
    is_textless = objects and all(json_lines.text_of(fields, key) is None for fields in objects)
    # In a stream, the first events may just be bad ones; a file gets one error, not one a line.
    if is_textless and (sample.is_file or (key or "").isdecimal()):
        keys, columns = json_lines.as_columns(sample.name, objects, options)
        key = keys[columns.text(None)]
    return JsonLinesReader(text_key=key)
