"""Claude Code's traps, hook runs and usage reports."""

import json
from pathlib import Path

import pytest
from support.stores import CWD, TOKENS, read, write


def respond(session, key, usage, text="", model="claude-sonnet-4-5"):
    message = {"id": key, "model": model, "content": [{"type": "text", "text": text}], "usage": usage}
    return session.line(type="assistant", message=message)


def subagent(home, parent, name):
    child = home.session(CWD, sessionId=parent.id, isSidechain=True, agentId=name)
    child.path = f"{parent.path.removesuffix('.jsonl')}/subagents/agent-{name}.jsonl"
    return child


def test_one_response_on_three_lines_across_two_runs(home):
    session = respond(home.session(CWD), "m", {"input_tokens": 3, "output_tokens": 9}, "one")
    read(home)
    respond(session, "m", {"input_tokens": 3, "output_tokens": 9}, "two")
    respond(session, "m", {"input_tokens": 3, "output_tokens": 159}, "three")
    read(home)
    assert home.sql(f"SELECT {TOKENS} FROM usage") == [(3, 0, 0, 159)]
    assert home.sql("SELECT text FROM turn") == [("one\n\ntwo\n\nthree",)]


def test_a_side_question_repeats_its_parent_and_counts_once(home):
    parent = respond(home.session(CWD), "m", {"output_tokens": 7})
    aside = subagent(home, parent, "aside_question-1")
    respond(respond(aside, "m", {"output_tokens": 7}), "own", {"output_tokens": 2})
    read(home)
    assert home.sql("SELECT session_id, output_tokens FROM usage ORDER BY 2") == [
        ("aside_question-1", 2),
        (parent.id, 7),
    ]


def test_a_subagent_is_a_child_and_its_copies_in_the_parent_add_nothing(home):
    parent = home.session(CWD).user("go")
    result = {"content": [{"type": "tool_result", "tool_use_id": "t"}]}
    parent.line(type="user", message=result, toolUseResult={"totalTokens": 99, "usage": {"output_tokens": 99}})
    nested = {"type": "assistant", "message": {"id": "m", "usage": {"output_tokens": 5}}}
    parent.line(type="progress", data={"type": "agent_progress", "message": nested})
    respond(subagent(home, parent, "a1b2c3d").user("task"), "m", {"output_tokens": 5})
    read(home)
    rows = home.sql("SELECT id, parent_id, turns, user_turns FROM session ORDER BY id")
    assert rows == [("a1b2c3d", parent.id, 2, 0), (parent.id, None, 1, 1)]
    assert home.sql("SELECT session_id, output_tokens FROM usage") == [("a1b2c3d", 5)]


def test_two_parents_can_draw_the_same_short_subagent_id(home):
    children = [subagent(home, home.session(CWD).user("go"), "a1b2c3d").user(text) for text in ("one", "two")]
    read(home)
    children[1].say("more")
    read(home, "--reparse=subagents")
    rows = home.sql("SELECT parent_id, label, turns FROM session WHERE relation = 'subagent' ORDER BY 1")
    assert rows == [(children[0].fields["sessionId"], "one", 1), (children[1].fields["sessionId"], "two", 2)]


def test_cache_writes_are_priced_by_their_lifetime(home):
    usage = {"cache_creation_input_tokens": 1000, "cache_creation": {"ephemeral_1h_input_tokens": 800}}
    respond(home.session(CWD), "m", usage)
    home.ingest()
    assert home.sql("SELECT cache_write_5m_tokens, cache_write_1h_tokens FROM usage") == [(200, 800)]
    assert home.sql("SELECT cost_usd FROM usage_cost")[0][0] == pytest.approx((200 * 1.25 + 800 * 2) * 3e-6)


def test_ten_small_requests_pay_the_base_rate(home):
    session = home.session(CWD)
    for index in range(10):
        respond(session, f"m{index}", {"input_tokens": 30_000})
    home.ingest()
    assert home.sql("SELECT sum(cost_usd) FROM usage_cost")[0][0] == pytest.approx(300_000 * 3e-6)


def test_a_synthetic_message_is_no_request_and_no_model(home):
    respond(home.session(CWD).user("hi"), "m", {"output_tokens": 4}, "No response requested.", "<synthetic>")
    read(home)
    assert home.sql("SELECT model, assistant_turns, (SELECT count(*) FROM usage) FROM session") == [(None, 0, 0)]


def test_only_what_a_person_typed_is_a_human_turn(home):
    home.session(CWD).user("typed").run("ls").user("injected", isMeta=True).user("<task-notification>done")
    read(home)
    assert home.sql("SELECT text FROM turn WHERE kind = 'human'") == [("typed",)]


def test_a_rejection_is_no_failure(home):
    home.session(CWD).tool("Bash", {"command": "ls"}, "The user doesn't want to proceed.", failed=True)
    read(home)
    assert home.sql("SELECT status, failed_tool_calls FROM tool_call, session") == [("rejected", 0)]


def test_a_boundary_and_its_summary_are_one_compaction_and_a_summary_record_is_a_title(home):
    session = home.session(CWD).user("go", uuid="leaf")
    session.line(type="system", subtype="compact_boundary", compactMetadata={"trigger": "auto", "preTokens": 9})
    session.user("So far...", isCompactSummary=True).line(type="summary", summary="Own title", leafUuid="leaf")
    other = home.session(CWD).user("other", uuid="elsewhere")
    home.session(CWD).line(type="summary", summary="Title from another file", leafUuid="elsewhere")
    read(home)
    assert home.sql("SELECT trigger, tokens_before, summary FROM compaction") == [("auto", 9, "So far...")]
    titles = [(session.id, "Own title"), (other.id, "Title from another file")]
    assert home.sql("SELECT id, title FROM session ORDER BY id") == titles
    other.line(type="custom-title", customTitle="Mine")
    read(home, "--reset")
    assert home.sql("SELECT title FROM session WHERE id = ?", other.id) == [("Mine",)]


def test_the_records_of_one_hook_run_are_merged(home):
    session, stop, call = home.session(CWD).user("go"), "s" * 36, "toolu_" + "c" * 24

    def started(trigger, name, command):
        session.line(
            type="progress", toolUseID=trigger, data={"type": "hook_progress", "hookName": name, "command": command}
        )

    def attach(kind, trigger, name, **fields):
        session.line(type="attachment", attachment={"type": kind, "toolUseID": trigger, "hookName": name, **fields})

    attach("hook_success", "a" * 36, "SessionStart:startup", command="brief", durationMs=5, exitCode=0)
    attach("hook_additional_context", "SessionStart", "SessionStart", content=["Use pnpm."])
    session.line(type="assistant", message={"content": [{"type": "tool_use", "id": call, "name": "Bash"}]})
    started(call, "PreToolUse:Bash", "guard")
    started(call, "PreToolUse:Bash", "callback")
    attach("hook_blocking_error", call, "PreToolUse:Bash", blockingError={"blockingError": "No.", "command": "guard"})
    read(home)
    result = {"type": "tool_result", "tool_use_id": call, "is_error": True}
    session.line(type="user", message={"content": [result | {"content": "PreToolUse:Bash hook error: [guard]: No."}]})
    started(stop, "Stop", "notify")
    session.line(
        type="system", subtype="stop_hook_summary", toolUseID=stop, hookInfos=[{"command": "notify", "durationMs": 7}]
    )
    read(home)
    assert home.sql("SELECT event, command, status, effect, duration_ms, detail FROM hook_run ORDER BY row") == [
        ("SessionStart", "brief", "success", "injected_context", 5, "Use pnpm."),
        ("PreToolUse", "guard", "blocking_error", "blocked", None, "No."),
        ("Stop", "notify", "success", "allowed", 7, None),
    ]
    assert home.sql("SELECT tool_call.status FROM hook_run JOIN tool_call ON tool_call.id = call_id") == [("blocked",)]


def test_a_usage_report_that_comes_later_is_imported(home):
    session = home.session(CWD).user("go")
    read(home)
    friction = {"buggy_code": 2, "hit_token_limit": 1, "odd": 1, "wrong_approach": 0}
    report = {"underlying_goal": "Ship", "outcome": "achieved", "brief_summary": "Shipped", "friction_counts": friction}
    write(home.path / f".claude/usage-data/facets/{session.id}.json", [report])
    home.ingest()
    assert home.sql("SELECT goal, outcome, summary FROM insight") == [("Ship", "achieved", "Shipped")]
    kinds = home.sql("SELECT kind FROM friction WHERE source = 'imported' ORDER BY 1")
    assert kinds == [("buggy_code",), ("runtime_limit",), ("unknown",)]


def test_records_run_together_on_one_line_are_all_read(home):
    path = Path(home.session(CWD).user("one").user("two").user("three").path)
    path.write_text(path.read_text().replace("\n", "", 1))
    assert json.dumps(read(home)["skipped"]) == "[]"
    assert home.sql("SELECT text FROM turn ORDER BY seq") == [("one",), ("two",), ("three",)]
