"""The default features of cleaned messages, each hashed to a bucket.

A message has its character pairs and 5-grams, its symbols and characters outside ASCII, its shape
in triples (`Win £50` has the shape `Aaa £00`), each digit as typed with its neighbours, its words
and its length. Single ASCII letters and plain shapes such as `aa ` are in nearly every message:
leaving them out costs no accuracy, and saves a third of the sorting.
"""

from typing import NamedTuple

import numpy as np

from spamlogit import kernel
from spamlogit.base.arrays import Codes, Flags, Indices, constant
from spamlogit.features.cleaning import TEXTS_AT_ONCE, CleanedTexts
from spamlogit.features.folding import (
    CODE_MASK,
    FIRST_CAPITAL,
    FIRST_DIGIT,
    KIND_SHIFT,
    LAST_SIGN,
    Kind,
)

GRAM_BITS, WORD_BITS, BUCKET_BITS = 21, 19, 22
FIRST_WORD_BUCKET = 1 << GRAM_BITS
FIRST_LENGTH_BUCKET = FIRST_WORD_BUCKET + (1 << WORD_BITS)
BUCKETS = FIRST_LENGTH_BUCKET + 32
CONSTANT_BUCKET = 0  # every message has it, so no norm is zero
LENGTH_STEPS = np.ceil(2 ** (np.arange(1, 25) / 2)).astype(np.intp)  # each √2 times the last

MULTIPLIER = constant(0x9E3779B1)
SHAPE_SALT, DIGIT_SALT = constant(0x68E31DA4), constant(0x1B56C4E9)
_GRAM_SHIFT, _WORD_SHIFT, _MIX_SHIFT = map(constant, (32 - GRAM_BITS, 32 - WORD_BITS, 15))
_ROWS = np.arange(TEXTS_AT_ONCE, dtype=np.uint32) << BUCKET_BITS
BUCKET_MASK = constant((1 << BUCKET_BITS) - 1)
_NEIGHBOURS = np.array([[-1], [0], [1]])
_LAST_THREE = np.array([[1], [2], [3]])


class Family(NamedTuple):
    """The buckets of one sort of feature, as often as each occurs."""

    buckets: Codes
    places: Indices | slice  # where in the entries each one begins
    width: int  # the characters that it is credited to


class Features(NamedTuple):
    """Message i has the distinct buckets `buckets[starts[i] : starts[i + 1]]`."""

    buckets: Codes
    starts: Indices


def find_features(cleaned: CleanedTexts, *, in_order: bool = True) -> Features:
    """Each message's buckets ascend, unless the caller can do without that."""
    # With the row above the bucket, one sort groups messages and brings repeats together.
    rows = _ROWS[: len(cleaned.spans)]
    if kernel.compiled:
        keys, starts = kernel.features(cleaned.entries, cleaned.edges, _lengths(cleaned))
        if in_order:
            keys = np.sort(keys | rows.repeat(np.diff(starts))) & BUCKET_MASK
        return Features(keys, starts)
    row_at = rows.repeat(cleaned.spans)
    families, end = find_families(cleaned), 0
    keys = np.empty(sum(len(family.buckets) for family in families), np.uint32)
    for buckets, at, _ in families:
        np.bitwise_or(buckets, row_at[at], out=keys[end : (end := end + len(buckets))])
    keys.sort()
    is_first = np.empty(len(keys), bool)
    is_first[0] = True
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    keys = keys.compress(is_first)
    starts = np.empty(len(rows) + 1, np.intp)
    starts[:-1], starts[-1] = keys.searchsorted(rows), len(keys)
    keys &= BUCKET_MASK
    return Features(keys, starts)


def find_families(cleaned: CleanedTexts) -> list[Family]:
    codes = _scrambled(cleaned.codes.copy())
    singles = codes * MULTIPLIER
    pairs = singles[:-1] + codes[1:]
    pairs *= MULTIPLIER
    kinds = cleaned.entries >> KIND_SHIFT
    is_symbol = kinds == np.uint32(Kind.SYMBOL)
    alone = (is_symbol | (cleaned.codes > 0x7F)).nonzero()[0]
    return [
        Family(pairs >> _GRAM_SHIFT, slice(None), 2),
        _five_grams(cleaned, codes, pairs),
        Family(singles[alone] >> _GRAM_SHIFT, alone, 1),
        _shapes(cleaned, codes, kinds, is_symbol),
        _digits(cleaned),
        _words(cleaned, codes),
        Family(_lengths(cleaned), cleaned.edges[:-1], 0),
    ]


def _lengths(cleaned: CleanedTexts) -> Codes:
    steps = LENGTH_STEPS.searchsorted(cleaned.spans, "right")
    return (steps + FIRST_LENGTH_BUCKET).astype(np.uint32)


def _scrambled(values: Codes) -> Codes:
    """Changes the array that it is given."""
    values *= MULTIPLIER
    values ^= values >> _MIX_SHIFT
    return values


def _triples(values: Codes | list[Codes], salt: Codes) -> Codes:
    """The bucket of each column of three."""
    hashes: Codes = ((values[0] + salt) * MULTIPLIER + values[1]) * MULTIPLIER + values[2]
    return (hashes * MULTIPLIER) >> _GRAM_SHIFT


def _five_grams(cleaned: CleanedTexts, codes: Codes, pairs: Codes) -> Family:
    hashes = pairs.copy()
    for offset in 2, 3, 4:
        hashes[: 1 - offset] += codes[offset:]
        hashes *= MULTIPLIER
    hashes >>= _GRAM_SHIFT
    # These would reach into the next message.
    hashes.put(cleaned.edges[1:] - _LAST_THREE, CONSTANT_BUCKET, mode="clip")
    return Family(hashes, slice(None), 5)


def _shapes(cleaned: CleanedTexts, codes: Codes, kinds: Codes, is_symbol: Flags) -> Family:
    """Around each capital, digit and sign, and where Han or kana begins or ends.

    Punctuation or an emoji stays itself; any other character becomes its kind.
    """
    is_sign = is_symbol & (cleaned.entries <= LAST_SIGN)
    is_han = is_symbol ^ is_sign
    forms = np.where(is_sign, codes, kinds)
    stands_out = is_sign | cleaned.is_digit | (cleaned.entries >= FIRST_CAPITAL)
    han_changes = is_han[1:] ^ is_han[:-1]
    is_middle = stands_out.copy()
    is_middle[1:] |= stands_out[:-1] | han_changes
    is_middle[:-1] |= stands_out[1:] | han_changes
    is_middle[cleaned.edges] = False
    middles = is_middle.nonzero()[0]
    firsts = middles - 1
    return Family(
        _triples([forms[shift:].take(firsts) for shift in range(3)], SHAPE_SALT), firsts, 3
    )


def _digits(cleaned: CleanedTexts) -> Family:
    places = cleaned.is_digit.nonzero()[0]
    as_typed = _scrambled(cleaned.entries.take(places + _NEIGHBOURS) & CODE_MASK)
    return Family(_triples(as_typed, DIGIT_SALT), places, 1)


def _words(cleaned: CleanedTexts, codes: Codes) -> Family:
    """A word's hash is the sum over its character pairs. Pairs outside words add nothing."""
    in_word = cleaned.entries >= FIRST_DIGIT
    before_words = (in_word[1:] > in_word[:-1]).nonzero()[0]
    letters = codes * in_word
    pairs = letters[:-1] * MULTIPLIER
    pairs += letters[1:]
    running = _scrambled(pairs).cumsum(dtype=np.uint32)
    sums_before = running.take(before_words) - pairs.take(before_words)
    hashes = np.append(sums_before, running[-1:])[1:] - sums_before
    hashes *= MULTIPLIER
    buckets = (hashes >> _WORD_SHIFT) + np.uint32(FIRST_WORD_BUCKET)
    return Family(buckets, before_words + 1, 1)
