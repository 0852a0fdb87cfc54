"""Apple Mail's own store: one .emlx file a mail, which is a byte count, the mail, and a plist."""

import os
import re

from spamlogit.base.errors import SpamlogitError

DELETED_FLAG = 0b10

_BYTE_COUNT = re.compile(rb"(\d{1,12}) *\r?\n")
_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})</integer>")


def unpack_emlx(data: bytes, path: str) -> bytes | None:
    """The mail, or None for one that is marked deleted."""
    if not (count := _BYTE_COUNT.match(data)):
        raise SpamlogitError(f"{path}: it does not begin with a byte count, as an .emlx file does")
    end = count.end() + int(count[1])
    flags = _FLAGS.search(data, end)
    return None if flags and int(flags[1]) & DELETED_FLAG else data[count.end() : end]


def emlx_files_under(mailbox: str) -> list[str]:
    """They lie some folders down. A folder `X.mbox` on the way is another mailbox."""
    found = []
    for folder, subfolders, names in os.walk(mailbox):
        subfolders[:] = [n for n in subfolders if not n.endswith(".mbox") and n != "Attachments"]
        found += [os.path.join(folder, name) for name in names if name.endswith(".emlx")]
    return sorted(found)
