"""From transcripts to a verdict."""

import json
import re
from pathlib import Path

import pytest
from support.loop import later, pass_days, proposed, sessions, stumble

from axctl.base import clock


def apply_task(home, repo, proposal_id):
    """What an agent would do with the task file."""
    task = Path(home.json("improve", "accept", proposal_id)["task_path"])
    block = re.search(r"```markdown\n(.*?)\n```", task.read_text(), re.DOTALL)[1]
    (repo / "CLAUDE.md").write_text(f"# Shop\n\n{block}\n")
    return task


@pytest.mark.parametrize(
    ("before", "after", "verdict"), [(15, 3, "adopted"), (15, 14, "ignored"), (6, 18, "regressed")]
)
def test_recommend_accept_edit_lint_and_thirty_sessions_give_a_verdict(home, repo, monkeypatch, before, after, verdict):
    proposal_id = proposed(home, repo, before, 30)
    task = apply_task(home, repo, proposal_id)
    assert task == repo / f".ax/tasks/{proposal_id}.md" and (task.parent / ".gitignore").read_text() == "*\n"
    assert home.ax("improve", "lint").endswith("clean.\n") and not task.exists()

    [*_, last] = later(home, repo, monkeypatch, after, 30)
    found = home.json("improve", "verdict", proposal_id)
    assert (found["design"], found["suggestion"]) == ("before_after", verdict)
    assert [one["kind"] for one in found["checkpoints"]] == ["+3", "+10", "+30"]
    final = found["checkpoints"][-1]
    assert [final[key] for key in ("baseline_hits", "baseline_size", "hits", "delivered")] == [before, 30, after, 30]
    assert "1 verdict" in home.hook("SessionStart", last)["systemMessage"]

    locked = home.ax("improve", "verdict", proposal_id, f"--set={verdict}")
    assert "Before-and-after" in locked and ("Remove the block" in locked) == (verdict != "adopted")
    assert home.run("improve", "verdict", proposal_id, "--set=partial").code == 2
    assert "verdict" not in json.dumps(home.hook("SessionStart", last))
    guards = home.json("improve", "list", "--form=hook")["proposals"]
    assert [one["evidence"][0]["ref"] for one in guards] == ([found["experiment_id"]] if verdict == "ignored" else [])
    for guard in guards:
        assert home.json("improve", "accept", guard["id"])["mode"] == "guard"
        assert home.hook("PreToolUse", last, tool_name="Bash", tool_input={"command": "pytest"})


def test_ingest_notices_the_edit_and_keeps_the_task(home, repo, monkeypatch):
    task = apply_task(home, repo, proposal_id := proposed(home, repo, 5, 6))
    later(home, repo, monkeypatch, 0, 3)
    found = home.json("improve", "verdict", proposal_id)
    assert (found["state"], found["suggestion"], task.exists()) == ("applied", "inconclusive", True)


def test_only_finished_sessions_in_scope_count_and_the_baseline_freezes(home, repo, monkeypatch):
    home.ax("improve", "accept", proposal_id := proposed(home, repo, 5, 6), "--auto-scaffold")
    later(home, home.repository("other"), monkeypatch, 0, 4)
    later(home, repo, monkeypatch, 1, 3)
    home.session(repo, at=clock.days_ago(0.001)).user("Still going").run("ls")
    sessions(home, repo, 2, 2, start=clock.days_ago(20))
    home.ingest()
    found = home.json("improve", "verdict", proposal_id)
    assert [found[key] for key in ("sessions", "hits", "baseline_size")] == [3, 1, 6]
    assert home.json("improve", "checkpoint") == {"scanned": 1, "inserted": 0, "skipped": 1}
    assert home.json("improve", "checkpoint", "--force")["inserted"] == 1
    assert home.json("improve", "verdict", proposal_id)["checkpoints"][0]["baseline_size"] == 8
    pass_days(monkeypatch, 91)
    assert home.json("improve", "verdict", proposal_id)["suggestion"] == "no_longer_needed"


@pytest.mark.parametrize(("claude_md", "counted"), [("# Notes\n", 0), ("@AGENTS.md\n", 3)])
def test_a_harness_counts_only_if_it_reads_the_file(home, repo, monkeypatch, claude_md, counted):
    apply_task(home, repo, proposal_id := proposed(home, repo))
    (repo / "CLAUDE.md").rename(repo / "AGENTS.md")
    (repo / "CLAUDE.md").write_text(claude_md)
    later(home, repo, monkeypatch, 0, 3)
    assert home.json("improve", "verdict", proposal_id)["sessions"] == counted


def test_a_new_model_and_an_edit_are_warned_of(home, repo, monkeypatch):
    home.ax("improve", "accept", proposal_id := proposed(home, repo, 5, 6), "--auto-scaffold")
    pass_days(monkeypatch)
    for _ in range(3):
        session = home.session(repo, at=clock.days_ago(0.5))
        session.model = "claude-opus-4-5"
        session.user("Go").run("ls")
    (repo / "CLAUDE.md").write_text((repo / "CLAUDE.md").read_text().replace("Run", "Please run"))
    home.ingest()
    home.ax("improve", "lint")
    model, edited = home.json("improve", "verdict", proposal_id)["warnings"]
    assert "to claude-opus-4-5" in model and "edited" in edited


def test_a_trial_runs_through_the_hooks_and_ends_in_a_task(home, repo, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-03-01T00:00:00Z")
    home.ax("improve", "accept", proposal_id := proposed(home, repo), "--trial")
    pass_days(monkeypatch)
    for _ in range(90):
        session = home.session(repo, at=clock.days_ago(0.5)).user("Fix the cart")
        if "uv run" not in home.told("SessionStart", session, source="startup"):
            stumble(session)
    home.ingest()
    found = home.json("improve", "verdict", proposal_id)
    assert (found["design"], found["suggestion"]) == ("trial", "adopted") and not (repo / ".ax").exists()
    final = found["checkpoints"][-1]
    assert [final[key] for key in ("baseline_hits", "hits", "size", "delivered", "difference")] == [30, 0, 30, 30, -1]
    assert final["baseline_cost_per_session_usd"] > 0
    locked = home.ax("improve", "verdict", proposal_id, "--set=adopted")
    assert "Randomised" in locked and "95% interval" in locked and f"ax improve accept {proposal_id}" in locked
    assert home.json("improve", "accept", proposal_id)["state"] == "task_emitted"


def test_a_guard_denies_once(home, repo):
    assert "made this mistake 2 times" in home.ax("improve", "accept", proposed(home, repo), "--guard")
    session, call = home.session(repo), {"tool_name": "Bash", "tool_input": {"command": "pytest -x"}}
    assert home.hook("PreToolUse", session, **call)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert home.hook("PreToolUse", session, **call) is None


def test_a_guard_with_a_false_alarm_needs_force(home, repo):
    proposal_id = proposed(home, repo)
    home.session(repo, at=clock.days_ago(1)).user("Test").run("pytest -q", "3 passed")
    home.ingest()
    refused = home.run("improve", "accept", proposal_id, "--guard")
    assert refused.code == 2 and "1 call that worked" in refused.err
    assert home.json("improve", "accept", proposal_id, "--guard", "--force")["backtest"]["false_alarms"] == 1


def test_reset_backs_up_first_and_leaves_the_files(home, repo):
    home.ax("improve", "accept", proposal_id := proposed(home, repo), "--auto-scaffold")
    assert home.run("improve", "reset").code == 2 and home.json("improve", "verdict")["experiments"]
    assert Path(home.json("improve", "reset", "--yes")["backup"]).stat().st_size
    assert not home.json("improve", "verdict")["experiments"] and proposal_id in (repo / "CLAUDE.md").read_text()
