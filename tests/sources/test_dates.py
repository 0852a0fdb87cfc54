import math
from datetime import UTC, datetime

import pytest

from spamlogit import SpamlogitError
from spamlogit.sources.dates import seconds_of

MOMENT = datetime(2024, 2, 3, 14, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-02-03T14:30:00Z"],
        ["2024-02-03 16:30+02:00"],
        ["2024/02/03 14:30", "25/12/2024"],
        ["Sat, 3 Feb 2024 09:30:00 -0500 (EST)"],
        ["Sat, 3 Feb 2024 06:30:00 PST"],
        ["February 3rd, 2024 at 2:30 pm"],
        ["03/02/2024 14:30", "25/12/2024"],
        ["2/3/24 2:30 PM", "12/25/24"],
        ["03.02.2024 14:30", "25.12.2024"],
        ["1706970600"],
        ["1706970600000"],
        ["20240203143000"],
    ],
    ids=lambda dates: dates[0],
)
def test_dates_as_people_write_them(dates):
    assert seconds_of(dates, "date")[0] == MOMENT


@pytest.mark.parametrize("dates", [["03/02/2024", "4/5/2024"], ["13/02/2024", "02/13/2024"]])
def test_an_unclear_order_of_day_and_month_is_an_error(dates):
    with pytest.raises(SpamlogitError, match="ambiguous"):
        seconds_of(dates, "date")


def test_what_is_no_date():
    dates = ["2024-01-01", "", "Monday", "14:30", "2024-13-45", "9" * 200]
    assert list(map(math.isnan, seconds_of(dates, "date"))) == [False] + [True] * 5


def test_a_spreadsheets_day_numbers_are_dates():
    expected = seconds_of(["2024-01-31T12:00", "2023-12-01"], "date")
    assert seconds_of(["45322.5", "45261"], "date").tolist() == expected.tolist()
    assert seconds_of(["45322", "99"], "date").tolist() == [45322, 99]
