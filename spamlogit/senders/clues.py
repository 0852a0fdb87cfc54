"""What a model sees of a sender. All of this folder is part of model format 4."""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Codes

SENDER_BUCKETS = 1 << 20
MOST_FIELDS, LABEL_CHARS = 100, 80
_BUCKET_MASK = SENDER_BUCKETS - 1


class Field(NamedTuple):
    name: str
    shown: str  # the part of its value that an explanation gives
    buckets: list[int]

    @classmethod
    def of(cls, name: str, shown: str, tokens: Iterable[bytes]) -> "Field":
        """Hashes each token together with the field's name."""
        hashes = map(zlib.crc32, tokens, repeat(zlib.crc32(name.encode())))
        return cls(name, shown, [hash & _BUCKET_MASK for hash in hashes])


class Identity(NamedTuple):
    """Something that a sender's next message will have too, and few other people's."""

    hash: int = 0  # 0 where the message has none of this kind
    label: str = ""

    @classmethod
    def of(cls, name: str, value: str | None, *, together_with: str = "") -> "Identity":
        if not value:
            return cls()
        whole = f"{name} {value} {together_with}".encode(errors="replace")
        return cls(int.from_bytes(hashlib.sha256(whole).digest()[:8]), label_of(name, value))


class Identities(NamedTuple):
    address: Identity = Identity()  # one person's
    site: Identity = Identity()  # anyone can type it, and several people may share it
    ip: Identity = Identity()  # several people may share it


class Clues(NamedTuple):
    """The arrays are held as bytes, since many of these are pickled and compared."""

    packed_buckets: bytes  # distinct, four bytes each
    is_of_mail: bool
    identities: Identities = Identities()
    labels: tuple[str, ...] = ()  # of its fields
    field_numbers: bytes = b""  # for each bucket, the place of its field in `labels`

    @property
    def buckets(self) -> Codes:
        return np.frombuffer(self.packed_buckets, "<u4")

    @property
    def for_training(self) -> "Clues":
        """These clues without what only lessons and explanations need."""
        return Clues(self.packed_buckets, self.is_of_mail)


def clues_of(fields: Sequence[Field], identities: Identities, *, is_of_mail: bool) -> Clues:
    fields = fields[:MOST_FIELDS]
    field_of = {bucket: number for number, field in enumerate(fields) for bucket in field.buckets}
    return Clues(
        packed_buckets=np.array(list(field_of), "<u4").tobytes(),
        is_of_mail=is_of_mail,
        identities=identities,
        labels=tuple([label_of(field.name, field.shown) for field in fields]),
        field_numbers=bytes(field_of.values()),
    )


def label_of(name: str, shown: str) -> str:
    return f"{name}: {shown}"[:LABEL_CHARS].rstrip()
