"""Adds lessons to those that a model has. Nothing that is passed in is changed.

Take a missed spam with a margin of -2, under a threshold of 0.5, as the first lesson:

1. Its record is kept, so that it is known again.
2. If it is a mail, a step along its sender's clues takes the sender's term to +2.
3. Its goal is +1.5 (`lesson.py`), so a step of 3.5 goes along its text (`adjustment.py`).
4. It is scored as `predict` would, and mended if it is still wrong (`repairs.py`).
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from spamlogit.features.cleaning import CleanedTexts, split_by_size
from spamlogit.features.fingerprints import (
    BLANK,
    cleaned_fingerprints,
    header_checksums,
    with_headers,
)
from spamlogit.features.hashing import find_features
from spamlogit.features.scripts import main_scripts
from spamlogit.mail.sections import (
    MailText,
    Text,
    clues_in,
    key_of,
    originals,
    sections_of,
    strings,
)
from spamlogit.model.adjustment import Adjustment, Place, Vector
from spamlogit.model.blame import Blame, Facts, seems_innocent
from spamlogit.model.forgetting import without
from spamlogit.model.lesson import Lesson
from spamlogit.model.lessons import OF_SENDER, RECORD, WHOLE, Learned, Lessons
from spamlogit.model.repairs import repaired
from spamlogit.model.sender_scorer import FLOOR
from spamlogit.model.window_scorer import WindowScorer

# A lesson takes a mail's sender only this far: spam also comes through honest lists.
SENDER_GOALS = {False: FLOOR, True: 2.0}


class _Measured(NamedTuple):
    """What the trained model sees of a lesson's message."""

    text: Text  # of a mail that wraps another, the inner one
    x: Vector
    fingerprint: int
    script: int  # 0, unless the model does not know it


def count_changes(
    keys: Sequence[int], is_spam: Sequence[bool], before: Mapping[int, bool]
) -> Learned:
    labels, counts = dict(before), Counter[str]()
    for key, label in zip(keys, is_spam, strict=True):
        was, labels[key] = labels.get(key), label
        counts["learned" if was is None else "known" if was == label else "relabelled"] += 1
    return Learned(counts["learned"], counts["known"], counts["relabelled"], still_wrong=0)


def learn(
    trained: WindowScorer, lessons: Lessons, given: Sequence[Lesson]
) -> tuple[Lessons, Learned]:
    keys = [key_of(lesson.text) for lesson in given]
    before = lessons.labels_of(keys)
    outcome = count_changes(keys, [lesson.is_spam for lesson in given], before)
    wanted = dict(zip(keys, given, strict=True))  # of a message that comes twice, the last counts
    new = {key: lesson for key, lesson in wanted.items() if before.get(key) != lesson.is_spam}

    relabelled = {key: lesson.text for key, lesson in new.items() if key in before}
    lessons = without(trained, lessons, relabelled)
    lessons, wrong = repaired(trained, with_new(trained, lessons, new), wanted)
    return lessons.within_limits(), outcome._replace(still_wrong=len(wrong))


def with_new(trained: WindowScorer, lessons: Lessons, new: Mapping[int, Lesson]) -> Lessons:
    """Takes their steps in order. `new` has them by key."""
    if not new:
        return lessons
    texts = originals([lesson.text for lesson in new.values()])
    adjustment, blame = Adjustment(trained, lessons), Blame(lessons.senders, texts)
    taught, records = lessons.class_counts(), []
    for (key, lesson), message in zip(
        new.items(), _measured(trained, adjustment, texts), strict=True
    ):
        records.append((key, message.fingerprint, lesson.is_spam, message.script))
        taught[lesson.is_spam] += 1
        _take_steps(adjustment, blame, key, lesson, message, taught=taught)
    return adjustment.result(
        records=np.append(lessons.records, np.array(records, RECORD)), senders=blame.records
    )


def _measured(
    trained: WindowScorer, adjustment: Adjustment, texts: Sequence[Text]
) -> Iterator[_Measured]:
    for some in split_by_size(texts):
        cleaned = CleanedTexts(strings(some), most_chars=trained.ngrams.scored_chars)
        scripts = main_scripts(cleaned)
        scripts[trained.ngrams.familiar_scripts[scripts]] = 0
        # A message in a new script has to be known again by its text alone, when that is scored.
        headers = header_checksums(some) * (scripts == 0)
        fingerprints = with_headers(cleaned_fingerprints(cleaned), headers)
        vectors = adjustment.vectors(find_features(cleaned))
        yield from map(_Measured, some, vectors, fingerprints.tolist(), scripts.tolist())


def _take_steps(
    adjustment: Adjustment,
    blame: Blame,
    key: int,
    lesson: Lesson,
    message: _Measured,
    *,
    taught: Counter[bool],
) -> None:
    of_sender = adjustment.sender_vector(clues_in(message.text))
    facts = Facts(
        is_spam=lesson.is_spam,
        fingerprint=message.fingerprint,
        text_distance=0 if message.script else message.x.trained_margin - lesson.edge,
        sender=max(of_sender.trained_margin, FLOOR) if of_sender else 0.0,
    )
    excused = blame.add(key, message.text, facts)
    for earlier in excused:
        adjustment.cancel_first_step(earlier)
    if message.fingerprint == BLANK or key in excused:  # a blank text is always ham
        return

    # A comment has so few clues that a first name would get much of such a step.
    if of_sender and isinstance(message.text, MailText):
        size = SENDER_GOALS[lesson.is_spam] - adjustment.margin(of_sender)
        if size > 0 if lesson.is_spam else size < 0:
            adjustment.step(of_sender, size, (key, 0, 0, OF_SENDER), of_sender.buckets)

    sender = max(adjustment.margin(of_sender), FLOOR) if of_sender else 0.0
    goal = lesson.goal(adjustment.margin(message.x), taught, sender=sender)
    may_be_excused = seems_innocent(message.text, facts)
    place = Place(key, sections_of(message.text)[0], WHOLE, message.x, may_be_excused)
    adjustment.step_to(goal, place, is_spam=lesson.is_spam)
