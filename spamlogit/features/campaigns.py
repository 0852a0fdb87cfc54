"""Groups all the near copies among many messages, at a cost for each that hardly grows with them.

Two messages are near copies if they share half their 5-grams, without their links. A chain of near
copies is one campaign. `near_copies.py` makes finer sketches, to compare one message with others.

1. Each 5-gram is hashed once, into one of a few bins. A message's sketch has the lowest hash of
   each bin, so two sketches agree in about the share of 5-grams that their messages share.
2. The sketches are sorted several times, each time by other bins. Near copies are then likely to be
   neighbours at least once, and only neighbours are compared.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamlogit import kernel
from spamlogit.base.arrays import Codes, Fingerprints, Flags, Indices
from spamlogit.base.parallel import ordered_map
from spamlogit.features.cleaning import TEXTS_AT_ONCE, CleanedTexts, split_by_size
from spamlogit.features.fingerprints import scramble
from spamlogit.features.near_copies import NEAR, SKETCHED_CHARS
from spamlogit.mail.sections import Text, strings

Sketches = NDArray[np.uint8]  # (messages, BINS): a byte of each lowest hash, or 0 for an empty bin

NO_MARK = 0
GRAM, BIN_BITS = 5, 5
BINS = 1 << BIN_BITS
SORTS, SORTS_OF_PLENTY, PLENTY = 16, 4, 200_000
FEWEST_BINS = 4  # that agree; with fewer, two short messages could agree by chance
# Messages that are made of the same few phrases chain up without end. A campaign with more than
# this share of the distinct messages is split into those that are much nearer.
LARGEST_SHARE, MUCH_NEARER = 0.2, 0.7
PAIRS_AT_ONCE = 1 << 16
_MULTIPLIER, _NO_GRAM = np.uint32(0x9E3779B1), np.uint32(0xFFFFFFFF)
_EACH_BYTE = np.uint64(0x0101010101010101)


class _Pairs(NamedTuple):
    """Of near copies, by their rows."""

    first: Indices
    second: Indices
    are_much_nearer: Flags


def campaign_marks(texts: Sequence[Text], jobs: int | None = None) -> Fingerprints:
    """Returns a number that near copies share, whatever the order of the messages.

    A message with no 5-gram, such as a bare link, gets NO_MARK. Its fingerprint has to do instead.
    """
    sketches, filled = np.empty((len(texts), BINS), np.uint8), 0
    for some in ordered_map(_sketches, _in_blocks(texts), jobs):
        sketches[filled : filled + len(some)] = some
        filled += len(some)
    marks = np.zeros(len(texts), np.uint64)
    for eight_bins in sketches.view("<u8").T:
        marks = scramble(marks + eight_bins)
    marks, firsts, row_of = np.unique(marks, return_index=True, return_inverse=True)
    sketches = sketches[firsts]
    return np.asarray(marks[_first_of_each_campaign(sketches, jobs)][row_of])


def _in_blocks(texts: Sequence[Text]) -> Iterator[Sequence[str]]:
    for start in range(0, len(texts), 16 * TEXTS_AT_ONCE):  # they may lie on disk
        yield from split_by_size(strings(texts[start : start + 16 * TEXTS_AT_ONCE]))


def _sketches(texts: Sequence[str]) -> Sketches:
    cleaned = CleanedTexts(texts, most_chars=SKETCHED_CHARS)
    if kernel.compiled:
        return kernel.sketches(cleaned.entries, cleaned.edges, bins=BINS)
    codes, count = cleaned.codes, max(len(cleaned.codes) - GRAM + 1, 0)
    is_gap = _in_links(codes)  # (places,)
    is_gap[cleaned.edges] = True
    hashes, has_a_gap = np.zeros(count, np.uint32), np.zeros(count, bool)  # (grams,)
    for offset in range(GRAM):
        hashes += codes[offset : offset + count]
        hashes *= _MULTIPLIER
        has_a_gap |= is_gap[offset : offset + count]
    hashes ^= hashes >> np.uint32(15)
    hashes *= _MULTIPLIER
    cells = (np.arange(len(texts)) * BINS).repeat(cleaned.spans)[:count]
    cells += hashes >> np.uint32(32 - BIN_BITS)
    hashes[has_a_gap] = _NO_GRAM
    lowest = np.full(len(texts) * BINS, _NO_GRAM)
    np.minimum.at(lowest, cells, hashes)
    return np.where(lowest == _NO_GRAM, 0, 1 + lowest % 255).astype(np.uint8).reshape(-1, BINS)


def _in_links(codes: Codes) -> Flags:
    """Marks each run of visible ASCII that has a dot or a slash before a letter."""
    is_in_run = (codes > ord(" ")) & (codes < 0x7F)
    signs = ((codes[:-1] == ord(".")) | (codes[:-1] == ord("/"))).nonzero()[0]
    signs = signs[(codes[signs + 1] >= ord("a")) & is_in_run[signs + 1] & is_in_run[signs - 1]]
    signs = signs[codes[signs - 1] != ord(".")]  # as in `well...maybe`
    breaks = (~is_in_run).nonzero()[0]  # the first and the last place are among them
    is_link = np.zeros(len(breaks), bool)
    is_link[breaks.searchsorted(signs) - 1] = True
    return is_link.repeat(np.diff(breaks, append=len(codes)))


def _first_of_each_campaign(sketches: Sketches, jobs: int | None) -> Indices:
    """Returns, for each row, the lowest row of its campaign."""
    count, rows = len(sketches), np.arange(len(sketches))
    # Among so many, a few copies that are missed change no figure.
    sorts = SORTS if count < PLENTY else SORTS_OF_PLENTY
    near, nearer = rows.copy(), rows
    first_bins = range(0, BINS, BINS // sorts)
    for pairs in ordered_map(lambda at: _near_neighbours(sketches, at), first_bins, jobs):
        near = _joined(near, pairs.first, pairs.second)
        nearer = _joined(nearer, *(side[pairs.are_much_nearer] for side in pairs[:2]))
    is_too_large = np.bincount(near)[near] > LARGEST_SHARE * count
    return np.where(is_too_large, nearer, near)


def _near_neighbours(sketches: Sketches, first_bin: int) -> _Pairs:
    eight_bins = sketches.take(np.arange(first_bin, first_bin + 8), axis=1, mode="wrap")
    order = eight_bins.view(">u8").ravel().astype(np.uint64).argsort(kind="stable")
    shares = np.zeros(max(len(order) - 1, 0), np.float32)  # (neighbouring pairs,)
    for start in range(0, len(shares), PAIRS_AT_ONCE):
        some = sketches.take(order[start : start + PAIRS_AT_ONCE + 1], axis=0)
        are_filled = (some[1:] | some[:-1]) != 0
        agreeing = _counted((some[1:] == some[:-1]) & are_filled)
        share = agreeing / _counted(are_filled).clip(1)
        shares[start : start + PAIRS_AT_ONCE] = share * (agreeing >= FEWEST_BINS)
    places = (shares >= NEAR).nonzero()[0]
    return _Pairs(order[places], order[places + 1], shares[places] >= MUCH_NEARER)


def _counted(flags: Flags) -> NDArray[np.uint64]:
    """Like `sum(axis=1)`, but eight at a time. The product adds all bytes up in the highest."""
    eights = flags.view(np.uint64)
    return np.asarray(sum(eights.T[1:], eights[:, 0]) * _EACH_BYTE >> np.uint64(56))


def _joined(lowest: Indices, first: Indices, second: Indices) -> Indices:
    """`lowest` has each row's lowest known copy. Returns that, once those pairs are copies too."""
    while (are_apart := lowest[first] != lowest[second]).any():
        first, second = lowest[first[are_apart]], lowest[second[are_apart]]
        np.minimum.at(lowest, np.maximum(first, second), np.minimum(first, second))
        while ((further := lowest[lowest]) != lowest).any():
            lowest = further
    return lowest
