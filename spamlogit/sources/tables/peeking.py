"""Ways to look at the start of a stream, and still read all of it."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TypeVar

from spamlogit.base.messages import BYTES_OF_A_STRING
from spamlogit.base.scratch import Spool
from spamlogit.sources.lines import Lines
from spamlogit.sources.tables.head import SAMPLE_LINES

Row = TypeVar("Row")

LOOK_AHEAD_BYTES = 30_000_000  # in memory


def in_batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    rest = iter(rows)
    while batch := list(itertools.islice(rest, SAMPLE_LINES)):
        yield batch


def peeked(batches: Iterator[list[Row]]) -> tuple[list[Row], Iterator[list[Row]]]:
    """The first batch, and all of them."""
    first = next(batches, [])
    return first, itertools.chain([first], batches)


class LookAhead:
    """A stream's lines, which can be gone through again, as far as anyone has looked."""

    def __init__(self, batches: Iterator[Lines]) -> None:
        self._rest = batches
        self._seen: Spool[Lines] = Spool(LOOK_AHEAD_BYTES)

    def __iter__(self) -> Iterator[list[str]]:
        yield from (batch.lines for batch in self._seen)
        for batch in self._rest:
            self._seen.append(
                batch, sum(map(len, batch.lines)) + BYTES_OF_A_STRING * len(batch.lines)
            )
            yield batch.lines

    def from_the_start(self) -> Iterator[Lines]:
        """For the last time."""
        return itertools.chain(self._seen, self._rest)
