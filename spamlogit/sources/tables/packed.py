"""What the readers of workbooks and Parquet share: a small file can stand for a vast one."""

import datetime
import io
import math
from typing import Any

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.limits import PACKED_BYTES, PACKED_RATIO, UNPACKED_CHARS

CHARS_OF_A_ROW = 50  # what even an empty one counts for


def whole_file(stream: io.BufferedReader, name: str) -> io.BufferedReader | io.BytesIO:
    """Both formats keep their index at the end, so a pipe has to be read through."""
    if isinstance(stream.raw, io.FileIO) and stream.seekable():
        return stream
    return io.BytesIO(read_within_limit(stream, name))


def read_within_limit(stream: io.BufferedReader, name: str) -> bytes:
    data = io.BytesIO()
    while piece := stream.read(1 << 20):
        if data.write(piece) and data.tell() > PACKED_BYTES:
            raise SpamlogitError(
                f"{name}: it is larger than the limit of {PACKED_BYTES // 10**6:,} MB for what "
                "must be read whole; give it as CSV or JSON Lines"
            )
    return data.getvalue()


class Allowance:
    """How much a file may unpack to."""

    def __init__(self, file: io.BufferedReader | io.BytesIO, name: str) -> None:
        self._name, self._in_proportion = name, PACKED_RATIO * file.seek(0, io.SEEK_END)
        self.most = self.left = max(self._in_proportion, UNPACKED_CHARS)

    def check(self, size: int, always_allowed: int = UNPACKED_CHARS) -> None:
        if size > max(self._in_proportion, always_allowed):
            raise SpamlogitError(
                f"{self._name}: it unpacks to over {PACKED_RATIO} times its size, which is the "
                "limit; if it is not a zip bomb, export it as CSV"
            )

    def spend(self, *, chars: int, rows: int) -> None:
        self.left -= chars + CHARS_OF_A_ROW * rows
        self.check(self.most - self.left)


def plain(value: object) -> Any:
    """As JSON can hold it."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, dict):
        return {str(key): plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)
