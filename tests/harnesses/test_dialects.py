"""Each harness's payloads and replies. Cursor's are written from its documentation; the others were seen in runs."""

import json

import pytest
from support import loop

from axctl.hook.event import Event

CURSOR = {"conversation_id": "c1", "cursor_version": "2.4.0", "transcript_path": None, "cwd": ""}


def fire(home, harness, payload):
    done = home.run("hook", "fire", f"--harness={harness}", stdin=json.dumps(payload))
    log = home.path / ".local/share/ax/logs/hooks.log"
    assert not log.exists(), log.read_text()
    return json.loads(done.out) if done.out else None


def event(harness, name, **fields):
    return Event({"hook_event_name": name, "session_id": "s1", "cwd": "/shop", **fields}, None, harness, 0)


@pytest.mark.parametrize(("code", "has_failed"), [(0, False), (2, True)])
def test_a_commands_result_has_one_shape(code, has_failed):
    # The command's own output imitates the harness's last line.
    output, given = "Exit Code: 7\nwith exit code 7>\na\nb\nc\nd", {"tool_input": {"command": "make"}}
    gemini = (
        f"<untrusted_context>\nOutput: {output}\n{f'Exit Code: {code}' if code else ''}\nPGID: 4\n</untrusted_context>"
    )
    events = [
        event(
            "gemini",
            "AfterTool",
            tool_name="run_shell_command",
            **given,
            tool_response={"llmContent": gemini, "returnDisplay": output},
        ),
        event(
            "copilot",
            "PostToolUse",
            tool_name="Bash",
            **given,
            tool_result={"text_result_for_llm": f"{output}\n<shellId: 0 completed with exit code {code}>"},
        ),
        event(
            "cursor",
            "postToolUse",
            tool_name="Shell",
            **given,
            tool_output=json.dumps({"exitCode": code, "stdout": output}),
        ),
    ]
    for one in events:
        assert (one.call.kind, one.call.command, one.result.has_failed) == ("shell", "make", has_failed)
        assert one.result.output.startswith(output)
    assert event("codex", "PostToolUse", tool_name="Bash", **given, tool_response=output).result.has_failed is None


@pytest.mark.parametrize(
    ("harness", "tool", "arguments"),
    [
        ("claude", "Edit", {"file_path": "/shop/a.py", "old_string": "one", "new_string": "two"}),
        ("gemini", "replace", {"file_path": "a.py", "old_string": "one", "new_string": "two"}),
        ("copilot", "Edit", {"path": "/shop/a.py", "old_str": "one", "new_str": "two"}),
        ("pi", "Edit", {"path": "a.py", "edits": [{"oldText": "one", "newText": "two"}]}),
        ("codex", "apply_patch", {"command": "*** Begin Patch\n*** Update File: a.py\n@@\n-one\n+two\n*** End Patch"}),
    ],
)
def test_an_edit_has_one_shape(harness, tool, arguments):
    call = event(harness, "PreToolUse", tool_name=tool, tool_input=arguments).call
    assert [(one.path, one.old, one.new, one.creates) for one in call.edits] == [("/shop/a.py", "one", "two", False)]
    assert (call.paths, call.command) == (["/shop/a.py"], None)


def test_a_write_knows_what_it_replaces(repo):
    (repo / "old.py").write_text("before")
    for name, expected in {"old.py": ("before", False), "new.py": ("", True)}.items():
        arguments = {"file_path": name, "content": "after"}
        [change] = event("claude", "PreToolUse", cwd=str(repo), tool_name="Write", tool_input=arguments).call.edits
        assert (change.old, change.creates) == expected


def test_events_carry_the_top_level_sessions_id(tmp_path):
    child = event("copilot", "PreToolUse", session_id="child", agent_id="child", parent_agent_id="root")
    assert (child.session_id, child.is_subagent) == ("root", True)
    (tmp_path / "chat.jsonl").write_text('{"sessionId": "first"}\n')
    assert event("gemini", "AfterAgent", transcript_path=str(tmp_path / "chat.jsonl")).session_id == "first"


@pytest.mark.parametrize("registered_as", ["cursor", "claude"])
def test_cursor_is_told_hinted_and_denied(home, repo, registered_as):
    proposal_id = loop.proposed(home, repo)
    common = CURSOR | {"workspace_roots": [str(repo)], "tool_name": "Shell", "tool_input": {"command": "pytest -q"}}

    def answer(name, **fields):
        return fire(home, registered_as, common | {"hook_event_name": name, **fields})

    assert "uv run pytest" in answer("sessionStart")["additional_context"]
    failed = json.dumps({"exitCode": 2, "stdout": loop.ERROR})
    assert "uv run pytest" in answer("postToolUse", tool_output=failed)["additional_context"]
    home.ax("improve", "accept", proposal_id, "--guard")
    denial = answer("preToolUse")
    assert (denial["permission"], "uv run pytest" in denial["agent_message"]) == ("deny", True)
    assert answer("stop", status="aborted", loop_count=0) is None


def test_an_event_is_answered_once_whatever_routes_it_takes(home, repo):
    loop.proposed(home, repo)
    cursor = CURSOR | {"hook_event_name": "sessionStart", "workspace_roots": [str(repo)]}
    claude = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(repo)}
    assert fire(home, "plugin", claude)
    home.ax("install", "--agents=claude,cursor", "--no-ingest")
    assert [bool(fire(home, name, cursor)) for name in ("cursor", "claude")] == [True, False]
    assert [bool(fire(home, name, claude)) for name in ("claude", "plugin")] == [True, False]


@pytest.mark.parametrize(
    ("source", "originator", "phase", "is_asked"),
    [
        ("cli", "codex_cli_rs", "final_answer", True),
        ("vscode", "codex-tui", "final_answer", True),
        ("vscode", "codex-tui", None, False),
        ("vscode", "Codex Desktop", "final_answer", False),
        ("vscode", "nightly-script", "final_answer", False),
        ("exec", "codex_exec", "final_answer", False),
    ],
)
def test_codex_is_asked_only_where_a_person_keeps_the_answer_in_view(home, repo, source, originator, phase, is_asked):
    rows = [("session_meta", {"id": "t1", "cwd": str(repo), "source": source, "originator": originator})]
    for number in range(3):
        call = {"call_id": f"c{number}"}
        rows += [
            ("response_item", call | {"type": "function_call", "name": "exec_command", "arguments": '{"cmd": "make"}'}),
            (
                "response_item",
                call | {"type": "function_call_output", "output": "Process exited with code 2\nOutput:\nno"},
            ),
        ]
    rows.append(
        (
            "response_item",
            {
                "type": "message",
                "role": "assistant",
                "phase": phase,
                "content": [{"type": "output_text", "text": "Done."}],
            },
        )
    )
    path = home.path / "rollout-t1.jsonl"
    path.write_text("".join(json.dumps({"type": kind, "payload": payload}) + "\n" for kind, payload in rows))
    stop = {"hook_event_name": "Stop", "session_id": "t1", "cwd": str(repo), "transcript_path": str(path)}
    assert (fire(home, "codex", stop) or {}).get("decision") == ("block" if is_asked else None)
