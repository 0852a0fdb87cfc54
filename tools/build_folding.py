"""Writes spamlogit/features/folding.txt from Unicode's data (`make folding`).

The table is part of the model format, so it is committed, not rebuilt at install time:
Unicode grows with every release, and a changed table changes the scores of saved models.
"""

import itertools
from pathlib import Path

import disarm
import regex
from fontTools import unicodedata as font_data

from spamlogit.features.folding import CODE_POINTS, Kind

TABLE = Path(__file__).parent.parent / "spamlogit" / "features" / "folding.txt"

BLANK = regex.compile(r"[\p{White_Space}\N{BRAILLE PATTERN BLANK}]")
# Accents that any script may borrow are decoration. The kana voicing marks spell other words.
INVISIBLE = regex.compile(
    r"[[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}\p{Me}"
    r"[\p{M}&&[\p{Script=Inherited}\p{Script=Cyrillic}]]]--[\u3099\u309a]]",
    regex.V1,
)
# Arabic, Hebrew, Indic and Han letters stay themselves, even those that resemble a Latin one.
MAY_IMITATE_LATIN = regex.compile(
    r"[\p{Cased}\p{So}\p{Script=Latin}\p{Script=Lisu}\p{Script=Canadian_Aboriginal}]"
)
KINDS = [
    (regex.compile(r"[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]"), Kind.SYMBOL),
    (regex.compile(r"[0-9]"), Kind.DIGIT),
    (regex.compile(r"\p{M}"), Kind.MARK),
    (regex.compile(r"\p{L}"), Kind.LETTER),
]
FIRST_FLAG_LETTER = 0x1F1E6
script_numbers: dict[str, int] = {}


def plain_form(char: str) -> str:
    """The character without its font, width, circle or accents, where that leaves just one."""
    plain = INVISIBLE.sub("", disarm.normalize(char, form="NFKD"))
    plain = disarm.normalize(plain, form="NFC")
    if len(plain) == 3 and plain[0] + plain[2] == "()":
        return plain[1]
    return plain if len(plain) == 1 and not plain.isspace() else char


def lower_case(char: str) -> str:
    folded = disarm.fold_case(char)
    return folded if len(folded) == 1 else char.lower()[0]


def look_alike(char: str) -> str | None:
    """The ASCII letter or punctuation mark that Unicode's confusables data pairs with it."""
    if 0 <= ord(char) - FIRST_FLAG_LETTER < 26:
        return chr(ord("a") + ord(char) - FIRST_FLAG_LETTER)
    twin = disarm.normalize_confusables(char)
    if MAY_IMITATE_LATIN.match(char) and regex.fullmatch("[A-Za-z]", twin):
        return twin.lower()
    if regex.match(r"\p{P}", char) and regex.fullmatch("['.,-]", twin):
        return twin
    return None


def fold(char: str) -> str:
    if regex.match(r"\p{Cs}", char):
        return "\N{REPLACEMENT CHARACTER}"
    if char.isdecimal():
        return str(int(char))
    plain = plain_form(char)
    small = lower_case(plain)
    if plain.isascii():
        return small
    # A Cyrillic capital follows its small letter, so Russian reads the same in either case.
    # A Greek one cannot: capital eta passes for H, and small eta for n.
    if regex.match(r"\p{Script=Cyrillic}", plain):
        return look_alike(small) or small
    return look_alike(plain) or look_alike(char) or look_alike(small) or small


def script_number(char: str) -> int:
    """Of a letter as typed. Scripts are numbered as they first appear, so Latin is 1."""
    script = font_data.script(char).replace("Kana", "Hira")  # Japanese mixes the two
    if script == "Zyyy" or not regex.match(r"\p{L}", char):
        return 0
    return script_numbers.setdefault(script, len(script_numbers) + 1)


def entry(code_point: int) -> tuple[int, int, int]:
    """The kind of a code point, its script, and the distance to the one that it folds to."""
    char = chr(code_point)
    if BLANK.match(char):
        return Kind.SPACE, 0, ord(" ") - code_point
    if INVISIBLE.match(char):
        return Kind.INVISIBLE, 0, 0
    folded = fold(char)
    kind = next((kind for pattern, kind in KINDS if pattern.match(folded)), Kind.SYMBOL)
    if kind == Kind.LETTER and regex.match(r"\p{Uppercase}", plain_form(char)):
        kind = Kind.CAPITAL
    return kind, script_number(plain_form(char)), ord(folded) - code_point


def main() -> None:
    runs = itertools.groupby(map(entry, range(CODE_POINTS)))
    lines = [f"{len(list(run))} {kind:d} {script} {shift}\n" for (kind, script, shift), run in runs]
    credit = f"# Derived from Unicode {disarm.UNICODE_VERSION} data, (c) Unicode, Inc."
    TABLE.write_text(
        f"{credit} Each run of code points: length, kind, script, shift.\n" + "".join(lines)
    )


if __name__ == "__main__":
    main()
