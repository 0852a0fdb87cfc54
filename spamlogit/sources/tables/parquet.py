"""A Parquet file's rows, as objects."""

import io
from collections.abc import Iterator
from typing import Any

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.extras import import_extra
from spamlogit.sources.tables.head import SAMPLE_LINES
from spamlogit.sources.tables.json_lines import NumberedObject, within_limits
from spamlogit.sources.tables.packed import Allowance, plain, whole_file


def read_parquet(stream: io.BufferedReader, name: str) -> Iterator[list[NumberedObject]]:
    parquet = import_extra("pyarrow.parquet", extra="parquet", purpose=f"{name}: a Parquet file")
    from pyarrow import ArrowException

    file = whole_file(stream, name)
    allowance, number = Allowance(file, name), 1
    try:
        metadata = parquet.read_metadata(file)
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
        allowance.check(sum(c.total_uncompressed_size + 8 * c.num_values for c in chunks))
        allowance.spend(chars=0, rows=metadata.num_rows)
        # As dictionaries, texts can be measured before a repeated one is written out many times.
        texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
        reader = parquet.ParquetFile(file, read_dictionary=list(texts))
        for group in range(len(groups)):
            for batch in reader.iter_batches(SAMPLE_LINES, [group], use_threads=False):
                allowance.spend(chars=sum(map(_chars_in, batch.columns)), rows=0)
                yield list(enumerate(map(within_limits, map(plain, batch.to_pylist())), number))
                number += batch.num_rows
    except (SpamlogitError, MemoryError):
        raise
    except (ArrowException, OSError, OverflowError, ValueError) as error:
        raise SpamlogitError(f"{name}: this Parquet file is cut short or damaged") from error


def _chars_in(column: Any) -> int:
    from pyarrow import compute, types

    if types.is_dictionary(column.type):
        kind = column.type.value_type
        if not (types.is_string(kind) or types.is_binary(kind)):
            return 0
        lengths = compute.binary_length(column.dictionary).take(column.indices)
        return int(compute.sum(lengths).as_py() or 0)
    if types.is_struct(column.type):
        return sum(map(_chars_in, column.flatten()))
    return _chars_in(column.values) if hasattr(column, "values") else 0  # a list or a map
