"""Calendar periods are in local days."""

import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from pytest import approx

from axctl.base import clock
from axctl.base.period import chosen_period, preceding


@pytest.fixture(params=["America/Los_Angeles", "Asia/Kolkata"])
def zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield ZoneInfo(request.param)
    time.tzset()


def total(home, *flags):
    return home.json("costs", "summary", *flags)["total"]


def test_months_and_weeks_add_up_across_a_change_of_clocks(home, repo, zone):
    # Every half hour around the ends of months, and around both changes of clocks.
    days = [datetime(2025, *day, tzinfo=UTC) for day in ((2, 28), (3, 9), (3, 31), (10, 31), (11, 2), (11, 30))]
    moments = [day + timedelta(minutes=30 * step) for day in days for step in range(70)]
    session = home.session(repo, at="2025-02-27T12:00:00Z").user("go")
    for moment in moments:
        session._time = moment - timedelta(seconds=4)
        session.say("ok")
    home.ingest()
    local = [moment.astimezone(zone) for moment in moments]
    whole, months = total(home), home.json("costs", "summary", "--by", "month")["rows"]
    assert sum(row["cost_usd"] for row in months) == approx(whole["cost_usd"])
    for row in months:
        expected = sum(f"{moment:%Y-%m}" == row["key"] for moment in local)
        assert row["requests"] == total(home, "--month", row["key"])["requests"] == expected
    weeks = home.json("costs", "summary", "--by", "week")["rows"]
    mondays = [str(moment.date() - timedelta(days=moment.weekday())) for moment in local]
    assert {row["key"]: row["requests"] for row in weeks} == {monday: mondays.count(monday) for monday in mondays}
    for day in ("2025-03-09", "2025-11-02"):
        expected = sum(str(moment.date()) == day for moment in local)
        assert total(home, "--from", day, "--to", day)["requests"] == expected


def test_yesterday_is_the_local_day_before(home, repo, zone, monkeypatch):
    now = datetime(2026, 3, 9, 0, 30, tzinfo=zone)
    monkeypatch.setenv("AX_NOW", now.isoformat())
    for name, hours in (("before", 25), ("early", 24), ("late", 1), ("today", 0.25)):
        home.session(repo, f"{name}-session", clock.stamp(now - timedelta(hours=hours))).user("go").say("ok")
    home.ingest()
    listed = home.json("sessions", "list", "--from", "yesterday", "--to", "yesterday")["sessions"]
    assert [row["id"] for row in listed] == ["late-session", "early-session"]
    assert total(home, "--from", "today")["sessions"] == 1
    assert home.json("sessions", "around", "yesterday")["total_count"] == 4


@pytest.mark.parametrize(
    ("asked", "before"),
    [
        ({"month": "2026-03"}, {"month": "2026-02"}),
        ({"start": "2026-03-09", "end": "2026-03-15"}, {"from": "2026-03-02", "to": "2026-03-08"}),
        ({"start": "2026-01-01", "end": "2026-01-01"}, {"from": "2025-12-31", "to": "2025-12-31"}),
    ],
)
def test_the_period_before(zone, asked, before):
    period = chosen_period(**asked)
    assert (preceding(period).options, preceding(period).before) == (before, period.after)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--month", "June"], "not a month"),
        (["--from", "2026-02-30"], "not a date"),
        (["--from", "2026-02-02", "--to", "2026-02-01"], "before it starts"),
        (["--since", "7", "--month", "2026-02"], "one period"),
    ],
)
def test_a_bad_period_is_refused(home, flags, cause):
    done = home.run("costs", "summary", *flags)
    assert done.code == 2 and cause in done.err


def test_a_cut_table_ends_with_a_row_for_the_rest(home, repo):
    for day in range(1, 6):
        home.session(repo, at=f"2026-06-0{day}T12:00:00Z").user("go").say("ok")
    home.ingest()
    found = home.json("costs", "summary", "--by", "day", "--limit", 2)
    assert found["rest"]["requests"] == 3
    assert sum(row["cost_usd"] for row in [*found["rows"], found["rest"]]) == approx(found["total"]["cost_usd"])
    assert "\n3 more " in home.ax("costs", "summary", "--by", "day", "--limit", 2)
