"""Mail from one file: an mbox, or a single mail."""

import contextlib
import io
import os
import re
from collections.abc import Iterator

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.limits import MAIL_BYTES
from spamlogit.sources.mailboxes.recognise import ENVELOPE, MBOX_START, looks_like_mail
from spamlogit.sources.records import Record
from spamlogit.sources.streams import suffix_of


def read_mail_file(stream: io.BufferedReader, path: str) -> Iterator[Record] | None:
    """The mail in an mbox or a single-mail file; None if it is neither."""
    head, suffix = stream.peek(4096), suffix_of(path)
    if b"\n" not in head:
        head = head.replace(b"\r", b"\n")
        if re.match(ENVELOPE, head):
            raise SpamlogitError(
                f"{path}: this mbox's lines end in CR; convert it with `tr '\\r' '\\n'`"
            )
    if (
        suffix != ".eml"
        and MBOX_START.match(head)
        and (suffix == ".mbox" or looks_like_mail(head.lstrip()))
    ):
        return read_mbox(stream, path)
    if suffix == ".eml" or looks_like_mail(head):
        return iter([Record(path, stream.read(MAIL_BYTES))])
    return None


def read_mbox(stream: io.BufferedReader, path: str) -> Iterator[Record]:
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
            yield Record(f"{path}:{number}", box.get_file(key).read(MAIL_BYTES))
