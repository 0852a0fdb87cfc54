"""Writes a file whole or not at all."""

import contextlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from typing import BinaryIO

from spamlogit.base.errors import SpamlogitError, warn

PathLike = str | os.PathLike[str]
# Which file stands at a path, and when it last changed. None where there is none.
Version = tuple[int, int, int, int] | None

_DRAFT_NAME = re.compile(r"\.spamlogit-[0-9a-f]{12}\.tmp")
IS_UNIX = os.name == "posix"  # Windows has no flock, and cannot open a folder


def version_of(path: PathLike) -> Version:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def check_writable(path: PathLike) -> None:
    with drafting(path):
        pass


def replace_file(path: PathLike, data: bytes) -> None:
    with replacing(path, data):
        pass


@contextlib.contextmanager
def replacing(path: PathLike, data: bytes) -> Iterator[str]:
    """Yields the name of the finished draft. It replaces the old file if the block ends well."""
    target = os.path.realpath(path)
    with drafting(path) as file:
        _remove_abandoned_drafts(os.path.dirname(target))
        if os.path.exists(path):
            _inherit_access(file.name, path)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
        if not IS_UNIX:
            file.close()  # an open file cannot be renamed there
        yield file.name
        os.replace(file.name, target)
    _sync_folder(os.path.dirname(target))


def _sync_folder(folder: str) -> None:
    """Or else a power cut could bring the old file back. Not every system allows it."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _remove_abandoned_drafts(folder: str) -> None:
    """A writer locks its draft before it writes, and the system frees a killed writer's lock."""
    with contextlib.suppress(ImportError, OSError):
        import fcntl

        for name in filter(_DRAFT_NAME.fullmatch, os.listdir(folder)):
            with contextlib.suppress(OSError), open(os.path.join(folder, name), "rb") as draft:
                found = os.fstat(draft.fileno())
                if found.st_size or found.st_ctime < time.time() - 60:
                    fcntl.flock(draft, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    os.unlink(draft.name)


@contextlib.contextmanager
def drafting(path: PathLike) -> Iterator[BinaryIO]:
    """A new file beside the target, which is gone afterwards unless it was renamed."""
    target = os.path.realpath(path)
    if os.fspath(path).endswith(os.sep) or (os.path.exists(target) and not os.path.isfile(target)):
        raise SpamlogitError(f"{path}: cannot write there: it is a folder or a device; name a file")
    name = os.path.join(os.path.dirname(target), f".spamlogit-{os.urandom(6).hex()}.tmp")
    try:
        with contextlib.suppress(FileNotFoundError):  # any other failure shows before the work
            # A rename would get round the permission, and root needs none.
            if not (os.stat(target).st_mode & 0o222 and os.access(target, os.W_OK)):
                raise SpamlogitError(
                    f"{path}: it is read-only; allow writing, or name another file"
                )
        with open(name, "xb") as file:
            with contextlib.suppress(ImportError, OSError):
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX)  # which shows that it is not abandoned
            yield file
    except OSError as error:
        raise SpamlogitError(f"{path}: cannot write there: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            os.unlink(name)


def _inherit_access(draft: str, path: PathLike) -> None:
    """Whoever could read the old file must be able to read the new one."""
    old, new = os.stat(path), os.stat(draft)
    if old.st_gid != new.st_gid:
        try:
            os.chown(draft, -1, old.st_gid)
        except OSError:
            warn(f"{path}: its group changes, since you are not in it; check who can read it")
    shutil.copystat(path, draft)  # the mode and any access list
    if old.st_uid != new.st_uid:
        try:
            os.chown(draft, old.st_uid, -1)
        except OSError:  # only root can give a file away
            if not old.st_mode & 0o044:
                warn(f"{path}: it is yours now, and its old owner can no longer read it")
