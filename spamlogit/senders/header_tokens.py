"""The tokens in the value of each kind of header field. A value comes with single spaces."""

import re
import string
from itertools import groupby

_HOST_OR_ADDRESS = re.compile(rb"(?<![\w.=-])([\w.=-]++@)?([\w-]++(?:\.[\w-]++)++)")
_IPV4 = re.compile(rb"(\d{1,3}\.\d{1,3})\.\d{1,3}(?=\.\d{1,3}$)")
_TAG = re.compile(rb"\+[\w.=-]{0,64}+(?=@)")  # a filter may deliver spam to `kim+spam@`
_AFTER_AT = re.compile(rb"@([\w.-]++)")
_BOUNDARY = re.compile(rb'(?i)boundary="?([^";]*)')
_ZONE = re.compile(rb"\d:\d\d(?::\d\d)? *(.*)")
_SIGNER = re.compile(rb"(?:^|;)\s*([ds]\s*=[^;]*)")
_SIGNS = bytes(code for code in range(256) if not bytes([code]).isalnum())
_DIGITS, _LETTERS = string.digits.encode(), string.ascii_letters.encode()
_TO_WORDS = bytes.maketrans(_DIGITS + _SIGNS, b"0" * 10 + b" " * len(_SIGNS))
_TO_SHAPE = bytes.maketrans(_DIGITS + _LETTERS, b"0" * 10 + b"a" * 26 + b"A" * 26)

# Each reader returns what an explanation shows of a value, and the value's tokens.
Reading = tuple[bytes, list[bytes]]


def words_and_hosts(value: bytes) -> Reading:
    lowered = value.lower()
    if b"+" in lowered:
        lowered = _TAG.sub(b"", lowered)
    tokens, shown = lowered.translate(_TO_WORDS).split(), b""
    # An address in brackets comes first, since the name before it may look like one too.
    name, bracket, rest = lowered.partition(b"<")
    for mailbox, host in _HOST_OR_ADDRESS.findall(rest + bracket + name):
        if host[-1:].isalpha():
            tokens += host, mailbox + host
            shown = shown or mailbox + host
        elif network := _IPV4.match(host):
            tokens += network[0], network[1]  # its /24 and its /16
            shown = shown or host
    return shown or value, tokens


def list_id(value: bytes) -> Reading:
    return words_and_hosts(value.rpartition(b"<")[2].partition(b">")[0])


def hop(value: bytes) -> Reading:
    without_date = value.rpartition(b";")[0] or value
    return words_and_hosts(without_date.replace(b"<", b" "))


def hosts_of_ids(value: bytes) -> Reading:
    return words_and_hosts(b" ".join(_AFTER_AT.findall(value)))


def message_id(value: bytes) -> Reading:
    """Its shape tells which program made it."""
    shown, tokens = hosts_of_ids(value)
    shape = bytes([kind for kind, _ in groupby(value.partition(b"@")[0].translate(_TO_SHAPE))])
    return shown, [*tokens, b"shape " + shape]


def content_type(value: bytes) -> Reading:
    tokens = _BOUNDARY.sub(b"boundary", value).lower().translate(_TO_WORDS).split()
    tokens += [b"shape " + re.sub(rb"[^\W_]+", b"a", found) for found in _BOUNDARY.findall(value)]
    return value.partition(b";")[0], tokens


def time_zone(value: bytes) -> Reading:
    zone = b"".join(_ZONE.findall(value)[:1])
    return zone, [b"zone " + zone]


def signer(value: bytes) -> Reading:
    return words_and_hosts(b" ".join(_SIGNER.findall(value)).replace(b"=", b" "))


def only_its_place(value: bytes) -> Reading:
    return b"", []


# The kernel has them in this order.
READERS = (
    words_and_hosts,
    list_id,
    hop,
    hosts_of_ids,
    message_id,
    content_type,
    time_zone,
    signer,
    only_its_place,
)
