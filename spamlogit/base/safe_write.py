"""Writes a file whole or not at all."""

import contextlib
import glob
import itertools
import os
import re
import shutil
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from spamlogit.base.errors import SpamlogitError

PathLike = str | os.PathLike[str]
# Which file stands at a path, and when it last changed. None where there is none.
Version = tuple[int, int, int, int] | None

# Or a file that SQLite or a lock has put beside a draft.
_DRAFT_NAME = re.compile(r"\.?(\.spamlogit-[0-9a-f]{12}\.tmp).*")
REPLACED, DAMAGED = "replaced", "damaged"  # what the name of a file that is kept beside ends in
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
def replacing(path: PathLike, data: bytes, *, like: PathLike | None = None) -> Iterator[str]:
    """Yields the name of the finished draft. It replaces the old file if the block ends well.

    The new file has the old one's permissions, or those of the file `like`.
    """
    target = os.path.realpath(path)
    with drafting(path) as file:
        if os.path.exists(like or path):
            _inherit_access(file.name, like or path)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
        if not IS_UNIX:
            file.close()  # an open file cannot be renamed there
        yield file.name
        os.replace(file.name, target)
    _sync_folder(os.path.dirname(target))


def keep_beside(path: PathLike, data: bytes) -> str:
    """Saves what the file held before it is replaced. Returns the name that this has."""
    for name in _names_beside(path, REPLACED):
        if not os.path.lexists(name):
            with replacing(name, data, like=path):
                return name
        with contextlib.suppress(OSError):
            if Path(name).read_bytes() == data:
                return name
    raise AssertionError


def free_name_beside(path: PathLike, ending: str) -> str:
    return next(name for name in _names_beside(path, ending) if not os.path.lexists(name))


def set_aside(path: PathLike, ending: str, *, with_suffixes: tuple[str, ...] = ()) -> str:
    """Renames the file, and any whose name only adds such a suffix. Returns its new name."""
    old, new = _behind_any_link(path), free_name_beside(path, ending)
    try:
        for suffix in *with_suffixes, "":
            with contextlib.suppress(FileNotFoundError):
                os.replace(old + suffix, new + suffix)
    except OSError as error:
        raise SpamlogitError(f"{path}: cannot rename it: {error.strerror}") from error
    return new


def kept_beside(path: PathLike) -> list[str]:
    """Returns all that `keep_beside` and `set_aside` have made of that file."""
    start = glob.escape(_behind_any_link(path))
    return sorted(name for end in (DAMAGED, REPLACED) for name in glob.glob(f"{start}.{end}*"))


def _names_beside(path: PathLike, ending: str) -> Iterator[str]:
    first = f"{_behind_any_link(path)}.{ending}"
    return itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))


def _behind_any_link(path: PathLike) -> str:
    return os.path.realpath(path) if os.path.islink(path) else os.fspath(path)


def _sync_folder(folder: str) -> None:
    """Or else a power cut could bring the old file back. Not every system allows it."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_abandoned_drafts(folder: str) -> list[str]:
    """Returns the drafts that stay: those in use, and those that this user may not remove."""
    try:
        matches = filter(None, map(_DRAFT_NAME.fullmatch, sorted(os.listdir(folder), key=len)))
    except OSError:
        return []
    staying = []
    for found in matches:  # a draft comes before the files beside it
        path, draft = os.path.join(folder, found[0]), os.path.join(folder, found[1])
        try:
            if path == draft:
                _remove_unless_in_use(draft)
            elif not os.path.exists(draft):
                os.unlink(path)
        except FileNotFoundError:
            pass
        except (ImportError, OSError):
            staying.append(path)
    return staying


def _remove_unless_in_use(draft: str) -> None:
    """A writer locks its draft before it writes, and the system frees a killed writer's lock."""
    import fcntl

    with open(draft, "rb") as file:
        found = os.fstat(file.fileno())
        if found.st_size or found.st_ctime < time.time() - 60:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.unlink(draft)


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
        remove_abandoned_drafts(os.path.dirname(target))  # they may fill the disk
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
        with contextlib.suppress(OSError):  # only a member can give a file to a group
            os.chown(draft, -1, old.st_gid)
    shutil.copystat(path, draft)  # the mode and any access list
    if old.st_uid != new.st_uid:
        with contextlib.suppress(OSError):  # only root can give a file away
            os.chown(draft, old.st_uid, -1)
    new = os.stat(draft)
    group_reads = bool(old.st_mode & stat.S_IRGRP)
    shuts_out_the_group = group_reads and new.st_gid != old.st_gid
    shuts_out_the_owner = not group_reads and new.st_uid != old.st_uid
    if (shuts_out_the_group or shuts_out_the_owner) and not old.st_mode & stat.S_IROTH:
        raise SpamlogitError(
            f"{path}: its {'group' if shuts_out_the_group else 'owner'} could not read the file "
            "that you would put in its place; run this as its owner, or as root"
        )
