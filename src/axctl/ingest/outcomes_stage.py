"""Keep calls' outcomes true to today's rules, and find the sessions that left their changes unchecked or red."""

from collections import defaultdict
from typing import Any

from axctl.base.file_kinds import is_documentation
from axctl.ingest.fold_version import FOLD_VERSION
from axctl.store.database import Store
from axctl.store.stages import CHANGED, Context, Counts, Stage, refresh_changed

_GAPS_VERSION = 2
_ROOTS = f"(SELECT root_id FROM session WHERE id IN {CHANGED})"
_MOMENT = "root_id, coalesce(call.ts, ''), call.seq"
_EDITS = f"""
    SELECT {_MOMENT}, use.path FROM session CROSS JOIN file_use AS use ON use.session_id = session.id
        CROSS JOIN tool_call_row AS call ON call.id = call_id AND call.session_id = session.id
    WHERE root_id IN {_ROOTS} AND use.relation = 'edited'"""
_CHECKS = f"""
    SELECT {_MOMENT}, check_result IS 'red' FROM session CROSS JOIN tool_call AS call ON session_id = session.id
    WHERE root_id IN {_ROOTS} AND check_kind NOT NULL AND status IN ('ok', 'error', 'unknown')"""


def _gap(edits: list[list[Any]], checks: list[list[Any]]) -> str | None:
    if not checks:
        return "never"
    *moment, is_red = max(checks)
    if moment < max(edits):
        return "not_after_last_edit"
    return "last_check_red" if is_red else None


def _refresh(store: Store, changed: dict[str, str]) -> int:
    edits, checks = defaultdict(list), defaultdict(list)
    for root, *moment, path in store.rows(_EDITS, changed):
        if not is_documentation(path):
            edits[root].append(moment)
    for root, *moment in store.rows(_CHECKS, changed):
        checks[root].append(moment)
    gaps = [
        (root, len(made), len(checks[root]), gap) for root, made in edits.items() if (gap := _gap(made, checks[root]))
    ]
    store.run(f"DELETE FROM verification_gap WHERE session_id IN {_ROOTS} OR session_id IN {CHANGED}", changed)
    store.run_many("INSERT INTO verification_gap VALUES (?, ?, ?, ?)", gaps)
    return len(gaps)


def run(context: Context) -> Counts:
    version = _GAPS_VERSION + FOLD_VERSION
    return {"verification_gaps": refresh_changed(context, "outcomes", version, _refresh)}


STAGE = Stage("outcomes", run)
