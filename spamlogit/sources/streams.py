"""Opens a file or standard input as bytes, and refuses what is plainly not text."""

import contextlib
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from typing import cast

from spamlogit.base.errors import SpamlogitError, parameter

STDIN = "-"
_SAVE_AS_CSV = "a spreadsheet workbook; save it as xlsx or CSV, and name that file itself"
NOT_TEXT = [
    (rb"(?s)PK\x03\x04.*(\[Content_Types\]\.xml|xl/|docProps/|opendocument\.spread)", _SAVE_AS_CSV),
    (rb"\xd0\xcf\x11\xe0", _SAVE_AS_CSV),
    (rb"PK(\x03\x04|\x05\x06)", "a zip file; unpack it and give the files inside"),
    (rb"(?s).{257}ustar[ \0]", "a tar archive; unpack it and give the files inside"),
    (rb"\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|7z\xbc\xaf", "compressed, but not by gzip; unpack it"),
    (rb"%PDF-", "a PDF document; give the messages as a table"),
    (rb"PAR1\x15", "a Parquet file; name it by itself"),
    (rb"(?s)\x80.{1,40}spamlogit model", f"a model; name a model with {parameter('model')}"),
    (
        rb"(?is)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head)[ >]",
        "an HTML page; download the raw file, not the page that shows it",
    ),
    (
        rb"(\xef\xbb\xbf)?\s*<(\?xml|rss|feed|smses)\s",
        "XML, which is not read; export the messages as CSV or JSON (from WordPress, with "
        "`wp comment list --status=all,spam --fields=comment_content,comment_approved "
        "--format=csv`)",
    ),
]


def name_of(path: str) -> str:
    return "standard input" if path == STDIN else path


def suffix_of(path: str) -> str:
    return os.path.splitext(path.lower().removesuffix(".gz"))[1]


def standard_input() -> io.BufferedReader:
    if sys.stdin is None:
        raise SpamlogitError("standard input is closed; pipe messages in, or name a file")
    return cast(io.BufferedReader, sys.stdin.buffer)


@contextlib.contextmanager
def open_bytes(path: str) -> Iterator[io.BufferedReader]:
    """Unpacks gzip. A failure to read, then or later, becomes an error that names the file."""
    try:
        with contextlib.ExitStack() as stack:
            stream = standard_input() if path == STDIN else stack.enter_context(open(path, "rb"))
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = io.BufferedReader(gzip.GzipFile(fileobj=stream))
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SpamlogitError(f"{name_of(path)}: the gzip file is incomplete or damaged") from error
    except FileNotFoundError as error:
        raise SpamlogitError(f"{path}: no such file or folder") from error
    except OSError as error:
        raise SpamlogitError(f"{name_of(path)}: cannot read it: {error.strerror}") from error


def refuse_other_formats(stream: io.BufferedReader, path: str) -> None:
    head = stream.peek(4096)[:4096]
    for signature, description in NOT_TEXT:
        if re.match(signature, head):
            raise SpamlogitError(f"{name_of(path)}: this is {description}")
