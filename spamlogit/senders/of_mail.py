"""The clues in a mail's header.

Only the fields that are listed here are read. Any other might be another filter's verdict, and a
model that had learnt one would need it.
"""

import re
from collections.abc import Callable, Sequence

from spamlogit import kernel
from spamlogit.senders import header_tokens as tokens
from spamlogit.senders.clues import Clues, Field, Identities, Identity

FIELD_BYTES, MOST_HOPS = 500, 12
# A header with none of these says nothing of who sent the mail.
_NAMING_A_SENDER = {b"from", b"sender", b"return-path", b"received", b"message-id"}

_LOOPBACK = b"[127.", b"[::1]", b"[ipv6:::1]"
_IP = re.compile(rb"[\[(](?:ipv6:)?(\d++(?:\.\d++){3}|[\da-f]*+:[\da-f:.]++)[\])]")
_RECEIVERS_END = re.compile(rb" id | for |\(envelope-")
_IN_A_FILTERS_NAME = b"spam", b"junk", b"quarantin", b"amavis"

_READERS_BY_NAME: dict[str, Callable[[bytes], tokens.Reading]] = {
    **dict.fromkeys(
        ("From", "Sender", "Reply-To", "To", "Cc", "Return-Path"), tokens.words_and_hosts
    ),
    **dict.fromkeys(("List-Unsubscribe", "List-Post", "Mailing-List"), tokens.words_and_hosts),
    **dict.fromkeys(
        ("Precedence", "X-Mailer", "User-Agent", "MIME-Version"), tokens.words_and_hosts
    ),
    **dict.fromkeys(("Content-Transfer-Encoding", "Content-Disposition"), tokens.words_and_hosts),
    **dict.fromkeys(("In-Reply-To", "References"), tokens.hosts_of_ids),
    **dict.fromkeys(("List-Help", "List-Subscribe", "List-Archive"), tokens.only_its_place),
    "List-Id": tokens.list_id,
    "Received": tokens.hop,
    "Message-ID": tokens.message_id,
    "Content-Type": tokens.content_type,
    "Date": tokens.time_zone,
    "DKIM-Signature": tokens.signer,
}
_READERS = {name.lower().encode(): (name, read) for name, read in _READERS_BY_NAME.items()}
_KINDS = {key: (name, tokens.READERS.index(read)) for key, (name, read) in _READERS.items()}


def mail_clues(header: dict[bytes, list[bytes]]) -> Clues | None:
    """`header` has the values of each field by its lower-case name, in the mail's own order."""
    if _NAMING_A_SENDER.isdisjoint(header):
        return None
    fields = _fields_of(header)
    return Clues.of(fields, Identities(_identity(fields)), is_of_mail=True) if fields else None


def _fields_of(header: dict[bytes, list[bytes]]) -> list[Field]:
    if kernel.compiled:
        return kernel.compiled.sender_fields(header, _KINDS)  # as plain tuples
    fields, previous = list[Field](), b""
    for key, values in header.items():
        if key == b"received":
            lines = [b" ".join(line[:FIELD_BYTES].split()) for line in values[: 4 * MOST_HOPS]]
            if hops := [line for line in lines if not _is_own_hop(line.lower())][:MOST_HOPS]:
                fields += [_field(key, hop, previous) for hop in hops]
                previous = key
        elif key in _READERS:
            fields.append(_field(key, b" ".join(values[0][:FIELD_BYTES].split()), previous))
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
    shown, found = read(value)
    # That a field is there counts, and so does the order in which a program writes them.
    found += b"is there", b"follows " + previous
    return Field.of(name, shown.decode(errors="replace"), found)


def _identity(fields: Sequence[Field]) -> Identity:
    """The From address is easy to forge, so it counts only together with its usual route.

    No server on the way changes any of these fields.
    """
    shown = {name: text for name, text, _ in fields}
    address = shown.get("From", "")
    if "@" not in address or address == shown.get("To"):  # spam likes to come "from" its reader
        return Identity()
    labels = shown.get("Message-ID", "").split(".")  # a large sender has many hosts in one domain
    route = shown.get("List-Id") or (".".join(labels[-2:]) if len(labels) > 1 else "")
    return Identity("From", address, together_with=route)
