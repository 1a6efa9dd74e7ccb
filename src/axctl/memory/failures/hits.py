"""Deriving, from stored calls, each time that a named failure was met and each time that a command passed."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

import msgspec

from axctl.briefing.known_failures import is_file, own_name
from axctl.memory.failures.runs import SimpleCommand, failed_among, runs_in, stashing
from axctl.shell.error_forms import complaint
from axctl.shell.failure_names import NamedFailure, named_failures
from axctl.store.database import Store
from axctl.store.stages import CHANGED

_MOST_TURNS_CHARGED = 10
_ROOTS = f"SELECT DISTINCT coalesce(root_id, id) FROM session WHERE id IN {CHANGED}"
_FAMILY = "SELECT id, cwd FROM session WHERE root_id = ?1 OR id = ?1"
_FAILED = """
    SELECT id, ts, turn_seq, command, command_norm, cwd, output FROM tool_call
    WHERE session_id = ? AND is_failure AND command NOT NULL AND ts NOT NULL ORDER BY seq"""
_GREEN = """
    SELECT id, ts, turn_seq, iif(kind = 'edit', NULL, command), cwd, check_result IS 'green' FROM tool_call
    WHERE session_id = ? AND status IN ('ok', 'error') AND ts NOT NULL
        AND (check_result = 'green' OR instr(command, 'stash') OR kind = 'edit') ORDER BY seq"""
_WORKED_LATER = """
    SELECT id, ts, turn_seq, command, cwd, output FROM tool_call
    WHERE session_id = ? AND ts > ? AND command_norm = ? AND status = 'ok' AND check_kind IS NULL ORDER BY seq"""
_BREAKS = """
    SELECT turn_seq FROM tool_call WHERE session_id = ?1 AND check_kind NOT NULL
    UNION SELECT seq FROM turn WHERE session_id = ?1 AND kind = 'human' ORDER BY 1"""
_EDITS = """
    SELECT edit.ts, edit.path FROM session JOIN file_use AS edit ON session_id = session.id
    WHERE (root_id = ?1 OR session.id = ?1) AND edit.relation = 'edited' AND edit.ts NOT NULL ORDER BY edit.ts"""
_EDIT_ARGUMENTS = """
    SELECT ts, input FROM session JOIN tool_call ON session_id = session.id
    WHERE (root_id = ?1 OR session.id = ?1) AND kind = 'edit' AND status = 'ok' AND ts NOT NULL ORDER BY ts"""


class Edits:
    """Those of a top-level session and its subagents."""

    def __init__(self, store: Store, root_id: str) -> None:
        self._store, self._root_id = store, root_id

    @cached_property
    def rows(self) -> list[tuple[str, str]]:
        """The time and path of each, in order."""
        return self._store.rows(_EDITS, (self._root_id,))

    @cached_property
    def _paths(self) -> dict[str, str]:
        return {path: ts for ts, path in reversed(self.rows)}

    @cached_property
    def _arguments(self) -> list[tuple[str, str]]:
        return self._store.rows(_EDIT_ARGUMENTS, (self._root_id,)) if self.rows else []

    def first_writing(self, name: str, kind: str, file: str | None) -> str | None:
        """When they first wrote to a test, or to the file of a diagnostic."""
        if file:
            return min((ts for path, ts in self._paths.items() if is_file(path, file)), default=None)
        if kind != "test":
            return None
        in_json = json.dumps(own_name(name), ensure_ascii=False)[1:-1]
        return next((ts for ts, arguments in self._arguments if in_json in arguments), None)


def refresh(store: Store, changed: dict[str, str]) -> int:
    """A subagent's failure depends on what its root had edited, so a family is worked out together."""
    total = 0
    for root_id in store.column(_ROOTS, changed):
        edits = Edits(store, root_id)
        for session_id, home in store.rows(_FAMILY, (root_id,)):
            store.run("DELETE FROM failure_hit WHERE session_id = ?", (session_id,))
            store.run("DELETE FROM passed_run WHERE session_id = ?", (session_id,))
            total += _add_hits(store, session_id, home, edits)
            _add_passes(store, list(_green_checks(store, session_id, home)))
    return total


def _green_checks(store: Store, session_id: str, home: str | None) -> Iterator[tuple[object, ...]]:
    """An edit means that work goes on without what was stashed."""
    is_stashed = False
    for call_id, ts, turn_seq, command, cwd, is_green in store.rows(_GREEN, (session_id,)):
        ran_stashed, is_stashed = stashing(command, is_stashed) if command else (False, False)
        if is_green and command and not ran_stashed:
            yield session_id, call_id, ts, turn_seq, _encoded(runs_in(command, cwd, home))


def _add_hits(store: Store, session_id: str, home: str | None, edits: Edits) -> int:
    rows, breaks = [], None
    for call_id, ts, turn_seq, command, norm, cwd, output in store.rows(_FAILED, (session_id,)):
        if not (failures := named_failures(output)):
            continue
        breaks = store.column(_BREAKS, (session_id,)) if breaks is None else breaks
        until = min([turn_seq + _MOST_TURNS_CHARGED, *breaks[bisect_right(breaks, turn_seq) :][:1]])
        runs, is_before_edits = failed_among(runs_in(command, cwd, home), norm), not edits.rows or ts < edits.rows[0][0]
        if mistyped := _mistyped(failures[0], command):
            runs = [run for run in runs if mistyped in run.arguments] or runs
        for one in failures:
            is_own = (edits.first_writing(one.name, one.kind, one.file) or ts) < ts
            facts = (until, len(failures), _encoded(runs), is_before_edits, is_own, bool(_mistyped(one, command)))
            rows.append((session_id, call_id, one.name, one.kind, one.file, ts, turn_seq, *facts))
        if not any(run.is_check for run in runs):
            _add_next_success(store, (session_id, ts, norm), home, runs)
    store.run_many(f"INSERT INTO failure_hit VALUES (?{', ?' * 12})", rows)
    return len(rows)


def _add_next_success(store: Store, key: tuple[str, str, str], home: str | None, failed: list[SimpleCommand]) -> None:
    for call_id, ts, turn_seq, command, cwd, output in store.rows(_WORKED_LATER, key):
        runs = runs_in(command, cwd, home)
        # A pipe may have hidden that it failed again.
        if any(run.covers(other) for run in runs for other in failed) and not named_failures(output):
            return _add_passes(store, [(key[0], call_id, ts, turn_seq, _encoded(runs))])
    return None


def _add_passes(store: Store, rows: list[tuple[object, ...]]) -> None:
    store.run_many("INSERT OR IGNORE INTO passed_run VALUES (?, ?, ?, ?, ?)", rows)


def _mistyped(failure: NamedFailure, command: str) -> str | None:
    """The word of the command that an error says is wrong."""
    said = complaint(failure.lines.strip()) if failure.kind == "error" else None
    return said[1] if said and said[0] in ("word", "path", "glob") and said[1] in command else None


def _encoded(runs: object) -> str:
    return msgspec.json.encode(runs).decode()
