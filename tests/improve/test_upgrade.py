"""A loop that an earlier release began goes on. `scripts/upgrade_fixture.py` made its data directory."""

import json
import tarfile
from pathlib import Path
from types import SimpleNamespace

import apsw
import pytest

NO_APP = "ModuleNotFoundError: No module named 'app'"
ON_TRIAL, REJECTED = ("uv run", "pnpm"), ("conf.yaml", "migrations")


@pytest.fixture(params=[1, 2])
def release(request):
    return request.param


@pytest.fixture
def arms(home, release, monkeypatch):
    """What each session was told of the two trials. No transcript is left."""
    monkeypatch.setenv("AX_NOW", "2026-01-13T00:00:00Z")
    with tarfile.open(Path(__file__).parent / f"upgraded/{release}.tar.gz") as archive:
        archive.extractall(data := home.path / ".local/share/ax", filter="data")
    store = apsw.Connection(str(data / "ax.db"))
    store.execute("UPDATE experiment SET artifact_path = replace(artifact_path, '/home/dev', ?)", (str(home.path),))
    store.close()
    (home.path / ".claude").mkdir(exist_ok=True)
    (home.path / ".claude/CLAUDE.md").write_text(json.loads((data / "kept.json").read_text())["file"])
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
        return {run["experiment_id"]: [run[key] for key in keys] for run in runs if run["design"] == "trial"}

    before, ids = measured(), {one["id"] for one in home.json("lessons", "--all")["lessons"] if one["mistake"]}
    if flags is None:
        home.ax("improve", "checkpoint")
    else:
        home.ingest(*flags)
    assert measured() == before and [sum(row[2::2]) for row in before.values()] == [12, 12]
    assert_each_stays_in_its_arm(home, arms)
    lessons = home.json("lessons", "--all")["lessons"]
    assert len(ids) == 5 and ids <= {one["id"] for one in lessons}
    for one in (one for one in lessons if one["id"] in ids):
        assert one["status"] == ("muted" if any(words in one["text"] for words in REJECTED) else "told")
    assert [one["text"].count("python3") for one in home.json("improve", "list")["proposals"]] == [1]
    reasons = {one["reject_reason"] for one in home.json("improve", "list", "--status=rejected")["proposals"]}
    assert reasons == {"It is moving", "not_worth_packaging"}


def is_denied(home, name, command):
    return bool(home.hook("PreToolUse", session(name), tool_name="Bash", tool_input={"command": command}))


def test_old_ids_resolve_and_what_was_written_and_enforced_is_undone(home, arms):
    kept = json.loads((home.path / ".local/share/ax/kept.json").read_text())
    home.ingest()
    written = home.json("improve", "show", kept["written"])["proposal"]
    assert written["standing"] == ["written down"] and "pip3" not in home.told("SessionStart", session("new"))
    home.ax("lessons", "edit", kept["written"], "--text=Use pip3 here.")
    assert "Use pip3 here." in (file := home.path / ".claude/CLAUDE.md").read_text()
    for _ in range(2):
        home.ax("improve", "undo", kept["written"])
    assert not file.exists() or "pip3" not in file.read_text()
    assert is_denied(home, "one", "make tset")
    home.ax("improve", "undo", kept["guarded"])
    assert not is_denied(home, "two", "make tset")


@pytest.mark.parametrize("release", [2])
def test_a_wish_keeps_its_edit_and_its_enforcement(home, arms):
    home.ingest()
    [wish] = [one for one in home.json("lessons", "--limit=99")["lessons"] if "drafts" in one["text"]]
    assert (wish["text"], wish["status"], wish["is_enforced"]) == ("Open pull requests as drafts.", "told", True)
    assert is_denied(home, "one", "gh pr create") and wish["text"] in home.told("SessionStart", session("new"))
