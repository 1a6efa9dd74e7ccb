"""A check enforced inside each real harness."""

import json
import sys
from pathlib import Path

import pytest
from support.home import git

from harnesses.agents import AGENTS
from harnesses.isolation import run_isolated
from harnesses.story import Story, ax, events

CHECK = {"when": {"run": "git commit"}, "after": [{"run": "make lint"}], "since": "**/*.py"}
COMMIT = "git add -A && git -c user.name=Dev -c user.email=dev@example.com commit -qm {}"


@pytest.mark.parametrize("name", AGENTS)
def test_a_commit_waits_for_its_step(name):
    assert "enforced" in run_isolated("harnesses.test_real_enforcement", name)


def play(story):
    agent = story.agent
    ax("install", "--yes")
    agent.approve_hooks()
    lesson = ax("remember", "Lint before each commit.", "--global", "--check", json.dumps(CHECK))
    ax("lessons", "enforce", lesson["id"])
    steps = [
        *(agent.write("notes.md", "Notes\n"), agent.shell(COMMIT.format("docs"))),
        *(agent.write("cart.py", "total = 1\n"), agent.shell(COMMIT.format("denied"))),
        *(agent.shell("make lint"), agent.shell(COMMIT.format("code"))),
    ]
    # Codex's own sandbox keeps an agent from writing in .git.
    flags = ["--add-dir", str(agent.repo / ".git")] if story.name == "codex" else []
    _, requests = agent.run(*steps, "Done.", flags=flags)
    assert git(agent.repo, "log", "--format=%s").split() == ["code", "docs", "Start"]
    assert "since `cart.py` was edited: run `make lint`" in str(requests[-1])
    assert [one["items"] for one in events("delivery") if one["route"] == "guard"] == [[lesson["id"]]]
    assert not events("override")
    ax("ingest")
    replayed = ax("lessons", "replay", lesson["id"])
    assert (replayed["occasions"], replayed["breaches"]) == (1, 0), replayed
    print("enforced")


if __name__ == "__main__":
    play(Story(sys.argv[1], Path(sys.argv[2])))
