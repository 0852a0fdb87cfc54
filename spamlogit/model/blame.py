"""Decides whether a reported comment's words are to blame, or only its sender.

Much comment spam is a polite sentence, posted for the sake of its author's link. A model that
learnt those words would block everyone's thanks. So a text is *innocent* if the trained model
takes it for ham, and it gives no link, address or number. Such a text is *excused*, and teaches
nothing, where its sender is the better suspect.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from spamlogit.features.fingerprints import fingerprints
from spamlogit.mail.sections import CommentText, Text, clues_in, key_of
from spamlogit.model.cutoffs import logit
from spamlogit.model.lesson import Lesson
from spamlogit.model.reputations import SENDER_RECORD, SenderRecords
from spamlogit.model.scorer import Scorer

TEMPLATE_CHARS = 60  # two people do not write the same text of this length by chance
_WAY_TO_REACH = re.compile(r"://|\w\.[a-z]{2}|@\w|\d[\d -]{6}")


class Facts(NamedTuple):
    """What is known of a lesson's message. The log-odds are those before any lesson."""

    is_spam: bool
    fingerprint: int
    text_distance: float  # of its text's log-odds from the threshold; 0 in an unknown script
    header: float  # what its sender and its relations add
    is_ip_shared: bool


class Blame:
    """Takes lessons in order. `texts` are those that it will be given."""

    def __init__(self, records: SenderRecords, texts: Iterable[Text]) -> None:
        with_senders = [clues for text in texts if (clues := clues_in(text))]
        self._count = len(records)
        self._records = np.append(records, np.zeros(len(with_senders), SENDER_RECORD))
        hashes = [each.hash for clues in with_senders for each in clues.identities if each.value]
        is_related = np.isin(records["identities"], np.array(hashes, np.uint64)).any(axis=1)
        self._last_row: dict[int, int] = {}  # by identity
        self._rescued = set[int]()  # identities
        for row in np.flatnonzero(is_related).tolist():
            self._index(row)
        self._reported_texts = set(records["fingerprint"][records["is_innocent"]].tolist())

    @property
    def records(self) -> SenderRecords:
        return self._records[: self._count]

    def add(self, key: int, text: Text, facts: Facts) -> list[int]:
        """Returns the keys that are excused from now on, which may include this one."""
        if (clues := clues_in(text)) is None:
            return []
        hashes = [identity.hash for identity in clues.identities]
        is_spam, fingerprint = facts.is_spam, facts.fingerprint
        is_innocent = seems_innocent(text, facts)
        distance = facts.text_distance + facts.header
        row, self._count = self._count, self._count + 1
        flags = is_innocent, False, facts.is_ip_shared
        self._records[row] = key, hashes, is_spam, distance, fingerprint, *flags

        suspects = self._earlier_reports_on(hashes) if is_spam else []
        is_template = fingerprint in self._reported_texts and len(text) >= TEMPLATE_CHARS
        if suspects or (clues.identities.site.value and not is_template):
            suspects.append(row)
        self._index(row)
        if is_innocent:
            self._reported_texts.add(fingerprint)

        records = self._records
        excused = [at for at in suspects if records["is_innocent"][at] > records["is_excused"][at]]
        records["is_excused"][excused] = True
        keys: list[int] = records["key"][excused].tolist()
        return keys

    def _earlier_reports_on(self, hashes: list[int]) -> list[int]:
        """Returns the row of the last report on each. Those before it have been dealt with."""
        reported = (self._last_row.keys() & hashes) - self._rescued
        return sorted({self._last_row[hash] for hash in reported})

    def _index(self, row: int) -> None:
        for hash in filter(None, self._records["identities"][row].tolist()):
            self._last_row[hash] = row
            if not self._records["is_spam"][row]:
                self._rescued.add(hash)


def sender_records(lessons: Sequence[Lesson], scorer: Scorer, *, threshold: float) -> SenderRecords:
    """Returns the records of some lessons that are all at hand, oldest first."""
    lessons = [lesson for lesson in lessons if clues_in(lesson.text)]
    with_senders = [lesson.text for lesson in lessons]
    # Only a comment's own words count here, and no name or other view.
    bodies = [str(text) if isinstance(text, CommentText) else text for text in with_senders]
    scores = scorer.score(bodies)
    distances = np.where(scores.is_foreign, 0, scores.terms.text - logit(threshold))
    columns = fingerprints(with_senders, 1), distances, scores.senders + scores.relations
    blame = Blame(np.zeros(0, SENDER_RECORD), with_senders)
    for lesson, *found in zip(lessons, *(column.tolist() for column in columns), strict=True):
        fingerprint, distance, header = found
        facts = Facts(lesson.is_spam, fingerprint, distance, header, lesson.is_ip_shared)
        blame.add(key_of(lesson.text), lesson.text, facts)
    return blame.records


def excused_keys(records: SenderRecords) -> set[int]:
    return set(records["key"][records["is_excused"]].tolist())


def seems_innocent(text: Text, facts: Facts) -> bool:
    """Whether it is a reported comment that a sender could take the blame for."""
    if not (facts.is_spam and isinstance(text, CommentText) and (clues := clues_in(text))):
        return False
    return (
        any(identity.value for identity in clues.identities)
        and facts.text_distance < 0
        and not _WAY_TO_REACH.search(text.sections[0].body)
    )
