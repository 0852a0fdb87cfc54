"""Adds lessons to those that a model has. Nothing that is passed in is changed.

Take a missed spam with a margin of -2, under a threshold of 0.5, as the first lesson:

1. Its record is kept, so that it is known again.
2. If it is a mail, a step along its sender's clues takes the sender's term to +2.
3. Its goal is +1.5 (`lesson.py`), so a step of 3.5 goes along its text (`adjustment.py`).

The starter knows little of most languages, so there a spam steps only along its own phrases.
A ham also steps along any view or window that still blocks it (`parts.py`). A lesson's steps depend
only on the lessons before it, and none of those is checked again. If later ones move its message
back, its record has the last word (`last_words.py`).
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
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
from spamlogit.model.last_words import NO_EXTRAS, extras_of
from spamlogit.model.lesson import NO_CUTOFF, Aim, Lesson
from spamlogit.model.lessons import (
    OF_SENDER,
    PHRASES,
    PHRASES_NOT_LETTERS,
    RECORD,
    WHOLE,
    Learned,
    Lessons,
)
from spamlogit.model.parts import clear_its_parts
from spamlogit.model.sender_scorer import FLOOR
from spamlogit.model.window_scorer import WindowScorer

# A lesson takes a mail's sender only this far: spam also comes through honest lists.
SENDER_GOALS = {False: FLOOR, True: 2.0}
HARDLY_KNOWN = 0.25  # the share of a text's features that are unseen
LITTLE_HAM = 0.25  # lessons, for each one on spam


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
    trained: WindowScorer, lessons: Lessons, given: Sequence[Lesson], *, threshold: float
) -> tuple[Lessons, Learned]:
    """`threshold` is the model's own."""
    keys = [key_of(lesson.text) for lesson in given]
    before = lessons.labels_of(keys)
    outcome = count_changes(keys, [lesson.is_spam for lesson in given], before)
    wanted = dict(zip(keys, given, strict=True))  # of a message that comes twice, the last counts
    new = {key: lesson for key, lesson in wanted.items() if before.get(key) != lesson.is_spam}

    lessons = without(trained, lessons, {key: new[key].text for key in new if key in before})
    if new:
        lessons = _with_new(trained, lessons, new, threshold)
    return _with_bounds(lessons, wanted), outcome


def _with_bounds(lessons: Lessons, wanted: Mapping[int, Lesson]) -> Lessons:
    """Notes where their labels have the last word. That is all that a repeat can change."""
    records = lessons.records.copy()
    for row in np.flatnonzero(np.isin(records["key"], np.fromiter(wanted, np.uint64))).tolist():
        record, lesson = records[row], wanted[int(records["key"][row])]
        record["cutoff"] = lesson.cutoff or record["cutoff"]
        record["extras"] = extras_of(lesson.text) or record["extras"]
    return replace(lessons, records=records)


def _with_new(
    trained: WindowScorer, lessons: Lessons, new: Mapping[int, Lesson], threshold: float
) -> Lessons:
    """Takes their steps in order. `new` has them by key."""
    texts = originals([lesson.text for lesson in new.values()])
    adjustment, blame = Adjustment(trained, lessons), Blame(lessons.senders, texts)
    taught, records = lessons.class_counts(), []
    for (key, lesson), message in zip(
        new.items(), _measured(trained, adjustment, texts), strict=True
    ):
        records.append(
            (key, message.fingerprint, lesson.is_spam, message.script, NO_CUTOFF, NO_EXTRAS)
        )
        taught[lesson.is_spam] += 1
        aim = lesson.aim(threshold)
        _take_steps(
            adjustment, blame, key, aim, message, taught=taught, is_ip_shared=lesson.is_ip_shared
        )
        if not lesson.is_spam:
            clear_its_parts(adjustment, key, lesson.text, aim, taught=taught)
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
    aim: Aim,
    message: _Measured,
    *,
    taught: Counter[bool],
    is_ip_shared: bool,
) -> None:
    clues, header_terms = clues_in(message.text), adjustment.trained.header_terms
    of_sender = adjustment.sender_vector(clues)
    facts = Facts(
        is_spam=aim.is_spam,
        fingerprint=message.fingerprint,
        text_distance=0 if message.script else message.x.trained_margin - aim.edge,
        header=header_terms(clues, max(of_sender.trained_margin, FLOOR) if of_sender else 0.0),
        is_ip_shared=is_ip_shared,
    )
    excused = blame.add(key, message.text, facts)
    for earlier in excused:
        adjustment.cancel_first_step(earlier)
    if message.fingerprint == BLANK or key in excused:  # a blank text is always ham
        return

    # A comment has so few clues that a first name would get much of such a step.
    if of_sender and isinstance(message.text, MailText):
        size = SENDER_GOALS[aim.is_spam] - adjustment.margin(of_sender)
        if size > 0 if aim.is_spam else size < 0:
            adjustment.step(of_sender, size, (key, 0, 0, OF_SENDER), of_sender.buckets)

    sender = max(adjustment.margin(of_sender), FLOOR) if of_sender else 0.0
    goal = aim.goal(adjustment.margin(message.x), taught, other_terms=header_terms(clues, sender))
    may_be_excused = seems_innocent(message.text, facts)
    place = Place(key, sections_of(message.text)[0], WHOLE, message.x, may_be_excused)
    if adjustment.trained.is_starter and _would_blame_the_language(place, message, aim, taught):
        # Some phrases are common words. If those have raised this text, they have raised ham too.
        has_risen = adjustment.margin(message.x) > message.x.trained_margin
        part = PHRASES_NOT_LETTERS if has_risen else PHRASES
        place = place._replace(window=part, x=next(adjustment.vectors_of(place.section, [part])))
    adjustment.step_to(goal, place, is_spam=aim.is_spam)


def _would_blame_the_language(
    place: Place, message: _Measured, aim: Aim, taught: Counter[bool]
) -> bool:
    """With no ham in that language, nothing says which of a spam's features are ordinary."""
    has_little_ham = taught[False] < LITTLE_HAM * taught[True]
    is_plain = not (isinstance(message.text, MailText) or place.may_be_excused)
    return aim.is_spam and has_little_ham and is_plain and message.x.unseen_share > HARDLY_KNOWN
