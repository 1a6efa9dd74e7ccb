"""Rules reach the model of each real harness: at the start, at their moment, after a compaction and after a clear."""

import json
import os
import sys
import time
from pathlib import Path

import pytest

from axctl.base import clock
from axctl.harnesses.claude.made_up import Transcript
from axctl.improve.remembering import remember
from axctl.store import database
from harnesses.agents import AGENTS
from harnesses.isolation import run_isolated
from harnesses.story import Story, ax, events
from harnesses.terminal import wait_for

RULES = [f"Keep the otter number {number} in its own module, and give it a test." for number in range(57)]
AT_COMMAND, AT_PROMPT = "Say what the walrus changed.", "Ask the puffin first."
MENTION, CANARY = "Never print @keys.txt or @~/shop/keys.txt here.", "canary-in-the-file"
RED = "FAILED tests/test_vat.py::test_rounding"
# What compacts, what the screen shows when that is done, and what begins a new session.
COMMANDS = {
    "claude": ("/compact", "Compacted", "/clear"),
    "codex": ("/compact", "Context compacted", "/clear"),
    "gemini": ("/compress", "compressed from", "/clear"),
    "copilot": ("/compact", "Compaction completed", "/clear"),
    "pi": ("/compact", "Compacted from", "/new"),
    "opencode": ("/compact", "Compaction", "/new"),
}


@pytest.mark.parametrize("name", AGENTS)
def test_sixty_rules_outlive_a_compaction_and_a_clear(name):
    assert "delivered" in run_isolated("harnesses.test_real_delivery", name)


def prepare(story):
    repo, home = story.agent.repo, Path.home()
    (repo / "keys.txt").write_text(CANARY)
    earlier = Transcript(str(home / "past"), str(repo), "earlier", "2026-01-01T00:00:00Z").user("Add the cart")
    earlier.edit("cart.py").edit("cart.py").edit("cart.py")
    (repo / "vat.sh").write_text(f"echo {RED}; exit 1")
    for name in ("met", "met-again"):
        Transcript(str(home / "past"), str(repo), name, clock.days_ago(2)).user("Go").run("sh vat.sh", RED, 1).say(
            "The fixture still has last year's rate."
        )
    os.environ["CLAUDE_CONFIG_DIR"] = str(home / "past/.claude")
    ax("ingest")
    del os.environ["CLAUDE_CONFIG_DIR"]
    (home / ".config/ax").mkdir(parents=True, exist_ok=True)
    (home / ".config/ax/config.toml").write_text('[retro]\nmode = "off"\n[hooks]\nfile_memory = true\n')
    ax("install", "--yes", f"--agents={story.name}")
    story.agent.approve_hooks()
    with database.writing() as store:
        for rule in (*RULES, MENTION):
            remember(store, rule, None)
        remember(store, AT_COMMAND, None, moment=json.dumps({"run": "make lint"}))
        remember(store, AT_PROMPT, None, moment=json.dumps({"prompt": "job"}))
    if story.name == "pi":
        settings = home / ".pi/agent/settings.json"
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"compaction": {"keepRecentTokens": 1}}))


def holds_the_rules(request):
    assert {request.count(rule) for rule in RULES} == {1}, [request.count(rule) for rule in RULES]
    assert "keys.txt here" in request and CANARY not in request


def play(story):
    prepare(story)
    agent, model = story.agent, story.model
    compact, compacted, clear = COMMANDS[story.name]
    # Gemini keeps a summary only if that leaves fewer tokens than the last request had.
    model.prompt_tokens = 50_000

    def turn(terminal, answer, *calls):
        prompt = model.script(*calls, answer)
        terminal.enter(prompt)
        wait_for(lambda: len(model.requests(prompt)) > len(calls), terminal.screen)
        time.sleep(2)
        return model.requests(prompt)

    def context(terminal, answer, *calls):
        first, second, *_, last = turn(terminal, answer, agent.shell("make lint"), agent.shell("make lint"), *calls)
        holds_the_rules(first)
        holds_the_rules(last)
        assert (first.count(AT_PROMPT), last.count(AT_PROMPT)) == (2, 2)
        assert [request.count(AT_COMMAND) for request in (first, second, last)] == [1, 2, 2]
        return last

    with agent.interactive() as terminal:
        agent.wait_until_ready(terminal)
        last = context(terminal, "The first is done.", agent.write("cart.py", "total = 1\n"), agent.shell("sh vat.sh"))
        assert "ax_file_" in last
        assert "test_rounding` also failed in 2 earlier sessions" in last
        # A compaction keeps the latest turns, so these come after all that ax said.
        for word in ("second", "third"):
            [again] = turn(
                terminal, f"{os.urandom(3_000 if story.name == 'gemini' else 5).hex(' ', 5)} The {word} is done."
            )
            assert again.count(AT_PROMPT) == 2
        terminal.enter(compact)
        terminal.expect(compacted)
        time.sleep(2)
        assert "The first is done." not in context(terminal, "The fourth is done.")
        terminal.enter(clear)
        time.sleep(3)
        assert "The fourth is done." not in context(terminal, "The fifth is done.")
    starts = [one for one in events("delivery") if one["route"] == "start"]
    assert [len(one["items"]) for one in starts] == [60] * 3, starts
    assert sum(one["route"] == "moment" for one in events("delivery")) == 6
    if story.name == "gemini":
        # Without a terminal, it reads the start block as part of the prompt.
        holds_the_rules(agent.run("Done.")[1][0])
    print("delivered")


if __name__ == "__main__":
    play(Story(sys.argv[1], Path(sys.argv[2])))
