"""Gemini CLI and Copilot CLI."""

from hashlib import sha256

import pytest
from support.stores import CWD, TOKENS, at, copilot_events, copilot_shutdown, read, write


@pytest.mark.parametrize("extension", ["json", "jsonl"])
def test_the_last_copy_of_a_gemini_message_wins(home, extension):
    header = {"sessionId": "chat", "projectHash": sha256(CWD.encode()).hexdigest(), "startTime": at(0)}
    prompt = {"id": "u", "type": "user", "content": [{"text": "go"}]}
    reply = {"id": "g", "type": "gemini", "tokens": {"input": 100, "cached": 60, "output": 5, "thoughts": 2}}
    result = [{"functionResponse": {"response": {"output": f"Output: {CWD}/src/a.c: no\nExit Code: 2"}}}]
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}, "status": "success", "result": result}
    for messages in ([prompt, reply], [prompt, reply, {"$rewindTo": "u"}, reply | {"toolCalls": [call]}]):
        lines = [header, *messages] if extension == "jsonl" else [header | {"messages": messages}]
        write(home.path / f".gemini/tmp/hash/chats/session-1.{extension}", lines)
        read(home)
    assert home.sql("SELECT id, cwd, turns, tool_calls, failed_tool_calls FROM session") == [("chat", CWD, 2, 1, 1)]
    assert home.sql(f"SELECT {TOKENS} FROM usage") == [(40, 60, 0, 7)]


def test_copilots_totals_are_shared_among_requests_and_never_added_twice(home):
    reply = "assistant.message", {"model": "gpt-5.4", "content": "ok", "outputTokens": 5}
    events = [("user.message", {"content": "go", "transformedContent": "<now/> go"}), reply, reply]
    for more, expected in (
        ([], [(0, 0, 0, 5)] * 2),
        ([copilot_shutdown(301, 10, 100, 2)], [(101, 50, 0, 5), (100, 50, 0, 5)]),
        ([reply, copilot_shutdown(401, 15, 160, 3)], [(101, 50, 0, 5), (100, 50, 0, 5), (40, 60, 0, 5)]),
    ):
        events += more
        write(home.path / ".copilot/session-state/chat/events.jsonl", copilot_events(*events))
        read(home)
        assert home.sql(f"SELECT {TOKENS} FROM usage ORDER BY ts") == expected
    assert home.sql("SELECT id, cwd, label FROM session") == [("chat", CWD, "go")]


def test_copilots_commands_hooks_skills_and_aborts(home):
    hook = {"hookInvocationId": "h", "hookType": "preToolUse"}
    result = {"content": "no\n<exited with exit code 2>"}
    events = copilot_events(
        ("user.message", {"content": "go"}),
        ("skill.invoked", {"name": "deploy"}),
        ("hook.start", hook),
        ("hook.end", hook | {"success": True}),
        ("tool.execution_start", {"toolCallId": "c", "toolName": "bash", "arguments": {"command": "make"}}),
        ("tool.execution_complete", {"toolCallId": "c", "success": True, "result": result}),
        ("abort", {}),
    )
    write(home.path / ".copilot/session-state/chat.jsonl", events)
    read(home)
    assert home.sql("SELECT failed_tool_calls, interruptions FROM session") == [(1, 1)]
    assert home.sql("SELECT event, status, skill_use.name FROM hook_run, skill_use") == [
        ("PreToolUse", "success", "deploy")
    ]


@pytest.mark.parametrize(("count", "stored"), [(7.0, [(7,)]), ("7", [(7,)]), (7.5, []), ("many", []), (-7, [])])
def test_a_token_count_is_read_or_reported(home, count, stored):
    write(home.path / ".gemini/tmp/h/chats/s.jsonl", [{"id": "g", "type": "gemini", "tokens": {"output": count}}])
    reasons = [problem["reason"] for problem in read(home)["skipped"]]
    assert reasons == ([] if stored else ["message g: a token count is not a plausible whole number"])
    assert home.sql("SELECT output_tokens FROM usage") == stored
