"""A plain dictionary to and from disk: a joblib pickle of built-in types, then its SHA-256."""

import hashlib
import io
import os
import pickle
from typing import Any, NoReturn

from spamlogit.errors import SpamlogitError
from spamlogit.safe_write import replace_file

FORMAT = 1
MAGIC = "spamlogit model"
PICKLE_PROTOCOL = 4
DIGEST_BYTES = 32


class _DataOnlyUnpickler(pickle.Unpickler):
    """A pickle can only run code through a class or function that it names."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("it holds code, where a model holds only data")


def write(path: str | os.PathLike[str], content: dict[str, Any]) -> None:
    import joblib

    buffer = io.BytesIO()
    joblib.dump({"magic": MAGIC, "format": FORMAT, **content}, buffer, protocol=PICKLE_PROTOCOL)
    payload = buffer.getvalue()
    replace_file(path, payload + hashlib.sha256(payload).digest(), check=read)


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            head = file.read(64)
            if MAGIC.encode() not in head:
                raise SpamlogitError(f"{path}: not a spamlogit model, or a damaged one")
            data = head + file.read()
    except OSError as error:
        raise SpamlogitError(f"{path}: cannot read the model: {error.strerror}") from error
    if hashlib.sha256(memoryview(data)[:-DIGEST_BYTES]).digest() != data[-DIGEST_BYTES:]:
        raise SpamlogitError(f"{path}: the model is cut short or damaged; restore or retrain it")
    try:
        content: dict[str, Any] = _DataOnlyUnpickler(io.BytesIO(data)).load()
        version = int(content["format"])
    except Exception as error:  # a malformed pickle can raise anything
        raise SpamlogitError(f"{path}: not a spamlogit model: {error}") from error
    if version != FORMAT:
        raise SpamlogitError(
            f"{path}: the model has format {version}, and this release reads format {FORMAT}; "
            "upgrade to a newer spamlogit"
        )
    return content
