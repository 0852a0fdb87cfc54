"""Overlapping windows on long messages, so that ordinary prose cannot dilute a passage of spam.

A body is cut into chunks of equal length, and a window is a few chunks in a row, with the
message's head. N-grams are found once, and one sort serves every window.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Codes, Flags, Floats, Indices
from spamlogit.features.cleaning import Block
from spamlogit.features.hashing import BUCKET_BITS, Family, find_families

CHUNKS_IN_WINDOW = 3


class Windows:
    """Each message has a chunk for its head, and then those of its body.

    block:    the heads and bodies, in turns.
    heads:    (messages,) the number of each head's chunk.
    counts:   (messages,) how many windows each has.
    firsts:   (windows,) the number of each window's first chunk, message by message.
    chunk_at: (places,) the chunk of each place in the block.
    """

    def __init__(
        self, heads_and_bodies: Sequence[str], *, width: int, most_chars: int, track: bool = False
    ) -> None:
        self.block = block = Block(heads_and_bodies, most_chars=most_chars, track=track)
        body_spans = block.spans[1::2]
        # Evenly, so that the last chunk is as long as the others.
        chunks = np.maximum(np.rint(body_spans * CHUNKS_IN_WINDOW / width), CHUNKS_IN_WINDOW)
        chunks = chunks.astype(np.intp)
        self.chunk_count = int((chunks + 1).sum())
        self.heads: Indices = (chunks + 1).cumsum() - (chunks + 1)
        self._head_of = self.heads.repeat(chunks + 1)  # (chunks,)
        self.counts: Indices = chunks - CHUNKS_IN_WINDOW + 1
        self.firsts: Indices = (self.heads + 1).repeat(self.counts) + _count_up(self.counts)

        number = _count_up(chunks + 1)  # (chunks,) 0 for a head
        span, share = body_spans.repeat(chunks + 1), chunks.repeat(chunks + 1)
        lengths = number * span // share - (number - 1) * span // share
        lengths[self.heads] = block.spans[::2]
        self.chunk_at: Indices = np.arange(self.chunk_count).repeat(lengths)
        # Without the length, which says nothing of a window.
        self._families = [family for family in find_families(block) if family.width]

    def places_in(self, window: int) -> Flags:
        """(places,): those of one window, and of its message's head."""
        first = self.firsts[window]
        is_inside = (self.chunk_at >= first) & (self.chunk_at < first + CHUNKS_IN_WINDOW)
        return np.append(is_inside | (self.chunk_at == self._head_of[first]), False)

    def families_in(self, window: int) -> list[Family]:
        is_inside, every_place = self.places_in(window), np.arange(len(self.chunk_at))
        found = []
        for buckets, at, width in self._families:
            places = every_place[at]
            found.append(Family(buckets[is_inside[places]], places[is_inside[places]], width))
        return found

    def occurrences(self) -> "Occurrences":
        """Each bucket once for each chunk that holds it, unless the message's head does."""
        chunk_bits = max(self.chunk_count - 1, 1).bit_length()
        # The narrower sorts faster.
        kind: Any = np.uint32 if chunk_bits + BUCKET_BITS <= 32 else np.uint64
        chunk_at, shift = self.chunk_at.astype(kind), kind(chunk_bits)
        keys = np.concatenate(
            [(buckets.astype(kind) << shift) | chunk_at[at] for buckets, at, _ in self._families]
        )
        keys.sort()
        keys = keys.compress(np.append(True, keys[1:] != keys[:-1]))
        chunks = (keys & kind((1 << chunk_bits) - 1)).astype(np.intp)
        # A run is one bucket in one message. It begins with the head, if the head has the bucket.
        heads = self._head_of.take(chunks)
        steps = np.diff(keys, prepend=keys[:1])
        continues = steps <= (chunks - heads).astype(kind)
        continues[0] = False
        run_starts = (~continues).nonzero()[0]
        in_head = (chunks == heads).take(run_starts).repeat(np.diff(run_starts, append=len(keys)))
        kept = ~(in_head & continues)
        gaps = np.where(continues, steps.clip(max=CHUNKS_IN_WINDOW), CHUNKS_IN_WINDOW)
        cells = chunks * CHUNKS_IN_WINDOW + gaps.astype(np.intp) - 1
        return Occurrences((keys >> shift).astype(np.uint32)[kept], cells[kept])

    def sums(self, occurrences: "Occurrences", values: NDArray[np.floating[Any]]) -> Floats:
        """From a value for each occurrence to (windows,): the sum over distinct buckets."""
        size = self.chunk_count * CHUNKS_IN_WINDOW
        by_gap = np.bincount(occurrences.cells, values, size).reshape(-1, CHUNKS_IN_WINDOW)
        # Column i: what a chunk adds as a window's chunk i, being absent from the i before it.
        adds = by_gap[:, ::-1].cumsum(axis=1)[:, ::-1]
        total: Floats = adds[self.heads, 0].repeat(self.counts)
        for offset in range(CHUNKS_IN_WINDOW):
            total += adds[self.firsts + offset, offset]
        return total

    def totals(self, by_place: Floats) -> Floats:
        """From (places,) to (windows,), without the heads."""
        by_chunk = np.bincount(self.chunk_at, by_place, self.chunk_count)
        return np.asarray(sum(by_chunk[self.firsts + at] for at in range(CHUNKS_IN_WINDOW)))


class Occurrences(NamedTuple):
    buckets: Codes  # (occurrences,) ascending
    cells: Indices  # (occurrences,) its chunk, and how many chunks back the bucket last stood


def _count_up(lengths: Indices) -> Indices:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    return np.asarray(np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths))
