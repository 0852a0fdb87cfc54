"""From one set of lessons to the next. Nothing that is passed in is changed."""

import itertools
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags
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
    SHOWN,
    MailText,
    Section,
    Text,
    clues_in,
    key_of,
    original_of,
    originals,
    plain_bytes,
    sections_of,
    strings,
)
from spamlogit.model.adjustment import Adjustment, Vector
from spamlogit.model.blame import Blame, Facts, seems_innocent
from spamlogit.model.cutoffs import HAM, SPAM, Cutoffs, logit
from spamlogit.model.lessons import OF_SENDER, RECORD, WHOLE, Address, Forgotten, Learned, Lessons
from spamlogit.model.scorer import Scorer
from spamlogit.model.sender_scorer import FLOOR
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.senders.clues import Clues
from spamlogit.stats.probabilities import sigmoid

# A lesson aims this far past the threshold, in log-odds. Lessons of one class alone get the least,
# since nothing pushes back; the most suits a new kind of data.
LEAST_MARGIN, MOST_MARGIN = 1.5, 7.0
SHARE_OF_THE_WAY = 0.7  # beyond the least margin; a whole step would trust one message too much
# A lesson takes a mail's sender only this far: spam also comes through honest lists.
SENDER_GOALS = {False: FLOOR, True: 2.0}
MOST_REPAIRS = 8  # rounds, for the lessons that a later one or a window has undone
WINDOWS_IN_REPAIR = 100
MOST_ADDED_LINES = 3  # by which a copy's head may differ, where the difference was not kept


class Lesson(NamedTuple):
    """It must hold at the cut-offs that were in use, and at the model's own threshold."""

    text: Text
    is_spam: bool
    cutoffs: Cutoffs
    own_threshold: float

    @property
    def edge(self) -> float:
        """The log-odds that it has to pass."""
        asked = self.cutoffs.threshold if self.is_spam else self.cutoffs.ham_below
        shares = [min(max(self.own_threshold, 1e-12), 1 - 1e-12)]
        if 0 < asked < 1:  # or else no step is long enough
            shares.append(asked)
        return logit(max(shares) if self.is_spam else min(shares))

    def goal(self, now: float, taught: Counter[bool], *, sender: float = 0.0) -> float:
        """Returns the margin that it gives its text, which has the margin `now`.

        The text has to make up for a sender that speaks against the lesson. It never relies on
        one that agrees, since the next copy may come from another.
        """
        against = min(sender, 0) if self.is_spam else max(sender, 0)
        side, edge = (1, max(self.edge, 0)) if self.is_spam else (-1, min(self.edge, 0))
        balance = min(2 * taught[not self.is_spam] / max(taught[self.is_spam], 1), 1)
        aim = LEAST_MARGIN + balance * (MOST_MARGIN - LEAST_MARGIN)
        past = side * (now + against - edge)
        return edge - against + side * max(past + SHARE_OF_THE_WAY * (aim - past), LEAST_MARGIN)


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

    lessons = without(trained, lessons, {key: new[key].text for key in new.keys() & before.keys()})
    lessons, wrong = repaired(trained, with_new(trained, lessons, new), wanted)
    return lessons.within_limits(), outcome._replace(still_wrong=len(wrong))


def forget(
    trained: WindowScorer, lessons: Lessons, texts: Sequence[Text]
) -> tuple[Lessons, Forgotten]:
    given = {key_of(text): text for text in texts}
    known = {key: given[key] for key in lessons.labels_of(list(given))}
    return without(trained, lessons, known), Forgotten(len(known), len(texts) - len(known))


def repaired(
    trained: WindowScorer, lessons: Lessons, wanted: Mapping[int, Lesson]
) -> tuple[Lessons, list[int]]:
    """Scores those lessons as `predict` will, until all are right. Also the keys of any wrong."""
    contested: set[int] = set()
    for rounds_left in range(MOST_REPAIRS, -1, -1):
        scorer = lessons.applied_to(trained)
        is_wrong, is_repairable = failing(scorer, list(wanted.values()))
        repairable = list(itertools.compress(wanted, is_repairable))
        if not (repairable and rounds_left):
            break
        contested.update(repairable)
        if rounds_left == 1:  # some cannot hold together, so the newest of them has the last word
            repairable = [key for key in wanted if key in contested]
        adjustment, taught = Adjustment(trained, lessons), _class_counts(lessons)
        for key in repairable:
            _mend(adjustment, scorer, key, wanted[key], taught)
        if not adjustment.has_stepped:
            break
        lessons = adjustment.result()
    return lessons, list(itertools.compress(wanted, is_wrong))


def failing(scorer: Scorer, given: Sequence[Lesson]) -> tuple[Flags, Flags]:
    """Which do not get their label, and which of them all a step could help."""
    scores = scorer.score([lesson.text for lesson in given])
    probabilities = sigmoid(scores.log_odds)
    right = np.array([SPAM if lesson.is_spam else HAM for lesson in given])
    is_wrong, is_short = np.zeros((2, len(given)), bool)
    rows_by_cutoffs = defaultdict(list)
    for row, lesson in enumerate(given):
        rows_by_cutoffs[lesson.cutoffs, lesson.own_threshold].append(row)
    for (cutoffs, own_threshold), rows in rows_by_cutoffs.items():
        is_wrong[rows] = cutoffs.codes(probabilities[rows]) != right[rows]
        is_short[rows] = Cutoffs(own_threshold).codes(probabilities[rows]) != right[rows]
    return is_wrong, (is_wrong | is_short) & ~scores.is_blank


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
    stepped = stepped_back(trained, lessons, is_undone, texts)
    return replace(stepped, records=records, senders=senders)


def stepped_back(
    trained: WindowScorer, lessons: Lessons, is_undone: Flags, texts: Mapping[int, Text]
) -> Lessons:
    """Takes the marked steps backwards."""
    adjustment = Adjustment(trained, lessons)
    for key, head, body, window, size in lessons.steps[is_undone].tolist():
        if (
            x := _as_taught(adjustment, lessons, texts[key], (key, head, body, window))
        ) is not None:
            adjustment.move(x, -size)
    return adjustment.result(steps=lessons.steps[~is_undone])


def with_new(trained: WindowScorer, lessons: Lessons, new: Mapping[int, Lesson]) -> Lessons:
    """Takes them in order, each as a whole. Of a mail that wraps another, it takes the inner."""
    if not new:
        return lessons
    adjustment, taught = Adjustment(trained, lessons), _class_counts(lessons)
    all_texts = originals([lesson.text for lesson in new.values()])
    waiting, records, blame = iter(new.items()), [], Blame(lessons.senders, all_texts)
    for texts in split_by_size(all_texts):
        cleaned = CleanedTexts(strings(texts), most_chars=trained.ngrams.scored_chars)
        scripts = main_scripts(cleaned)
        scripts[trained.ngrams.familiar_scripts[scripts]] = 0
        # A message in a new script has to be known again by its text alone, when that is scored.
        prints = with_headers(
            cleaned_fingerprints(cleaned), header_checksums(texts) * (scripts == 0)
        )
        columns = zip(texts, prints.tolist(), scripts.tolist(), strict=True)
        vectors = adjustment.vectors(find_features(cleaned))
        for (text, fingerprint, script), x in zip(columns, vectors, strict=True):
            key, lesson = next(waiting)
            is_spam = lesson.is_spam
            records.append((key, fingerprint, is_spam, script))
            taught[is_spam] += 1
            of_sender = adjustment.sender_vector(clues_in(text))
            facts = Facts(
                is_spam,
                fingerprint,
                text_distance=0 if script else x.trained_margin - lesson.edge,
                sender=max(of_sender.trained_margin, FLOOR) if of_sender else 0.0,
            )
            for earlier in (excused := blame.add(key, text, facts)):
                adjustment.cancel_first_step(earlier)
            if fingerprint == BLANK or key in excused:  # a blank text is always ham
                continue
            # A comment has so few clues that a first name would get much of such a step.
            if of_sender and isinstance(text, MailText):
                _step_along_sender(adjustment, key, of_sender, is_spam=is_spam)
            sender = max(adjustment.margin(of_sender), FLOOR) if of_sender else 0.0
            goal = lesson.goal(adjustment.margin(x), taught, sender=sender)
            place = _Place(key, sections_of(text)[0], WHOLE, x, seems_innocent(text, facts))
            _step(adjustment, place, goal, is_spam)
    return adjustment.result(
        records=np.append(lessons.records, np.array(records, RECORD)), senders=blame.records
    )


class _Place(NamedTuple):
    """The part of a lesson's message that a step is to move."""

    key: int
    section: Section
    window: int  # or WHOLE
    x: Vector
    may_be_excused: bool = False  # by a later lesson


def _step(adjustment: Adjustment, place: _Place, goal: float, is_spam: bool) -> None:
    """Moves the place's margin to the goal, unless it is past that already."""
    key, section, window, x, may_be_excused = place
    size = goal - adjustment.margin(x)
    if size > 0 if is_spam else size < 0:
        address = key, _checksum(section.head), _checksum(section.body), window
        difference = x.buckets if may_be_excused else None
        if section.signature != section.head:
            lasting = next(adjustment.vectors_of(section.in_every_copy, [window]))
            difference = np.setxor1d(x.buckets, lasting.buckets, assume_unique=True)
        adjustment.step(x, size, address, difference)


def _step_along_sender(adjustment: Adjustment, key: int, x: Vector, *, is_spam: bool) -> None:
    size = SENDER_GOALS[is_spam] - adjustment.margin(x)
    if size > 0 if is_spam else size < 0:
        adjustment.step(x, size, (key, 0, 0, OF_SENDER), x.buckets)


def _mend(
    adjustment: Adjustment,
    scorer: WindowScorer,
    key: int,
    lesson: Lesson,
    taught: Counter[bool],
) -> None:
    """One section makes a mail spam, but for ham every section and window must be clean."""
    text, is_spam = lesson.text, lesson.is_spam
    for section in sections_of(original_of(text) if is_spam else text):
        if (
            not is_spam
            and section.view != SHOWN
            and scorer.score_sections([section]).log_odds[0] < lesson.edge
        ):
            continue
        whole = next(adjustment.vectors_of(section, [WHOLE]))
        sender = float(scorer.senders_of([section])[0])
        goal = lesson.goal(adjustment.margin(whole), taught, sender=sender)
        _step(adjustment, _Place(key, section, WHOLE, whole), goal, is_spam)
        if is_spam or not scorer.is_long(section):
            continue
        windows = scorer.windows([section])
        highest = lesson.edge + float(scorer.handicaps(windows)[0]) - max(sender, 0) - LEAST_MARGIN
        margins = scorer.window_margins(windows, is_foreign=np.zeros(1, bool))
        worst = (-margins).argsort(kind="stable")[:WINDOWS_IN_REPAIR]
        numbers = worst[margins[worst] > highest].tolist()
        for number, x in zip(numbers, adjustment.vectors_of(section, numbers), strict=True):
            _step(adjustment, _Place(key, section, number, x), highest, is_spam)


def _class_counts(lessons: Lessons) -> Counter[bool]:
    spam = int(lessons.records["is_spam"].sum())
    return Counter({True: spam, False: len(lessons.records) - spam})


def _as_taught(
    adjustment: Adjustment, lessons: Lessons, text: Text, address: Address
) -> Vector | None:
    """The vector that a step went along, from its message or from another copy of that."""
    _, head, body, window = address
    if window == OF_SENDER:
        noted = lessons.differences.get(address)
        return adjustment.sender_vector(Clues(noted, is_of_mail=True) if noted else clues_in(text))
    sections = [found for found in sections_of(text) if _checksum(found.body) == body]
    if not sections:
        return None
    section = next((found for found in sections if _checksum(found.head) == head), None)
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
            if _checksum(earlier := "\n".join(kept)) == head:
                return section._replace(head=earlier)
    return section


def _checksum(text: str) -> int:
    return zlib.crc32(plain_bytes(text))
