"""Messages from an mbox, a Maildir, a folder, or one mail."""

import contextlib
import io
import os
import re
from collections.abc import Iterator

from spamlogit.errors import SpamlogitError, counted, listed, warn
from spamlogit.limits import MAIL_BYTES
from spamlogit.loader.decoding import KEEP_BYTES
from spamlogit.loader.records import Record
from spamlogit.loader.streams import open_bytes, refuse_other_formats, suffix_of

_FIELD = rb"[A-Za-z][\w.-]*:[^\n]*\n(?:[ \t][^\n]*\n)*"
_HEADER_BLOCK = re.compile(rb"(?:\xef\xbb\xbf)?(?:From [^\n]*\n)?((?:%s)+)" % _FIELD)
_MAIL_FIELD = re.compile(
    rb"(?im)^(?:from|to|subject|date|received|return-path|delivered-to|message-id|mime-version):"
)
_MBOX_START = re.compile(rb"\s*From [^\n]*\n>?[A-Za-z][\w.-]*[: ]")
_ENVELOPE = rb"From \S+ +\w{3} \w{3} [ \d]\d [^\n]*\n"
_MBOX_SEPARATOR = re.compile(rb"\n\r?\n%s[\w-]+:" % _ENVELOPE)


def looks_like_mail(head: bytes) -> bool:
    """A line of text may begin `Subject:`, so it takes two fields, or one and a blank line."""
    block = _HEADER_BLOCK.match(head[:65536])
    if not block:
        return False
    fields = {name.lower() for name in _MAIL_FIELD.findall(block[1])}
    is_closed = head[block.end() : block.end() + 2].startswith((b"\n", b"\r\n"))
    is_routed = bool(fields - {b"subject:", b"date:", b"to:", b"from:"})
    has_envelope = re.match(_ENVELOPE, head) is not None
    return len(fields) > 1 or is_routed or has_envelope or (bool(fields) and is_closed)


def mail_record(source: str, raw: bytes) -> Record:
    from spamlogit.loader.mail import mail_text

    return Record(source, mail_text(raw), is_mail=True)


def read_mail_file(stream: io.BufferedReader, path: str) -> Iterator[Record] | None:
    """The mail in an mbox or a single-mail file; None if it is neither."""
    head, suffix = stream.peek(4096), suffix_of(path)
    if b"\n" not in head:
        head = head.replace(b"\r", b"\n")
        if re.match(_ENVELOPE, head):
            raise SpamlogitError(
                f"{path}: this mbox's lines end in CR; convert it with `tr '\\r' '\\n'`"
            )
    if (
        suffix != ".eml"
        and _MBOX_START.match(head)
        and (suffix == ".mbox" or looks_like_mail(head.lstrip()))
    ):
        return _read_mbox(stream, path)
    if suffix == ".eml" or looks_like_mail(head):
        return iter([mail_record(path, stream.read(MAIL_BYTES))])
    return None


def _read_mbox(stream: io.BufferedReader, path: str) -> Iterator[Record]:
    import mailbox
    import shutil
    import tempfile

    if isinstance(stream.raw, io.FileIO) and os.path.isfile(path):
        box = mailbox.mbox(path, create=False)
    else:  # `mailbox` seeks, which a pipe or gzip cannot; it keeps the copy open, but unnamed
        with tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            box = mailbox.mbox(copy.name, create=False)
    with contextlib.closing(box):
        for number, key in enumerate(box.iterkeys(), 1):
            yield mail_record(f"{path}:{number}", box.get_file(key).read(MAIL_BYTES))


def read_folder(path: str, encoding: str, include_new: bool) -> Iterator[Record]:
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
            yield from _read_file(file, "utf-8", is_mail=True)


def _list(path: str) -> tuple[list[str], list[str]]:
    """The files and the folders in a folder, by name, without the hidden ones."""
    try:
        names = sorted(name for name in os.listdir(path) if not name.startswith("."))
    except OSError as error:
        raise SpamlogitError(f"{path}: cannot read it: {error.strerror}") from error
    paths = [os.path.join(path, name) for name in names]
    return [p for p in paths if not os.path.isdir(p)], [p for p in paths if os.path.isdir(p)]


def _read_file(path: str, encoding: str, is_mail: bool) -> Iterator[Record]:
    """One message, unless the file is an mbox of several."""
    try:
        if not os.path.isfile(path):
            raise SpamlogitError(f"{path}: it is not a regular file")
        with open_bytes(path) as stream:
            raw = stream.read(MAIL_BYTES)
        is_mail = is_mail or suffix_of(path) == ".eml"
        if not is_mail and raw.startswith(b"From ") and _MBOX_SEPARATOR.search(raw):
            with open_bytes(path) as stream:
                yield from _read_mbox(stream, path)
        elif is_mail or looks_like_mail(raw):
            yield mail_record(path, raw)
        else:
            refuse_other_formats(io.BufferedReader(io.BytesIO(raw)), path)
            yield Record(path, raw.decode(encoding, KEEP_BYTES).lstrip("\ufeff").rstrip("\r\n"))
    except SpamlogitError as error:
        yield Record(path, "", problem=str(error).removeprefix(f"{path}: "))
