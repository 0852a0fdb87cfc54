"""Finds the features of all the messages once, block by block, wherever the store does its work."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Codes, Fingerprints, Indices
from spamlogit.base.progress import Progress, no_progress
from spamlogit.features.cleaning import CleanedTexts, split_by_size
from spamlogit.features.fingerprints import cleaned_fingerprints, header_checksums, with_headers
from spamlogit.features.hashing import BUCKETS, find_features
from spamlogit.features.scripts import main_scripts
from spamlogit.mail.sections import Text, strings
from spamlogit.model.formats import SCORED_CHARS
from spamlogit.model.sender_scorer import features_of
from spamlogit.senders.clues import SENDER_BUCKETS, Clues
from spamlogit.solver.matrix import SINGLE_PRECISION_TOL, Matrix, column_lists
from spamlogit.solver.row_block import BlockStore, RowBlock

# A block's characters. Enough blocks keep the cores busy, and large ones cost less a row.
FEWEST_CHARS, MOST_CHARS, USUAL_BLOCKS = 500_000, 2_000_000, 4
SENDERS_IN_BLOCK = 10_000

Item = TypeVar("Item")


class Presence(NamedTuple):
    matrix: Matrix  # (rows, features) of ones
    buckets: Codes  # (features,) ascending


class TextFacts(NamedTuple):
    fingerprints: Fingerprints  # (messages,)
    scripts: NDArray[np.uint8]  # (messages,)


class _Found(NamedTuple):
    """What comes back from making one block."""

    row_count: int
    buckets: Codes
    facts: TextFacts | None = None


class Packet(Generic[Item]):
    """A block's rows. Dask would look through a list for tasks of its own."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items


class PresenceBuilder:
    """Takes rows of one kind, texts or senders, in any number of calls."""

    def __init__(self, store: BlockStore, jobs: int | None) -> None:
        self._store, self._jobs = store, jobs
        self._is_used = np.zeros(BUCKETS, bool)
        self._buckets_by_block = column_lists([])
        self._row_counts: list[int] = []

    def add_texts(
        self, texts: Sequence[Text], lengths: NDArray[np.uint16], progress: Progress = no_progress
    ) -> TextFacts:
        facts = TextFacts(np.empty(len(texts), np.uint64), np.empty(len(texts), np.uint8))
        ends = _block_ends(lengths)
        spans = list(map(slice, [0, *ends[:-1]], ends))
        of_headers = np.zeros(len(texts), np.uint32)

        def packets() -> Iterator[Packet[str]]:
            for span in spans:
                of_headers[span] = header_checksums(some := texts[span])
                yield Packet(strings(some))

        for found, span in zip(self._fill(_of_texts, packets()), spans, strict=True):
            assert found.facts
            facts.fingerprints[span] = with_headers(found.facts.fingerprints, of_headers[span])
            facts.scripts[span] = found.facts.scripts
            progress("Vectorising", span.stop / len(texts))
        return facts

    def add_senders(self, blocks: Iterable[Sequence[Clues]]) -> None:
        packets = (Packet([clues.for_training for clues in block]) for block in blocks)
        for _ in self._fill(_of_senders, packets):
            pass

    def result(self, *, tol: float) -> Presence:
        column_of = self._is_used.cumsum(dtype=np.uint32) - np.uint32(1)
        matrix = Matrix(
            self._store,
            columns=column_lists(map(column_of.take, self._buckets_by_block)),
            row_counts=np.array(self._row_counts),
            stored_columns=int(self._is_used.sum()),
            precision=np.float32 if tol >= SINGLE_PRECISION_TOL else np.float64,
        )
        return Presence(matrix, self._is_used.nonzero()[0].astype(np.uint32))

    def _fill(
        self,
        make: Callable[[Packet[Item]], tuple[RowBlock, _Found]],
        packets: Iterable[Packet[Item]],
    ) -> Iterator[_Found]:
        for found in self._store.fill(make, packets, self._jobs):
            self._is_used[found.buckets] = True
            self._buckets_by_block.append(found.buckets, found.buckets.nbytes)
            self._row_counts.append(found.row_count)
            yield found


def _block_ends(lengths: NDArray[np.uint16]) -> Indices:
    running = (lengths + np.uint16(5)).cumsum(dtype=np.int64)  # even a blank one has features
    total = int(running[-1])
    count = max(min(total // FEWEST_CHARS, USUAL_BLOCKS), -(-total // MOST_CHARS))
    return np.unique(running.searchsorted(np.arange(1, count + 1) * total // count) + 1)


def _of_texts(packet: Packet[str]) -> tuple[RowBlock, _Found]:
    keys, sizes, fingerprints, scripts = [], [], [], []
    for texts in split_by_size(packet.items):
        cleaned = CleanedTexts(texts, most_chars=SCORED_CHARS)
        buckets, starts = find_features(cleaned, in_order=False)
        keys.append(buckets.copy())  # without the spare room that the kernel was given
        sizes.append(np.diff(starts))
        fingerprints.append(cleaned_fingerprints(cleaned))
        scripts.append(main_scripts(cleaned).astype(np.uint8))
    rows, buckets = RowBlock.of(np.concatenate(sizes), keys, BUCKETS)
    facts = TextFacts(np.concatenate(fingerprints), np.concatenate(scripts))
    return rows, _Found(rows.row_count, buckets, facts)


def _of_senders(packet: Packet[Clues]) -> tuple[RowBlock, _Found]:
    keys, starts = features_of(packet.items)
    rows, buckets = RowBlock.of(np.diff(starts), [keys], SENDER_BUCKETS)
    return rows, _Found(rows.row_count, buckets)
