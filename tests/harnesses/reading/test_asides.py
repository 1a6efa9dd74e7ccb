"""What a transcript holds besides requests, replies and failures."""

import pytest
from support.stores import OpenCode, PiSession, Rollout, at, read, thread_id, write

from axctl.store import database

GOAL = "<goal_context>\nContinue working toward the active thread goal.\n<objective>Ship</objective>\n</goal_context>"
HUMAN = "SELECT text FROM turn WHERE kind = 'human'"


def test_a_goal_that_codex_repeats_is_no_human_turn(home):
    Rollout(thread_id(0)).prompt("Ship it").say("Done").prompt(GOAL).say("Still done").save(home)
    read(home)
    assert home.sql(HUMAN) == [("Ship it",)]


def test_a_goal_that_an_older_release_stored_is_mended(home):
    path = Rollout(thread_id(0)).prompt("Ship it").say("Done").prompt("again").save(home)
    home.ingest()
    path.unlink()
    with database.writing() as store:
        store.run("UPDATE turn_row SET text = ? WHERE text = 'again'", (GOAL,))
        store.run("UPDATE stage_mark SET version = 2 WHERE stage = 'mending'")
    home.ingest()
    assert (home.sql(HUMAN), home.sql("SELECT user_turns FROM session")) == ([("Ship it",)], [(1,)])


def test_pis_api_errors_and_own_commands_are_shown(home):
    session = PiSession("pi-session").message("user", "go").reply(stopReason="error", errorMessage="529 overloaded")
    session.message("bashExecution", None, command="make", output="no rule for all\n", exitCode=2).save(home)
    home.ingest()
    assert home.sql("SELECT text FROM turn WHERE seq > 1 ORDER BY seq") == [
        ("API error: 529 overloaded",),
        ("!make\nno rule for all\nExit code 2",),
    ]
    assert "529 overloaded" in home.ax("sessions", "show", "pi-session", "--turn=2")
    assert "no rule for all" in home.ax("sessions", "show", "pi-session", "--turn=3")


@pytest.mark.parametrize(
    ("output", "failures"),
    [
        ("This command requires approval", 0),
        ("This Bash command contains multiple operations. The following part requires approval: tee a", 0),
        ("ls in '/etc' was blocked. For security, Claude Code may only list files in the allowed directories", 0),
        ("<tool_use_error>File is in a directory that is denied by your permission settings.</tool_use_error>", 0),
        ("Permission to read /srv/.env has been denied.", 0),
        ("Exit code 137\n[Request interrupted by user for tool use]", 0),
        ("Exit code 1\nmerging requires approval", 1),
        ("Exit code 126\nsh: ./a: Permission denied", 1),
    ],
)
def test_a_refusal_is_a_failure_in_no_count(home, repo, output, failures):
    home.session(repo).user("Go").tool("Bash", {"command": "./a"}, output, failed=True)
    home.ingest()
    counts = [
        home.json("sessions", "list")["sessions"][0]["failed_tool_calls"],
        *(len(home.json("insights", view)) for view in ("tools", "feedback-loops")),
    ]
    assert counts == [failures] * 3


def test_a_drive_in_either_case_is_one_project(home):
    for folder in ("C:\\dev\\shop", "c:\\dev\\shop"):
        home.session(folder).user("Go").say("Done")
    home.ingest()
    assert home.sql("SELECT count(*), count(DISTINCT repository_id) FROM session") == [(2, 1)]


@pytest.mark.parametrize(
    ("tokens", "steps", "expected"),
    [({"input": 70, "output": -4, "reasoning": 9}, (), 70), ({"input": 30, "output": 3}, (10, 20, 30), 60)],
)
def test_opencodes_input_is_whole_despite_odd_counts_or_several_steps(home, tokens, steps, expected):
    parts = [{"type": "step-finish", "tokens": {"input": step, "output": 3}} for step in steps]
    reply = ("assistant", {"modelID": "gpt-5.4", "tokens": tokens}, [{"type": "text", "text": "Done"}, *parts])
    OpenCode(home).version_1("ses", [("user", {}, [{"type": "text", "text": "go"}]), reply])
    read(home)
    assert home.sql("SELECT sum(input_tokens) FROM usage") == [(expected,)]


def test_a_gemini_subagent_under_its_parents_id_adds_no_human_turn(home):
    for name, kind, words in (("a", "main", "Ship it"), ("b", "subagent", "Read the cart")):
        messages = [{"id": name, "type": "user", "timestamp": at(1), "content": words}]
        chat = {"sessionId": "one", "projectHash": "p", "kind": kind, "startTime": at(0), "messages": messages}
        write(home.path / f".gemini/tmp/p/chats/session-2026-09-21T10-00-{name}.json", [chat])
    read(home)
    assert (home.sql(HUMAN), home.sql("SELECT count(*) FROM turn")) == ([("Ship it",)], [(2,)])
