"""The clues in a mail's header.

Only the fields that are listed here are read. Any other might be another filter's verdict, and a
model that had learnt one would need it.
"""

import re
import string
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

from spamlogit.senders.clues import Clues, Field, Identities, Identity

FIELD_BYTES, MOST_HOPS = 500, 12
# A header with none of these says nothing of who sent the mail.
_NAMING_A_SENDER = {b"from", b"sender", b"return-path", b"received", b"message-id"}

_HOST_OR_ADDRESS = re.compile(rb"(?<![\w.=-])([\w.=-]++@)?([\w-]++(?:\.[\w-]++)++)")
_IPV4 = re.compile(rb"(\d{1,3}\.\d{1,3})\.\d{1,3}(?=\.\d{1,3}$)")
_TAG = re.compile(rb"\+[\w.=-]{0,64}+(?=@)")  # a filter may deliver spam to `kim+spam@`
_LOOPBACK = b"[127.", b"[::1]", b"[ipv6:::1]"
_IP = re.compile(rb"[\[(](?:ipv6:)?(\d++(?:\.\d++){3}|[\da-f]*+:[\da-f:.]++)[\])]")
_RECEIVERS_END = re.compile(rb" id | for |\(envelope-")
_IN_A_FILTERS_NAME = b"spam", b"junk", b"quarantin", b"amavis"
_AFTER_AT = re.compile(rb"@([\w.-]++)")
_BOUNDARY = re.compile(rb'(?i)boundary="?([^";]*)')
_ZONE = re.compile(rb"\d:\d\d(?::\d\d)? *(.*)")
_SIGNER = re.compile(rb"(?:^|;)\s*([ds]\s*=[^;]*)")
_SIGNS = bytes(code for code in range(256) if not bytes([code]).isalnum())
_DIGITS, _LETTERS = string.digits.encode(), string.ascii_letters.encode()
_TO_WORDS = bytes.maketrans(_DIGITS + _SIGNS, b"0" * 10 + b" " * len(_SIGNS))
_TO_SHAPE = bytes.maketrans(_DIGITS + _LETTERS, b"0" * 10 + b"a" * 26 + b"A" * 26)

# Each reader returns what an explanation shows of a value, and the value's tokens.
_Reading = tuple[bytes, list[bytes]]


def _words_and_hosts(value: bytes) -> _Reading:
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


def _list_id(value: bytes) -> _Reading:
    return _words_and_hosts(value.rpartition(b"<")[2].partition(b">")[0])


def _hop(value: bytes) -> _Reading:
    without_date = value.rpartition(b";")[0] or value
    return _words_and_hosts(without_date.replace(b"<", b" "))


def _hosts_of_ids(value: bytes) -> _Reading:
    return _words_and_hosts(b" ".join(_AFTER_AT.findall(value)))


def _message_id(value: bytes) -> _Reading:
    """Its shape tells which program made it."""
    shown, tokens = _hosts_of_ids(value)
    shape = bytes([kind for kind, _ in groupby(value.partition(b"@")[0].translate(_TO_SHAPE))])
    return shown, [*tokens, b"shape " + shape]


def _content_type(value: bytes) -> _Reading:
    tokens = _BOUNDARY.sub(b"boundary", value).lower().translate(_TO_WORDS).split()
    tokens += [b"shape " + re.sub(rb"[^\W_]+", b"a", found) for found in _BOUNDARY.findall(value)]
    return value.partition(b";")[0], tokens


def _time_zone(value: bytes) -> _Reading:
    zone = b"".join(_ZONE.findall(value)[:1])
    return zone, [b"zone " + zone]


def _signer(value: bytes) -> _Reading:
    return _words_and_hosts(b" ".join(_SIGNER.findall(value)).replace(b"=", b" "))


def _only_its_place(value: bytes) -> _Reading:
    return b"", []


_READERS_BY_NAME: dict[str, Callable[[bytes], _Reading]] = {
    **dict.fromkeys(("From", "Sender", "Reply-To", "To", "Cc", "Return-Path"), _words_and_hosts),
    **dict.fromkeys(("List-Unsubscribe", "List-Post", "Mailing-List"), _words_and_hosts),
    **dict.fromkeys(("Precedence", "X-Mailer", "User-Agent", "MIME-Version"), _words_and_hosts),
    **dict.fromkeys(("Content-Transfer-Encoding", "Content-Disposition"), _words_and_hosts),
    **dict.fromkeys(("In-Reply-To", "References"), _hosts_of_ids),
    **dict.fromkeys(("List-Help", "List-Subscribe", "List-Archive"), _only_its_place),
    "List-Id": _list_id,
    "Received": _hop,
    "Message-ID": _message_id,
    "Content-Type": _content_type,
    "Date": _time_zone,
    "DKIM-Signature": _signer,
}
_READERS = {name.lower().encode(): (name, read) for name, read in _READERS_BY_NAME.items()}


def mail_clues(header: Mapping[bytes, Sequence[bytes]]) -> Clues | None:
    """`header` has the values of each field by its lower-case name, in the mail's own order."""
    if _NAMING_A_SENDER.isdisjoint(header):
        return None
    fields = _fields_of(header)
    return Clues.of(fields, Identities(_identity(fields)), is_of_mail=True) if fields else None


def _fields_of(header: Mapping[bytes, Sequence[bytes]]) -> list[Field]:
    fields, previous = list[Field](), b""
    for key, values in header.items():
        if key == b"received":
            lines = [b" ".join(line[:FIELD_BYTES].split()) for line in values[: 4 * MOST_HOPS]]
            if hops := [line for line in lines if not _is_own_hop(line.lower())][:MOST_HOPS]:
                fields += [_field(key, hop, previous) for hop in hops]
                previous = key
        elif key in _READERS:
            fields.append(_known_field(key, values[0][:FIELD_BYTES], previous))
            previous = key
    return fields


def _is_own_hop(hop: bytes) -> bool:
    """It is inside one machine, or a filter added it. Junk may have those when no ham does.

    The sender chooses its HELO and its envelope, so nothing in those may make a hop look so.
    """
    client, _, rest = (b" " + hop).partition(b" by ")
    addresses = _IP.findall(client) if any(map(client.__contains__, _LOOPBACK)) else []
    if addresses and all(address.startswith(b"127.") or address == b"::1" for address in addresses):
        return True
    receiver = _RECEIVERS_END.split(rest, 1)[0]
    return any(map(receiver.__contains__, _IN_A_FILTERS_NAME))


def _field(key: bytes, value: bytes, previous: bytes) -> Field:
    name, read = _READERS[key]
    shown, tokens = read(value)
    # That a field is there counts, and so does the order in which a program writes them.
    tokens += b"is there", b"follows " + previous
    return Field.of(name, shown.decode(errors="replace"), tokens)


@lru_cache(maxsize=1024)  # most of a mail's fields are those of some mail shortly before
def _known_field(key: bytes, value: bytes, previous: bytes) -> Field:
    return _field(key, b" ".join(value.split()), previous)


def _identity(fields: Sequence[Field]) -> Identity:
    """The From address is easy to forge, so it counts only together with its usual route.

    No server on the way changes any of these fields.
    """
    shown = {field.name: field.shown for field in fields}
    address = shown.get("From", "")
    if "@" not in address or address == shown.get("To"):  # spam likes to come "from" its reader
        return Identity()
    labels = shown.get("Message-ID", "").split(".")  # a large sender has many hosts in one domain
    route = shown.get("List-Id") or (".".join(labels[-2:]) if len(labels) > 1 else "")
    return Identity("From", address, together_with=route)
