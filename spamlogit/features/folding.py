"""The frozen table that folds every code point to its plain, lower-case form.

An entry packs the kind (3 bits), the script as typed (8 bits) and the folded code point
(21 bits). The kind comes first, so one comparison tests for a range of kinds.
"""

import os
from enum import IntEnum
from functools import cache

import numpy as np

from spamlogit.base.arrays import Codes, constant

CODE_POINTS = 0x110000
CODE_MASK = constant(0x1FFFFF)
SCRIPT_SHIFT = constant(21)
SCRIPTS = 256  # 0 stands for anything that is not a letter
KIND_SHIFT = constant(29)


class Kind(IntEnum):
    INVISIBLE = 0
    EDGE = 1  # stands between messages; no code point folds to it
    SPACE = 2
    SYMBOL = 3  # Han and kana too: they do not group into words between spaces
    DIGIT = 4
    MARK = 5
    LETTER = 6
    CAPITAL = 7


# The lowest entry of each kind.
FIRST_VISIBLE, FIRST_SPACE, FIRST_SYMBOL, FIRST_DIGIT, FIRST_MARK, FIRST_LETTER, FIRST_CAPITAL = (
    constant(kind << int(KIND_SHIFT)) for kind in Kind if kind != Kind.INVISIBLE
)
EDGE, SPACE = (constant(int(first) + ord(" ")) for first in (FIRST_VISIBLE, FIRST_SPACE))
# Punctuation and emoji are the symbols without a script, so they come before Han and kana.
LAST_SIGN = constant(int(FIRST_SYMBOL + CODE_MASK))


@cache
def offsets() -> Codes:
    """For each code point, what to add to it to get its entry."""
    with open(os.path.join(os.path.dirname(__file__), "folding.txt"), encoding="ascii") as file:
        file.readline()
        length, kind, script, shift = np.fromstring(file.read(), np.int64, sep=" ").reshape(-1, 4).T
    return (
        ((kind << KIND_SHIFT) + (script << SCRIPT_SHIFT) + shift).astype(np.uint32).repeat(length)
    )


def code_points_of(text: str) -> Codes:
    encoded = text.encode("utf-32-le", "surrogatepass")
    return np.frombuffer(encoded, "<u4").astype(np.uint32, copy=False)


def fold(text: str) -> Codes:
    code_points = code_points_of(text)
    entries: Codes = offsets().take(code_points, mode="wrap")
    entries += code_points
    return entries
