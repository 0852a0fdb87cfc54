"""Writes into `moved.sieve` the folders from which `imap` learns no ham (`make sieve`)."""

import re
import textwrap
from pathlib import Path

from spamlogit.imap.folders import NAMES

SCRIPT = Path(__file__).parent.parent / "deploy/dovecot/sieve/moved.sieve"


def names_of(*kinds: str) -> str:
    """Sieve ignores the case of ASCII letters only, so each usual spelling is listed."""
    names = [name.strip() for kind in kinds for name in NAMES[kind].split(",")]
    spellings = (form for name in names for form in (name, name.capitalize(), name.title()))
    distinct = {spelling.encode().lower().decode(): None for spelling in spellings}
    unbroken = " ".join(f'"{name}",'.replace(" ", "\0") for name in distinct).rstrip(",")
    lines = textwrap.wrap(unbroken, 96, break_on_hyphens=False)
    return "".join(f"  {line}\n" for line in lines).replace("\0", " ")


def up_to_date(script: str) -> str:
    return re.sub(
        r"(?ms)(# Names of: ([a-z ]+)\n).*?^(?=\])",
        lambda found: found[1] + names_of(*found[2].split()),
        script,
    )


if __name__ == "__main__":
    SCRIPT.write_text(up_to_date(SCRIPT.read_text("utf-8")), "utf-8")
