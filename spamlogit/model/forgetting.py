"""Takes lessons back. A model keeps no text, so each step is found again in the message given."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from spamlogit.base.arrays import Flags
from spamlogit.mail.sections import (
    CommentText,
    Section,
    Text,
    clues_in,
    key_of,
    original_of,
    sections_of,
)
from spamlogit.model.adjustment import Adjustment, Vector, checksum
from spamlogit.model.lessons import OF_SENDER, Address, Forgotten, Lessons
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.senders.clues import Clues

MOST_ADDED_LINES = 3  # by which a copy's head may differ, where the difference was not kept


def forget(
    trained: WindowScorer, lessons: Lessons, texts: Sequence[Text]
) -> tuple[Lessons, Forgotten]:
    given = {key_of(text): text for text in texts}
    known = {key: given[key] for key in lessons.labels_of(list(given))}
    return without(trained, lessons, known), Forgotten(len(known), len(texts) - len(known))


def without(trained: WindowScorer, lessons: Lessons, texts: Mapping[int, Text]) -> Lessons:
    """Takes those messages' lessons back."""
    if not texts:
        return lessons
    keys = np.array(list(texts), np.uint64)
    records = lessons.records[~np.isin(lessons.records["key"], keys)]
    if not (len(records) or lessons.frozen):
        return Lessons()  # without even a rounding error
    is_undone = np.isin(lessons.steps["key"], keys)
    senders = lessons.senders[~np.isin(lessons.senders["key"], keys)]
    stepped = _stepped_back(trained, lessons, is_undone, texts)
    return replace(stepped, records=records, senders=senders)


def _stepped_back(
    trained: WindowScorer, lessons: Lessons, is_undone: Flags, texts: Mapping[int, Text]
) -> Lessons:
    """Takes the marked steps backwards."""
    undone = lessons.steps[is_undone].tolist()
    bodies: defaultdict[int, set[int]] = defaultdict(set)  # the checksums in each key's steps
    for key, _, body, *_ in undone:
        bodies[key].add(body)
    sections = {key: _sections_by_body(texts[key], wanted) for key, wanted in bodies.items()}

    adjustment = Adjustment(trained, lessons)
    for key, head, body, window, size in undone:
        address = key, head, body, window
        if window == OF_SENDER:
            noted = lessons.differences.get(address)
            clues = Clues(noted, is_of_mail=True) if noted else clues_in(texts[key])
            x = adjustment.sender_vector(clues)
        else:
            x = _as_taught(adjustment, lessons, sections[key].get(body, []), address)
        if x is not None:
            adjustment.move(x, -size)
    return adjustment.result(steps=lessons.steps[~is_undone])


def _sections_by_body(text: Text, wanted: set[int]) -> dict[int, list[Section]]:
    """Returns the sections that steps with those checksums may have gone along.

    A model without senders may have been taught through an earlier reader. A comment as typed is
    then the same text, and a mail as it is shown now is the nearest.
    """
    sections = list(sections_of(text))
    if isinstance(text, CommentText):
        sections += (Section("", typed) for typed in text.captions)
    by_body = defaultdict(list)
    for section in sections:
        by_body[checksum(section.body)].append(section)
    if wanted.isdisjoint(by_body) and clues_in(text) is None:
        return {body: list(sections_of(original_of(text))) for body in wanted}
    return by_body


def _as_taught(
    adjustment: Adjustment, lessons: Lessons, sections: Sequence[Section], address: Address
) -> Vector | None:
    """Returns the vector that a step went along. The sections have its body, in any copy."""
    if not sections:
        return None
    _, head, _, window = address
    section = next((found for found in sections if checksum(found.head) == head), None)
    if section is None and (difference := lessons.differences.get(address)) is not None:
        lasting = next(adjustment.vectors_of(sections[0].in_every_copy, [window]), None)
        return lasting and adjustment.vector(
            np.setxor1d(lasting.buckets, np.frombuffer(difference, "<u4"))
        )
    return next(
        adjustment.vectors_of(section or _before_delivery(sections[0], head), [window]), None
    )


def _before_delivery(section: Section, head: int) -> Section:
    """Without the few lines that keep its head from having that checksum, if any do."""
    lines = section.head.split("\n")
    for added in range(1, min(MOST_ADDED_LINES, len(lines)) + 1):
        for kept in itertools.combinations(lines, len(lines) - added):
            if checksum(earlier := "\n".join(kept)) == head:
                return section._replace(head=earlier)
    return section
