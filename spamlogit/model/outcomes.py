"""What `learn` and `forget` answer. Each field counts messages."""

from typing import NamedTuple


class Learned(NamedTuple):
    learned: int
    known: int  # it had that lesson already
    relabelled: int
    still_wrong: int


class Forgotten(NamedTuple):
    forgotten: int
    unknown: int
