"""A Parquet file's rows, as objects."""

import contextlib
import io
import itertools
from collections.abc import Iterator
from typing import Any

from spamlogit.base.errors import SpamlogitError, quoted, warn
from spamlogit.base.needs import import_extra
from spamlogit.sources.options import ReadOptions
from spamlogit.sources.tables.columns import is_label_name, is_text_name
from spamlogit.sources.tables.head import SAMPLE_LINES
from spamlogit.sources.tables.json_lines import NumberedObject, within_limits
from spamlogit.sources.tables.packed import Allowance, plain, whole_file


def read_parquet(
    stream: io.BufferedReader, name: str, options: ReadOptions
) -> Iterator[NumberedObject]:
    parquet = import_extra("pyarrow.parquet", extra="parquet", purpose=f"{name}: a Parquet file")
    from pyarrow import ArrowException

    file = whole_file(stream, name)
    allowance, numbers = Allowance(file, name), itertools.count(1)
    chosen = [*options.text_choices, options.label_column, *options.other_columns]
    left_out: set[str] = set()

    def fits(column: str, size: int) -> bool:
        """A column that is too large stops the file only if it may be the text or the label."""
        if size > allowance.left and column not in left_out:
            if is_text_name(column) or is_label_name(column) or column in chosen:
                allowance.spend(chars=size, rows=0)
            warn(f"{name}: left out the column {quoted(column)}, which unpacks to too much")
            left_out.add(column)
        return column not in left_out

    try:
        metadata = parquet.read_metadata(file)
        allowance.spend(chars=0, rows=metadata.num_rows)
        widths = {leaf.path: leaf.length + 8 for leaf in metadata.schema}
        for number, group in enumerate(map(metadata.row_group, range(metadata.num_row_groups))):
            chunks = {c.path_in_schema: c for c in map(group.column, range(group.num_columns))}
            sizes = {
                p: c.total_uncompressed_size + widths[p] * c.num_values for p, c in chunks.items()
            }
            paths = [path for path, size in sizes.items() if fits(path, size)]
            allowance.check(sum(sizes[path] for path in paths))
            # As dictionaries, texts can be measured before a repeated one is written out many
            # times. Deltas cannot be read so, and each may be as long as all of them together.
            deltas = [p for p in paths if "BYTE_ARRAY" in "".join(chunks[p].encodings)]
            texts = [
                p for p in paths if chunks[p].physical_type == "BYTE_ARRAY" and p not in deltas
            ]
            rows = min(SAMPLE_LINES, allowance.most // (sum(sizes[p] for p in deltas) + 1) + 1)
            reader = parquet.ParquetFile(file, metadata=metadata, read_dictionary=texts)
            columns = paths if left_out else None
            for batch in reader.iter_batches(rows, [number], columns, use_threads=False):
                values = {}
                for column, cells in zip(batch.schema.names, batch.columns, strict=True):
                    if fits(column, size := _chars_in(cells)):
                        allowance.spend(chars=size, rows=0)
                        values[column] = _values_of(cells)
                for row in zip(*values.values(), strict=True):
                    yield next(numbers), within_limits(plain(dict(zip(values, row, strict=True))))
    except (SpamlogitError, MemoryError):
        raise
    except (ArrowException, OSError, OverflowError, ValueError) as error:
        raise SpamlogitError(f"{name}: this Parquet file is incomplete or damaged") from error


def _values_of(cells: Any) -> Any:
    with contextlib.suppress(ValueError, OverflowError):  # a time that Python cannot hold
        return cells.to_pylist()
    with contextlib.suppress(ValueError, NotImplementedError):
        return cells.cast("string").to_pylist()
    return [None] * len(cells)


def _chars_in(cells: Any) -> int:
    from pyarrow import compute, types

    if types.is_dictionary(cells.type) and cells.type.value_type in ("string", "binary"):
        return compute.binary_length(cells.dictionary).take(cells.indices).sum().as_py() or 0
    if types.is_struct(cells.type):
        return sum(map(_chars_in, cells.flatten()))
    return int(
        _chars_in(cells.values) if hasattr(cells, "values") else cells.nbytes
    )  # a list, or not
