"""The default features of a block of messages, each hashed to a bucket.

A message has its characters, its character pairs and 5-grams, its shape in triples (`Win £50`
has the shape `Aaa £00`), each digit as typed with its neighbours, its words and its length.
"""

from typing import NamedTuple

import numpy as np

from spamlogit.arrays import Codes, Indices
from spamlogit.features.cleaning import Block
from spamlogit.features.folding import CODE_MASK, FIRST_DIGIT, FIRST_SYMBOL, KIND_SHIFT

GRAM_BITS, WORD_BITS, BUCKET_BITS = 21, 19, 22
FIRST_WORD_BUCKET = 1 << GRAM_BITS
FIRST_LENGTH_BUCKET = FIRST_WORD_BUCKET + (1 << WORD_BITS)
BUCKETS = FIRST_LENGTH_BUCKET + 32
# Each step is √2 times the last.
LENGTH_STEPS = np.ceil(2 ** (np.arange(1, 25) / 2)).astype(np.intp)

MULTIPLIER = np.uint32(0x9E3779B1)
SHAPE_SALT, DIGIT_SALT = np.uint32(0x68E31DA4), np.uint32(0x1B56C4E9)


class Occurrences(NamedTuple):
    """The bucket of every feature, as often as it occurs."""

    grams: Codes  # a row for each of GRAM_WIDTHS, a column for each place where one begins
    digit_triples: Codes
    digit_places: Indices  # of the middle digit
    words: Codes
    word_places: Indices  # of the character before the word
    lengths: Codes  # one a message


class Features(NamedTuple):
    """Message i has the distinct buckets `buckets[starts[i] : starts[i + 1]]`, never none."""

    buckets: Codes
    starts: Indices


GRAM_WIDTHS = (1, 2, 5, 3)  # the last is the shape's
_LAST_PLACES = [np.arange(1, width - 1)[:, None] for width in GRAM_WIDTHS]


def _scrambled(values: Codes) -> Codes:
    mixed = values * MULTIPLIER
    mixed ^= mixed >> np.uint32(15)
    return mixed


def _extend(hashes: Codes, codes: Codes, width: int, out: Codes) -> None:
    """From the hashes of n-grams one shorter than `width` to those of that width."""
    out[: 1 - width] = hashes[: 1 - width]
    out[: 1 - width] += codes[width - 1 :]
    out *= MULTIPLIER


def find_occurrences(block: Block) -> Occurrences:
    entries = block.entries
    codes = _scrambled(block.codes)
    grams = np.zeros((len(GRAM_WIDTHS), len(entries)), np.uint32)
    singles, pairs, long, shapes = grams
    np.multiply(codes, MULTIPLIER, out=singles)
    _extend(singles, codes, 2, pairs)
    _extend(pairs, codes, 3, long)
    for width in 4, 5:
        _extend(long, codes, width, long)

    # Punctuation and spaces keep their identity; the rest is reduced to its kind.
    is_punctuation = entries <= FIRST_SYMBOL + np.uint32(CODE_MASK)
    forms = codes * is_punctuation
    forms += (entries >> np.uint32(KIND_SHIFT)) * ~is_punctuation
    np.multiply(forms + SHAPE_SALT, MULTIPLIER, out=shapes)
    for width in 2, 3:
        _extend(shapes, forms, width, shapes)

    # An n-gram that would reach into the next message becomes one that every message has.
    for row in (2, 3):
        grams[row].put(block.edges[1:] - _LAST_PLACES[row], singles[0], mode="clip")
    grams >>= np.uint32(32 - GRAM_BITS)

    digit_places = block.is_digit.nonzero()[0]
    before, digit, after = _scrambled(entries[digit_places + _NEIGHBOURS] & np.uint32(CODE_MASK))
    triples = (((before + DIGIT_SALT) * MULTIPLIER + digit) * MULTIPLIER + after) * MULTIPLIER

    # A word's hash is the sum over its character pairs; pairs outside words add nothing.
    in_word = entries >= FIRST_DIGIT
    word_places = (in_word[1:] > in_word[:-1]).nonzero()[0]
    letters = codes * in_word
    word_pairs = _scrambled(letters[:-1] * MULTIPLIER + letters[1:])
    words = np.add.reduceat(word_pairs, word_places, dtype=np.uint32) * MULTIPLIER

    return Occurrences(
        grams[:, :-1],
        triples >> np.uint32(32 - GRAM_BITS),
        digit_places,
        (words >> np.uint32(32 - WORD_BITS)) + np.uint32(FIRST_WORD_BUCKET),
        word_places,
        (LENGTH_STEPS.searchsorted(block.spans, "right") + FIRST_LENGTH_BUCKET).astype(np.uint32),
    )


_NEIGHBOURS = np.array([[-1], [0], [1]])


def find_features(block: Block) -> Features:
    found = find_occurrences(block)
    # With the row above the bucket, one sort groups messages and brings repeats together.
    rows = np.arange(len(block.spans), dtype=np.uint32) << np.uint32(BUCKET_BITS)
    row_at = rows.repeat(block.spans)
    keys = np.concatenate(
        [
            (found.grams | row_at).ravel(),
            found.digit_triples | row_at[found.digit_places],
            found.words | row_at[found.word_places],
            found.lengths | rows,
        ]
    )
    keys.sort()
    is_first = np.empty(len(keys), bool)
    is_first[0] = True
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    keys = keys.compress(is_first)
    starts = np.empty(len(rows) + 1, np.intp)
    starts[:-1], starts[-1] = keys.searchsorted(rows), len(keys)
    keys &= np.uint32((1 << BUCKET_BITS) - 1)
    return Features(keys, starts)
