"""Transfer encodings, charsets and encoded words, undone as mail clients undo them."""

import binascii
import codecs
import contextlib
import re
from functools import lru_cache

import webencodings

from spamlogit.mail.spacing import single_spaced

# Mail labelled with the first is often written in the second, which contains it.
_SUPERSETS = {
    "gbk": "gb18030",
    "big5": "big5hkscs",
    "euc-kr": "cp949",
    "shift_jis": "cp932",
    "iso-2022-jp": "iso2022_jp_ext",
}
# Mail clients take these labels, though browsers do not.
_MAIL_ONLY = {
    "utf-7": "utf-7",
    "iso-2022-kr": "iso2022_kr",
    "hz-gb-2312": "hz",
    "cp850": "cp850",
    "ibm850": "cp850",
    "cp874": "cp874",
    "cp932": "cp932",
    "cp936": "gb18030",
    "cp949": "cp949",
    "cp950": "big5hkscs",
}
_SAY_NOTHING = ("us-ascii", "ascii", "ansi_x3.4-1968")  # senders' default, whatever they send
_UNDECLARED = "iso2022_jp_ext", "utf-8"  # both read plain ASCII as it is
_KEEPING_ASCII = None, "utf-8", "cp1252"
_BOMS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}

_LABEL = re.compile(rb"[\w.:-]+")
_NOT_BASE64 = re.sub(rb"[A-Za-z0-9+/=]", b"", bytes(range(256)))
# What a mailing list appends: a rule, or a paragraph that is not base64.
_FOOTER = re.compile(rb"\n(?=--|__)|\n\n(?![A-Za-z0-9+/=]*+[ \t]*+(?:\n|\Z))")
_BASE64_LINE = re.compile(rb"(?m)^[A-Za-z0-9+/=]{4,}+(?=[ \t]*+$)")
_ENCODED_WORD = rb"=\?([^?\s]*+)\?([bBqQ])\?([^?]*+)\?="
_ENCODED_WORDS = re.compile(rb"(%s(?:\s*+%s)*+)" % ((re.sub(rb"[()]", b"", _ENCODED_WORD),) * 2))


@lru_cache(maxsize=64)
def codec_for(charset: bytes) -> str | None:
    """By the WHATWG Encoding Standard's labels. Python's own differ between its versions."""
    found = _LABEL.search(charset.removeprefix(b"3D"))  # its header was quoted once too often
    label = found[0].decode().lower() if found else ""
    if label in _MAIL_ONLY:
        return _MAIL_ONLY[label]
    encoding = None if label in _SAY_NOTHING else webencodings.lookup(label)
    if encoding is None or encoding.name in ("replacement", "x-user-defined"):
        return None
    return _SUPERSETS.get(encoding.name, encoding.codec_info.name)


def decode_text(data: bytes, charset: bytes = b"", *, utf_8_first: bool = False) -> str:
    """With no usable charset it is the first that it can be of a few, or else Windows-1252."""
    codec = codec_for(charset)
    if data.isascii():
        if codec in _KEEPING_ASCII and b"\x1b" not in data:  # most mail, and many times as fast
            return data.decode()
    else:
        codec = next((name for bom, name in _BOMS.items() if data.startswith(bom)), codec)
    for undeclared in _UNDECLARED if codec is None or utf_8_first else ():
        with contextlib.suppress(UnicodeError):
            return data.decode(undeclared)
    is_jis = codec in ("euc_jp", "iso2022_jp_ext")
    return data.decode(codec or "cp1252", "spamlogit-jis" if is_jis else "replace")


def _with_vendors_characters(error: UnicodeError) -> tuple[str, int]:
    """Python's EUC-JP and ISO-2022-JP lack NEC's and IBM's rows, which its Shift JIS has."""
    assert isinstance(error, UnicodeDecodeError)
    with contextlib.suppress(ValueError):
        row, cell = ((byte & 0x7F) - 0x21 for byte in error.object[error.start : error.start + 2])
        if row in (12, 88, 89, 90, 91) and 0 <= cell < 94:
            lead, trail = divmod(row * 94 + cell, 188)
            pair = lead + (0x81 if lead < 0x1F else 0xC1), trail + (0x40 if trail < 0x3F else 0x41)
            return bytes(pair).decode("cp932"), error.start + 2
    return "\N{REPLACEMENT CHARACTER}", error.end


codecs.register_error("spamlogit-jis", _with_vendors_characters)


def header_text(value: bytes, charset: bytes = b"") -> str:
    """`charset`, the body's, is for raw 8-bit text."""
    if value.isascii() and b"=?" not in value and b"\x1b" not in value:
        return single_spaced(value.decode())
    pieces = _ENCODED_WORDS.split(value)
    text = "".join(
        _decode_words(piece) if at % 2 else decode_text(piece, charset, utf_8_first=True)
        for at, piece in enumerate(pieces)
    )
    return single_spaced(text)


def _decode_words(words: bytes) -> str:
    """Neighbours are decoded together, since senders cut words in the middle of a character."""
    runs: list[tuple[bytes, bytearray]] = []
    for charset, kind, data in re.findall(_ENCODED_WORD, words):
        if not runs or runs[-1][0] != charset.lower():
            runs.append((charset.lower(), bytearray()))
        runs[-1][1].extend(_base64(data) if kind in b"bB" else binascii.a2b_qp(data, header=True))
    return "".join(decode_text(bytes(data), charset) for charset, data in runs)


def undo_transfer_encoding(body: bytes, encoding: bytes) -> bytes:
    if not encoding:
        return body
    encoding = b"".join(_LABEL.findall(re.sub(rb"\([^()]*+\)?", b" ", encoding.lower()))[:1])
    if encoding.startswith((b"base64", b"x-base64")):
        body = body.strip()
        footer = body[found.start() :] if (found := _FOOTER.search(body)) else b""
        # A client decodes past a rule. What follows one is read both ways if it may be either.
        goes_on = sum(map(len, _BASE64_LINE.findall(footer))) >= 40
        return _base64(body if goes_on else body[: len(body) - len(footer)]) + footer
    if b"quoted-printable" in encoding:
        return binascii.a2b_qp(re.sub(rb"=[ \t]++\n", b"=\n", body))
    if b"uue" in encoding:
        with contextlib.suppress(binascii.Error):
            lines = body.partition(b"begin ")[2].partition(b"\nend")[0].splitlines()[1:]
            return b"".join(map(binascii.a2b_uu, filter(None, lines))) or body
    return body


def _base64(data: bytes) -> bytes:
    """`binascii` gets only whole, clean groups: its versions disagree about anything else."""
    runs = filter(None, data.translate(None, _NOT_BASE64).split(b"="))
    whole = (run[:-1] if len(run) % 4 == 1 else run + b"=" * (-len(run) % 4) for run in runs)
    return b"".join(map(binascii.a2b_base64, whole))
