"""What makes an ingest quick changes none of its results."""

import subprocess
import sys

import pytest
from support.loop import stumble

from axctl.base import clock
from axctl.ingest import ahead, pipeline, pool
from axctl.lessons import refreshing


@pytest.fixture
def history(home, repo):
    for days in (1, 2, 9):
        stumble(home.session(repo, at=clock.days_ago(days)).user("Fix the cart, and run the tests")).say("Done.")


@pytest.fixture
def long_run(monkeypatch):
    """Gives a list that grows whenever the ingest's own process mines."""
    monkeypatch.setattr(pipeline, "_LONG_RUN_MS", -1)
    monkeypatch.setattr(pool, "_CORES", 2)
    rounds, mine = [], refreshing._mine
    monkeypatch.setattr(refreshing, "_mine", lambda store: rounds.append(1) or mine(store))
    return rounds


def served(home):
    return "".join(path.read_text() for path in (home.path / ".local/share/ax/briefing").rglob("*.json"))


def test_lessons_mined_on_a_spare_core_are_the_same_and_are_served(home, history, long_run):
    counts = {stage["stage"]: stage["counts"] for stage in home.ingest()["stages"]}
    assert [(counts["classifiers"]["results"],)] == home.sql("SELECT count(*) FROM rule_result") != [(0,)]
    lessons = home.json("lessons")
    assert lessons["lessons"] and not long_run and "uv run" in served(home)
    home.ax("ingest", "--reparse", "lessons")
    assert long_run and home.json("lessons") == lessons


def test_when_the_spare_process_dies_the_ingest_mines(home, history, long_run, monkeypatch):
    in_turn = ahead.SpareCore.in_turn
    monkeypatch.setattr(ahead.SpareCore, "in_turn", lambda self, stage: self._process.kill() or in_turn(self, stage))
    assert home.ingest()["status"] == "completed"
    assert long_run and "uv run" in served(home)


def test_a_spare_process_that_is_never_told_to_begin_ends_with_its_ingest(home):
    subprocess.run([sys.executable, "-m", "axctl.ingest.ahead"], input=b"", check=True, timeout=60)
    assert not (home.path / ".local/share/ax/ax.db").exists()


def test_with_nothing_new_neither_the_fold_nor_an_experiment_is_loaded(home, history):
    home.ingest()
    home.ax("lessons", "trial", home.json("lessons")["lessons"][0]["id"])
    home.ingest()
    script = "import sys; from axctl.ingest import pipeline; print(pipeline.ingest().status, *sys.modules)"
    status, *loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert status == "completed" and home.sql("SELECT count(*) FROM experiment") == [(1,)]
    assert not {"axctl.ingest.fold", "axctl.improve.opportunities", "axctl.lessons.dry_run"} & set(loaded)


def test_a_session_that_goes_idle_is_measured_with_nothing_new(home, history, repo, monkeypatch):
    home.ingest()
    home.ax("improve", "accept", home.json("lessons")["lessons"][0]["id"], "--auto-scaffold")
    monkeypatch.setenv("AX_NOW", clock.days_ago(-1))
    stumble(home.session(repo, at=clock.now()).user("Fix the cart")).say("Done.")
    after = "SELECT count(*) FROM opportunity WHERE side = 'after'"
    for minutes, measured in ((10, 0), (1, 0), (30, 1)):
        monkeypatch.setenv("AX_NOW", clock.days_ago(-minutes / 1440))
        home.ingest()
        assert home.sql(after) == [(measured,)]
