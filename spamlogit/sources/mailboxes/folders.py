"""Messages from a Maildir, or a folder of one message a file."""

import io
import os
import re
from collections.abc import Iterator

from spamlogit.base.errors import SpamlogitError, counted, listed, warn
from spamlogit.base.limits import MAIL_BYTES
from spamlogit.sources.decoding import Encoding
from spamlogit.sources.mailboxes.files import read_mbox
from spamlogit.sources.mailboxes.recognise import MBOX_SEPARATOR, looks_like_mail
from spamlogit.sources.records import Record
from spamlogit.sources.streams import open_bytes, refuse_other_formats, suffix_of


def read_folder(path: str, encoding: Encoding, include_new: bool) -> Iterator[Record]:
    if any(os.path.isdir(os.path.join(path, part)) for part in ("cur", "new")):
        return _read_maildir(path, include_new)
    files, folders = _list(path)
    if folders:
        warn(f"{path}: left out {counted(len(folders), 'subfolder')}: {listed(folders, 3)}")
    return (record for file in files for record in _read_file(file, encoding, is_mail=False))


def _read_maildir(path: str, include_new: bool) -> Iterator[Record]:
    read, new = (
        _list(folder)[0] if os.path.isdir(folder) else []
        for folder in (os.path.join(path, "cur"), os.path.join(path, "new"))
    )
    if new and not include_new:
        warn(f"{path}: left out {counted(len(new), 'mail')} in new/, which nobody has read yet")
    for file in read + new if include_new else read:
        if not re.search(r"[:!;]2,[A-Z]*T[A-Za-z]*$", file):  # T flags trashed mail
            yield from _read_file(file, Encoding(), is_mail=True)


def _list(path: str) -> tuple[list[str], list[str]]:
    """The files and the folders in a folder, by name, without the hidden ones."""
    try:
        names = sorted(name for name in os.listdir(path) if not name.startswith("."))
    except OSError as error:
        raise SpamlogitError(f"{path}: cannot read it: {error.strerror}") from error
    paths = [os.path.join(path, name) for name in names]
    return [p for p in paths if not os.path.isdir(p)], [p for p in paths if os.path.isdir(p)]


def _read_file(path: str, encoding: Encoding, is_mail: bool) -> Iterator[Record]:
    """One message, unless the file is an mbox of several."""
    try:
        if not os.path.isfile(path):
            raise SpamlogitError(f"{path}: it is not a regular file")
        with open_bytes(path) as stream:
            raw = stream.read(MAIL_BYTES)
        is_mail = is_mail or suffix_of(path) == ".eml"
        if not is_mail and raw.startswith(b"From ") and MBOX_SEPARATOR.search(raw):
            with open_bytes(path) as stream:
                yield from read_mbox(stream, path)
        elif is_mail or looks_like_mail(raw):
            yield Record(path, raw)
        else:
            refuse_other_formats(io.BufferedReader(io.BytesIO(raw)), path)
            yield Record(path, encoding.decode(raw).lstrip("\ufeff").rstrip("\r\n"))
    except SpamlogitError as error:
        yield Record(path, "", problem=error.template.removeprefix(f"{path}: "))
