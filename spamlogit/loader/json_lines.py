"""JSON Lines: one object a line."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from spamlogit.limits import COLUMNS, JSON_DEPTH, LINE_CHARS
from spamlogit.loader.columns import Columns, ReadOptions, is_named, is_text_name
from spamlogit.loader.rows import TOO_LONG

SUFFIXES = (".jsonl", ".ndjson")
SAMPLE_OBJECTS = 1000
_OBJECT_START = re.compile(r'\s*\{\s*["}]')
TOO_DEEP = f"it is nested deeper than the limit of {JSON_DEPTH}"


def _finite(number: str) -> float | None:
    """NaN and Infinity are not JSON, and would make the output invalid in turn."""
    return value if math.isfinite(value := float(number)) else None


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False).decode


def looks_like_json_lines(lines: Sequence[str]) -> bool:
    sample = [line for line in lines[:100] if line.strip()]
    objects = sum(bool(_OBJECT_START.match(line)) for line in sample)
    return objects > 0 and 3 * objects >= len(sample)


def parse_object(line: str) -> dict[str, Any] | str:
    """The object, or why the line is not one."""
    if len(line) > LINE_CHARS:
        return TOO_LONG
    try:
        value = _decode(line)
    except RecursionError:
        return TOO_DEEP
    except ValueError as error:
        return f"it is not valid JSON ({getattr(error, 'msg', 'a number is too long')})"
    if not isinstance(value, dict):
        return "it is not a JSON object"
    if line.count("{") + line.count("[") > JSON_DEPTH and _is_too_deep(value):
        return TOO_DEEP
    return value


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(JSON_DEPTH):
        members = (item.values() if isinstance(item, dict) else item for item in level)
        level = [x for items in members for x in items if isinstance(x, dict | list)]  # type: ignore[attr-defined]
    return bool(level)


def as_cell(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def sample_columns(
    source: str, objects: Sequence[dict[str, Any]], options: ReadOptions
) -> tuple[list[str], Columns]:
    """The keys of the first objects, seen as a table's columns."""
    objects = objects[:SAMPLE_OBJECTS]
    keys = list({key.casefold(): key for fields in objects for key in fields}.values())[:COLUMNS]
    rows = [[as_cell(value_of(fields, key)) for key in keys] for fields in objects]
    return keys, Columns(source, keys, rows, options)


def value_of(fields: dict[str, Any], key: str) -> Any:
    if key in fields:
        return fields[key]
    return next((value for name, value in fields.items() if is_named(name, key)), None)


def text_of(fields: dict[str, Any], key: str | None) -> str | None:
    """With no key, the one that has a usual name. None where that gives no text."""
    if key is None:
        keys = [name for name in fields if is_text_name(name)]
        value = fields[keys[0]] if len(keys) == 1 else None
    else:
        value = value_of(fields, key)
    return None if value is None or isinstance(value, dict | list) else as_cell(value)
