"""Real transcripts, against counts that were taken without reading them."""

import json
import shutil
import subprocess
from collections import Counter

import pytest
from support.needs import shared
from support.stores import read

TOKENS = {
    "input": "input_tokens",
    "cache_read": "cache_read_tokens",
    "cache_write": "cache_write_5m_tokens + cache_write_1h_tokens",
    "output": "output_tokens",
    "reasoning": "reasoning_tokens",
}


def ingest_sample(home, name):
    shutil.copytree(shared("samples", name, "home"), home.path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for folder in (home.path, *home.path.rglob("*/")):
        folder.chmod(0o755)
    return read(home)


def tokens(home, where, *parameters):
    sums = ", ".join(f"coalesce(sum({column}), 0)" for column in TOKENS.values())
    return dict(zip(TOKENS, home.sql(f"SELECT {sums} FROM usage WHERE {where}", *parameters)[0], strict=True))


def measured(home, session_id):
    sql = "SELECT parent_id, relation, tool_calls, failed_tool_calls, compactions FROM session WHERE id = ?"
    [row] = home.sql(sql, session_id)
    calls = home.sql("SELECT name, status FROM tool_call WHERE session_id = ? ORDER BY seq", session_id)
    return dict(zip(("parent", "relation", "tool_calls", "failed_tool_calls", "compactions"), row, strict=True)) | {
        "tokens_recorded": tokens(home, "session_id = ?", session_id),
        "responses_recorded": home.sql("SELECT count(*) FROM usage WHERE session_id = ?", session_id)[0][0],
        "tool_calls_by_name": dict(Counter(name for name, _ in calls)),
        "failures": [(name, status == "blocked") for name, status in calls if status in ("error", "blocked")],
        "skills": sorted(home.sql("SELECT name, invoked_by FROM skill_use WHERE session_id = ?", session_id)),
    }


@pytest.mark.parametrize("harness", ["claude-code", "codex", "opencode", "pi"])
def test_recorded_sessions_equal_the_models_own_log(home, harness):
    assert ingest_sample(home, "recorded")["skipped"] == []
    expected, source = json.loads(shared("samples/recorded/expected.json").read_text()), harness.removesuffix("-code")
    for truth in (session for session in expected["sessions"] if session["harness"] == harness):
        session_id = truth["session_id"]
        if not truth["store"]:  # Its id is written nowhere.
            [(session_id,)] = home.sql("SELECT id FROM session WHERE source = ? AND relation = 'subagent'", source)
        truth["failures"] = [(failure["tool"], failure["blocked_by_hook"]) for failure in truth["failures"]]
        # The log counts a call that a hook blocked as failed. ax does not.
        truth["failed_tool_calls"] -= sum(is_blocked for _, is_blocked in truth["failures"])
        truth["skills"] = sorted((skill["name"], skill["by"]) for skill in truth["skills"])
        found = measured(home, session_id)
        found["skills"] = [skill for skill in found["skills"] if skill[0] != "compact"]
        assert found == {key: truth[key] for key in found}, truth["label"]
    total = expected["totals"][harness]
    assert tokens(home, "session_id IN (SELECT id FROM session WHERE source = ?)", source) == total["tokens_recorded"]
    counts = home.sql("SELECT count(*), sum(tool_calls) FROM session WHERE source = ?", source)
    assert counts == [(total["sessions"], total["tool_calls"])]


def test_every_public_transcript_is_read(home):
    assert ingest_sample(home, "public")["skipped"] == []
    counts = dict(home.sql("SELECT source, count(*) FROM session WHERE turns AND source != 'claude' GROUP BY 1"))
    assert counts == {"codex": 10, "pi": 2, "opencode": 6, "cursor": 2, "gemini": 1, "copilot": 2}
    with_messages = {str(path) for path in (home.path / ".claude").rglob("*.jsonl") if b'"role"' in path.read_bytes()}
    assert {path for (path,) in home.sql("SELECT path FROM session WHERE source = 'claude'")} == with_messages
    own_tokens = {"019d7d08": 61_054_470, "019d7e2f": 276_780, "019d7e30": 4_282_556, "019e03b2": 26_821}
    for prefix, total in own_tokens.items():
        found = tokens(home, "session_id GLOB ?", f"{prefix}*")
        assert sum(found.values()) - found["reasoning"] == total


def test_the_totals_of_a_real_history(home, monkeypatch):
    unpacked = home.path / "history"
    subprocess.run([shared("tools/history"), unpacked], check=True, capture_output=True)
    monkeypatch.setenv("HOME", str(unpacked))
    assert read(home)["skipped"] == []
    assert home.sql("SELECT source, count(*) FROM session GROUP BY 1") == [("claude", 317), ("codex", 51)]
    of_source = "session_id IN (SELECT id FROM session WHERE source = ?)"
    claude = tokens(home, of_source, "claude")
    del claude["reasoning"]
    assert claude == {"input": 816_126, "output": 5_623_407, "cache_read": 2_786_103_096, "cache_write": 88_266_154}
    assert tokens(home, of_source, "codex")["output"] == pytest.approx(1_052_500, rel=0.0003)
    shutil.rmtree(unpacked)
