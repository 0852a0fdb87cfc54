"""Moments, as whole microseconds since 1970, and ages."""

import re
import time
from datetime import UTC, date, datetime, timedelta, tzinfo

from spamlogit.base.errors import SpamlogitError, parameter, quoted

SECOND = 1_000_000
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_AGE = re.compile(
    r"([0-9]{1,6}(?:\.[0-9]{1,6})?) ?([smhdw]|(?i:(?:second|minute|hour|day|week)s?(?: ago)?))"
)
_DAYS_BACK = {"today": 0, "yesterday": 1}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now() -> int:
    return time.time_ns() // 1000


def iso(moment: int) -> str:
    return (_EPOCH + timedelta(microseconds=moment)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def local(moment: int, zone: tzinfo) -> datetime:
    return (_EPOCH + timedelta(microseconds=moment)).astimezone(zone)


def start_of(day: date, zone: tzinfo) -> int:
    return _moment(datetime(day.year, day.month, day.day, tzinfo=zone))


def _moment(when: datetime) -> int:
    return (when - _EPOCH) // timedelta(microseconds=1)


def age_of(typed: str, name: str) -> int:
    """`name` is the parameter's, for an error."""
    if not (found := _AGE.fullmatch(typed.strip())):
        raise SpamlogitError(
            f"{parameter(name)}: {quoted(typed)} is not an age such as 90m, 36h or 30d"
        )
    return int(float(found[1]) * _UNITS[found[2][0].lower()])


def moment_of(typed: str, name: str, zone: tzinfo = UTC) -> int:
    """From an age, `today`, or an ISO 8601 time, which is in `zone` unless it names its own."""
    if (back := _DAYS_BACK.get(typed.strip().lower())) is not None:
        return start_of(local(now(), zone).date() - timedelta(days=back), zone)
    if _AGE.fullmatch(typed.strip()):
        return now() - age_of(typed, name)
    try:
        # In a URL, the + of a zone arrives as a space.
        moment = datetime.fromisoformat(
            re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)", r"\1+", typed.strip())
        )
    except ValueError as error:
        raise SpamlogitError(
            f"{parameter(name)}: {quoted(typed)} is neither a time, such as 2025-03-04T10:00, "
            "nor an age, such as 90m, 36h or 30d"
        ) from error
    return _moment(moment.replace(tzinfo=moment.tzinfo or zone))
