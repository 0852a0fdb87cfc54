"""Rows in batches, the first of which serves as the sample."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TypeVar

from spamlogit.sources.tables.head import SAMPLE_LINES

Row = TypeVar("Row")


def in_batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    rest = iter(rows)
    while batch := list(itertools.islice(rest, SAMPLE_LINES)):
        yield batch


def peeked(batches: Iterator[list[Row]]) -> tuple[list[Row], Iterator[list[Row]]]:
    """The first batch, and all of them."""
    first = next(batches, [])
    return first, itertools.chain([first], batches)
