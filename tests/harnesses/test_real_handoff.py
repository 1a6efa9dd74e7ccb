"""Work is handed over between the real harnesses: by their hooks, and by `ax handoff --to`."""

import os
import sys
import time
from pathlib import Path

import pytest
from support.home import git

from axctl.base import clock, paths
from axctl.briefing import journal
from axctl.harnesses import harness
from axctl.harnesses.claude.made_up import Transcript
from axctl.ingest import lock
from axctl.setup import program
from harnesses.agents import AGENTS
from harnesses.isolation import run_isolated
from harnesses.model import Call
from harnesses.story import Story, ax
from harnesses.terminal import Terminal, wait_for

FIRST, SECOND = "Never use floats for money.", "Leave the export format alone."
COMPACTED = {"claude": "Compacted", "codex": "Context compacted"}
READING = {
    "claude": ("Read", "file_path"),
    "gemini": ("read_file", "file_path"),
    "copilot": ("view", "path"),
    "opencode": ("read", "filePath"),
    "pi": ("read", "path"),
}


def test_work_goes_from_claude_to_codex_and_back():
    assert "handed over" in run_isolated("harnesses.test_real_handoff", "there_and_back", "codex")


@pytest.mark.parametrize("name", AGENTS)
def test_to_opens(name):
    assert "handed over" in run_isolated("harnesses.test_real_handoff", "opened", name)


def there_and_back(story):
    model, agents = story.model, {"claude": story.claude, "codex": story.agent}
    (config := Path.home() / ".config/ax/config.toml").parent.mkdir(parents=True)
    config.write_text('[retro]\nmode = "off"\n')
    ax("install", "--yes", "--agents=claude,codex")
    story.agent.approve_hooks()

    def handoff_in_next_turn(terminal, words=""):
        prompt = model.script(answer := f"Answer {os.urandom(4).hex()} is done.")
        terminal.enter(f"{prompt}. {words}")
        terminal.expect(answer)
        time.sleep(2)
        return model.requests(prompt)[0].rpartition("ax's handoff of ")[1:]

    def holds(found, subject, *rules):
        mark, text = found
        assert mark and text.startswith(subject) and all(rule in text[:1600] for rule in rules), text[:1600]

    # While this lock is held, every ingest only joins the queue.
    with lock.attempt():
        for name, rules in (("claude", [FIRST]), ("codex", [FIRST, SECOND])):
            with agents[name].interactive() as terminal:
                agents[name].wait_until_ready(terminal)
                at_start = handoff_in_next_turn(terminal, rules[-1])
                if name == "codex":
                    holds(at_start, "the branch vat", FIRST)
                    terminal.expect("gave the agent the handoff")
                terminal.enter("/compact")
                terminal.expect(COMPACTED[name])
                time.sleep(2)
                holds(handoff_in_next_turn(terminal), "this session", rules[-1])
                terminal.enter("/clear")
                time.sleep(3)
                holds(handoff_in_next_turn(terminal), "the branch vat", *rules)
        with story.claude.interactive() as terminal:
            story.claude.wait_until_ready(terminal)
            holds(handoff_in_next_turn(terminal), "the branch vat, last worked on with Codex", FIRST, SECOND)
            terminal.expect("gave the agent the handoff")
        events = [one for file in Path(paths.data("journal")).iterdir() for one in journal.parse(file.read_bytes())]
        assert {one["harness"] for one in events if one.get("is_prepared")} == set(agents)
        assert "ax's handoff" not in story.agent.run("Done.")[1][0]


def opened(story):
    agent, model, home = story.agent, story.model, Path.home()
    Transcript(str(home), str(agent.repo), "earlier", clock.days_ago(1), gitBranch="vat").user(FIRST).say("Noted.")
    (home / "bin").mkdir()
    (home / "bin" / harness(story.name).opens.split()[0]).symlink_to(agent.headless()[0])
    options = agent.options()
    options["env"] |= {"PATH": f"{home}/bin:{os.environ['PATH']}", "GEMINI_MODEL": "gemini-2.5-pro"}
    with Terminal(program.command("handoff", f"--to={story.name}"), **options) as terminal:
        [file] = wait_for(lambda: list(Path(paths.data("handoffs")).glob("*/*.md")), terminal.text)
        tool, field = READING.get(story.name, ("", ""))
        prompt = model.script(
            Call(tool, {field: str(file)}) if tool else agent.shell(f"cat {file}"), "Read it.", on=str(file)
        )
        wait_for(lambda: model.requests(prompt), terminal.screen)
        # With its usual permissions, an agent may ask before it reads a file outside the project.
        for _ in range(10):
            time.sleep(2)
            if len(model.requests(prompt)) > 1:
                break
            print("it asked:", terminal.screen().strip()[-600:])
            terminal.enter()
        first, second = model.requests(prompt)[:2]
        assert (FIRST in first, FIRST in second) == (False, True), second[-1500:]


if __name__ == "__main__":
    told = Story(sys.argv[2], Path(sys.argv[3]))
    git(told.agent.repo, "checkout", "-qb", "vat")
    {"there_and_back": there_and_back, "opened": opened}[sys.argv[1]](told)
    print("handed over")
