"""With a real harness, the user's own instructions reach the model after every kind of accept, and after its undo."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from support.trees import snapshot

from axctl.base import clock
from axctl.harnesses.claude.made_up import Transcript
from axctl.setup import program
from axctl.userfiles import markers
from harnesses.isolation import run_isolated
from harnesses.model import Call
from harnesses.story import Story, ax

OWN_RULE, LESSON, SKILL = "Name every branch after a heron.", "uv run pytest", "release-the-steps"
# Lines of the user's that ax once corrected, and so now start with a comment.
CORRECTED = ("- Feed the egrets first.", "Count the cranes last.")
# Each harness has the file that it loads only while the other is missing.
FALLBACK = {"claude": "AGENTS.md", "codex": "AGENTS.md", "pi": "CLAUDE.md", "opencode": "CLAUDE.md"}
# Pi loads a project's skills only once its user trusts the project.
TRUST = {"pi": ["--approve"]}


@pytest.mark.parametrize("name", FALLBACK)
def test_the_users_instructions_survive(name):
    assert run_isolated("harnesses.test_writing_down", name).endswith("passed\n")


def proposals(story):
    """The ids of a lesson and of a skill."""
    repo = story.agent.repo
    for day in (2, 1):
        session = Transcript(str(Path.home()), str(repo), f"session-{day}", clock.days_ago(day)).user("Test")
        session.run("pytest", "ModuleNotFoundError: No module named 'shop'", 2).run(LESSON)
    ax("ingest")
    skill = {
        "form": "skill",
        "title": "Release: the steps",
        "hypothesis": "They get skipped",
        "text": "Tag, then push.",
    }
    (retro := Path.home() / "retro.json").write_text(json.dumps({"tried": "Ship", "proposals": [skill]}))
    fed = ax("retro", "emit", "--session=session-1", f"--from-file={retro}")["fed"]
    return ax("lessons")["lessons"][0]["id"], next(one["id"] for one in fed if one["title"] == skill["title"])


def rewritten_by_the_agent(story, skill):
    """The model is told where the stub is, and writes there as any would."""
    (folder := Path.home() / "bin").mkdir()
    (folder / "claude").symlink_to(story.agent.headless()[0])
    steps = [("Read", {}), ("Write", {"content": "Real steps\n"})]

    def reply(request):
        stub = re.search(r"Rewrite the stub (\S+)", request)
        if not (stub and steps and json.loads(request).get("tools")):
            return "Done."
        tool, arguments = steps.pop(0)
        return Call(tool, {"file_path": stub[1], **arguments})

    options = story.agent.options()
    options["env"]["PATH"] = f"{folder}:{options['env']['PATH']}"
    command = program.command("improve", "accept", skill, "--with-agent", "--json")
    with mock.patch.object(story.model, "_reply", reply):
        done = json.loads(subprocess.run(command, capture_output=True, check=True, **options).stdout)
    assert not done["agent_failure"] and "Real steps" in Path(done["artifact_path"]).read_text(), done


def main(name, packages):
    story = Story(name, Path(packages))
    os.chdir(repo := story.agent.repo)
    marked = [markers.within_line(f"guidance-{number}", line) for number, line in enumerate(CORRECTED)]
    (repo / FALLBACK[name]).write_bytes("\r\n\r\n".join(["# Shop", *marked, OWN_RULE]).encode())
    lesson, skill = proposals(story)
    before = snapshot(repo)
    for flags in ([], ["--trial"], ["--guard"]):
        ax("improve", "accept", lesson, *flags)
        assert {path: content for path, content in snapshot(repo).items() if "/.ax" not in path} == before
        ax("improve", "undo", lesson)
    ax("improve", "accept", lesson, "--auto-scaffold")
    if name == "claude":
        rewritten_by_the_agent(story, skill)
    else:
        ax("improve", "accept", skill, "--auto-scaffold")
    request = story.agent.run("Done.", flags=TRUST.get(name, ()))[1][0]
    missing = [
        words for words in (OWN_RULE, LESSON, SKILL, *(line.lstrip("- ") for line in CORRECTED)) if words not in request
    ]
    assert not missing, missing
    for accepted in (lesson, skill):
        ax("improve", "undo", accepted)
    assert snapshot(repo) == before, snapshot(repo).keys() ^ before.keys()
    print("passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
