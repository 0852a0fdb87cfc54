"""Gives a model lessons, and takes them back."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags
from spamlogit.features.cleaning import Block, split_blocks
from spamlogit.features.fingerprints import block_fingerprints
from spamlogit.features.hashing import Features, find_features
from spamlogit.features.scripts import main_scripts
from spamlogit.mail.sections import Section, originals, sections_of
from spamlogit.model.adjustment import Adjustment, Vector
from spamlogit.model.lesson_keys import checksum, key_of, section_as_taught
from spamlogit.model.lessons import RECORD, STEP, WHOLE, Lessons
from spamlogit.model.outcomes import Forgotten, Learned
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.stats.probabilities import is_blocked, sigmoid

# A lesson aims this far past the threshold, in log-odds. Lessons of one class alone get the least,
# since nothing pushes back; the most suits a new kind of data.
LEAST_MARGIN, MOST_MARGIN = 1.5, 7.0
SHARE_OF_THE_WAY = 0.7  # beyond the least margin; a whole step would trust one message too much
MOST_REPAIRS = 8  # rounds, for the lessons that a later one or a window has undone
WINDOWS_IN_REPAIR = 100


class _Lesson(NamedTuple):
    text: str
    is_spam: bool


class Teacher:
    """For one call of `learn` or `forget`. `lessons` is the result."""

    def __init__(self, trained: WindowScorer, lessons: Lessons, threshold: float) -> None:
        self._trained, self.lessons, self._threshold = trained, lessons, threshold
        self._adjustment = Adjustment(trained, lessons)
        cut = min(max(threshold, 1e-12), 1 - 1e-12)
        self._cut = math.log(cut / (1 - cut))
        self._taught: Counter[bool] = Counter()
        self._new_steps: list[tuple[int, int, int, int, float]] = []

    def learn(self, texts: Sequence[str], is_spam: Flags) -> Learned:
        keys = list(map(key_of, texts))
        labels, counts = self._labels_of(keys), Counter[str]()
        before = dict(labels)
        wanted: dict[int, _Lesson] = {}  # of a message that comes twice, the last label counts
        for key, text, label in zip(keys, texts, is_spam.tolist(), strict=True):
            was = labels.get(key)
            counts["learned" if was is None else "known" if was == label else "relabelled"] += 1
            wanted[key], labels[key] = _Lesson(text, label), label
        new = {key: lesson for key, lesson in wanted.items() if before.get(key) != lesson.is_spam}
        self._take_back({key: new[key].text for key in new.keys() & before.keys()})
        spam = int(self.lessons.records["is_spam"].sum())
        self._taught.update({True: spam, False: len(self.lessons.records) - spam})
        self._teach(new)
        still_wrong = self._repair(wanted)
        self.lessons = self.lessons.within_limits()
        return Learned(counts["learned"], counts["known"], counts["relabelled"], still_wrong)

    def forget(self, texts: Sequence[str]) -> Forgotten:
        given = {key_of(text): text for text in texts}
        known = {key: given[key] for key in self._labels_of(list(given))}
        self._take_back(known)
        return Forgotten(len(known), len(texts) - len(known))

    def _labels_of(self, keys: list[int]) -> dict[int, bool]:
        records = self.lessons.records
        found = records[np.isin(records["key"], np.array(keys, np.uint64))]
        return dict(zip(found["key"].tolist(), found["is_spam"].tolist(), strict=True))

    def _take_back(self, texts: dict[int, str]) -> None:
        if not texts:
            return
        keys = np.array(list(texts), np.uint64)
        records, steps = self.lessons.records, self.lessons.steps
        is_undone = np.isin(steps["key"], keys)
        for key, head, body, window, size in steps[is_undone].tolist():
            if section := section_as_taught(texts[key], head, body):
                for x in self._vectors(section, [window]):
                    self._adjustment.move(x, -size)
        records = records[~np.isin(records["key"], keys)]
        if len(records) or self.lessons.settled:
            kept = replace(self.lessons, records=records, steps=steps[~is_undone])
            self.lessons = self._adjustment.stored_in(kept)
        else:  # without even a rounding error
            self.lessons = Lessons()
            self._adjustment = Adjustment(self._trained, self.lessons)

    def _teach(self, new: dict[int, _Lesson]) -> None:
        """In order, each as a whole. Of a mail that wraps another, the one inside."""
        if not new:
            return
        ngrams, waiting = self._trained.ngrams, iter(new.items())
        records = []
        for texts in split_blocks(originals([lesson.text for lesson in new.values()])):
            block = Block(texts, most_chars=ngrams.scored_chars)
            scripts = main_scripts(block)
            scripts[ngrams.familiar_scripts[scripts]] = 0
            facts = zip(texts, block_fingerprints(block).tolist(), scripts.tolist(), strict=True)
            vectors = self._adjustment.vectors(find_features(block))
            for (text, fingerprint, script), x in zip(facts, vectors, strict=True):
                key, lesson = next(waiting)
                records.append((key, fingerprint, lesson.is_spam, script))
                self._taught[lesson.is_spam] += 1
                if fingerprint:  # a blank message is always ham
                    self._step(key, sections_of(text)[0], WHOLE, x, self._goal(x, lesson.is_spam))
        added = np.concatenate([self.lessons.records, np.array(records, RECORD)])
        self.lessons = replace(self.lessons, records=added)
        self._store_steps()

    def _goal(self, x: Vector, is_spam: bool) -> float:
        """The margin that a lesson gives x."""
        side, edge = (1, max(self._cut, 0)) if is_spam else (-1, min(self._cut, 0))
        balance = min(2 * self._taught[not is_spam] / max(self._taught[is_spam], 1), 1)
        aim = LEAST_MARGIN + balance * (MOST_MARGIN - LEAST_MARGIN)
        past = side * (self._adjustment.margin(x) - edge)
        return edge + side * max(past + SHARE_OF_THE_WAY * (aim - past), LEAST_MARGIN)

    def _step(self, key: int, section: Section, window: int, x: Vector, goal: float) -> None:
        """Only if x falls short of the goal. Only a ham's windows are ever moved."""
        size, is_upwards = goal - self._adjustment.margin(x), goal > self._cut and window == WHOLE
        if size > 0 if is_upwards else size < 0:
            self._adjustment.move(x, size)
            head, body = map(checksum, section)
            self._new_steps.append((key, head, body, window, size))

    def _store_steps(self) -> None:
        steps = np.concatenate([self.lessons.steps, np.array(self._new_steps, STEP)])
        self.lessons = self._adjustment.stored_in(replace(self.lessons, steps=steps))
        self._new_steps = []

    def _repair(self, wanted: dict[int, _Lesson]) -> int:
        """Scores the lessons as `predict` will, until all are right. Returns how many are not."""
        for rounds_left in range(MOST_REPAIRS, -1, -1):
            scorer = self.lessons.applied_to(self._trained)
            log_odds = scorer.score([lesson.text for lesson in wanted.values()]).log_odds
            blocked = is_blocked(sigmoid(log_odds), self._threshold).tolist()
            verdicts = zip(wanted, blocked, log_odds.tolist(), strict=True)
            wrong = {key: z for key, spam, z in verdicts if spam != wanted[key].is_spam}
            mendable = [key for key, z in wrong.items() if z > -math.inf]
            for key in mendable if rounds_left else ():
                self._mend(key, wanted[key], scorer)
            if not self._new_steps:
                break
            self._store_steps()
        return len(wrong)

    def _mend(self, key: int, lesson: _Lesson, scorer: WindowScorer) -> None:
        """One section makes a mail spam, but for ham every section and window must be clean."""
        for section in sections_of(originals([lesson.text])[0] if lesson.is_spam else lesson.text):
            whole = next(self._vectors(section, [WHOLE]))
            self._step(key, section, WHOLE, whole, self._goal(whole, lesson.is_spam))
            if lesson.is_spam or not scorer.is_long(section):
                continue
            windows = scorer.windows([section])
            highest = self._cut + float(scorer.handicaps(windows)[0]) - LEAST_MARGIN
            margins = scorer.window_margins(windows, np.zeros(1, bool))
            worst = (-margins).argsort(kind="stable")[:WINDOWS_IN_REPAIR]
            numbers = worst[margins[worst] > highest].tolist()
            for number, x in zip(numbers, self._vectors(section, numbers), strict=True):
                self._step(key, section, number, x, highest)

    def _vectors(self, section: Section, numbers: list[int]) -> Iterator[Vector]:
        """Of those windows, or of the whole."""
        if numbers == [WHOLE]:
            block = Block([section.text], most_chars=self._trained.ngrams.scored_chars)
            yield from self._adjustment.vectors(find_features(block))
            return
        windows = self._trained.windows([section])
        for number in numbers:
            if number < len(windows.firsts):  # spacing that has changed since can leave fewer
                buckets = np.unique(
                    np.concatenate([f.buckets for f in windows.families_in(number)])
                )
                yield from self._adjustment.vectors(Features(buckets, np.array([0, len(buckets)])))
