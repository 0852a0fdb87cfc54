"""A 64-bit number that copies of a message share, whatever their case, spacing and digits."""

import zlib
from collections.abc import Sequence

import numpy as np

from spamlogit.base.arrays import Codes, Fingerprints
from spamlogit.base.parallel import ordered_map
from spamlogit.features.cleaning import CleanedTexts, split_by_size
from spamlogit.mail.sections import Text, rich_among, strings

BLANK = 0  # the fingerprint of a message with nothing visible
FINGERPRINT_CHARS = 3_000  # messages that agree this far are copies
_DIGITS = b"0123456789"
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def scramble(values: Fingerprints) -> Fingerprints:
    mixed = values * _MULTIPLIER
    mixed ^= mixed >> np.uint64(32)
    mixed *= _MULTIPLIER
    mixed ^= mixed >> np.uint64(29)
    return mixed


def cleaned_fingerprints(cleaned: CleanedTexts) -> Fingerprints:
    """The sum, over each character of a message, of a hash of it and its two neighbours."""
    codes = cleaned.codes.astype(np.uint64)
    triples = codes[:-1] << np.uint64(21)
    triples |= codes[1:]
    triples[1:] |= codes[:-2] << np.uint64(42)
    triples[cleaned.edges[:-1]] = 0
    return np.add.reduceat(scramble(triples), cleaned.edges[:-1])


def fingerprints(texts: Sequence[Text], jobs: int | None = None) -> Fingerprints:
    def of_some(part: Sequence[Text]) -> Fingerprints:
        cleaned = CleanedTexts(strings(part), most_chars=FINGERPRINT_CHARS)
        return with_headers(cleaned_fingerprints(cleaned), header_checksums(part))

    parts = ordered_map(of_some, split_by_size(texts), jobs)
    return np.concatenate([np.zeros(0, np.uint64), *parts])


def header_checksums(texts: Sequence[Text]) -> Codes:
    """Returns one for the headers of each mail that are not scored as its text, or else 0."""
    checksums = np.zeros(len(texts), np.uint32)
    for row, text in rich_among(texts).items():
        if head := text.sections[0].full_head:
            checksums[row] = zlib.crc32(head.encode(errors="replace").translate(None, _DIGITS))
    return checksums


def with_headers(of_texts: Fingerprints, checksums: Codes) -> Fingerprints:
    """Tells apart the mails that have the same text, and came from different senders."""
    return np.where(of_texts == BLANK, of_texts, of_texts + checksums)
