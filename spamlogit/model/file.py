"""A plain dictionary to and from disk: a pickle of built-in types, then its SHA-256."""

import contextlib
import hashlib
import io
import os
import pickle
from collections.abc import Iterator
from typing import Any, NoReturn

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.safe_write import PathLike, check_writable, replacing

MAGIC = "spamlogit model"
MAGIC_WITHIN_BYTES = 64
PICKLE_PROTOCOL = 4
DIGEST_BYTES = 32
ID_DIGITS = 12  # of the whole file's SHA-256


class DamagedModel(SpamlogitError):
    """The file could be read, but it is not what was written."""


class _DataOnlyUnpickler(pickle.Unpickler):
    """A pickle can only run code through a class or function that it names."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("it holds code, where a model holds only data")


def check_replaceable(path: PathLike) -> None:
    """A model may take the place of a model, even a damaged one, or of an empty file."""
    check_writable(path)
    if not os.path.exists(path):
        return
    with _opened(path) as file:
        head = file.read(MAGIC_WITHIN_BYTES)
    if head and not _begins_like_a_model(head):
        raise SpamlogitError(
            f"{path}: this file is not a spamlogit model, so it is not replaced; "
            "name another, or remove it first"
        )


def encoded(content: dict[str, Any]) -> bytes:
    """`joblib.dump` would write the same, but is slow to import."""
    payload = pickle.dumps({"magic": MAGIC, **content}, protocol=PICKLE_PROTOCOL)
    return payload + hashlib.sha256(payload).digest()


def id_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:ID_DIGITS]


@contextlib.contextmanager
def writing(path: PathLike, data: bytes) -> Iterator[str]:
    """Yields the new file's id."""
    check_replaceable(path)
    with replacing(path, data) as draft:
        yield decoded(read(draft), draft)["id"]


def read(path: PathLike) -> bytes:
    with _opened(path) as file:
        head = file.read(MAGIC_WITHIN_BYTES)
        if not _begins_like_a_model(head):
            raise DamagedModel(f"{path}: not a spamlogit model, or a damaged one")
        return head + file.read()


def decoded(data: bytes, path: PathLike) -> dict[str, Any]:
    """The dictionary, and the file's `id` in it."""
    hashed = hashlib.sha256(memoryview(data)[:-DIGEST_BYTES])
    if hashed.digest() != data[-DIGEST_BYTES:]:
        raise DamagedModel(f"{path}: the model is incomplete or damaged; restore or retrain it")
    hashed.update(data[-DIGEST_BYTES:])
    try:
        content: dict[str, Any] = _DataOnlyUnpickler(io.BytesIO(data)).load()
        return content | {"format": int(content["format"]), "id": hashed.hexdigest()[:ID_DIGITS]}
    except MemoryError:
        raise
    except Exception as error:  # a malformed pickle can raise anything
        raise SpamlogitError(f"{path}: not a spamlogit model: {error}") from error


def _begins_like_a_model(head: bytes) -> bool:
    """Notes that open with the same two words are no model."""
    return head.startswith(pickle.PROTO) and MAGIC.encode() in head


@contextlib.contextmanager
def _opened(path: PathLike) -> Iterator[io.BufferedReader]:
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise SpamlogitError(f"{path}: cannot read the model: {error.strerror}") from error
