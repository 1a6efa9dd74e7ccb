"""In a large history, mining waits for quiet sessions to add up, and never for a mistake."""

from axctl.lessons import pacing
from axctl.store import database


def can_wait_after(home, session_id):
    with database.writing() as store:
        store.run("UPDATE session SET revision = revision + 1000 WHERE id = ?", (session_id,))
        return pacing.can_wait(store)


def test_only_a_few_quiet_sessions_can_wait(home, repo, monkeypatch):
    quiet = [home.session(repo).user("Go").run("ls") for _ in range(5)]
    slip = home.session(repo).user("Go").run("python a.py", "sh: 1: python: not found", 127)
    home.ingest()
    assert not can_wait_after(home, quiet[0].id)
    monkeypatch.setattr(pacing, "SESSIONS_PER_CHANGE", 2)
    assert can_wait_after(home, quiet[0].id)
    assert not can_wait_after(home, slip.id)
