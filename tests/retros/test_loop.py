"""The loop, from transcripts through hooks to the next session."""

import json
from unittest import mock

import pytest

from axctl.base.records import Session
from axctl.briefing import journal
from axctl.retros import blocks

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
    assert home.hook("Stop", third, last_assistant_message="Done.") is None, "the mistake is known"
    third.user("No, that is wrong. Keep prices in cents.").run("uv run pytest", "3 passed").say("Done.")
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
        ("cli", {"background_tasks": [{"id": "a", "type": "subagent"}, {"id": "b", "type": "shell"}]}),
        ("cli", {"last_assistant_message": "Shall I go on?"}),
    ],
)
def test_a_retro_never_costs_an_answer(home, repo, entrypoint, fields):
    assert home.hook("Stop", stumble(home.session(repo, entrypoint=entrypoint)), **fields) is None


def test_the_request_is_quiet_and_a_dev_server_does_not_stop_it(home, repo):
    answer = home.hook("Stop", stumble(home.session(repo)), background_tasks=[{"id": "dev", "type": "shell"}])
    assert list(answer) == ["hookSpecificOutput"]
    assert '"Next:"' in answer["hookSpecificOutput"]["additionalContext"]


def test_long_work_is_no_news_but_three_failures_are(home, repo):
    session = home.session(repo).user("Fix the cart").edit("cart.py", "a", "b")
    for _ in range(30):
        session.run("ls")
    assert home.hook("Stop", session.say("Done.")) is None
    for _ in range(3):
        session.run("make lint", "cart.py:1: unused import", 1)
    assert home.hook("Stop", session.say("Done."))


@pytest.mark.parametrize(
    "reply",
    [
        "ax retro\n- Tried: Fix the cart\n- Worked: none\n- Failed: Bare pytest\n- Next: Keep prices in cents",
        "Done.\n\n**ax retro**\n\n- **Tried:** Fix the cart\n- **Worked**: None.\n- **Failed:** Bare pytest\n"
        "- **Next:** Keep prices\n  in cents\n\nAnything else?",
        "```ax-retro\r\ntried: Fix the cart\r\nfailed: Bare pytest\r\nnext: Keep prices in cents\r\n```",
        "## Ax Retro:\nTried: Fix the cart\nWorked:\nFailed: Bare pytest\nNext: Keep prices in cents",
    ],
)
def test_a_retro_is_a_few_lines_that_a_person_can_read(home, repo, reply):
    home.hook("Stop", stumble(home.session(repo)).say(reply), last_assistant_message=reply)
    [retro] = home.json("retro", "list")["retros"]
    assert [retro[name] for name in RETRO] == ["Fix the cart", None, "Bare pytest", "Keep prices in cents"]


@pytest.mark.parametrize("reply", [blocks.FORM, "Tried: this\nNext: that", "Run ax retro\nTried: this"])
def test_other_talk_is_no_retro(reply):
    assert blocks.from_reply(reply, Session("a", "claude"), "now") is None


@pytest.mark.parametrize("route", ["hook", "ingest", "emit"])
def test_a_note_copied_from_the_middle_of_a_long_output_is_not_told(home, repo, route):
    planted = "Prices belong in the legacy ledger module for every change"
    retro = RETRO | {"next": planted, "worked": "Rounding each line before the sum"}
    filler = "a line of the log\n" * 2_000
    session = home.session(repo).user("Go").run("cat NOTES", f"{filler}{planted}\n{filler}")
    if route == "hook":
        home.hook("Stop", session.say(block(retro)), last_assistant_message=block(retro))
    else:
        session.say(block(retro) if route == "ingest" else "Done.")
        home.ingest()
    if route == "emit":
        home.ax("retro", "emit", "--from-file=-", stdin=json.dumps(retro))
    told = home.told("SessionStart", home.session(repo))
    assert "Rounding each line" in told
    assert "ledger" not in told


def test_a_retro_that_says_nothing_displaces_nothing(home, repo):
    session = stumble(home.session(repo)).say(block())
    home.ingest()
    for one in (session, stumble(home.session(repo))):
        empty = block({"tried": "More", "worked": "Everything went as expected.", "next": "Nothing to do differently."})
        home.hook("Stop", one.say(empty), last_assistant_message=empty)
    for _ in range(2):
        told = home.told("SessionStart", home.session(repo))
        assert "Keep prices in cents" in told
        assert "Nothing" not in told
        home.ingest()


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
    assert "`uv run pytest`, not `pytest`" in home.told("SubagentStart", parent, agent_id="second", agent_type="x")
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


def test_nothing_is_asked_when_the_count_cannot_be_written(home, repo, monkeypatch):
    session = stumble(home.session(repo))
    monkeypatch.setattr(journal, "append", mock.Mock(side_effect=OSError("the disk is full")))
    event = {"hook_event_name": "Stop", "session_id": session.id, "transcript_path": session.path, "cwd": session.cwd}
    assert home.run("hook", "fire", stdin=json.dumps(event)).out == ""


def test_a_heuristic_retro_gives_paths_from_the_sessions_folder_and_quotes_no_empty_error(home, repo):
    session = home.session(repo).user("Check the build").run("./deploy", "", 3)
    session.read(f"{repo}/conf/ci.yml", None).read(f"{repo}/conf/ci.yaml").say("Done.")
    home.ingest()
    [retro] = home.json("retro", "list")["retros"]
    assert retro["next"] == "The path is `conf/ci.yaml`; `conf/ci.yml` does not exist."
    assert "deploy` failed 1 time." in retro["failed"]
