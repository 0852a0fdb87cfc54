"""What a model has been taught since training. It holds hashes and numbers, and no text."""

import itertools
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Codes, Fingerprints, Flags, Floats
from spamlogit.features.folding import SCRIPTS
from spamlogit.features.hashing import BUCKETS
from spamlogit.features.scripts import ENOUGH_MESSAGES
from spamlogit.model.bucket_weights import BucketWeights
from spamlogit.model.class_means import ClassMeans
from spamlogit.model.last_words import LastWords
from spamlogit.model.reputations import IP, SENDER, SENDER_RECORD, Reputations, SenderRecords
from spamlogit.model.traffic_fit import Source, TrafficFit
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.senders.clues import SENDER_BUCKETS

MOST_LESSONS, MOST_STEPS = 200_000, 1_000_000

# `script` is 0 unless the trained model does not know the message's script.
LABEL = np.dtype([("key", "<u8"), ("fingerprint", "<u8"), ("is_spam", "?"), ("script", "u1")])
# Where its label has the last word.
BOUNDS = np.dtype([("cutoff", "<f8"), ("extras", "<u4")])
RECORD = np.dtype(LABEL.descr + BOUNDS.descr)
# `head` and `body` are checksums of the section that was stepped along. `window` may be WHOLE,
# OF_SENDER for a step along its sender's clues, or PHRASES for one along the phrases of the whole.
# PHRASES_NOT_LETTERS also goes back along its letters.
STEP = np.dtype(
    [("key", "<u8"), ("head", "<u4"), ("body", "<u4"), ("window", "<i4"), ("size", "<f8")]
)
WHOLE, OF_SENDER, PHRASES, PHRASES_NOT_LETTERS = -1, -2, -3, -4
Address = tuple[int, int, int, int]  # a step without its size
DIFFERENCE_BYTES = 5_000_000  # for about 2,000 mails


class Learned(NamedTuple):
    """Each field counts messages."""

    learned: int
    known: int  # it had that lesson already
    relabelled: int
    still_wrong: int


class Forgotten(NamedTuple):
    forgotten: int
    unknown: int


class Stamp(NamedTuple):
    """Says that the lessons were derived from a journal's. Any other change takes it off."""

    journal: str  # its name for itself
    revision: str  # of its lessons
    inherited: int  # the first so many records were in the model before, and are not the journal's
    repairs: int  # 0 since release 4.0, whose files keep their bytes and so their ids
    digest: str  # of the journal's lessons, in order


class Unjournalled(NamedTuple):
    """The messages that a journal's model was taught, or made to forget, without that journal."""

    journal: str  # its name for itself
    keys: bytes  # eight bytes each


class Shift(NamedTuple):
    """The sum of some steps: what some buckets' weights gain, and a multiple of each class mean."""

    buckets: Codes  # (shifted,) ascending
    shifts: NDArray[np.float32]  # (shifted,)
    along_means: Floats  # (2,)

    @classmethod
    def none(cls) -> "Shift":
        return cls(np.zeros(0, "<u4"), np.zeros(0, "<f4"), np.zeros(2))

    def applied_to(self, weights: BucketWeights, means: ClassMeans) -> BucketWeights:
        tilt = np.einsum("i,ik", self.along_means, means.matrix)
        gains = (tilt * np.sqrt(weights.squared_scales)).astype(np.float32)
        return weights.plus(gains, self.buckets, self.shifts)

    def to_plain(self) -> dict[str, Any]:
        return {
            "buckets": self.buckets.astype("<u4").tobytes(),
            "shifts": self.shifts.astype("<f4").tobytes(),
            "along_means": self.along_means.tolist(),
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any], *, bucket_count: int) -> "Shift":
        buckets, shifts = (
            np.frombuffer(plain["buckets"], "<u4"),
            np.frombuffer(plain["shifts"], "<f4"),
        )
        along_means = np.array(plain["along_means"], float).reshape(2)
        if not (
            len(buckets) == len(shifts)
            and buckets.max(initial=0) < bucket_count
            and np.isfinite(shifts.sum() + along_means.sum())
        ):
            raise ValueError("its lessons do not fit together")
        return cls(buckets, shifts, along_means)


@dataclass(frozen=True, kw_only=True, eq=False)
class Lessons:
    records: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, RECORD))  # oldest first
    steps: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, STEP))
    # For a step along a mail, the buckets by which it differs from what all its copies have. With
    # these, a copy that has another To or Received can take the step back exactly. A step along a
    # sender has all its buckets here, and so has one that a later lesson may take back.
    differences: dict[Address, bytes] = field(default_factory=dict)
    frozen: int = 0  # lessons past the limit: they still count, but cannot be forgotten
    frozen_scripts: tuple[int, ...] = ()  # those that had become familiar by then
    text_shift: Shift = field(default_factory=Shift.none)
    sender_shift: Shift = field(default_factory=Shift.none)
    senders: SenderRecords = field(default_factory=lambda: np.zeros(0, SENDER_RECORD))
    fit: TrafficFit | None = None  # only a journal has the traffic for one
    stamp: Stamp | None = None
    unjournalled: Unjournalled | None = None

    @property
    def journal(self) -> str | None:
        """The name of the journal that it has had lessons from, if any."""
        mark = self.stamp or self.unjournalled
        return mark and mark.journal

    def in_place_of(self, earlier: "Lessons", *, changed: list[int]) -> Self:
        """Notes the keys that have changed, so that the journal can take them over later."""
        if earlier.journal is None or self.is_same_as(earlier):
            return self
        before = earlier.unjournalled.keys if earlier.unjournalled else b""
        keys = np.union1d(np.frombuffer(before, "<u8"), np.array(changed, "<u8")).astype("<u8")
        return replace(self, stamp=None, unjournalled=Unjournalled(earlier.journal, keys.tobytes()))

    @property
    def count(self) -> int:
        return len(self.records) + self.frozen

    @property
    def own_count(self) -> int:
        """How many of them no journal is known to have."""
        return self.stamp.inherited + self.frozen if self.stamp else self.count

    @property
    def marks(self) -> Fingerprints:
        """(records,) a number for each message together with its label."""
        return np.asarray(self.records["key"] ^ self.records["is_spam"])

    @property
    def spam_share(self) -> float:
        return float(self.records["is_spam"].mean()) if len(self.records) else 0.5

    def class_counts(self) -> Counter[bool]:
        spam = int(self.records["is_spam"].sum())
        return Counter({True: spam, False: len(self.records) - spam})

    def labels_of(self, keys: list[int]) -> dict[int, bool]:
        """Whether each is spam, for those that have a lesson."""
        found = self.records[np.isin(self.records["key"], np.array(keys, np.uint64))]
        return dict(zip(found["key"].tolist(), found["is_spam"].tolist(), strict=True))

    def is_same_as(self, other: "Lessons") -> bool:
        return all(
            getattr(self, name) == getattr(other, name)
            for name in ("stamp", "unjournalled", "fit_source", "frozen")
        ) and all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in ("records", "steps")
        )

    @property
    def fit_source(self) -> Source | None:
        return self.fit.source if self.fit else None

    def applied_to(self, trained: WindowScorer, *, threshold: float) -> WindowScorer:
        if senders := trained.senders:
            weights = self.sender_shift.applied_to(senders.weights, senders.means)
            senders = replace(senders, weights=weights)
        return replace(
            self.fit.applied_to(trained) if self.fit else self._with_steps(trained),
            senders=senders,
            reputations=Reputations(self.senders) if len(self.senders) else None,
            untaught=trained,
            last_words=LastWords(self.records, threshold) if len(self.records) else None,
        )

    def _with_steps(self, trained: WindowScorer) -> WindowScorer:
        ngrams = replace(
            trained.ngrams,
            weights=self.text_shift.applied_to(trained.ngrams.weights, trained.means),
            familiar_scripts=trained.ngrams.familiar_scripts | self._scripts_learnt(),
            taught_foreign=self.records["fingerprint"][self.records["script"] > 0],
        )
        return replace(trained, ngrams=ngrams)

    def _scripts_learnt(self) -> Flags:
        """It takes both classes: taught only spam, a model would block the whole language."""
        scripts, is_spam = self.records["script"], self.records["is_spam"]
        spam, ham = (np.bincount(scripts[rows], minlength=SCRIPTS) for rows in (is_spam, ~is_spam))
        learnt: Flags = np.minimum(spam, ham) >= ENOUGH_MESSAGES
        learnt[list(self.frozen_scripts)] = True
        return learnt

    def within_limits(self) -> Self:
        """Freezes the oldest lessons, as far as needed."""
        lessons, surplus = self, len(self.records) - MOST_LESSONS
        while surplus > 0 or len(lessons.steps) > MOST_STEPS:
            surplus = max(surplus, 0) or len(lessons.records) // 100 + 1
            oldest = lessons.records["key"][:surplus]
            lessons = replace(
                lessons,
                records=lessons.records[surplus:],
                steps=lessons.steps[~np.isin(lessons.steps["key"], oldest)],
                senders=lessons.senders[~np.isin(lessons.senders["key"], oldest)],
                frozen=lessons.frozen + surplus,
                frozen_scripts=tuple(lessons._scripts_learnt().nonzero()[0].tolist()),
            )
            surplus = 0
        return lessons

    def to_plain(self) -> dict[str, Any]:
        optional = {
            "bounds": _unless_zeros(_packed(self.records, BOUNDS)),
            "differences": self.differences,
            "fit": self.fit and self.fit.to_plain(),
            "stamp": self.stamp and self.stamp._asdict(),
            "unjournalled": self.unjournalled and self.unjournalled._asdict(),
            "senders": _packed(self.senders, SENDER),
            "shared_ips": _unless_zeros(_packed(self.senders, IP)),
            "sender_shift": len(self.sender_shift.buckets) and self.sender_shift.to_plain(),
        }
        return {
            "records": _packed(self.records, LABEL),
            "steps": self.steps.tobytes(),
            "settled": self.frozen,  # the file keeps its released names
            "settled_scripts": list(self.frozen_scripts),
            **self.text_shift.to_plain(),
        } | {name: value for name, value in optional.items() if value}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        lessons = cls(
            records=_joined(LABEL, plain["records"], BOUNDS, plain.get("bounds")),
            steps=np.frombuffer(plain["steps"], STEP),
            differences=dict(plain.get("differences", {})),
            frozen=int(plain["settled"]),
            frozen_scripts=tuple(map(int, plain["settled_scripts"])),
            text_shift=Shift.from_plain(plain, bucket_count=BUCKETS),
            sender_shift=Shift.from_plain(
                plain.get("sender_shift", Shift.none().to_plain()), bucket_count=SENDER_BUCKETS
            ),
            senders=_joined(SENDER, plain.get("senders", b""), IP, plain.get("shared_ips")),
            fit=TrafficFit.from_plain(plain["fit"]) if "fit" in plain else None,
            stamp=Stamp(**plain["stamp"]) if "stamp" in plain else None,
            unjournalled=Unjournalled(**plain["unjournalled"]) if "unjournalled" in plain else None,
        )
        if lessons.unjournalled and len(lessons.unjournalled.keys) % 8:
            raise ValueError("its lessons do not fit together")
        return lessons


def _packed(records: NDArray[np.void], fields: np.dtype[np.void]) -> bytes:
    return bytes(records[list(fields.names or ())].astype(fields).tobytes())


def _unless_zeros(data: bytes) -> bytes | None:
    """A field that came after release 4.0 is kept apart, so that its files keep their bytes."""
    return data if data.strip(b"\0") else None


def _joined(
    first: np.dtype[np.void], of_first: bytes, later: np.dtype[np.void], of_later: bytes | None
) -> NDArray[np.void]:
    records = np.zeros(len(of_first) // first.itemsize, first.descr + later.descr)
    for fields, data in (first, of_first), (later, of_later):
        if data:
            records[list(fields.names or ())] = np.frombuffer(data, fields)
    return records


def newest_differences(
    differences: dict[Address, bytes], steps: NDArray[np.void]
) -> dict[Address, bytes]:
    """Of those that belong to one of the steps, as many as there is room for."""
    if not differences:
        return {}
    keys = np.array([key for key, *_ in differences], np.uint64)
    sizes = np.array(list(map(len, differences.values()))) * np.isin(keys, steps["key"])
    is_kept = (sizes > 0) & (sizes[::-1].cumsum()[::-1] <= DIFFERENCE_BYTES)
    return dict(itertools.compress(differences.items(), is_kept))
