"""Steps along the views and windows that still block a ham, so that its near copies pass too.

A spam needs none of this, since one part is enough to block it.
"""

from collections import Counter

import numpy as np

from spamlogit.mail.sections import Section, Text, sections_of
from spamlogit.model.adjustment import Adjustment, Place
from spamlogit.model.lesson import LEAST_MARGIN, Aim
from spamlogit.model.lessons import WHOLE

MOST_WINDOWS = 100  # of one section


def clear_its_parts(
    adjustment: Adjustment, key: int, ham: Text, aim: Aim, *, taught: Counter[bool]
) -> None:
    sections, search = sections_of(ham), adjustment.scorer.search
    if len(sections) == 1 and not search.is_long(sections[0]):
        return
    terms = adjustment.scorer.score_sections(sections).terms
    for row in np.flatnonzero(terms.log_odds >= aim.edge).tolist():
        section, other_terms = sections[row], float(terms.log_odds[row] - terms.text[row])
        x = next(adjustment.vectors_of(section, [WHOLE]))
        goal = aim.goal(adjustment.margin(x), taught, other_terms=other_terms)
        adjustment.step_to(goal, Place(key, section, WHOLE, x), is_spam=False)
        if search.is_long(section):
            highest_text = aim.edge - max(other_terms, 0) - LEAST_MARGIN
            _clear_windows(adjustment, key, section, highest_text=highest_text)


def _clear_windows(
    adjustment: Adjustment, key: int, section: Section, *, highest_text: float
) -> None:
    search = adjustment.scorer.search
    windows = search.windows([section])
    highest = highest_text + float(search.handicaps(windows)[0])
    margins = search.margins(windows, is_foreign=np.zeros(1, bool))  # (windows,)
    worst = (-margins).argsort(kind="stable")[:MOST_WINDOWS]
    numbers = worst[margins[worst] > highest].tolist()
    for number, x in zip(numbers, adjustment.vectors_of(section, numbers), strict=True):
        adjustment.step_to(highest, Place(key, section, number, x), is_spam=False)
