"""Who a mail says that it is from, and whether the receiving server has proved it (RFC 8601)."""

import re
from collections.abc import Iterator
from functools import cached_property

from spamlogit.base.names import name_key
from spamlogit.mail.header_comments import QUOTED, without_comments

HEADER_BYTES, FIELD_CHARS = 200_000, 2_000
MOST_REFERENCES = 100

_END_OF_HEADER = re.compile(rb"\n\r?\n")
_ADDRESS = re.compile(r"""[^\s<>(),;:"@]{1,64}@[^\s<>(),;:"@]{1,255}""")
_MESSAGE_ID = re.compile(r"<[^\s<>]{1,500}>")
_WORD = re.compile(rf"(?:{QUOTED}|[^\s\"=;])++|[=;]")


class Headers:
    """The fields of a raw mail that rules and the journal go by, read as they are asked for."""

    def __init__(self, raw: bytes) -> None:
        end = _END_OF_HEADER.search(raw, 0, HEADER_BYTES)
        self._is_whole = end is not None or len(raw) < HEADER_BYTES
        self._header = "\n" + raw[: end.start() if end else HEADER_BYTES].decode(errors="replace")

    def fields(self, name: str) -> list[str]:
        """From the top down."""
        found = re.findall(rf"(?i)\n{name}[ \t]*+:(.*+(?:\n[ \t].*+)*+)", self._header)
        return [" ".join(value.split()) for value in found]

    def addresses(self, name: str) -> list[str]:
        """Returns the key of each address, but of none in a display name or a comment."""
        found = []
        for value in self.fields(name)[:10]:
            plain = re.sub(QUOTED, " ", without_comments(value[: 50 * FIELD_CHARS]))
            found += _ADDRESS.findall(re.sub(r"(?:^|(?<=,))[^<>,]*+<", " ", plain).lower())
        return list(map(name_key, found))

    @cached_property
    def senders(self) -> list[str]:
        return self.addresses("from")

    @property
    def sender(self) -> str | None:
        return next(iter(self.senders), None)

    @cached_property
    def sole_sender(self) -> str | None:
        """None wherever two programs might disagree about who it is."""
        from email import policy

        fields = self.fields("from")
        if len(fields) != 1 or len(self.senders) != 1 or len(fields[0]) > FIELD_CHARS:
            return None
        if not self._is_whole or re.search(r"(?i)\rfrom", self._header):
            return None
        try:
            (address,) = policy.default.header_factory("from", fields[0]).addresses
        except Exception:  # the parser fails in many ways on what is malformed
            return None
        is_agreed = address.addr_spec.isascii() and address.addr_spec.lower() == self.sender
        return self.sender if is_agreed else None

    @property
    def message_id(self) -> str | None:
        return next((value[:FIELD_CHARS] for value in self.fields("message-id") if value), None)

    @property
    def mailing_list(self) -> str | None:
        for value in self.fields("list-id") or self.fields("(?:x-)?mailing-list"):
            return value.rpartition("<")[2].partition(">")[0].lower()[:FIELD_CHARS] or None
        return None

    @property
    def replies_to(self) -> list[str]:
        references = " ".join(self.fields("(?:in-reply-to|references)"))
        return _MESSAGE_ID.findall(references)[-MOST_REFERENCES:]

    @property
    def sent_marks(self) -> list[str]:
        """Of a mail that the user sent: its recipients and its Message-ID.

        Not the user's own address, which spam likes to forge.
        """
        recipients = [a for a in self.addresses("(?:to|cc|bcc)") if a not in self.senders]
        return recipients + _MESSAGE_ID.findall(self.message_id or "")

    def is_proven(self, authserv_id: str | None) -> bool:
        """Whether that server's topmost results vouch for the sole sender's domain."""
        if authserv_id is None or self.sole_sender is None:
            return False
        domain = self.sole_sender.rpartition("@")[2]
        for value in self.fields("authentication-results"):
            server, *results = _clauses(value)
            if server[:1] and server[0].strip('"').lower() == authserv_id:
                return any(_proves(result, domain) for result in results)
        return False


def _clauses(value: str) -> Iterator[list[str]]:
    """The words between each two semicolons. An `=` is a word of its own."""
    clause: list[str] = []
    for word in [*_WORD.findall(without_comments(value[: 10 * FIELD_CHARS])), ";"]:
        if word == ";":
            yield clause
            clause = []
        else:
            clause.append(word)


def _proves(clause: list[str], domain: str) -> bool:
    if clause[1:2] != ["="] or [word.lower() for word in clause[2:3]] != ["pass"]:
        return False
    # A value ends at a space, so that an address with an `=` in it stays whole.
    pairs = re.findall(
        rf"(?:^| )([\w.-]++)=((?:{QUOTED}|[^ ])++)", " ".join(clause).replace(" = ", "=")
    )
    properties: dict[str, str] = {name.lower(): value for name, value in reversed(pairs)}

    def domain_in(name: str) -> str:
        return properties.get(name, "").rpartition("@")[2].strip('"').lower()

    match clause[0].partition("/")[0].lower():
        case "dmarc":
            return domain_in("header.from") == domain
        case "dkim":
            return _are_aligned(domain_in("header.d") or domain_in("header.i"), domain)
        case "spf":
            return _are_aligned(domain_in("smtp.mailfrom"), domain)
    return False


def _are_aligned(proven: str, domain: str) -> bool:
    """One lies within the other. Siblings would need the list of public suffixes."""
    return "." in proven and (f".{domain}".endswith(f".{proven}") or proven.endswith(f".{domain}"))
