"""Mends the lessons that do not hold: a later one, a window or another view has undone them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags
from spamlogit.mail.sections import SHOWN, Section, original_of, sections_of
from spamlogit.model.adjustment import Adjustment, Place
from spamlogit.model.cutoffs import HAM, SPAM, Cutoffs
from spamlogit.model.lesson import LEAST_MARGIN, Lesson
from spamlogit.model.lessons import WHOLE, Lessons
from spamlogit.model.scorer import Scorer
from spamlogit.model.window_scorer import WindowScorer
from spamlogit.stats.probabilities import sigmoid

MOST_ROUNDS = 8
MOST_WINDOWS = 100  # of one section, in one round


class Checked(NamedTuple):
    """Both (lessons,)."""

    is_wrong: Flags  # at the cut-offs that it was given under
    needs_a_step: Flags  # it is wrong there or at the model's own threshold, and is not blank


def check(scorer: Scorer, given: Sequence[Lesson]) -> Checked:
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
    return Checked(is_wrong, needs_a_step=(is_wrong | is_short) & ~scores.is_blank)


def repaired(
    trained: WindowScorer, lessons: Lessons, wanted: Mapping[int, Lesson]
) -> tuple[Lessons, list[int]]:
    """Mends those that are wanted, by key, until all hold. Also returns the keys of any wrong."""
    contested: set[int] = set()
    for rounds_left in range(MOST_ROUNDS, -1, -1):
        scorer = lessons.applied_to(trained)
        checked = check(scorer, list(wanted.values()))
        to_mend = list(compress(wanted, checked.needs_a_step))
        if not (to_mend and rounds_left):
            break
        contested.update(to_mend)
        if rounds_left == 1:  # some cannot hold together, so the newest of them has the last word
            to_mend = [key for key in wanted if key in contested]
        round = _Round(Adjustment(trained, lessons), scorer, lessons.class_counts())
        for key in to_mend:
            round.mend(key, wanted[key])
        if not round.adjustment.has_stepped:
            break
        lessons = round.adjustment.result()
    return lessons, list(compress(wanted, checked.is_wrong))


class _Round(NamedTuple):
    adjustment: Adjustment
    scorer: WindowScorer  # as it was when the round began
    taught: Counter[bool]

    def mend(self, key: int, lesson: Lesson) -> None:
        """One section makes a mail spam, but for ham every section and window must be clean."""
        if lesson.is_spam:
            for section in sections_of(original_of(lesson.text)):
                self._mend_whole(key, lesson, section)
            return
        for section in sections_of(lesson.text):
            if section.view == SHOWN or self._log_odds(section) >= lesson.edge:
                self._mend_whole(key, lesson, section)
                if self.scorer.search.is_long(section):
                    self._clean_windows(key, lesson, section)

    def _mend_whole(self, key: int, lesson: Lesson, section: Section) -> None:
        x = next(self.adjustment.vectors_of(section, [WHOLE]))
        goal = lesson.goal(self.adjustment.margin(x), self.taught, sender=self._sender(section))
        self.adjustment.step_to(goal, Place(key, section, WHOLE, x), is_spam=lesson.is_spam)

    def _clean_windows(self, key: int, lesson: Lesson, section: Section) -> None:
        search = self.scorer.search
        windows = search.windows([section])
        handicap = float(search.handicaps(windows)[0])
        highest = lesson.edge + handicap - max(self._sender(section), 0) - LEAST_MARGIN
        margins = search.margins(windows, is_foreign=np.zeros(1, bool))
        worst = (-margins).argsort(kind="stable")[:MOST_WINDOWS]
        numbers = worst[margins[worst] > highest].tolist()
        for number, x in zip(numbers, self.adjustment.vectors_of(section, numbers), strict=True):
            self.adjustment.step_to(highest, Place(key, section, number, x), is_spam=False)

    def _log_odds(self, section: Section) -> float:
        return float(self.scorer.score_sections([section]).log_odds[0])

    def _sender(self, section: Section) -> float:
        return float(self.scorer.senders_of([section])[0])
