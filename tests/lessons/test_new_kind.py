"""A kind of lesson takes one file and a line in the registry. This file is one."""

import sys
from collections import defaultdict

import pytest
from support.loop import pass_days

from axctl.base import clock
from axctl.lessons import kinds
from axctl.lessons.dry_run import Matcher
from axctl.lessons.gate import Advice
from axctl.lessons.measuring import MeasuredByEvidence
from axctl.lessons.model import Evidence

TEXT = "Wait for the server's health check; do not sleep."
NAPS = """
    SELECT call.id, session_id, root_id, repository_id, source AS harness, ts, call.id AS ref, turn_seq,
        command AS quote
    FROM tool_call AS call JOIN session ON session.id = session_id WHERE command GLOB 'sleep *' ORDER BY ts"""


class Naps(MeasuredByEvidence):
    name = "naps"

    def observe(self, history):
        return history.store.all(Evidence, NAPS)

    def group(self, seen):
        by_repository = defaultdict(list)
        for nap in seen:
            by_repository[nap.repository_id].append(nap)
        return [naps for naps in by_repository.values() if len({nap.root_id for nap in naps}) >= 2]

    def word(self, naps):
        about = {"kind": "habit", "key": "naps", "repository_id": naps[0].repository_id, "evidence": naps}
        return Advice(text=TEXT, matcher=Matcher([{"words": ["sleep"]}]), is_harmless=True, **about)

    def why_ended(self, store, lesson):
        return store.value("SELECT 'the server is gone' FROM tool_call WHERE command = 'git rm server.py'")


KIND = Naps()


@pytest.fixture
def lesson(home, repo, monkeypatch):
    monkeypatch.setitem(sys.modules, f"{kinds.__name__}.naps", sys.modules[__name__])
    monkeypatch.setattr(kinds, "KINDS", [*kinds.KINDS, "naps"])
    for _ in range(3):
        home.session(repo).user("Go").run("sleep 30", "Timed out", 1)
    home.ingest()
    [found] = home.json("lessons")["lessons"]
    return found


def test_it_is_listed_told_and_retired(home, repo, lesson):
    assert (lesson["text"], lesson["status"], lesson["sessions"]) == (TEXT, "told", 3)
    assert "sleep 30" in home.ax("lessons", "show", lesson["id"])
    assert TEXT in home.told("SessionStart", home.session(repo))
    home.session(repo).user("Go").run("git rm server.py")
    home.ingest()
    assert [(one["id"], one["status"]) for one in home.json("lessons", "--all")["lessons"]] == [
        (lesson["id"], "retired")
    ]
    assert TEXT not in home.told("SessionStart", home.session(repo))


def test_it_is_backtested(home, lesson):
    [row] = home.json("lessons", "backtest")["lessons"]
    assert (row["id"], row["mistakes"], row["preventable"]) == (lesson["id"], 3, 1)


def test_it_is_tried(home, repo, lesson, monkeypatch):
    monkeypatch.setenv("AX_NOW", clock.now())
    home.ax("improve", "accept", lesson["id"], "--trial")
    pass_days(monkeypatch)
    for _ in range(50):
        session = home.session(repo, at=clock.days_ago(0.5)).user("Go")
        session.run("curl localhost" if TEXT in home.told("SessionStart", session, source="startup") else "sleep 30")
    home.ingest()
    verdict = home.json("improve", "verdict", lesson["id"])
    assert (verdict["suggestion"], verdict["hits"], verdict["baseline_rate"]) == ("adopted", 0, 1)
