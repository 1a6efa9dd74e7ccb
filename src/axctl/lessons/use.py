"""Calls that used a lesson's failing form and worked. They retire the lesson, and are a guard's false alarms."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from axctl.base import search
from axctl.briefing import triggers
from axctl.shell.tokens import segments
from axctl.store.database import Store

_CALLS = """
    SELECT call.row, call.session_id, root_id, call.ts, command, target, call.cwd, checkout.path
    FROM ({rows}) AS found CROSS JOIN tool_call_row AS call ON call.row = found.row
    CROSS JOIN session ON session.id = call.session_id CROSS JOIN checkout ON checkout.id = checkout_id
    WHERE NOT copied AND status = 'ok' AND NOT is_failure AND call.ts > :after
        AND (:repository IS NULL OR session.repository_id = :repository)
        AND NOT EXISTS (SELECT 1 FROM mistake_row WHERE session_id = call.session_id AND call_id = call.id)
    ORDER BY found.row DESC LIMIT :latest"""
_OUTPUT = "SELECT output FROM tool_call_row WHERE row = ?"
_WITH_WORDS = "SELECT rowid AS row FROM call_search WHERE call_search MATCH :match"
# A search of a folder that is not there finds nothing, and succeeds.
_WITH_FILE = """
    SELECT DISTINCT used.row FROM file_use CROSS JOIN tool_call_row AS used ON used.id = call_id
    WHERE repository_id = :repository AND file = :path AND relation != 'searched_file'"""
_WITH_SKILL = """
    SELECT used.row FROM skill_use CROSS JOIN tool_call_row AS used ON used.id = call_id WHERE skill_use.name = :name"""
_HAS_FIX = "SELECT 1 FROM tool_call_row WHERE session_id = ? AND ts <= ? AND instr(command, ?) LIMIT 1"


@dataclass(frozen=True)
class WorkingCall:
    session_id: str
    root_id: str
    ts: str
    call: str


def working_calls(
    store: Store, trigger: dict[str, Any], repository_id: str | None, after: str = "", *, latest: int = -1
) -> Iterator[WorkingCall]:
    """`latest` limits how many of the calls that hold the form's words are looked at."""
    parameters = {"repository": repository_id, "after": after, "latest": latest}
    parameters |= {key: trigger.get(key) for key in ("path", "name")}
    if terms := search.terms(" ".join([*trigger.get("words", ()), *trigger.get("with", ())])):
        rows, parameters["match"] = _WITH_WORDS, f"command : ({search.match_expression(terms)})"
    elif "path" in trigger or "name" in trigger:
        rows = _WITH_FILE if "path" in trigger else _WITH_SKILL
    else:
        return
    is_attempted = lru_cache(maxsize=4096)(partial(triggers.is_attempted, trigger))
    for row, session_id, root_id, ts, command, target, cwd, root in store.each(_CALLS.format(rows=rows), parameters):
        if not is_attempted(command, target, cwd, root) or _is_silenced(command or ""):
            continue
        if not triggers.shows_error(trigger, store.value(_OUTPUT, (row,))):
            yield WorkingCall(session_id, root_id, ts, command or target)


def _is_silenced(line: str) -> bool:
    """Nothing shows whether a command worked when its errors are thrown away. A quoted `||` is a script's own."""
    return "/dev/null" in line or ("||" in line and any(part.then == "||" for part in segments(line)))


def follows_fix(store: Store, call: WorkingCall, trigger: dict[str, Any]) -> bool:
    """Whether the session had already done what the lesson advises, which may be why the call worked."""
    return any(store.value(_HAS_FIX, (call.session_id, call.ts, fix)) for fix in trigger.get("unless", ()))
