"""Overlapping windows on long messages, so that ordinary prose cannot dilute a passage of spam.

A body is cut into chunks of equal length, and a window is a few chunks in a row, with the
message's head. N-grams are found once, and serve every window.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from spamlogit import kernel
from spamlogit.base.arrays import Codes, Flags, Floats, Indices
from spamlogit.features.cleaning import CleanedTexts
from spamlogit.features.hashing import BUCKET_BITS, BUCKET_MASK, Family, Features, find_families

CHUNKS_IN_WINDOW = 3


class Windows:
    """Each message has a chunk for its head, and then those of its body.

    cleaned:  the heads and bodies, in turns.
    heads:    (messages,) the number of each head's chunk.
    counts:   (messages,) how many windows each has.
    firsts:   (windows,) the number of each window's first chunk, message by message.
    chunk_at: (places,) the chunk of each place in the entries.
    """

    def __init__(
        self, heads_and_bodies: Sequence[str], *, width: int, most_chars: int, track: bool = False
    ) -> None:
        self.cleaned = cleaned = CleanedTexts(heads_and_bodies, most_chars=most_chars, track=track)
        body_spans = cleaned.spans[1::2]
        # Evenly, so that the last chunk is as long as the others.
        chunks = np.maximum(np.rint(body_spans * CHUNKS_IN_WINDOW / width), CHUNKS_IN_WINDOW)
        chunks = chunks.astype(np.intp)
        self.chunk_count = int((chunks + 1).sum())
        self.heads: Indices = (chunks + 1).cumsum() - (chunks + 1)
        self.counts: Indices = chunks - CHUNKS_IN_WINDOW + 1
        self.firsts: Indices = (self.heads + 1).repeat(self.counts) + _count_up(self.counts)

        self._number = number = _count_up(chunks + 1)  # (chunks,) 0 for a head
        span, share = body_spans.repeat(chunks + 1), chunks.repeat(chunks + 1)
        lengths = number * span // share - (number - 1) * span // share
        lengths[self.heads] = cleaned.spans[::2]
        self._lengths = lengths

    @cached_property
    def chunk_at(self) -> Codes:
        return np.arange(self.chunk_count, dtype=np.uint32).repeat(self._lengths)

    @cached_property
    def _families(self) -> list[Family]:
        """Without the length, which says nothing of a window."""
        return [family for family in find_families(self.cleaned) if family.width]

    def places_in(self, window: int) -> Flags:
        """(places,): those of one window, and of its message's head."""
        first = self.firsts[window]
        is_inside = (self.chunk_at >= first) & (self.chunk_at < first + CHUNKS_IN_WINDOW)
        return np.append(is_inside | (self.chunk_at == first - self._number[first]), False)

    def families_in(self, window: int) -> list[Family]:
        is_inside, every_place = self.places_in(window), np.arange(len(self.chunk_at))
        found = []
        for buckets, at, width in self._families:
            places = every_place[at]
            found.append(Family(buckets[is_inside[places]], places[is_inside[places]], width))
        return found

    def occurrences(self) -> Features:
        """Each bucket once for each chunk that holds it, unless its message's head has it.

        They come grouped by cell. A chunk has three cells, one for each gap: how many chunks back
        the bucket last stood.

        A key is a bucket with a chunk's number in its low bits, so sorted keys list each bucket's
        chunks in order. Say that bucket 7 stands in chunks 1, 2 and 6, and a chunk takes 3 bits:

            key  7·8 + 1   7·8 + 2   7·8 + 6
            gap  3 (new)   1         3 (4, but no window is wider than 3)

        The window of chunks 1 to 3 counts the first and not the second, whose gap of 1 reaches back
        to a chunk inside it. The window of chunks 2 to 4 counts the second, as its first chunk.
        """
        cell_count = self.chunk_count * CHUNKS_IN_WINDOW
        if kernel.compiled:
            entries, edges = self.cleaned.entries, self.cleaned.edges
            bounds = np.append(0, self._lengths.cumsum())
            return Features(*kernel.occurrences(entries, edges, bounds, cells=cell_count))
        chunk_bits = max(self.chunk_count - 1, 1).bit_length()
        # The narrower sorts faster.
        kind: Any = np.uint32 if chunk_bits + BUCKET_BITS <= 32 else np.uint64
        shift, chunk_mask = kind(chunk_bits), kind((1 << chunk_bits) - 1)
        keys = np.concatenate([family.buckets for family in self._families], dtype=kind)
        keys <<= shift
        keys |= np.concatenate([self.chunk_at[family.places] for family in self._families])
        keys.sort()
        keys = keys.compress(np.append(True, keys[1:] != keys[:-1]))
        chunks = (keys & chunk_mask).astype(np.intp)
        # Another bucket, or another message, is always further back than any window reaches.
        gaps = np.minimum(keys[1:] - keys[:-1], CHUNKS_IN_WINDOW)
        cells = chunks * CHUNKS_IN_WINDOW + np.append(CHUNKS_IN_WINDOW, gaps.astype(np.intp)) - 1
        # A key less its chunk's number within the message is the key that the head would have.
        numbers = self._number.astype(kind).take(chunks, mode="wrap")
        last_in_a_head = np.maximum.accumulate(keys * (numbers == 0))
        counts = (keys - numbers != last_in_a_head) | (numbers == 0)
        by_cell = np.sort((cells[counts] << BUCKET_BITS) | (keys[counts] >> shift).astype(np.intp))
        starts = by_cell.searchsorted(np.arange(cell_count + 1) << BUCKET_BITS)
        return Features((by_cell & BUCKET_MASK).astype(np.uint32), starts)

    def sums(self, by_cell: Floats) -> Floats:
        """From a sum for each cell to (windows,): the sum over distinct buckets."""
        by_gap = by_cell.reshape(-1, CHUNKS_IN_WINDOW)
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


def _count_up(lengths: Indices) -> Indices:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    return np.asarray(np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths))
