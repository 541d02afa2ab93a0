from datetime import UTC, datetime, timedelta

import click
import pytest

from git_agent.command.times import FUTURE, PAST, UP_TO, Seconds


@pytest.mark.parametrize(
    "typed", ["2026-03-01", "2026/3/1", "20260301", "1 march 2026", "Mar 1, 2026", "2026年3月1日"]
)
def test_a_bare_date_is_a_whole_local_day(typed):
    assert PAST(typed) == datetime(2026, 3, 1).astimezone()
    assert UP_TO(typed) == datetime(2026, 3, 1, 23, 59, 59, 999_999).astimezone()


@pytest.mark.parametrize(
    "typed",
    [
        "2026-03-01t09:30z",
        "2026-03-01 09:30 UTC",
        "2026-03-01 17:30:00 +0800",
        "Sun Mar 1 10:30:00 2026 +0100",
        "Sun, 1 Mar 2026 04:30:00 -0500",
        "@1772357400",
    ],
)
def test_a_time_is_read_as_git_prints_it(typed):
    assert UP_TO(typed) == datetime(2026, 3, 1, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "kind, typed, days",
    [
        (PAST, "2d", -2),
        (FUTURE, "2 Days", 2),
        (FUTURE, "2.weeks.ago", -14),
        (PAST, "last week", -7),
    ],
)
def test_a_distance_counts_from_now(kind, typed, days):
    earliest, found, latest = datetime.now(UTC), kind(typed), datetime.now(UTC)
    assert earliest <= found - timedelta(days) <= latest


@pytest.mark.parametrize("typed", ["01/03/2026", "2026-02-30", "7", "2 ms", "999999999y", "", "@"])
def test_what_is_no_time_or_could_be_two_is_refused(typed):
    with pytest.raises(click.BadParameter, match="is not a time"):
        PAST(typed)


def test_durations():
    assert [Seconds()(typed) for typed in (90, "0.5", "10m", "1h30m")] == [90, 0.5, 600, 5400]
