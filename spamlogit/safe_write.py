"""Writes a file whole or not at all."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterator
from typing import BinaryIO

from spamlogit.errors import SpamlogitError

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def _draft(path: PathLike) -> Iterator[BinaryIO]:
    """A new file beside the target, which is gone afterwards unless it was renamed."""
    target = os.path.realpath(path)
    if os.fspath(path).endswith(os.sep) or (os.path.exists(target) and not os.path.isfile(target)):
        raise SpamlogitError(f"{path}: cannot write there: it is a folder or a device; name a file")
    name = os.path.join(os.path.dirname(target), f".spamlogit-{os.urandom(6).hex()}.tmp")
    try:
        with contextlib.suppress(FileNotFoundError):
            os.stat(target)  # a name that is too long shows here, not after the work
        with open(name, "xb") as file:
            yield file
    except OSError as error:
        raise SpamlogitError(f"{path}: cannot write there: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            os.unlink(name)


def check_writable(path: PathLike) -> None:
    with _draft(path):
        pass


def replace_file(path: PathLike, data: bytes, check: Callable[[str], object] | None = None) -> None:
    """`check` reads the new file back, and raises to keep the old one."""
    with _draft(path) as file:
        with contextlib.suppress(FileNotFoundError):
            os.chmod(file.name, stat.S_IMODE(os.stat(path).st_mode))
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
        file.close()
        if check:
            check(file.name)
        os.replace(file.name, os.path.realpath(path))
