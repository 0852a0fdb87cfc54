"""Who a mail says that it is from, and whom it is to."""

import re
from collections.abc import Iterator
from functools import cached_property

from spamlogit.base.names import exact_name, name_key
from spamlogit.mail.fields import field_pattern
from spamlogit.mail.header_comments import QUOTED, without_comments

HEADER_BYTES, FIELD_CHARS = 200_000, 2_000
MOST_REFERENCES = 100

_END_OF_HEADER = re.compile(rb"\n\r?\n")
_ADDRESS = re.compile(r"""[^\s<>(),;:"@]{1,64}@[^\s<>(),;:"@]{1,255}""")
_MESSAGE_ID = re.compile(r"<[^\s<>]{1,500}>")
_FIELD = re.compile(rf"\n{field_pattern()}")
_IN_BRACKETS_AT_END = re.compile(rf"<({_ADDRESS.pattern})>\s*+$")
_QUOTED_MAILBOX = re.compile(r'"([\w.+-]{1,64})"(?=@)')
_BULK = re.compile(r"(?i)bulk|junk|auto_reply")
_ASKS_TO_LEAVE = re.compile(
    r"(?i)^\W*(?:re:\W*)?(?:please\W+)?"
    r"(?:un-?subscribe|(?:remove|stop|leave|opt.?out)(?: me\b|\W*$))"
)
_FOR_LEAVING = re.compile(r"unsub|opt-?out|(?:^|[-+._])(?:leave|remove)[-+._@]")


class Headers:
    """The fields of a raw mail that rules and the journal go by, read as they are asked for."""

    def __init__(self, raw: bytes) -> None:
        end = _END_OF_HEADER.search(raw, 0, HEADER_BYTES)
        self._is_whole = end is not None or len(raw) < HEADER_BYTES
        self._header = "\n" + raw[: end.start() if end else HEADER_BYTES].decode(errors="replace")

    def fields(self, name: str) -> list[str]:
        """From the top down."""
        found = re.findall(rf"(?i)\n{field_pattern(name)}", self._header)
        return [" ".join(value.split()) for value in found]

    def in_order(self) -> Iterator[tuple[str, str]]:
        """Yields each field's lower-case name, and its value."""
        for found in _FIELD.finditer(self._header):
            yield found[1].lower(), " ".join(found[2].split())

    def addresses(self, name: str) -> list[str]:
        """Returns each address in lower case, but none in a display name or a comment."""
        found: list[str] = []
        for whole in self.fields(name)[:10]:
            value = _QUOTED_MAILBOX.sub(r"\1", whole[: 50 * FIELD_CHARS].lower())
            plain = re.sub(QUOTED, " ", without_comments(value))
            own = _ADDRESS.findall(re.sub(r"(?:^|(?<=,))[^<>,]*+<", " ", plain))
            # A quote or a bracket that is never closed would hide the address that a client shows.
            last = _IN_BRACKETS_AT_END.findall(value[-FIELD_CHARS:])
            found += dict.fromkeys(own + last or _ADDRESS.findall(value))
        return [exact_name(address.casefold()) for address in found]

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
        if not self._is_personal:
            return []
        own = set(map(name_key, self.senders))
        recipients = [
            key for key in map(name_key, self.addresses("(?:to|cc|bcc)")) if key not in own
        ]
        return recipients + _MESSAGE_ID.findall(self.message_id or "")

    @property
    def _is_personal(self) -> bool:
        """An automatic reply or a request to unsubscribe goes to someone whom nobody has chosen."""
        automatic = [v for v in self.fields("auto-submitted") if not v.lower().startswith("no")]
        return not (
            automatic
            or self.fields("x-auto(?:reply|respond)")
            or _BULK.match("".join(self.fields("precedence")))
            or "multipart/report" in "".join(self.fields("content-type")).lower()
            or _ASKS_TO_LEAVE.search("".join(self.fields("subject"))[:FIELD_CHARS])
            or any(map(_FOR_LEAVING.search, self.addresses("to")))
        )
