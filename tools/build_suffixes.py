"""Writes the frozen copy of the Public Suffix List (`make folding`), without its comments."""

from importlib import metadata, resources
from pathlib import Path

TARGET = Path(__file__).parent.parent / "spamlogit" / "senders" / "public_suffixes.txt"
NOTICE = """\
// The rules of the Public Suffix List, https://publicsuffix.org/, from publicsuffixlist {}.
// This Source Code Form is subject to the terms of the Mozilla Public License, v. 2.0. If a copy of
// the MPL was not distributed with this file, You can obtain one at https://mozilla.org/MPL/2.0/.
"""


def main() -> None:
    text = resources.files("publicsuffixlist").joinpath("public_suffix_list.dat").read_text("utf-8")
    rules = [line.strip() for line in text.splitlines() if line.strip() and line[:2] != "//"]
    notice = NOTICE.format(metadata.version("publicsuffixlist"))
    TARGET.write_text(notice + "\n".join(rules) + "\n", "utf-8")


if __name__ == "__main__":
    main()
