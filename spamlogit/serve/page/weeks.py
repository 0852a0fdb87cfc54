"""The overview's figures by day and by week, in the reader's time zone."""

import math
from collections.abc import Sequence
from datetime import date, timedelta, tzinfo
from typing import NamedTuple

from spamlogit.base import times
from spamlogit.journal import tallies
from spamlogit.journal.journal import Database
from spamlogit.journal.tallies import Checked
from spamlogit.service.history import RANDOM_ONE_IN
from spamlogit.stats.intervals import Z, wilson

WEEKS = 4  # all are whole within the 30 days for which a journal usually keeps its verdicts
FEW_CHECKS, USUAL_ERRORS = 30, 0.05  # with fewer, that share is assumed


class Rate(NamedTuple):
    errors: int
    total: int

    @property
    def share(self) -> float:
        return self.errors / self.total

    @property
    def interval(self) -> list[float]:
        return wilson(self.share, self.total) or []


class Period(NamedTuple):
    first_day: date
    last_day: date
    messages: int
    spam: int  # by their verdicts
    checked: Sequence[Checked]

    @property
    def mistakes(self) -> int:
        return sum(each.was_wrong for each in self.checked)

    @property
    def rates(self) -> dict[str, Rate]:
        """A verdict that nobody has corrected counts as right in the last two."""
        blocked_ham = sum(each.was_wrong and not each.is_spam for each in self.checked)
        missed_spam = self.mistakes - blocked_ham
        spam = self.spam - blocked_ham + missed_spam
        return {
            "Spot checks that were wrong": self.spot_checks(),
            "Ham that was reported as blocked": Rate(blocked_ham, self.messages - spam),
            "Spam that was reported as missed": Rate(missed_spam, spam),
        }

    def spot_checks(self, *, of_spam: bool | None = None) -> Rate:
        checks = [c for c in self.checked if c.is_spot_check and of_spam in (None, c.is_spam)]
        return Rate(sum(each.was_wrong for each in checks), len(checks))


def recent_days(db: Database, zone: tzinfo) -> list[Period]:
    """Returns them oldest first. Today is the last."""
    today = times.local(times.now(), zone).date()
    dates = [today - timedelta(days=back) for back in reversed(range(7 * WEEKS))]
    checked = tallies.checked(db, since=times.start_of(dates[0], zone))
    days = []
    for day in dates:
        start, end = times.start_of(day, zone), times.start_of(day + timedelta(days=1), zone)
        of_the_day = [each for each in checked if start <= each.time < end]
        days.append(Period(day, day, *tallies.traffic(db, start=start, end=end), of_the_day))
    return days


def together(days: Sequence[Period]) -> Period:
    return Period(
        days[0].first_day,
        days[-1].last_day,
        messages=sum(day.messages for day in days),
        spam=sum(day.spam for day in days),
        checked=[each for day in days for each in day.checked],
    )


def weeks_of(days: Sequence[Period]) -> list[Period]:
    return [together(days[start : start + 7]) for start in range(0, len(days), 7)]


def comparison(before: Rate, last: Rate) -> str:
    """Takes spot checks. Reports would flatter a week in which nobody looked."""
    if not (before.total and last.total):
        return f"It cannot tell whether the last week was better or worse. {_needed(before)}"
    figures = f"{_in_words(last)} of its spot checks were wrong, against {_in_words(before)}."
    if last.interval[1] < before.interval[0]:
        return f"The last week was better than the week before: {figures}"
    if last.interval[0] > before.interval[1]:
        return f"The last week was worse than the week before: {figures}"
    return f"It cannot tell the last week from the one before: {figures} {_needed(before)}"


def _in_words(rate: Rate) -> str:
    return "{:.1%} ({:.1%} to {:.1%})".format(rate.share, *rate.interval)


def _needed(before: Rate) -> str:
    """Says with how many the intervals of a rate and of its double would part."""
    low = min(max(before.share, 0.01), 0.4) if before.total >= FEW_CHECKS else USUAL_ERRORS
    spread = sum(math.sqrt(share * (1 - share)) for share in (low, 2 * low))
    checks = 10 * math.ceil((Z * spread / low) ** 2 / 10)
    return (
        f"To tell {low:.0%} of errors from {2 * low:.0%} takes about {checks:,} spot checks in "
        f"each week, which is {checks * RANDOM_ONE_IN:,} reviews in the queue."
    )
