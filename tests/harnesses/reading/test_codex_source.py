"""Codex's traps, scripts, forks and files."""

import json
import random

import pytest
import zstandard
from support.stores import TOKENS, Rollout, graph, read, thread_id, write

THREAD = thread_id(0)
CALLS = "SELECT name, coalesce(command, target), status FROM tool_call ORDER BY seq"


def ingested(home, rollout):
    rollout.save(home)
    assert read(home)["skipped"] == []


def test_cached_input_and_reasoning_are_parts_and_repeats_are_skipped(home):
    rollout = Rollout(THREAD).prompt("go").tokens(1000, 50, cached=800, reasoning=20)
    rollout.say("done").lines.append(rollout.lines[-2])
    ingested(home, rollout.event("token_count", info=None))
    assert home.sql(f"SELECT {TOKENS}, reasoning_tokens, model FROM usage") == [(200, 800, 0, 50, 20, "gpt-5.4")]


def test_a_usage_record_and_its_token_count_are_one_request(home):
    usage = {"input_tokens": 10, "output_tokens": 2}
    rollout = Rollout(THREAD).prompt("go").add("token_usage_record", response_id="r", thread_id=THREAD, usage=usage)
    ingested(home, rollout.tokens(10, 2))
    assert home.sql(f"SELECT {TOKENS} FROM usage") == [(10, 0, 0, 2)]


@pytest.mark.parametrize("turns", [(thread_id(1), thread_id(600)), ("first", "second"), (None, None)])
def test_a_fork_owns_only_its_own_records_even_when_its_parent_comes_later(home, turns):
    parent = Rollout(THREAD).prompt("old", turns[0]).run("ls", 1).tokens(100, 1)
    child = parent.fork(thread_id(500)).prompt("new", turns[1]).run("pwd").tokens(7, 2)
    ingested(home, child)
    ingested(home, parent)
    sql = """SELECT id, parent_id, label, tool_calls, failed_tool_calls,
        (SELECT sum(input_tokens) FROM usage WHERE session_id = session.id) FROM session ORDER BY id"""
    assert home.sql(sql) == [(THREAD, None, "old", 1, 1, 100), (child.id, THREAD, "new", 1, 0, 7)]


def test_the_same_words_twice_are_two_turns(home):
    ingested(home, Rollout(THREAD).prompt("yes").say("ok").say("ok").prompt("yes").say("ok"))
    assert home.sql("SELECT user_turns, assistant_turns FROM session") == [(2, 3)]


def test_a_paginated_file_takes_prompts_from_items(home):
    item = {"type": "UserMessage", "content": [{"text": "context\n## My request for Codex:\nFix it"}]}
    ingested(home, Rollout(THREAD, history_mode="paginated").event("item_completed", item=item))
    assert home.sql("SELECT kind, text FROM turn") == [("human", "Fix it")]


def test_a_file_that_is_archived_and_compressed_is_the_same_session(home):
    rollout = Rollout(THREAD).prompt("go").run("ls").tokens(10, 1)
    plain = rollout.save(home)
    read(home)
    before = graph(home)
    packed = write(home.path / f".codex/archived_sessions/{plain.name}.zst", zstandard.compress(plain.read_bytes()))
    plain.unlink()
    read(home)
    before["session"][0]["path"] = str(packed)
    assert graph(home) == before


@pytest.mark.parametrize("damage", [lambda data: data[:-3000], lambda data: data[:-3000] + b"\xff" * 200_000])
def test_a_damaged_compressed_file_gives_what_is_whole(home, damage):
    rollout, noise = Rollout(THREAD).prompt("go"), random.Random(1)
    for _ in range(300):
        rollout.say(noise.randbytes(500).hex(" "))
    plain = rollout.save(home)
    packed = write(plain.with_suffix(".jsonl.zst"), damage(zstandard.compress(plain.read_bytes())))
    plain.unlink()
    assert {problem["path"] for problem in read(home)["skipped"]} == {str(packed)}
    assert 150 < home.sql("SELECT turns FROM session")[0][0] < 301


def test_a_polled_exit_code_belongs_to_the_command(home):
    rollout = Rollout(THREAD).prompt("go")
    rollout.call("exec_command", {"cmd": "make"}, "Wall time: 1\nProcess running with session ID 4\nOutput:\n")
    ingested(
        home, rollout.call("write_stdin", {"session_id": 4}, "Wall time: 1\nProcess exited with code 1\nOutput:\nno")
    )
    assert home.sql(CALLS) == [("exec_command", "make", "error"), ("write_stdin", None, "ok")]


def test_a_reverted_thread_goes_on_in_a_second_file(home):
    Rollout(THREAD).prompt("first", "a").say("one").tokens(5, 1).save(home)
    Rollout(THREAD).prompt("second", "b").say("two").tokens(5, 1).save(home, suffix=f"_{thread_id(9)}")
    for flags in ((), ("--reset",)):
        read(home, *flags)
        assert home.sql("SELECT text FROM turn ORDER BY seq") == [("first",), ("one",), ("second",), ("two",)]
        assert home.sql("SELECT count(DISTINCT session_id), count(*) FROM usage") == [(1, 2)]


def test_a_title_comes_from_the_index(home):
    ingested(home, Rollout(THREAD).prompt("go"))
    names = [(THREAD, "Old"), (THREAD, "New"), ("gone", "No such thread")]
    write(home.path / ".codex/session_index.jsonl", [{"id": id, "thread_name": name} for id, name in names])
    read(home)
    assert home.sql("SELECT title, turns FROM session") == [("New", 1)]


def test_a_script_stands_for_its_calls(home):
    source = """// tools.exec_command({cmd: "in a comment"})
        await tools.update_plan({plan: [{step: 'Test', status: "completed"}]});
        await tools.exec_command({cmd: `ls`}); if (false) await tools.exec_command({cmd: "never"});
        const patch = "*** Update File: a.py\\n+tools.exec_command()"; await tools.apply_patch(patch);
        await tools.exec_command({cmd: "not reached"})"""
    ran = {"type": "CommandExecution", "command": ["bash", "-lc", "ls"], "exit_code": 0}
    error = "Script error:\napply_patch verification failed: no such lines"
    ingested(home, Rollout(THREAD).prompt("go").script(source, "Script failed", error, items=[ran]))
    assert home.sql(CALLS) == [
        ("exec_command", "ls", "ok"),
        ("update_plan", None, "ok"),
        ("apply_patch", "a.py", "error"),
    ]
    assert json.loads(home.sql("SELECT items FROM plan")[0][0]) == [{"content": "Test", "status": "completed"}]


def test_scripts_of_a_release_that_writes_no_events(home):
    rollout = Rollout(THREAD).prompt("go")
    rollout.script('text(await tools.exec_command({"cmd": "make"}))', "Script running with cell ID 3")
    printed = [{"text": "Script completed\nOutput:\n"}, {"text": '{"exit_code": 2, "output": "no rule"}'}]
    rollout.call("wait", {"cell_id": "3"}, printed)
    rollout.script('tools.exec_command({cmd: "ls"', "Script failed", "Script error:\nSyntaxError: missing }")
    ingested(home, rollout.script("text(1 + 1)", "Script completed", "2"))
    assert home.sql(CALLS) == [
        ("wait", None, "ok"),
        ("exec_command", "make", "error"),
        ("exec", None, "error"),
        ("exec", None, "ok"),
    ]


def test_the_prompts_that_a_review_writes_are_not_a_persons(home):
    rollout = Rollout(THREAD).prompt("go").event("entered_review_mode", user_facing_hint="changes")
    rollout.event("user_message", message="Review it").event("user_message", message="Review it")
    ingested(home, rollout.event("exited_review_mode").prompt("fix it"))
    assert home.sql("SELECT kind, text FROM turn ORDER BY seq") == [
        ("human", "go"),
        ("control", "/review changes"),
        ("human", "fix it"),
    ]


def test_an_open_script_saves_no_secret(home):
    secret = "ghp_" + "a1B2" * 9
    rollout = Rollout(THREAD).prompt("go")
    ingested(
        home, rollout.script(f'tools.exec_command({{cmd: "echo {secret}"}})', "Script running with cell ID 1", secret)
    )
    [(saved,)] = home.sql("SELECT cursor FROM unit")
    assert (b"echo" in saved, secret[4:].encode() in saved) == (True, False)
