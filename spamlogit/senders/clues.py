"""What a model sees of a sender. All of this folder is part of the model formats from 4 on."""

import hashlib
import struct
import zlib
from collections.abc import Sequence
from enum import Enum, auto
from itertools import repeat
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Codes, Indices
from spamlogit.senders.relations import Relation

SENDER_BUCKETS = 1 << 20
MOST_FIELDS, LABEL_CHARS = 100, 80
HASH_BYTES = 4
_BUCKET_MASK = np.uint32(SENDER_BUCKETS - 1)


class Field(NamedTuple):
    name: str
    shown: str  # the part of its value that an explanation gives
    hashes: bytes  # of its tokens

    @classmethod
    def of(cls, name: str, shown: str, tokens: Sequence[bytes]) -> "Field":
        """Hashes each token together with the field's name."""
        hashes = map(zlib.crc32, tokens, repeat(zlib.crc32(name.encode())))
        return cls(name, shown, struct.pack(f"<{len(tokens)}I", *hashes))


class Weight(Enum):
    """How far reports on an identity may go."""

    DECIDES = auto()  # they block any message
    ON_ITS_KIND = auto()  # a proven sender's: they block what is like the reported messages
    RAISES = auto()  # anyone can type it, so they never block a message alone


class Identity(NamedTuple):
    """Something that a sender's next message will have too, and few other people's."""

    name: str = ""
    value: str | None = None  # None where the message has none of this kind
    together_with: str = ""
    weight: Weight = Weight.DECIDES

    @property
    def hash(self) -> int:
        """It is 0 where there is no value."""
        whole = f"{self.name} {self.value} {self.together_with}".encode(errors="replace")
        return int.from_bytes(hashlib.sha256(whole).digest()[:8]) if self.value else 0

    @property
    def label(self) -> str:
        return label_of(self.name, self.value or "")


class Identities(NamedTuple):
    address: Identity = Identity()  # one person's
    site: Identity = Identity()  # anyone can type it, and several people may share it
    ip: Identity = Identity()  # several people may share it


class Clues(NamedTuple):
    """It holds only strings and bytes, since many of these are pickled and compared."""

    hashes: bytes  # of all its fields, end to end
    is_of_mail: bool
    identities: Identities = Identities()
    names: tuple[str, ...] = ()  # of each field, like the next two
    shown: tuple[str, ...] = ()
    sizes: tuple[int, ...] = ()  # in `hashes`
    relations: int = 0  # a bit for each that holds: `relations.py`

    @classmethod
    def of(cls, fields: Sequence[Field], identities: Identities, *, is_of_mail: bool) -> "Clues":
        names, shown, hashes = zip(*fields[:MOST_FIELDS], strict=True)
        return cls(b"".join(hashes), is_of_mail, identities, names, shown, tuple(map(len, hashes)))

    @property
    def buckets(self) -> Codes:
        """They are distinct, and ascend."""
        return np.unique(buckets_of(self.hashes))

    @property
    def host(self) -> str:
        """That of a mail's From address, or else an empty string."""
        shown = self.shown[self.names.index("From")] if "From" in self.names else ""
        return shown.rpartition("@")[2] if "@" in shown else ""

    @property
    def is_who_it_says(self) -> bool:
        """A mail that is proven to come from a domain, and that speaks for that very domain."""
        if self.identities.address.weight is not Weight.ON_ITS_KIND:
            return False
        has = Relation(self.relations).__contains__
        has_its_name = has(Relation.NAME_IN_DOMAIN) and not has(Relation.FROM_AN_ODD_NAME)
        speaks_for_it = (
            has_its_name or has(Relation.NAME_IS_DOMAIN) or has(Relation.TEXT_NAMES_DOMAIN)
        )
        return speaks_for_it and not has(Relation.FROM_A_PROVIDER)

    @property
    def labels(self) -> list[str]:
        return list(map(label_of, self.names, self.shown))

    @property
    def for_training(self) -> "Clues":
        """These clues without what only lessons and explanations need."""
        return Clues(self.hashes, self.is_of_mail)

    def field_numbers(self) -> Indices:
        """Returns, for each bucket, the place in `labels` of the first field that has it."""
        _, firsts = np.unique(buckets_of(self.hashes), return_index=True)
        return np.cumsum(self.sizes).searchsorted(firsts * HASH_BYTES, "right")


def buckets_of(hashes: bytes) -> Codes:
    return np.asarray(np.frombuffer(hashes, "<u4") & _BUCKET_MASK)


def label_of(name: str, shown: str) -> str:
    return f"{name}: {shown}"[:LABEL_CHARS].rstrip()
