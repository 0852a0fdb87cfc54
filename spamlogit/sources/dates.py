"""A column of dates, as people write them, to seconds since 1970. With no zone, a time is UTC."""

import contextlib
import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from spamlogit.base.arrays import Floats
from spamlogit.base.errors import SpamlogitError, quoted

LONGEST = 100
SECONDS_A_DAY, SERIAL_OF_1970, SERIAL_OF_2100 = 86_400, 25_569, 73_051
YEAR_5000 = 1e11  # in seconds. A larger number counts in smaller units
_NUMBER = re.compile(r"\d+(\.\d+)?([eE]\+?\d\d)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(?:\d\d){1,2}(?![\d:])")
_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
}


def seconds_of(dates: Sequence[str], column: str) -> Floats:
    """NaN for what is no date."""
    distinct = [date for date in dict.fromkeys(dates) if 0 < len(date) <= LONGEST]
    if days := _spreadsheet_days(distinct):
        return np.array([days.get(date, math.nan) * SECONDS_A_DAY for date in dates])
    day_first = _is_day_first(distinct, column)
    seconds = {date: _seconds(date, day_first) for date in distinct[:100]}
    if any(map(math.isfinite, seconds.values())):  # or else it would take long to find none
        seconds |= {date: _seconds(date, day_first) for date in distinct[100:]}
        return np.array([seconds.get(date, math.nan) for date in dates])
    example = next((f", such as {quoted(date)}" for date in dates if date), "")
    raise SpamlogitError(f"the values of {quoted(column)} are not dates{example}")


def _spreadsheet_days(dates: list[str]) -> dict[str, float]:
    """Since 1970, where a date has lost its cell's format: 45322.5 is noon on 2024-01-31."""
    serials = {date: float(date) for date in dates if _NUMBER.fullmatch(date)}
    are_serials = all(SERIAL_OF_1970 <= serial < SERIAL_OF_2100 for serial in serials.values())
    if not are_serials or 2 * len(serials) <= len(dates):
        return {}
    return {date: serial - SERIAL_OF_1970 for date, serial in serials.items()}


def _is_day_first(dates: list[str], column: str) -> bool:
    """One order must hold for the whole column."""
    pairs = {date: (int(f[1]), int(f[3])) for date in dates if (f := _DAY_AND_MONTH.search(date))}
    day_first = next((date for date, (a, b) in pairs.items() if 31 >= a > 12 >= b), None)
    month_first = next((date for date, (a, b) in pairs.items() if 31 >= b > 12 >= a), None)
    doubtful = next((date for date, (a, b) in pairs.items() if a != b and max(a, b) <= 12), None)
    if day_first and month_first:
        cause = f"{quoted(day_first)} has the day first, and {quoted(month_first)} the month"
    elif doubtful and not (day_first or month_first):
        cause = f"{quoted(doubtful)} could have the day or the month first"
    else:
        return day_first is not None
    raise SpamlogitError(
        f"the dates in {quoted(column)} are ambiguous: {cause}; write them as 2024-01-31"
    )


def _seconds(date: str, day_first: bool) -> float:
    is_number = _NUMBER.fullmatch(date)
    if is_number and not re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?", date):
        number = float(date)
        while number > YEAR_5000:
            number /= 1000
        return number
    try:
        moment = _moment(date, day_first)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, ArithmeticError):
        return math.nan


def _moment(date: str, day_first: bool) -> datetime:
    if not date.isdecimal():
        with contextlib.suppress(ValueError):
            return datetime.fromisoformat(date)  # a hundred times as fast
    from dateutil import parser

    moment: datetime = parser.parse(
        re.sub(r"\(.*\)$", "", date),  # a mail's comment
        default=datetime(1, 1, 1),
        dayfirst=day_first and _DAY_AND_MONTH.search(date) is not None,
        tzinfos=lambda name, offset: offset or 3600 * _ZONE_HOURS.get(name, 0),
    )
    if not 1900 < moment.year < 5000:
        raise ValueError("it has no year")
    return moment
