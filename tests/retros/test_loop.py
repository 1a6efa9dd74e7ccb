"""The loop, from transcripts through hooks to the next session."""

import json

import pytest

RETRO = {"tried": "Fix the cart", "worked": "Small steps", "failed": "Bare pytest", "next": "Keep prices in cents"}


def block(retro=RETRO):
    return f"Here it is.\n```ax-retro\n{json.dumps(retro)}\n```"


def stumble(session):
    session.user("Fix the cart").run("pytest", "ModuleNotFoundError: No module named 'app'", 2)
    return session.run("uv run pytest", "3 passed").say("Done.")


def test_a_lesson_and_a_retro_reach_the_next_session_with_no_ingest_between(home, repo):
    stumble(home.session(repo))
    stumble(home.session(repo))
    home.ingest()
    third = stumble(home.session(repo))
    assert "retro" in home.told("Stop", third, last_assistant_message="Done.")
    assert home.hook("Stop", third.say(block()), stop_hook_active=True, last_assistant_message=block()) is None
    assert home.hook("Stop", stumble(third), last_assistant_message="Done.") is None

    told = home.told("SessionStart", home.session(repo), source="startup")
    assert "Run `uv run pytest`, not `pytest`" in told
    assert "Keep prices in cents" in told
    stored = home.json("retro", "list")["retros"][0]
    assert (stored["session_id"], stored["source"], stored["next"]) == (third.id, "stop_hook", RETRO["next"])

    home.ingest()
    assert "Keep prices in cents" in home.told("SessionStart", home.session(repo))
    assert home.told("SessionStart", home.session(home.repository("other"))) == ""


@pytest.mark.parametrize(
    ("entrypoint", "fields"),
    [
        ("sdk-cli", {}),
        (None, {}),
        ("cli", {"stop_hook_active": True}),
        ("cli", {"background_tasks": [{"id": "a"}]}),
        ("cli", {"last_assistant_message": "Shall I go on?"}),
    ],
)
def test_a_retro_never_costs_an_answer(home, repo, entrypoint, fields):
    assert home.hook("Stop", stumble(home.session(repo, entrypoint=entrypoint)), **fields) is None


def test_a_quiet_session_is_not_asked(home, repo):
    assert home.hook("Stop", home.session(repo).user("Hello").run("ls").say("Hi.")) is None


def test_a_session_is_asked_twice_at_most(home, repo):
    session, asked = home.session(repo), 0
    for _ in range(4):
        for _ in range(50):
            session.run("ls")
        asked += bool(home.hook("Stop", stumble(session)))
    assert asked == 2


def test_a_subagents_fix_reaches_its_next_sibling(home, repo):
    parent, child = home.session(repo), stumble(home.session(repo, "agent-child"))
    assert home.hook("SubagentStop", parent, agent_id="child", agent_type="x", agent_transcript_path=child.path) is None
    assert "Use `uv run pytest`, not `pytest`" in home.told("SubagentStart", parent, agent_id="second", agent_type="x")
    assert "uv run" not in home.told("SubagentStart", home.session(repo), agent_id="third", agent_type="x")


def test_ingest_finds_a_block_that_no_hook_saw_but_not_one_in_tool_output(home, repo):
    home.session(repo, "spoken").user("Go").say(block())
    home.session(repo, "printed").user(block()).run("cat notes", block())
    home.ingest()
    sources = {retro["session_id"]: retro["source"] for retro in home.json("retro", "list")["retros"]}
    assert sources == {"spoken": "stop_hook", "printed": "heuristic"}


def test_an_authored_retro_outlives_ingest(home, repo):
    session = stumble(home.session(repo))
    home.ingest()
    home.ax("retro", "emit", "--tried=Mine", "--next=Use API_KEY=hunter2hunter2")
    session.say("More.")
    home.ingest("--reset")
    [retro] = home.json("retro", "list")["retros"]
    assert (retro["source"], retro["next"]) == ("manual", "Use API_KEY=[REDACTED_SECRET]")


@pytest.mark.parametrize(
    "content", ["{", "[]", "{}", '{"worked": "x"}', '{"tried": 3}', '{"tried":"x","proposals":[1]}']
)
def test_a_bad_retro_is_refused(home, repo, content):
    assert home.run("retro", "emit", "--session=abcd", "--from-file=-", stdin=content).code == 2
    assert home.json("retro", "list")["retros"] == []


@pytest.mark.parametrize("event", ["", "nonsense", "[]", '{"hook_event_name": "Stop", "session_id": 1}', b"\xff\xfe"])
def test_hooks_fail_open(home, event):
    done = home.run("hook", "fire", stdin=event)
    assert (done.code, done.out, done.err) == (0, "", "")


def test_nothing_is_asked_when_the_count_cannot_be_written(home, repo):
    session = stumble(home.session(repo))
    (home.path / ".local/share/ax").mkdir(parents=True)
    (home.path / ".local/share/ax/journal").symlink_to("/nonexistent/journal")
    event = {"hook_event_name": "Stop", "session_id": session.id, "transcript_path": session.path, "cwd": session.cwd}
    assert home.run("hook", "fire", stdin=json.dumps(event)).out == ""
