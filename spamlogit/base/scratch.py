"""Temporary files. They have no name, so they are private, and gone however the process ends."""

import pickle
import threading
from collections.abc import Iterator
from typing import Generic, TypeVar

from spamlogit.base.errors import SpamlogitError

Item = TypeVar("Item")


class ScratchFile:
    """One thread appends; any may read."""

    def __init__(self) -> None:
        import tempfile  # slow to import, and most runs need none

        self._size = 0
        self._seeking = threading.Lock()  # Windows has no call that reads at a given place
        try:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        except OSError as error:
            raise _no_room(error) from error

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    def fileno(self) -> int:
        return self._file.fileno()

    def append(self, data: bytes | memoryview) -> range:
        """Returns where it lies."""
        start, rest = self._size, memoryview(data).cast("B")
        try:
            with self._seeking:
                self._file.seek(start)
                while rest:
                    written = self._file.write(rest)
                    rest, self._size = rest[written:], self._size + written
        except OSError as error:
            raise _no_room(error) from error
        return range(start, self._size)

    def read(self, span: range) -> bytes:
        with self._seeking:
            self._file.seek(span.start)
            return self._file.read(len(span))


class Spool(Generic[Item]):
    """A list that holds its first items in memory, up to a budget, and the rest on disk."""

    def __init__(self, budget: int) -> None:
        self._room = budget
        self._in_memory: list[Item] = []
        self._file: ScratchFile | None = None
        self._spans: list[range] = []

    def append(self, item: Item, size: int) -> None:
        self._room -= size
        if self._room >= 0:
            self._in_memory.append(item)
        else:
            self._file = self._file or ScratchFile()
            self._spans.append(self._file.append(pickle.dumps(item, pickle.HIGHEST_PROTOCOL)))

    def __len__(self) -> int:
        return len(self._in_memory) + len(self._spans)

    def __getitem__(self, index: int) -> Item:
        if index < len(self._in_memory) or self._file is None:
            return self._in_memory[index]
        item: Item = pickle.loads(self._file.read(self._spans[index - len(self._in_memory)]))
        return item

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(len(self)))


def _no_room(error: OSError) -> SpamlogitError:
    import tempfile

    return SpamlogitError(
        f"cannot write a scratch file in {tempfile.tempdir or 'the temporary folder'}: "
        f"{error.strerror}; make room there, or set TMPDIR to a larger disk"
    )
