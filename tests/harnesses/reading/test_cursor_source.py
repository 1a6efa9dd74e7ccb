"""Cursor's three stores."""

import json
from hashlib import sha256

from support.stores import CWD, CursorEditor, connect, cursor_line, cursor_transcript, read, write

PROMPT = {"type": 1, "text": "go"}


def command(result, **fields):
    call = {"name": "run_terminal_command_v2", "status": "completed", "params": '{"command": "make"}'}
    return {"type": 2, "toolFormerData": call | {"result": json.dumps(result), **fields}}


def test_outcomes_of_commands_and_unknown_usage(home):
    results = [{"output": "fine"}, {"exitCodeV2": 2}, {"rejected": True}, {"notInterrupted": False}]
    CursorEditor(home).conversation("chat", [PROMPT, *map(command, results)])
    home.ingest()
    assert [status for (status,) in home.sql("SELECT status FROM tool_call ORDER BY seq")] == [
        "ok",
        "error",
        "rejected",
        "cancelled",
    ]
    assert home.sql("SELECT count(*), sum(cost_usd) FROM usage_cost") == [(0, None)]


def test_the_database_wins_over_a_transcript_even_after_it_is_gone(home):
    cursor_transcript(
        home, "chat", [cursor_line("user", "poor"), cursor_line("assistant", "x", ("Read", {"path": f"{CWD}/a"}))]
    )
    read(home)
    assert home.sql("SELECT label, cwd FROM session") == [("poor", CWD)]
    editor = CursorEditor(home)
    editor.conversation("chat", [PROMPT])
    read(home)
    editor.connection.execute("DELETE FROM cursorDiskKV")
    read(home)
    assert home.sql("SELECT session_id, text FROM turn") == [("chat", "go")]


def test_one_change_among_ten_thousand_conversations_reads_one(home):
    editor = CursorEditor(home)
    with editor.connection:
        for index in range(10_000):
            editor.conversation(f"chat-{index}", [PROMPT])
    read(home)
    editor.conversation("chat-77", [PROMPT, {"type": 2, "text": "done"}])
    [counts] = [stage["counts"] for stage in read(home)["stages"] if stage["stage"] == "cursor"]
    assert (counts["files"], counts["read"]) == (10_000, 1)
    assert home.sql("SELECT count(*), sum(turns) FROM session") == [(10_000, 10_001)]


def test_directories_subagents_inline_bubbles_and_abandoned_rows(home):
    editor = CursorEditor(home)
    editor.conversation("main", [PROMPT], subagentComposerIds=["child"])
    editor.put("bubbleId:main:abandoned", {"type": 1, "text": "edited away"})
    editor.put("bubbleId:main:marker", {"type": 2, "capabilityType": 22})
    editor.conversation("child", [PROMPT], workspaceIdentifier={"uri": {"fsPath": CWD}})
    editor.conversation("draft", [])
    calls = {"type": 15, "data": {"bubbleDataMap": json.dumps({"b": command({})["toolFormerData"]})}}
    editor.put("composerData:old", {"conversation": [PROMPT, {"type": 2, "bubbleId": "b"}], "capabilities": [calls]})
    write(editor.user / "workspaceStorage/w/workspace.json", [{"folder": "file:///my%20shop"}])
    index = connect(editor.user / "workspaceStorage/w/state.vscdb", "CREATE TABLE ItemTable (key, value)")
    index.execute(
        """INSERT INTO ItemTable VALUES ('composer.composerData', '{"allComposers": [{"composerId": "main"}]}')"""
    )
    read(home)
    assert home.sql("SELECT id, parent_id, cwd, turns, tool_calls, compactions FROM session ORDER BY id") == [
        ("child", "main", CWD, 1, 0, 0),
        ("main", None, "/my shop", 1, 0, 1),
        ("old", None, None, 2, 1, 0),
    ]


def test_the_cli_orders_messages_by_its_root_and_survives_a_cycle(home):
    call = {"toolCallId": "c", "toolName": "Shell"}
    messages = [
        {"role": "user", "content": f"<user_info>\nWorkspace Path: {CWD}\n</user_info>"},
        {"role": "user", "content": "<user_query>\ngo\n</user_query>"},
        {"role": "assistant", "content": [{"type": "tool-call", **call, "args": {"command": "make"}}]},
        {"role": "tool", "content": [{"type": "tool-result", **call, "result": "Exit code: 2\n\nno rule"}]},
    ]
    blobs = {sha256(blob).hexdigest(): blob for blob in (json.dumps(message).encode() for message in messages)}
    root = "ab" * 32
    blobs[root] = b"".join(b"\x0a\x20" + bytes.fromhex(name) for name in blobs) + b"\x18\x96\x01\x12\x20" + b"\xab" * 32
    blobs["abandoned"] = b'{"role": "user", "content": "undone"}'
    store = connect(
        home.path / ".cursor/chats/h/chat/store.db", "CREATE TABLE meta (key, value); CREATE TABLE blobs (id, data)"
    )
    store.executemany("INSERT INTO blobs VALUES (?, ?)", reversed(blobs.items()))
    store.execute(
        "INSERT INTO meta VALUES ('0', ?)", (json.dumps({"latestRootBlobId": root, "name": "Build"}).encode().hex(),)
    )
    read(home)
    assert home.sql("SELECT id, title, cwd, label, user_turns FROM session") == [("chat", "Build", CWD, "Build", 1)]
    assert home.sql("SELECT command, status, exit_code FROM tool_call") == [("make", "error", 2)]


def test_transcripts_in_json_and_plain_text(home, repo):
    slug = str(repo).strip("/").replace("/", "-")
    prompt = "<timestamp>Tuesday, Jul 21, 2026, 6:56 PM (UTC+8)</timestamp>\n<user_query>\ngo\n</user_query>"
    path = cursor_transcript(
        home, "new", [cursor_line("user", prompt), cursor_line("assistant", "ok [REDACTED]")], slug
    )
    write(
        path.parents[1] / "old.txt",
        b"user:\nhello\nassistant:\nsure\n[Tool call] Shell\n  command: ls\n[Tool result]\n",
    )
    read(home)
    assert home.sql("SELECT text FROM turn ORDER BY session_id, seq") == [("go",), ("ok",), ("hello",), ("sure",)]
    assert home.sql("SELECT started_at, cwd FROM session WHERE id = 'new'") == [("2026-07-21T10:56:00.000Z", str(repo))]
    assert home.sql("SELECT command, status FROM tool_call") == [("ls", "unknown")]
