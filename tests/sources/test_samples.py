"""Real transcripts, against counts that were taken without reading them."""

import json
import shutil
from collections import Counter

import pytest
from support.needs import shared

from axctl.sources import HARNESSES

STAGES = f"--stages={','.join(HARNESSES)},subagents"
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
    return home.ingest(STAGES)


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
        truth["skills"] = sorted((skill["name"], skill["by"]) for skill in truth["skills"])
        found = measured(home, session_id)
        found["skills"] = [skill for skill in found["skills"] if skill[0] != "compact"]
        assert found == {key: truth[key] for key in found}, truth["label"]
    total = expected["totals"][harness]
    assert tokens(home, "session_id IN (SELECT id FROM session WHERE source = ?)", source) == total["tokens_recorded"]
    assert home.sql(
        "SELECT count(*), sum(tool_calls), sum(failed_tool_calls) FROM session WHERE source = ?", source
    ) == [(total["sessions"], total["tool_calls"], total["failed_tool_calls"])]
