"""The ways in which spammers hide words. Each takes a text, the share to hide, and dice."""

from collections.abc import Callable
from random import Random

Disguise = Callable[[str, float, Random], str]


def _by_letter(change: Callable[[str], str]) -> Disguise:
    return lambda text, share, dice: "".join(
        change(char) if char.isascii() and char.isalpha() and dice.random() < share else char
        for char in text
    )


def _by_word(separator: str) -> Disguise:
    return lambda text, share, dice: " ".join(
        separator.join(word) if dice.random() < share else word for word in text.split()
    )


def _swap(letters: str, stand_ins: str) -> Disguise:
    table = str.maketrans(letters, stand_ins)
    return _by_letter(lambda char: char.translate(table))


def _shifted(first_capital: int, first_small: int) -> Disguise:
    return _by_letter(
        lambda char: chr(
            (first_capital if char.isupper() else first_small) + ord(char.lower()) - 97
        )
    )


DISGUISES: dict[str, Disguise] = {
    "zero-width characters": _by_letter(lambda char: char + "\u200b"),
    "soft hyphens and tags": _by_letter(lambda char: char + "\u00ad\U000e0061"),
    "combining marks": _by_letter(lambda char: char + "\u0301\u0336"),
    "Cyrillic look-alikes": _swap("acdehijkmopqstwxyABCEHKMOPTX", "асԁеһіјкморԛѕтԝхуАВСЕНКМОРТХ"),
    "Greek look-alikes": _swap("aikopvuABEHIKMNOPTXYZ", "αικορνυΑΒΕΗΙΚΜΝΟΡΤΧΥΖ"),
    "small capitals": _swap("abcdefghijklmnoprstuvwyz", "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ"),
    "mathematical letters": _shifted(0x1D400, 0x1D41A),
    "full-width letters": _shifted(0xFF21, 0xFF41),
    "s p a c e d words": _by_word(" "),
    "d.o.t.t.e.d words": _by_word("."),
    "digits for letters": _swap("oieastOIEAST", "013457013457"),
    "blanks in front": lambda text, share, dice: " \u200b\u00a0\t" * int(2500 * share) + text,
}
