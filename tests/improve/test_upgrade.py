"""A loop that the last release began goes on. `scripts/upgrade_fixture.py` made its data directory."""

import json
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

NO_APP = "ModuleNotFoundError: No module named 'app'"
ON_TRIAL, REJECTED = ("uv run", "pnpm"), ("conf.yaml", "migrations")


@pytest.fixture
def arms(home, monkeypatch):
    """What each session was told of the two trials. No transcript is left."""
    monkeypatch.setenv("AX_NOW", "2026-01-13T00:00:00Z")
    with tarfile.open(Path(__file__).parent / "upgraded/1.tar.gz") as archive:
        archive.extractall(data := home.path / ".local/share/ax", filter="data")
    return json.loads((data / "arms.json").read_text())


def session(name):
    return SimpleNamespace(id=name, path="", cwd="/srv/shop")


def assert_each_stays_in_its_arm(home, arms):
    for name, given in arms.items():
        told = home.told("SessionStart", session(name), source="resume")
        assert [words for words in (*ON_TRIAL, *REJECTED) if words in told] == given
        assert "python3" in told and "Keep prices in cents" in told


def test_hooks_answer_before_the_first_ingest(home, arms):
    assert_each_stays_in_its_arm(home, arms)
    failure = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": NO_APP}
    for name, given in arms.items():
        assert ("uv run" in home.told("PostToolUseFailure", session(name), **failure)) == ("uv run" in given)
    assert not list((home.path / ".local/share/ax").glob("*.bak")), "a hook never opens the store"


@pytest.mark.parametrize("flags", [None, (), ("--reparse=all",)])
def test_trials_rejections_and_retros_carry_over(home, arms, flags):
    def measured():
        runs = home.json("improve", "verdict")["experiments"]
        keys = ("design", "state", "sessions", "hits", "baseline_size", "baseline_hits")
        return {run["experiment_id"]: [run[key] for key in keys] for run in runs}

    before, ids = measured(), {one["id"] for one in home.json("lessons", "--all")["lessons"] if one["mistake"]}
    if flags is None:
        home.ax("improve", "checkpoint")
    else:
        home.ingest(*flags)
    assert measured() == before and [sum(row[2::2]) for row in before.values()] == [12, 12]
    assert_each_stays_in_its_arm(home, arms)
    lessons = home.json("lessons", "--all")["lessons"]
    assert len(ids) == 3 and ids <= {one["id"] for one in lessons}
    for one in (one for one in lessons if one["id"] in ids):
        assert one["status"] == ("muted" if any(words in one["text"] for words in REJECTED) else "told")
    assert [one["text"].count("python3") for one in home.json("improve", "list")["proposals"]] == [1]
    reasons = {one["reject_reason"] for one in home.json("improve", "list", "--status=rejected")["proposals"]}
    assert reasons == {"It is moving", "not_worth_packaging"}
