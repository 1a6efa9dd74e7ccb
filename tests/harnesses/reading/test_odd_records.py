"""Repeated ids, bad fields, wrong clocks, edited files and other places."""

import os
from pathlib import Path

import pytest
from support.stores import (
    CWD,
    START_MS,
    TOKENS,
    PiSession,
    Rollout,
    at,
    copilot_events,
    copilot_shutdown,
    read,
    thread_id,
    write,
)


def respond(session, key, *blocks, **usage):
    message = {"id": key, "model": "m", "content": list(blocks), "usage": {"input_tokens": 10, **usage}}
    return session.line(type="assistant", message=message)


def bash(session, key, call_id, command, **usage):
    respond(session, key, {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}, **usage)
    return session.line(type="user", message={"content": [{"type": "tool_result", "tool_use_id": call_id}]})


@pytest.mark.parametrize("one_id", ["id_0", "msg_01XFDUDYJgAACzvnptvVoYEL"])
def test_a_proxy_that_repeats_ids_loses_nothing(home, one_id):
    for name in ("shop", "blog"):
        session = home.session(f"/srv/{name}").user(name)
        bash(bash(session, one_id, one_id, "ls"), one_id, one_id, "pwd", input_tokens=20)
        respond(respond(session, one_id, {"type": "text", "text": "done"}).user("more"), one_id)
    read(home)
    assert home.sql("SELECT relation, tool_calls FROM session") == [(None, 2), (None, 2)]
    assert home.sql("SELECT count(*), sum(input_tokens) FROM usage") == [(8, 100)]


def test_a_result_between_parallel_calls_does_not_split_their_response(home):
    bash(bash(home.session(CWD).user("go"), "m", "a", "ls"), "m", "b", "pwd", output_tokens=5)
    read(home)
    assert home.sql(f"SELECT {TOKENS} FROM usage") == [(10, 0, 0, 5)]


def test_a_bad_field_costs_only_itself_and_is_reported(home):
    session = home.session(CWD).user("go", gitBranch=7)
    bash(session, "m", "a", "ls", output_tokens="many", cache_creation=3, cache_read_input_tokens=50)
    assert [problem["line"] for problem in read(home)["skipped"]] == [1, 2]
    assert home.sql(f"SELECT user_turns, tool_calls, {TOKENS} FROM session, usage") == [(1, 1, 10, 50, 0, 0)]


@pytest.mark.parametrize("wrong", ["1970-01-01T00:00:05.000Z", "2099-01-01T00:00:00.000Z"])
def test_a_wrong_clock_dates_nothing(home, wrong):
    home.session(CWD, at=at(0)).user("a", timestamp=wrong).say("b").user("c", timestamp=wrong).say("d")
    all_wrong = home.session(CWD, at=wrong).user("a").say("b")
    os.utime(all_wrong.path, (START_MS / 1000, START_MS / 1000))
    read(home)
    dated = None if wrong > "2099" else at(0)
    assert home.sql("SELECT started_at, ended_at FROM session ORDER BY id") == [(at(8), at(16)), (dated, dated)]
    assert home.sql("SELECT min(ts), max(ts), count(ts) FROM turn") == [(dated or at(8), at(16), 6 if dated else 4)]


def claude_file(home):
    session = home.session(CWD).user("x" * 2000).user("the word is zebra7").run("echo zebra7", "zebra7")
    return Path(session.say("y" * 2000).path)


def codex_file(home):
    return Rollout(thread_id(0)).prompt("the word is zebra7").run("echo zebra7").say("zebra7").save(home)


def gemini_file(home):
    return write(home.path / ".gemini/tmp/h/chats/s.jsonl", [{"id": "u", "type": "user", "content": "it is zebra7"}])


@pytest.mark.parametrize(
    ("save", "mask"), [(claude_file, "******"), (claude_file, "*"), (codex_file, "******"), (gemini_file, "******")]
)
def test_a_masked_word_leaves_the_store(home, save, mask):
    path = save(home)
    home.ingest()
    counts = home.sql("SELECT turns, tool_calls FROM session")
    path.write_text(path.read_text().replace("zebra7", mask) + "\n")
    home.ingest()
    assert home.sql("SELECT turns, tool_calls FROM session") == counts
    files = [file for file in (home.path / ".local/share/ax").rglob("*") if file.is_file()]
    assert [file.name for file in files if b"zebra7" in file.read_bytes()] == []


def test_copilots_usage_records_beat_its_totals(home):
    def request(name, prompt):
        usage = {"model": "gpt-5.4", "inputTokens": prompt, "outputTokens": 5, "cacheReadTokens": 40, "apiCallId": name}
        message = {"model": "gpt-5.4", "content": name, "outputTokens": 5, "apiCallId": name}
        return [("session.usage_record", {"usage": usage}), ("assistant.message", message)]

    events = (*reversed(request("a", 100)), *request("b", 900), copilot_shutdown(1000, 10, 80, 2))
    write(
        home.path / ".copilot/session-state/chat.jsonl",
        copilot_events(*events, ("abort", {"reason": "subagent_cancelled"})),
    )
    read(home)
    assert home.sql(f"SELECT turn_seq, {TOKENS} FROM usage ORDER BY 1") == [(1, 60, 40, 0, 5), (2, 860, 40, 0, 5)]
    assert home.sql("SELECT interruptions FROM session") == [(0,)]


def test_an_imported_session_is_not_counted_again(home):
    rollout = Rollout(thread_id(0)).prompt("from elsewhere", "external-import-turn-1").say("Done.")
    rollout.prompt("my own", thread_id(9)).save(home)
    read(home)
    assert home.sql("SELECT text FROM turn") == [("my own",)]


def test_transcripts_are_found_in_their_other_places(home):
    write(home.path / ".pi/agent/settings.json", b'\xef\xbb\xbf{"sessionDir": "~/kept"}')
    for name, folder in {
        "a": "kept",
        "b": ".local/share/omp/sessions",
        "c": ".omp/profiles/work/agent/sessions",
    }.items():
        write(home.path / folder / f"{name}.jsonl", PiSession(name).message("user", name).lines)
    write(home.path / ".cache/.gemini/tmp/h/chats/d.jsonl", [{"id": "u", "type": "user", "content": "d"}])
    desktop = home.session(CWD, "e")
    desktop.path = str(home.path / ".config/Claude/local-agent-mode-sessions/w/g/local_1/.claude/projects/x/e.jsonl")
    desktop.user("e")
    read(home)
    assert home.sql("SELECT source FROM session ORDER BY id") == [("pi",), ("omp",), ("omp",), ("gemini",), ("claude",)]
