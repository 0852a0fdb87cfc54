"""JSON Lines: one object a line."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from spamlogit.base.limits import COLUMNS, JSON_DEPTH, LINE_CHARS
from spamlogit.sources.lines import Lines, without_line_end
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.tables.columns import TEXT_COLUMN, Columns, is_named, is_text_name
from spamlogit.sources.tables.rows import TOO_LONG, Problem, Rows

TOO_DEEP = f"it is nested deeper than the limit of {JSON_DEPTH}"


def _finite(number: str) -> float | None:
    """NaN and Infinity are not JSON, and would make the output invalid in turn."""
    return value if math.isfinite(value := float(number)) else None


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False).decode


@dataclass(frozen=True, kw_only=True)
class JsonLinesReader:
    text_key: str | None  # or else the one with a usual name, in each object
    label_key: str | None = None

    def read(self, batches: Iterable[Lines]) -> Iterator[Rows]:
        key = self.text_key
        cause = (
            f"it has no text under {key!r}" if key else f"name its text's key with {TEXT_COLUMN}"
        )
        no_text = Problem(cause, skipped="with no text")
        for first, lines, _ in batches:
            rows = Rows(as_fields=lambda fields: fields)
            for number, line in enumerate(lines, first):
                if not line.strip():
                    continue
                if isinstance(fields := parse_object(line), str):
                    problem = Problem(fields, skipped=f"because {fields}")
                    rows.add_bad(number, problem, None, text=without_line_end(line[:1000]))
                elif (text := text_of(fields, key)) is None:
                    rows.add_bad(number, no_text, fields)
                else:
                    label = as_cell(value_of(fields, self.label_key)) if self.label_key else ""
                    rows.add(number, text, label.strip(), fields)
            yield rows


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


def as_columns(
    source: str, objects: Sequence[dict[str, Any]], options: ReadOptions
) -> tuple[list[str], Columns]:
    """The keys of some objects, seen as a table's columns. Their case does not matter."""
    spelling = {key.casefold(): key for fields in objects for key in fields}
    names = list(spelling)[:COLUMNS]
    folded = ({key.casefold(): value for key, value in fields.items()} for fields in objects)
    rows = [[as_cell(fields.get(name)) for name in names] for fields in folded]
    keys = [spelling[name] for name in names]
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
