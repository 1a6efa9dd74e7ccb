"""A history with one lesson in it, and the sessions that follow a change."""

from datetime import timedelta

from axctl.base import clock

ERROR = "ModuleNotFoundError: No module named 'shop'"


def stumble(session):
    return session.run("pytest -q", ERROR, 2).run("uv run pytest -q", "3 passed")


def sessions(home, repo, hits, size, *, start, **fields):
    """`size` sessions a minute apart, of which `hits`, evenly spread, make the mistake."""
    made = []
    for index in range(size):
        at = clock.stamp(clock.parse(start) + timedelta(minutes=index))
        session = home.session(repo, at=at, **fields).user("Fix the cart")
        is_hit = (index + 1) * hits // size > index * hits // size
        made.append(stumble(session) if is_hit else session.run("uv run pytest -q", "3 passed"))
    return made


def proposed(home, repo, hits=2, size=2):
    """The id of the lesson's proposal."""
    sessions(home, repo, hits, size, start=clock.days_ago(5))
    home.ingest()
    [proposal] = home.json("improve", "recommend")["proposals"]
    return proposal["id"]


def pass_days(monkeypatch, days=1):
    monkeypatch.setenv("AX_NOW", clock.stamp(clock.moment() + timedelta(days=days)))


def later(home, repo, monkeypatch, hits, size, **fields):
    pass_days(monkeypatch)
    made = sessions(home, repo, hits, size, start=clock.days_ago(0.5), **fields)
    home.ingest()
    return made
