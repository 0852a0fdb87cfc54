"""Adds an entry to a rules file, or takes one out. Its comments and layout stay."""

import os
import re
import secrets
import threading
from pathlib import Path

import tomlkit

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.safe_write import PathLike, replacing
from spamlogit.rules.file import load_rules

_ONE_AT_A_TIME = threading.Lock()


def set_listed(path: PathLike, name: str, entry: str, *, is_listed: bool) -> bool:
    """`name` is such as `block.links`. Returns whether that changed anything."""
    table, key = name.split(".")
    with _ONE_AT_A_TIME:
        load_rules(path)  # a file with a mistake is its owner's to fix
        document = tomlkit.parse(Path(path).read_bytes().decode("utf-8-sig"))
        entries = document.setdefault(table, tomlkit.table()).setdefault(key, tomlkit.array())
        places = [place for place, each in enumerate(entries) if each.strip() == entry]
        if bool(places) == is_listed:
            return False
        if is_listed:
            entries.append(entry)
        # The library would delete the comments near an entry too. So it only marks the entry.
        mark = secrets.token_hex(16)
        for place in places:
            entries[place] = mark
        with replacing(path, _without(mark, document.as_string()).encode()) as draft:
            try:
                load_rules(draft)
            except SpamlogitError as error:
                raise SpamlogitError(str(error).replace(draft, os.fspath(path))) from None
    return True


def _without(mark: str, text: str) -> str:
    """Takes out each entry with that value, and one comma."""
    entry = f'"{mark}"'
    for pattern, rest in [
        (rf"(?m)^[ \t]*+{entry}[ \t]*+,[ \t]*+\r?\n", ""),  # a line of its own
        (rf"{entry}[ \t]*+,[ \t]*+", ""),
        (rf"{entry}((?:\s|#[^\n]*+)*+),", r"\1"),  # the comma begins a later line
        (rf"(?m)^[ \t]*+{entry}[ \t]*+\r?\n", ""),  # the last one
        (rf"(?:,[ \t]*+)?{entry}", ""),
    ]:
        text = re.sub(pattern, rest, text)
    return text
