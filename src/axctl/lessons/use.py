"""Calls that used a lesson's failing form and worked. They retire the lesson, and are a guard's false alarms."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from axctl.base import search
from axctl.briefing import triggers
from axctl.store.database import Store

_CALLS = """
    SELECT call.session_id, root_id, call.ts, command, target, call.cwd, checkout.path, output
    FROM tool_call AS call CROSS JOIN session ON session.id = call.session_id
    CROSS JOIN checkout ON checkout.id = checkout_id
    WHERE call.row IN ({rows}) AND status = 'ok' AND call.ts > :after
        AND (:repository IS NULL OR session.repository_id = :repository)
        AND NOT EXISTS (SELECT 1 FROM mistake_row WHERE session_id = call.session_id AND call_id = call.id)
    ORDER BY call.row"""
_WITH_WORDS = "SELECT rowid FROM call_search WHERE call_search MATCH :match"
_WITH_FILE = """
    SELECT used.row FROM file_use CROSS JOIN tool_call_row AS used ON used.id = call_id
    WHERE repository_id = :repository AND file = :path"""
_WITH_SKILL = """
    SELECT used.row FROM skill_use CROSS JOIN tool_call_row AS used ON used.id = call_id WHERE skill_use.name = :name"""
_HAS_FIX = "SELECT 1 FROM tool_call_row WHERE session_id = ? AND ts <= ? AND instr(command, ?) LIMIT 1"


@dataclass(frozen=True)
class WorkingCall:
    session_id: str
    root_id: str
    ts: str
    call: str
    # The session had already done what the lesson advises, which may be why the call worked.
    follows_fix: bool


def working_calls(
    store: Store, trigger: dict[str, Any], repository_id: str | None, after: str
) -> Iterator[WorkingCall]:
    parameters = {"repository": repository_id, "after": after} | {key: trigger.get(key) for key in ("path", "name")}
    if terms := search.terms(" ".join([*trigger.get("words", ()), *trigger.get("with", ())])):
        rows, parameters["match"] = _WITH_WORDS, f"command : ({search.match_expression(terms)})"
    elif "path" in trigger or "name" in trigger:
        rows = _WITH_FILE if "path" in trigger else _WITH_SKILL
    else:
        return
    for session_id, root_id, ts, command, target, cwd, root, output in store.each(_CALLS.format(rows=rows), parameters):
        # Nothing shows whether a command worked when its errors are thrown away.
        is_silenced = command and ("||" in command or "/dev/null" in command)
        if is_silenced or not triggers.is_attempted(trigger, command, target, cwd, root):
            continue
        if not triggers.shows_error(trigger, output):
            follows_fix = any(store.value(_HAS_FIX, (session_id, ts, fix)) for fix in trigger.get("unless", ()))
            yield WorkingCall(session_id, root_id, ts, command or target, follows_fix)
