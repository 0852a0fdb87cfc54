"""The overview's figures by day and by week, in the reader's time zone."""

from collections.abc import Sequence
from datetime import date, timedelta, tzinfo
from typing import NamedTuple

from spamlogit.base import times
from spamlogit.journal import tallies
from spamlogit.journal.journal import Database
from spamlogit.journal.tallies import Checked
from spamlogit.stats.intervals import wilson

WEEKS = 4  # all are whole within the 30 days for which a journal usually keeps its verdicts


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
        """A verdict that nobody has corrected counts as right in the first two."""
        blocked_ham = sum(each.was_wrong and not each.is_spam for each in self.checked)
        missed_spam = self.mistakes - blocked_ham
        spam = self.spam - blocked_ham + missed_spam
        spot_checks = [each.was_wrong for each in self.checked if each.is_spot_check]
        return {
            "Ham that was blocked": Rate(blocked_ham, self.messages - spam),
            "Spam that got through": Rate(missed_spam, spam),
            "Spot checks that were wrong": Rate(sum(spot_checks), len(spot_checks)),
        }

    def spot_checks(self, *, of_spam: bool) -> Rate:
        checks = [each for each in self.checked if each.is_spot_check and each.is_spam == of_spam]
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
    """Says whether the last week was better, as far as the intervals can tell."""
    if not (before.total and last.total):
        return "There is too little to compare the last two weeks."
    if last.interval[1] < before.interval[0]:
        return "The last week was better than the week before."
    if last.interval[0] > before.interval[1]:
        return "The last week was worse than the week before."
    return "The last two weeks do not differ clearly."
